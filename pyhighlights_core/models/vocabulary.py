"""Words as ids."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain

import regex

PADDING, UNKNOWN = 0, 1
_FIRST_WORD = 2

_OUTER_PUNCTUATION = regex.compile(r"^\p{P}+|(?<!\p{P})\p{P}+$")
_DIGIT = regex.compile(r"\d")


def normalize_token(token: str) -> str:
    """One key for 'Free', 'free!' and 'FREE', and one for all five-digit numbers."""
    return _DIGIT.sub("0", _OUTER_PUNCTUATION.sub("", token) or token).lower()


class Vocabulary:
    def __init__(self, keys: Sequence[str], fold: bool) -> None:
        self.keys = list(keys)
        self.fold = fold
        ids = {key: position for position, key in enumerate(keys, _FIRST_WORD)}
        self._id = cache(lambda token: ids.get(normalize_token(token) if fold else token, UNKNOWN))

    @classmethod
    def of(cls, documents: Iterable[Sequence[str]], size: int, fold: bool) -> "Vocabulary":
        counts: Counter[str] = Counter()
        for token, seen in Counter(chain.from_iterable(documents)).items():
            counts[normalize_token(token) if fold else token] += seen
        # A word seen once could only be memorised. As the unknown word, it trains the embedding for new ones.
        min_count = 2 if fold else 1
        return cls([key for key, seen in counts.most_common(size - _FIRST_WORD) if seen >= min_count], fold)

    def __len__(self) -> int:
        return len(self.keys) + _FIRST_WORD

    def encode(self, tokens: Sequence[str]) -> list[int]:
        return list(map(self._id, tokens))

    def stable_key(self, ids: list[int]) -> bytes:
        """The same for the same words, in any process."""
        return str(ids).encode()
