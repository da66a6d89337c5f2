"""Source tables in a workspace, and the file that ties a stored corpus to one.

`sources/ID/` holds `source.json`, `rows.parquet`, and in `files/` the user's files, numbered so that no name of theirs
becomes a path. `corpora/FINGERPRINT/provenance.parquet` holds each row's position there.
"""

import time
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError, field_validator

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.provenance import ROW_COLUMNS, Provenance, SourceTable
from pyhighlights_core.corpus.receipt import Fingerprint
from pyhighlights_core.errors import DamagedFile
from pyhighlights_core.io.corpus_folder import is_complete_parquet, write_frame
from pyhighlights_core.storage import read_json, replacing, retry_while_locked, scratch_folder, write_json

PROVENANCE_FILE = "provenance.parquet"
RECORD_FILE, ROWS_FILE = "source.json", "rows.parquet"
_SOURCE_KEY = b"source"


class SourceRecord(BaseModel):
    """The content of `source.json`: a `SourceTable` without its rows."""

    id: Fingerprint
    fingerprint: Fingerprint
    lineage: Fingerprint
    origin: dict[str, Any]
    columns: dict[str, str]
    options: dict[str, Any]
    files: list[str]
    is_folder: bool
    unit: str
    stored: float

    @field_validator("files")
    @classmethod
    def _stay_inside(cls, names: list[str]) -> list[str]:
        """An archive's record is a user's input, and these names are written to when the source is read again."""
        if any(name.startswith("/") or ".." in PurePosixPath(name.replace("\\", "/")).parts for name in names):
            raise ValueError("a file lies outside its source")
        return names


class SourceTables:
    def __init__(self, workspace_root: Path) -> None:
        self._root = workspace_root / "sources"

    def folder(self, source_id: str) -> Path:
        return self._root / source_id

    def holds(self, source_id: str) -> bool:
        return (self.folder(source_id) / RECORD_FILE).is_file() and is_complete_parquet(
            self.folder(source_id) / ROWS_FILE
        )

    def ids(self) -> list[str]:
        return [path.parent.name for path in self._root.glob(f"*/{RECORD_FILE}")]

    def record(self, source_id: str) -> SourceRecord:
        path = self.folder(source_id) / RECORD_FILE
        try:
            return SourceRecord.model_validate(read_json(path))
        except ValidationError as error:
            raise _damaged(path) from error

    def read(self, source_id: str) -> SourceTable:
        """Without files if they are not there, as after the import of an archive."""
        record, path = self.record(source_id), self.folder(source_id) / ROWS_FILE
        try:
            rows = pd.read_parquet(path, columns=ROW_COLUMNS).astype(
                {"key": "int64", "row": "int64", "first": "int64", "id": "str"}
            )
        except (OSError, ValueError, TypeError, pa.ArrowException) as error:
            raise _damaged(path) from error
        if not rows["first"].between(0, len(rows) - 1).all():
            raise _damaged(path)
        files = self._file_paths(source_id, record.files)
        is_whole = all(path.is_file() for path in files.values())
        return SourceTable(rows, **record.model_dump(exclude={"files"}), files=files if is_whole else {})

    def write(self, source: SourceTable) -> None:
        # One scratch folder for all: there may be a file for each text.
        with scratch_folder(self.folder(source.id)) as scratch:
            for name, path in self._file_paths(source.id, list(source.files)).items():
                if (content := source.files[name]) != path:
                    path.parent.mkdir(exist_ok=True)
                    (scratch / "file").write_bytes(content if isinstance(content, bytes) else content.read_bytes())
                    retry_while_locked(partial((scratch / "file").replace, path))
        write_frame(self.folder(source.id) / ROWS_FILE, source.rows)
        # Last, so that a folder with a record is a whole one.
        details = {name: getattr(source, name) for name in SourceRecord.model_fields}
        record = SourceRecord.model_validate(
            details | {"files": list(source.files), "stored": source.stored or time.time()}
        )
        write_json(self.folder(source.id) / RECORD_FILE, record.model_dump(mode="json"))

    def _file_paths(self, source_id: str, names: list[str]) -> dict[str, Path]:
        return {name: self.folder(source_id) / "files" / str(number) for number, name in enumerate(names)}

    def read_provenance(self, folder: Path, corpus: Corpus) -> Provenance:
        """Of the `corpus` that is stored in `folder`."""
        return Provenance.of(*self.read_positions(folder, sum(corpus.sizes.values())), corpus.splits)

    def read_positions(self, folder: Path, rows: int) -> tuple[SourceTable, np.ndarray]:
        """The source of the corpus in `folder`, and the position there of each of its `rows`."""
        path, source_id = folder / PROVENANCE_FILE, source_id_of(folder)
        if not source_id or not self.holds(source_id):
            raise _damaged(path)
        source = self.read(source_id)
        try:
            positions = np.asarray(pq.read_table(path)["position"], np.int64)
        except (OSError, KeyError, ValueError, TypeError, pa.ArrowException) as error:
            raise _damaged(path) from error
        if len(positions) != rows or ((positions < 0) | (positions >= len(source))).any():
            raise _damaged(path)
        return source, positions


def source_id_of(folder: Path) -> str | None:
    """Of the corpus that is stored in `folder`. None for one of format 1, or if the file is damaged."""
    try:
        source_id = (pq.read_schema(folder / PROVENANCE_FILE).metadata or {}).get(_SOURCE_KEY, b"")
    except (OSError, pa.ArrowException):
        return None
    return source_id.decode() if source_id.isalnum() else None


def write_provenance(folder: Path, source_id: str, positions: np.ndarray) -> None:
    table = pa.table({"position": positions}, metadata={_SOURCE_KEY: source_id})
    with replacing(folder / PROVENANCE_FILE) as scratch:
        pq.write_table(table, scratch)


def _damaged(path: Path) -> DamagedFile:
    return DamagedFile(f"{path} is missing or damaged. Load the corpus again.", code="damaged-file")
