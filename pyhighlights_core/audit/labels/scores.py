"""For every labelled row, the chance that its label is right, by models that never saw the row."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.linear_svm import MAX_CLASSES, TfidfSvm, can_learn
from pyhighlights_core.corpus.corpus import UNLABELLED

MIN_TEXTS = 100


class Estimate(NamedTuple):
    """The share of wrong labels among the labelled rows, with its interval."""

    share: float
    low: float
    high: float


class NotScored(Exception):
    """The labels could not be looked at. `cause` is a sentence for the user, and `code` names its kind."""

    def __init__(self, cause: str, code: str) -> None:
        super().__init__(cause, code)
        self.cause, self.code = cause, code

    def __str__(self) -> str:
        return self.cause


@dataclass(frozen=True, eq=False)
class LabelScores:
    """The arrays, but for `flagged`, have one value a row of the corpus."""

    scores: np.ndarray
    """The chance that the label is right. NaN without a text or a label."""
    suggested: np.ndarray
    """The likeliest class other than the label. `UNLABELLED` where there is no score."""
    confidences: np.ndarray
    """The held-out probability of `suggested`."""
    predicted: np.ndarray
    """The held-out likeliest class."""
    flagged: np.ndarray
    """The rows worth a look, most doubtful first; one for each distinct text and label."""
    accuracy: float
    """Held out."""
    majority: float
    """The accuracy of always answering the commonest class."""
    is_predictable: bool
    """False where the texts hardly predict the labels. Then nothing is flagged, and there is no estimate."""
    estimate: Estimate | None
    method: str


def score_labels(index: RowIndex, encoder: str | None = None, vectors_folder: Path | None = None) -> LabelScores:
    """Raises `NotScored` when it cannot look."""
    from scipy.special import softmax

    random = np.random.default_rng(0)
    rows = random.permutation(np.flatnonzero(index.usable))
    folds = (random.permutation(len(index.first)) % 3)[index.keys[rows]]
    if len(np.unique(index.keys[rows])) < MIN_TEXTS:
        raise NotScored(f"It takes {MIN_TEXTS} different labelled texts.", "too-few-texts")
    if not all(can_learn(index.labels[rows[folds != fold]]) for fold in range(3)):
        raise NotScored(f"It takes 2 to {MAX_CLASSES} classes.", "one-class")
    probabilities = np.zeros((len(index.keys), len(index.classes)))
    for fold in range(3):
        model = TfidfSvm(index, rows[folds != fold])
        for block, scores in model.scores(rows[folds == fold]):
            probabilities[np.ix_(block, model.classes)] = softmax(4 * scores, axis=1)
    return scores_from(index, probabilities)


def scores_from(index: RowIndex, probabilities: np.ndarray) -> LabelScores:
    """From the user's own out-of-sample probabilities: rows by classes, validated and in row order."""
    usable, labels, rows = index.usable, index.labels, np.arange(len(index.labels))
    others = np.where(labels[:, None] == np.arange(probabilities.shape[1]), -1, probabilities)
    given, confidences = probabilities[rows, labels], np.where(usable, others.max(axis=1), np.nan)
    scores = given / np.maximum(given + confidences, 1e-12)
    predicted = np.where(usable, probabilities.argmax(axis=1), UNLABELLED)
    accuracy = float((predicted == labels)[usable].mean())
    majority = float(np.bincount(labels[usable]).max() / usable.sum())
    is_predictable = accuracy > majority + 0.03
    doubted = np.flatnonzero((scores < 0.1) & is_predictable)
    share = len(doubted) / int(usable.sum())
    doubted = doubted[np.unique(index.keys[doubted] * len(index.classes) + labels[doubted], return_index=True)[1]]
    return LabelScores(
        scores,
        np.where(usable, others.argmax(axis=1), UNLABELLED),
        confidences,
        predicted,
        doubted[np.argsort(scores[doubted], kind="stable")],
        accuracy,
        majority,
        is_predictable,
        Estimate(share, share / 2, min(1.0, share * 2)) if is_predictable else None,
        "a linear classifier",
    )
