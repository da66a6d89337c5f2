"""Exact top-k. Scores exist for one block of queries and one chunk of documents at a time."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

DOCUMENTS_IN_CHUNK = 4096
_QUERIES_IN_BLOCK = 256
_LOW_HALF = 2**32 - 1

Hits = tuple[np.ndarray, np.ndarray]
"""One query's documents by position, and their scores, best first. Of equal scores the later position is first."""


def exact_search(
    queries: np.ndarray, chunks: Iterable[np.ndarray], depths: Sequence[int], similarity: str
) -> list[Hits]:
    """For each query, as many of the best documents as its depth asks for."""
    blocks = [slice(start, start + _QUERIES_IN_BLOCK) for start in range(0, len(queries), _QUERIES_IN_BLOCK)]
    best = [np.empty((len(queries[block]), 0), np.int64) for block in blocks]
    seen = 0
    for chunk in chunks:
        for number, block in enumerate(blocks):
            keys = _keys(_scores(queries[block], chunk, similarity), np.arange(seen, seen + len(chunk)))
            best[number] = _largest(np.hstack([best[number], keys]), max(depths[block]))
        seen += len(chunk)
    rows: Iterator[np.ndarray] = (keys for block in best for keys in block)
    return [_hits(_largest(keys, depth)) for keys, depth in zip(rows, depths, strict=True)]


def top_k(scores: np.ndarray, positions: np.ndarray, depth: int) -> Hits:
    return _hits(_largest(_keys(scores, positions), depth))


def _scores(queries: np.ndarray, documents: np.ndarray, similarity: str) -> np.ndarray:
    if similarity in ("cosine", "dot"):
        return queries @ documents.T
    from scipy.spatial.distance import cdist

    return -cdist(queries, documents, "cityblock" if similarity == "manhattan" else "euclidean")


def _keys(scores: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Score and position in one integer, so that ties fall the same way however the documents are chunked."""
    # Adding zero turns -0.0 into 0.0.
    bits = (scores.astype(np.float32, copy=False) + np.float32(0)).view(np.int32)
    return _sortable_bits(bits).astype(np.int64) << 32 | positions


def _sortable_bits(bits: np.ndarray) -> np.ndarray:
    """A float's bits as an integer that sorts as the float does, and back."""
    return bits ^ (bits >> 31 & 0x7FFFFFFF)


def _largest(keys: np.ndarray, depth: int) -> np.ndarray:
    # Copied, or the few that are kept would hold on to all the others.
    return np.partition(keys, -depth)[..., -depth:].copy() if keys.shape[-1] > depth else keys


def _hits(keys: np.ndarray) -> Hits:
    keys = np.sort(keys)[::-1]
    return keys & _LOW_HALF, _sortable_bits((keys >> 32).astype(np.int32)).view(np.float32)
