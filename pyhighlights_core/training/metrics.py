"""Scores of a frame of predictions. None is a score that the frame cannot give."""

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from pyhighlights_core.corpus.corpus import labelled


def class_scores(predictions: pd.DataFrame) -> dict[str, float | None]:
    """Macro F1 over the classes that occur as a label or as a prediction, and accuracy."""
    rows = labelled(predictions)
    if rows.empty:
        return {"f1": None, "accuracy": None}
    return {
        "f1": float(f1_score(rows["label"], rows["predicted"], average="macro", zero_division=0)),
        "accuracy": float((rows["label"] == rows["predicted"]).mean()),
    }


def highlight_f1(predictions: pd.DataFrame) -> float | None:
    """Pooled over the words of every annotated text. An all-zero annotation counts; a missing one does not."""
    hits = chosen = gold = 0
    for marks, selected in zip(predictions["highlights"], predictions["selected"], strict=True):
        if marks is not None:
            hits += sum(marks[position] for position in selected)
            chosen += len(selected)
            gold += sum(marks)
    return 2 * hits / (chosen + gold) if chosen + gold else None


def selection_rate(predictions: pd.DataFrame) -> float | None:
    """Each text's share of selected words, averaged, so that a long text weighs no more than a short one."""
    pairs = zip(predictions["selected"], predictions["tokens"], strict=True)
    rates = [len(selected) / len(tokens) for selected, tokens in pairs if tokens]
    return float(np.mean(rates)) if rates else None


def all_scores(predictions: pd.DataFrame) -> dict[str, float | None]:
    return {
        **class_scores(predictions),
        "highlight_f1": highlight_f1(predictions),
        "selection_rate": selection_rate(predictions),
    }
