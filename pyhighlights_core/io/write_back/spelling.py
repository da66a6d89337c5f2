"""A class or a split as the user's column spells it, in that column's type."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pyhighlights_core.io import names
from pyhighlights_core.io.columns.labels import CHECKBOX_VALUES, is_checkbox_column, label_lists
from pyhighlights_core.io.table import as_list, as_text, is_blank
from pyhighlights_core.io.write_back.patch import Spelling

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?", re.ASCII)
_SPLIT_WORD = re.compile(r"[A-Za-z]+(?=[ _-])")


def list_like(cell: Any, items: list[Any]) -> Any:
    """`items` in the notation of `cell`: a list, or the text of one in JSON or Python."""
    if not isinstance(cell, str):
        return items
    if re.match(r"\s*\[[\s\[{\d,]*'", cell) or (re.search(r"\b(True|False)\b|^\s*\[\s*\(", cell) and '"' not in cell):
        return repr(items)
    tight = "," in cell and ", " not in cell
    return json.dumps(items, ensure_ascii=False, separators=(",", ":") if tight else None)


def commonest(cells: Sequence[Any]) -> list[Any]:
    """Each distinct cell once. 1 and "1" are two."""
    keys = [(type(cell), as_text(cell)) for cell in cells]
    distinct = dict(zip(keys, cells, strict=True))
    return [
        Spelling(cell) if isinstance(cell := distinct[key], str) else cell for key, _ in Counter(keys).most_common()
    ]


class ClassCells:
    """For a column with one label a text, which was read as `classes`."""

    def __init__(self, title: str, cells: Sequence[Any], classes: Collection[str], multi_label: bool | None) -> None:
        distinct = commonest(cells)
        lists = label_lists(title, distinct, multi_label)
        labels = ["".join(lists[as_text(cell)]) for cell in distinct]
        blank = CHECKBOX_VALUES[next(filter(None, labels)).casefold()] if is_checkbox_column(labels) else ""
        by_fold: dict[str, Any] = {}
        for label, cell in zip(labels, distinct, strict=True):
            by_fold.setdefault(names.fold_value(label or blank), cell)
        self.known: dict[str | None, Any] = {
            name: by_fold[names.fold_value(name or "")]
            for name in (*classes, None)
            if names.fold_value(name or "") in by_fold
        }
        self._usual = next((cell for cell in distinct if not is_blank(cell)), "")

    def cell(self, name: str | None) -> Any:
        if name is None or name in self.known:
            return self.known.get(name)
        if (listed := as_list(self._usual)) is not None:
            return list_like(self._usual, [typed_like(name, next(iter(listed), ""))])
        return typed_like(name, self._usual)


def typed_like(name: str, like: Any) -> Any:
    if isinstance(like, bool):
        return {"true": True, "false": False}.get(name.lower(), name)
    if isinstance(like, int | float) and _NUMBER.fullmatch(name):
        return float(name) if "." in name or isinstance(like, float) else int(name)
    return name


def split_cells(cells: Sequence[Any], called: Mapping[str, str | None]) -> dict[str, Any]:
    """For each split, given that of each value. One that the column lacks is written as the others are."""
    spelt: dict[str, Any] = {}
    for cell in commonest(cells):
        if split := called[as_text(cell)]:
            spelt.setdefault(split, cell)
    usual = next((cell for cell in spelt.values() if isinstance(cell, str) and names.parse_split(cell)), "")
    first = _SPLIT_WORD.match(usual)
    case = str.upper if usual.isupper() else str.title if usual[:1].isupper() else str.lower
    # "Training set" gives "Test set".
    ending = usual[first.end() :] if first and names.parse_split(first[0]) else ""
    return {split: spelt.get(split, case(split) + ending) for split in ("train", "val", "test")}
