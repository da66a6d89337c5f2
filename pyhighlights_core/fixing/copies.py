"""What a repair may do to a corpus on whose rows people have decided."""

from typing import NamedTuple

import numpy as np

from pyhighlights_core.audit.labels.annotators import APART
from pyhighlights_core.audit.labels.swaps import SWAP
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.receipt import Removal
from pyhighlights_core.corpus.rows import CONFLICT
from pyhighlights_core.fixing.label_decisions import is_label_decided
from pyhighlights_core.notes import Note, as_note
from pyhighlights_core.prepare.edits import Edits, RowEdit
from pyhighlights_core.wording import count
from pyhighlights_core.workspace.decisions import Decisions, RowDecisions

IN_BULK = {"in_bulk": True}
"""The details of the entry for a copy that stays in the place of others, which nobody has looked at."""
_NOT_ABOUT_COPIES = ("label", SWAP, APART, "personal-data")


class SparingRepair(NamedTuple):
    """A "row" is one of `corpus`."""

    corpus: Corpus
    repaired: Corpus
    """With nothing spared."""
    removals: dict[int, Removal]
    labels: dict[int, str]
    spared: int

    @classmethod
    def of(cls, corpus: Corpus, repair: Repair, decisions: Decisions) -> "SparingRepair":
        repaired, provenance = repair.apply(corpus), corpus.provenance

        def decided(row: int) -> RowDecisions:
            return decisions.rows.get(int(provenance.keys[row]), {})

        planned = {provenance.starts[one.split] + one.sample_id: one for one in repaired.receipt.steps[-1].removed}
        removals = {row: one for row, one in planned.items() if not _is_spared(decided(row), one)}
        were, new = provenance.rows(repaired.provenance.keys), _labels(repaired)
        changed = np.flatnonzero(new != _labels(corpus)[were]).tolist()
        labels = {
            int(were[at]): "" if new[at] == UNLABELLED else corpus.classes[new[at]]
            for at in changed
            if not is_label_decided(decided(were[at]))
        }
        return cls(corpus, repaired, removals, labels, len(planned) + len(changed) - len(removals) - len(labels))

    @property
    def spared_notes(self) -> list[Note]:
        text = f"Spared: {count(self.spared, 'row')} that a person decided on."
        return [Note(text, code="rows-spared")] * bool(self.spared)

    @property
    def repair_notes(self) -> list[Note]:
        return list(map(as_note, self.repaired.receipt.steps[-1].notes))

    def result(self) -> Corpus:
        if not self.spared:
            return self.repaired
        place = self.corpus.provenance.place
        edits = [RowEdit(*place(row), remove=one.reason) for row, one in self.removals.items()]
        return Edits(edits + [RowEdit(*place(row), label=one) for row, one in self.labels.items()]).apply(self.corpus)


def _is_spared(row: RowDecisions, removal: Removal) -> bool:
    """Keeping a doubtful label, or personal data, says nothing about the row's copies."""
    if any(one.is_clash for one in row.values()) or (CONFLICT in removal.reason and is_label_decided(row)):
        return True
    return any(
        edit.field in ("split", "highlights")
        or (edit.field == "removed" and not edit.after and edit.details != IN_BULK)
        or (edit.field == "keep" and edit.subject not in _NOT_ABOUT_COPIES)
        for edit in (one.winner.edit for one in row.values() if one.winner)
    )


def _labels(corpus: Corpus) -> np.ndarray:
    return np.concatenate([frame["label"].to_numpy() for frame in corpus.splits.values()])
