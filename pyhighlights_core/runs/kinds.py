"""The kinds of run, and what each can do. Code asks `run.capabilities`, and not which kind a run is."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["training", "explained", "imported", "zero-shot", "risk", "retrieval"]

ONLY_RESULT = 0
"""Results are stored by seed. A kind that has no seeds stores its one result under this number."""


@dataclass(frozen=True)
class Capabilities:
    job: str | None = None
    """The module whose `execute_run(run)` the worker calls. None if such a run is finished when it is made."""
    predictor: str | None = None
    """The module whose `load_predictor(run, seed)` gives its model as a `Predictor`. None if it has none.

    `explain.predictor.model_at_hand` says whether one run's model can be asked now.
    """
    has_predictions: bool = False
    """A class for each text of a corpus, so that it can be reviewed, compared and sent to Label Studio."""
    has_words: bool = False
    """Its predictions come with selected words."""
    has_signed_scores: bool = False
    """Its model reads the whole text. A word's score is positive for the predicted class, and negative against."""
    has_model: bool = False
    """It trains and stores a select-then-predict model, so it can be repeated and applied to new texts."""
    has_seeds: bool = False
    """Its scores depend on a random seed, so one seed says little."""
    has_report: bool = False
    """The Evaluate page has a section for it."""
    has_occlusion: bool = False
    """The words behind an answer can be found on request, by leaving each out."""


KINDS: dict[Kind, Capabilities] = {
    "training": Capabilities(
        "pyhighlights_core.training.job",
        "pyhighlights_core.training.stored_model",
        has_predictions=True,
        has_words=True,
        has_model=True,
        has_seeds=True,
    ),
    "explained": Capabilities(
        "pyhighlights_core.explain.job",
        "pyhighlights_core.explain.own_model",
        has_predictions=True,
        has_words=True,
        has_signed_scores=True,
    ),
    "imported": Capabilities(has_predictions=True, has_words=True),
    "zero-shot": Capabilities(
        "pyhighlights_core.evaluators.zero_shot.job",
        "pyhighlights_core.evaluators.zero_shot.predictor",
        has_predictions=True,
        has_report=True,
        has_occlusion=True,
    ),
    "risk": Capabilities("pyhighlights_core.evaluators.risk.job", has_report=True),
    "retrieval": Capabilities("pyhighlights_core.evaluators.retrieval.job", has_report=True),
}
UNKNOWN = Capabilities()
