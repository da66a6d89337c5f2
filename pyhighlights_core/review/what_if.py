"""What a predictor answers on words that a reviewer chose, in a sentence."""

from collections.abc import Sequence

import numpy as np

from pyhighlights_core.corpus.prediction import Prediction
from pyhighlights_core.wording import count, quoted


def answer_sentence(row: Prediction, classes: Sequence[str], words: int, probabilities: np.ndarray) -> str:
    """`row` is the stored prediction, and `probabilities` holds each class's probability given `words` other words."""
    best = int(np.argmax(probabilities))
    given = f"From {'your ' + count(words, 'word') if words else 'no words at all'}, the predictor"
    answer = f"{quoted(classes[best])} ({probabilities[best]:.0%})."
    if best == row.predicted:
        return f"{given} still answers {answer} From its own words it was {row.confidence:.0%} sure."
    before = f"{quoted(classes[row.predicted])} goes from {row.confidence:.0%} to {probabilities[row.predicted]:.0%}."
    return f"{given} changes its answer to {answer} {before}"
