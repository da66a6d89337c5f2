"""The share of wrong labels, with an interval that is wide where a model's errors cannot be told from the labels'."""

from typing import NamedTuple

import numpy as np

from pyhighlights_core.metrics.intervals import wilson_interval

_Z, _CONFIDENT = 1.96, 0.9
# More texts would narrow the interval past what its assumptions are good for.
_MOST_TELLING = 5_000
_TRUST_A_SKILL, _SURE_ODDS, _MOST_CAUTION = 1.5, 2, 0.05
_ANCHOR_SHARES = (0.05, 0.1, 0.25, 0.5, 1)


class Estimate(NamedTuple):
    """The share of wrong labels among the labelled rows, with its interval."""

    share: float
    low: float
    high: float


def _anchor_bound(predicted: np.ndarray, confidences: np.ndarray, labels: np.ndarray) -> float:
    """At most this many labels are wrong, if errors are as common among each class's clearest texts as elsewhere."""
    order = np.lexsort((-confidences, predicted))
    predicted, differs, sizes = predicted[order], (predicted != labels)[order], np.bincount(predicted)
    places = (np.arange(len(order)) - (sizes.cumsum() - sizes)[predicted]) / sizes[predicted]
    anchors = (differs[places < top] for top in _ANCHOR_SHARES)
    return float(min(wilson_interval(one.sum(), len(one))[1] for one in anchors))


def _own_error(probabilities: np.ndarray) -> float:
    """How often the model expects to miss a text's true class."""
    return float(1 - probabilities.max(axis=1).mean(dtype=float))


def trust_in(probabilities: np.ndarray, labels: np.ndarray, lie_apart: bool) -> float:
    """How far to believe a model that finds systematic errors, from 0 to 1.

    Those look like classes that overlap, and the better the model, the less overlap there is to mistake. But it can
    claim to be good by blaming the labels, so its held-out accuracy beyond chance has the last word, unless the
    classes `lie_apart`.
    """
    chance = 1 / probabilities.shape[1]
    skill = 1 if lie_apart else ((probabilities.argmax(axis=1) == labels).mean() - chance) / (1 - chance)
    return float(np.clip(_TRUST_A_SKILL * skill, 0, (1 - _own_error(probabilities)) ** 2))


def are_sure(chances: np.ndarray, estimate: Estimate) -> np.ndarray:
    """Whether suggestions with these posteriors stay twice as likely as not, if only the lower end is wrong."""
    caution = np.clip(estimate.low / max(estimate.share, 1e-9), _MOST_CAUTION, 1)
    return np.asarray(caution * chances > _SURE_ODDS * (1 - chances))


def estimate_of(
    share: float, predicted: np.ndarray, confidences: np.ndarray, labels: np.ndarray, classes: int, evidence: float
) -> Estimate:
    """Around `share`, given a sample's labels, its held-out likeliest true classes and their probabilities.

    `evidence` is the log of how much likelier the sample is with wrong labels than without.
    """
    error, chance = 1 - confidences.mean(dtype=float), 1 - 1 / classes
    # Only the texts that the model is sure of tell of their labels.
    telling = min(len(labels), _MOST_TELLING) * max(1 - error / chance, 0.05) ** 2
    low, high = wilson_interval(share * telling, telling)
    # A model that often errs also errs confidently, and that looks like noise.
    low -= _CONFIDENT * error**2
    # Taking the log likelihood for a parabola, this is where it has fallen by as much as chance allows.
    low = min(low, share * (1 - _Z / np.sqrt(max(2 * evidence, 1))))
    high = max(high, _anchor_bound(predicted, confidences, labels))
    return Estimate(share, float(max(low, 0)), float(min(high, 1)))
