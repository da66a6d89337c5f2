"""Finding the rows of one table in another, where they share no permanent id."""

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.provenance import ABSENT


def match_on(earlier: pd.DataFrame, later: pd.DataFrame, *attempts: list[str]) -> np.ndarray:
    """For each row of `later`, the position of its row in `earlier`, or `ABSENT`.

    Each attempt names the columns that must be equal, and pairs what the attempts before it left. Rows that are equal
    in them pair off in order. A missing value equals nothing.
    """
    matched, is_free = np.full(len(later), ABSENT, np.int64), np.ones(len(earlier), bool)
    for columns in attempts:
        ours, theirs = np.flatnonzero(matched == ABSENT), np.flatnonzero(is_free)
        if not (len(ours) and len(theirs)):
            break
        both = pd.concat([later[columns].iloc[ours], earlier[columns].iloc[theirs]], ignore_index=True)
        groups = both.groupby(columns, sort=False).ngroup().fillna(ABSENT).to_numpy(np.int64)
        found = _turns(groups[len(ours) :], len(both)).get_indexer(_turns(groups[: len(ours)], len(both)))
        paired = (found != ABSENT) & (groups[: len(ours)] != ABSENT)
        matched[ours[paired]] = theirs[found[paired]]
        is_free[theirs[found[paired]]] = False
    return matched


def _turns(groups: np.ndarray, most: int) -> pd.Index:
    """One number for a row's group and its turn in it."""
    return pd.Index(groups * most + pd.Series(groups).groupby(groups).cumcount().to_numpy())
