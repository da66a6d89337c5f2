"""Short phrases that were added to texts, by the look of it: they open or close many texts of one class."""

from dataclasses import replace

import numpy as np

from pyhighlights_core.audit.shortcuts.ngrams import TokenIds
from pyhighlights_core.audit.shortcuts.sample import Sample
from pyhighlights_core.audit.shortcuts.shortcut import Shortcut

_MIN_WORDS, _MAX_TOKENS = 3, 16
_NEARLY_ALL = 0.9
# With more telltale phrases than this, a corpus is written in stock phrases, and no one of them stands out.
_MAX_STOCK_PHRASES = 3


def with_sign_offs(shortcuts: list[Shortcut], sample: Sample, separator: str) -> list[Shortcut]:
    """A phrase that marks out a whole class is none: without highlights, it may as well be perfect evidence."""
    words, shortest = sample.words, _MIN_WORDS * (1 if separator else 2)
    stock: dict[Shortcut, list[int]] = {}
    for one in (one for one in shortcuts if one.telltale and one.standing({}) != "evidence"):
        piece = [int(np.argmax(words.vocabulary == word)) for word in one.feature.words]
        if len(phrase := words.extend_phrase(piece, words.find(piece), _MAX_TOKENS)) >= shortest:
            stock[one] = phrase
        if len(stock) > _MAX_STOCK_PHRASES:
            return shortcuts
    found = [
        one
        for one, phrase in stock.items()
        if one.tested.hits < _NEARLY_ALL * one.tested.size and _is_at_an_edge(words, phrase)
    ]
    return [replace(one, is_sign_off=True) if one in found else one for one in shortcuts]


def _is_at_an_edge(words: TokenIds, phrase: list[int]) -> bool:
    """With one token of slack, for a dash, a bracket or a name."""
    positions = words.find(phrase)
    rows = words.row_at[positions]
    before = positions - words.starts[rows]
    after = words.lengths[rows] - before - len(phrase)
    return bool(max((before <= 1).mean(), (after <= 1).mean()) >= _NEARLY_ALL)
