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

    def __init__(self, phrases: Iterable[str], separator: str = " ") -> None:
        self._patterns, self._separator = [_pattern(phrase, separator) for phrase in phrases], separator

    def covered(self, tokens: Sequence[str]) -> np.ndarray:
        """Per token, whether a phrase lies on it."""
        separator = self._separator
        text, covered = separator.join(tokens), np.zeros(len(tokens), bool)
        if spans := [found.span() for pattern in self._patterns for found in pattern.finditer(text)]:
            ends = np.cumsum([len(token) + len(separator) for token in tokens])
            for start, end in spans:
                covered[ends.searchsorted(start, "right") : ends.searchsorted(end) + 1] = True
        return covered


def absent_phrases(phrases: Iterable[str], texts: Iterable[Sequence[str]], separator: str) -> list[str]:
    everything = "\0".join(map(separator.join, texts))
    return [phrase for phrase in phrases if not _pattern(phrase, separator).search(everything)]


def _pattern(phrase: str, separator: str) -> "regex.Pattern[str]":
    if not (pieces := _PIECE.findall(phrase)):
        return phrase_pattern(phrase)
    if not separator:
        # The tokens are characters, and where a word ends is no longer known.
        return regex.compile(_BETWEEN.join(map(regex.escape, pieces)), regex.IGNORECASE)
    letter = rf"(?!{UNSPACED})[\p{{L}}\p{{N}}\p{{M}}]"
    start = f"(?<!{letter})" * bool(regex.match(letter, pieces[0]))
    end = f"(?!{letter})" * bool(regex.match(letter, pieces[-1]))
    apart = rf"(?:(?<!{letter})|(?!{letter})){_BETWEEN}"
    return regex.compile(start + apart.join(map(regex.escape, pieces)) + end, regex.IGNORECASE)
