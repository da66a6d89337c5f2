"""Which predictions go to Label Studio, and their form there."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.parts import part_spans
from pyhighlights_core.corpus.prediction import Prediction, each_prediction
from pyhighlights_core.corpus.provenance import ABSENT, SourceTable
from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.errors import InputError
from pyhighlights_core.handoff.label_config import ControlTags
from pyhighlights_core.notes import Hint
from pyhighlights_core.results.predictions import joined_predictions, require_readable
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, listing, quoted, split_name

Column = Literal["label", "predicted"]
IDENTITY = ("key", "row_key", "id", "file", "row")


@dataclass(frozen=True)
class RowSelection:
    """The rows to hand over: `only` is a class name, looked for in `column`. No `seeds` means every one.

    `keys`, which are rows' permanent keys, narrows them to those texts, and gives their order.
    """

    split: str = "test"
    seeds: Sequence[int] | None = None
    only: str | None = None
    column: Column = "label"
    keys: Sequence[int] | None = None

    def read(self, runs: Sequence[Run]) -> tuple[pd.DataFrame, dict[str, Corpus]]:
        """One row per run, seed and text, for `task_rows`, and the runs' corpora by fingerprint.

        `chosen` is true in the rows that `only` keeps.
        """
        if not runs:
            raise InputError("Choose at least one run.", code="no-runs")
        if self.column not in get_args(Column):
            raise InputError(
                f"There is no column {quoted(self.column)}.",
                Hint('Choose "label" or "predicted".', "column"),
                code="invalid-option",
            )
        if self.only is not None and self.only not in (classes := classes_of(runs)):
            raise InputError(
                f"There is no class {quoted(self.only)}.",
                Hint(f"Choose {listing(map(quoted, classes), 20, 'or')}.", "only"),
                code="unknown-class",
            )
        corpora: dict[str, Corpus] = {}
        frames = [self._read(run, corpora) for run in {run.id: run for run in runs}.values()]
        frame = pd.concat(frames, ignore_index=True)
        if self.keys is not None:
            places = frame["row_key"].map({key: place for place, key in enumerate(self.keys)})
            frame = frame.loc[places.dropna().sort_values(kind="stable").index]
        return frame.assign(chosen=True if self.only is None else frame[f"{self.column}_name"] == self.only), corpora

    @property
    def why_none(self) -> str:
        """Why no row was chosen."""
        if self.only is None:
            return f"No {split_name(self.split)} text has a prediction."
        verb = "labelled" if self.column == "label" else "predicted to be"
        return f"No {split_name(self.split)} text is {verb} {quoted(self.only)}."

    def _read(self, run: Run, corpora: dict[str, Corpus]) -> pd.DataFrame:
        require_readable(run, self.seeds)
        # A prediction that a project holds is never sent again, so one without its words would stay so.
        if run.capabilities.has_signed_scores and run.state != "finished":
            raise InputError(
                f"Some texts of the run {run.id} have no words yet: it is {run.state}. Let it finish first.",
                code="run-not-finished",
            )
        if run.corpus_fingerprint not in corpora:
            corpora[run.corpus_fingerprint] = run.corpus()
        corpus = corpora[run.corpus_fingerprint]
        frame = joined_predictions(run, corpus, self.split, self.seeds)
        names = dict(enumerate(run.classes))
        return frame.assign(
            **identity_columns(corpus, self.split, frame),
            corpus=run.corpus_fingerprint,
            model_version=[f"{run.id} seed={seed}" for seed in frame["seed"]],
            **{
                f"{column}_name": pd.Series(list(map(names.get, frame[column])), frame.index, dtype=object)
                for column in get_args(Column)
            },
        )


class TaskRow(NamedTuple):
    """One seed's prediction, with the names that Label Studio knows it by."""

    prediction: Prediction
    key: str
    row_key: int
    id: str
    file: str
    row: int
    corpus: str
    split: str
    model_version: str
    label_name: str | None
    predicted_name: str

    @property
    def text(self) -> str:
        return shown_text(self.prediction.text)


def task_rows(frame: pd.DataFrame) -> Iterator[TaskRow]:
    """The rows of a frame from `RowSelection.read`."""
    return map(TaskRow, each_prediction(frame), *(frame[name].tolist() for name in TaskRow._fields[1:]))


def classes_of(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(name for run in runs for name in run.classes))


def task_keys(split: str, frame: pd.DataFrame) -> list[str]:
    """How earlier releases named a row: by its split, its text, and the number of earlier rows that hold that text."""
    seeds = frame["seed"].tolist() if "seed" in frame else [0] * len(frame)
    earlier: Counter[tuple[int, str]] = Counter()
    keys = []
    for seed, text in zip(seeds, frame["text"].tolist(), strict=True):
        keys.append(hashlib.sha256(json.dumps([split, text, earlier[seed, text]]).encode()).hexdigest()[:16])
        earlier[seed, text] += 1
    return keys


def identity_columns(corpus: Corpus, split: str, predictions: pd.DataFrame) -> dict[str, list[Any]]:
    """What names each row in its task. `predictions` holds the whole split, since `key` counts the equal texts."""
    provenance = corpus.provenance
    rows = provenance.starts[split] + predictions["sample_id"].to_numpy("int64")
    places = {str(name): cells.tolist() for name, cells in provenance.table(rows).items()}
    return {"key": task_keys(split, predictions), "row_key": provenance.keys[rows].tolist(), **places}


def names_row(data: Mapping[str, Any], source: SourceTable) -> bool:
    """Whether a task has the permanent key of a row of `source`. If not, it goes by `key` and its text."""
    key = data.get("row_key")
    return isinstance(key, int) and 0 <= key < 2**63 and source.positions([key])[0] != ABSENT


def checksum(text: str) -> str:
    """Tells a text as it was sent from one that was edited in Label Studio."""
    return hashlib.sha256(json.dumps(text).encode()).hexdigest()[:16]


def shown_text(text: str) -> str:
    """A browser drops a NUL, which would shift every later span. Its stand-in is as long."""
    return text.replace("\0", "\ufffd")


def task_data(row: TaskRow) -> dict[str, Any]:
    """Enough to find the row again."""
    return {
        "text": row.text,
        "label": row.label_name,
        "corpus": row.corpus,
        "split": row.split,
        "sample_id": row.prediction.sample_id,
        **{name: getattr(row, name) for name in IDENTITY},
        "checksum": checksum(row.text),
    }


def highlight_spans(tokens: Sequence[str], text: str, selected: Iterable[int], merge: bool) -> list[dict[str, Any]]:
    """One span per selected word, or with `merge` per run of adjacent ones in one part of the text."""
    places, shown = offsets(tokens, text), shown_text(text)
    spans: list[tuple[int, int]] = []
    part_starts = [start for start, _ in part_spans(text)]
    for position in sorted(chosen := set(selected)):
        if not 0 <= position < len(places):
            raise InputError(
                f"Word {position} is selected, but {quoted(text)} has {count(len(places), 'word')}.",
                code="invalid-highlights",
            )
        start, end = places[position]
        joins = merge and position - 1 in chosen and not any(spans[-1][1] < at <= start for at in part_starts)
        spans.append((spans.pop()[0] if joins else start, end))
    return [{"start": start, "end": end, "text": shown[start:end]} for start, end in spans]


def task_prediction(row: TaskRow, controls: ControlTags, merge: bool = False) -> dict[str, Any]:
    """The selected words, then the text's own label if it has one.

    Never the model's class: people leave what is ticked, and it would come back as their correction.
    """
    prediction = row.prediction
    answers = [
        (controls.words, "labels", span | {"labels": [controls.span_label]})
        for span in highlight_spans(prediction.tokens, prediction.text, prediction.selected, merge)
    ]
    if row.label_name is not None:
        answers.append((controls.choices, "choices", {"choices": [controls.aliases[row.label_name]]}))
    result = [
        {"from_name": name, "to_name": controls.text, "type": kind, "value": value} for name, kind, value in answers
    ]
    score = {} if pd.isna(prediction.confidence) else {"score": round(prediction.confidence, 4)}
    return {"model_version": row.model_version, **score, "result": result}
