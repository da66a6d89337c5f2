"""What a patch lost or left for the user to look at, as notes."""

from collections import Counter, defaultdict

from pyhighlights_core.notes import Note, Severity
from pyhighlights_core.wording import count, listing

_NAMED = 3
# By code: its severity, what it counts, and its sentence.
_KINDS: dict[str, tuple[Severity, str, str]] = {
    "references-broken": (
        "warning",
        "formula",
        "{} pointed at a removed row, and will show #REF! once the workbook is recalculated, as will every cell "
        "that is computed from there",
    ),
    "references-not-followed": (
        "warning",
        "formula",
        "{} may now point at other rows, since an address in text, across several sheets or in an unknown form "
        "cannot be moved",
    ),
    "formulas-overwritten": ("note", "formula", "{} gave way to a plain value"),
    "arrays-overwritten": ("warning", "array formula", "{} gave way to plain values, since a cell within was changed"),
    "formulas-stale": (
        "note",
        "formula",
        "{} may hold an old result, or old text, until the workbook is opened, recalculated and saved",
    ),
    "pivot-stale": (
        "note",
        "pivot table source",
        "{} may have changed. Pivot tables hold the old data until refreshed",
    ),
    "text-formatting-lost": ("note", "changed text", "{} lost the formatting of single words, such as bold"),
    "cells-unmerged": ("note", "merged cell", "{} had to be split, so that only the decided cell changes"),
    "table-shortened": ("note", "table", "{} lost a header or totals row, which was changed or removed"),
    "table-emptied": ("note", "table", "{} would have had no rows, so one stays, empty"),
    "comments-removed": ("note", "comment", "{} went with the removed rows"),
    "links-kept": ("note", "link", "{} in changed cells kept the old address"),
    "drawings-kept": ("note", "drawing", "{} lay wholly on removed rows, and stayed, over the rows that follow"),
    "history-kept": ("warning", "", "its history of tracked changes was not updated, and may hold the old texts"),
    "signature-broken": ("warning", "", "its digital signature no longer holds, since the content changed"),
}


class Report:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._places: dict[str, list[str]] = defaultdict(list)

    def add(self, code: str, place: str = "") -> None:
        """`place` is as the patched workbook shows it, such as Sheet1!B7."""
        self.counts[code] += 1
        if place and len(self._places[code]) < _NAMED and place not in self._places[code]:
            self._places[code].append(place)

    def notes(self, name: str) -> list[Note]:
        notes = []
        for code, (severity, noun, sentence) in _KINDS.items():
            if number := self.counts[code]:
                places = self._places[code]
                where = f" ({'such as ' if number > len(places) else ''}{listing(places)})" if places else ""
                text = sentence.format(count(number, noun) + where)
                notes.append(Note(f"{name}: {text}.", code=code, severity=severity))
        return notes
