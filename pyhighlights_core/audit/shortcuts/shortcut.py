"""One feature that predicts a class, and what the audit makes of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from pyhighlights_core.audit.shortcuts import statistics

Kind = Literal["words", "surface", "column", "order"]
Mark = Literal["evidence", "artefact"]
Marks = Mapping[str, Mark]
Standing = Literal["chance", "evidence", "undecided", "side effect", "weak", "alarm"]

LEVEL = 0.025
"""A feature is significant below this p-value, which holds for all features together.

At most 5% of clean corpora may show one. The other half is room for templates that go unrecognised.
"""

# G at one-sided p = 0.05, and the G at which a true effect would reach that 19 times in 20.
_CONFIRMS, _WOULD_CONFIRM = 2.7, 10.8


def min_strength(classes: int) -> float:
    """The effect size from which a feature can raise the alarm. A hint at one class of many gains a model little."""
    return 0.2 if classes <= 10 else 0.6


@dataclass(frozen=True)
class Feature:
    key: str
    """What a mark is stored under. It leaves out cut-offs, which a repair may move."""
    kind: Kind
    name: str
    clause: str
    """Completes 'texts that …'."""
    words: tuple[str, ...] = ()
    edge: Literal["first", "last"] | None = None
    pattern: str | None = None
    """The characters that the feature counts, as a regular expression."""


@dataclass(frozen=True)
class Tally:
    """Of `rows` texts, `support` have the feature, `size` are of its class, and `hits` are both."""

    hits: int
    support: int
    size: int
    rows: int

    @classmethod
    def of(cls, holds: np.ndarray, in_class: np.ndarray) -> "Tally":
        hits, support, size = (int(np.count_nonzero(mask)) for mask in (holds & in_class, holds, in_class))
        return cls(hits, support, size, len(holds))

    @property
    def precision(self) -> float:
        return self.hits / self.support if self.support else 0.0

    @property
    def precision_without(self) -> float:
        """The class's share of the other texts."""
        return (self.size - self.hits) / max(self.rows - self.support, 1)

    @property
    def lift(self) -> float:
        return self.precision * self.rows / self.size if self.size else 0.0

    @cached_property
    def g(self) -> float:
        return float(statistics.g_statistic(self.hits, self.support, self.size, self.rows))

    @property
    def strength(self) -> float:
        return statistics.strength(self.hits, self.support, self.size, self.rows)


@dataclass(frozen=True)
class Gold:
    """How often a feature lies inside the gold highlights of its class, and how often any word of those texts does."""

    share: float
    base_rate: float

    @property
    def inside(self) -> bool:
        return self.share >= min(max(2 * self.base_rate, 0.15), (1 + self.base_rate) / 2) and self.base_rate < 0.8

    @property
    def outside(self) -> bool:
        return self.share <= min(1.25 * self.base_rate, 0.25)


@dataclass(frozen=True, eq=False)
class Shortcut:
    feature: Feature
    label: int
    class_name: str
    tally: Tally
    p_value: float
    strong: bool
    """Whether it reaches `min_strength`."""
    held_out: Mapping[str, Tally]
    gold: Gold | None
    """None where too few highlighted texts of the class have the feature."""
    holders: np.ndarray = field(repr=False)
    """The rows that have the feature, as positions in the result's `rows`."""
    variants: tuple[Feature, ...] = ()
    """N-grams that add nothing to this one."""
    side_effect_of: Feature | None = None

    @property
    def significant(self) -> bool:
        return self.p_value < LEVEL

    def holds_on(self, split: str) -> bool | None:
        """Whether it predicts its class on `split` too. None if that split has too few texts to tell."""
        tally = self.held_out.get(split)
        if tally is None:
            return None
        if tally.g >= _CONFIRMS:
            return True
        expected = tally.rows * self.tally.g / self.tally.rows
        return False if expected >= _WOULD_CONFIRM and tally.size >= statistics.MIN_HITS else None

    def mark(self, marks: Marks) -> Mark | None:
        """A variant's mark counts, since after a repair another of the n-grams may lead."""
        return next((marks[found.key] for found in (self.feature, *self.variants) if found.key in marks), None)

    def standing(self, marks: Marks) -> Standing:
        mark = self.mark(marks)
        if not self.significant:
            return "chance"
        if mark == "evidence" or (mark is None and self._inside_gold):
            return "evidence"
        if mark is None and self.side_effect_of:
            return "side effect"
        if mark is None and self.feature.kind == "words" and not (self.gold and self.gold.outside):
            return "undecided"
        return "alarm" if self.strong else "weak"

    @property
    def _inside_gold(self) -> bool:
        # A digit or a sign is let off only when it is mostly highlighted, not just more often than other words.
        return self.gold is not None and self.gold.inside and (bool(self.feature.words) or self.gold.share >= 0.5)
