"""Short wording that was added to texts, by the look of it: a sign-off, a set phrase, or the label itself."""

from dataclasses import replace

import numpy as np

from pyhighlights_core.audit.shortcuts.ngrams import TokenIds
from pyhighlights_core.audit.shortcuts.sample import Sample, fold
from pyhighlights_core.audit.shortcuts.shortcut import (
    NEAR_PERFECT,
    PREDICTS_ALONE,
    Addition,
    ContingencyTable,
    Shortcut,
)

_MIN_WORDS, _MAX_TOKENS = 3, 16
_NEARLY_ALL = 0.9
# With more telltale phrases than this, a corpus is written in stock phrases, and no one of them stands out.
_MAX_STOCK_PHRASES = 3
# A word points to a class if it takes the class's share this far towards all.
_POINTS = 1 / 3


def with_additions(shortcuts: list[Shortcut], sample: Sample, separator: str) -> list[Shortcut]:
    found = _added_phrases(shortcuts, sample, separator) | _written_labels(shortcuts, sample, separator)
    return [replace(one, added_as=found[one]) if one in found else one for one in shortcuts]


def _written_labels(shortcuts: list[Shortcut], sample: Sample, separator: str) -> dict[Shortcut, Addition]:
    """Of many classes, one may well be named after the word that settles it."""
    found = [
        one
        for one in shortcuts
        if one.tested.strength >= NEAR_PERFECT
        and one.feature.words
        and separator.join(["", fold(one.class_name), ""]) in separator.join(["", *one.feature.words, ""])
    ]
    are_most = 2 * len({one.label for one in found}) >= np.count_nonzero(sample.sizes)
    return dict.fromkeys(found if are_most else (), "the label itself")


def _added_phrases(shortcuts: list[Shortcut], sample: Sample, separator: str) -> dict[Shortcut, Addition]:
    """A phrase that marks out a whole class is none: without highlights, it may as well be perfect evidence."""
    words, shortest = sample.words, _MIN_WORDS * (1 if separator else 2)
    stock: dict[Shortcut, list[int]] = {}
    for one in (one for one in shortcuts if one.telltale and one.standing({}) != "evidence"):
        piece = [int(np.argmax(words.vocabulary == word)) for word in one.feature.words]
        if len(phrase := words.extend_phrase(piece, words.find(piece), _MAX_TOKENS)) >= shortest:
            stock[one] = phrase
        if len(stock) > _MAX_STOCK_PHRASES:
            return {}
    found: dict[Shortcut, Addition] = {}
    for one, phrase in stock.items():
        if one.tested.hits >= _NEARLY_ALL * one.tested.size:
            continue
        if _is_at_an_edge(words, phrase):
            found[one] = "sign-off"
        elif not _has_telling_word(sample, phrase, one.label):
            found[one] = "set phrase"
    return found


def _has_telling_word(sample: Sample, phrase: list[int], label: int) -> bool:
    """Evidence has a word that points the same way in other texts, as "happy" in "happy mother's day" does."""
    words = sample.words
    others = np.flatnonzero(~words.rows_at(words.find(phrase))[: sample.scanned])
    for token in set(phrase):
        table = ContingencyTable.of(words.rows_at(words.find([token]))[others], sample.has(label, others))
        usual = table.precision_without
        if table.precision >= usual + _POINTS * (1 - usual) and table.g >= PREDICTS_ALONE:
            return True
    return False


def _is_at_an_edge(words: TokenIds, phrase: list[int]) -> bool:
    """With one token of slack, for a dash, a bracket or a name."""
    positions = words.find(phrase)
    parts = words.part_at[positions]
    before = positions - np.searchsorted(words.part_at, parts)
    after = np.searchsorted(words.part_at, parts, "right") - positions - len(phrase)
    return bool(max((before <= 1).mean(), (after <= 1).mean()) >= _NEARLY_ALL)
