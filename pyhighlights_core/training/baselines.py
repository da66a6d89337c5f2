"""What a run is compared with: a classifier that sees every word, words chosen at random, and the words left out."""

from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from pyhighlights_core.corpus.corpus import Corpus, labelled
from pyhighlights_core.metrics.scores import Metrics, all_scores, class_scores
from pyhighlights_core.models.method import Method
from pyhighlights_core.models.vocabulary import normalize_token
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.inference import masked_probabilities

_MAX_FEATURES = 30_000
# By fingerprint: the runs of a grid share one.
_whole_text_scores: dict[str, Metrics] = {}


def whole_text(corpus: Corpus, fingerprint: str) -> Metrics:
    """TF-IDF of words and word pairs, under logistic regression."""
    if fingerprint not in _whole_text_scores:
        train, test = labelled(corpus.splits["train"]), corpus.splits["test"]
        vectorizer = TfidfVectorizer(analyzer=_words_and_pairs, max_features=_MAX_FEATURES, sublinear_tf=True)
        classifier = LogisticRegression(C=10, class_weight="balanced", max_iter=300)
        classifier.fit(vectorizer.fit_transform(train["tokens"]), train["label"])
        predicted = classifier.predict(vectorizer.transform(test["tokens"]))
        _whole_text_scores[fingerprint] = class_scores(test.assign(predicted=predicted))
    return _whole_text_scores[fingerprint]


def _words_and_pairs(tokens: list[str]) -> list[str]:
    words = list(map(normalize_token, tokens))
    return words + [f"{left} {right}" for left, right in pairwise(words)]


def random_words(model: Method, test: EncodedSplit, predictions: pd.DataFrame, seed: int) -> Metrics:
    """The run's own predictor, given as many words of each text as its selector kept."""
    generator = np.random.default_rng(seed)
    drawn = [
        generator.choice(length, len(kept), replace=False).tolist()
        for length, kept in zip(test.lengths, predictions["selected"], strict=True)
    ]
    return all_scores(test.frame.assign(selected=drawn, predicted=masked_probabilities(model, test, drawn).argmax(1)))


def faithfulness(model: Method, test: EncodedSplit, predictions: pd.DataFrame) -> Metrics:
    """The drop in the predicted class's probability with only the selected words, and with only the others."""
    everything = [np.arange(length) for length in test.lengths]
    rest = [np.delete(words, kept) for words, kept in zip(everything, predictions["selected"], strict=True)]
    answers = np.arange(len(test)), predictions["predicted"].to_numpy()
    whole = masked_probabilities(model, test, everything)[answers]
    return {
        "sufficiency": float(np.mean(whole - predictions["confidence"].to_numpy())),
        "comprehensiveness": float(np.mean(whole - masked_probabilities(model, test, rest)[answers])),
    }
