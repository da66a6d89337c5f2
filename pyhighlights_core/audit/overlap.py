"""Texts, near-duplicates or groups that two splits have in common."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import permutations
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from pyhighlights_core.audit.finding import Severity
from pyhighlights_core.audit.index import MISSING, first_rows
from pyhighlights_core.audit.issues import Flags, distinct
from pyhighlights_core.wording import listing, split_name

COLUMNS = ["left", "right", "overlap", "size", "ratio"]
_O = TypeVar("_O", bound="Overlap")


@dataclass(frozen=True, eq=False)
class Overlap:
    """The `rows` of split `right` that each have one of `twins` in split `left`."""

    left: str
    right: str
    rows: np.ndarray
    twins: np.ndarray
    size: int

    @property
    def overlap(self) -> int:
        return len(self.rows)

    @property
    def ratio(self) -> float:
        return self.overlap / self.size if self.size else 0.0

    def take(self, which: np.ndarray) -> Self:
        """Some of the rows, or all of them in another order."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: value[which] for name, value in values.items() if isinstance(value, np.ndarray)})

    @property
    def splits(self) -> str:
        """What tells its finding from those of other splits."""
        return f"{self.right} in {self.left}"

    def severity(self, serious: float) -> Severity:
        return "problem" if self.ratio >= serious else "warning"

    def sentence(self, singular: str, plural: str) -> str:
        """'7 of 3,080 test texts', the verb phrase that agrees with it, and 'in training'."""
        verb = singular if self.overlap == 1 else plural
        return f"{self.overlap:,} of {self.size:,} {split_name(self.right)} texts {verb} in {split_name(self.left)}."


def key_overlaps(keys: np.ndarray, rows: Mapping[str, np.ndarray]) -> tuple[Overlap, ...]:
    """For every ordered pair of splits, the rows that share a key."""
    first = {name: first_rows(keys, among) for name, among in rows.items()}
    overlaps = []
    for left, right in permutations(rows, 2):
        twins = first[left][keys[rows[right]]]
        found = twins != MISSING
        overlaps.append(Overlap(left, right, rows[right][found], twins[found], len(twins)))
    return tuple(overlaps)


def one_per_split_pair(overlaps: Sequence[_O]) -> list[_O]:
    """One overlap for each two splits that share anything, told from the later split's side. Test comes first."""
    chosen: dict[frozenset[str], _O] = {}
    for overlap in overlaps:
        if overlap.overlap:
            chosen.setdefault(frozenset((overlap.left, overlap.right)), overlap)
    return sorted(chosen.values(), key=lambda overlap: ("train" not in (overlap.left, overlap.right), overlap.right))


def both_sides(leak: Overlap, overlaps: Sequence[Overlap]) -> np.ndarray:
    """The rows of `leak`, then those of the other split that it involves."""
    mirror = next(other for other in overlaps if (other.left, other.right) == (leak.right, leak.left))
    return distinct([leak.rows, mirror.twins, leak.twins, mirror.rows])


def shared_keys(keys: np.ndarray, overlaps: Sequence[Overlap]) -> Flags:
    """All rows of some `key_overlaps`, with one set a key."""
    rows = np.sort(distinct(overlap.rows for overlap in overlaps))
    return Flags.of(rows, keys[rows])


def clusters(overlaps: Sequence[Overlap]) -> Flags:
    """All rows and twins, with one set for those that a chain of pairs joins."""
    ends = [np.concatenate([np.empty(0, np.int64), *(getattr(o, end) for o in overlaps)]) for end in ("rows", "twins")]
    rows, nodes = np.unique(np.concatenate(ends), return_inverse=True)
    if not len(rows):
        return Flags(rows, rows)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    pairs = coo_array((np.ones(len(ends[0]), bool), tuple(np.split(nodes, 2))), shape=(len(rows), len(rows)))
    return Flags.of(rows, connected_components(pairs, directed=False)[1])


def first_pairs(overlaps: Sequence[Overlap], most: int | None) -> tuple[np.ndarray, np.ndarray]:
    """At most `most` rows and their twins, shared out so that every overlap is seen."""
    each = None if most is None else -(-most // max(len(overlaps), 1))
    none = np.empty(0, np.int64)
    rows = np.concatenate([none, *(overlap.rows[:each] for overlap in overlaps)])
    twins = np.concatenate([none, *(overlap.twins[:each] for overlap in overlaps)])
    return rows[:most], twins[:most]


def by_split(rows: Mapping[str, np.ndarray]) -> str:
    """'(4 in training and 1 in test)', or '(in training)' if all are there."""
    found = {split_name(name): len(among) for name, among in rows.items() if len(among)}
    return f"({listing(f'{n:,} in {name}' if len(found) > 1 else f'in {name}' for name, n in found.items())})"


def records(overlaps: Iterable[Overlap]) -> list[dict[str, Any]]:
    return [{column: getattr(overlap, column) for column in COLUMNS} for overlap in overlaps]


def table(overlaps: Iterable[Overlap]) -> pd.DataFrame:
    return pd.DataFrame(records(overlaps), columns=COLUMNS)
