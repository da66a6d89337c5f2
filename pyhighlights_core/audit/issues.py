"""The rows that the checks flag, by issue. A "row" counts the splits end to end."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import numpy as np

if TYPE_CHECKING:
    from pyhighlights_core.audit.audit import Audit

Issue = Literal["leak", "near-leak", "group-leak", "repeat", "conflict", "label", "blank", "personal-data"]
ISSUES: tuple[Issue, ...] = get_args(Issue)


class Flags(NamedTuple):
    """All rows with one issue, each once."""

    rows: np.ndarray
    """Both rows of a leak, every copy of a repeat but the first, all rows of a conflict. In ascending order, but for
    "label", where the most doubtful comes first."""
    sets: np.ndarray
    """Equal for rows that belong together: one text, one cluster of near-duplicates, one group. It is the set's first
    row, so for a repeat the copy that is not flagged."""

    @classmethod
    def of(cls, rows: np.ndarray, codes: np.ndarray) -> "Flags":
        """`codes` are any numbers, one for each of `rows`, that are equal within a set."""
        _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
        return cls(rows, rows[first][inverse])


def distinct(parts: Iterable[np.ndarray]) -> np.ndarray:
    """The rows of all `parts`, each once, where it first occurs."""
    rows = np.concatenate([np.empty(0, np.int64), *parts])
    return rows[np.sort(np.unique(rows, return_index=True)[1])]


def counterparts(flags: Flags, sides: np.ndarray, turn: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Flagged rows, set by set, and for each a row of its set on another side: the first, or with `turn` a later one.

    `sides` has a number for every row of the corpus, such as its split. A row without that many is left out.
    """
    order = np.lexsort((flags.rows, sides[flags.rows], flags.sets))
    rows, sets = flags.rows[order], flags.sets[order]
    blocks = np.cumsum((np.diff(sets, prepend=0) != 0) | (np.diff(sides[rows], prepend=0) != 0))
    (set_start, set_end), (own_start, own_end) = (
        (np.searchsorted(runs, runs), np.searchsorted(runs, runs, "right")) for runs in (sets, blocks)
    )
    at = set_start + turn
    at += np.where(at >= own_start, own_end - own_start, 0)
    return rows[at < set_end], rows[at[at < set_end]]


def flagged_rows(audit: "Audit") -> dict[Issue, Flags]:
    """The issues of the checks that have run, before dismissals. An issue that no row has is there, and empty."""
    results = (audit.leakage, audit.near, audit.groups, audit.conflicts, audit.label_errors, audit.personal_data)
    found = {issue: flags for result in results if result for issue, flags in result.flags.items()}
    return {issue: found[issue] for issue in ISSUES if issue in found}
