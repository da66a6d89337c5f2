"""A row's new class in the cells of its labels, whether they have one column or one each."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.io.columns.flags import flag_names
from pyhighlights_core.io.columns.labels import CHECKBOX_VALUES, DELIMITERS, POSITION, delimiters_of, spelling
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.table import as_text, is_blank
from pyhighlights_core.io.write_back.difference import Difference
from pyhighlights_core.io.write_back.list_cells import ListCells
from pyhighlights_core.io.write_back.spelling import ClassCells, commonest


class LabelColumn:
    """`numbers` gives what stands for each label, where that is not its name."""

    def __init__(
        self, title: str, cells: Sequence[Any], difference: Difference, options: ReadOptions, numbers: Mapping[str, str]
    ) -> None:
        self._title, self._cells, self._difference, self._numbers = title, cells, difference, numbers
        self._multi_label, self._one_label = options.multi_label, options.one_label
        self._is_set = difference.before.corpus.multi_label

    @cached_property
    def has_place(self) -> bool:
        """Not for a name among numbers, nor for a third answer where one label was asked about."""
        before, after = (set(label_names(side.corpus)) for side in (self._difference.before, self._difference.after))
        if self._one_label:
            return after <= {"yes", "no"}
        if self._numbers:
            return after <= self._numbers.keys()
        if not self._is_set or after <= before:
            return True
        return not self._lists.is_multi_hot and not any(sign in name for name in after - before for sign in self._signs)

    def cell(self, position: int) -> Any:
        name, old = self._difference.new("label", position), self._cells[position]
        if name is None or not (self._one_label or self._is_set):
            return self.class_cell(name)
        if self._one_label:
            label = self._spelt(self._one_label)
            return self._lists.cell(old, [label] * (name == "yes"), [label] * (name != "yes"))
        added, removed = (dict.fromkeys(map(self._spelt, side)) for side in self._difference.label_change(position))
        # A renamed label may keep its number.
        kept = set(map(self._spelt, self._difference.labels("new", position)))
        return self._lists.cell(old, list(added), removed.keys() - kept)

    def set_cell(self, labels: Sequence[str]) -> Any:
        return self._lists.cell(None, list(map(self._spelt, labels)), ())

    def class_cell(self, name: str | None) -> Any:
        return self._classes.cell(name and self._spelt(name))

    def _spelt(self, label: str) -> str:
        if not self._one_label:
            return self._numbers.get(label, label)
        wanted = spelling(label).casefold()
        found = next((number for name, number in self._numbers.items() if name.casefold() == wanted), label)
        return POSITION + found.casefold().removeprefix(POSITION) if self._lists.is_multi_hot else found

    @cached_property
    def _classes(self) -> ClassCells:
        classes = [self._numbers.get(name, name) for name in self._difference.before.corpus.classes]
        return ClassCells(self._title, self._cells, classes, self._multi_label)

    @cached_property
    def _signs(self) -> str:
        signs = delimiters_of(self._title, self._cells, self._multi_label)
        # Asking for one label says that the cells are lists, whatever delimits them.
        return signs + "".join(sign for sign in DELIMITERS if self._one_label and sign not in self._one_label)

    @cached_property
    def _lists(self) -> ListCells:
        return ListCells(self._title, self._cells, self._signs, self._multi_label)


class FlagColumns:
    """One for each label, which says yes or no."""

    def __init__(self, columns: Mapping[str, Sequence[Any]]) -> None:
        self.titles = dict(zip(flag_names(list(columns)), columns, strict=True))
        """By label."""
        own = {title: commonest(cells) for title, cells in columns.items()}
        anywhere = _answers([cell for cells in own.values() for cell in cells])
        self._answers = {title: anywhere | _answers(cells) for title, cells in own.items()}
        self._usual = anywhere

    def cell(self, title: str, has_it: bool) -> Any:
        """Where there are only ticks, no is an empty cell."""
        return self._answers.get(title, self._usual).get(has_it, 1 if has_it else None)


def _answers(cells: Sequence[Any]) -> dict[bool, Any]:
    filled = (cell for cell in reversed(cells) if not is_blank(cell) and as_text(cell).strip() != "-1")
    return {spelling(cell).casefold() in CHECKBOX_VALUES: cell for cell in filled}
