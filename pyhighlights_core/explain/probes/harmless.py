"""The controls: wording from the corpus that points to no class, put in or taken out."""

from collections import Counter
from collections.abc import Collection, Iterable
from random import Random

import numpy as np
import pandas as pd

from pyhighlights_core.audit.shortcuts.sample import fold
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.parts import part_spans
from pyhighlights_core.corpus.text import offsets, tokenize

_TEXTS, _WORDS_A_TEXT = 5000, 200
# Longer passages always say something, so a long control is joined from pieces.
_PIECE, _DRAWS = 4, 10
# A word's share of a class is drawn towards the usual share, as if by so many further texts.
_PRIOR = 5


class Harmless:
    def __init__(self, corpus: Corpus) -> None:
        self._tokenizer, self._separator = corpus.tokenizer, corpus.separator
        frame = next(frame for frame in corpus.splits.values() if len(frame))
        frame = frame.sample(min(len(frame), _TEXTS), random_state=0)
        self._texts = [words[:_WORDS_A_TEXT] for words in frame["tokens"] if len(words)] or [["the"]]
        self._leanings = _leanings(frame[frame["label"] != UNLABELLED])

    def words(self, text: str) -> list[str]:
        return tokenize(text, self._tokenizer)

    def phrase(self, length: int, generator: Random, avoided: Collection[str] = ()) -> str:
        """`length` words, in pieces that each lean least of a few drawn from the texts."""
        words: list[str] = []
        shunned = set(map(fold, avoided))
        while len(words) < length:
            drawn = (self._piece(min(length - len(words), _PIECE), generator) for _ in range(_DRAWS))
            words += min(drawn, key=lambda piece: (not shunned.isdisjoint(map(fold, piece)), self._leaning(piece)))
        return self._separator.join(words)

    def removed(self, text: str, length: int, generator: Random, spared: Collection[str] = ()) -> str:
        """`text` without its `length` words that lean least, but with a word left in each part."""
        words, shunned = self.words(text), set(map(fold, spared))
        places = offsets(words, text)
        parts = [sum(start >= end for _, end in part_spans(text)) for start, _ in places]
        left = Counter(parts)
        gone: list[tuple[int, int]] = []
        others = [at for at, word in enumerate(words) if fold(word) not in shunned]
        for at in sorted(others, key=lambda at: (self._leaning([words[at]]), generator.random())):
            if len(gone) < length and left[parts[at]] > 1:
                left[parts[at]] -= 1
                gone.append(places[at])
        for start, end in sorted(gone, reverse=True):
            text = text[:start] + text[end:].removeprefix(" ")
        return text

    def _piece(self, length: int, generator: Random) -> list[str]:
        words = generator.choice(self._texts)
        start = generator.randrange(max(len(words) - length, 0) + 1)
        return list(words[start : start + length])

    def _leaning(self, words: Iterable[str]) -> float:
        # A word that was not seen may say anything.
        return max(self._leanings.get(fold(word), 1.0) for word in words)


def _leanings(frame: pd.DataFrame) -> dict[str, float]:
    """For each word, how far it raises any class's share, plus what so few texts leave open."""
    pairs = pd.DataFrame(
        [
            (word, label)
            for words, label in zip(frame["tokens"], frame["label"], strict=True)
            for word in set(map(fold, words[:_WORDS_A_TEXT]))
        ],
        columns=["word", "label"],
    )
    hits = pairs.value_counts().reset_index()
    texts = hits.groupby("word")["count"].transform("sum") + _PRIOR
    usual = hits["label"].map(pairs["label"].value_counts(normalize=True))
    rise = (hits["count"] + _PRIOR * usual) / texts - usual + 0.5 / np.sqrt(texts)
    return {str(word): float(leaning) for word, leaning in rise.groupby(hits["word"]).max().items()}
