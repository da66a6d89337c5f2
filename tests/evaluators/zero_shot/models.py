"""Real architectures with a few random weights, and a way to dictate a model's scores."""

import math

import numpy as np

from pyhighlights_core.evaluators.zero_shot import nli
from tests.explain.models import tiny_classifier

MINILM_ORDER = ("contradiction", "entailment", "neutral")
MAX_TOKENS = 96


def tiny_model(folder, family="bert", labels=MINILM_ORDER, seed=0):
    names = {label: index for index, label in enumerate(labels)}
    return tiny_classifier(folder, family, labels, seed, MAX_TOKENS, num_hidden_layers=3, label2id=names)


def dictate(monkeypatch, score):
    """`score(text, hypothesis)` becomes every model's probability of entailment."""

    def batches(self, pairs):
        log_odds = [math.log(score(*pair) / (1 - score(*pair))) for pair in pairs]
        yield list(range(len(pairs))), np.array([[value, 0, 0] for value in log_odds])

    monkeypatch.setattr(nli.NliModel, "batches", batches)
