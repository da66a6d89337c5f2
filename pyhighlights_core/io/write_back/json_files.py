"""JSON and JSON Lines, changed in place: every other item and member stays as it was typed."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, cast

from pyhighlights_core.io import names
from pyhighlights_core.io.formats.placement import Grid, JsonPart
from pyhighlights_core.io.table import Table
from pyhighlights_core.io.write_back.encoding import TextFile
from pyhighlights_core.io.write_back.json_text import Container
from pyhighlights_core.io.write_back.patch import File, TablePatch, Written
from pyhighlights_core.io.writing import json_line


def agree(one: Table, other: Table) -> bool:
    shapes = {cast(JsonPart, table.placement).shape for table in (one, other)}
    return shapes in ({"lines"}, {"items"}) and not one.grid and not other.grid


def lift(file: File, table: Table, rows: Sequence[int]) -> list[str]:
    part, text = cast(JsonPart, table.placement), TextFile(file).text
    for key in part.keys:
        outer = Container(text)
        text = outer.values[outer.keys[key]]
    items = Container(text, bare=part.shape == "lines").values
    return [items[row] for row in rows]


def write(file: File, patches: Sequence[TablePatch]) -> Written:
    opened = TextFile(file)
    text = opened.text
    for patch in patches:
        editor = _Editor(patch, ensure_ascii=not opened.is_unicode)
        text = within(text, cast(JsonPart, patch.table.placement).keys, editor.changed)
    return opened.saved(text)


def within(text: str, keys: Sequence[str], change: Callable[[str], str]) -> str:
    if not keys:
        return change(text)
    outer = Container(text)
    position = outer.keys[keys[0]]
    outer.values[position] = within(outer.values[position], keys[1:], change)
    return str(outer)


class _Editor:
    def __init__(self, patch: TablePatch, ensure_ascii: bool) -> None:
        self._patch, self._ensure_ascii = patch, ensure_ascii

    def changed(self, text: str) -> str:
        shape = cast(JsonPart, self._patch.table.placement).shape
        outer = Container(text, bare=shape == "lines")
        if shape == "columns":
            self._change_columns(outer)
        elif shape == "split":
            self._change_split(outer)
        elif grid := self._patch.table.grid:
            self._change_lists(outer.values, grid)
            outer.remove([self._patch.table.rows[row] - 1 for row in self._patch.removed])
        else:
            self._change_objects(outer)
        return str(outer)

    def _json(self, value: Any) -> str:
        return json.dumps(value) if self._ensure_ascii else json_line(value).removesuffix("\n")

    def _rows(self) -> Iterator[tuple[int, dict[str, Any]]]:
        columns = self._patch.cells | self._patch.added
        for row in set().union(*columns.values()):
            yield row, {title: values[row] for title, values in columns.items() if row in values}

    def _change_objects(self, items: Container) -> None:
        for typed in self._patch.appended:
            items.append(typed)
        positions: Sequence[int] = list(items.keys.values()) if items.is_object else range(len(items.values))
        for row, values in self._rows():
            item = Container(items.values[positions[row]])
            for title, value in values.items():
                self._set(item, title, value)
            items.values[positions[row]] = str(item)
        items.remove([positions[row] for row in self._patch.removed])

    def _set(self, item: Container, title: str, value: Any) -> None:
        """The column meta.author is in {"meta": {"author": ...}}, and "text" may be "Text" in this item."""
        key = title if title in item.keys else next((k for k in item.keys if names.key(k) == names.key(title)), None)
        if key is not None:
            item.values[item.keys[key]] = self._json(value)
            return
        for key, position in item.keys.items():
            if title.startswith(f"{key}.") and item.values[position].startswith("{"):
                item.values[position] = self._with(item.values[position], title[len(key) + 1 :], value)
                return
        item.append(self._json(value), title, self._ensure_ascii)

    def _with(self, typed: str, title: str, value: Any) -> str:
        item = Container(typed if typed.startswith("{") else "{}")
        self._set(item, title, value)
        return str(item)

    def _change_lists(self, typed: list[str], grid: Grid) -> None:
        """`typed` holds the rows of `grid`."""
        patch, added = self._patch, self._patch.added
        for number in grid.header_rows if added else ():
            typed[number - 1] = self._list_with(typed[number - 1], dict(enumerate(added, grid.width)))
        changed = {
            row: {grid.places[t]: v for t, v in values.items() if t not in added} for row, values in self._rows()
        }
        for row in range(len(patch.table.rows)) if added else changed:
            new = {place: values.get(row) for place, values in enumerate(added.values(), grid.width)}
            number = patch.table.rows[row]
            typed[number - 1] = self._list_with(typed[number - 1], changed.get(row, {}) | new)

    def _list_with(self, typed: str, values: dict[int, Any]) -> str:
        cells = Container(typed)
        while len(cells.values) <= max(values):
            cells.append("null")
        for place, value in values.items():
            cells.values[place] = self._json(value)
        return str(cells)

    def _change_split(self, document: Container) -> None:
        """{"columns": [...], "index": [...], "data": [[...]]}. The reader took `columns` for the first row."""
        table, header, body = self._patch.table, document.keys["columns"], document.keys["data"]
        data = Container(document.values[body])
        typed = [document.values[header], *data.values]
        self._change_lists(typed, cast(Grid, table.grid))
        document.values[header], *data.values = typed
        removed = [table.rows[row] - 2 for row in self._patch.removed]
        data.remove(removed)
        document.values[body] = str(data)
        if (position := document.keys.get("index")) is not None and document.values[position].startswith("["):
            document.values[position] = _without(Container(document.values[position]), removed)

    def _change_columns(self, document: Container) -> None:
        """{"text": [...], "label": [...]}, or pandas' {"text": {"0": ...}}."""
        columns = {key: Container(document.values[position]) for key, position in document.keys.items()}
        first = next(iter(columns.values()))
        index = list(first.keys)

        def place(column: Container, row: int) -> int:
            if column.is_object and index[row] not in column.keys:
                column.append("null", index[row])
            return column.keys[index[row]] if column.is_object else row

        for title, values in self._patch.cells.items():
            key = title if title in columns else next(key for key in columns if title.startswith(f"{key}."))
            column = columns[key]
            for row, value in values.items():
                position = place(column, row)
                nested = partial(self._with, column.values[position], title[len(key) + 1 :])
                column.values[position] = self._json(value) if key == title else nested(value)
        for title, values in self._patch.added.items():
            columns[title] = Container("{}" if first.is_object else "[]")
            document.append("", title, self._ensure_ascii)
            for row in range(len(self._patch.table.rows)):
                columns[title].append(self._json(values.get(row)), index[row] if first.is_object else None)
        for key, column in columns.items():
            document.values[document.keys[key]] = _without(column, [place(column, row) for row in self._patch.removed])


def _without(container: Container, positions: Sequence[int]) -> str:
    container.remove(positions)
    return str(container)
