"""Where each row of a corpus came from. It is kept beside the content, and is no part of the fingerprint."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.ids import id_column
from pyhighlights_core.once import cached_property
from pyhighlights_core.wording import split_name

ABSENT = -1
ROW_COLUMNS = ["key", "file", "row", "id", "first"]


def first_key(fingerprint: str) -> int:
    """Equal content gets equal keys. They have 52 bits, which JavaScript and spreadsheets hold exactly."""
    return int(fingerprint[:13], 16)


def columns_for(roles: Mapping[str, str], role: str) -> dict[int, str]:
    """The headers of a role that may have several, in order. "text" has the number 0, and "text 2" the number 2."""
    named = ((*name.partition(" "), title) for name, title in roles.items() if title)
    return dict(sorted((int(number or 0), title) for name, _, number, title in named if name == role))


def text_columns(roles: Mapping[str, str]) -> list[str]:
    """The second text of a pair comes last."""
    return [*columns_for(roles, "text").values(), *columns_for(roles, "pair").values()]


@dataclass(frozen=True, eq=False)
class SourceTable:
    """The rows that a corpus was read from, in the source's order. A "position" counts them from 0.

    The version of a corpus that is loaded next week has a source table of its own, in the same lineage.
    """

    rows: pd.DataFrame
    """`key`: the permanent id, which a row keeps in later versions. `file` and `row`: its place, as a spreadsheet shows
    it. `id`: the user's own, or empty. `first`: its own position, or that of its text's first annotation."""
    id: str = ""
    fingerprint: str = ""
    """Of the corpus as it was read."""
    lineage: str = ""
    """Shared by a corpus's copies and versions, as are their edit log and shortcut judgements."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    """As in a receipt: the files' digests, or a dataset's name."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The header that was read for each role, such as "text" and "id". Further ones are "text 2" and "label 2".
    "highlights 2" is about the second of `text_columns` alone."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """With these `ReadOptions`, `files` give the same rows again."""
    files: Mapping[str, bytes | Path] = field(default_factory=dict)
    """The files as they came, by relative name: in memory, or in the workspace. Empty if there were none."""
    is_folder: bool = False
    """Whether `files` were named as one folder."""
    unit: str = ""
    """What `row` counts: "row", "line", "item", "task" or "file". Empty where `file` is a split, and `row` a number."""
    stored: float | None = None
    """When it came into the workspace, in seconds since 1970."""
    index: pd.Index | None = None
    """The caller's index, if it was a DataFrame. It is not stored."""

    @property
    def text_columns(self) -> list[str]:
        return text_columns(self.columns)

    @property
    def label_columns(self) -> list[str]:
        """Several if a text's labels stand in several columns."""
        return list(columns_for(self.columns, "label").values())

    @property
    def highlight_columns(self) -> dict[int, str]:
        """Those that are about one of `text_columns`, by its index."""
        return {number - 1: title for number, title in columns_for(self.columns, "highlights").items() if number}

    def sealed(self, fingerprint: str, lineage: str) -> "SourceTable":
        """With its id and permanent keys. Until then a key is the row's number, so that reading hashes nothing."""
        identity = json.dumps([fingerprint, self.origin, self.options], sort_keys=True, default=str)
        source_id = hashlib.sha256(identity.encode()).hexdigest()[:16]
        rows = self.rows.assign(key=self.rows["key"] + first_key(fingerprint))
        return replace(self, rows=rows, id=source_id, fingerprint=fingerprint, lineage=lineage)

    def __len__(self) -> int:
        return len(self.rows)

    def ids(self, positions: np.ndarray | Sequence[int] | None = None) -> pd.Series:
        """The user's id of each row, or `FILE:ROW` where it has none."""
        rows = self.rows if positions is None else self.rows.iloc[np.asarray(positions, np.int64)]
        if not (blank := rows["id"] == "").any():
            return rows["id"].reset_index(drop=True)
        places = rows["file"].astype("str") + ":" + rows["row"].astype("str")
        return rows["id"].mask(blank, places).reset_index(drop=True)

    def name(self, position: int) -> str:
        """One row in a sentence: "C-17 (row 595)", "row 595", "test.csv, row 12" or "test text 11"."""
        file, row, own = (cells[position] for cells in self._names)
        if not self.unit:
            place = f"{split_name(file)} text {row}"
        elif self.unit == "file":
            place = str(file)
        else:
            place = f"{file}, " * self._has_several_files + f"{self.unit} {row}"
        return f"{own} ({place})" if own else place

    def positions(self, keys: np.ndarray | Sequence[int]) -> np.ndarray:
        """`ABSENT` for a key that is not in this version."""
        return self._firsts[self._keys.get_indexer(pd.Index(np.asarray(keys, np.int64)))]

    @cached_property
    def _firsts(self) -> np.ndarray:
        """The position of each of `_keys`, and last that of a key that is not found."""
        return np.append(np.flatnonzero(self._is_first), ABSENT)

    @cached_property
    def _names(self) -> tuple[Any, ...]:
        return tuple(self.rows[column].array for column in ("file", "row", "id"))

    @cached_property
    def _is_first(self) -> np.ndarray:
        return np.asarray(self.rows["first"].to_numpy() == np.arange(len(self)))

    @cached_property
    def _keys(self) -> pd.Index:
        return pd.Index(self.rows["key"].to_numpy()[self._is_first])

    @cached_property
    def _has_several_files(self) -> bool:
        return bool(self.rows["file"].nunique() > 1)


@dataclass(frozen=True, eq=False)
class Provenance:
    """Ties the rows of one corpus to a source table. A "row" counts the splits laid end to end."""

    source: SourceTable
    positions: np.ndarray
    """Each row's position in the source table."""
    texts: Mapping[str, pd.Series]
    """The corpus's own text columns, to tell when its frames were swapped for others."""

    @classmethod
    def of(cls, source: SourceTable, positions: np.ndarray, splits: Mapping[str, pd.DataFrame]) -> "Provenance":
        return cls(source, np.asarray(positions, np.int64), {name: _texts(frame) for name, frame in splits.items()})

    @classmethod
    def by_split(cls, splits: Mapping[str, pd.DataFrame], columns: Sequence[str]) -> "Provenance":
        """For a corpus that came from no table: rows are named by split and number, and an id among `columns`."""
        sizes = [len(frame) for frame in splits.values()]
        rows = np.arange(sum(sizes))
        files = pd.Categorical.from_codes(np.repeat(np.arange(len(sizes)), sizes), pd.Index(list(splits), dtype="str"))
        numbers = np.concatenate([np.arange(size) for size in (0, *sizes)])

        def cells(column: str) -> pd.Series:
            parts = [frame.reindex(columns=[column])[column].astype("str") for frame in splits.values()]
            return pd.concat(parts, ignore_index=True).fillna("")

        title = id_column(columns, cells)
        ids = cells(title) if title else pd.Series("", rows, dtype="str")
        table = pd.DataFrame({"key": rows, "file": files, "row": numbers, "id": ids, "first": rows})
        return cls.of(SourceTable(table, columns={"id": title} if title else {}), rows, splits)

    def fits(self, splits: Mapping[str, pd.DataFrame]) -> bool:
        return list(splits) == list(self.texts) and all(
            _texts(frame).array.equals(self.texts[name].array) for name, frame in splits.items()
        )

    @cached_property
    def keys(self) -> np.ndarray:
        """Each row's permanent id."""
        return self.source.rows["key"].to_numpy()[self.positions]

    @cached_property
    def starts(self) -> dict[str, int]:
        """The first row of each split."""
        ends = np.cumsum([len(texts) for texts in self.texts.values()]).tolist()
        return dict(zip(self.texts, [0, *ends], strict=False))

    @cached_property
    def rows_by_position(self) -> np.ndarray:
        """For each position in the source table, the row that it became, or `ABSENT` if a step removed that."""
        rows = np.full(len(self.source), ABSENT, np.int64)
        rows[self.positions] = np.arange(len(self.positions))
        return rows[self.source.rows["first"].to_numpy()]

    def rows(self, keys: np.ndarray | Sequence[int]) -> np.ndarray:
        """The row of each key, or `ABSENT`."""
        positions = self.source.positions(keys)
        return np.where(positions == ABSENT, ABSENT, self.rows_by_position[positions])

    def place(self, row: int) -> tuple[str, int]:
        """The split and `sample_id` of a row."""
        split = next(name for name, start in reversed(self.starts.items()) if start <= row)
        return split, int(row) - self.starts[split]

    def key(self, split: str, sample_id: int) -> int:
        return int(self.keys[self.starts[split] + sample_id])

    def name(self, split: str, sample_id: int) -> str:
        """As `SourceTable.name` gives it."""
        return self.source.name(int(self.positions[self.starts[split] + sample_id]))

    def table(self, rows: np.ndarray | Sequence[int]) -> pd.DataFrame:
        """The columns `id`, `file` and `row` of some rows."""
        positions = self.positions[np.asarray(rows, np.int64)]
        places = self.source.rows[["file", "row"]].iloc[positions].reset_index(drop=True).astype({"file": "str"})
        return pd.concat([self.source.ids(positions), places], axis="columns")


def _texts(frame: pd.DataFrame) -> pd.Series:
    return frame["text"] if "text" in frame else pd.Series([""] * len(frame))
