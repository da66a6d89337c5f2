"""A run's scores on the texts that leaked from training, beside those on the clean ones."""

from collections.abc import Sequence

import pandas as pd

from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.leakage import check_leakage
from pyhighlights_core.audit.near.check import NearSettings, check_near_duplicates
from pyhighlights_core.audit.overlap import Overlap
from pyhighlights_core.corpus.corpus import Corpus, labelled
from pyhighlights_core.metrics.scores import all_scores
from pyhighlights_core.results.columns import mean_and_std, title
from pyhighlights_core.results.entries import by_metric
from pyhighlights_core.results.shortcuts import accuracy, small_sample_caveat
from pyhighlights_core.wording import count, listing

CLEAN = "Clean"


def leaked_texts(corpus: Corpus, split: str) -> dict[int, str]:
    """By sample id, how a text of `split` is found in training: the rows that the audit counts as leaked."""
    if split == "train" or "train" not in corpus.splits:
        return {}
    found: dict[str, Sequence[Overlap]] = {
        "Near-duplicate in training": check_near_duplicates(corpus, NearSettings()).overlaps,
        "Copy in training": check_leakage(corpus).overlaps,
    }
    return {
        sample_id: kind
        for kind, overlaps in found.items()
        for overlap in overlaps
        if (overlap.left, overlap.right) == ("train", split)
        for sample_id in index_of(corpus).sample_ids[overlap.rows].tolist()
    }


def leak_scores(predictions: pd.DataFrame, leaked: dict[int, str]) -> pd.DataFrame:
    """For the clean texts and each kind of leaked ones: their number, and each metric's values by seed."""
    rows = labelled(predictions)
    kinds = rows["sample_id"].map(lambda sample_id: leaked.get(sample_id, CLEAN))
    return pd.DataFrame(
        {"kind": kind, "texts": part["sample_id"].nunique()}
        | by_metric([all_scores(seed) for _, seed in part.groupby("seed", sort=False)])
        for kind, part in rows.groupby(kinds)
    )


def leak_table(scores: pd.DataFrame) -> pd.DataFrame:
    metrics = [name for name in ("accuracy", "f1", "highlight_f1") if any(map(any, scores[name]))] or ["accuracy"]
    cells = {title(name): [mean_and_std(name, values) for values in scores[name]] for name in metrics}
    return pd.DataFrame({"Kind of text": scores["kind"], "Texts": scores["texts"].map("{:,}".format), **cells})


def leak_sentence(predictions: pd.DataFrame, leaked: dict[int, str]) -> str:
    rows = labelled(predictions)
    is_leaked = rows["sample_id"].isin(leaked)
    if not is_leaked.any():
        return "None of these texts has a copy or a near-duplicate in training, so no score rests on memory."
    parts = [(rows[is_leaked], "leaked text"), (rows[~is_leaked], "clean text")]
    shares = [
        f"{accuracy(part):.0%} of {count(part['sample_id'].nunique(), noun)}" for part, noun in parts if len(part)
    ]
    return f"It is right on {listing(shares)}.{small_sample_caveat(rows.loc[is_leaked, 'sample_id'].nunique())}"
