"""The analyzer that writes a directory's predictions where an annotator can read them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.handoff.label_config import SPAN_LABEL, TEXT_TAG, WORDS_TAG
from pyhighlights_core.handoff.tasks import marked_spans, shown_text, task_keys
from pyhighlights_core.results.analyzers import PREDICTIONS, PredictionAnalyzer
from pyhighlights_core.storage import replacing
from pyhighlights_core.wording import listing, quoted

_NEEDED = ("tokens", "selected", "label", "predicted")
_IN_DATA = ("label", "predicted", "run", "seed", "split", "sample_id", "key")


def label_studio(
    frame: pd.DataFrame,
    model_version: str = "pyhighlights",
    labels: Sequence[str] = (SPAN_LABEL,),
    score: float = 1.0,
    *,
    merge: bool = False,
) -> list[dict[str, Any]]:
    """One task per row of a frame with `tokens`, `selected`, `label` and `predicted`.

    Each selected word is one span, or with `merge` each run of adjacent ones. Without a `text`, the tokens are
    joined with spaces.
    """
    if frame.empty:
        return []
    _require(frame, _NEEDED)
    names = [labels] if isinstance(labels, str) else list(labels)
    tasks = []
    for row in frame.to_dict("records"):
        text = row["text"] if isinstance(row.get("text"), str) else " ".join(row["tokens"])
        data = {name: None if pd.isna(row[name]) else row[name] for name in _IN_DATA if name in row}
        result = [
            {"from_name": WORDS_TAG, "to_name": TEXT_TAG, "type": "labels", "value": span | {"labels": names}}
            for span in marked_spans(row["tokens"], text, row["selected"], merge)
        ]
        prediction = {"model_version": model_version, "score": score, "result": result}
        tasks.append({"data": {"text": shown_text(text), **data}, "predictions": [prediction]})
    return tasks


class LabelStudioExporter(PredictionAnalyzer):
    """Writes `<stem>-seed=N.json` beside each seed's predictions. `only` keeps the rows with that value in `column`."""

    def __init__(
        self,
        directory: str | Path | None = None,
        pattern: str = PREDICTIONS,
        split: str = "test",
        latest: bool = True,
        model_version: str = "pyhighlights",
        labels: Sequence[str] = (SPAN_LABEL,),
        only: int | None = None,
        column: str = "label",
        stem: str = "label-studio",
        *,
        merge: bool = False,
    ) -> None:
        super().__init__(directory, pattern, split, latest)
        if Path(stem).name != stem:
            raise InputError(f"The stem starts a file's name, so it cannot be a path such as {quoted(stem)}.")
        self.model_version, self.labels, self.merge = model_version, labels, merge
        self.only, self.column, self.stem = only, column, stem

    def selected(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The rows that this export is about."""
        if self.only is None or frame.empty:
            return frame
        _require(frame, [self.column])
        return frame[frame[self.column] == self.only]

    def analyze(self) -> pd.DataFrame:
        return self.selected(super().analyze()).reset_index(drop=True)

    def export(self) -> dict[Path, pd.DataFrame]:
        """Write the files, and give the rows that went into each. A seed with no such row gets no file."""
        written = {}
        for source, frame in self.frames():
            if (rows := self.selected(frame)).empty:
                continue
            # Counted among all rows, as a push does, so that these tasks can be pulled.
            keys = pd.Series(task_keys(self.split, frame), frame.index)
            tasks = label_studio(rows.assign(key=keys), self.model_version, self.labels, merge=self.merge)
            path = source.with_name(f"{self.stem}{source.stem.removeprefix('predictions')}.json")
            with replacing(path) as scratch:
                scratch.write_text(json.dumps(tasks, ensure_ascii=False, allow_nan=False), encoding="utf-8")
            written[path] = rows
        return written


def _require(frame: pd.DataFrame, columns: Sequence[str]) -> None:
    if missing := [quoted(column) for column in columns if column not in frame]:
        raise InputError(f"There is no column {listing(missing, last='or')}. There are {listing(frame.columns, 20)}.")
