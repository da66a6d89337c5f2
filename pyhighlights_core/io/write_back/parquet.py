"""Parquet with its schema, metadata and compression as they were."""

import io
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pyhighlights_core.io.formats.placement import Parquet
from pyhighlights_core.io.table import Table, as_text
from pyhighlights_core.io.write_back.patch import File, TablePatch, Written
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import quoted

_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}
_Metadata = dict[bytes, bytes]


def agree(one: Table, other: Table) -> bool:
    first, second = cast(Parquet, one.placement), cast(Parquet, other.placement)
    return bool(first.schema.equals(second.schema)) and first.classes == second.classes


def lift(file: File, table: Table, rows: Sequence[int]) -> list[tuple[pa.Table, int]]:
    return rows_of(pq.ParquetFile(io.BytesIO(file.data)).read(), rows)


def rows_of(table: pa.Table, rows: Sequence[int]) -> list[tuple[pa.Table, int]]:
    taken = table.take(list(rows))
    return [(taken, row) for row in range(len(rows))]


def write(file: File, patches: Sequence[TablePatch]) -> Written:
    (patch,) = patches
    opened = pq.ParquetFile(io.BytesIO(file.data))
    table, notes = patched(opened.read(), patch, file.name)
    group = opened.metadata.row_group(0)
    codec = group.column(0).compression
    rows = group.num_rows if opened.num_row_groups > 1 else None
    pq.write_table(table, data := io.BytesIO(), compression=_CODECS.get(codec, codec), row_group_size=rows or None)
    return Written(data.getvalue(), notes)


def patched(table: pa.Table, patch: TablePatch, name: str) -> tuple[pa.Table, list[Note]]:
    for _, lifted in groupby(patch.appended, key=lambda pair: id(pair[0])):
        (taken, *_), rows = zip(*lifted, strict=True)
        table = pa.concat_tables([table, taken.take(list(rows))])
    metadata, notes = dict(table.schema.metadata or {}), []
    classes = cast(Parquet, patch.table.placement).classes
    for title, values in patch.cells.items():
        position = table.schema.get_all_field_indices(title)[-1]
        if title in classes:
            values = _class_ids(values, title, classes[title], metadata)
        field, column = table.field(position), _changed(table.column(position), values)
        if column.type != field.type:
            _forget_type(title, metadata)
            text = f"{name}: {quoted(title)} held {field.type}, and is now text, which its new values need."
            notes.append(Note(text, code="column-type-changed"))
        nullable = field.nullable or bool(column.null_count)
        table = table.set_column(position, field.with_type(column.type).with_nullable(nullable), column)
    for title, values in patch.added.items():
        table = table.append_column(title, _new_column([values.get(row) for row in range(len(table))]))
    kept = np.ones(len(table), bool)
    kept[list(patch.removed)] = False
    return table.filter(kept).replace_schema_metadata(metadata or None), notes


def _changed(column: pa.ChunkedArray, values: Mapping[int, Any]) -> pa.Array:
    """Of the same type, or of text if a value does not fit that."""
    cells = column.to_pylist()
    for row, value in values.items():
        cells[row] = value
    with suppress(pa.ArrowException, TypeError, OverflowError):
        if not pa.types.is_dictionary(column.type):
            return pa.array(cells, column.type)
        # A category keeps its order, and the values that no row has.
        known = [value for chunk in column.chunks for value in chunk.dictionary.to_pylist()]
        codes = {value: code for code, value in enumerate(dict.fromkeys(v for v in known + cells if v is not None))}
        return pa.DictionaryArray.from_arrays(
            pa.array(map(codes.get, cells), column.type.index_type),
            pa.array(list(codes), column.type.value_type),
            ordered=column.type.ordered,
        )
    return _text_column(cells)


def _new_column(cells: list[Any]) -> pa.Array:
    with suppress(pa.ArrowException):
        if any(cell is not None and cell != [] for cell in cells):
            return pa.array(cells)
    return _text_column(cells)


def _text_column(cells: list[Any]) -> pa.Array:
    return pa.array([None if cell is None else as_text(cell) for cell in cells], pa.string())


def _class_ids(
    values: Mapping[int, Any], title: str, classes: Mapping[int, str | None], metadata: _Metadata
) -> dict[int, Any]:
    """Names as the ids of a Hugging Face ClassLabel. A new name is added to `metadata`."""
    ids = {name: number for number, name in classes.items()}

    def encoded(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(encoded, value))
        return ids.setdefault(None if value is None else as_text(value), len(ids) - 1)

    numbers = {row: encoded(value) for row, value in values.items()}
    if len(ids) > len(classes):
        document = json.loads(metadata[b"huggingface"])
        feature = document["info"]["features"][title]
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        inner["names"] = [name for name in ids if name is not None]
        inner.pop("num_classes", None)
        metadata[b"huggingface"] = json.dumps(document).encode()
    return numbers


def _forget_type(title: str, metadata: _Metadata) -> None:
    """Or pandas and Hugging Face would try to read the column as what it was."""
    with suppress(ValueError, LookupError, TypeError):
        document = json.loads(metadata[b"pandas"])
        document["columns"] = [column for column in document["columns"] if column["name"] != title]
        metadata[b"pandas"] = json.dumps(document).encode()
    with suppress(ValueError, LookupError, TypeError):
        document = json.loads(metadata[b"huggingface"])
        document["info"]["features"][title] = {"dtype": "string", "_type": "Value"}
        metadata[b"huggingface"] = json.dumps(document).encode()
