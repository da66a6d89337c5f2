"""The one interface to a model: ours, a user's own, or a zero-shot one."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.kinds import KINDS
from pyhighlights_core.runs.run import Run


class Predictor(Protocol):
    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """[text, class], in the order of the run's classes."""


ATTACHED: dict[Path, Predictor] = {}
"""By the run's folder, the Python functions that this process was given. No file holds them."""


def predictor_of(run: Run, seed: int | None = None) -> Predictor:
    """The run's model, by default that of its first finished seed."""
    return ATTACHED.get(run.folder) or importlib.import_module(require_predictor(run)).load_predictor(run, seed)


def require_predictor(run: Run) -> str:
    """The module that loads its model. By the manifest, so that a damaged one is reported as such."""
    if (module := KINDS[run.manifest.kind].predictor) is None:
        raise InputError(f"The run {run.id} has only results, and no model to ask.", code="wrong-run-kind")
    return module


def is_of_function(run: Run) -> bool:
    """Whether its model was a Python object, which only the process that holds it can ask."""
    return run.kind == "explained" and bool(run.manifest.settings.get("function"))


def model_at_hand(run: Run, seed: int | None = None) -> bool:
    """Whether `predictor_of` has a model to load. It loads none, so a page may ask at every drawing."""
    if run.capabilities.has_model:
        return any(run.model_path(one).exists() for one in (run.finished_seeds[:1] if seed is None else [seed]))
    return run.folder in ATTACHED or (bool(run.capabilities.predictor) and not is_of_function(run))
