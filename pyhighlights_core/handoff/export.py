"""Files that Label Studio imports: from runs, with their labelling config, or from any frame of predictions."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.label_sets import asked_label
from pyhighlights_core.errors import InputError
from pyhighlights_core.handoff.label_config import SPAN_LABEL, TEXT_TAG, WORDS_TAG, find_controls, labelling_config
from pyhighlights_core.handoff.tasks import (
    IDENTITY,
    RowSelection,
    checksum,
    highlight_spans,
    identity_columns,
    shown_text,
    task_data,
    task_prediction,
    task_rows,
)
from pyhighlights_core.notes import Hint
from pyhighlights_core.results.analyzers import PREDICTIONS, PredictionAnalyzer
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import replacing
from pyhighlights_core.wording import listing, quoted

CONFIG_FILE = "labelling-config.xml"
HOW_TO_IMPORT = (
    f"In Label Studio, create a project, paste {CONFIG_FILE} under Labeling Setup > Custom template, "
    "and import one seed's file: a second file would add every text again."
)
_NEEDED = ("tokens", "selected", "label", "predicted")
_IN_DATA = ("label", "predicted", "run", "seed", "split", "sample_id", *IDENTITY, "checksum")


@dataclass(frozen=True)
class TaskFile:
    path: Path
    """Relative to the export's folder."""
    run: Run
    seed: int
    tasks: list[dict]
    config: str

    def contents(self) -> dict[Path, bytes]:
        """This file, and the config that belongs beside it."""
        return {
            self.path: json.dumps(self.tasks, ensure_ascii=False, allow_nan=False).encode(),
            self.path.with_name(CONFIG_FILE): self.config.encode(),
        }


def task_files(runs: Sequence[Run], rows: RowSelection, merge: bool = False) -> list[TaskFile]:
    """A seed with no chosen row gets no file. Several runs get a folder each."""
    by_id = {run.id: run for run in runs}
    frame, corpora = rows.read(runs)
    files = []
    for (run_id, seed), part in frame[frame["chosen"]].groupby(["run", "seed"], sort=False):
        run = by_id[run_id]
        corpus = corpora[run.corpus_fingerprint]
        config = labelling_config(run.classes, corpus.parts, asked_label(corpus))
        controls = find_controls(config, run.classes)
        tasks = [
            {
                "data": task_data(row) | {"predicted": row.predicted_name},
                "predictions": [task_prediction(row, controls, merge)],
            }
            for row in task_rows(part)
        ]
        path = Path(run.id if len(by_id) > 1 else "", f"label-studio-seed={seed}.json")
        files.append(TaskFile(path, run, int(seed), tasks, config))
    return files


def write_files(files: Sequence[TaskFile], folder: Path) -> None:
    """A run may replace its own earlier export, never another's."""
    if folder.is_file():
        raise InputError(f"{folder} is a file.", Hint("Name a folder to write into.", "out"), code="not-a-folder")
    for file in files:
        for earlier in (folder / file.path).parent.glob("label-studio-seed=*.json"):
            if json.dumps(f"{file.run.id} seed=", ensure_ascii=False)[:-1].encode() not in earlier.read_bytes():
                raise InputError(
                    f"{earlier} is not from the run {file.run.id}.",
                    Hint("Name another folder, or delete it.", "out"),
                    code="would-overwrite",
                )
    for file in files:
        for path, content in file.contents().items():
            with replacing(folder / path) as scratch:
                scratch.write_bytes(content)


def zip_files(files: Sequence[TaskFile]) -> bytes:
    contents = {path: content for file in files for path, content in file.contents().items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in contents.items():
            archive.writestr(path.as_posix(), content)
    return buffer.getvalue()


def label_studio(
    frame: pd.DataFrame,
    model_version: str = "pyhighlights",
    labels: Sequence[str] = (SPAN_LABEL,),
    score: float = 1.0,
    *,
    merge: bool = False,
) -> list[dict[str, Any]]:
    """Convert predictions to Label Studio tasks, with the selected words as spans.

    Args:
        frame: Has `tokens`, `selected`, `label` and `predicted`. Without `text`, the tokens are joined with spaces.
        model_version: The name of the predictions in Label Studio.
        labels: The labels of each span.
        score: The score of each prediction.
        merge: Make one span of adjacent words, in place of one a word.

    Returns:
        One task per row, ready for `json.dump`.

    Raises:
        InputError: A column is missing, or a selected position is outside its text.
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
            for span in highlight_spans(row["tokens"], text, row["selected"], merge)
        ]
        prediction = {"model_version": model_version, "score": score, "result": result}
        tasks.append({"data": {"text": shown_text(text), **data}, "predictions": [prediction]})
    return tasks


class LabelStudioExporter(PredictionAnalyzer):
    """Writes Label Studio tasks as `<stem>-seed=N.json` beside each seed's predictions.

    Args:
        directory: As for `PredictionAnalyzer`, like `pattern`, `split` and `latest`.
        model_version: As for `label_studio`, like `labels` and `merge`.
        only: Keep the rows that have this class index in `column`. None keeps all.
        column: Where `only` is looked for, such as "label" or "predicted".
        stem: The start of each file's name.

    Raises:
        InputError: `stem` is a path.
    """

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
            raise InputError(
                f"The stem starts a file's name, so it cannot be a path such as {quoted(stem)}.", code="invalid-option"
            )
        self.model_version, self.labels, self.merge = model_version, labels, merge
        self.only, self.column, self.stem = only, column, stem

    def selected(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Filter rows by `only`.

        Args:
            frame: Predictions, as `PredictionAnalyzer.analyze` gives them.

        Returns:
            The rows whose `column` equals `only`, or all if that is None.

        Raises:
            InputError: `frame` lacks `column`.
        """
        if self.only is None or frame.empty:
            return frame
        _require(frame, [self.column])
        return frame[frame[self.column] == self.only]

    def analyze(self) -> pd.DataFrame:
        """Read the rows that `export` would write.

        Returns:
            The rows of `PredictionAnalyzer.analyze` that `selected` keeps.

        Raises:
            InputError: The predictions lack `column`.
        """
        return self.selected(super().analyze()).reset_index(drop=True)

    def export(self) -> dict[Path, pd.DataFrame]:
        """Write the files, replacing earlier ones. A seed with no selected row gets no file.

        Returns:
            The rows that went into each file, by its path.

        Raises:
            InputError: The predictions lack `column`.
        """
        written = {}
        for source, frame in self.frames():
            if (rows := self.selected(frame)).empty:
                continue
            # Counted among all rows, as a push does, so that these tasks can be pulled.
            names = pd.DataFrame(identity_columns(Run(source.parent).corpus(), self.split, frame), frame.index)
            named = rows.assign(**names.loc[rows.index], checksum=[checksum(shown_text(text)) for text in rows["text"]])
            tasks = label_studio(named, self.model_version, self.labels, merge=self.merge)
            path = source.with_name(f"{self.stem}{source.stem.removeprefix('predictions')}.json")
            with replacing(path) as scratch:
                scratch.write_text(json.dumps(tasks, ensure_ascii=False, allow_nan=False), encoding="utf-8")
            written[path] = rows
        return written


def _require(frame: pd.DataFrame, columns: Sequence[str]) -> None:
    if missing := [quoted(column) for column in columns if column not in frame]:
        raise InputError(
            f"There is no column {listing(missing, last='or')}. There are {listing(frame.columns, 20)}.",
            code="missing-column",
        )
