"""The flagged rows, worst first, and which of them still need a decision."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.issues import Issue, flagged_rows
from pyhighlights_core.audit.labels.swaps import SWAP, Swap
from pyhighlights_core.audit.personal_data import masked
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.fixing.draft import Draft, entries_since
from pyhighlights_core.fixing.label_decisions import FOR_MANY, is_label_decided
from pyhighlights_core.once import cached_property
from pyhighlights_core.prepare.set_changes import changed_set, set_difference

Kind = Literal["clash", "swap", "copies", "group-leak", "near-leak", "label", "blank", "personal-data"]
_WORST_FIRST: tuple[Issue, ...] = (
    *("conflict", "leak", "group-leak", "near-leak"),
    *("label", "repeat", "blank", "personal-data"),
)
_WITNESSES = 5
COPY_ISSUES: tuple[Issue, ...] = ("conflict", "leak", "repeat")


class Item(NamedTuple):
    """Rows that are decided together."""

    kind: Kind
    rows: Sequence[int]
    subject: str = ""
    """The suggested label, or the name of the shared group."""
    swap: Swap | None = None
    is_sure: bool = False
    """Whether the suggested label may be accepted unread."""
    goes_by: Sequence[tuple[int, str]] = ()
    """Rows with their labels, whose naming the suggestion follows. Once they are swapped, it awaits the next audit."""
    doubted: str = ""
    """The label that the model saw."""


@dataclass(frozen=True, eq=False)
class Worklist:
    """An item's "position" is its place in `items`. A clash comes and goes with the log, and has a negative one."""

    draft: Draft
    items: Sequence[Item]
    is_open: np.ndarray
    _rows: np.ndarray
    """Of all items, end to end."""
    _positions: np.ndarray
    """The item of each of `_rows`."""

    @classmethod
    def of(cls, audit: Audit, draft: Draft) -> "Worklist":
        """`audit` is that of `draft.audited`, with no finding dismissed: the log says which are."""
        # With the decided labels too: an undo opens them again.
        errors = audit.label_errors and audit.label_errors.before_decisions
        items = list(_items(replace(audit, label_errors=errors), draft))
        rows = np.fromiter((row for item in items for row in item.rows), np.int64)
        positions = np.repeat(np.arange(len(items)), [len(item.rows) for item in items])
        return cls(draft, items, np.ones(len(items), bool), rows, positions)._judged(draft, None)

    def followed_by(self, draft: Draft) -> "Worklist":
        if draft is self.draft:
            return self
        new = entries_since(self.draft.decisions, draft.decisions)
        if new is None or draft.phrases != self.draft.phrases:
            return replace(self, is_open=np.ones(len(self.items), bool))._judged(draft, None)
        return self._judged(draft, draft.rows_of(new))

    def _judged(self, draft: Draft, rows: np.ndarray | None) -> "Worklist":
        """With the items of `rows` judged again. By default, of all that the log reaches."""
        if rows is None:
            rows = draft.rows_of(draft.decisions.entries)
            if draft.phrases and draft.is_ahead:
                rows = self._rows
        is_open = self.is_open.copy()
        named = (position for position, item in enumerate(self.items) if item.goes_by)
        for position in {*self.positions_of(rows).tolist(), *named}:
            is_open[position] = bool(open_issues(draft, self.items[position]))
        return replace(self, draft=draft, is_open=is_open)

    def positions_of(self, rows: np.ndarray) -> np.ndarray:
        return np.unique(self._positions[np.isin(self._rows, rows)])

    def item(self, position: int) -> Item:
        return self.items[position] if position >= 0 else Item("clash", [position + self._size])

    @cached_property
    def open_positions(self) -> np.ndarray:
        clashes = np.array(sorted(self.draft.clashes), np.int64) - self._size
        return np.concatenate([clashes, np.flatnonzero(self.is_open)])

    def next_open(self, start: int | None = None) -> int | None:
        """The first from `start` on, or else the first of all."""
        if not len(self.open_positions):
            return None
        at = 0 if start is None else int(np.searchsorted(self.open_positions, start))
        return int(self.open_positions[at % len(self.open_positions)])

    def first_open(self, kind: Kind) -> int | None:
        return next((at for at in self.open_positions.tolist() if self.item(at).kind == kind), None)

    def next_of_another_kind(self, position: int) -> int | None:
        """The first open item after `position`, or else before it, that is not of its kind."""
        kind, at = self.item(position).kind, np.searchsorted(self.open_positions, position)
        return next((one for one in np.roll(self.open_positions, -at).tolist() if self.item(one).kind != kind), None)

    @cached_property
    def rows_left(self) -> int:
        return self._count(self._rows[self.is_open[self._positions]])

    @cached_property
    def rows_flagged(self) -> int:
        return self._count(self._rows)

    def _count(self, rows: np.ndarray) -> int:
        is_counted = np.zeros(self._size, bool)
        is_counted[rows] = is_counted[list(self.draft.clashes)] = True
        return int(is_counted.sum())

    @property
    def _size(self) -> int:
        return len(self.draft.base.provenance.positions)


def open_issues(draft: Draft, item: Item) -> list[Issue]:
    """Those that still hold and that no decision covers, worst first. A clash is no issue of the audit's."""
    if item.kind == "swap":
        return ["label"] if any(may_swap(draft, row) for row in item.rows) else []
    rows = [row for row in item.rows if not draft.state(row).is_removed]

    def is_unkept(issue: Issue, among: Sequence[int]) -> bool:
        return not all(draft.is_kept(row, issue) for row in among)

    def leaks(issue: Issue, among: Sequence[int]) -> bool:
        """One kept training row stands for the others, since a dismissed finding names only one twin."""
        training = [row for row in among if draft.state(row).split == "train"]
        is_twin_kept = any(draft.is_kept(row, issue) for row in training)
        undecided = [row for row in among if draft.state(row).split != "train"] if is_twin_kept else among
        return len({draft.state(row).split for row in among}) > 1 and is_unkept(issue, undecided)

    holds: dict[Issue, bool] = {}
    if item.kind == "copies":
        sets = _sets(
            [row for row in rows if draft.state(row).text.strip()], lambda row: normalize(draft.state(row).text)
        )
        labelled = [[row for row in copies if draft.state(row).label] for copies in sets]
        # Whoever relabelled or moved one of the copies has seen them, and let them stay.
        unseen = [one for one in sets if not any(draft.is_decided(row, "split") for row in one)]
        unseen = [one for one in unseen if not all(_was_relabelled(draft, row) for row in one)]
        repeats = [same for copies in unseen for same in _sets(copies, lambda row: draft.state(row).split)]
        holds["conflict"] = any(
            len({draft.state(row).label for row in copies}) > 1
            and is_unkept("conflict", [row for row in copies if not _was_relabelled(draft, row)])
            for copies in labelled
        )
        holds["leak"] = any(leaks("leak", copies) for copies in sets)
        holds["repeat"] = any(is_unkept("repeat", copies) for copies in repeats)
    elif item.kind == "near-leak":
        rows = [row for row in rows if not draft.is_reworded(row)]
        holds["near-leak"] = leaks("near-leak", rows)
    elif item.kind == "group-leak":
        holds["group-leak"] = leaks("group-leak", rows)
    elif item.kind == "label":
        is_renamed = any(
            draft.state(row).label != label and not is_label_decided(draft.decided(row)) for row, label in item.goes_by
        )
        is_decided = any(is_label_decided(draft.decided(row)) or draft.is_kept(row, "label") for row in rows)
        is_met = all(suggested_label(draft, item, row) == draft.state(row).label for row in rows)
        holds["label"] = not (is_met or is_decided or is_renamed)
    elif item.kind == "blank":
        holds["blank"] = is_unkept("blank", [row for row in rows if not draft.state(row).text.strip()])
    elif item.kind == "personal-data":
        texts = {row: draft.state(row).text for row in rows}
        holds["personal-data"] = is_unkept("personal-data", [row for row in rows if masked(texts[row]) != texts[row]])
    return [issue for issue, is_open in holds.items() if is_open]


def suggested_label(draft: Draft, item: Item, row: int) -> str:
    """Of several labels, only those in doubt change: others may have been added or removed since the audit."""
    if not draft.base.multi_label:
        return item.subject
    return changed_set(draft.state(row).label, *set_difference(item.doubted, item.subject))


def may_swap(draft: Draft, row: int) -> bool:
    return not (draft.is_decided(row, "label") or draft.is_kept(row, SWAP) or draft.state(row).is_removed)


def _was_relabelled(draft: Draft, row: int) -> bool:
    """With the row in view."""
    decision = draft.decided(row).get(("label", ""))
    return bool(decision and any(entry.edit.reason != FOR_MANY for entry in decision.standing))


def _sets(rows: Sequence[int], key: Callable[[int], Hashable]) -> list[list[int]]:
    """Those of two rows or more."""
    sets = defaultdict(list)
    for row in rows:
        sets[key(row)].append(row)
    return [one for one in sets.values() if len(one) > 1]


def _items(audit: Audit, draft: Draft) -> Iterator[Item]:
    corpus, flags = audit.corpus, flagged_rows(audit)
    index, in_base = index_of(corpus), draft.base.provenance.rows(corpus.provenance.keys)
    by_text = np.argsort(index.keys, kind="stable")
    bounds = np.searchsorted(index.keys[by_text], np.arange(len(index.first) + 1))
    groups = index.column(corpus.group) if corpus.group else None

    def copies(key: int) -> np.ndarray:
        return by_text[bounds[key] : bounds[key + 1]]

    namings: dict[int, list[tuple[int, str]]] = {}
    # First, since swapping back also ends the conflicts between the splits.
    if errors := audit.label_errors:
        for swap in errors.swaps:
            telling = errors.clearest_first(swap)
            yield Item("swap", in_base[_in_turn(telling, index.labels[telling])].tolist(), swap=swap)
            others = np.flatnonzero(np.isin(index.labels, swap.classes) & (index.split != index.split[swap.rows[0]]))
            some = others[:: len(others) // _WITNESSES + 1]
            naming = list(zip(in_base[some].tolist(), index.class_names(index.labels[some]), strict=True))
            namings |= dict.fromkeys(swap.classes, naming)
    listed: set[int] = set()
    for issue in _WORST_FIRST:
        if issue not in flags or not len(rows := flags[issue].rows):
            continue
        if issue in COPY_ISSUES:
            keys = [key for key in dict.fromkeys(index.keys[rows].tolist()) if key not in listed]
            listed.update(keys)
            yield from (Item("copies", in_base[copies(key)].tolist()) for key in keys)
        elif issue == "label" and errors:
            # With its copies: a new label for one of them alone would be a conflict.
            doubts = errors.suggested, errors.class_names(errors.suggested), errors.are_sure.tolist()
            for row, label, name, is_sure in zip(errors.rows, *doubts, strict=True):
                same = copies(index.keys[row])
                same = same[index.labels[same] == index.labels[row]]
                doubted = corpus.classes[index.labels[row]]
                yield Item("label", in_base[same].tolist(), name, None, is_sure, namings.get(label, ()), doubted)
        elif issue == "blank":
            yield from (Item("blank", [row]) for row in in_base[rows].tolist())
        elif issue == "group-leak" or issue == "near-leak" or issue == "personal-data":
            order = np.argsort(flags[issue].sets, kind="stable")
            for one in np.split(rows[order], np.flatnonzero(np.diff(flags[issue].sets[order])) + 1):
                name = str(groups.iat[one[0]]) if issue == "group-leak" and groups is not None else ""
                yield Item(issue, in_base[_in_turn(one, index.split[one])].tolist(), name)


def _in_turn(rows: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """So that the first page of a large set shows each of its splits, or its classes."""
    order = np.argsort(sides, kind="stable")
    turns = np.arange(len(rows)) - np.searchsorted(sides[order], sides[order])
    return rows[order][np.argsort(turns, kind="stable")]
