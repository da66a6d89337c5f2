"""Short texts that differ by one typo, which a count of shared words cannot tell from another word."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import OSA, Prefix

# One letter turns many a short word into another: "now" and "not", "good" and "food".
MIN_LETTERS, SHORTEST_WORD = 8, 5
_NEIGHBOURS = 4


def typo_similarity(first: str, second: str) -> float:
    """For two texts from `words.normalize_words`: the share of letters that agree if a typo parts them, else 0."""
    short, long = sorted((first, second), key=len)
    if len(short) < MIN_LETTERS or OSA.distance(short, long, score_cutoff=1) != 1:
        return 0.0
    place = Prefix.similarity(short, long)
    before, after = long[:place].rpartition(" ")[2], long[place:].partition(" ")[0]
    word = before + after
    swapped = sorted(short) == sorted(long)
    spaced = len(short) < len(long) and long[place] == " "
    # Few typos hit a word's first letter, and a word with a digit is a name or a code.
    misspelt = bool(before) and (swapped or len(word) >= SHORTEST_WORD)
    coded = any(map(str.isdigit, word + short[place : place + 1]))
    return 1 - 1 / len(long) if (spaced or misspelt) and not coded else 0.0


def find_typos(texts: Sequence[str]) -> Iterator[tuple[int, int, float]]:
    """Pairs of positions in `texts`, with their similarity."""
    by_length: dict[int, list[int]] = defaultdict(list)
    for position, text in enumerate(texts):
        if len(text) >= MIN_LETTERS:
            by_length[len(text)].append(position)
    for length, positions in by_length.items():
        for first, second in _candidates(texts, positions, by_length.get(length - 1, [])):
            if similarity := typo_similarity(texts[first], texts[second]):
                yield first, second, similarity


def _candidates(texts: Sequence[str], long: list[int], short: list[int]) -> list[list[int]]:
    """Texts one edit apart become equal once a letter is left out of the longer, or out of both."""
    length = len(texts[long[0]])
    weights = np.random.default_rng(0).integers(2**64, size=length - 1, dtype=np.uint64)

    def codes(positions: list[int], width: int) -> np.ndarray:
        return np.array([texts[position] for position in positions], f"U{width}").view(np.uint32).reshape(-1, width)

    characters = codes(long, length)
    hashes = np.zeros(characters.shape, np.uint64)
    hashes[:, 1:] = (characters[:, :-1] * weights).cumsum(axis=1)
    hashes[:, :-1] += (characters[:, 1:] * weights)[:, ::-1].cumsum(axis=1)[:, ::-1]
    hashes = np.append(codes(short, length - 1) @ weights, hashes)
    order = np.argsort(hashes, kind="stable")
    hashes, owners = hashes[order], np.append(np.array(short, np.int64), np.repeat(long, length))[order]
    pairs = np.concatenate(
        [
            np.column_stack([owners[equal], owners[equal + step]])
            for step in range(1, _NEIGHBOURS + 1)
            for equal in [np.flatnonzero(hashes[step:] == hashes[:-step])]
        ]
    )
    return list(np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0).tolist())
