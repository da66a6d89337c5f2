"""Decisions that were made outside the edit log, and enter it when a next version would lose or overrule them."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.rewriting import phrase_pattern
from pyhighlights_core.corpus.versions import CELLS, VersionMatch, cells_of
from pyhighlights_core.errors import InputError
from pyhighlights_core.prepare.corrections import Corrections, by_row
from pyhighlights_core.prepare.replay import build_step
from pyhighlights_core.workspace.corrections import FIELDS, cell_edit, decision_on
from pyhighlights_core.workspace.decisions import Decisions, Edit, Entry
from pyhighlights_core.workspace.store import CorpusStore

_IN_THE_FILE = "changed in the file"
# So many more of our edits must be in a file than missing from it. A few may have been made by hand in both places.
_TELLING = 3


def changed_back(earlier: Corpus, later: Corpus, match: VersionMatch, decisions: Decisions) -> Iterator[Edit]:
    """The cells that the user has set in their file to a value that the log would take for outdated."""
    before, after = cells_of(earlier), cells_of(later)
    for at in np.intersect1d(match.changed, np.flatnonzero(after["key"].isin(list(decisions.rows)))).tolist():
        key, name = int(after["key"].iat[at]), later.provenance.name(*later.provenance.place(after.index[at]))
        for cell in (cell for cell in CELLS if match.differs[cell].iat[at]):
            decision, value = decision_on(decisions, key, cell), after[cell].iat[at]
            is_known = any(value in (one.edit.before, one.edit.after) for one in decision.entries)
            if is_known and decisions.value(key, cell) != value and match.earlier[at] != ABSENT:
                old = before[cell].iat[match.earlier[at]]
                yield Edit(key, cell, value, old, reason=_IN_THE_FILE, row_id=name)


def reverted(earlier: Corpus, later: Corpus, decisions: Decisions) -> list[Entry]:
    """In a file that began as a download, the edits that the user has taken back there.

    A download holds the log up to some action. That is taken to be where the edits that the file has most outnumber
    those that it lacks. One that it lacks from before that point was there once.
    """
    before, after = (cells_of(one).set_index("key") for one in (earlier, later))
    votes: list[tuple[Entry, int]] = []
    for cell in CELLS:
        entries = [one for one in decisions.winners(cell) if one.edit.after != one.edit.before]
        old, new = (side[cell].reindex([one.edit.row for one in entries]).tolist() for side in (before, after))
        for entry, was, now in zip(entries, old, new, strict=True):
            if was == entry.edit.before and now in (was, entry.edit.after):
                votes.append((entry, -1 if now == was else 1))
    for entry in decisions.winners("removed"):
        if entry.edit.after and entry.edit.row in before.index:
            votes.append((entry, -1 if entry.edit.row in after.index else 1))
    for rule in decisions.phrases:
        search = phrase_pattern(rule.edit.subject).search
        holders = islice((key for key, text in before["text"].items() if search(text) and key in after.index), _TELLING)
        votes += [(rule, -1 if search(after.at[key, "text"]) else 1) for key in holders]
    votes.sort(key=lambda vote: vote[0].id)
    leads = np.cumsum([0, *(vote for _, vote in votes)])
    end = int(leads.argmax())
    lacking = [entry for entry, vote in votes[:end] if vote < 0 and entry.edit.row is not None]
    return lacking if leads[end] >= _TELLING else []


def taking_back(entry: Entry) -> Edit:
    edit = entry.edit
    return edit._replace(after=edit.before, before=edit.after, reason=_IN_THE_FILE, details=None)


def unlogged_corrections(workspace: CorpusStore, corpus: Corpus, decisions: Decisions) -> list[Entry]:
    """A pull of format 1 kept its corrections only in the receipt of the corpus that it stored."""
    entries: list[Entry] = []
    for step in corpus.receipt.steps:
        if step.step == Corrections.__name__:
            with suppress(InputError):
                corrections = build_step(step)
                assert isinstance(corrections, Corrections)
                entries += _entries(workspace.corpus(step.parent), corrections)
    latest = {(one.edit.row, one.edit.field): one for one in entries}
    first = {(one.edit.row, one.edit.field): one.edit.before for one in reversed(entries)}
    return [
        entry._replace(edit=entry.edit._replace(before=first[cell]))
        for cell, entry in latest.items()
        if not decision_on(decisions, *cell).entries
    ]


def _entries(before: Corpus, corrections: Corrections) -> Iterator[Entry]:
    after = corrections.apply(before)
    for (split, row), made in by_row(corrections.corrections).items():
        author = ", ".join(dict.fromkeys(one.annotator for one in made))
        for field in FIELDS.values():
            edit = cell_edit(before, split, row, field, None)
            if (value := cell_edit(after, split, row, field, None).before) != edit.before:
                details = {"suggested": field == "highlights" and any(one.suggested for one in made)}
                edit = edit._replace(after=value, reason="corrected in an earlier release", details=details)
                yield Entry(0, 0, time.time(), author, "label studio", 0, None, edit)
