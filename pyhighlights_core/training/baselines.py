"""What a run is compared with: its own predictor on words chosen at random, and on the words left out."""

from functools import partial

import pandas as pd

from pyhighlights_core.metrics.faithfulness import faithfulness as measure_faithfulness
from pyhighlights_core.metrics.faithfulness import random_positions
from pyhighlights_core.metrics.scores import Metrics, all_scores, random_word_scores
from pyhighlights_core.models.method import Method
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.inference import masked_probabilities


def random_words(model: Method, test: EncodedSplit, predictions: pd.DataFrame, seed: int) -> Metrics:
    """The run's own predictor, given as many words of each text as its selector kept."""
    drawn = random_positions(predictions, seed)
    answers = test.frame.assign(selected=drawn, predicted=masked_probabilities(model, test, drawn).argmax(1))
    ranking = {"highlight_auprc": random_word_scores(predictions, seed)["highlight_auprc"]}
    return all_scores(answers) | ranking | faithfulness(model, test, predictions.assign(selected=drawn))


def faithfulness(model: Method, test: EncodedSplit, predictions: pd.DataFrame) -> Metrics:
    given = partial(masked_probabilities, model, test)
    whole = given([range(length) for length in test.lengths])
    return measure_faithfulness(given, predictions, predictions["selected"].tolist(), whole)
