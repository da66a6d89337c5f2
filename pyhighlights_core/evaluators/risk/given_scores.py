"""Scores that were made elsewhere and come as a column."""

from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk import cells
from pyhighlights_core.evaluators.risk.cells import to_numbers, to_numbers_strict
from pyhighlights_core.evaluators.risk.outcomes import binary_labels, classes_in
from pyhighlights_core.evaluators.risk.settings import parse_decision
from pyhighlights_core.evaluators.risk.tables import AnyTable, open_table, reading_notes
from pyhighlights_core.io import names
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.results.calibration import Calibration, score_rows
from pyhighlights_core.wording import count, quoted


def measure_scores(
    table: AnyTable, scores: str, label: str, group: str = "", positive: str = "", **settings: Any
) -> Calibration:
    """Measure the calibration of a table's column of scores, on every row that has a label.

    Args:
        table: A path, a frame or a corpus.
        scores: The column of probabilities. A row without one lowers the coverage.
        label: The column that says what came true.
        group: A column whose groups are compared.
        positive: The label that a score is the probability of. With two labels it is inferred.
        **settings: `threshold`, `false_positive_cost`, `false_negative_cost` and `smallest_group`.

    Returns:
        A `Calibration`, with `metrics`, `intervals` and `notes`.

    Raises:
        InputError: A column is missing, a score is no probability, a setting is invalid, or there is one class only.
    """
    decision = parse_decision(settings, "For scores made elsewhere")
    source = open_table(table, label, scores)
    scores, label = cells.require_column(source, scores, "scores"), cells.require_column(source, label, "label")
    if scores == label:
        raise InputError(
            f"{quoted(label)} is named as both the scores and the label.",
            Hint("Choose two columns.", "label"),
            code="column-conflict",
        )
    values, _ = to_numbers_strict(source, scores, "A score is a probability between 0 and 1, or an empty cell.", ".")
    if outside := np.flatnonzero((values < 0) | (values > 1)).tolist():
        percentages = values.min() >= 0 and 2 < values.max() <= 100
        advice = "If these are percentages, divide them by 100." if percentages else "Give probabilities, not logits."
        problem = f"the score {values[outside[0]]:.10g} in {quoted(scores)} is outside the range 0 to 1. {advice}"
        raise cells.cell_error(source, outside, problem, "invalid-score")
    notes = reading_notes(source)
    labels, outcome = binary_labels(source, label, positive, None, notes)
    kept = labels.notna()
    if labels[values.notna()].nunique() < 2:
        raise InputError(
            f"The rows of {source.name} that have a score in {quoted(scores)} hold only one class, or none. "
            "Calibration needs rows of both classes.",
            code="too-few-classes",
        )
    if unscored := np.flatnonzero(kept & values.isna()).tolist():
        notes.append(
            Note(
                f"No score in {count(len(unscored), 'row')} (first: {source.where(unscored[0])}).", code="unscored-rows"
            )
        )
    groups = (
        cells.normalize_spelling(cells.column_texts(source, cells.require_column(source, group, "groups")))[kept]
        if group
        else None
    )
    threshold = decision.threshold_by_costs if decision.threshold is None else decision.threshold
    rows = score_rows(labels[kept].astype(int), values[kept], groups)
    return Calibration(rows, threshold, outcome, decision.smallest_group, tuple(notes))


def likely_columns(source: Source) -> tuple[str | None, str | None]:
    """For a form to start from: the first column of fractions, and the last other one with two values."""
    sample = {
        title: pd.Series(map(as_text, column), dtype="str").str.strip() for title, column in source.sample.items()
    }
    values = {title: to_numbers(column).dropna() for title, column in sample.items()}
    scores = next((title for title, it in values.items() if it.between(0, 1).all() and (it % 1).any()), None)
    pairs = [title for title, column in sample.items() if title != scores and len(classes_in(column)) == 2]
    usual = [title for title in pairs if names.key(title) in (*names.USUAL["label"], "y", "y_true", "outcome")]
    return scores, next(reversed(usual or pairs), None)
