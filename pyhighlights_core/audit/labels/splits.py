"""A split whose labels are worse than the others'. A small one hardly moves the whole corpus's estimate."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyhighlights_core.audit.index import RowIndex

SPLIT_APART = "split-labels-wrong"
# One-sided, at about 0.1% for each split.
_Z, _FEWEST, _FEWEST_A_CLASS = 3.1, 10, 5
# A split from another source is harder to predict too, but seldom loses this much of the skill.
_SKILL_LOST = 2 / 3


class BadSplit(NamedTuple):
    name: str
    wrong: tuple[float, float] | None
    """The estimated share of wrong labels in it, and in the others. None where that falls short."""
    agreeing: tuple[float, float]
    """The share of labels that the held-out prediction agrees with, likewise."""


def bad_splits(
    index: RowIndex, rows: np.ndarray, clusters: np.ndarray, doubts: np.ndarray, predicted: np.ndarray, harmful: float
) -> Iterator[BadSplit]:
    """Those that have a `harmful` share more wrong labels among `rows` than the others, or that lose most skill.

    On a hard task no single label can be doubted, and only the second shows. The others are weighted to the split's
    mix of classes, since some classes are harder.
    """
    labels, classes = index.labels, len(index.classes)
    for split, name in enumerate(index.names):
        own, others = rows[index.split[rows] == split], rows[index.split[rows] != split]
        seen = np.bincount(labels[others], minlength=classes)
        own = own[seen[labels[own]] >= _FEWEST_A_CLASS]
        sizes = np.array([len(np.unique(clusters[index.keys[side]])) for side in (own, others)])
        if sizes.min() < _FEWEST:
            continue
        usual_doubts, recalls = (
            (np.bincount(labels[others], values, classes) / np.maximum(seen, 1))[labels[own]]
            for values in (doubts[others], predicted[others] == labels[others])
        )
        wrong, usual = doubts[own].mean(), usual_doubts.mean()
        noise = np.sqrt(doubts[own].var() / sizes[0] + doubts[others].var() / sizes[1])
        has_more = wrong - usual >= max(harmful, _Z * noise)

        agreeing, due = (predicted[own] == labels[own]).mean(), recalls.mean()
        chance = np.bincount(predicted[others], minlength=classes)[labels[own]].mean() / len(others)
        noise = np.sqrt((recalls * (1 - recalls)).mean() * np.sum(1 / sizes))
        least = max(harmful, _Z * noise, _Z**2 / sizes[0], _SKILL_LOST * (due - chance))
        is_unpredictable = due > chance and due - agreeing >= least
        if has_more or is_unpredictable:
            # Doubts rest on the whole corpus's rate of errors, and can fall far short in a split of random labels.
            is_telling = has_more and (not is_unpredictable or wrong >= _SKILL_LOST * (1 - chance))
            yield BadSplit(name, (wrong, usual) if is_telling else None, (agreeing, due))
