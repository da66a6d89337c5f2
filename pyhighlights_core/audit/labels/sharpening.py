"""What people's decisions say of the labels that nobody has looked at."""

from typing import NamedTuple

import numpy as np

from pyhighlights_core.audit.labels.estimate import Estimate

# Going on is hardly worth it once so few of the latest answers changed a label.
LATEST, MOST_CHANGED = 15, 1
# No model is surer than this that a label is wrong.
_SUREST = 0.98
_STAYS = 0.25
_GRID, _TAILS, _NARROWEST = 1_000, 4, 0.1
_NONE = np.empty(0, np.int64)


class LabelDecisions(NamedTuple):
    """In rows of the audited corpus."""

    decided: np.ndarray = _NONE
    """Those whose label was set or confirmed in any way."""
    checked: np.ndarray = _NONE
    """Those that a person read, and so not those of a bulk action."""
    asked: np.ndarray = _NONE
    """One for each answer to a doubted label, oldest first."""
    changed: np.ndarray = np.empty(0, bool)
    """For each of `asked`, whether its label was wrong."""

    @property
    def is_exhausted(self) -> bool:
        """The most doubtful come first, so the rest holds still fewer."""
        return len(self.changed) >= LATEST and int(self.changed[-LATEST:].sum()) <= MOST_CHANGED


def sharpened(estimate: Estimate, scores: np.ndarray, decisions: LabelDecisions) -> Estimate:
    """The share of labels that are still wrong.

    The model's chances of error are taken to be right but for one factor, at most 1. Its prior follows the estimate's
    interval, with heavy tails, and each answer is a draw.
    So if half of the expected errors were real, half of the rest are.
    """
    if not len(decisions.checked) or estimate.share <= 0:
        return estimate
    doubts = np.nan_to_num(1 - scores)
    left = max(estimate.share - doubts[decisions.checked].sum() / np.isfinite(scores).sum(), 0)
    low, middle, high = _factor(estimate, doubts[decisions.asked], decisions.changed)
    # The answers are about the most doubtful rows, so some of the uncertainty about the others always stays.
    unseen = np.sqrt(max(left / estimate.share, _STAYS))
    lower = min(low * left, middle * (left - unseen * (estimate.share - estimate.low)))
    upper = max(high, _STAYS) * (left + unseen * (estimate.high - estimate.share))
    return Estimate(*np.clip([middle * left, lower, upper], 0, 1).tolist())


def _factor(estimate: Estimate, doubts: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """The posterior's 2.5%, 50% and 97.5% points. Half of the prior lies on 1."""
    from scipy.stats import t

    factors = np.linspace(0, 1, _GRID + 1)[1:]
    width = max(1 - estimate.low / estimate.share, _NARROWEST) / t.ppf(0.975, _TAILS)
    logs = np.log(np.append(np.diff(t.cdf((factors - 1) / width, _TAILS)), 0.5))
    kept, times = np.unique(doubts[~changed].clip(0, _SUREST).round(2), return_counts=True)
    # The chance of a change is the factor times the doubt, and a constant drops out.
    logs += changed.sum() * np.log(factors) + np.log1p(-np.outer(factors, kept)) @ times
    mass = np.exp(logs - logs.max()).cumsum()
    return np.asarray(factors[np.searchsorted(mass, np.array([0.025, 0.5, 0.975]) * mass[-1])])
