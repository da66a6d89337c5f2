"""A stored corpus, its audit and its log, used as the Fix tab uses them."""

from dataclasses import replace

import numpy as np

from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.conflicts import check_conflicts
from pyhighlights_core.audit.groups import check_groups
from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.label_errors import LabelErrors
from pyhighlights_core.audit.leakage import check_leakage
from pyhighlights_core.audit.near.check import check_near_duplicates
from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.fixing.questions import question
from pyhighlights_core.fixing.worklist import Worklist
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import before_edits, with_edits
from tests.helpers import corpus_of

LONG = "the provider may change these terms at any time and without telling any of its users"


def faulty():
    """Rows: a leak 0 and 9, a conflict 1 to 3, a repeat 4 and 5, a blank 6, a near-duplicate 7 and 10."""
    train = [("leaked", "a"), ("torn", "a"), ("Torn", "b"), ("torn", "b"), ("twice", "a"), ("twice", "a"), ("", "a")]
    return corpus_of(
        train=[*train, (LONG, "b"), ("doubtful", "a")], test=[("leaked", "a"), (f"{LONG} first", "b"), ("odd", "a")]
    )


class Desk:
    def __init__(self, workspace, corpus, doubted=()):
        """A model takes the texts `doubted` for the last class."""
        self.workspace, self.doubted = workspace, doubted
        self.corpus = corpus = workspace.corpus(workspace.store(corpus))
        self.log, index = EditLog.of(workspace, corpus), index_of(corpus)
        rows = np.flatnonzero(index.texts.isin(doubted) & (index.labels != len(corpus.classes) - 1))
        rows = rows[~index.texts[rows].duplicated().to_numpy()]
        errors = LabelErrors(index, 0.9, rows, np.full(len(rows), len(corpus.classes) - 1), np.ones(len(rows)))
        found = Audit(corpus, leakage=check_leakage(corpus), conflicts=check_conflicts(corpus), label_errors=errors)
        self.audit = replace(found, groups=check_groups(corpus), near=check_near_duplicates(corpus))
        self._worklist = Worklist.of(self.audit, Draft(corpus, before_edits(workspace, corpus)))

    @property
    def worklist(self):
        self._worklist = self._worklist.followed_by(self._worklist.draft.followed_by(self.log.decisions()))
        return self._worklist

    @property
    def draft(self):
        return self.worklist.draft

    @property
    def questions(self):
        return [question(self.draft, self.worklist.item(at)) for at in self.worklist.open_positions.tolist()]

    @property
    def issues(self):
        return [asked.issue for asked in self.questions]

    def asked(self, issue):
        return next(asked for asked in self.questions if asked.issue == issue)

    def set(self, row, field, value, author="Ada", **options):
        return self.log.append([self.draft.edit(row, field, value)], author, **options)

    def edited(self):
        return with_edits(self.workspace, self.corpus).corpus

    def audited_again(self):
        return Desk(self.workspace, self.edited(), self.doubted)
