"""A class or a split as the user's column spells it, in that column's type."""

import json
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pyhighlights_core.io import names
from pyhighlights_core.io.columns.labels import (
    CHECKBOX_VALUES,
    DELIMITERS,
    POSITION,
    delimiter_pattern,
    is_checkbox_column,
    label_lists,
    spelling,
)
from pyhighlights_core.io.table import as_list, as_text, is_blank
from pyhighlights_core.io.write_back.patch import Spelling

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?", re.ASCII)
_SPLIT_WORD = re.compile(r"[A-Za-z]+(?=[ _-])")
_BRACKETED = re.compile(r"\s*([\[{])(.*)([\]}])\s*", re.DOTALL)


def list_like(cell: Any, items: list[Any]) -> Any:
    """`items` in the notation of `cell`: a list, or the text of one in JSON or Python."""
    if not isinstance(cell, str):
        return items
    if re.match(r"\s*\[[\s\[{\d,]*'", cell) or (re.search(r"\b(True|False)\b|^\s*\[\s*\(", cell) and '"' not in cell):
        return repr(items)
    tight = "," in cell and ", " not in cell
    return json.dumps(items, ensure_ascii=False, separators=(",", ":") if tight else None)


def _commonest(cells: Sequence[Any]) -> list[Any]:
    """Each distinct cell once. 1 and "1" are two."""
    keys = [(type(cell), as_text(cell)) for cell in cells]
    distinct = dict(zip(keys, cells, strict=True))
    return [
        Spelling(cell) if isinstance(cell := distinct[key], str) else cell for key, _ in Counter(keys).most_common()
    ]


class ClassCells:
    """For a column with one label a text, which was read as `classes`."""

    def __init__(self, title: str, cells: Sequence[Any], classes: Collection[str]) -> None:
        distinct = _commonest(cells)
        lists = label_lists(title, distinct)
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
            return list_like(self._usual, [_typed(name, next(iter(listed), ""))])
        return _typed(name, self._usual)


def _typed(name: str, like: Any) -> Any:
    if isinstance(like, bool):
        return {"true": True, "false": False}.get(name.lower(), name)
    if isinstance(like, int | float) and _NUMBER.fullmatch(name):
        return float(name) if "." in name or isinstance(like, float) else int(name)
    return name


class OneLabelCells:
    """For a column with several labels a text, of which `wanted` was asked about. The others stay."""

    def __init__(self, title: str, cells: Sequence[Any], wanted: str) -> None:
        distinct = _commonest(cells)
        lists = label_lists(title, distinct)
        self._folded = spelling(wanted).casefold()
        found = [label for labels in lists.values() for label in labels]
        position = POSITION + self._folded.removeprefix(POSITION)
        self._position = int(position.removeprefix(POSITION)) - 1 if position in found else None
        self._usual = next((cell for cell in distinct if lists[as_text(cell)]), "")
        # Only those that are no part of the label itself.
        signs = "".join(sign for sign in DELIMITERS if sign not in wanted)
        self._delimiter = re.compile(rf"(\s*(?:{delimiter_pattern(signs)})\s*)")
        joints = (self._delimiter.search(cell) for cell in distinct if isinstance(cell, str))
        self._joint = next((joint[0] for joint in joints if joint), ";")
        items = (item for cell in distinct for item in as_list(cell) or self._delimiter.split(_inner(as_text(cell))[1]))
        self._item = next((item for item in items if self._is_wanted(item)), wanted)

    def cell(self, old: Any, has_it: bool) -> Any:
        like = self._usual if is_blank(old) else old
        if (listed := as_list(like)) is not None:
            return list_like(like, self._listed(listed, is_blank(old), has_it))
        opening, inner, closing = _inner(as_text(like))
        pieces = [] if is_blank(old) or not inner.strip() else ["", *self._delimiter.split(inner)]
        kept = [pair for pair in zip(pieces[::2], pieces[1::2], strict=True) if not self._is_wanted(pair[1])]
        kept += [(self._joint, as_text(self._item).strip())] * has_it
        text = opening + "".join([piece for pair in kept for piece in pair][1:]) + closing
        # An empty cell would say that nobody labelled the text.
        return text or "[]"

    def _listed(self, listed: list[Any], is_new: bool, has_it: bool) -> list[Any]:
        if self._position is None:
            return [item for item in listed if not is_new and not self._is_wanted(item)] + [self._item] * has_it
        flags = [has_it if place == self._position else not is_new and flag for place, flag in enumerate(listed)]
        return [flag if type(flag) is type(old) else _flag(flag, old) for flag, old in zip(flags, listed, strict=True)]

    def _is_wanted(self, item: Any) -> bool:
        return spelling(item).strip("'\"").casefold() == self._folded


def _flag(flag: bool, like: Any) -> Any:
    return type(like)(int(flag))


def _inner(text: str) -> tuple[str, str, str]:
    """{fee, law} without its brackets."""
    found = _BRACKETED.fullmatch("{}" if text.strip() == "set()" else text)
    return (found[1], found[2], found[3]) if found else ("", text, "")


def split_cells(cells: Sequence[Any], called: Mapping[str, str | None]) -> dict[str, Any]:
    """For each split, given that of each value. One that the column lacks is written as the others are."""
    spelt: dict[str, Any] = {}
    for cell in _commonest(cells):
        if split := called[as_text(cell)]:
            spelt.setdefault(split, cell)
    usual = next((cell for cell in spelt.values() if isinstance(cell, str) and names.parse_split(cell)), "")
    first = _SPLIT_WORD.match(usual)
    case = str.upper if usual.isupper() else str.title if usual[:1].isupper() else str.lower
    # "Training set" gives "Test set".
    ending = usual[first.end() :] if first and names.parse_split(first[0]) else ""
    return {split: spelt.get(split, case(split) + ending) for split in ("train", "val", "test")}
