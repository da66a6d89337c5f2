"""Batches of a bounded number of tokens."""

from collections.abc import Iterable, Iterator, Sequence


def within_budget(order: Iterable[int], lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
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


def longest_first(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Alike in length, so that little is padding, and a lack of memory shows at once."""
    return within_budget(sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True), lengths, budget)
