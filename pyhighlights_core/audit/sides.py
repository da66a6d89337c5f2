"""The two sides of text pairs: a side that splits share, swapped sides, and how well one alone predicts the label."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyhighlights_core.audit import blind_spots
from pyhighlights_core.audit.finding import Finding, Rows
from pyhighlights_core.audit.index import MISSING, RowIndex, index_of
from pyhighlights_core.audit.issues import distinct
from pyhighlights_core.audit.linear import MAX_CLASSES, LinearClassifier, can_learn
from pyhighlights_core.audit.near.pairs import swapped_twins
from pyhighlights_core.audit.overlap import Overlap, first_pairs, key_overlaps, one_per_split_pair, records
from pyhighlights_core.audit.shortcuts.sentences import CHECK as SHORTCUTS
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.wording import count, listing, quoted, split_name

# A side predicts the label if it beats the majority by this much, and beyond chance at about 0.1%.
_CLEARLY, _Z = 0.05, 3.1
_FEWEST, _FOLDS, _RIDGE = 30, 4, 3.0


class OneSide(NamedTuple):
    column: str
    accuracy: float | None = None
    """Of a linear classifier that reads this side alone, on held-out pairs. None if none could be fitted."""
    majority: float | None = None
    rows: int = 0

    @property
    def gain(self) -> float:
        """Over the majority, or 0 unless that is clear."""
        if self.accuracy is None or self.majority is None:
            return 0.0
        noise = np.sqrt(self.majority * (1 - self.majority) / self.rows)
        return gain if (gain := self.accuracy - self.majority) >= max(_CLEARLY, _Z * noise) else 0.0


@dataclass(frozen=True, eq=False)
class Sides:
    """Empty unless the texts are pairs."""

    index: RowIndex
    alone: tuple[OneSide, ...] = ()
    shared: dict[str, tuple[Overlap, ...]] = field(default_factory=dict)
    """By column, the rows that share it with another split, but not their whole pair."""
    swapped: tuple[np.ndarray, np.ndarray] = field(default_factory=lambda: (np.empty(0, np.int64),) * 2)
    """Rows, and the earlier ones that they mirror."""

    def findings(self) -> list[Finding]:
        return self.one_side_findings() + self.sharing_findings()

    def one_side_findings(self) -> list[Finding]:
        if not self.alone:
            return []
        if self.alone[0].accuracy is None:
            cause = f"it takes 2 to {MAX_CLASSES} classes, and {_FEWEST} labelled pairs both to learn from and to score"
            blind_spot = blind_spots.in_labels(self.index) or blind_spots.BlindSpot("too-few-texts", cause, "")
            return [blind_spot.finding(SHORTCUTS, "Each side alone", "one-side-not-checked")]
        majority = f"Always answering the commonest class is right on {self.alone[0].majority:.0%}."
        found = [
            Finding(
                SHORTCUTS,
                "warning",
                f"One side gives the label away: a linear classifier that reads only {quoted(side.column)} is right on "
                f"{side.accuracy:.0%} of {count(side.rows, 'pair')} that it has not seen. {majority}",
                "A model can score that well without comparing the two texts. Judge its scores against this figure.",
                code="one-side",
                about=(side.column,),
                harm=side.gain,
            )
            for side in self.alone
            if side.gain
        ]
        scores = listing(f"{side.accuracy:.0%} from {quoted(side.column)}" for side in self.alone)
        sentence = f"Neither side alone clearly predicts the label: a linear classifier gets {scores}. {majority}"
        return found or [Finding(SHORTCUTS, "passed", sentence, code="no-one-side")]

    def sharing_findings(self) -> list[Finding]:
        """Without their rows, which would offer a repair of them."""
        found = []
        clauses = [
            f"{leak.overlap:,} of {leak.size:,} {split_name(leak.right)} pairs "
            f"{'shares its' if leak.overlap == 1 else 'share their'} {quoted(column)} with {split_name(leak.left)}."
            for column, overlaps in self.shared.items()
            for leak in one_per_split_pair(overlaps)
        ]
        if clauses:
            advice = "That is no copy of a pair. If a model must work on wholly new texts, split by that side."
            found.append(Finding("sides", "note", " ".join(clauses), advice, code="shared-side"))
        rows, twins = self.swapped
        if len(rows):
            sentence = f"{count(len(rows), 'pair is', 'pairs are')} another pair with its sides swapped"
            if differing := int(self.index.disagree(rows, twins).sum()):
                sentence += f", {differing:,} of them with another label"
            advice = "They count as near-duplicates. If the order of the sides matters in this task, keep them."
            involved = Rows(self.index, distinct(self.swapped))
            found.append(Finding("sides", "note", f"{sentence}.", advice, code="swapped-sides", rows=involved))
        return found

    def to_json(self) -> dict[str, Any]:
        if not self.alone:
            return {}
        return {
            "one_side": [
                {"column": one.column, "accuracy": one.accuracy, "majority": one.majority} for one in self.alone
            ],
            "shared_sides": [{"column": name} | line for name, found in self.shared.items() for line in records(found)],
            "swapped_sides": len(self.swapped[0]),
        }

    def table(self) -> pd.DataFrame:
        """`alone`, as a person reads it."""
        lines = [(one.column, f"{one.accuracy:.1%}", f"{one.majority:.1%}") for one in self.alone if one.rows]
        return pd.DataFrame(lines, columns=["side", "right_from_it_alone", "right_by_the_commonest_class"])

    def shared_rows(self) -> pd.DataFrame:
        """Each row that `shares` a side with another split or has its sides swapped, beside its twin."""
        found = {column: first_pairs(one_per_split_pair(overlaps), None) for column, overlaps in self.shared.items()}
        found["both, swapped"] = self.swapped
        return pd.concat(
            [self.index.pairs(*ends).assign(shares=name) for name, ends in found.items()], ignore_index=True
        )


def check_sides(corpus: Corpus) -> Sides:
    index = index_of(corpus)
    if not index.sides:
        return Sides(index)
    splits = {name: index.rows(name) for name in index.names}
    copies, sides = key_overlaps(index.keys, splits), dict(zip(index.side_names, index.sides, strict=True))
    shared = {
        column: tuple(
            found.take(~np.isin(found.rows, whole.rows))
            for found, whole in zip(key_overlaps(side.keys, splits), copies, strict=True)
        )
        for column, side in sides.items()
    }
    rows = np.arange(len(index.keys))
    twins = swapped_twins(index, rows)
    is_later = (twins != MISSING) & (twins < rows)
    training, held_out = _training_and_held_out(index)
    alone = tuple(_alone(column, side, training, held_out) for column, side in sides.items())
    return Sides(index, alone, shared, (rows[is_later], twins[is_later]))


def _training_and_held_out(index: RowIndex) -> tuple[np.ndarray, np.ndarray]:
    """Training and test, or else validation, or else a quarter of all. No pair is in both."""
    usable = {name: rows[index.usable[rows]] for name in index.names for rows in [index.rows(name)]}
    training = usable.get("train", np.empty(0, np.int64))
    for name in ("test", "val"):
        rows = usable.get(name, training[:0])
        rows = rows[~np.isin(index.keys[rows], index.keys[training])]
        if min(len(rows), len(training)) >= _FEWEST:
            return training, rows
    rows, first = np.flatnonzero(index.usable), index.sides[0]
    # Pairs that share their first side stay together, unless that is one of a few, such as a topic.
    by = first if len(first.first) >= _FOLDS * _FEWEST else index
    is_held_out = np.append(by.hashes, np.uint64(1))[by.keys[rows]] % _FOLDS == 0
    return rows[~is_held_out], rows[is_held_out]


def _alone(column: str, side: RowIndex, training: np.ndarray, held_out: np.ndarray) -> OneSide:
    if min(len(training), len(held_out)) < _FEWEST or not can_learn(side.one_label[training]):
        return OneSide(column)
    model = LinearClassifier(side, np.random.default_rng(0).permutation(training), _RIDGE)
    majority = side.label_counts(side.labels[held_out]).max() / len(held_out)
    return OneSide(column, round(float(model.is_correct(held_out).mean()), 4), round(float(majority), 4), len(held_out))
