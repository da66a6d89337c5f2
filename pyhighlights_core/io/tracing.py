"""Ties the rows of a corpus that was just read to their places in its source."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import SPLITS, Splits
from pyhighlights_core.corpus.provenance import Provenance, SourceTable
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

VOTER = "voter"


def trace_rows(
    source: Source,
    options: ReadOptions,
    roles: Mapping[str, str],
    splits: Sequence[str],
    frames: Splits,
    annotations: Sequence[Sequence[int]] | None = None,
    voters: Sequence[str | None] | None = None,
) -> Provenance:
    """`splits` names the split of each source row. `annotations` lists the rows of each text, if it has several.

    `voters` names each source row's annotator, or is None where that row has no label.
    """
    first = np.arange(len(source))
    for rows in annotations or ():
        first[list(rows)] = rows[0]
    ranks = np.fromiter(map(SPLITS.index, splits), np.int8, len(source))
    positions = np.flatnonzero(first == np.arange(len(source)))
    positions = positions[np.argsort(ranks[positions], kind="stable")]
    keys = np.empty(len(source), np.int64)
    keys[positions] = np.arange(len(positions))
    ids = list(map(as_text, source.columns[roles["id"]])) if roles["id"] else _index_ids(source.index)
    own = pd.Series(ids, pd.RangeIndex(len(source)), dtype="str").str.strip()
    files, numbers = _places(source)
    rows_read = pd.DataFrame({"key": keys[first], "file": files, "row": numbers, "id": own, "first": first})
    table = SourceTable(
        # A DataFrame cannot be read again for the names, as a file can.
        rows_read.assign(**{VOTER: pd.Series(voters, dtype="str")}) if voters and not source.files else rows_read,
        origin=source.origin,
        columns={role: title for role, title in roles.items() if title},
        options=options.model_dump(exclude_none=True),
        files=source.files,
        is_folder=source.is_folder,
        unit=source.tables[0].unit,
        index=source.index,
    )
    return Provenance.of(table, positions, frames)


def options_of(table: SourceTable) -> ReadOptions:
    """Those that read its files as they were read then. Earlier versions looked for no pair."""
    # Our own exports have a column "text", and take no option.
    lacks_pair = "pair" not in table.columns and table.columns.get("text", "text") != "text"
    return ReadOptions.model_validate({**table.options, **({"pair": ""} if lacks_pair else {})})


def _index_ids(index: pd.Index | None) -> list[str] | str:
    """A DataFrame's index serves as its ids, if it tells the rows apart."""
    if index is None or not index.is_unique:
        return ""
    return [":".join(map(as_text, label)) if isinstance(label, tuple) else as_text(label) for label in index.tolist()]


def _places(source: Source) -> tuple[pd.Categorical, np.ndarray]:
    if source.tables[0].unit == "file":
        return pd.Categorical(source.columns["file"]), np.ones(len(source), np.int64)
    # The sheet is named only where a file gave several.
    tables = Counter(table.file for table in source.tables)
    names = pd.Categorical(
        [table.file if table.file and tables[table.file] == 1 else table.name for table in source.tables]
    )
    numbers = np.concatenate([np.asarray(table.rows, np.int64) for table in source.tables])
    return names.repeat([len(table.rows) for table in source.tables]), numbers


def repeated_id_notes(source: Source, provenance: Provenance) -> list[Note]:
    if not (title := provenance.source.columns.get("id")):
        return []
    ids = provenance.source.rows["id"].iloc[np.sort(provenance.positions)]
    repeats = ids[(ids != "") & ids.duplicated(keep=False)]
    if repeats.empty:
        return []
    places = listing(source.places(repeats.index[repeats == repeats.iloc[0]].tolist(), 3), 3)
    return [
        Note(
            f"In {quoted(title)}, {count(repeats.nunique(), 'id stands', 'ids stand')} in more than one row, such as "
            f"{quoted(repeats.iloc[0])} ({places}). Those rows are told apart by their place and their text.",
            Hint("You can choose another column, or none.", "id"),
            code="repeated-ids",
            severity="warning",
        )
    ]
