"""Sufficiency and comprehensiveness (DeYoung et al. 2020), for any model that can be shown some words of a text."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from pyhighlights_core.metrics.scores import Metrics

Positions = Sequence[Sequence[int]]
"""For each text, some of its words."""


def faithfulness(
    given: Callable[[Positions], np.ndarray], predictions: pd.DataFrame, selected: Positions, whole: np.ndarray
) -> Metrics:
    """The mean drop in the predicted class's probability with only the `selected` words, and with only the others.

    `given` answers with [text, class] when shown some words of each text, and `whole` is its answer for all of them.
    """
    if predictions.empty:
        return {"sufficiency": None, "comprehensiveness": None}
    pairs = zip(predictions["tokens"], selected, strict=True)
    rest = [np.delete(np.arange(len(tokens)), list(kept)).tolist() for tokens, kept in pairs]
    answers = np.arange(len(predictions)), predictions["predicted"].to_numpy()
    return {
        "sufficiency": float(np.mean(whole[answers] - given(selected)[answers])),
        "comprehensiveness": float(np.mean(whole[answers] - given(rest)[answers])),
    }


def random_positions(predictions: pd.DataFrame, seed: int) -> list[list[int]]:
    """As many words of each text as were selected."""
    generator = np.random.default_rng(seed)
    pairs = zip(predictions["tokens"], predictions["selected"], strict=True)
    return [generator.choice(len(tokens), len(kept), replace=False).tolist() for tokens, kept in pairs]
