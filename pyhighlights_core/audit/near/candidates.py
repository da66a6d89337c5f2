"""Pairs worth comparing: texts that share many runs of words. The work per text is bounded."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from pyhighlights_core.audit.near.similarity import Wordings
from pyhighlights_core.audit.words import as_array, run_hashes

# A run that more than CROWD texts hold would cost their number squared. It leads only to its first few
# holders in each split, which is enough for a template, and a longer run from the same place tells the crowd apart.
RUN_SIZES = (3, 5, 8, 13)
CROWD, HOLDERS, CROWDED_WEIGHT = 32, 4, 0.05
CANDIDATES = 8
_BLOCK = 100_000


def _sorted_runs(symbols: np.ndarray, positions: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """`positions` ordered so that equal runs are neighbours, and whether each starts a new run."""
    # The position rides in the hash's low bits: a plain sort is several times faster than argsort.
    low = np.uint64(2 ** len(symbols).bit_length() - 1)
    packed = run_hashes(symbols, positions, size)
    packed &= ~low
    packed |= positions.view(np.uint32)
    packed.sort()
    return (packed & low).astype(np.int32), np.append(True, (packed[1:] ^ packed[:-1]) > low)


class _Runs:
    """Which texts hold which runs, leaving out the runs that only one text holds."""

    def __init__(self, wordings: Wordings) -> None:
        symbols, starts = as_array(wordings.texts.tolist())
        total = len(wordings.texts)
        owner = np.repeat(np.arange(total, dtype=np.int32), wordings.lengths)
        ends = starts[1:].astype(np.int32)
        positions = np.arange(len(symbols), dtype=np.int32)
        blocks: list[sparse.csr_matrix] = []
        for size in RUN_SIZES:
            positions = positions[positions + size <= ends[owner[positions]]]
            if not len(positions):
                break
            positions, new = _sorted_runs(symbols, positions, size)
            texts = owner[positions]
            once = new | np.append(True, texts[1:] != texts[:-1])
            positions, texts = positions[once], texts[once]
            holders = np.diff(np.flatnonzero(np.append(new[once], True)))
            crowded = np.repeat(holders > CROWD, holders)
            if not blocks:
                self.distinct = np.bincount(texts, minlength=total)
                self.crowded = np.bincount(texts[crowded], minlength=total)
            shared = np.repeat(holders > 1, holders)
            weights = np.where(crowded[shared], np.float32(CROWDED_WEIGHT), np.float32(1))
            bounds = np.append(0, holders[holders > 1].cumsum()).astype(np.int32)
            blocks.append(sparse.csr_matrix((weights, texts[shared], bounds), (len(bounds) - 1, total)))
            positions = np.sort(positions[crowded])
        bits = np.uint64(1) << (symbols % 64).astype(np.uint8)
        self.sketches = np.bitwise_or.reduceat(bits, starts[:-1])
        """One of 64 bits for each word of a text."""
        self.holders = sparse.vstack(blocks, format="csr")
        """Runs by texts."""

    def leading_to(self, members: np.ndarray) -> sparse.csr_matrix:
        """`holders` cut down to the texts marked in `members`, and to the first few of a crowd."""
        entries = np.flatnonzero(members[self.holders.indices])
        starts = np.searchsorted(entries, self.holders.indptr)
        sizes = np.diff(starts)
        sizes = np.where(np.diff(self.holders.indptr) > CROWD, np.minimum(sizes, HOLDERS), sizes)
        bounds = np.append(0, sizes.cumsum())
        texts = self.holders.indices[entries[np.arange(bounds[-1]) + np.repeat(starts[:-1] - bounds[:-1], sizes)]]
        # Of two texts that share as much, the shorter is the more alike.
        weights = 1 + 1 / self.distinct[texts].astype(np.float32) / 8
        return sparse.csr_matrix((weights, texts, bounds.astype(np.int32)), self.holders.shape)


def candidates(
    wordings: Wordings, splits: Sequence[np.ndarray], threshold: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of pairs, the lower number first: each text with its likeliest twins in each split.

    `wordings` come shortest first, and `splits` mark the texts that each split holds.
    """
    total = len(wordings.texts)
    if total < 2:
        return
    runs = _Runs(wordings)
    if not runs.holders.nnz:
        return
    targets = [runs.leading_to(members) for members in splits]
    queries = runs.holders.T.tocsr()
    # Two cheap bounds spare most comparisons: a twin lacks few of the shorter text's words, and few of its runs.
    most_edits = ((1 - threshold) * wordings.lengths + 1e-6).astype(np.int32)
    fewest_runs = runs.distinct - RUN_SIZES[0] * (most_edits + 1)
    for start in range(0, total, _BLOCK):
        pairs = []
        for target in targets:
            best = sp_matmul_topn(queries[start : start + _BLOCK], target, top_n=CANDIDATES).tocoo()
            text = best.row.astype(np.int64) + start
            low, high = np.minimum(text, best.col), np.maximum(text, best.col)
            lacking = np.bitwise_count(runs.sketches[low] & ~runs.sketches[high])
            hopeful = np.flatnonzero((low != high) & (lacking <= most_edits[low]))
            hopeful = hopeful[best.data[hopeful] + runs.crowded[text[hopeful]] >= fewest_runs[low[hopeful]]]
            pairs.append(low[hopeful] * total + high[hopeful])
        ordered = np.sort(np.concatenate(pairs))
        yield np.divmod(ordered[np.diff(ordered, prepend=-1) != 0], total)
