"""Parquet files, Arrow files and Hugging Face datasets, which all hold Arrow tables."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pyhighlights_core.errors import InputError
from pyhighlights_core.extras import require
from pyhighlights_core.io import limits
from pyhighlights_core.io.corpus_folder import CorpusRecord
from pyhighlights_core.io.formats.placement import Arrow, Parquet
from pyhighlights_core.io.parts import named_parts
from pyhighlights_core.io.split_names import SplitMap
from pyhighlights_core.io.table import NoRows, Table
from pyhighlights_core.notes import Note
from pyhighlights_core.storage import check_format
from pyhighlights_core.wording import quoted

RECEIPT_KEY = b"highlights_workbench"
ARROW_UNIT = "record"


def read_parquet(path: Path, name: str) -> Table:
    try:
        with pq.ParquetFile(path) as file:
            about = file.metadata
            limits.ROWS.check(about.num_rows, name)
            limits.CELLS.check(about.num_rows * about.num_columns, name)
            unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            limits.UNPACKED_SIZE.check(unpacked / limits.MEGABYTE, name)
            table = _table(name, file.schema_arrow, file.iter_batches(batch_size=256))
            table.placement = Parquet(file.schema_arrow, _class_names(file.schema_arrow))
            receipt = (file.schema_arrow.metadata or {}).get(RECEIPT_KEY)
    except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise InputError(f"{name} is a damaged Parquet file. Copy or export it again.", code="damaged-file") from error
    table.record = _record(receipt, name) if receipt else None
    return table


def read_arrow(path: Path, name: str) -> Table:
    """A stream, as Hugging Face writes it, or a file with an index, which is also called Feather."""
    try:
        with pa.OSFile(str(path)) as file:
            is_indexed = file.read(6) == b"ARROW1"
            file.seek(0)
            reader = pa.ipc.open_file(file) if is_indexed else pa.ipc.open_stream(file)
            batches = map(reader.get_batch, range(reader.num_record_batches)) if is_indexed else reader
            table = _table(name, reader.schema, _checked(batches, name))
    except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise InputError(f"{name} is a damaged Arrow file. Copy or save it again.", code="damaged-file") from error
    table.unit, table.placement = ARROW_UNIT, Arrow(reader.schema, _class_names(reader.schema))
    return table


def _checked(batches: Iterable[pa.RecordBatch], name: str) -> Iterator[pa.RecordBatch]:
    """Arrow trusts a file's offsets, so a damaged one could crash the process."""
    rows = 0
    for batch in batches:
        rows += batch.num_rows
        limits.ROWS.check(rows, name)
        limits.CELLS.check(rows * batch.num_columns, name)
        batch.validate(full=True)
        yield batch


def _record(receipt: bytes, name: str) -> CorpusRecord | None:
    """With a damaged receipt, the rows are still a table."""
    try:
        document = json.loads(receipt)
        check_format(document.pop("format"), name)
        return CorpusRecord.model_validate(document)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None


def read_dataset(dataset: str, split_map: SplitMap = None) -> tuple[list[Table], list[Note]]:
    """The splits of `owner/name`, `owner/name:subset` or a local dataset folder, and notes."""
    require("A Hugging Face dataset", "datasets")
    import datasets

    path, _, subset = (dataset, "", "") if Path(dataset).exists() else dataset.partition(":")
    try:
        builder = datasets.load_dataset_builder(path, subset or None)
        limits.UNPACKED_SIZE.check((builder.info.dataset_size or 0) / limits.MEGABYTE, dataset)
        builder.download_and_prepare()
        loaded = builder.as_dataset()
    except InputError:
        raise
    except Exception as error:  # The library passes on whatever its network and file layers raise.
        raise InputError(
            f"{quoted(dataset)} could not be loaded as a Hugging Face dataset: "
            f"{quoted(error, 400)}\nCheck the name and the network. A subset is named as hf:owner/name:subset.",
            code="dataset-unavailable",
        ) from error
    splits, unknown, notes = named_parts(map(str, loaded), split_map)
    tables = []
    for title in splits or [str(next(iter(loaded)))]:
        rows = loaded[title]
        limits.ROWS.check(len(rows), dataset)
        table = dataset_table(f"{Path(path).name} ({title})", rows)
        table.split, table.part = splits.get(title), title
        tables.append(table)
    tables[0].left_out = [title for title in unknown if title != tables[0].part]
    return tables, notes if splits else []


def dataset_table(name: str, rows: Any) -> Table:
    """Through the dataset's own slicing, which follows a `shuffle` or a `select`."""
    return _table(name, rows.features.arrow_schema, rows.with_format("arrow")[:].to_batches())


def _table(name: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Table:
    cells: list[list[Any]] = [[] for _ in schema.names]
    size = 0
    for batch in batches:
        # A value stored once and used a million times is small in the file and large here.
        size += batch.nbytes
        limits.UNPACKED_SIZE.check(size / limits.MEGABYTE, name)
        for column, part in zip(cells, batch.columns, strict=True):
            binary = pa.types.is_binary(part.type) or pa.types.is_large_binary(part.type)
            column += (part.cast(pa.large_string()) if binary else part).to_pylist()
    if not cells or not cells[0]:
        raise NoRows(f"{name} is empty.")
    columns = dict(zip(schema.names, cells, strict=True))
    columns.pop("__index_level_0__", None)
    table = Table(name, columns, range(1, len(cells[0]) + 1))
    name_classes(table, _features(schema))
    return table


def name_classes(table: Table, features: Any) -> None:
    """Puts the names that Hugging Face's `features` give in the place of class ids."""
    for title, classes in _classes_of(features).items():
        if title in table.columns:
            table.columns[title] = [_decode_class_ids(cell, classes) for cell in table.columns[title]]
            if isinstance(table.placement, Arrow):
                table.placement.classes.setdefault(title, classes)


def _features(schema: pa.Schema) -> Any:
    with suppress(ValueError, LookupError, TypeError):
        return json.loads(schema.metadata[b"huggingface"])["info"]["features"]
    return None


def _class_names(schema: pa.Schema) -> dict[str, dict[int, str | None]]:
    return _classes_of(_features(schema))


def _classes_of(features: Any) -> dict[str, dict[int, str | None]]:
    """What the numbers in each Hugging Face ClassLabel column stand for. There, -1 is no label."""
    found: dict[str, dict[int, str | None]] = {}
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        for title, feature in features.items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if inner.get("_type") == "ClassLabel":
                found[title] = {-1: None, **dict(enumerate(inner["names"]))}
    return found


def _decode_class_ids(cell: Any, classes: dict[int, str | None]) -> Any:
    return [_decode_class_ids(item, classes) for item in cell] if isinstance(cell, list) else classes.get(cell, cell)
