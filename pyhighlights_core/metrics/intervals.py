"""Confidence intervals: Wilson's for a share, and a paired bootstrap over texts and seeds for two runs' difference."""

from collections.abc import Callable
from math import sqrt
from statistics import NormalDist
from typing import Any

import numpy as np

RESAMPLES = 2000
_CELLS_PER_BATCH = 4_000_000

# One seed's score under each row of weights, from its outcome for each distinct pattern of outcomes.
_Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]


def bootstrap_difference(scorer: _Scorer, outcomes: list[np.ndarray], seeds_of_first: int) -> list[Any]:
    """Both runs' means, their gap, its 95% interval, and whether that leaves 0 out. `outcomes` has each seed's."""
    generator, texts = np.random.default_rng(0), len(outcomes[0])
    # Texts with the same outcomes are drawn as one, which makes a large split nearly as quick as a small one.
    patterns, sizes = np.unique(np.hstack(outcomes), axis=0, return_counts=True)

    def scores(weights: np.ndarray) -> list[np.ndarray]:
        each = np.array([scorer(seed, weights.astype(float)) for seed in np.hsplit(patterns, len(outcomes))])
        return np.split(each, [seeds_of_first])

    first, second = (side[:, 0] for side in scores(sizes[None]))
    batch_size, drawn = max(1, _CELLS_PER_BATCH // len(patterns)), []
    for done in range(0, RESAMPLES, batch_size):
        left, right = scores(generator.multinomial(texts, sizes / texts, min(batch_size, RESAMPLES - done)))
        drawn.append(left.mean(axis=0) - right.mean(axis=0))
    differences = np.concatenate(drawn) + _seed_noise(first, second, generator)
    low, high = np.quantile(differences, [0.025, 0.975]).round(12).tolist()
    return [first.mean(), second.mean(), first.mean() - second.mean(), low, high, low > 0 or high < 0]


def _seed_noise(first: np.ndarray, second: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """How far the difference moves when each run's seeds are resampled.

    Two or three seeds understate their own spread, so it is widened as Student's t widens an interval.
    """
    noise, degrees_of_freedom = np.zeros(RESAMPLES), len(first) + len(second) - 2
    for scores in (first, second):
        if (seeds := len(scores)) > 1:
            drawn = generator.choice(scores - scores.mean(), (RESAMPLES, seeds)).mean(axis=1)
            noise += drawn * sqrt(seeds / (seeds - 1))
        noise = -noise
    return (
        noise / np.sqrt(generator.chisquare(degrees_of_freedom, RESAMPLES) / degrees_of_freedom)
        if degrees_of_freedom
        else noise
    )


def weighted_accuracy(outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights @ (outcomes[:, 0] == outcomes[:, 1]) / weights.sum(axis=1))


def weighted_f1(outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    from scipy import sparse

    labels, predicted = outcomes.T

    def by_class(classes: np.ndarray, counted: np.ndarray) -> np.ndarray:
        cells = (counted.astype(float), (np.arange(len(classes)), classes.clip(min=0)))
        return np.asarray(weights @ sparse.csr_array(cells, (len(classes), outcomes.max() + 1)))

    occurrences = by_class(labels, labels >= 0) + by_class(predicted, predicted >= 0)
    each = 2 * by_class(labels, labels == predicted) / occurrences.clip(min=1)
    return np.asarray(each.sum(axis=1) / (occurrences > 0).sum(axis=1))


def weighted_highlight_f1(outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    hits, words = (weights @ outcomes).T
    return np.asarray(2 * hits / words.clip(min=1))


_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(yes: Any, rows: Any) -> tuple[Any, Any]:
    """At 95%. SciPy's takes neither arrays nor the fractions that shared votes make."""
    centre, reach = yes + _Z**2 / 2, _Z * np.sqrt(yes * (rows - yes) / rows + _Z**2 / 4)
    low, high = (np.clip((centre + side) / (rows + _Z**2), 0, 1) for side in (-reach, reach))
    return low, high
