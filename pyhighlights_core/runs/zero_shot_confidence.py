"""The confidence of zero-shot runs that earlier releases stored."""

from pathlib import Path

import numpy as np
import pandas as pd

from pyhighlights_core.io.corpus_folder import read_frame

LOGITS_FILE = "logits.parquet"


def with_own_scores(predictions: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """For classes that are scored one by one. They stored the best class's share of the odds, in place of its score."""
    if "probabilities" not in predictions or not (folder / LOGITS_FILE).exists():
        return predictions
    some = predictions.head(100)
    if not np.allclose(some["confidence"], some["probabilities"].map(max)):
        return predictions
    logits = read_frame(folder / LOGITS_FILE)
    best = (logits["entailment"].astype(float) - logits["contradiction"]).groupby(logits["sample_id"]).max()
    return predictions.assign(confidence=np.exp(-np.logaddexp(0, -predictions["sample_id"].map(best))))
