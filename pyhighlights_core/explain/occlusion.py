"""Occlusion: each word's effect on a model's answer, found by leaving it out. It needs only the probabilities."""

import math
from collections.abc import Sequence

import numpy as np

from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.explain.erasure import Span, without_spans
from pyhighlights_core.explain.predictor import Predictor

# Each costs the model one reading of the text. In a longer text, neighbouring words go together.
MAX_REMOVALS = 100
# A tree or a rule may answer exactly 0 or 1.
_LEAST_PROBABILITY = 1e-12


def removals(text: str, tokens: Sequence[str]) -> list[Span]:
    """What is left out in turn: each word, or in a long text each group of `words_per_removal`."""
    spans, together = offsets(tokens, text), words_per_removal(len(tokens))
    groups = (spans[first : first + together] for first in range(0, len(spans), together))
    return [(group[0][0], group[-1][1]) for group in groups]


def words_per_removal(words: int) -> int:
    return math.ceil(words / MAX_REMOVALS) or 1


def log_odds(probabilities: np.ndarray, label: int) -> np.ndarray:
    """Of `label` against all other classes. A probability near 0 or 1 hardly moves, whatever is left out."""
    # The others are summed, since 1 - p has no digits left where p is near 1.
    own, others = probabilities[..., label], np.delete(probabilities, label, axis=-1).sum(axis=-1)
    return np.log(own + _LEAST_PROBABILITY) - np.log(others + _LEAST_PROBABILITY)


def occlusion_scores(
    predictor: Predictor, texts: Sequence[str], tokens: Sequence[Sequence[str]], whole: np.ndarray
) -> list[np.ndarray]:
    """For each word, the log-odds that the predicted class loses without it. `whole` holds the texts' probabilities."""
    variants = [
        [without_spans(text, [span]) for span in removals(text, words)]
        for text, words in zip(texts, tokens, strict=True)
    ]
    # In one call, so that the model can batch them by length across the texts.
    answers = predictor.probabilities([variant for each in variants for variant in each])
    scores = []
    for words, before, after in zip(
        tokens, whole, np.split(answers, np.cumsum(list(map(len, variants)))), strict=False
    ):
        label = int(before.argmax())
        effects = log_odds(before, label) - log_odds(after, label)
        scores.append(np.repeat(effects, words_per_removal(len(words)))[: len(words)])
    return scores
