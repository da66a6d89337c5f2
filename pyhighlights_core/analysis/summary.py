"""A run's results in words and as a table, for the page and the command line alike."""

from typing import Any

import pandas as pd

from pyhighlights_core.analysis.predictions import outcomes
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count

METRICS = {
    "f1": ("F1", "How well the classes are predicted, from 0 to 1, with rare and common classes counting alike."),
    "accuracy": ("Accuracy", "The share of texts that get the right class."),
    "highlight_f1": ("Highlight F1", "How well the selected words match the gold words, from 0 to 1."),
    "selection_rate": ("Words kept", "The share of a text that the selector keeps, and so all the predictor reads."),
}
_BASELINES = {"whole_text": "Simple model, whole text", "random_words": "This model, random words"}


def score_table(run: Run) -> pd.DataFrame:
    """Test scores of the run and its baselines as text: the mean, with ± std over several seeds."""
    rows = {"This model": run.metrics()["test"]} | {_BASELINES[name]: row for name, row in run.baselines().items()}
    return pd.DataFrame(
        {"On the test split": name} | {title: _cell(metric, row.get(metric)) for metric, (title, _) in METRICS.items()}
        for name, row in rows.items()
    )


def _cell(metric: str, spread: dict[str, Any] | None) -> str:
    if spread is None or spread["mean"] is None:
        return "-"
    style = ".0%" if metric == "selection_rate" else ".3f"
    return " ± ".join(format(spread[part], style) for part in ("mean", "std") if spread[part] is not None)


def headline(run: Run) -> str:
    means = {metric: spread["mean"] for metric, spread in run.metrics()["test"].items()}
    finished, planned = len(run.finished_seeds), len(run.seeds)
    seeds = count(finished, "seed") if finished == planned else f"the {finished} of {planned} seeds that finished"
    subject = "The model" if planned == 1 else f"Averaged over {seeds}, the model"
    reads = f"{subject} reads {means.get('selection_rate') or 0:.0%} of the words"
    if means.get("accuracy") is None:
        return f"{reads}. The test texts have no labels, so its answers cannot be scored."
    sentence = f"{reads} and gets {means['accuracy']:.1%} of the test texts right (F1 {means['f1']:.3f})."
    if means.get("highlight_f1") is None:
        return sentence
    return f"{sentence} Its words match the gold words with a highlight F1 of {means['highlight_f1']:.2f}."


def tally(predictions: pd.DataFrame) -> str:
    """'25 texts: 13 right, 12 wrong'."""
    judged = outcomes(predictions).fillna("without a label").value_counts()
    parts = [f"{judged[kind]:,} {kind}" for kind in ("right", "wrong", "without a label") if kind in judged]
    return ": ".join(filter(None, [count(len(predictions), "text"), ", ".join(parts)]))
