"""Which predictions go to Label Studio, and their form there."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import pandas as pd

from pyhighlights_core.analysis.predictions import read_predictions
from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.errors import InputError
from pyhighlights_core.review.labelling import Controls
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import listing, quoted, split_name

Column = Literal["label", "predicted"]


@dataclass(frozen=True)
class Rows:
    """The rows to hand over: `only` is a class name, looked for in `column`. No `seeds` means every one."""

    split: str = "test"
    seeds: Sequence[int] | None = None
    only: str | None = None
    column: Column = "label"

    def read(self, runs: Sequence[Run]) -> pd.DataFrame:
        """One row per run, seed and text, with classes by name; `chosen` marks the rows that `only` keeps."""
        if not runs:
            raise InputError("Choose at least one run.")
        if self.column not in get_args(Column):
            raise InputError(f'The column must be "label" or "predicted", not {quoted(self.column)}.')
        if self.only is not None and self.only not in (classes := classes_of(runs)):
            raise InputError(
                f"There is no class {quoted(self.only)}. Choose {listing(map(quoted, classes), 20, 'or')}."
            )
        frame = pd.concat([self._read(run) for run in {run.id: run for run in runs}.values()], ignore_index=True)
        return frame.assign(chosen=True if self.only is None else frame[self.column] == self.only)

    def count_texts(self, runs: Sequence[Run]) -> int:
        frame = self.read(runs)
        return int(frame.loc[frame["chosen"], "key"].nunique())

    @property
    def why_none(self) -> str:
        """Why no row was chosen."""
        if self.only is None:
            return f"The {split_name(self.split)} split has no texts."
        verb = "labelled" if self.column == "label" else "predicted to be"
        return f"No {split_name(self.split)} text is {verb} {quoted(self.only)}."

    def _read(self, run: Run) -> pd.DataFrame:
        frame = read_predictions(run, self.split, self.seeds)
        names = dict(enumerate(run.classes))
        copy = frame.groupby(["seed", "text"]).cumcount()
        return frame.assign(
            key=[task_key(self.split, text, number) for text, number in zip(frame["text"], copy, strict=True)],
            # A browser drops a NUL, which would shift every later span. Its stand-in is as long.
            shown=frame["text"].str.replace("\0", "\ufffd"),
            corpus=run.corpus_fingerprint,
            model_version=[f"{run.id} seed={seed}" for seed in frame["seed"]],
            label=pd.Series([names.get(label) for label in frame["label"]], frame.index, dtype=object),
            predicted=frame["predicted"].map(names),
        )


def classes_of(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run.classes))


def task_key(split: str, text: str, copy: int) -> str:
    """Names the `copy`-th row of a split that holds `text`, counting from 0.

    Not its `sample_id`, which a repair renumbers: runs on a corpus and on its repaired copy share their tasks.
    """
    return hashlib.sha256(json.dumps([split, text, copy]).encode()).hexdigest()[:16]


def task_data(row: Any) -> dict[str, Any]:
    """What a task says about a row of `Rows.read`: enough to find that row again."""
    return {"text": row.shown} | {name: getattr(row, name) for name in ("label", "corpus", "split", "sample_id", "key")}


def prediction(row: Any, controls: Controls) -> dict[str, Any]:
    """One span per selected word, then the predicted class."""
    spans = offsets(row.tokens, row.text)
    words = [
        {"start": start, "end": end, "text": row.shown[start:end], "labels": [controls.span_label]}
        for start, end in (spans[position] for position in row.selected)
    ]
    result = [
        {"from_name": controls.words, "to_name": controls.text, "type": "labels", "value": word} for word in words
    ]
    choice = {"choices": [controls.aliases[row.predicted]]}
    result.append({"from_name": controls.choices, "to_name": controls.text, "type": "choices", "value": choice})
    return {"model_version": row.model_version, "score": round(row.confidence, 4), "result": result}
