"""Cells with several labels, in which single ones are added and removed. The others stay as they were typed."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from pyhighlights_core.io import names
from pyhighlights_core.io.columns.labels import POSITION, delimiter_pattern, label_lists, spelling
from pyhighlights_core.io.formats.fasttext import PREFIX
from pyhighlights_core.io.table import as_list, as_text, is_blank
from pyhighlights_core.io.write_back.spelling import commonest, list_like, typed_like

_BRACKETED = re.compile(r"\s*([\[{])(.*)([\]}])\s*", re.DOTALL)
# Fewer cells may be in order by chance.
_FEWEST_IN_ORDER = 2


class ListCells:
    """Labels go by what `label_lists` calls them. `signs` part them in a cell that is no list."""

    def __init__(self, title: str, cells: Sequence[Any], signs: str, multi_label: bool | None) -> None:
        distinct = [cell for cell in commonest(cells) if not is_blank(cell)]
        lists = label_lists(title, distinct, multi_label)
        filled = [cell for cell in distinct if lists[as_text(cell)]]
        several = [cell for cell in filled if lists[as_text(cell)][1:]]
        self._usual = next(iter(several or filled), "")
        self._by_text = {as_text(cell): cell for cell in reversed(distinct)}
        # A blank cell would say that nobody labelled the text.
        self._none = next((cell for cell in distinct if not lists[as_text(cell)]), "[]")
        self.is_multi_hot = as_list(self._usual) is not None and all(
            label.startswith(POSITION) for labels in lists.values() for label in labels
        )
        self._prefix = PREFIX * as_text(self._usual).lstrip().startswith(PREFIX)
        opening = _inner(as_text(self._usual))[0]
        signs = ",;|" if opening else signs or ";"
        sign = rf"[\s,;|]+(?={PREFIX})" if self._prefix else rf"\s*(?:{delimiter_pattern(signs)})\s*"
        self._delimiter = re.compile(f"({sign})")
        joints = (self._delimiter.search(cell.strip()) for cell in (*several, *filled) if isinstance(cell, str))
        self._joint = next((joint[0] for joint in joints if joint), " " if self._prefix else signs[0])
        self._items = {_key(item): item for cell in reversed(filled) for _, item in self._pieces(cell)}
        orders = [[_rank(label) for label in lists[as_text(cell)]] for cell in several]
        self._is_sorted = len(orders) >= _FEWEST_IN_ORDER and all(order == sorted(order) for order in orders)

    def cell(self, old: Any, add: Sequence[str], remove: Collection[str]) -> Any:
        if self.is_multi_hot:
            return self._flags(old, add, remove)
        gone = set(map(_key, remove))
        kept = [pair for pair in self._pieces(old) if _key(pair[1]) not in gone]
        present = {_key(item) for _, item in kept}
        kept += [("", self._item(label)) for label in add if _key(label) not in present]
        if self._is_sorted:
            kept.sort(key=lambda pair: _rank(pair[1]))
        lists = [cell for cell in (old, self._usual) if as_list(cell)]
        if lists:
            # One with several items shows what stands between two.
            return _list_like(max(lists, key=lambda cell: len(as_list(cell) or ()) > 1), [item for _, item in kept])
        opening, _, closing = _inner(as_text(old if self._pieces(old) else self._usual))
        inner = "".join([piece for joint, item in kept for piece in (joint or self._joint, as_text(item))][1:])
        text = opening + inner + closing
        # A label alone may be a number in a workbook.
        return self._by_text.get(text, text) if text else self._none

    def _pieces(self, cell: Any) -> list[tuple[str, Any]]:
        """Each label as it was typed, after the delimiter before it."""
        if (listed := as_list(cell)) is not None:
            return [("", item) for item in listed]
        pieces = ["", *self._delimiter.split(_inner(as_text(cell))[1].strip())]
        pairs = zip(pieces[::2], pieces[1::2], strict=True)
        return [] if cell == self._none else [pair for pair in pairs if pair[1].strip()]

    def _item(self, label: str) -> Any:
        if _key(label) in self._items:
            return self._items[_key(label)]
        like = next(iter(self._items.values()), "")
        if self._prefix:
            return PREFIX + "_".join(label.split())
        quote = like[0] if isinstance(like, str) and like[1:] and like[0] == like[-1] in "'\"" else ""
        return quote + label + quote if quote else typed_like(label, like)

    def _flags(self, old: Any, add: Sequence[str], remove: Collection[str]) -> Any:
        usual = as_list(self._usual) or []
        flags = list(as_list(old) or [type(flag)(0) for flag in usual])
        for labels, answer in ((remove, 0), (add, 1)):
            for label in labels:
                place = int(label.casefold().removeprefix(POSITION)) - 1
                flags[place] = type(flags[place])(answer)
        return _list_like(self._usual if is_blank(old) else old, flags)


def _key(item: Any) -> str:
    return names.fold_value(spelling(item).strip("'\"").removeprefix(PREFIX))


def _rank(item: Any) -> tuple[int, str]:
    return int(key) if (key := _key(item)).isdecimal() and len(key) < 10 else -1, key


def _list_like(like: Any, items: list[Any]) -> Any:
    """Also as Python prints a tuple, and numpy an array."""
    if isinstance(like, str) and like.lstrip().startswith("("):
        return repr(tuple(items))
    if isinstance(like, str) and "," not in like and len(as_list(like) or ()) > 1 and '"' not in repr(items):
        return f"[{' '.join(map(repr, items))}]"
    return list_like(like, items)


def _inner(text: str) -> tuple[str, str, str]:
    """{fee, law} without its brackets."""
    found = _BRACKETED.fullmatch("{}" if text.strip() == "set()" else text)
    return (found[1], found[2], found[3]) if found else ("", text, "")
