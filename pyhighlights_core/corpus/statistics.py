"""Sizes, lengths and highlight rates, split by split."""

import math

import pandas as pd

from pyhighlights_core.corpus.corpus import Splits

COLUMNS = [
    "split",
    "rows",
    "annotated",
    "tokens_min",
    "tokens_mean",
    "tokens_median",
    "tokens_p95",
    "tokens_max",
    "highlight_rate",
    "highlights_mean",
]


def describe(splits: Splits) -> pd.DataFrame:
    """One row per split. `highlight_rate` pools the annotated rows' tokens, and is NaN if there are none."""
    return pd.DataFrame([_described(name, frame) for name, frame in splits.items()], columns=COLUMNS)


def _described(name: str, frame: pd.DataFrame) -> dict[str, object]:
    lengths = frame["tokens"].map(len).astype("int64")
    highlights = frame["highlights"].dropna() if "highlights" in frame else pd.Series(dtype=object)
    marked, markable = sum(map(sum, highlights)), sum(map(len, highlights))
    return {
        "split": name,
        "rows": len(frame),
        "annotated": len(highlights),
        "tokens_min": lengths.min(),
        "tokens_mean": lengths.mean(),
        "tokens_median": lengths.median(),
        "tokens_p95": lengths.quantile(0.95),
        "tokens_max": lengths.max(),
        "highlight_rate": marked / markable if markable else math.nan,
        "highlights_mean": marked / len(highlights) if len(highlights) else math.nan,
    }
