"""What a run is compared with: a classifier that sees every word, words chosen at random, and the words left out."""

from functools import partial
from itertools import pairwise

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from pyhighlights_core.corpus.corpus import Corpus, labelled
from pyhighlights_core.metrics.faithfulness import faithfulness as measure_faithfulness
from pyhighlights_core.metrics.faithfulness import random_positions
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
    drawn = random_positions(predictions, seed)
    answers = test.frame.assign(selected=drawn, predicted=masked_probabilities(model, test, drawn).argmax(1))
    return all_scores(answers) | faithfulness(model, test, predictions.assign(selected=drawn))


def faithfulness(model: Method, test: EncodedSplit, predictions: pd.DataFrame) -> Metrics:
    given = partial(masked_probabilities, model, test)
    whole = given([range(length) for length in test.lengths])
    return measure_faithfulness(given, predictions, predictions["selected"].tolist(), whole)
