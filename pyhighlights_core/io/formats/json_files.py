"""JSON and JSON Lines, in the shapes that people and pandas give them."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits, names
from pyhighlights_core.io.formats.doccano import ANNOTATOR, early_rows, is_early_export
from pyhighlights_core.io.formats.header import from_grid
from pyhighlights_core.io.formats.label_studio import annotation_rows, is_export
from pyhighlights_core.io.formats.placement import JsonPart, JsonShape, LabelStudio
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.parts import gather
from pyhighlights_core.io.split_names import is_held_out, mapped
from pyhighlights_core.io.table import NoRows, Table
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted

BETWEEN_VALUES = re.compile(r"[\s,\ufeff\x1a]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json_tables(text: str, name: str, options: ReadOptions) -> list[Table]:
    values, lines = json_values(text, name)
    if not values:
        raise NoRows(f"{name} is empty.", "object")
    if len(values) > 1:
        return _shaped([_from_items(name, values, lines, "line", options)], "lines")
    return _from_document(name, values[0], options)


def json_values(text: str, name: str) -> tuple[list[Any], list[int]]:
    """Every JSON value in `text`, and the line that it starts on."""
    # Not strict: a tab or a line break typed inside a string is part of it.
    decoder = json.JSONDecoder(strict=False)
    values: list[Any] = []
    lines, line, previous, end = [], 1, 0, 0
    while (gap := BETWEEN_VALUES.match(text, end)) and (start := gap.end()) < len(text):
        line += text.count("\n", previous, start)
        previous = start
        try:
            value, end = decoder.raw_decode(text, start)
            if _SURROGATE.search(text, start, end):
                json.dumps(value, ensure_ascii=False).encode()
        except RecursionError as error:
            raise limits.JSON_DEPTH.refusal(f"{name}, line {line},") from error
        except json.JSONDecodeError as error:
            begun = f", in the value that starts on line {line}" if error.lineno != line else ""
            raise InputError(
                f"{name}, line {error.lineno}, character {error.colno}: this is not valid JSON "
                f"({error.msg.removesuffix(' at').lower()}{begun}). Mend it and load the file again.",
                code="invalid-json",
            ) from error
        except ValueError as error:
            raise InputError(
                f"{name}, line {line}: the value that starts here holds half an emoji (such as \\ud83d alone) "
                "or an endless number. Remove it and load the file again.",
                code="invalid-json",
            ) from error
        if text.count("[", start, end) + text.count("{", start, end) > limits.JSON_DEPTH.most:
            limits.JSON_DEPTH.check(_depth(value), f"{name}, line {line},")
        values.append(value)
        lines.append(line)
        limits.ROWS.check(len(values), name)
    return values, lines


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level := [item for item in level if isinstance(item, list | dict)]:
        level = [inner for item in level for inner in (item.values() if isinstance(item, dict) else item)]
        depth += 1
    return depth


def _from_document(name: str, document: Any, options: ReadOptions) -> list[Table]:
    if not isinstance(document, dict) or is_export([document]):
        items = document if isinstance(document, list) else [document]
        table = _from_items(name, items, range(1, len(items) + 1), "item", options)
        return _shaped([table], "items" if isinstance(document, list) else "lines")
    parts: dict[str, Any] = {key: part for key, part in document.items() if part and isinstance(part, list | dict)}
    if splits := _split_keys(parts, options):
        read = partial(_from_key, name, parts, options)
        others = {key: partial(read, key) for key in parts if key not in splits}
        tables = gather({key: read(key) for key in splits}, others, options.split_map)
        used = [key for key in parts if any(table.name.startswith(f"{name} ({key})") for table in tables)]
        return _note_unread_keys(tables, name, [key for key in parts if key not in used])
    if isinstance(parts.get("columns"), list) and isinstance(parts.get("data"), list):
        return _shaped(_from_document(name, [parts["columns"], *parts["data"]], options), "split")
    if len(parts) == len(document) > 1 and (rows := _columns_to_rows(parts)):
        return _shaped(_from_document(name, rows, options), "columns")
    if parts and len(parts) == len(document) and all(isinstance(part, dict) for part in parts.values()):
        return _shaped(_from_document(name, [{"id": key, **part} for key, part in parts.items()], options), "keyed")
    lists = [key for key, part in parts.items() if isinstance(part, list) and isinstance(part[0], dict)]
    if len(lists) > 1:
        raise InputError(
            f"{name} holds several lists: {listing(map(quoted, lists))}. Save the one with the texts alone.",
            code="ambiguous-table",
        )
    wrapped = lists and not any(names.key(key) in names.USUAL["label"] and key not in parts for key in document)
    if not wrapped:
        return _shaped(_from_document(name, [document], options), "lines")
    tables = _under(lists[0], _from_document(name, parts.pop(lists[0]), options))
    return _note_unread_keys(tables, name, list(parts))


def _split_keys(parts: dict[str, Any], options: ReadOptions) -> list[str]:
    """A key that only hints at a split, such as "test_items", counts where several lists hold objects."""
    lists = [key for key, part in parts.items() if isinstance(part, list) and isinstance(part[0], dict)]
    named = [key for key in parts if names.parse_split(key)]
    hinted = [key for key in lists if mapped(key, options.split_map) or names.split_in(key) or is_held_out(key)]
    return named or (hinted if len(lists) > 1 else [])


def _from_key(name: str, parts: dict[str, Any], options: ReadOptions, key: str) -> list[Table]:
    tables = _from_document(f"{name} ({key})", parts[key], options)
    for table in tables:
        table.split = names.split_in(key)
    return _under(key, tables)


def _shaped(tables: list[Table], shape: JsonShape) -> list[Table]:
    """doccano's early export has no cell that could be changed."""
    for table in tables:
        is_early = any(note.code == "doccano-early" for note in table.notes)
        table.placement = None if is_early else (LabelStudio if table.unit == "task" else JsonPart)((), shape)
    return tables


def _under(key: str, tables: list[Table]) -> list[Table]:
    for table in tables:
        if isinstance(part := table.placement, JsonPart):
            table.placement = part._replace(keys=(key, *part.keys))
    return tables


def _note_unread_keys(tables: list[Table], name: str, keys: list[str]) -> list[Table]:
    if keys:
        tables[0].notes.append(Note(f"Not read in {name}: {listing(map(quoted, keys))}.", code="keys-not-read"))
    return tables


def _columns_to_rows(parts: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of {"text": [...], "label": [...]}, or of pandas' {"text": {"0": ...}}. No rows for other shapes."""
    if all(isinstance(part, list) for part in parts.values()) and len(set(map(len, parts.values()))) == 1:
        return [dict(zip(parts, row, strict=True)) for row in zip(*parts.values(), strict=True)]
    if all(isinstance(part, dict) and all(map(str.isdigit, part)) for part in parts.values()):
        return [{key: part.get(row) for key, part in parts.items()} for row in next(iter(parts.values()))]
    return []


def _from_items(name: str, items: list[Any], numbers: Sequence[int], unit: str, options: ReadOptions) -> Table:
    limits.ROWS.check(len(items), name)
    if all(isinstance(item, list) for item in items):
        return from_grid(name, items, options)
    for number, item in zip(numbers, items, strict=True):
        if not isinstance(item, dict):
            raise InputError(
                f'{name}, {unit} {number}: {quoted(item)} is not an object such as {{"text": "…", "label": "…"}}.',
                code="wrong-layout",
            )
    if is_early_export(items):
        rows, places = early_rows(items, numbers)
        note = Note(f"{name} was read as an early doccano export, which gives labels by number.", code="doccano-early")
        columns = _columns(name, rows)
        return Table(name, columns, places, unit, notes=[note], annotator=ANNOTATOR if ANNOTATOR in columns else None)
    if not is_export(items):
        return Table(name, _columns(name, items), numbers, unit)
    rows, tasks, notes = annotation_rows(name, items)
    annotator = "annotator" if len(rows) > len(items) else None
    return Table(name, _columns(name, rows), tasks, "task", notes=notes, annotator=annotator)


def _columns(name: str, items: list[dict[str, Any]]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    titles: dict[str, str] = {}
    for row, item in enumerate(items):
        cells = dict(_flatten(item))
        for title, cell in cells.items():
            if title not in columns:
                # "Text" in one object and "text" in the next are one column, unless an object has both.
                known = titles.setdefault(names.key(title), title)
                title = title if known in cells else known
            if title not in columns:
                limits.COLUMNS.check(len(columns) + 1, name)
                limits.CELLS.check((len(columns) + 1) * len(items), name)
                columns[title] = [None] * len(items)
            columns[title][row] = cell
    return columns


def _flatten(item: dict[str, Any]) -> list[tuple[str, Any]]:
    """{"meta": {"author": "a"}} has the column meta.author. A span stays whole."""
    cells = []
    for title, cell in item.items():
        if isinstance(cell, dict) and "start" not in cell:
            cells += [(f"{title}.{inner}", value) for inner, value in _flatten(cell)]
        else:
            cells.append((title, cell))
    return cells
