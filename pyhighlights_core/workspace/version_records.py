"""What a version of a corpus says about the one before it, as it was found on loading.

`versions/FINGERPRINT/`, named after the version's content as read, holds `version.json` and two tables.
"""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import BaseModel, ValidationError

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.receipt import Fingerprint
from pyhighlights_core.corpus.versions import since_phrase
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.corpus_folder import read_frame, write_frame
from pyhighlights_core.note_fields import Notes, WithNotes
from pyhighlights_core.storage import read_json, write_json
from pyhighlights_core.wording import count

Table = Literal["changes", "not-carried"]
_RECORD_FILE = "version.json"


class VersionRecord(WithNotes, BaseModel):
    lineage: Fingerprint
    number: int
    time: float
    earlier: int | None = None
    """The number of the version that it followed. The fields below are empty without one."""
    since: dict[str, int] = {}
    not_carried: int = 0
    """The number of decisions and steps that did not carry over."""
    notes: Notes = ()
    prepared: Fingerprint | None = None
    """Its copy with the split and the steps that carried over."""
    baseline: Fingerprint | None = None
    """The earlier version's copy that is most like that."""

    @property
    def summary(self) -> str:
        lost = f" {count(self.not_carried, 'decision')} did not carry over." if self.not_carried else ""
        return f"Since version {self.earlier}: {since_phrase(self.since)}.{lost}"


class VersionRecords:
    def __init__(self, workspace_root: Path) -> None:
        self._root = workspace_root / "versions"

    def folder(self, content: str) -> Path:
        return self._root / content

    def record(self, content: str, lineage: str) -> VersionRecord | None:
        """None for a corpus's only version. A damaged one is written anew when its file is loaded again."""
        with suppress(InputError, ValidationError):
            if (path := self.folder(content) / _RECORD_FILE).is_file():
                record = VersionRecord.model_validate(read_json(path))
                return record if record.lineage == lineage else None
        return None

    def of(self, corpus: Corpus) -> VersionRecord | None:
        """Of the version that a stored corpus is a copy of. None for a first version."""
        record = self.record(corpus.provenance.source.fingerprint, corpus.provenance.source.lineage)
        return record if record and record.earlier else None

    def table(self, content: str, name: Table) -> pd.DataFrame:
        return read_frame(self.folder(content) / f"{name}.parquet")

    def write(self, content: str, record: VersionRecord, tables: dict[Table, pd.DataFrame]) -> None:
        for name, table in tables.items():
            write_frame(self.folder(content) / f"{name}.parquet", table)
        write_json(self.folder(content) / _RECORD_FILE, record.model_dump(mode="json"))
