"""Everything that a source holds, as one table whose rows remember where they came from."""

import gc
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.parts import join_parts
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.formats.label_names import LabelNames
from pyhighlights_core.io.options import as_titles
from pyhighlights_core.io.table import Table, as_text, is_blank, same_problem
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.once import cached_property
from pyhighlights_core.wording import listing, quoted

_SAMPLED_ROWS = 1000


@dataclass
class Source:
    name: str
    tables: list[Table]
    origin: dict[str, Any]
    """What the receipt says of it: {"files": {name: sha256}} or {"dataset": id}."""
    notes: list[Note] = field(default_factory=list)
    whole: Corpus | None = None
    """The corpus itself, where the layout leaves nothing to choose."""
    folder: str = ""
    """The folder of files that are named after their splits and nothing else."""
    files: dict[str, bytes] = field(default_factory=dict)
    """Those that were read, as they came."""
    is_folder: bool = False
    index: pd.Index | None = None
    """The caller's, if the source is a DataFrame."""
    label_names: list[LabelNames] = field(default_factory=list)
    """What the files beside the tables call numbered labels."""

    @property
    def title(self) -> str:
        """What the corpus is called."""
        return self.folder or re.sub(r"(\.[A-Za-z]{2,7})+(?=$|,| and )", "", self.name)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(table.rows) for table in self.tables)]

    def __len__(self) -> int:
        return self._starts[-1]

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """The tables end to end. Headers match in any letter case; a column that a table lacks is empty there."""
        merged: dict[str, list[Any]] = {}
        titles: dict[str, str] = {}
        for table, start in zip(self.tables, self._starts, strict=False):
            taken: set[str] = set()
            for title, cells in table.columns.items():
                title = names.unused(title, taken)
                title = titles.setdefault(names.key(title), title)
                merged.setdefault(title, [None] * len(self))[start : start + len(cells)] = cells
        return merged

    @cached_property
    def sample(self) -> dict[str, list[Any]]:
        """Rows from all over the source, since files are often sorted by label."""
        total = min(len(self), _SAMPLED_ROWS)
        # An even stride would see one class only where two alternate.
        rows = [place * len(self) // total + place * 7919 % (len(self) // total) for place in range(total)]
        return {title: [cells[row] for row in rows] for title, cells in self.columns.items()}

    def texts(self, titles: str | Sequence[str]) -> Iterator[str]:
        """Each row's text, joined from these columns."""
        columns = [map(as_text, self.columns.get(title, [])) for title in as_titles(titles)]
        return columns[0] if len(columns) == 1 else map(join_parts, zip(*columns, strict=False))

    def filled(self, title: str, text: str | Sequence[str]) -> list[tuple[Any, str]]:
        """The first cells of a column that hold something, each with its text. `sample` may miss a sparse column."""
        pairs = zip(self.columns.get(title, []), self.texts(text), strict=False)
        return list(islice((pair for pair in pairs if not is_blank(pair[0])), _SAMPLED_ROWS))

    @property
    def all_notes(self) -> list[Note]:
        """Its own notes, then each table's."""
        return [*self.notes, *(note for table in self.tables for note in table.notes)]

    @property
    def sheets(self) -> Sequence[str]:
        return next((table.sheets for table in self.tables if table.sheets), ())

    def named(self, wanted: str) -> str | None:
        return next((title for title in self.columns if names.key(title) == names.key(wanted)), None)

    def find(self, wanted: str) -> str | None:
        """A column by its header or its position."""
        positions = {str(position): title for position, title in enumerate(self.columns, 1)}
        return self.named(wanted) or self.named(f"column {wanted}") or positions.get(wanted)

    def tables_without_column(self, title: str) -> list[Table]:
        return [table for table in self.tables if names.key(title) not in map(names.key, table.columns)]

    def no_column(self, wanted: str, role: str, table: Table | None = None) -> InputError:
        name, titles = (table.name, table.columns) if table else (self.name, self.columns)
        missing = f"no column {quoted(wanted)} for the {role}" if wanted else f"no {role} column that could be found"
        return InputError(
            f"{name} has {missing}. Its columns are {listing(map(quoted, titles), 20)}.",
            Hint("Mend the header, or choose one of them.", role),
            Hint("If the first row is a text, say so.", "header", False),
            code="missing-column",
        )

    def where(self, row: int) -> str:
        """'reviews.csv, row 42'."""
        table, position = self._locate(row)
        if table.unit == "file":
            return str(table.columns["file"][position])
        return f"{table.name}, {table.unit} {table.rows[position]}"

    def _short_place(self, row: int) -> str:
        table, position = self._locate(row)
        if table.unit == "file":
            return self.where(row)
        return f"{table.name} " * (len(self.tables) > 1) + f"{table.unit} {table.rows[position]}"

    def _locate(self, row: int) -> tuple[Table, int]:
        index = bisect_right(self._starts, row) - 1
        return self.tables[index], row - self._starts[index]

    def places(self, rows: Sequence[int], most: int = 5) -> list[str]:
        """`where` for the first few rows, for a `listing` that counts the rest."""
        first = list(map(self._short_place, rows[:most]))
        return first + [""] * (len(rows) - len(first))

    def refusal(
        self, rows: Sequence[int], problem: str, advice: str, *hints: Hint, code: str = "invalid-cell"
    ) -> InputError:
        """The error for `problem` in the first of `rows`, naming the others too."""
        lines = [f"{self.where(rows[0])}: {problem}", advice, same_problem(self.places(rows[1:], 20), 20)]
        return InputError("\n".join(filter(None, lines)), *hints, code=code)


@contextmanager
def pause_gc() -> Iterator[None]:
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
