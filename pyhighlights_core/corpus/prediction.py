"""What a model made of one text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd


class Prediction(NamedTuple):
    """One row of a frame of predictions. A stored model's answer on a new text has no label, gold words or id."""

    text: str
    tokens: Sequence[str]
    predicted: int
    """An index into the classes."""
    confidence: float
    """The probability of that class. NaN if the model gives none."""
    selected: Sequence[int]
    """Word positions."""
    scores: Sequence[float]
    """One a word, or none at all."""
    label: int | None = None
    highlights: Sequence[int] | None = None
    """The gold words, as one 0 or 1 a word."""
    sample_id: int = -1


def each_prediction(frame: pd.DataFrame) -> Iterator[Prediction]:
    """The rows of `read_predictions`, or of a stored model's `predict`."""
    names = [name for name in Prediction._fields if name in frame]
    for values in zip(*(frame[name].tolist() for name in names), strict=True):
        yield Prediction(**dict(zip(names, values, strict=True)))
