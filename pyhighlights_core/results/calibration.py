"""Whether scores mean what they say: of the cases scored 0.8, do eight in ten come true?"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyhighlights_core.corpus.corpus import labelled
from pyhighlights_core.errors import InputError
from pyhighlights_core.metrics.calibration import (
    FEWEST_ROWS,
    NO_GROUP,
    Groups,
    ScoreCounts,
    compare_groups,
    ece_bounds_by_chance,
    finite_or_none,
    rows_for_a_group,
)
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.results.entries import Entry
from pyhighlights_core.results.predictions import joined_predictions
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, listing, quoted, split_name

RESAMPLES = 200
ENOUGH_ROWS = 20


@dataclass(frozen=True, eq=False)
class Calibration:
    """Scores beside what came true. Everything but `coverage` is measured on the rows that have a score."""

    rows: pd.DataFrame
    """`label` (1 or 0), `score` (NaN where there is none) and, optionally, `group`."""
    threshold: float = 0.5
    outcome: str = "the outcome"
    """What a score is the probability of, as a sentence would name it."""
    smallest_group: float | None = None
    """The share of the rows that a group needs. By default 4%, and less in a large table."""
    notes: tuple[Note, ...] = ()

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self.rows[self.rows["score"].notna()]

    @cached_property
    def tally(self) -> ScoreCounts:
        return ScoreCounts.of(self.scored["label"].to_numpy(), self.scored["score"].to_numpy())

    @cached_property
    def metrics(self) -> dict[str, float | None]:
        """None is a metric that these rows leave undefined."""
        measured = {name: finite_or_none(value) for name, value in self.tally.metrics(self.threshold).items()}
        return measured | {"threshold": self.threshold, "coverage": len(self.scored) / len(self.rows)}

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% bootstrap intervals, with the threshold held fixed. None on few rows, nor where all resamples agree."""
        if len(self.scored) < ENOUGH_ROWS:
            return {}
        generator = np.random.default_rng(0)
        samples = pd.DataFrame(self.tally.resample(generator).metrics(self.threshold) for _ in range(RESAMPLES))
        bounds = samples.dropna(axis="columns", how="all").quantile([0.025, 0.975])
        # Noise only adds to an ECE, so resamples overstate it: their spread is put around the measured one.
        for name in ("ece", "ece_equal_mass"):
            bounds[name] = (bounds[name] - samples[name].median() + self.metrics[name]).clip(0, 1)
        return {str(name): (low, high) for name, (low, high) in bounds.items() if not np.isclose(low, high)}

    @cached_property
    def ece_by_chance(self) -> float:
        """The ECE that perfectly true scores stay under 19 times in 20 on this many rows. It is never 0."""
        generator = np.random.default_rng(0)
        return float(np.quantile([self.tally.simulate_calibrated(generator).ece() for _ in range(RESAMPLES)], 0.95))

    @property
    def fewest_group_rows(self) -> int:
        return rows_for_a_group(len(self.scored), self.smallest_group)

    @cached_property
    def groups(self) -> Groups | None:
        return compare_groups(self.scored, self.threshold, self.fewest_group_rows) if "group" in self.rows else None

    @cached_property
    def groups_off(self) -> dict[str, float]:
        """The ECE of each compared group whose scores are further off than chance explains, worst first."""
        if not self.groups or len(self.groups.table) + len(self.groups.set_aside) < 2:
            return {}
        eces = self.groups.table.loc[self.groups.table["rows"] >= ENOUGH_ROWS, "ece"]
        if not (eces > _CLOSE).any():
            return {}
        labels, scores = self.scored["label"].to_numpy(), self.scored["score"].to_numpy()
        at = self.scored.groupby("group").indices
        bounds = ece_bounds_by_chance([ScoreCounts.of(labels[at[name]], scores[at[name]]) for name in eces.index])
        off = eces[eces > np.maximum(bounds, _CLOSE)].sort_values(ascending=False)
        return {str(name): float(ece) for name, ece in off.items()}

    def with_groups_from(self, rows: int) -> "Calibration":
        """Groups of that many rows are compared. The overall figures are not measured again."""
        if rows == self.fewest_group_rows:
            return self
        other = replace(self, smallest_group=rows / len(self.scored))
        own = ("groups", "groups_off", *vars(other))
        vars(other).update({name: value for name, value in vars(self).items() if name not in own})
        return other

    def reliability(self, group: str | None = None, equal_mass: bool = False) -> pd.DataFrame:
        """Per bin: `rows`, mean `score`, the `observed` share, and its 95% interval from `low` to `high`."""
        rows = self.scored if group is None else self.scored[self.scored["group"] == group]
        return ScoreCounts.of(rows["label"].to_numpy(), rows["score"].to_numpy()).reliability(equal_mass)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": len(self.rows),
            "verdict": verdict(self),
            "advice": advice(self),
            "metrics": self.metrics,
            "intervals": self.intervals,
            "ece_by_chance": self.ece_by_chance,
            "reliability": self.reliability().to_dict("records"),
            "groups": self.groups.to_dict() | {"off": list(self.groups_off)} if self.groups else None,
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
    """Measure how well probabilities match outcomes.

    Args:
        labels: 1 or 0 for each row.
        scores: The probability of 1, or NaN where a model gave none.
        groups: A group for each row, to compare them.
        threshold: The score from which the answer is yes, for accuracy and the rates.

    Returns:
        A `Calibration`, with `metrics`, `intervals`, `groups`, `reliability()` and `to_dict()`.

    Raises:
        InputError: If the lengths differ, a label or score is out of range, or the scored rows hold one class.
    """
    try:
        rows = score_rows(labels, scores, groups)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"Give one label, one number as its score, and at most one group per row: {error}.", code="invalid-input"
        ) from error
    if len(odd := rows.loc[~rows["label"].isin([0, 1]), "label"]):
        raise InputError(
            f"A label is 1 or 0, but the one at position {odd.index[0]} is {quoted(odd.iloc[0])}.", code="invalid-label"
        )
    if len(odd := rows.loc[(rows["score"] < 0) | (rows["score"] > 1), "score"]):
        raise InputError(
            f"A score lies between 0 and 1, but the one at position {odd.index[0]} is {odd.iloc[0]:g}.",
            code="invalid-score",
        )
    calibration = Calibration(rows.astype({"label": int}), threshold)
    if calibration.scored["label"].nunique() < 2:
        raise InputError(
            "The rows with a score hold only one class, or none. Give rows of both classes.", code="too-few-classes"
        )
    return calibration


def run_calibration(run: Run, split: str = "test", seed: int | None = None) -> Calibration:
    """Measure how well a run's confidence matches its outcomes.

    With two classes a score is the probability of the second. With more, or where a zero-shot run scores each on its
    own, it is the confidence in the class predicted, and the outcome is whether that class is right.

    Args:
        run: A run that predicts classes.
        split: The split to measure on.
        seed: By default the first that finished.

    Returns:
        A `Calibration`, as from `measure_calibration`.

    Raises:
        InputError: If the split has no labels, or the run has no predictions or no confidences.
    """
    corpus, split = run.corpus(), Entry.of(run, split).split
    predictions = labelled(joined_predictions(run, corpus, split, run.finished_seeds[:1] if seed is None else [seed]))
    if predictions.empty:
        raise InputError(
            f"No {split_name(split)} text has a label, so there is nothing to hold confidence against.",
            code="no-labels",
        )
    confidence = predictions["confidence"].astype(float)
    if confidence.isna().all():
        raise InputError(
            "These predictions come without a confidence, so their calibration cannot be measured.",
            code="no-confidence",
        )
    texts = corpus.splits[split].set_index("sample_id")
    groups = texts.loc[predictions["sample_id"], corpus.group] if corpus.group in texts else None
    left = confidence.isna().sum()
    notes = (Note(f"{count(left, 'text')} without a confidence are left out.", code="no-confidence"),) if left else ()
    # A zero-shot class that is scored on its own says nothing of the other.
    if len(run.classes) == 2 and run.manifest.settings.get("scoring") != "pair":
        scores = confidence.where(predictions["predicted"] == 1, 1 - confidence)
        rows, outcome = score_rows(predictions["label"], scores, groups), quoted(run.classes[1])
    else:
        right = (predictions["label"] == predictions["predicted"]).astype(int)
        rows, outcome = score_rows(right, confidence, groups), "a right answer"
    return Calibration(rows, outcome=outcome, notes=notes)


MEASURES = {
    "ece": ("ECE", "Calibration error: the average gap between a score and how often it comes true. 0 is best."),
    "brier": ("Brier score", "The squared distance from score to outcome. 0 is best; always saying 50% gives 0.25."),
    "roc_auc": ("ROC AUC", "How often a true case outscores a false one. 1 is best; guessing gives 0.5."),
    "accuracy": ("Accuracy", "The share of right answers, when a score from the threshold up is taken as yes."),
    "ece_equal_mass": ("ECE, equal-mass", "As ECE, with ten bins that hold equally many rows."),
    "log_loss": ("Log loss", "Like the Brier score, but much harder on confident mistakes."),
    "tpr": ("True positive rate", "Of the true cases, the share called yes."),
    "fnr": ("False negative rate", "Of the true cases, the share missed."),
    "fpr": ("False positive rate", "Of the false cases, the share called yes."),
    "tnr": ("True negative rate", "Of the false cases, the share called no."),
    "precision": ("Precision", "Of the cases called yes, the share that are true."),
    "positive_rate": ("Called yes", "The share of all cases called yes."),
    "base_rate": ("Came true", "The share of all cases that are true."),
    "mean_score": ("Mean score", "The share that the scores expect to be true."),
}
MAIN = ("ece", "brier", "roc_auc", "accuracy")
GROUP_CALIBRATION = ("base_rate", "mean_score", "ece", "brier", "roc_auc")
GROUP_RATES = ("accuracy", "positive_rate", "tpr", "fpr", "precision")
# An ECE up to this is called close. Where chance alone gives more than twice it, the rows are too few to say so.
_CLOSE = 0.05


def verdict(calibration: Calibration) -> str:
    """The answer in one line, after any doubt about which class the scores are for."""
    found, _ = _judgement(calibration)
    if not _runs_backwards(calibration):
        return found
    guessed = _is_guessed(calibration)
    doubt = f"That yes means {calibration.outcome} was a guess" if guessed else f"Yes means {calibration.outcome} here"
    return f"{doubt}, and the scores run the other way: they may be for the other class. {found}"


def advice(calibration: Calibration) -> str:
    """What to do about the verdict."""
    if _runs_backwards(calibration):
        return "Check which outcome a score is the chance of, and measure again."
    return _judgement(calibration)[1]


def _is_guessed(calibration: Calibration) -> bool:
    return any(note.code == "positive-guessed" for note in calibration.notes)


def _runs_backwards(calibration: Calibration) -> bool:
    """On a few rows, chance alone often turns a ranking round."""
    if (auc := calibration.metrics["roc_auc"]) is None or len(calibration.scored) < ENOUGH_ROWS:
        return False
    return (auc if _is_guessed(calibration) else calibration.intervals.get("roc_auc", (auc, auc))[1]) < 0.5


def _judgement(calibration: Calibration) -> tuple[str, str]:
    """The verdict, and the advice that goes with it."""
    if (rows := len(calibration.scored)) < ENOUGH_ROWS:
        return (
            f"Too few rows to say whether these scores hold: {rows}, where a verdict needs {ENOUGH_ROWS} or more.",
            "Measure on more rows. A few hundred usually settle it.",
        )
    ece, by_chance = calibration.tally.ece(), calibration.ece_by_chance
    no_signal = "Do not decide single cases by them. Try another model, or tell this one more about each case."
    if ece > max(by_chance, _CLOSE):
        ranks = not _cannot_rank(calibration) and (calibration.metrics["roc_auc"] or 1) > 0.5
        return (
            f"Do not take these scores at face value: they are off by {ece * 100:.0f} points in 100 on average.",
            "Use them only to put cases in order, or recalibrate them on other rows first." if ranks else no_signal,
        )
    if (off := calibration.groups_off) and not _cannot_rank(calibration):
        gap = f"{'up to ' if len(off) > 1 else ''}{max(off.values()) * 100:.0f} points in 100"
        return (
            f"Do not take these scores at face value for {listing(map(quoted, off), 3)}: they are off by {gap} there, "
            f"and by {ece * 100:.1f} overall.",
            "Find out what differs there, and recalibrate group by group on other rows.",
        )
    if by_chance > 2 * _CLOSE:
        # What chance leaves shrinks with the square root of the rows. A fifth more, since that is an estimate.
        enough = 50 * math.ceil(1.2 * rows * (by_chance / (2 * _CLOSE)) ** 2 / 50)
        return (
            f"No clear sign that these scores are off, but with {count(rows, 'row')} it is too early to rely on them.",
            f"A gap of up to {by_chance * 100:.0f} points in 100 could go unseen. Measure on about {enough:,} rows.",
        )
    if _cannot_rank(calibration):
        return "These scores are right on average, but do not tell true cases from false ones.", no_signal
    return (
        f"These scores can be taken at about face value: they are off by {ece * 100:.1f} points in 100 on average.",
        "Read them as chances for cases like these. Measure again when the cases or the model change.",
    )


def _cannot_rank(calibration: Calibration) -> bool:
    bounds = calibration.intervals.get("roc_auc")
    return bounds[0] <= 0.5 <= bounds[1] if bounds else calibration.metrics["roc_auc"] == 0.5


def evidence(calibration: Calibration) -> list[str]:
    """The sentences behind the verdict."""
    metrics, scored = calibration.metrics, len(calibration.scored)
    sentences = [
        f"On {count(scored, 'row')}, the scores give {calibration.outcome} a chance of {metrics['mean_score']:.0%} "
        f"on average, and it comes true in {metrics['base_rate']:.0%}.",
        f"Chance alone can leave true scores {calibration.ece_by_chance * 100:.1f} points off on this many rows.",
    ]
    if _cannot_rank(calibration):
        sentences.append("These rows do not show that they rank cases any better than guessing.")
    elif (auc := metrics["roc_auc"]) is not None:
        sentences.append(f"A true case outscores a false one {auc:.0%} of the time; guessing gives 50%.")
    if scored < ENOUGH_ROWS:
        sentences.append("The figures describe these few rows alone, so they come without intervals.")
    if scored < len(calibration.rows):
        sentences.append(f"Only {scored:,} of {len(calibration.rows):,} rows have a score; the rest count nowhere.")
    return sentences


def threshold_note(calibration: Calibration) -> str:
    return f"For accuracy and the rates, a score of {calibration.threshold:.3g} or more is taken as yes."


def cell(calibration: Calibration, measure: str) -> str:
    """'0.250 (0.150 to 0.500)'."""
    value, bounds = calibration.metrics[measure], calibration.intervals.get(measure)
    return number(value) + (f" ({bounds[0]:.3f} to {bounds[1]:.3f})" if bounds else "")


def number(value: float | None) -> str:
    return "-" if pd.isna(value) else f"{value:.3f}"


def measure_table(calibration: Calibration) -> pd.DataFrame:
    return pd.DataFrame(
        {"Measure": title, "Value (95% interval)": cell(calibration, measure), "Meaning": meaning}
        for measure, (title, meaning) in MEASURES.items()
    )


def comparison_table(calibrations: Mapping[str, Calibration]) -> pd.DataFrame:
    return pd.DataFrame(
        {"On the same rows": name} | {MEASURES[measure][0]: cell(calibration, measure) for measure in MAIN}
        for name, calibration in calibrations.items()
    )


def group_table(calibration: Calibration, measures: Sequence[str]) -> pd.DataFrame:
    """The groups whose scores are off, then the rest by size. Empty if no group is large enough."""
    if not (groups := calibration.groups):
        return pd.DataFrame()
    order = list(dict.fromkeys([*calibration.groups_off, *groups.table.index]))
    rows = [
        {"Group": name, "Rows": f"{int(row['rows']):,}"} | {MEASURES[each][0]: number(row[each]) for each in measures}
        for name, row in groups.table.loc[order].iterrows()
    ]
    if len(rows) > 1 and set(measures) <= set(groups.ratios):
        ratios = {MEASURES[each][0]: number(groups.ratios[each]) for each in measures}
        rows.append({"Group": "Lowest ÷ highest", "Rows": ""} | ratios)
    return pd.DataFrame(rows)


def small_groups_note(calibration: Calibration) -> Note | None:
    if not (groups := calibration.groups) or not groups.set_aside:
        return None
    named = listing((f"{quoted(name)} ({rows:,})" for name, rows in groups.set_aside.items()), 12)
    could_join = max(groups.set_aside.values()) >= FEWEST_ROWS
    return Note(
        f"Too small to compare, with fewer than {calibration.fewest_group_rows:,} rows: {named}. They still count in "
        "the overall figures.",
        *([Hint("Lower the smallest group to compare more.", "set", "smallest_group=0")] if could_join else []),
        code="small-groups",
    )
