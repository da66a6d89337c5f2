"""Labels worth a second look: a linear classifier that never saw the text is confident of another class."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit.finding import Finding, Rows
from pyhighlights_core.audit.index import EXAMPLES, MISSING, RowIndex, index_of
from pyhighlights_core.audit.issues import Flags, Issue
from pyhighlights_core.audit.linear_svm import MAX_CLASSES, TfidfSvm, can_learn
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.wording import count

FOLDS, MIN_TEXTS = 3, 100
MIN_CONFIDENCE = 0.95
# A model that misses most of a class knows too little to doubt any one of its labels.
MIN_RECALL = 0.5
_CALIBRATION_ROWS = 5_000

PredProbs = np.ndarray | pd.DataFrame | Mapping[str, np.ndarray | pd.DataFrame]


@dataclass(frozen=True, eq=False)
class LabelErrors:
    index: RowIndex
    accuracy: float | None = None
    """Of the cross-validated predictions; None if no model could be fitted."""
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """Ranked, the most doubtful label first."""
    suggested: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    confidences: np.ndarray = field(default_factory=lambda: np.empty(0))
    scores: np.ndarray | None = None
    """For every row, the held-out probability of its label. NaN without a text or a label."""
    likeliest: np.ndarray | None = None
    """For every row, the class that the model finds likelier than its label, or else `UNLABELLED`."""

    @cached_property
    def flags(self) -> dict[Issue, Flags]:
        """A copy with the same label is as doubtful, and mending only one would make a conflict."""
        usable = np.flatnonzero(self.index.usable)
        codes = _texts_and_labels(self.index, usable)
        ranks = pd.Index(_texts_and_labels(self.index, self.rows)).get_indexer(pd.Index(codes))
        found = np.flatnonzero(ranks != MISSING)
        found = found[np.argsort(ranks[found], kind="stable")]
        return {"label": Flags.of(usable[found], ranks[found])}

    def findings(self) -> list[Finding]:
        if self.accuracy is None:
            needs = f"It takes {MIN_TEXTS} different labelled texts, in 2 to {MAX_CLASSES} classes."
            return [
                Finding("label-errors", "note", "Labels were not checked for errors.", needs, code="labels-not-checked")
            ]
        if not len(self.rows):
            return [
                Finding(
                    "label-errors",
                    "passed",
                    "A linear classifier has no confident objection to any label.",
                    code="no-label-errors",
                )
            ]
        return [
            Finding(
                "label-errors",
                "note",
                f"{count(len(self.rows), 'label is', 'labels are')} worth a second look.",
                f"These are suggestions from a linear classifier that is right on {self.accuracy:.1%} of texts it "
                "has not seen. Nothing is changed for you.",
                code="label-errors",
                rows=Rows(self.index, self.flags["label"].rows),
                issue="label",
            )
        ]

    def to_json(self) -> dict[str, Any]:
        top = self.examples(20).drop(columns="text").to_dict("records")
        return {"label_errors": {"count": len(self.rows), "accuracy": self.accuracy, "suggestions": top}}

    def examples(self, most: int | None = EXAMPLES) -> pd.DataFrame:
        """The ranked rows, with the `suggested` class and the model's `confidence` in it."""
        return self.index.frame(self.rows[:most]).assign(
            suggested=self.index.class_names(self.suggested[:most]), confidence=self.confidences[:most].round(4)
        )


def _texts_and_labels(index: RowIndex, rows: np.ndarray) -> np.ndarray:
    return np.asarray(index.keys[rows] * len(index.classes) + index.labels[rows])


def _inverse_temperature(scores: np.ndarray, given: np.ndarray) -> float:
    """Temperature scaling: the factor that turns these held-out scores into the best-fitting probabilities."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    def loss(factor: float) -> float:
        return -log_softmax(factor * scores, axis=1)[np.arange(len(given)), given].sum()

    return float(minimize_scalar(loss, bounds=(0, 12), method="bounded", options={"xatol": 0.05}).x)


def check_label_errors(
    corpus: Corpus,
    encoder: str | None = None,
    pred_probs: PredProbs | None = None,
    vectors_folder: Path | None = None,
) -> LabelErrors:
    """Cross-validate over all splits together. Copies of a text count once for each label, and share a fold."""
    from scipy.special import softmax

    index, random = index_of(corpus), np.random.default_rng(0)
    usable = np.flatnonzero(index.usable)
    _, first, copy_of = np.unique(_texts_and_labels(index, usable), return_index=True, return_inverse=True)
    rows = random.permutation(usable[first])
    folds = (random.permutation(len(index.first)) % FOLDS)[index.keys[rows]]
    if len(rows) < MIN_TEXTS or not all(can_learn(index.labels[rows[folds != fold]]) for fold in range(FOLDS)):
        return LabelErrors(index)

    predicted, confidence = np.zeros(len(index.keys), np.int64), np.zeros(len(index.keys))
    given = np.full(len(index.keys), np.nan)
    for fold in np.unique(folds):
        model, held_out = TfidfSvm(index, rows[folds != fold]), rows[folds == fold]
        sample, scores = next(model.scores(held_out[:_CALIBRATION_ROWS]))
        known = np.isin(index.labels[sample], model.classes)
        factor = _inverse_temperature(scores[known], np.searchsorted(model.classes, index.labels[sample[known]]))
        for block, scores in model.scores(held_out):
            predicted[block] = model.classes[scores.argmax(axis=1)]
            probabilities = softmax(factor * scores, axis=1)
            confidence[block] = probabilities.max(axis=1)
            given[block] = (probabilities * (model.classes == index.labels[block, None])).sum(axis=1)

    labels = index.labels[rows]
    correct = predicted[rows] == labels
    recall = np.bincount(labels, correct) / np.maximum(np.bincount(labels), 1)
    doubted = rows[~correct & (confidence[rows] >= MIN_CONFIDENCE) & (recall[labels] >= MIN_RECALL)]
    doubted = doubted[np.argsort(-confidence[doubted], kind="stable")]
    likeliest = np.where(index.usable & (predicted != index.labels), predicted, UNLABELLED)
    for values in (given, likeliest):
        values[usable] = values[usable[first][copy_of]]
    accuracy = round(float(correct.mean()), 4)
    return LabelErrors(index, accuracy, doubted, predicted[doubted], confidence[doubted], given, likeliest)
