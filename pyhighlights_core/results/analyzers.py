"""Analyzers: each reads a folder of runs and answers one question about it, as a frame."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.corpus import COLUMNS
from pyhighlights_core.corpus.prediction import Prediction, each_prediction
from pyhighlights_core.errors import InputError
from pyhighlights_core.results.columns import as_pair
from pyhighlights_core.results.entries import Entry, measured_metrics, newest_by_name, read_entries
from pyhighlights_core.results.predictions import joined_predictions
from pyhighlights_core.results.selections import position_shares, selected_words
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count

PREDICTIONS = "predictions-seed=*.parquet"

_LOG = logging.getLogger(__name__)
_PREDICTION_COLUMNS = ["run", "seed", "split", *COLUMNS, "predicted", "confidence", "selected", "scores"]


class Analyzer(ABC):
    """The base class of analyzers. A subclass implements `analyze`.

    Args:
        directory: A workspace, by default the user's, or any folder of runs inside one.

    Raises:
        InputError: If `directory` is no folder.
    """

    def __init__(self, directory: str | Path | None = None) -> None:
        self.directory = Workspace(directory).root
        if directory is not None and not self.directory.is_dir():
            raise InputError(
                f"There is no folder {self.directory}. Name a workspace, or a folder of runs in one.",
                code="missing-file",
            )

    @abstractmethod
    def analyze(self) -> pd.DataFrame:
        """The answer, as a frame. A damaged run is left out, with a warning in the log."""

    def _entries(self, split: str, latest: bool) -> list[Entry]:
        """Newest last."""
        root = self.directory / "runs" if (self.directory / "corpora").is_dir() else self.directory
        entries, damaged = read_entries((Run(path.parent) for path in sorted(root.rglob("results.json"))), split)
        for run in damaged:
            _LOG.warning("%s is damaged, and was left out.", run.folder)
        entries.sort(key=lambda entry: entry.manifest.created)
        return newest_by_name(entries) if latest else entries


class MetricsAnalyzer(Analyzer):
    """`analyze()` gives one row per run and one column per metric: "mean ± std" over seeds. One seed has no std.

    Args:
        directory: A workspace, by default the user's, or any folder of runs inside one.
        metrics: The columns. By default every metric that some run has.
        split: The split whose scores are read.
        pairs: Give each cell as a (mean, std) tuple, as `latex_table` takes it.
        latest: Keep only the newest run of each name.

    Raises:
        InputError: If `directory` is no folder.
    """

    def __init__(
        self,
        directory: str | Path | None = None,
        metrics: Sequence[str] = (),
        split: str = "test",
        pairs: bool = False,
        latest: bool = True,
    ) -> None:
        super().__init__(directory)
        self.metrics = (metrics,) if isinstance(metrics, str) else tuple(metrics)
        self.split, self.pairs, self.latest = split, pairs, latest

    def reports(self) -> list[dict[str, Any]]:
        """Each run's `name`, its id as `run`, and its stored `seeds`. Newest last."""
        return [
            {"name": entry.manifest.name, "run": entry.run.id, "seeds": entry.run.seed_results()}
            for entry in self._entries(self.split, self.latest)
        ]

    def analyze(self) -> pd.DataFrame:
        entries = self._entries(self.split, self.latest)
        metrics = self.metrics or measured_metrics(entry.scores for entry in entries)
        rows = [
            [entry.manifest.name, entry.run.id, entry.corpus_key, len(entry.seeds)]
            + [self._cell(entry.scores.get(metric, [])) for metric in metrics]
            for entry in entries
        ]
        return pd.DataFrame(rows, columns=["name", "run", "corpus", "seeds", *metrics])

    def _cell(self, values: Sequence[float | None]) -> object:
        pair = as_pair(values)
        if self.pairs or isinstance(pair, str):
            return pair
        return " ± ".join(f"{number:.4f}" for number in pair if number is not None)


class PredictionAnalyzer(Analyzer):
    """`analyze()` gives one row per run, seed and text: `read_predictions`' columns, `selected_words` and `highlight`.

    Args:
        directory: A workspace, by default the user's, or any folder of runs inside one.
        pattern: A glob for the prediction files of each run, to choose seeds.
        split: The split whose predictions are read.
        latest: Keep only the newest run of each name.

    Raises:
        InputError: If `directory` is no folder.
    """

    def __init__(
        self, directory: str | Path | None = None, pattern: str = PREDICTIONS, split: str = "test", latest: bool = True
    ) -> None:
        super().__init__(directory)
        self.pattern, self.split, self.latest = pattern, split, latest
        self.skipped: dict[Path, dict[str, int]] = {}
        """Per predictions file, the rows that the last pass left out: `missing` from the corpus, or `misaligned`."""

    def runs(self) -> list[Path]:
        return [entry.run.folder for entry in self._entries(self.split, self.latest) if entry.manifest.corpus]

    def corpus(self, run: Path) -> dict[int, pd.Series]:
        """The split that the predictions were made on, by sample id."""
        frame = Run(run).corpus().splits.get(self.split)
        return {} if frame is None else {int(row["sample_id"]): row for _, row in frame.iterrows()}

    def frames(self) -> Iterator[tuple[Path, pd.DataFrame]]:
        """Each predictions file with its rows."""
        self.skipped = {}
        for folder in self.runs():
            try:
                yield from self._frames_of(Run(folder))
            except InputError as error:
                _LOG.warning("%s was left out. %s", folder, error)

    def _frames_of(self, run: Run) -> Iterator[tuple[Path, pd.DataFrame]]:
        corpus, wanted = run.corpus(), set(run.folder.glob(self.pattern))
        for seed in run.finished_seeds:
            if (path := run.folder / PREDICTIONS.replace("*", str(seed))) not in wanted:
                continue
            joined = joined_predictions(run, corpus, self.split, [seed])
            rows = joined.loc[[_is_aligned(row) for row in each_prediction(joined)]].reset_index(drop=True)
            stored = int((pd.read_parquet(path, columns=["split"])["split"] == self.split).sum())
            self.skipped[path] = {"missing": stored - len(joined), "misaligned": len(joined) - len(rows)}
            if lost := stored - len(rows):
                _LOG.warning("%s: left out %s that the corpus no longer holds as it was.", path, count(lost, "text"))
            yield path, _with_selected_words(rows, corpus.separator)

    def analyze(self) -> pd.DataFrame:
        frames = [frame for _, frame in self.frames()] or [
            _with_selected_words(pd.DataFrame(columns=_PREDICTION_COLUMNS), " ")
        ]
        return pd.concat(frames, ignore_index=True)


def _is_aligned(row: Prediction) -> bool:
    """A run that selects no words, as a zero-shot one, stores no scores either."""
    return len(row.scores or ()) in (0, len(row.tokens)) and max(row.selected, default=-1) < len(row.tokens)


def _with_selected_words(rows: pd.DataFrame, separator: str) -> pd.DataFrame:
    words = [
        selected_words(tokens, selected) for tokens, selected in zip(rows["tokens"], rows["selected"], strict=True)
    ]
    return rows.assign(selected_words=pd.Series(words, dtype=object), highlight=list(map(separator.join, words)))


class HighlightPositionAnalyzer(Analyzer):
    """`analyze()` gives one row per run and seed: its `selection_rate`, and the share of its words in each bin.

    Args:
        directory: A workspace, by default the user's, or any folder of runs inside one.
        pattern: A glob for the prediction files of each run, to choose seeds.
        bins: How many equal parts each text is cut into.
        absolute: Take a text's first `bins` words as the bins.
        latest: Keep only the newest run of each name.
        split: The split whose predictions are read.

    Raises:
        InputError: If `directory` is no folder, or `bins` is below 1.
    """

    def __init__(
        self,
        directory: str | Path | None = None,
        pattern: str = PREDICTIONS,
        bins: int = 10,
        absolute: bool = False,
        latest: bool = True,
        split: str = "test",
    ) -> None:
        super().__init__(directory)
        if bins < 1:
            raise InputError(f"bins must be at least 1, not {bins}.", code="invalid-option")
        self.pattern, self.bins, self.absolute, self.latest, self.split = pattern, bins, absolute, latest, split

    def analyze(self) -> pd.DataFrame:
        files = PredictionAnalyzer(self.directory, self.pattern, self.split, self.latest).frames()
        frames = [frame for _, frame in files] or [pd.DataFrame(columns=_PREDICTION_COLUMNS)]
        return position_shares(pd.concat(frames), self.bins, self.absolute)
