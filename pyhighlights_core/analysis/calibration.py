"""Whether scores mean what they say: of the cases scored 0.8, do eight in ten come true?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyhighlights_core.analysis.calibration_groups import NO_GROUP, SMALLEST_SHARE, Groups, compare_groups
from pyhighlights_core.analysis.calibration_metrics import Tally, known
from pyhighlights_core.analysis.predictions import joined_predictions
from pyhighlights_core.analysis.table import Entry
from pyhighlights_core.corpus.corpus import labelled
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, quoted, split_name

RESAMPLES = 200
ENOUGH_ROWS = 20
GUESSED = "was taken as yes"
"""In the note which says that nobody named the positive class. Runs store their notes, so the words must stay."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """Scores beside what came true. Everything but `coverage` is measured on the rows that have a score."""

    rows: pd.DataFrame
    """`label` (1 or 0), `score` (NaN where there is none) and, optionally, `group`."""
    threshold: float = 0.5
    outcome: str = "the outcome"
    """What a score is the probability of, as a sentence would name it."""
    smallest_group: float = SMALLEST_SHARE
    notes: tuple[str, ...] = ()

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self.rows[self.rows["score"].notna()]

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.scored["label"].to_numpy(), self.scored["score"].to_numpy())

    @cached_property
    def metrics(self) -> dict[str, float | None]:
        """None is a metric that these rows leave undefined."""
        measured = {name: known(value) for name, value in self.tally.metrics(self.threshold).items()}
        return measured | {"threshold": self.threshold, "coverage": len(self.scored) / len(self.rows)}

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% bootstrap intervals, with the threshold held fixed. None on few rows, nor where all resamples agree."""
        if len(self.scored) < ENOUGH_ROWS:
            return {}
        generator = np.random.default_rng(0)
        samples = pd.DataFrame(self.tally.resampled(generator).metrics(self.threshold) for _ in range(RESAMPLES))
        bounds = samples.dropna(axis="columns", how="all").quantile([0.025, 0.975])
        # Noise only adds to an ECE, so resamples overstate it: their spread is put around the measured one.
        for name in ("ece", "ece_equal_mass"):
            bounds[name] = (bounds[name] - samples[name].median() + self.metrics[name]).clip(0, 1)
        return {str(name): (low, high) for name, (low, high) in bounds.items() if not np.isclose(low, high)}

    @cached_property
    def ece_by_chance(self) -> float:
        """The ECE that perfectly true scores stay under 19 times in 20 on this many rows. It is never 0."""
        generator = np.random.default_rng(0)
        return float(np.quantile([self.tally.if_calibrated(generator).ece() for _ in range(RESAMPLES)], 0.95))

    @cached_property
    def groups(self) -> Groups | None:
        return compare_groups(self.scored, self.threshold, self.smallest_group) if "group" in self.rows else None

    def reliability(self, group: str | None = None, equal_mass: bool = False) -> pd.DataFrame:
        """Per bin: `rows`, mean `score`, the `observed` share, and its 95% interval from `low` to `high`."""
        rows = self.scored if group is None else self.scored[self.scored["group"] == group]
        return Tally.of(rows["label"].to_numpy(), rows["score"].to_numpy()).reliability(equal_mass)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": len(self.rows),
            "metrics": self.metrics,
            "intervals": self.intervals,
            "ece_by_chance": self.ece_by_chance,
            "reliability": self.reliability().to_dict("records"),
            "groups": self.groups.to_dict() if self.groups else None,
            "notes": list(self.notes),
        }


def score_rows(labels: ArrayLike, scores: ArrayLike, groups: ArrayLike | None = None) -> pd.DataFrame:
    """The frame that a `Calibration` holds."""
    columns = {"label": np.asarray(labels), "score": np.asarray(scores, dtype=float)}
    if groups is not None:
        columns["group"] = np.array([_group_name(group) for group in np.asarray(groups, dtype=object)], dtype=object)
    return pd.DataFrame(columns)


def _group_name(group: Any) -> str:
    return NO_GROUP if pd.isna(group) else str(group).strip() or NO_GROUP


def measure_calibration(
    labels: ArrayLike, scores: ArrayLike, groups: ArrayLike | None = None, *, threshold: float = 0.5
) -> Calibration:
    """`labels` are 1 or 0. `scores` are probabilities of 1, or NaN where a model gave none."""
    try:
        rows = score_rows(labels, scores, groups)
    except (ValueError, TypeError) as error:
        raise InputError(f"Give one label, one number as its score, and at most one group per row: {error}.") from error
    if len(odd := rows.loc[~rows["label"].isin([0, 1]), "label"]):
        raise InputError(f"A label is 1 or 0, but the one at position {odd.index[0]} is {quoted(odd.iloc[0])}.")
    if len(odd := rows.loc[(rows["score"] < 0) | (rows["score"] > 1), "score"]):
        raise InputError(f"A score lies between 0 and 1, but the one at position {odd.index[0]} is {odd.iloc[0]:g}.")
    calibration = Calibration(rows.astype({"label": int}), threshold)
    if calibration.scored["label"].nunique() < 2:
        raise InputError("The rows with a score hold only one class, or none. Give rows of both classes.")
    return calibration


def run_calibration(run: Run, split: str = "test", seed: int | None = None) -> Calibration:
    """Of one seed's predictions, by default the first's.

    With two classes a score is the probability of the second. With more it is the confidence in the class
    predicted, and the outcome is whether that class is right.
    """
    corpus, split = run.corpus(), Entry.of(run, split).split
    predictions = labelled(joined_predictions(run, corpus, split, run.finished_seeds[:1] if seed is None else [seed]))
    if predictions.empty:
        raise InputError(f"No {split_name(split)} text has a label, so there is nothing to hold confidence against.")
    confidence = predictions["confidence"].astype(float)
    if confidence.isna().all():
        raise InputError("These predictions come without a confidence, so their calibration cannot be measured.")
    texts = corpus.splits[split].set_index("sample_id")
    groups = texts.loc[predictions["sample_id"], corpus.group] if corpus.group in texts else None
    notes = (f"{count(left, 'text')} without a confidence are left out.",) if (left := confidence.isna().sum()) else ()
    if len(run.classes) == 2:
        scores = confidence.where(predictions["predicted"] == 1, 1 - confidence)
        rows, outcome = score_rows(predictions["label"], scores, groups), quoted(run.classes[1])
    else:
        right = (predictions["label"] == predictions["predicted"]).astype(int)
        rows, outcome = score_rows(right, confidence, groups), "a right answer"
    return Calibration(rows, outcome=outcome, notes=notes)
