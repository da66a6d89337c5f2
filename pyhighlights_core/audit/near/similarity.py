"""How alike two texts are. It depends on those two alone, never on the rest of the corpus."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import LCSseq

from pyhighlights_core.audit.words import FIRST_SYLLABLE, FIRST_WORD, concat_symbols

# Short texts resemble each other by chance, and one word can turn a short question into another. So two
# texts must share 4 words, and 3 more for each of the first two that are replaced; an added word counts half.
MIN_WORDS, WORDS_PER_EDIT, COUNTED_EDITS = 4, 3, 2
MIN_CONTAINED_WORDS, MIN_QUOTED_WORDS = 10, 8

_NOT_WORDS = re.compile(f"[\\x00-{chr(FIRST_SYLLABLE - 1)}]+")


def words_only(encoded_text: str) -> str:
    """An encoded text without its links, numbers, user names and signs."""
    return _NOT_WORDS.sub("", encoded_text)


@dataclass(frozen=True, eq=False)
class WordSequences:
    """Texts as `words_only` gives them, with their lengths in symbols and in words."""

    texts: np.ndarray
    lengths: np.ndarray
    words: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> "WordSequences":
        symbols, starts = concat_symbols(texts)
        lengths = np.diff(starts)
        # In a script without spaces, two characters count as a word.
        syllables = np.diff(np.searchsorted(np.flatnonzero(symbols < FIRST_WORD), starts))
        return cls(np.array(texts, dtype=object), lengths, lengths - syllables / 2)

    def take(self, which: np.ndarray) -> "WordSequences":
        return WordSequences(self.texts[which], self.lengths[which], self.words[which])

    def compare(self, first: np.ndarray, second: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """For each pair the share of words that both have, in the same order, or 0 if that is below `threshold`.

        A text is also compared with the stretch of a longer one that fits it best. There a differing word counts
        twice, since a long text offers many spans to choose from. The second array flags the pairs found so.
        """
        swap = self.lengths[first] > self.lengths[second]
        short, long = np.where(swap, second, first), np.where(swap, first, second)
        shared = process.cpdist(self.texts[short], self.texts[long], scorer=LCSseq.similarity, dtype=np.int64)
        mean_length = (self.lengths[short] + self.lengths[long]) / 2
        words_per_symbol = (self.words[short] + self.words[long]) / 2 / mean_length
        words = shared * words_per_symbol + 1e-9
        edits = np.minimum((mean_length - shared) * words_per_symbol, COUNTED_EDITS)
        # Whoever lowers the threshold asks for looser pairs among short texts too.
        per_edit = np.interp(threshold, [0.7, 0.8], [1, WORDS_PER_EDIT])
        whole = np.where(words >= np.floor(MIN_WORDS + per_edit * edits + 1e-9), shared / mean_length, 0)

        threshold -= 1e-9
        inside = 2 * shared / self.lengths[short] - 1
        fewest = np.where(inside == 1, MIN_QUOTED_WORDS, MIN_CONTAINED_WORDS)
        plausible = (whole < threshold) & (inside >= threshold) & (words >= fewest)
        fit = process.cpdist(
            self.texts[short[plausible]], self.texts[long[plausible]], scorer=fuzz.partial_ratio, dtype=np.float64
        )
        whole[plausible] = np.minimum(inside[plausible], fit / 50 - 1)
        alike = whole >= threshold
        return np.where(alike, whole, 0), plausible & alike
