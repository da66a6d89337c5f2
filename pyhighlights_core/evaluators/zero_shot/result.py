"""A finished zero-shot run. Everything here is read off its stored logits, so any strategy is instant."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from pyhighlights_core.errors import DamagedFile, InputError
from pyhighlights_core.evaluators.zero_shot.occlusion import Occlusion, occlude
from pyhighlights_core.evaluators.zero_shot.predictor import load_predictor
from pyhighlights_core.evaluators.zero_shot.rows import ground_truth
from pyhighlights_core.evaluators.zero_shot.scorer import Progress, Scorer
from pyhighlights_core.evaluators.zero_shot.scoring import ClassScores
from pyhighlights_core.evaluators.zero_shot.strategies import (
    METRICS,
    GroundTruth,
    classification_metrics,
    parse_strategies,
)
from pyhighlights_core.io.corpus_folder import read_frame, write_frame
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.zero_shot_confidence import LOGITS_FILE
from pyhighlights_core.wording import listing, quoted

Strategies = str | Iterable[str]
_SIDES = ["entailment", "contradiction"]


def store_logits(run: Run, sample_ids: np.ndarray, logits: np.ndarray) -> None:
    """One row per text and query. `query` is a position in the manifest's list."""
    texts, queries, _ = logits.shape
    frame = pd.DataFrame({"sample_id": sample_ids.repeat(queries), "query": np.tile(np.arange(queries), texts)})
    frame[_SIDES] = logits[:, :, :2].reshape(-1, 2)
    write_frame(run.folder / LOGITS_FILE, frame)


class ZeroShotResult:
    """The scores of a finished zero-shot run.

    Args:
        run: From `start_zero_shot`.

    Attributes:
        classes: The class names, in the order of the scores' columns.
        rows: The corpus's rows that were scored.
        queries: A frame of `class` and `query`.
        notes: The run's notes and warnings.

    Raises:
        InputError: The run is of another kind, has not finished, or is damaged.
    """

    def __init__(self, run: Run) -> None:
        # The job reads its logits this way too, before the run has finished.
        if not (run.folder / LOGITS_FILE).exists():
            run.require_scores("zero-shot")
        self.run, self.classes = run, run.classes
        stored, corpus, manifest = read_frame(run.folder / LOGITS_FILE), run.corpus(), run.manifest
        try:
            self.queries = pd.DataFrame(manifest.inputs["queries"], columns=["class", "query"])
            self.rows = corpus.splits["test"].iloc[stored["sample_id"].unique()]
            self.places = corpus.provenance.table(corpus.provenance.starts["test"] + self.rows["sample_id"].to_numpy())
            logits = stored[_SIDES].to_numpy(float).reshape(len(self.rows), len(self.queries), 2)
            settings = {name: manifest.settings[name] for name in ("queries", "prompt", "scoring")}
        except (KeyError, ValueError, IndexError) as error:
            raise DamagedFile(
                f"{run.folder} is damaged: its scores do not fit its texts and queries.", code="damaged-file"
            ) from error
        self._scored = ClassScores(logits, list(self.queries["class"]), self.classes, settings["scoring"])
        self.setup = {"run": run.id, "model": manifest.model, **settings, "texts": len(self.rows)}
        """What tells it from the runs beside it."""

    @cached_property
    def truth(self) -> GroundTruth:
        return ground_truth(self.rows, self.classes)

    @cached_property
    def test_set(self) -> str:
        """Equal for runs that scored the same texts with the same labels. Only those can be ranked together."""
        texts = pd.util.hash_pandas_object(self.rows["text"], index=False).to_numpy()
        parts = texts.tobytes(), self.truth.true.tobytes(), self.truth.tested.tobytes(), repr(self.classes).encode()
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def probabilities(self) -> np.ndarray:
        """Texts × classes, summing to 1: each class's odds as a share of all, since a text gets exactly one."""
        return self._scored.probabilities()

    def scores(self, by: Literal["class", "query"] = "class") -> pd.DataFrame:
        """Every text's scores, from 0 to 1.

        Args:
            by: A column per "class" or per "query". A query's score is always entailment against contradiction.

        Returns:
            A frame indexed by `sample_id`.
        """
        if by == "query":
            values, columns = expit(self._scored.log_odds), list(self.queries["class"] + ": " + self.queries["query"])
        else:
            values, columns = self._scored.scores(), list(self.classes)
        return pd.DataFrame(values, pd.Index(self.rows["sample_id"]), columns)

    def metrics(self, strategies: Strategies = "argmax") -> pd.DataFrame:
        """Precision, recall, F1 and accuracy under each strategy. Nothing is scored again.

        Args:
            strategies: One or several of "argmax", "threshold:T" and "topk:K".

        Returns:
            For each `strategy`, a row per `class`, then the `level`s micro and macro. NaN cannot be measured.

        Raises:
            InputError: A strategy cannot be read.
        """
        scores = self.scores().to_numpy()
        tables = {
            str(strategy): classification_metrics(strategy.choose(scores), self.truth, self.classes)
            for strategy in parse_strategies(strategies)
        }
        return pd.concat(tables, names=["strategy"]).reset_index("strategy").reset_index(drop=True)

    def to_json(self, strategies: Strategies = "argmax") -> dict[str, Any]:
        """The run's set-up, its notes, and each strategy's macro, micro and per-class metrics."""
        table = self.metrics(strategies)
        found: dict[str, dict[str, Any]] = {
            name: {"macro": {}, "micro": {}, "classes": {}} for name in table["strategy"]
        }
        for row in table.astype(object).where(table.notna(), None).to_dict("records"):
            part, level, name = found[row.pop("strategy")], row.pop("level"), row.pop("class")
            if level == "class":
                part["classes"][name] = row
            else:
                part[level] = row if level == "micro" else {key: row[key] for key in METRICS}
        return {**self.setup, "strategies": found, "notes": self.notes}

    @property
    def notes(self) -> list[Note]:
        """The run's notes and warnings."""
        return [*self.run.notes, *self.run.warnings()]

    def ranking(self, sample_id: int) -> list[str]:
        """The classes, best first for one text."""
        logits = self._scored.by_class[self._position(sample_id)]
        return [self.classes[label] for label in np.argsort(-logits, kind="stable")]

    def occlusion(
        self,
        sample_id: int,
        label: str | None = None,
        *,
        scorer: Scorer | None = None,
        report: Progress = lambda done, total: None,
    ) -> Occlusion:
        """Each word's effect on a class's score, found by leaving it out. This runs the model.

        Args:
            sample_id: A text that the run scored.
            label: The class. By default the predicted one.
            scorer: One whose model is already loaded.
            report: Called with the pairs that are done, and their total.

        Returns:
            An `Occlusion`, with `sentence`, `hypothesis`, `score` and the frame `words`.

        Raises:
            InputError: The text or the class is unknown, or the model cannot be loaded.
        """
        place, label = self._position(sample_id), label or self.ranking(sample_id)[0]
        if label not in self.classes:
            raise InputError(
                f"There is no class {quoted(label)}. Choose {listing(map(quoted, self.classes), 20, 'or')}.",
                code="unknown-class",
            )
        best = np.where(self.queries["class"] == label, self._scored.by_query[place], -np.inf).argmax()
        row, predictor = self.rows.iloc[place], load_predictor(self.run)
        return occlude(scorer or predictor.scorer, row["text"], row["tokens"], predictor.hypotheses[best], report)

    def _position(self, sample_id: int) -> int:
        if not len(places := np.flatnonzero(self.rows["sample_id"] == sample_id)):
            raise InputError(f"The run {self.run.id} did not score the text {sample_id}.", code="unknown-text")
        return int(places[0])


def compare_zero_shot(runs: Iterable[Run], strategies: Strategies = "argmax") -> pd.DataFrame:
    """Compare finished zero-shot runs.

    Args:
        runs: From `start_zero_shot`.
        strategies: One or several of "argmax", "threshold:T" and "topk:K".

    Returns:
        One row per run and strategy, with the macro and micro averages, best macro F1 first. Runs on other texts are
        not ranked together: `test_set` numbers each set of texts, and its rows follow those of the one before.

    Raises:
        InputError: There is no run, one is not a finished zero-shot run, or a strategy cannot be read.
    """
    return comparison([ZeroShotResult(run) for run in runs], strategies)


def all_metrics(results: Sequence[ZeroShotResult], strategies: Strategies) -> pd.DataFrame:
    if not results:
        raise InputError("There is no run to compare.", code="no-runs")
    names = list(map(str, parse_strategies(strategies)))
    table = pd.concat([result.metrics(names).assign(**result.setup) for result in results], ignore_index=True)
    return table[[*results[0].setup, *table.columns.drop(list(results[0].setup))]]


def comparison(results: Sequence[ZeroShotResult], strategies: Strategies) -> pd.DataFrame:
    table = all_metrics(results, strategies)
    macro, micro = (table[table["level"] == level].reset_index(drop=True) for level in ("macro", "micro"))
    parts = [macro.loc[:, :"strategy"], macro[METRICS].add_prefix("macro_"), micro[METRICS].add_prefix("micro_")]
    test_sets = macro["run"].map({result.run.id: result.test_set for result in results})
    compared = pd.concat(parts, axis=1).assign(test_set=pd.factorize(test_sets)[0] + 1)
    return compared.sort_values(["test_set", "macro_f1"], ascending=[True, False], kind="stable", ignore_index=True)
