"""A split whose labels are worse than the others'. A small one hardly moves the whole corpus's estimate."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyhighlights_core.audit.index import RowIndex

SPLIT_APART = "split-labels-wrong"
# One-sided, at about 0.1% for each split.
_Z, _FEWEST = 3.1, 10
# A split from another source is harder to predict too, but seldom loses this much of the skill.
_SKILL_LOST = 2 / 3


class BadSplit(NamedTuple):
    name: str
    wrong: tuple[float, float] | None
    """The estimated share of wrong labels in it and in the others. None where only `agreeing` tells them apart."""
    agreeing: tuple[float, float]
    """The share of labels that the held-out prediction agrees with, in it and in the others."""


def bad_splits(
    index: RowIndex, rows: np.ndarray, clusters: np.ndarray, doubts: np.ndarray, predicted: np.ndarray, harmful: float
) -> Iterator[BadSplit]:
    """Those that have a `harmful` share more wrong labels among `rows` than the others, or that lose most skill.

    On a hard task no single label can be doubted, and only the second shows.
    """
    for split, name in enumerate(index.names):
        sides = rows[index.split[rows] == split], rows[index.split[rows] != split]
        sizes = np.array([len(np.unique(clusters[index.keys[side]])) for side in sides])
        if sizes.min() < _FEWEST:
            continue
        wrong = np.array([doubts[side].mean() for side in sides])
        agreeing, chance = np.array([_agreement(index.labels[side], predicted[side]) for side in sides]).T
        skill = (agreeing - chance) / np.maximum(1 - chance, 1e-9)
        noise = np.sqrt(np.sum([doubts[side].var() for side in sides] / sizes))
        has_more = wrong[0] - wrong[1] >= max(harmful, _Z * noise)
        # What the split's agreement would be with the others' skill.
        due = chance[0] + skill[1] * (1 - chance[0])
        falls_short = due - agreeing[0] >= max(harmful, _Z * np.sqrt(abs(due * (1 - due)) * np.sum(1 / sizes)))
        is_unpredictable = falls_short and skill[0] <= (1 - _SKILL_LOST) * skill[1]
        if has_more or is_unpredictable:
            # Doubts rest on the whole corpus's rate of errors, and so fall far short where that is the exception.
            is_telling = has_more and (not is_unpredictable or wrong[0] >= _SKILL_LOST * (1 - chance[0]))
            yield BadSplit(name, (wrong[0], wrong[1]) if is_telling else None, (agreeing[0], agreeing[1]))


def _agreement(labels: np.ndarray, predicted: np.ndarray) -> tuple[float, float]:
    """As it is, and as it would be by chance."""
    classes = max(labels.max(), predicted.max()) + 1
    chance = np.bincount(labels, minlength=classes) @ np.bincount(predicted, minlength=classes) / len(labels) ** 2
    return float((labels == predicted).mean()), float(chance)
