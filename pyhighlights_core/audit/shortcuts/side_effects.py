"""A stray phrase also makes its texts longer, and adds its capitals. That is one fault, not three."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pyhighlights_core.audit.shortcuts.sample import Sample
from pyhighlights_core.audit.shortcuts.shortcut import Shortcut, Tally

_PHRASES_TRIED = 5


def with_side_effects(shortcuts: list[Shortcut], sample: Sample, bar: float) -> Iterator[Shortcut]:
    """`shortcuts`, strongest first, each naming the stronger phrase that accounts for it, if one does."""
    labels, lengths = sample.labels[: sample.scanned], sample.words.lengths[: sample.scanned]

    def mask(shortcut: Shortcut) -> np.ndarray:
        return np.bincount(shortcut.holders, minlength=len(sample.rows))[: sample.scanned] > 0

    def explains(phrase: Shortcut, effect: Shortcut) -> bool:
        in_class = labels == effect.label
        if effect.feature.key == "length":
            shortened = lengths - len(phrase.feature.words) * mask(phrase)
            return _trend(shortened, in_class) < min(bar, _trend(lengths, in_class) / 4)
        # Only a phrase that raises the alarm may take another's over. And beside one that nearly all
        # its class has, too few rows are left to tell.
        if phrase.standing({}) != "alarm" or phrase.tally.hits > 0.9 * phrase.tally.size:
            return False
        rest = ~mask(phrase)
        return Tally.of(mask(effect)[rest], in_class[rest]).g < min(bar, effect.tally.g / 4)

    phrases: list[Shortcut] = []
    for shortcut in shortcuts:
        if shortcut.standing({}) in ("alarm", "weak") and shortcut.feature.kind in ("words", "surface"):
            cause = next((phrase.feature for phrase in phrases if explains(phrase, shortcut)), None)
            shortcut = replace(shortcut, side_effect_of=cause)
        if shortcut.feature.kind == "words" and (len(phrases) < _PHRASES_TRIED or shortcut.standing({}) == "alarm"):
            phrases.append(shortcut)
        yield shortcut


def _trend(values: np.ndarray, in_class: np.ndarray) -> float:
    """Rows times the squared correlation, which is on the scale of G."""
    return float(len(values) * np.corrcoef(values, in_class)[0, 1] ** 2) if np.ptp(values) else 0.0
