"""Batches of a bounded number of tokens."""

from collections.abc import Iterable, Iterator, Sequence

# On a CPU, large enough for efficient matrix products and small enough to stay in the processor's cache.
TOKENS_PER_BATCH = {"cpu": 1024, "mps": 8192, "cuda": 16384}


def batch_by_tokens(order: Iterable[int], lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """`order` cut into batches that hold at most `budget` tokens once padded. A longer one goes alone."""
    batch: list[int] = []
    longest = 0
    for position in order:
        longest = max(longest, lengths[position])
        if batch and (len(batch) + 1) * longest > budget:
            yield batch
            batch, longest = [], lengths[position]
        batch.append(position)
    if batch:
        yield batch


def batch_by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Sorted by length to minimise padding, longest first so that a lack of memory shows at once."""
    return batch_by_tokens(sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True), lengths, budget)
