"""What people's decisions say of the labels that nobody has looked at."""

from typing import NamedTuple

import numpy as np

from pyhighlights_core.audit.labels.estimate import Estimate

# Going on is hardly worth it once so few of the latest answers changed a label.
LATEST, MOST_CHANGED = 15, 1
# No model is surer than this that a label is wrong.
_SUREST = 0.98
_STAYS = 0.25
_GRID, _TAILS, _NARROWEST, _MOST_FACTOR, _AS_IT_IS = 1_000, 4, 0.1, 100, 0.2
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

    The model's chances of error are taken to be right but for one factor. Its prior follows the estimate's interval,
    with heavy tails, and each answer is a draw. So if half of the expected errors were real, half of the rest are, and
    if more were real than expected, the odds of the rest rise.
    """
    if not len(decisions.checked) or estimate.share <= 0:
        return estimate
    doubts = np.nan_to_num(1 - scores)
    left = max(estimate.share - doubts[decisions.checked].sum() / np.isfinite(scores).sum(), 0)
    rest, factors = np.delete(doubts, decisions.checked), _factor(estimate, doubts[decisions.asked], decisions.changed)
    low, middle, high = _scaled(rest, factors).sum(axis=1) / max(rest.sum(), 1e-9)
    # The answers are about the most doubtful rows, so some of the uncertainty about the others always stays.
    unseen = np.sqrt(max(left / estimate.share, _STAYS))
    below, above = unseen * (estimate.share - estimate.low), unseen * (estimate.high - estimate.share)
    lower = min(low * left, middle * left - min(middle, 1) * below)
    upper = max(high * left, np.clip(high, _STAYS, 1) * (max(middle, 1) * left + above))
    return Estimate(*np.clip([middle * left, lower, upper], 0, 1).tolist())


def _scaled(doubts: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Factors by doubts. A factor above 1 works on the odds, so that a chance stays one."""
    return np.asarray(np.outer(factors, doubts) / (1 + np.outer(np.maximum(factors - 1, 0), doubts)))


def _factor(estimate: Estimate, doubts: np.ndarray, changed: np.ndarray) -> np.ndarray:
    """The posterior's 2.5%, 50% and 97.5% points. Some of the prior lies on 1, and the rest evenly on either side."""
    from scipy.stats import t

    def side(edges: np.ndarray, end: float) -> np.ndarray:
        width = max(abs(end / estimate.share - 1), _NARROWEST) / t.ppf(0.975, _TAILS)
        masses = -np.diff(t.sf(abs(edges - 1) / width, _TAILS))
        return np.asarray(masses / masses.sum() * (1 - _AS_IT_IS) / 2)

    below, above = np.linspace(0, 1, _GRID + 1)[1:], np.geomspace(1, _MOST_FACTOR, _GRID)
    factors = np.concatenate([below, above[1:]])
    logs = np.log(np.concatenate([side(below, estimate.low), [_AS_IT_IS], side(above, estimate.high)]))
    for answer in (False, True):
        levels, times = np.unique(doubts[changed == answer].clip(0.01, _SUREST).round(2), return_counts=True)
        chances = _scaled(levels, factors)
        logs += np.log(chances if answer else 1 - chances) @ times
    mass = np.exp(logs - logs.max()).cumsum()
    return np.asarray(factors[np.searchsorted(mass, np.array([0.025, 0.5, 0.975]) * mass[-1])])
