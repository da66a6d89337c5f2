"""Tables that are in memory already: DataFrames and Hugging Face datasets."""

import hashlib
import sys
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits, names
from pyhighlights_core.io.formats.arrow import dataset_table
from pyhighlights_core.io.parts import named_parts
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.split_names import SplitMap
from pyhighlights_core.io.table import NoRows, Table
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import listing, quoted

# A Hugging Face dataset has no type here, since its library is optional.
Frames: TypeAlias = pd.DataFrame | Mapping[str, Any]


def is_in_memory(given: object) -> bool:
    return isinstance(given, pd.DataFrame | Mapping) or _is_dataset(given, "Dataset", "IterableDataset")


def _is_dataset(given: object, *kinds: str) -> bool:
    library = sys.modules.get("datasets")
    return isinstance(given, tuple(getattr(library, kind) for kind in kinds if hasattr(library, kind)))


def frames_source(given: Any, split_map: SplitMap = None) -> Source:
    """One table, or one for each split that a mapping names. Rows count from 0, as `iloc` does."""
    if not isinstance(given, Mapping):
        name = "DataFrame" if isinstance(given, pd.DataFrame) else "Dataset"
        return _source(name, [_table(given, name)], _index(given))
    splits, unknown, notes = named_parts(map(str, given), split_map)
    if len(given) > 1 and not splits:
        raise InputError(
            f"The keys of this mapping are {listing(map(quoted, given))}. Name its frames train, val and "
            "test, or pass one DataFrame.",
            Hint("Or say which is which.", "split_map"),
            code="invalid-split",
        )
    parts = {key: part for key, part in given.items() if str(key) in splits or len(given) == 1}
    parts = {key: part for key, part in parts.items() if not _is_table(part) or len(part)} or parts
    tables = [_table(part, str(key)) for key, part in parts.items()]
    for table in tables if len(tables) > 1 else ():
        table.split, table.part = splits[table.name], table.name
    if not tables:
        raise NoRows("The mapping is empty.")
    index = pd.concat({key: pd.Series(0, _index(part)) for key, part in parts.items()}).index
    source = _source("Dataset" if _is_dataset(given, "DatasetDict") else "DataFrames", tables, index)
    if len(given) > 1:
        tables[0].left_out, source.notes = unknown, notes
    return source


def _source(name: str, tables: list[Table], index: pd.Index) -> Source:
    # Equal rows on another index are another source.
    digest = hashlib.sha256(pd.util.hash_pandas_object(index).to_numpy().tobytes()).hexdigest()
    return Source(name, tables, {"frames": [table.name for table in tables], "index": digest}, index=index)


def _is_table(part: object) -> bool:
    return isinstance(part, pd.DataFrame) or _is_dataset(part, "Dataset")


def _index(part: Any) -> pd.Index:
    return part.index if isinstance(part, pd.DataFrame) else pd.RangeIndex(len(part))


def _table(part: Any, name: str) -> Table:
    if not _is_table(part):
        raise InputError(
            f"{quoted(name)} is a {type(part).__name__}. Pass a DataFrame, or a dataset that is not streamed.",
            code="wrong-type",
        )
    limits.ROWS.check(len(part), name)
    limits.CELLS.check(part.shape[0] * part.shape[1], name)
    if not all(part.shape):
        raise NoRows(f"{name} is empty.")
    if not isinstance(part, pd.DataFrame):
        table = dataset_table(name, part)
        table.rows = range(len(part))
        return table
    taken: set[str] = set()
    return Table(
        name, {names.unused(str(title), taken): _cells(column) for title, column in part.items()}, range(len(part))
    )


def _cells(column: pd.Series) -> list[Any]:
    cells = column.astype(object).where(column.notna(), None).tolist()
    return list(map(_plain, cells)) if column.dtype == object else cells


def _plain(cell: Any) -> Any:
    """As the readers of files give it: lists and Python's own numbers."""
    if isinstance(cell, np.ndarray | np.generic):
        cell = cell.tolist()
    return list(map(_plain, cell)) if isinstance(cell, list | tuple) else cell
