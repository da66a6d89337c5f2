"""Why a label is doubted, in terms that a reader can check: its words and its nearest rows, in the other texts."""

from typing import NamedTuple

import numpy as np

from pyhighlights_core.audit.index import MISSING, RowIndex, key_codes
from pyhighlights_core.audit.labels.clusters import near_clusters
from pyhighlights_core.audit.words import PIECE, encode_words
from pyhighlights_core.corpus.label_sets import labels_in
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.figures.highlights import Span
from pyhighlights_core.once import once
from pyhighlights_core.wording import count, quoted

NEAREST, _MOST_WORDS = 3, 5
# A word points elsewhere if it is at least twice as common there, and that is unlikely to be chance.
_MIN_LOG_RATIO, _Z, _OF_THE_BEST = np.log(2), 1.28, 0.3
_SAME_WORDS, _BLOCK = 0.9999, 50_000


class Reason(NamedTuple):
    spans: list[Span]
    """The words of the text that are much more common under the suggested label than under its own."""
    nearest: list[int]
    """The labelled rows that share most with it, the nearest first. Never its copies, near-duplicates or group."""


class _Words:
    """Which words each text and label has, stored by word: a question reads only the words that it holds.

    Copies and near-duplicates with one label count once.
    """

    def __init__(self, index: RowIndex) -> None:
        from scipy import sparse

        usable = np.flatnonzero(index.usable)
        self.clusters = np.append(near_clusters(index), MISSING)[index.keys]
        pairs = self.clusters[usable] * len(index.classes) + index.labels[usable]
        _, first, self.entry_of = np.unique(pairs, return_index=True, return_inverse=True)
        self.usable, self.rows = usable, usable[first]
        self.groups = key_codes(map(normalize, index.column(index.group) if index.group else [""] * len(index.keys)))
        blocks = []
        for block in np.split(self.rows, range(_BLOCK, len(self.rows), _BLOCK)):
            symbols, starts = index.symbols(index.keys[block])
            part = sparse.csr_matrix(
                (np.ones(len(symbols), bool), symbols.astype(np.int32), starts), (len(block), 0x110000)
            )
            part.sum_duplicates()
            blocks.append(part)
        self.holds = sparse.vstack(blocks, format="csr").tocsc()
        self.weights = np.square(np.log((len(self.rows) + 1) / (np.diff(self.holds.indptr) + 0.5)), dtype=np.float32)
        self.norms = np.sqrt(np.concatenate([part @ self.weights for part in blocks])) + 1e-9


@once
def _words_of(index: RowIndex) -> _Words:
    return _Words(index)


def reason_for(index: RowIndex, row: int, suggested: int | str, text: str | None = None) -> Reason:
    """`suggested` is a class or its name, and `text` the row's wording, if that has changed since.

    The first call for a corpus indexes its words.
    """
    words, name = _words_of(index), suggested if isinstance(suggested, str) else index.classes[suggested]
    pieces = _pieces(index.texts.iat[row] if text is None else text, index.tokenizer == "characters")
    symbols = np.unique([symbol for _, _, symbol in pieces]).astype(np.int64)
    holds = words.holds[:, symbols].astype(np.float32)

    weights = words.weights[symbols]
    cosines = holds @ weights / words.norms / (np.sqrt(weights.sum()) + 1e-9)
    is_other = (words.clusters[words.rows] != words.clusters[row]) & (cosines < _SAME_WORDS)
    if words.groups[row] != MISSING:
        is_other[words.entry_of[words.groups[words.usable] == words.groups[row]]] = False
    candidates = np.flatnonzero(is_other & (cosines > 0))
    if len(candidates) > NEAREST:
        candidates = candidates[np.argpartition(-cosines[candidates], NEAREST)[:NEAREST]]
    nearest = words.rows[candidates[np.argsort(-cosines[candidates], kind="stable")]]

    (is_there, there_name), (is_here, here_name) = _compared(index, index.labels[row], name)
    sides = np.stack([is_there, is_here, ~is_there], axis=1)[index.labels[words.rows]] & is_other[:, None]
    (there, here, elsewhere), totals = (holds.T @ sides.astype(np.float32)).T, sides.sum(axis=0)
    # Also against all other classes, or a word such as "how" would count because one class happens to lack it.
    certain = np.minimum(
        _contrast(there, totals[0], here, totals[1]), _contrast(there, totals[0], elsewhere, totals[2])
    )
    pointing = np.flatnonzero(certain > max(certain.max(initial=0) * _OF_THE_BEST, 0))
    hints = {
        int(symbols[at]): f"In {int(there[at]):,} of {count(int(totals[0]), 'other text')} {there_name}, "
        f"and {int(here[at]):,} of {totals[1]:,} {here_name}."
        for at in pointing[np.argsort(-certain[pointing], kind="stable")][:_MOST_WORDS]
    }
    spans = {start: Span(start, end, "marked", hints[symbol]) for start, end, symbol in pieces if symbol in hints}
    return Reason(list(spans.values()), nearest.tolist())


def _compared(index: RowIndex, label: int, suggested: str) -> list[tuple[np.ndarray, str]]:
    """The classes that speak for the suggestion and those that speak for the label, each as a mask with its wording."""
    own = index.classes[label]
    if index.sets is None:
        return [(np.array(index.classes, object) == name, f"labelled {quoted(name)}") for name in (suggested, own)]
    has, meant = set(labels_in(own)), set(labels_in(suggested))
    name = min(meant - has or has - meant or index.label_names)
    holds = index.sets[:, [index.label_names.index(name)]].toarray().ravel()
    return [(holds, f"labelled {quoted(name)}"), (~holds, "without it")][:: 1 if name in meant else -1]


def _contrast(there: np.ndarray, all_there: int, here: np.ndarray, all_here: int) -> np.ndarray:
    """A lower bound on the log of how much more common each word is there. 0 where that is too little."""
    # The sides share one more text, so that a word which neither has points nowhere.
    prior = (all_there + 1) / (all_there + all_here + 2)
    ratio = np.log((there + prior) / (all_there + 1)) - np.log((here + 1 - prior) / (all_here + 1))
    bound = ratio - _Z * np.sqrt(1 / (there + 0.5) + 1 / (here + 1))
    return np.where((ratio >= _MIN_LOG_RATIO) & (there > 1), bound, 0)


def _pieces(text: str, by_character: bool) -> list[tuple[int, int, int]]:
    """Start, end and symbol of each word, as `RowIndex.symbols` has them."""
    if by_character:
        return [(at, at + 1, ord(sign.lower()[0])) for at, sign in enumerate(text) if not sign.isspace()]
    matches = list(PIECE.finditer(text))
    encoded = encode_words(match[0] for match in matches)
    return [
        (match.start(), match.end(), ord(sign)) for match, signs in zip(matches, encoded, strict=True) for sign in signs
    ]
