"""What the writers of texts, labels, splits and highlights share: the cells, and the list of what they changed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from pyhighlights_core.io.columns.prodigy import find_tasks
from pyhighlights_core.io.columns.texts import token_column
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.io.write_back.cells import SourceCells
from pyhighlights_core.io.write_back.changes import Change
from pyhighlights_core.io.write_back.difference import Difference
from pyhighlights_core.io.write_back.tables import gets_apostrophe
from pyhighlights_core.io.write_back.token_objects import tokens_like

CORRECTED = {"label": "corrected label", "highlights": "corrected highlights"}


class Ledger:
    """`roles` gives the column that was read for each role that has one.

    Attributes:
        changes: One for each cell that was decided.
        added: The new columns of each role that needed any.
        beside: The roles whose own column stays as it is, with the decisions in another.
        options: The reading options that differ now, as they name a new column.
    """

    def __init__(self, source: Source, roles: Mapping[str, str], difference: Difference) -> None:
        self.source, self.roles, self.difference = source, defaultdict(str, roles), difference
        self.cells = SourceCells(source)
        self.changes: list[Change] = []
        self.added: dict[str, list[str]] = defaultdict(list)
        self.beside: dict[str, str] = {}
        self.options: dict[str, str | list[str]] = {}
        self.tokens = None if difference.before.corpus.parts else token_column(source)
        self.tasks = find_tasks(source)

    def write(self, role: str, title: str, position: int, value: Any, old: Any = None) -> None:
        """`old` is listed where the column is new."""
        old = self.cells.get(title, position) if title in self.source.columns else old
        shown = f"'{value}" if gets_apostrophe(self.cells.table(position), value) else as_text(value)
        self.cells.set(title, position, value)
        self.changes.append(Change(position, role, title, as_text(old), shown))

    def answer(self, role: str, position: int, answer: str) -> None:
        """Of a Prodigy task."""
        if self.tasks and self.tasks.answers[position] != answer:
            self.write(role, self.tasks.answer, position, answer)

    def new_column(self, role: str, *usual: str) -> str:
        self.added[role].append(title := self.cells.new_title(usual))
        self.options[role] = title
        return title

    def column_beside(self, role: str) -> tuple[str, bool]:
        """Its title, and whether it is new. That of an earlier round is used again."""
        earlier = self.source.named(CORRECTED[role])
        self.beside[role] = earlier or self.cells.new_title([CORRECTED[role]])
        return self.beside[role], not earlier

    def token_cell(self, position: int) -> Any:
        """As the file will have it."""
        cell, text = self.cells.get(self.tokens or "", position), self.difference.new("text", position)
        if not as_list(cell) or text == self.difference.old("text", position):
            return cell
        return tokens_like(cell, self.difference.new("tokens", position), text)

    def by_text(self, positions: Iterable[int]) -> list[list[int]]:
        by_row: dict[int, list[int]] = {}
        for position in positions:
            by_row.setdefault(self.difference.row(position), []).append(position)
        return list(by_row.values())
