"""Permute the labels for the permutation test, freely or by groups of dependent rows."""

from collections.abc import Iterator

import numpy as np

_BATCH = 33
_SMALL_BLOCK = 8


def label_permutations(labels: np.ndarray, count: int, seed: int) -> Iterator[np.ndarray]:
    """`count` permutations of `labels`, a few at a time, for rows that are all independent."""
    random = np.random.default_rng(seed)
    for done in range(0, count, _BATCH):
        batch = np.tile(labels, (min(_BATCH, count - done), 1))
        yield random.permuted(batch, axis=1, out=batch).astype(np.min_scalar_type(labels.max()))


def block_permutations(labels: np.ndarray, blocks: np.ndarray, count: int, seed: int) -> Iterator[np.ndarray]:
    """`count` permutations of `labels`, a few at a time. Rows with one value in `blocks` are one group or template.

    Each block takes the labels of another, in a new order. So an author who only ever wrote one class
    still does after the permutation, and that author's pet words predict a class just as well by chance.
    """
    random = np.random.default_rng(seed)
    labels = labels.astype(np.min_scalar_type(labels.max()))
    _, first, block, sizes = np.unique(blocks, return_index=True, return_inverse=True, return_counts=True)
    mixed = np.bincount(block, labels != labels[first][block]) > 0
    # Small blocks of one class trade that class freely, as single rows do. Others trade with blocks of
    # about their size, since a few labels stretched over many rows would be less mixed than the real ones.
    free = ~mixed & (sizes < _SMALL_BLOCK)
    free_rows, other_rows = np.flatnonzero(free[block]), np.flatnonzero(~free[block])
    free_labels, free_block = labels[first[free]], (np.cumsum(free) - 1)[block[free_rows]]

    other_rows = other_rows[np.argsort(block[other_rows], kind="stable")]
    other_block, sizes = (np.cumsum(~free) - 1)[block[other_rows]], sizes[~free]
    starts, size_class = np.cumsum(sizes) - sizes, np.log2(sizes).astype(int)
    place, by_size = np.arange(len(other_rows)) - starts[other_block], np.argsort(size_class, kind="stable")
    other_labels, donors = labels[other_rows], np.empty(len(sizes), int)

    for done in range(0, count, _BATCH):
        batch = np.empty((min(_BATCH, count - done), len(labels)), labels.dtype)
        for shuffled in batch:
            shuffled[free_rows] = free_labels[random.permutation(len(free_labels))][free_block]
            if not len(other_rows):
                continue
            donors[by_size] = np.argsort(size_class + random.random(len(sizes)))
            reordered = other_labels[np.argsort(other_block + random.random(len(other_rows)))]
            donor = donors[other_block]
            shuffled[other_rows] = reordered[starts[donor] + place % sizes[donor]]
        yield batch
