"""The one interface to a model: ours, a user's own, or a zero-shot one."""

import importlib
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.run import Run


class Predictor(Protocol):
    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """[text, class], in the order of the run's classes."""


def predictor_of(run: Run, seed: int | None = None) -> Predictor:
    """The run's model, by default that of its first finished seed."""
    if not run.capabilities.predictor:
        raise InputError(f"The run {run.id} has only predictions, and no model to ask.", code="wrong-run-kind")
    return importlib.import_module(run.capabilities.predictor).load_predictor(run, seed)
