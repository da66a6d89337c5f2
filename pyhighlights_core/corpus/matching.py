"""Finding the rows of one table in another, where they share no permanent id."""

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.provenance import ABSENT


def match_on(
    earlier: pd.DataFrame, later: pd.DataFrame, *attempts: list[str], spare: np.ndarray | None = None
) -> np.ndarray:
    """For each row of `later`, the position of its row in `earlier`, or `ABSENT`.

    Each attempt names the columns that must be equal, and pairs what the attempts before it left. Rows that are equal
    in them pair off in order. A missing value equals nothing. Where `earlier` has more of them than `later`, those
    that `spare` marks are the first to be left over.
    """
    matched, is_free = np.full(len(later), ABSENT, np.int64), np.ones(len(earlier), bool)
    for columns in attempts:
        ours, theirs = np.flatnonzero(matched == ABSENT), np.flatnonzero(is_free)
        if not (len(ours) and len(theirs)):
            break
        both = pd.concat([later[columns].iloc[ours], earlier[columns].iloc[theirs]], ignore_index=True)
        groups = both.groupby(columns, sort=False).ngroup().fillna(ABSENT).to_numpy(np.int64)
        wanted, offered = groups[: len(ours)], groups[len(ours) :]
        if spare is not None:
            surplus = np.bincount(offered + 1, minlength=len(both) + 1) - np.bincount(
                wanted + 1, minlength=len(both) + 1
            )
            marked = np.flatnonzero(spare[theirs])
            offered = offered.copy()
            offered[marked[_turn(offered[marked]) < surplus[offered[marked] + 1]]] = ABSENT
        found = pd.Index(offered * len(both) + _turn(offered)).get_indexer(pd.Index(wanted * len(both) + _turn(wanted)))
        paired = (found != ABSENT) & (wanted != ABSENT)
        matched[ours[paired]] = theirs[found[paired]]
        is_free[theirs[found[paired]]] = False
    return matched


def _turn(groups: np.ndarray) -> np.ndarray:
    """How many rows of its group come before each."""
    return pd.Series(groups).groupby(groups).cumcount().to_numpy()
