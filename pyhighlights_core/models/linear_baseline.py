"""Every run's baseline: logistic regression on TF-IDF of words and word pairs, and the words that it weighs most."""

import warnings
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, labelled
from pyhighlights_core.metrics.scores import YES_OR_NO, Metrics, class_scores, selection_rate, word_scores
from pyhighlights_core.models.vocabulary import normalize_token

_MAX_FEATURES, _STRENGTH = 30_000, 10
# L-BFGS needs some 330 bytes a weight, and 30 for each text and class. Past these, each class is fitted by itself.
_MOST_WEIGHTS, _MOST_SCORES = 600_000, 5_000_000
_SCORES_PER_BLOCK, _CLASSES_PER_BLOCK = 2_000_000, 100


class _Answers(NamedTuple):
    predicted: np.ndarray
    scores: list[np.ndarray]
    """Each word's weight for the predicted class."""


# The last corpus's, which the seeds of a run and the runs of a grid share.
_kept: dict[tuple[str, str], _Answers] = {}


def linear_baselines(corpus: Corpus, predictions: pd.DataFrame, split: str = "test") -> dict[str, Metrics]:
    """On the rows of `split` that `predictions` names by `sample_id`. Empty if there is nothing to learn from.

    `whole_text` scores its answers. `linear_words` scores its top words against the gold ones, if there are any, at
    the share of words that `predictions` has `selected`.
    """
    train = labelled(corpus.splits["train"]) if split != "train" and "train" in corpus.splits else None
    if train is None or train["label"].nunique() < 2 or not train["tokens"].map(len).any() or predictions.empty:
        return {}
    key = corpus.fingerprint, split
    if (answers := _kept.get(key)) is None:
        answers = _answers(train, corpus.splits[split]["tokens"].tolist())
        _kept.clear()
        _kept[key] = answers
    ids = predictions["sample_id"].to_numpy()
    rows = corpus.splits[split].iloc[ids].assign(predicted=answers.predicted[ids])
    found = {"whole_text": class_scores(rows, YES_OR_NO if corpus.classes == YES_OR_NO else ())}
    share = selection_rate(rows.assign(selected=predictions["selected"].tolist()))
    if share and rows["highlights"].notna().any():
        scores = [answers.scores[row] for row in ids]
        found["linear_words"] = word_scores(rows.assign(scores=scores, selected=[_top(one, share) for one in scores]))
    return found


def _top(scores: np.ndarray, share: float) -> list[int]:
    return sorted(np.argsort(-scores, kind="stable")[: max(1, round(share * len(scores)))].tolist())


def _answers(train: pd.DataFrame, texts: list[list[str]]) -> _Answers:
    from sklearn.feature_extraction.text import TfidfVectorizer

    normalize = cache(normalize_token)

    def words_and_pairs(tokens: list[str]) -> list[str]:
        words = list(map(normalize, tokens))
        return words + [f"{left} {right}" for left, right in pairwise(words)]

    vectorizer = TfidfVectorizer(analyzer=words_and_pairs, max_features=_MAX_FEATURES, sublinear_tf=True)
    model = _fitted(vectorizer.fit_transform(train["tokens"]), train["label"].to_numpy())
    features = vectorizer.transform(texts).astype(model.coef_.dtype)
    # Two classes share one row of weights.
    weights, biases = (
        np.concatenate([-part, part]) if len(model.classes_) == 2 else part for part in (model.coef_, model.intercept_)
    )
    step = int(np.clip(_SCORES_PER_BLOCK // len(texts), 1, _CLASSES_PER_BLOCK))
    best, chosen = np.full(len(texts), -np.inf), np.zeros(len(texts), np.int64)
    for start in range(0, len(weights), step):
        some = slice(start, start + step)
        scores = features @ weights[some].T + biases[some]
        chosen = np.where(scores.max(axis=1) > best, start + scores.argmax(axis=1), chosen)
        best = np.maximum(best, scores.max(axis=1))
    columns = (
        np.array([vectorizer.vocabulary_.get(normalize(token), -1) for token in text], np.int64) for text in texts
    )
    by_word = [np.where(own >= 0, weights[label, own], 0) for label, own in zip(chosen, columns, strict=True)]
    return _Answers(model.classes_[chosen], by_word)


def _fitted(features: Any, labels: np.ndarray) -> Any:
    from sklearn.linear_model import LogisticRegression, SGDClassifier
    from sklearn.utils.class_weight import compute_sample_weight

    (rows, columns), classes = features.shape, len(np.unique(labels))
    # Its remarks, such as that many classes may be a regression, are not the user's to act on.
    with warnings.catch_warnings(action="ignore"):
        if classes == 2 or (classes * columns <= _MOST_WEIGHTS and classes * rows <= _MOST_SCORES):
            return LogisticRegression(C=_STRENGTH, class_weight="balanced", max_iter=300).fit(features, labels)
        model = SGDClassifier("log_loss", alpha=1 / (_STRENGTH * rows), max_iter=8, tol=None, random_state=0)
        return model.fit(features.astype(np.float32), labels, sample_weight=compute_sample_weight("balanced", labels))
