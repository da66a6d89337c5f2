"""The grounded method's knowledge base: its entries, and each text's links to them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.lines import read_lines
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted, split_name

# Each text is read against every entry, so time and memory grow with their number.
MAX_ENTRIES = 200
_NUMBER = r"\d{1,9}(?:\.0)?"


@dataclass(frozen=True)
class Knowledge:
    entries: Sequence[str]
    column: str
    first: int | None
    """The number that the column gives the first entry. None if it holds a 0 or 1 for each."""

    @classmethod
    def of(cls, corpus: Corpus, entries: str | Path | Sequence[str] | None, column: str | None) -> "Knowledge":
        """`entries` is a file with one a line, or a list. Raises unless every link in the corpus can be followed."""
        if entries is None:
            raise InputError(
                "The grounded method needs its entries.",
                Hint("Give a text file with one a line.", "knowledge"),
                code="missing-option",
            )
        lines = read_lines(Path(entries)).texts if isinstance(entries, str | Path) else entries
        entries = [line.strip() for line in lines if line.strip()]
        if not 0 < len(entries) <= MAX_ENTRIES:
            raise InputError(
                f"This knowledge base has {len(entries):,} entries.",
                Hint(f"Give from 1 to {MAX_ENTRIES}.", "knowledge"),
                code="over-limit",
            )
        column = _links_column(corpus, column)
        cells = [row for name, frame in corpus.splits.items() for row in _numbers(frame, column, name) if row]
        numbers = {number for row in cells for number in row}
        if len(entries) > 1 and numbers == {0, 1} and all(len(row) == len(entries) for row in cells):
            return cls(entries, column, None)
        if twice := next((row for row in cells if len(set(row)) < len(row)), None):
            raise InputError(
                f"The column {quoted(column)} holds {quoted(twice)}. Give each entry's number once, or a 0 or 1 for "
                f"each of the {len(entries)} entries.",
                code="invalid-links",
            )
        if not numbers:
            raise InputError(
                f"The column {quoted(column)} links no text to an entry. Give numbers such as 0, 2.",
                code="invalid-links",
            )
        first = int(0 not in numbers and max(numbers) >= len(entries))
        if max(numbers) >= len(entries) + first:
            raise InputError(
                f"The column {quoted(column)} links to the entry {max(numbers)}, but counted from {first} "
                f"the last is {len(entries) + first - 1}.",
                code="invalid-links",
            )
        return cls(entries, column, first)

    @property
    def note(self) -> Note:
        entries = count(len(self.entries), "entry", "entries")
        if self.first is None:
            return Note(f"{quoted(self.column)} holds a 0 or 1 for each of the {entries}.", code="link-numbering")
        return Note(
            f"The numbers in {quoted(self.column)} count the {entries} from {self.first}, so {self.first} is "
            f"{quoted(self.entries[0])} and {self.first + len(self.entries) - 1} is {quoted(self.entries[-1])}. "
            "Blank lines do not count. An empty cell means that none applies.",
            code="link-numbering",
        )

    def links(self, frame: pd.DataFrame) -> list[list[int]]:
        rows = _numbers(frame, self.column, "")
        if self.first is None:
            return [[entry for entry, applies in enumerate(row) if applies] for row in rows]
        return [sorted(number - self.first for number in row) for row in rows]


def _links_column(corpus: Corpus, wanted: str | None) -> str:
    for name in [wanted] if wanted else ["knowledge", "links"]:
        for column in corpus.other_columns:
            if column.casefold() == name.strip().casefold():
                return column
    missing = f"There is no column {quoted(wanted)}. " if wanted else ""
    columns = listing(map(quoted, corpus.other_columns), 10) or "no columns but text and label"
    raise InputError(
        f"{missing}The corpus has {columns}.",
        Hint("Name the column with each text's entry numbers.", "links"),
        code="missing-column",
    )


def _numbers(frame: pd.DataFrame, column: str, split: str) -> list[list[int]]:
    rows = []
    for row, cell in enumerate(frame.get(column, [""] * len(frame)), 1):
        text = "" if cell is None else str(cell)
        if re.sub(rf"(?<![\d.]){_NUMBER}(?![\d.])|[\s,;|\[\]()'\"]", "", text):
            raise InputError(
                f"In row {row:,} of the {split_name(split)} split, {quoted(column)} holds {quoted(text)}. "
                "Give entry numbers, such as 0, 2.",
                code="invalid-links",
            )
        rows.append([int(float(number)) for number in re.findall(_NUMBER, text)])
    return rows
