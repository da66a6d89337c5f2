"""Rows whose text or label is missing, or is not what it should be."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from pyhighlights_core.corpus.parts import PART_BREAK
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.columns.kinds import kind_of_codes
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

_NO_ANSWER = {"", "-", "n/a", "#n/a", "tbd", "todo", "unsure"}


def code_notes(source: Source, title: str) -> list[Note]:
    cells = (as_text(cell) for cell in source.sample[title] if as_list(cell) is None)
    if not (kind := kind_of_codes([cell for cell in cells if cell.strip()])):
        return []
    text = (
        f"{quoted(title)} was read as the text, but holds {kind}. The checks are made for words, and see less in these."
    )
    return [Note(text, Hint("You can choose another column.", "text"), code="text-of-codes", severity="warning")]


def gap_notes(
    source: Source, columns: Mapping[str, list[Any]], has_labels: bool, annotations: list[list[int]], multi_label: bool
) -> list[Note]:
    blank = [row for row, text in enumerate(columns["text"]) if not text.strip()]
    if len(blank) == len(source):
        raise InputError(
            f"{source.name}: every text is blank.",
            Hint("Choose the column that holds the texts.", "text"),
            code="no-texts",
        )
    unlabelled = [row for row, label in enumerate(columns["label"]) if has_labels and not label]
    if unlabelled and annotations:
        # A text is labelled if any of its rows is.
        unlabelled = [rows[0] for rows in annotations if not any(columns["label"][row] for row in rows)]
    return [
        Note(
            f"{count(len(rows), 'row has', 'rows have')} {what} ({listing(source.places(rows, 3), 3)}). {meaning}",
            code=code,
        )
        for code, rows, what, meaning in (
            ("blank-texts", blank, "a blank text", "A blank text is kept, and matches nothing."),
            (
                "unlabelled-rows",
                unlabelled,
                "no label",
                "Unlabelled rows count for leakage, but not in training or scores.",
            ),
            (
                "placeholder-labels",
                _placeholder_rows(columns["label"]),
                "a label that may stand for no answer",
                "It counts as a class. If it is none, empty those cells, or change it under Prepare.",
            ),
            (
                "singleton-labels",
                [] if multi_label else _singleton_rows(columns["label"]),
                "a label that no other row has",
                "Is it a typo, a total or a header?",
            ),
        )
        if rows
    ]


def _placeholder_rows(found: list[str]) -> list[int]:
    """The few rows labelled "?", "n/a" or the like. Where there are many, it is a class."""
    rows = [row for row, label in enumerate(found) if label and label.casefold().strip("?") in _NO_ANSWER]
    return rows if len(found) > 10 * len(rows) else []


def _singleton_rows(found: list[str]) -> list[int]:
    """The rows with a label of their own, where that stands out. In a short table any class may have one row."""
    sizes = Counter(label.casefold() for label in found if label)
    lone = [row for row, label in enumerate(found) if sizes[label.casefold()] == 1]
    if len(found) > 10 * len(lone) or (len(lone) == 1 and len(sizes) > 2):
        return lone
    return [row for row in lone if names.key(found[row]) in names.USUAL["label"]]


def half_pair_notes(source: Source, texts: list[str]) -> list[Note]:
    sides = (text.rpartition(PART_BREAK) for text in texts)
    rows = [row for row, (first, _, second) in enumerate(sides) if bool(first.strip()) != bool(second.strip())]
    text = (
        f"{count(len(rows), 'pair lacks', 'pairs lack')} one of the two texts ({listing(source.places(rows, 3), 3)})."
    )
    return [Note(text, code="half-pairs")] if rows else []
