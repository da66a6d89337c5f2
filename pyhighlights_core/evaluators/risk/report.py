"""A finished run's scores, measured, beside its baselines."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyhighlights_core.evaluators.risk.settings import METHODS, RiskSettings
from pyhighlights_core.io.corpus_folder import read_frame
from pyhighlights_core.models.pretrained import short_name
from pyhighlights_core.results.calibration import Calibration
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count

SCORES_FILE = "scores.parquet"
BASELINES = {
    "recalibrated": "This model, recalibrated",
    "logistic_regression": "Logistic regression",
    "gradient_boosting": "Gradient boosting",
}


@dataclass(frozen=True, eq=False)
class RiskReport:
    calibration: Calibration
    baselines: Mapping[str, Calibration]
    """Each on the test rows that the model scored."""
    scores: pd.DataFrame
    """Every row asked about: `split`, `place`, `label`, `score`, `failure`, `answer`, and each baseline's score."""

    @property
    def by_title(self) -> dict[str, Calibration]:
        return {"This model": self.calibration} | {BASELINES[name]: each for name, each in self.baselines.items()}

    def to_dict(self) -> dict[str, Any]:
        failures = self.scores.loc[(self.scores["split"] == "test") & (self.scores["failure"] != ""), "failure"]
        baselines = {name: {"metrics": it.metrics, "intervals": it.intervals} for name, it in self.baselines.items()}
        return self.calibration.to_dict() | {"failed": failures.value_counts().to_dict(), "baselines": baselines}


def run_title(run: Run) -> str:
    """Its name and time, with what tells it from other runs on the same table."""
    settings = run.manifest.settings
    shots, rows = settings.get("shots"), settings.get("rows")
    setup = [
        short_name(run.manifest.model),
        METHODS[settings.get("method", "choice")][0].lower(),
        *([count(shots, "example")] if shots else []),
        *([f"up to {count(rows, 'row')}"] if rows else []),
    ]
    return f"{run.title} · {', '.join(setup)}"


def risk_report(run: Run) -> RiskReport:
    """Measure a finished risk run beside its baselines.

    Args:
        run: From `plan_risk(...).start()`.

    Returns:
        A `RiskReport`: the model's `calibration`, the same for each of its `baselines`, and every row's `scores`.

    Raises:
        InputError: The run is of another kind, or has not finished.
    """
    run.require_scores("risk")
    return build_report(run, read_frame(run.folder / SCORES_FILE), run.metrics()["test"]["threshold"]["mean"])


def build_report(run: Run, scores: pd.DataFrame, threshold: float) -> RiskReport:
    settings, outcome = RiskSettings(**run.manifest.settings), run.manifest.inputs["outcome"]
    test = scores[scores["split"] == "test"]
    rows = test[[column for column in ("label", "score", "group") if column in test]]
    # The baselines' scores are calibrated, so the costs alone place their threshold.
    plain = settings.threshold_by_costs if settings.threshold is None else settings.threshold
    return RiskReport(
        Calibration(rows, threshold, outcome, settings.smallest_group, (*run.warnings(), *run.notes)),
        {
            name: Calibration(rows.assign(score=test[name]), plain, outcome, settings.smallest_group)
            for name in BASELINES
            if name in test
        },
        scores,
    )
