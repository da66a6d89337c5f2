"""What a run's model answers on words that a reviewer chose, or on a text that they typed."""

from collections.abc import Sequence

import numpy as np

from pyhighlights_core.corpus.prediction import Prediction, each_prediction
from pyhighlights_core.corpus.text import Tokenizer
from pyhighlights_core.explain.apply import answers_of
from pyhighlights_core.explain.erasure import probabilities_given, selects_words
from pyhighlights_core.explain.predictor import Predictor
from pyhighlights_core.wording import count, quoted


def on_text(predictor: Predictor, text: str, tokenizer: Tokenizer) -> Prediction:
    return next(each_prediction(answers_of(predictor, [text], tokenizer)))


def on_words(predictor: Predictor, row: Prediction, classes: Sequence[str], shown: Sequence[int]) -> str:
    """In a sentence, how the stored prediction `row` changes when the model reads only these word positions."""
    probabilities = probabilities_given(predictor, row.text, row.tokens, shown)
    return answer_sentence(row, classes, len(shown), probabilities, selects_words(predictor))


def answer_sentence(
    row: Prediction, classes: Sequence[str], words: int, probabilities: np.ndarray, selects: bool = True
) -> str:
    """`probabilities` are the answer on `words` other words. A model that `selects` none read the whole text before."""
    best = int(np.argmax(probabilities))
    reader, read = ("predictor", "its own words") if selects else ("model", "the whole text")
    given = f"From {'your ' + count(words, 'word') if words else 'no words at all'}, the {reader}"
    answer = f"{quoted(classes[best])} ({probabilities[best]:.0%})."
    if best == row.predicted:
        return f"{given} still answers {answer} From {read} it was {row.confidence:.0%} sure."
    if row.predicted < 0:
        return f"{given} answers {answer} From {read} it gave no answer."
    before = f"{quoted(classes[row.predicted])} goes from {row.confidence:.0%} to {probabilities[row.predicted]:.0%}."
    return f"{given} changes its answer to {answer} {before}"
