"""An open vocabulary over a word encoder: no word is unknown."""

import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import regex

from pyhighlights_core.models.vocabulary import normalize_token
from pyhighlights_core.models.word_encoder import WordEncoder

_CLAUSE_END = regex.compile(r"\p{Terminal_Punctuation}$")
_SIGN_OR_LINK = regex.compile(r"[^\p{L}\p{N}]|https?:|www\.")


class Entries(NamedTuple):
    """One value an id, or an array of any shape for such an array of ids."""

    word: np.ndarray
    """The row of its vector, which other spellings share."""
    code: np.ndarray
    """A checksum of that word, the same in any process."""
    side: np.ndarray
    """1 on the second side of a pair."""
    ends_clause: np.ndarray
    is_sign: np.ndarray

    def of(self, ids: np.ndarray) -> "Entries":
        return Entries(*(values[ids] for values in self))


class WordTable:
    """Each new token gets the next id, and another on the second side of a pair."""

    def __init__(self, name: str, revision: str | None = None, device: str = "auto") -> None:
        self._encoder = WordEncoder(name, revision, device)
        self.name, self.revision = name, self._encoder.revision
        self._ids: tuple[dict[str, int], dict[str, int]] = {}, {}
        self._words = {"": 0}
        self._rows = [(0, 0, 0, 0, 0)]
        self._entries, self._vectors = np.zeros((0, len(Entries._fields)), np.int64), np.zeros((0, 0), np.float16)

    def encode(self, tokens: Sequence[str], second_side: int = 0) -> list[int]:
        """`second_side` counts the last tokens, which are a pair's second side."""
        cut = max(0, len(tokens) - second_side)
        first, second = self._ids
        ids = [first.get(token) or self._add(token, 0) for token in tokens[:cut]]
        return ids + [second.get(token) or self._add(token, 1) for token in tokens[cut:]]

    def _add(self, token: str, side: int) -> int:
        word = normalize_token(token)
        row, code = self._words.setdefault(word, len(self._words)), zlib.crc32(word.encode(errors="replace"))
        self._ids[side][token] = len(self._rows)
        self._rows.append((row, code, side, bool(_CLAUSE_END.search(token)), bool(_SIGN_OR_LINK.match(token))))
        return self._ids[side][token]

    @property
    def entries(self) -> Entries:
        if new := self._rows[len(self._entries) :]:
            self._entries = np.concatenate([self._entries, np.array(new, np.int64)])
        return Entries(*self._entries.T)

    def vectors(self, progress: Callable[[int, int], None] = lambda *_: None) -> np.ndarray:
        """[word, size], for every word so far."""
        if len(self._vectors) < len(self._words):
            new = self._encoder.vectors(list(self._words)[len(self._vectors) :], progress)
            self._vectors = np.concatenate([self._vectors, new]) if len(self._vectors) else new
        return self._vectors

    def unload(self) -> None:
        """Let go of the encoder's weights, so that the table is light to send to another process."""
        self._encoder.unload()
