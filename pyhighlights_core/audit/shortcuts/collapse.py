"""Merge redundant n-grams into one finding."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from pyhighlights_core.audit.shortcuts.sample import Sample
from pyhighlights_core.audit.shortcuts.statistics import g_statistic

_SAME_ROWS = 0.7


def collapse(
    matrix: sparse.csr_array,
    phrases: list[list[int]],
    whole: Callable[[int], list[int]],
    classes: np.ndarray,
    sample: Sample,
    critical_g: float,
    most: int,
    suspect: np.ndarray,
) -> tuple[dict[int, list[int]], bool]:
    """Leading columns of `matrix`, each with the later ones that add nothing to it, and whether suspects were left.

    After `most` leaders, as many again may come from the mask `suspect`.

    Columns come strongest first. One joins a leader of its class if they fire on nearly the same rows, or if it
    shares a word with the leader's `whole` phrase and tells little more, either among the leader's rows or beyond.
    """
    by_column = matrix.tocsc()
    rows, sizes = sample.scanned, sample.sizes
    support = np.diff(by_column.indptr)
    holders = np.split(by_column.indices, by_column.indptr[1:-1])
    hits = np.array([np.count_nonzero(sample.has(label, held)) for held, label in zip(holders, classes, strict=True)])
    g = g_statistic(hits, support, sizes[classes], rows)
    width = max(map(len, phrases))
    words = np.array([(phrase * width)[:width] for phrase in phrases])
    waiting, leaders = np.ones(len(phrases), bool), dict[int, list[int]]()
    while len(leaders) < 2 * most and (eligible := waiting & (suspect | (len(leaders) < most))).any():
        leader = int(eligible.argmax())
        waiting[leader] = False
        label, held = classes[leader], holders[leader]
        peers = np.flatnonzero(waiting & (classes == label))
        met = matrix[held]
        in_class = np.repeat(sample.has(label, held), np.diff(met.indptr))
        both, both_hits = (np.bincount(met.indices, weights, len(phrases))[peers] for weights in (None, in_class))
        same_rows = both >= _SAME_ROWS * (support[peers] + support[leader] - both)
        left = g_statistic(
            hits[peers] - both_hits, support[peers] - both, sizes[label] - hits[leader], rows - len(held)
        )
        # "at any time" says far more than "any", though it has no row beyond it.
        among = g_statistic(both_hits, both, hits[leader], len(held))
        adds_little = (left < np.minimum(critical_g, g[peers] / 2)) & (among < np.maximum(critical_g, g[peers] / 4))
        joining = peers[same_rows | (adds_little & (words[peers, :, None] == whole(leader)).any(axis=(1, 2)))]
        waiting[joining] = False
        leaders[leader] = joining.tolist()
    return leaders, bool((waiting & suspect).any())
