"""How far a run's seeds agree with each other, and its predictions with the labels."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import labelled
from pyhighlights_core.wording import count, quoted

_TITLES = {"same_class": "Same class", "word_overlap": "Same words", "chance_overlap": "Same words by chance"}
_LOW_OVERLAP = 0.5


def seed_agreement(predictions: pd.DataFrame) -> pd.DataFrame:
    """For each two seeds: the share of texts given the `same_class`, and the F1 of one's words against the other's.

    `chance_overlap` is that F1 for as many words of each text, drawn at random.
    """
    seeds = dict(iter(predictions.groupby("seed", sort=False)))
    rows = []
    for first, second in combinations(seeds, 2):
        both = seeds[first].merge(seeds[second][["sample_id", "predicted", "selected"]], on="sample_id")
        shared = sum(
            len(set(one) & set(other)) for one, other in zip(both["selected_x"], both["selected_y"], strict=True)
        )
        one, other, lengths = (both[column].map(len) for column in ("selected_x", "selected_y", "tokens"))
        half = (one.sum() + other.sum()) / 2 or np.nan
        same = (both["predicted_x"] == both["predicted_y"]).mean()
        rows.append([first, second, same, shared / half, (one * other / lengths.clip(lower=1)).sum() / half])
    return pd.DataFrame(rows, columns=["first", "second", *_TITLES])


def agreement_sentence(agreement: pd.DataFrame) -> str:
    same, overlap, chance = agreement[list(_TITLES)].mean()
    sentence = f"Two seeds give the same class to {same:.0%} of the texts."
    if pd.isna(overlap):
        return sentence
    sentence += f" They share {overlap:.0%} of their selected words, where chance would give {chance:.0%}."
    if overlap < _LOW_OVERLAP:
        sentence += " So read one seed's words as one explanation among several."
    return sentence


def agreement_table(agreement: pd.DataFrame) -> pd.DataFrame:
    table = agreement[list(_TITLES)].map("{:.0%}".format, na_action="ignore").dropna(axis=1).rename(columns=_TITLES)
    table.insert(0, "Seeds", [f"{row.first} and {row.second}" for row in agreement.itertuples()])
    return table


def confusion(predictions: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """The number of labelled texts for each label (a row) and prediction (a column)."""
    rows = labelled(predictions)
    rows, size = rows[rows["predicted"] >= 0], len(classes)
    cells = np.bincount((rows["label"] * size + rows["predicted"]).to_numpy(np.int64), minlength=size**2)
    return pd.DataFrame(cells.reshape(size, size), index=list(classes), columns=list(classes))


def _mistakes(matrix: pd.DataFrame) -> pd.Series:
    """The cells off the diagonal that hold anything, largest first."""
    cells = matrix.mask(np.eye(len(matrix), dtype=bool), 0).stack()
    return cells[cells > 0].sort_values(ascending=False, kind="stable")


def most_confused(matrix: pd.DataFrame, most: int) -> list[str]:
    """The classes of the commonest mistakes, for a matrix too large to draw whole."""
    ranked = dict.fromkeys([*(name for pair in _mistakes(matrix).index[: most**2] for name in pair), *matrix.index])
    return list(ranked)[:most]


def confusion_sentence(matrix: pd.DataFrame) -> str:
    mistakes, texts = _mistakes(matrix), count(int(matrix.to_numpy().sum()), "labelled text")
    if mistakes.empty:
        return f"It makes no mistake on {texts}."
    label, predicted = mistakes.index[0]
    return (
        f"It gets {mistakes.sum():,} of {texts} wrong. "
        f"Most often it takes {quoted(label)} for {quoted(predicted)} ({count(mistakes.iloc[0], 'text')})."
    )
