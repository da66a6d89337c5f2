"""Texts encoded with one code point a word, so that string libraries and NumPy compare words at their full speed."""

import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np
import pandas as pd
import regex

from pyhighlights_core.corpus.text import UNSPACED

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# Where a symbol lies says what it stands for. Below FIRST_SYLLABLE: a link, a number, a user name or a sign.
FIRST_SYLLABLE, FIRST_WORD = 0x100, 0x10000
_LINK, _NUMBER, _HANDLE, _FIRST_SIGN, _SURROGATES, _END = 1, 2, 3, 4, 0xD800, 0x110000
_LONGEST_WORD, _MIXER = 40, np.uint64(0x9E3779B97F4A7C15)

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]"
PIECE = regex.compile(
    r"(?P<link>(?:https?://|www\.)[!-~]+)"
    r"|(?P<handle>@[a-z0-9_]+|\brt\b)"
    rf"|(?P<number>\d(?:[.,:/-]?\d|{_LETTER}){{0,{_LONGEST_WORD}}})"
    rf"|(?P<syllable>[{UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*)"
    rf"|(?P<word>(?!\p{{M}}){_LETTER}+(?:['’`]{_LETTER}+)*)"
    r"|\S",
    regex.VERSION1 | regex.IGNORECASE,
)
_APOSTROPHES = str.maketrans("", "", "'’`")
_INVISIBLE = regex.compile(r"\p{Cf}")
_FIXED = {"link": chr(_LINK), "number": chr(_NUMBER), "handle": chr(_HANDLE)}


def _symbol(piece: str, first: int, end: int) -> str:
    # A hash rather than a running number: a text is then encoded the same in every corpus.
    return chr(first + crc32(piece.encode()) % (end - first))


def _encode_piece(match: "regex.Match[str]") -> str:
    kind, piece = match.lastgroup, match[0]
    if kind is None:
        return _symbol(piece, _FIRST_SIGN, FIRST_SYLLABLE)
    if kind in _FIXED:
        return _FIXED[kind]
    if kind == "word" and len(piece) <= _LONGEST_WORD:
        return _symbol(piece.translate(_APOSTROPHES), FIRST_WORD, _END)
    # A script without spaces, or a run of letters too long to be a word, such as a gene sequence.
    return "".join(_symbol(part, FIRST_SYLLABLE, _SURROGATES) for part in ([piece] if kind == "syllable" else piece))


def _folded(word: str) -> str:
    return word if word.isascii() else _INVISIBLE.sub("", unicodedata.normalize("NFKC", word).casefold())


def _pieces(word: str) -> "Iterator[regex.Match[str]]":
    return PIECE.finditer(_folded(word))


def _word_by_word(
    texts: Iterable[str], write: Callable[["regex.Match[str]"], str], write_plain: Callable[[str], str]
) -> list[str]:
    @cache
    def written(word: str) -> str:
        if word.isascii() and word.isalpha() and len(word) <= _LONGEST_WORD and word != "rt":
            return write_plain(word)
        return "".join(map(write, _pieces(word)))

    return ["".join(map(written, text.lower().split())) for text in as_list(texts)]


def as_list(values: Iterable[Any]) -> list[Any]:
    """pandas walks over a column of strings ten times more slowly than it converts one."""
    return values.tolist() if isinstance(values, pd.Series) else list(values)


def encode_words(texts: Iterable[str]) -> list[str]:
    """Each text with one symbol for each word, sign, or character of a script that has no spaces."""
    return _word_by_word(texts, _encode_piece, lambda word: _symbol(word, FIRST_WORD, _END))


def normalize_words(texts: Iterable[str]) -> list[str]:
    """Each text's words and numbers, folded and one space apart. Scripts without spaces get one between characters."""

    def write(piece: "regex.Match[str]") -> str:
        return f"{piece[0].translate(_APOSTROPHES)} " if piece.lastgroup in ("word", "syllable", "number") else ""

    return [text[:-1] for text in _word_by_word(texts, write, "{} ".format)]


def cut_at_words() -> Callable[[str, Sequence[int]], list[str]]:
    """A function that cuts a text before some of its words, counted in the symbols from `FIRST_SYLLABLE` on."""

    @cache
    def starts(word: str) -> list[int]:
        found = ((piece, _encode_piece(piece)) for piece in _pieces(word))
        worded = ((piece, symbols) for piece, symbols in found if symbols >= chr(FIRST_SYLLABLE))
        return [piece.start() + step for piece, symbols in worded for step in range(len(symbols))]

    def cut(text: str, places: Sequence[int]) -> list[str]:
        words = text.split()
        before = [0, *accumulate(map(len, map(starts, words)))]
        cuts = []
        for place in places:
            at = min(bisect_right(before, place), len(words)) - 1
            inside = starts(words[at])[place - before[at] :][:1] if place > before[at] else []
            if inside:
                words[at] = _folded(words[at])
            cuts.append(sum(map(len, words[:at])) + at + sum(inside))
        spaced = " ".join(words)
        return [spaced[start:end].strip() for start, end in pairwise([0, *cuts, len(spaced)])]

    return cut


def concat_symbols(encoded_texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """All symbols end to end, and where each text starts, with the total as the last entry."""
    lengths = np.fromiter(map(len, encoded_texts), np.int64, len(encoded_texts))
    return np.frombuffer("".join(encoded_texts).encode("utf-32-le"), np.uint32), np.append(0, lengths.cumsum())


def ngram_hashes(symbols: np.ndarray, positions: np.ndarray | slice, size: int) -> np.ndarray:
    """A 64-bit hash of the n-gram of `size` symbols at each position. Its high bits are the well-mixed ones."""
    hashes = (symbols[positions] ^ np.uint64(size)) * _MIXER
    for step in range(1, size):
        hashes ^= symbols[step:][positions]
        hashes *= _MIXER
    return hashes


def ngram_counts(symbols: np.ndarray, starts: np.ndarray, sizes: Sequence[int], bits: int) -> "csr_matrix":
    """For texts as `concat_symbols` gives them, how often each holds each n-gram, hashed to `2**bits` columns."""
    from scipy import sparse

    texts = len(starts) - 1
    # A cell is a row and a column in one number. Sorting all of them at once is far quicker than SciPy's way.
    kind: Any = np.uint32 if texts << bits < 2**32 else np.uint64
    rows = np.repeat(np.arange(texts, dtype=kind) << bits, np.diff(starts))
    cells = []
    for size in sizes:
        hashes = ngram_hashes(symbols, slice(max(len(symbols) - size + 1, 0)), size) >> np.uint64(64 - bits)
        own = rows[: len(hashes)]
        cells.append((own | hashes.astype(kind))[own == rows[size - 1 :]])
    ordered = np.sort(np.concatenate(cells))
    firsts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])
    counts, found = np.diff(firsts, append=len(ordered)).astype(np.float32), ordered[firsts]
    bounds = np.searchsorted(found, np.arange(texts + 1, dtype=kind) << bits).astype(np.int32)
    return sparse.csr_matrix((counts, (found & (2**bits - 1)).astype(np.int32), bounds), (texts, 2**bits))
