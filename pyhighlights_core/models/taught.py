"""Where a text has the phrases that a person said are never, or always, a reason."""

from collections.abc import Iterable, Sequence

import numpy as np
import regex

from pyhighlights_core.corpus.rewriting import phrase_pattern
from pyhighlights_core.corpus.text import UNSPACED

_PIECE = regex.compile(rf"{UNSPACED}|(?:(?!{UNSPACED})[\p{{L}}\p{{N}}\p{{M}}])+|[^\p{{P}}\s]")
_BETWEEN = r"[\p{P}\s]*"


class Phrases:
    """Found in any letter case, and whatever punctuation stands between their words, but not inside a longer word."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._patterns = [_pattern(phrase) for phrase in phrases]

    def covered(self, tokens: Sequence[str], separator: str = " ") -> np.ndarray:
        """Per token, whether a phrase lies on it."""
        text, covered = separator.join(tokens), np.zeros(len(tokens), bool)
        if spans := [found.span() for pattern in self._patterns for found in pattern.finditer(text)]:
            ends = np.cumsum([len(token) + len(separator) for token in tokens])
            for start, end in spans:
                covered[ends.searchsorted(start, "right") : ends.searchsorted(end) + 1] = True
        return covered


def absent_phrases(phrases: Iterable[str], texts: Iterable[str]) -> list[str]:
    everything = "\0".join(texts)
    return [phrase for phrase in phrases if not _pattern(phrase).search(everything)]


def _pattern(phrase: str) -> "regex.Pattern[str]":
    if not (pieces := _PIECE.findall(phrase)):
        return phrase_pattern(phrase)
    letter = rf"(?!{UNSPACED})[\p{{L}}\p{{N}}\p{{M}}]"
    start = f"(?<!{letter})" * bool(regex.match(letter, pieces[0]))
    end = f"(?!{letter})" * bool(regex.match(letter, pieces[-1]))
    return regex.compile(start + _BETWEEN.join(map(regex.escape, pieces)) + end, regex.IGNORECASE)
