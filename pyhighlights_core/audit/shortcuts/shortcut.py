"""One feature that predicts a class, and what the audit makes of it."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from pyhighlights_core.audit.shortcuts import statistics
from pyhighlights_core.once import cached_property
from pyhighlights_core.wording import quoted

Kind = Literal["words", "template", "surface", "column", "order"]
Judgement = Literal["evidence", "artefact"]
Judgements = Mapping[str, Judgement]
Addition = Literal["sign-off", "set phrase", "the label itself"]
Standing = Literal["chance", "evidence", "undecided", "side effect", "note", "weak", "alarm"]

ALPHA = 0.025
"""A feature is significant below this p-value, which holds for all features together.

At most 5% of clean corpora may show one. The other half is room for templates that go unrecognised.
"""

MIN_STRENGTH = 0.2
"""The effect size from which a feature can raise the alarm."""

NEAR_PERFECT = 0.95
"""The effect size from which a feature settles the label alone."""

TELLTALE_TEXTS, TELLTALE_PRECISION = 100, 0.95
"""Wording in so many texts, so many of them of one class, matters however large the corpus is."""

# G at one-sided p = 0.05, and the log of odds of 1,000 to 1.
_CONFIRMS, _REFUTES = 2.7, 6.9
# G at p = 0.001. A feature that a person picked need not beat all the others' luck.
PREDICTS_ALONE = 10.8


@dataclass(frozen=True)
class Feature:
    key: str
    """What a judgement is stored under. It leaves out cut-offs, which a repair may move."""
    kind: Kind
    name: str
    clause: str
    """Completes 'texts that …'."""
    words: tuple[str, ...] = ()
    edge: Literal["first", "last"] | None = None
    pattern: str | None = None
    """The characters that the feature counts, as a regular expression."""
    boilerplate: bool = False
    """A phrase too long for people to have hit on it one by one."""
    side: int | None = None
    """In a pair, 0 for the first side and 1 for the second. `column` names it."""
    column: str | None = None

    @property
    def title(self) -> str:
        """Its name, with its side."""
        return f"{self.name} ({self.column})" if self.column else self.name

    def on_side(self, side: int | None, column: str | None) -> "Feature":
        """A phrase keeps its key: it is removed from both sides alike, and so is judged once."""
        if side is None or self.kind in ("column", "order"):
            return self
        key = self.key if self.kind == "words" else f"{self.key}@{column}"
        return replace(self, key=key, clause=f"{self.clause} in {quoted(column)}", side=side, column=column)


@dataclass(frozen=True)
class ContingencyTable:
    """Of `rows` texts, `support` have the feature, `size` are of its class, and `hits` are both."""

    hits: int
    support: int
    size: int
    rows: int

    @classmethod
    def of(cls, holds: np.ndarray, in_class: np.ndarray) -> "ContingencyTable":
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
        return float(statistics.phi_coefficient(self.hits, self.support, self.size, self.rows))

    def log_likelihood(self, in_class: float, elsewhere: float) -> float:
        """Of these counts, if the feature is in those shares of the class and of the other texts."""
        others = self.support - self.hits
        counts = [self.hits, self.size - self.hits, others, self.rows - self.size - others]
        return float(np.dot(counts, np.log([in_class, 1 - in_class, elsewhere, 1 - elsewhere])))


@dataclass(frozen=True)
class HighlightOverlap:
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
    """Counts in `label_names`, which are the classes unless a text may have several labels."""
    class_name: str
    table: ContingencyTable
    """On all distinct texts, so that their owner can check the counts."""
    tested: ContingencyTable
    """On the texts that count as independent. The G and the strength are these."""
    p_value: float
    held_out: Mapping[str, ContingencyTable]
    gold: HighlightOverlap | None
    """None where too few highlighted texts of the class have the feature."""
    holders: np.ndarray = field(repr=False)
    """The rows that have the feature, as positions in the result's `rows`."""
    variants: tuple[Feature, ...] = ()
    """N-grams that add nothing to this one."""
    explained_by: Feature | None = None
    added_as: Addition | None = None
    """What it is, if it looks added to the texts."""

    @property
    def significant(self) -> bool:
        return self.p_value < ALPHA

    @property
    def strong(self) -> bool:
        return self.tested.strength >= MIN_STRENGTH

    @property
    def telltale(self) -> bool:
        return self.feature.kind == "words" and bool(are_telltale(*astuple(self.tested)))

    @property
    def harm(self) -> float:
        """The share of all texts that it alone gets right, beyond their class's usual share."""
        return (self.table.precision - self.table.precision_without) * self.table.support / self.table.rows

    def holds_on(self, split: str) -> bool | None:
        """Whether it predicts its class on `split` too. None if that split has too few texts to tell."""
        table = self.held_out.get(split)
        if table is None:
            return None
        if table.g >= _CONFIRMS:
            return True
        # Not confirmed is not yet refuted: the counts must fit "no link" far better than they fit training.
        seen, anywhere = self.table, _rate(table.support, table.rows)
        as_seen = table.log_likelihood(
            _rate(seen.hits, seen.size), _rate(seen.support - seen.hits, seen.rows - seen.size)
        )
        refuted = table.log_likelihood(anywhere, anywhere) - as_seen > _REFUTES
        return False if refuted and statistics.MIN_HITS <= table.size < table.rows else None

    def judgement(self, judgements: Judgements) -> Judgement | None:
        """A variant's judgement counts, since after a repair another of the n-grams may lead."""
        return next(
            (judgements[found.key] for found in (self.feature, *self.variants) if found.key in judgements), None
        )

    def standing(self, judgements: Judgements) -> Standing:
        judgement = self.judgement(judgements)
        if judgement == "artefact" and (self.significant or self.table.g >= PREDICTS_ALONE):
            return "alarm"
        if not self.significant:
            return "chance"
        if judgement == "evidence" or (judgement is None and self._inside_gold):
            return "evidence"
        if self.explained_by:
            return "side effect"
        matters = self.strong or self.telltale
        if self.feature.kind == "words" and not (self.gold and self.gold.outside):
            return "alarm" if matters and (self.feature.boilerplate or self.added_as) else "undecided"
        if self.feature.kind == "order":
            return "note"
        return "alarm" if matters else "weak"

    @property
    def _inside_gold(self) -> bool:
        # A digit or a sign is let off only when it is mostly highlighted, not just more often than other words.
        return self.gold is not None and self.gold.inside and (bool(self.feature.words) or self.gold.share >= 0.5)


def are_telltale(hits: Any, support: Any, size: Any, rows: Any) -> Any:
    """Beside a class that most texts have anyway, exceptions must also be ten times rarer than elsewhere."""
    elsewhere = 1 - (size - hits) / np.maximum(rows - support, 1)
    exceptions = np.minimum(1 - TELLTALE_PRECISION, elsewhere / 10) * support
    return (support >= TELLTALE_TEXTS) & (support - hits <= exceptions)


def _rate(part: int, whole: int) -> float:
    """A share that is never quite 0 or 1."""
    return (part + 0.5) / (whole + 1)
