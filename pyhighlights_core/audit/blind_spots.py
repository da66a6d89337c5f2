"""Why a check cannot look at a corpus. It then says "cannot tell", and never passes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.audit.index import MISSING, RowIndex, index_of
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted, split_name

_CHECK_THE_TEXT = "Check which column was read as the text."


@dataclass(frozen=True, kw_only=True)
class _Unchecked(Finding):
    subject: str
    cause: str


class BlindSpot(NamedTuple):
    code: str
    cause: str
    """Completes 'Leakage could not be checked: …'."""
    advice: str
    is_misread: bool = False
    """Whether the source was not read as meant. That fails a gate; being small or unlabelled does not."""

    def finding(self, check: str, subject: str, code: str) -> Finding:
        return _Unchecked(
            check,
            "unknown",
            _sentence([subject], self.cause),
            self.advice,
            code=code,
            about=(self.code,),
            strict=self.is_misread,
            subject=subject,
            cause=self.cause,
        )


def in_brief(findings: Iterable[Finding]) -> list[Finding]:
    """For a reader: the checks that one cause kept from looking share a sentence."""
    groups: dict[object, list[Finding]] = {}
    for at, finding in enumerate(findings):
        groups.setdefault(finding.cause if isinstance(finding, _Unchecked) else at, []).append(finding)
    return [
        replace(first, sentence=_sentence([one.subject for one in group if isinstance(one, _Unchecked)], first.cause))
        if isinstance(first := group[0], _Unchecked)
        else first
        for group in groups.values()
    ]


def _sentence(subjects: list[str], cause: str) -> str:
    return f"{listing(map(str.lower, subjects), len(subjects)).capitalize()} could not be checked: {cause}."


def _split_unknown(corpus: Corpus) -> Note | None:
    """The reader's notes that it did not understand a split. Cutting all rows anew settles that."""
    if any(step.step == "Splitter" and step.settings.get("resplit") for step in corpus.receipt.steps):
        return None
    notes = [note for note in corpus.receipt.notes if note.code == "split-unknown"]
    hints = dict.fromkeys(hint for note in notes for hint in note.hints)
    return Note(" ".join(note.text for note in notes), *hints, code="split-unknown") if notes else None


def in_splits(corpus: Corpus) -> BlindSpot | None:
    """What keeps the splits from being compared. Having only one does not count."""
    index = index_of(corpus)
    if note := _split_unknown(corpus):
        return BlindSpot("split-unknown", "a split was not understood", note, True)
    if found := in_texts(index):
        return found
    if blank := splits_without(index, index.keys != MISSING):
        return BlindSpot("blank-split", f"every {named(blank)} text is blank", _CHECK_THE_TEXT, True)
    empty = [name for name, size in corpus.sizes.items() if not size]
    if empty and len(index.names) - len(empty) < 2:
        return BlindSpot("empty-split", f"there are no {named(empty, 'or')} rows", "Add some, or split anew.", True)
    return None


def in_texts(index: RowIndex) -> BlindSpot | None:
    if len(index.first):
        return None
    return BlindSpot(
        "no-texts", "every text is blank" if len(index.keys) else "there is no text", _CHECK_THE_TEXT, True
    )


def in_labels(index: RowIndex) -> BlindSpot | None:
    """What keeps texts from being told apart by their labels."""
    if found := in_texts(index):
        return found
    classes, advice = np.unique(index.labels[index.usable]), "Check which column was read as the label."
    if not len(classes):
        return BlindSpot("no-labels", "no text has a label", advice)
    if len(classes) == 1:
        return BlindSpot("one-class", f"the only label is {quoted(index.classes[classes[0]])}", advice)
    return None


def splits_without(index: RowIndex, holds: np.ndarray) -> list[str]:
    """The splits that have rows, but none of the mask `holds`."""
    sizes, held = (np.bincount(splits, minlength=len(index.names)) for splits in (index.split, index.split[holds]))
    return [name for name, size, found in zip(index.names, sizes, held, strict=True) if size and not found]


def named(splits: list[str], last: str = "and") -> str:
    return listing(map(split_name, splits), last=last)
