"""A corpus as the workspace keeps it: one Parquet file per split, and `receipt.json`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field, ValidationError

from pyhighlights_core.corpus.corpus import SPLITS, Corpus
from pyhighlights_core.corpus.receipt import Fingerprint, Receipt
from pyhighlights_core.corpus.text import Tokenizer
from pyhighlights_core.errors import DamagedFile
from pyhighlights_core.storage import read_json, replacing, write_json
from pyhighlights_core.wording import count

RECEIPT_FILE = "receipt.json"
_DONE = {
    "Repair": "repaired",
    "LeakageRemover": "repaired",
    "Splitter": "split",
    "CarriedSplit": "split",
    "Corrections": "corrected",
    "ZeroShot": "copy for scoring",
    "AnnotationAggregator": "annotators combined",
    "Grouping": "grouped",
    "LengthFilter": "long texts left out",
}


class CorpusRecord(Receipt):
    """The content of `receipt.json`: everything about a corpus but its rows."""

    name: str
    fingerprint: Fingerprint
    rows: dict[Annotated[str, Field(pattern=f"^({'|'.join(SPLITS)})$")], int]
    classes: tuple[str, ...]
    tokenizer: Tokenizer
    group: str | None
    annotation_columns: tuple[str, ...]
    parts: tuple[str, ...] = ()
    is_pair: bool = False
    multi_label: bool = False

    @property
    def history(self) -> str:
        """What was done to it, in a few words."""
        done = dict.fromkeys(_DONE.get(step.step, "edited") for step in self.steps)
        return ", ".join(done) or ("generated" if self.source.get("builtin") in ("demo", "toy") else "original")

    @property
    def title(self) -> str:
        """What tells this corpus from its copies, wherever it is named alone."""
        return f"{self.name} · {self.history} · {count(sum(self.rows.values()), 'text')} · {self.fingerprint[:6]}"

    @classmethod
    def of(cls, corpus: Corpus) -> "CorpusRecord":
        return cls(
            name=corpus.name,
            fingerprint=corpus.fingerprint,
            rows=corpus.sizes,
            classes=corpus.classes,
            tokenizer=corpus.tokenizer,
            group=corpus.group,
            annotation_columns=corpus.annotation_columns,
            parts=corpus.parts,
            is_pair=corpus.is_pair,
            multi_label=corpus.multi_label,
            **dict(corpus.receipt),
        )

    @classmethod
    def read(cls, path: Path) -> "CorpusRecord":
        try:
            return cls.model_validate(read_json(path))
        except ValidationError as error:
            raise DamagedFile(f"{path} is not the receipt of a corpus, or is damaged.", code="damaged-file") from error

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump(mode="json"))

    def corpus(self, splits: dict[str, pd.DataFrame]) -> Corpus:
        receipt = Receipt(source=self.source, notes=self.notes, steps=self.steps)
        roles = self.classes, self.tokenizer, self.group, self.annotation_columns
        return Corpus(
            self.name, splits, *roles, receipt, parts=self.parts, is_pair=self.is_pair, multi_label=self.multi_label
        )


def save_folder(corpus: Corpus, folder: Path) -> None:
    for name, frame in corpus.splits.items():
        write_frame(folder / f"{name}.parquet", frame)
    # Last, so that a folder with a receipt is a whole one.
    CorpusRecord.of(corpus).write(folder / RECEIPT_FILE)


def load_folder(folder: Path) -> Corpus:
    record = CorpusRecord.read(folder / RECEIPT_FILE)
    advice = "Load the corpus's own file again. Its edits and runs are kept."
    corpus = record.corpus({name: read_frame(folder / f"{name}.parquet", advice) for name in record.rows})
    # Fills the cached property: hashing a million rows again would take seconds.
    vars(corpus)["fingerprint"] = record.fingerprint
    return corpus


def is_complete_parquet(path: Path) -> bool:
    """Whether a Parquet file is there to its end, which is quick to tell."""
    try:
        pq.read_metadata(path)
    except (OSError, pa.ArrowException):
        return False
    return True


def write_frame(path: Path, frame: pd.DataFrame) -> None:
    with replacing(path) as scratch:
        frame.to_parquet(scratch, index=False)


def read_frame(path: Path, advice: str = "") -> pd.DataFrame:
    """A Parquet file of ours, with Python lists where pandas would give arrays."""
    try:
        table = pq.read_table(path)
    except (OSError, pa.ArrowException) as error:
        raise DamagedFile(f"{path} is missing or damaged. {advice}".strip(), code="damaged-file") from error
    return pd.DataFrame({name: _series(name, table[name]) for name in table.column_names})


def _series(name: str, column: pa.ChunkedArray) -> pd.Series:
    if not (pa.types.is_list(column.type) or pa.types.is_null(column.type)):
        return column.to_pandas()
    rows: list[Any] = []
    for chunk in column.chunks:
        values = chunk.to_pylist()
        rows += ([sys.intern(token) for token in row] for row in values) if name == "tokens" else values
    return pd.Series(rows, dtype=object)
