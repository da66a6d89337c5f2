"""What a verdict or a correction may name, and whose it is."""

from collections.abc import Iterable
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pyhighlights_core.corpus.corpus import SPLITS
from pyhighlights_core.errors import DamagedFile, InputError
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, listing, quoted, split_name

Row = dict[str, Any]
Verdict = Literal["right", "partly", "wrong", "wrong label"]
VERDICTS: dict[Verdict, str] = {
    "right": "Right words",
    "partly": "Partly",
    "wrong": "Wrong words",
    "wrong label": "Wrong label",
}
# What `sampled` holds: which random order led to a text. Earlier releases shuffled the positions.
DRAWN_BY_POSITION, DRAWN_BY_TEXT = 1, 2


class _Split(NamedTuple):
    labels: list[int]
    lengths: list[int]


class Targets:
    """The texts, words and classes of a run's corpus."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._splits: dict[str, _Split] = {}

    def check(self, row: Row) -> None:
        """Raises unless all that `row` names exists."""
        split, sample_id, classes = row["split"], row["sample_id"], self.run.classes
        lengths = self._split(split).lengths
        if not lengths:
            raise InputError(f"The corpus of {self.run.id} has no split {quoted(split)}.", code="missing-split")
        if not _is_index(sample_id, len(lengths)):
            raise InputError(
                f"There is no {split_name(split)} text {quoted(sample_id)}. They count from 0 to {len(lengths) - 1:,}.",
                code="unknown-text",
            )
        words = lengths[int(sample_id)]
        for position in row.get("selected") or ():
            if not _is_index(position, words):
                raise InputError(
                    f"There is no word {quoted(position)} in {split_name(split)} text {sample_id}. "
                    f"It has {count(words, 'word')}, which count from 0.",
                    code="unknown-word",
                )
        if (label := row.get("label")) is not None and not _is_index(label, len(classes)):
            known = listing((f"{number} for {quoted(name)}" for number, name in enumerate(classes)), last="or")
            raise InputError(f"There is no class {quoted(label)}. Give {known}.", code="unknown-class")
        if (verdict := row.get("verdict")) not in (None, *VERDICTS):
            raise InputError(
                f"A verdict is {listing(map(quoted, VERDICTS), last='or')}, not {quoted(verdict)}.",
                code="unknown-verdict",
            )

    def check_seed(self, seed: int) -> None:
        if seed not in self.run.seeds and seed not in self.run.finished_seeds:
            raise InputError(
                f"The run {self.run.id} has no seed {quoted(seed)}. It has {listing(self.run.seeds, 20)}.",
                code="unknown-seed",
            )

    def valid(self, rows: Iterable[Row]) -> list[Row]:
        """Without what names nothing, which earlier releases stored unchecked. A text's own label corrects nothing."""
        kept = []
        for row in rows:
            labels = self._split(row["split"]).labels
            if not 0 <= (sample_id := row["sample_id"]) < len(labels):
                continue
            if row.get("label") == labels[sample_id]:
                row["label"] = None
            kept.append(row)
        return kept

    def _split(self, name: str) -> _Split:
        if name not in self._splits:
            folder = self.run.workspace_root / "corpora" / self.run.corpus_fingerprint
            if not folder.is_dir():
                raise InputError(
                    f"The corpus of {self.run.id} was deleted. Load it again to go on with its review.",
                    code="unknown-corpus",
                )
            known = name in SPLITS and (folder / f"{name}.parquet").exists()
            self._splits[name] = _read_split(folder / f"{name}.parquet") if known else _Split([], [])
        return self._splits[name]


@lru_cache(maxsize=32)
def _read_split(path: Path) -> _Split:
    """Once, since every step of a review asks. A stored corpus never changes."""
    try:
        table = pq.read_table(path, columns=["label", "tokens"])
        return _Split(table["label"].to_pylist(), pc.list_value_length(table["tokens"]).to_pylist() if table else [])
    except (OSError, pa.ArrowException) as error:
        raise DamagedFile(f"{path} is missing or damaged.", code="damaged-file") from error


def _is_index(value: Any, size: int) -> bool:
    number: Any = value if isinstance(value, Real) else -1
    return bool(0 <= number < size and number == int(number))
