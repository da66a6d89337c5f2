"""Decisions that were made outside the edit log, and enter it when a next version would lose or overrule them."""

import time
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.versions import CELLS, VersionMatch, cells_of
from pyhighlights_core.errors import InputError
from pyhighlights_core.prepare.corrections import Corrections, by_row
from pyhighlights_core.prepare.replay import build_step
from pyhighlights_core.workspace.corrections import FIELDS, cell_edit, decision_on
from pyhighlights_core.workspace.decisions import Decisions, Edit, Entry
from pyhighlights_core.workspace.store import CorpusStore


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
                yield Edit(key, cell, value, old, reason="changed in the file", row_id=name)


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
