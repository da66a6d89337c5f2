"""Calibration and threshold metrics, overall and by group, from the counts of outcomes at each distinct score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.metrics.intervals import wilson_interval

BINS = 10
_DRAWS = 2000
# A score of exactly 0 or 1 that is wrong would make the log loss infinite.
_NEARLY_ZERO = 1e-15


@dataclass(frozen=True)
class ScoreCounts:
    """Sorted once, so that a resample costs one pass and no result depends on the order of the rows."""

    scores: np.ndarray
    """Distinct, ascending."""
    yes: np.ndarray
    no: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, scores: np.ndarray) -> "ScoreCounts":
        distinct, place, rows = np.unique(scores, return_inverse=True, return_counts=True)
        yes = np.bincount(place[labels == 1], minlength=len(distinct))
        return cls(distinct, yes, rows - yes)

    @property
    def rows(self) -> np.ndarray:
        return self.yes + self.no

    def resample(self, generator: np.random.Generator) -> "ScoreCounts":
        """As many rows, drawn with replacement."""
        cells = np.concatenate([self.yes, self.no])
        yes, no = np.split(generator.multinomial(cells.sum(), cells / cells.sum()), 2)
        return replace(self, yes=yes, no=no)

    def simulate_calibrated(self, generator: np.random.Generator) -> "ScoreCounts":
        """The same scores, with outcomes drawn as if the scores were true."""
        yes = generator.binomial(self.rows, self.scores)
        return replace(self, yes=yes, no=self.rows - yes)

    def _bins(self, equal_mass: bool) -> np.ndarray:
        if not equal_mass:
            return np.minimum(self.scores * BINS, BINS - 1).astype(int)
        # Equal scores share a bin: the one that holds the first of them.
        return np.minimum((self.rows.cumsum() - self.rows) * BINS // self.rows.sum(), BINS - 1)

    def ece(self, equal_mass: bool = False) -> float:
        gaps = np.bincount(self._bins(equal_mass), self.scores * self.rows - self.yes)
        return float(np.abs(gaps).sum() / self.rows.sum())

    def chance_eces(self, generator: np.random.Generator, draws: int) -> np.ndarray:
        """What true scores would show. Outcomes are drawn a bin at a time, which is quick and errs on the high side."""
        rows, claimed = (np.bincount(self._bins(False), each) for each in (self.rows, self.scores * self.rows))
        yes = generator.binomial(rows.astype(int), np.clip(claimed / np.maximum(rows, 1), 0, 1), (draws, len(rows)))
        return np.abs(claimed - yes).sum(axis=1) / rows.sum()

    def reliability(self, equal_mass: bool = False) -> pd.DataFrame:
        """Per filled bin: `rows`, mean `score`, the `observed` share of yes, and its 95% Wilson interval."""
        bins = self._bins(equal_mass)
        rows, claimed, yes = (np.bincount(bins, each) for each in (self.rows, self.scores * self.rows, self.yes))
        rows, claimed, yes = (each[rows > 0] for each in (rows, claimed, yes))
        low, high = wilson_interval(yes, rows)
        return pd.DataFrame(
            {"rows": rows.astype(int), "score": claimed / rows, "observed": yes / rows, "low": low, "high": high}
        )

    def roc(self) -> pd.DataFrame:
        """From the highest threshold to the lowest. Needs both outcomes."""
        fpr, tpr = (np.append(0, each[::-1].cumsum()) / each.sum() for each in (self.no, self.yes))
        return pd.DataFrame({"fpr": fpr, "tpr": tpr})

    def cheapest_threshold(self, false_positive_cost: float, false_negative_cost: float) -> float:
        """Halfway between two scores. Among equally cheap ones, the nearest to what true scores would call for."""
        missed = np.append(0, self.yes.cumsum())
        false_alarms = self.no.sum() - np.append(0, self.no.cumsum())
        costs = false_positive_cost * false_alarms + false_negative_cost * missed
        above_all = max((self.scores[-1] + 1) / 2, np.nextafter(self.scores[-1], 2))
        cuts = np.concatenate([[0], (self.scores[:-1] + self.scores[1:]) / 2, [above_all]])
        cheapest = cuts[np.isclose(costs, costs.min(), rtol=1e-12, atol=0)]
        ideal = false_positive_cost / (false_positive_cost + false_negative_cost)
        return float(cheapest[np.abs(cheapest - ideal).argmin()])

    def metrics(self, threshold: float) -> dict[str, float]:
        """NaN where a rate has nothing to divide by. A score at or above `threshold` says yes."""
        yes, no = int(self.yes.sum()), int(self.no.sum())
        rows, says_yes = yes + no, self.scores >= threshold
        hits, false_alarms = int(self.yes[says_yes].sum()), int(self.no[says_yes].sum())
        of_yes, of_no = (np.log(np.maximum(each, _NEARLY_ZERO)) for each in (self.scores, 1 - self.scores))
        return {
            "ece": self.ece(),
            "ece_equal_mass": self.ece(equal_mass=True),
            "brier": float(self.yes @ (1 - self.scores) ** 2 + self.no @ self.scores**2) / rows,
            "log_loss": abs(float(self.yes @ of_yes + self.no @ of_no)) / rows,
            "roc_auc": _share(float(self.yes @ (self.no.cumsum() - self.no / 2)), yes * no),
            "accuracy": (hits + no - false_alarms) / rows,
            "tpr": _share(hits, yes),
            "fnr": _share(yes - hits, yes),
            "fpr": _share(false_alarms, no),
            "tnr": _share(no - false_alarms, no),
            "precision": _share(hits, hits + false_alarms),
            "positive_rate": (hits + false_alarms) / rows,
            "base_rate": yes / rows,
            "mean_score": float(self.rows @ self.scores) / rows,
        }


def _share(part: float, whole: int) -> float:
    return part / whole if whole else math.nan


def finite_or_none(value: float) -> float | None:
    """For JSON, which has no NaN."""
    return float(value) if math.isfinite(value) else None


# By default a group is compared if it has this share of the rows, or plenty of them while the groups stay few.
_SMALLEST_SHARE, _PLENTY_OF_ROWS, _MAX_GROUPS = 0.04, 100, 200
FEWEST_ROWS = 10
NO_GROUP = "(empty)"
_RATES = ("accuracy", "positive_rate", "tpr", "fpr", "precision")
_MEASURES = ("base_rate", "mean_score", "ece", "brier", "roc_auc", *_RATES)


@dataclass(frozen=True)
class Groups:
    table: pd.DataFrame
    """Indexed by group, largest first: `rows` and each measure."""
    ratios: dict[str, float | None]
    """Per rate, the lowest group's over the highest's. None unless two groups have that rate."""
    set_aside: dict[str, int]
    """The rows of each group too small to compare."""

    def to_dict(self) -> dict[str, Any]:
        by_group = {
            name: {measure: finite_or_none(value) for measure, value in row.items()} | {"rows": int(row["rows"])}
            for name, row in self.table.to_dict("index").items()
        }
        return {"by_group": by_group, "ratios": self.ratios, "set_aside": self.set_aside}


def rows_for_a_group(rows: int, share: float | None) -> int:
    """How many of `rows` a group needs to be compared."""
    wanted = min(_SMALLEST_SHARE * rows, max(_PLENTY_OF_ROWS, rows / _MAX_GROUPS)) if share is None else share * rows
    return max(FEWEST_ROWS, math.ceil(round(wanted, 6)))


def compare_groups(rows: pd.DataFrame, threshold: float, fewest_rows: int) -> Groups:
    """`rows` has `label`, `score` and `group`."""
    sizes = rows["group"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    large = sizes >= fewest_rows
    set_aside = {str(name): int(size) for name, size in sizes[~large].items()}
    if not large.any():
        return Groups(pd.DataFrame(columns=["rows", *_MEASURES]), dict.fromkeys(_RATES), set_aside)
    from fairlearn.metrics import MetricFrame

    kept = rows[rows["group"].isin(sizes.index[large])]
    # Our formulas, since fairlearn's rates are 0, not undefined, for a group that lacks an outcome.
    measures = {name: partial(_measure, name=name, threshold=threshold) for name in _MEASURES}
    frame = MetricFrame(metrics=measures, y_true=kept["label"], y_pred=kept["score"], sensitive_features=kept["group"])
    table, ratios = frame.by_group.loc[sizes.index[large]], frame.ratio()
    table.insert(0, "rows", sizes[large])
    return Groups(
        table, {rate: finite_or_none(ratios[rate]) if table[rate].count() > 1 else None for rate in _RATES}, set_aside
    )


def ece_bounds_by_chance(groups: Sequence[ScoreCounts]) -> np.ndarray:
    """For each group an ECE, such that true scores keep all the groups under theirs 19 times in 20.

    Among many groups, one is always off by its own 95% bound. So the bound is that of the worst standardised ECE.
    """
    generator = np.random.default_rng(0)
    drawn = np.array([group.chance_eces(generator, _DRAWS) for group in groups])
    means, spreads = drawn.mean(axis=1), np.maximum(drawn.std(axis=1), _NEARLY_ZERO)
    return means + spreads * np.quantile(((drawn.T - means) / spreads).max(axis=1), 0.95)


def _measure(labels: np.ndarray, scores: np.ndarray, name: str, threshold: float) -> float:
    return ScoreCounts.of(np.asarray(labels), np.asarray(scores)).metrics(threshold)[name]
