"""How a corpus differs from the one that was read, by position in the source table."""

from functools import cached_property
from itertools import chain
from typing import Any, Literal

import numpy as np

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.label_sets import label_names, labels_in
from pyhighlights_core.corpus.provenance import ABSENT

ROLES = ("text", "label", "split", "highlights")


class Columns:
    """A corpus with its splits laid end to end."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._columns: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        """A column, or "split". Labels are class names, or None."""
        if name not in self._columns:
            frames = self.corpus.splits
            if name == "split":
                cells = np.repeat(np.array(list(frames), object), list(self.corpus.sizes.values()))
            else:
                each = (frame[name].tolist() if name in frame else [None] * len(frame) for frame in frames.values())
                cells = np.fromiter(chain.from_iterable(each), object)
            if name == "label":
                cells = np.array([*self.corpus.classes, None], object)[cells.astype(np.int64)]
            self._columns[name] = cells
        return self._columns[name]


class Difference:
    """`before_rows` and `after_rows` give the row that each position is in either corpus, or `ABSENT`."""

    def __init__(self, before: Corpus, after: Corpus, before_rows: np.ndarray, after_rows: np.ndarray) -> None:
        self.before, self.after = Columns(before), Columns(after)
        self._before_rows, self._after_rows = before_rows, after_rows
        self.kept = np.flatnonzero((before_rows != ABSENT) & (after_rows != ABSENT))
        self.removed: list[int] = np.flatnonzero((before_rows != ABSENT) & (after_rows == ABSENT)).tolist()

    def old(self, name: str, position: int) -> Any:
        return self.before[name][self._before_rows[position]]

    def new(self, name: str, position: int) -> Any:
        return self.after[name][self._after_rows[position]]

    def labels(self, side: Literal["old", "new"], position: int) -> tuple[str, ...]:
        """The single labels of its class."""
        name = (self.old if side == "old" else self.new)("label", position)
        return () if name is None else labels_in(name) if self.before.corpus.multi_label else (name,)

    def label_change(self, position: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The labels that were added, and those that were removed."""
        old, new = self.labels("old", position), self.labels("new", position)
        return tuple(one for one in new if one not in old), tuple(one for one in old if one not in new)

    def row(self, position: int) -> int:
        """With one row per annotator, the positions of one text share it."""
        return int(self._after_rows[position])

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """Those that changed, for each of `ROLES`."""
        before, after = self._before_rows[self.kept], self._after_rows[self.kept]
        return {role: self.kept[self.before[role][before] != self.after[role][after]].tolist() for role in ROLES}

    @cached_property
    def changed(self) -> int:
        return len(set().union(*self.positions.values()))

    @cached_property
    def held_out_labels(self) -> set[int]:
        """The positions in validation or test whose label changed by more than its name."""
        old_labels, new_labels = (set(label_names(side.corpus)) for side in (self.before, self.after))

        def is_renamed(added: tuple[str, ...], removed: tuple[str, ...]) -> bool:
            return (
                len(old_labels) == len(new_labels) and len(added) == len(removed) > 0 and new_labels.isdisjoint(removed)
            )

        return {
            position
            for position in self.positions["label"]
            if self.old("split", position) != "train" != self.new("split", position)
            and not is_renamed(*self.label_change(position))
        }

    @cached_property
    def has_other_held_out_changes(self) -> bool:
        """A file that had no validation or test rows has no earlier scores."""
        moved = self.positions["split"] if len(self.before.corpus.splits) > 1 else []
        return bool(moved) or any(self.old("split", one) != "train" for one in (*self.positions["text"], *self.removed))
