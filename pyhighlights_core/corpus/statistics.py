"""Sizes, lengths and highlight rates, split by split."""

import math

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, Splits
from pyhighlights_core.corpus.label_sets import label_matrix, label_names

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
    """Descriptive statistics of each split.

    Args:
        splits: Frames by split name, with `tokens` and optionally `highlights`.

    Returns:
        One row per split: `rows`, `annotated` (rows with highlights), the least, mean, median, 95th percentile and
        greatest number of tokens, `highlight_rate` (over the annotated rows' tokens) and `highlights_mean` (per
        annotated row). The last two are NaN if no row is annotated.
    """
    return pd.DataFrame([_split_statistics(name, frame) for name, frame in splits.items()], columns=COLUMNS)


def label_counts(corpus: Corpus, split: str) -> dict[str, int]:
    """How many rows of a split have each of `label_names`. A text with several labels counts for each."""
    counts = label_matrix(corpus, corpus.splits[split]["label"].to_numpy()).sum(axis=0)
    return dict(zip(label_names(corpus), map(int, counts), strict=True))


def _split_statistics(name: str, frame: pd.DataFrame) -> dict[str, object]:
    lengths = frame["tokens"].map(len).astype("int64")
    highlights = frame["highlights"].dropna() if "highlights" in frame else pd.Series(dtype=object)
    highlighted, total = sum(map(sum, highlights)), sum(map(len, highlights))
    return {
        "split": name,
        "rows": len(frame),
        "annotated": len(highlights),
        "tokens_min": lengths.min(),
        "tokens_mean": lengths.mean(),
        "tokens_median": lengths.median(),
        "tokens_p95": lengths.quantile(0.95),
        "tokens_max": lengths.max(),
        "highlight_rate": highlighted / total if total else math.nan,
        "highlights_mean": highlighted / len(highlights) if len(highlights) else math.nan,
    }
