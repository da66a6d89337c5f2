"""From the model's logits for each query to each class's score and probability."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import expit, softmax

Scoring = Literal["pair", "softmax"]


@dataclass(frozen=True)
class ClassScores:
    logits: np.ndarray
    """Texts × queries × (entailment, contradiction), and from a `Scorer` also whether the text was cut."""
    owners: Sequence[str]
    """Each query's class."""
    classes: Sequence[str]
    scoring: Scoring

    @property
    def log_odds(self) -> np.ndarray:
        return self.logits[:, :, 0].astype(float) - self.logits[:, :, 1]

    @cached_property
    def by_query(self) -> np.ndarray:
        """Texts × queries: what decides a class's best query, and a text's best class."""
        return self.logits[:, :, 0].astype(float) if self.scoring == "softmax" else self.log_odds

    @cached_property
    def by_class(self) -> np.ndarray:
        owners = np.array(self.owners, object)
        return np.column_stack([self.by_query[:, owners == name].max(axis=1) for name in self.classes])

    def probabilities(self) -> np.ndarray:
        """Texts × classes, summing to 1: each class's odds as a share of all, since a text gets exactly one."""
        return softmax(self.by_class, axis=1)

    def scores(self) -> np.ndarray:
        """Texts × classes, from 0 to 1."""
        return self.probabilities() if self.scoring == "softmax" else expit(self.by_class)
