"""Ranking metrics, from ir-measures and under its names."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pyhighlights_core.extras import require

# Title and meaning.
METRICS = {
    "nDCG": ("nDCG", "how near the top {k} come to the best possible order, by grade; 1 is perfect."),
    "AP": ("MAP", "the precision at each relevant document in the top {k}, averaged over all relevant ones."),
    "RR": ("MRR", "1 if the first result is relevant, 1/2 if the second is the first that is, and so on."),
    "P": ("Precision", "the share of the top {k} that is relevant."),
    "R": ("Recall", "the share of the relevant documents that is in the top {k}."),
}


def score_ranking(
    grades: Mapping[str, Mapping[str, int]], ranking: Mapping[str, Sequence[str]], k: int | Sequence[int] = 10
) -> pd.DataFrame:
    """One row for each judged query and one column for each metric. `ranking` lists documents, best first."""
    require("Retrieval", "ir_measures")
    import ir_measures

    cutoffs = [k] if isinstance(k, int) else k
    names = [f"{measure}@{cutoff}" for cutoff in cutoffs for measure in METRICS]
    qrels = {qid: {docid: max(0, int(grade)) for docid, grade in judged.items()} for qid, judged in grades.items()}
    # Ranks in place of scores: the library's back ends break ties in different ways.
    run = {
        qid: {docid: -float(rank) for rank, docid in enumerate(found[: max(cutoffs)])}
        for qid, found in ranking.items()
        if len(found) and qid in qrels
    }
    values = {name: dict.fromkeys(qrels, 0.0) for name in names}
    measures = {ir_measures.parse_measure(name): name for name in names}
    for metric in ir_measures.iter_calc(list(measures), qrels, run):
        values[measures[metric.measure]][metric.query_id] = metric.value
    return pd.DataFrame(values).rename_axis("qid")


def score_frames(grades: pd.DataFrame, ranking: pd.DataFrame, k: Sequence[int]) -> pd.DataFrame:
    """`score_ranking` for a collection's grades and a stored ranking."""
    judged: dict[str, dict[str, int]] = {}
    for qid, docid, grade in zip(*(grades[column].tolist() for column in ("qid", "docid", "grade")), strict=True):
        judged.setdefault(qid, {})[docid] = grade
    return score_ranking(judged, documents_by_query(ranking[ranking["rank"] <= max(k)]), k)


def documents_by_query(ranking: pd.DataFrame, column: str = "docid") -> dict[str, list]:
    found: dict[str, list] = {}
    for qid, value in zip(ranking["qid"].tolist(), ranking[column].tolist(), strict=True):
        found.setdefault(qid, []).append(value)
    return found
