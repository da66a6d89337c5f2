"""A repair under way: which rows go, why, and which row stays in the place of each."""

from collections import Counter
from typing import Literal

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import NOTHING, RowIndex, first_rows
from pyhighlights_core.audit.near.links import Links, find_links
from pyhighlights_core.corpus.corpus import UNLABELLED, renumbered
from pyhighlights_core.corpus.receipt import Removal, WithheldLabel
from pyhighlights_core.corpus.rows import CONFLICT, WARNING
from pyhighlights_core.errors import InputError
from pyhighlights_core.prepare import PRIORITY, LeakageRemover
from pyhighlights_core.wording import count, listing, quoted, split_name

Settlement = Literal["majority", "drop", "first"]
SETTLEMENTS: dict[Settlement, str] = {
    "majority": "Keep the most frequent label, and drop the text if there is a tie",
    "drop": "Drop the text",
    "first": "Keep the first label, looking in test, then validation, then training",
}
NEAR, NEAR_CONFLICT = "near-duplicate", "near-duplicate with a conflicting label"
# Thinning one split is worth a few searches. Leaks between splits are searched for until none is left.
_THINNING_ROUNDS = 3


class Plan:
    def __init__(self, index: RowIndex) -> None:
        self.index = index
        self.labels = index.labels.copy()
        self.kept = np.ones(len(index.keys), bool)
        self.reasons = np.empty(len(index.keys), object)
        self.keepers = np.full(len(index.keys), NOTHING)
        self.withheld: list[WithheldLabel] = []
        self.notes: list[str] = []
        self.priority = [name for name in PRIORITY if name in index.names]

    def rows(self, split: str) -> np.ndarray:
        rows = self.index.rows(split)
        return rows[self.kept[rows]]

    def remove(self, rows: np.ndarray | int, reason: str, keepers: np.ndarray | int) -> None:
        self.kept[rows], self.reasons[rows], self.keepers[rows] = False, reason, keepers

    def settle(self, conflicts: tuple[np.ndarray, ...], how: Settlement) -> None:
        """Keep rows rather than relabel them, so that a label stays with the highlights made for it."""
        index = self.index
        rank = np.array([self.priority.index(name) for name in index.names])[index.split]
        in_test = np.array([name == "test" for name in index.names])[index.split]
        withheld = []
        for rows in conflicts:
            rows = rows[np.argsort(rank[rows], kind="stable")]
            voters = rows[in_test[rows]] if in_test[rows[0]] else rows
            label = _winner(self.labels[voters].tolist(), how)
            if label is not None:
                agree = self.labels[rows] == label
                self.remove(rows[~agree], CONFLICT, rows[agree][0])
            elif in_test[rows[0]]:
                self.remove(rows[1:], CONFLICT, rows[0])
                withheld.append(rows[0])
            else:
                self.remove(rows, CONFLICT, NOTHING)
        if conflicts:
            texts = count(len(conflicts), "text")
            exception = " A text in the test split stays, and only its labels there count." if in_test.any() else ""
            self.notes.append(f"{texts} had more than one label. The rule: {SETTLEMENTS[how].lower()}.{exception}")
        if withheld:
            rows = np.array(withheld)
            ids = index.sample_ids[rows].tolist()
            names = index.class_names(self.labels[rows])
            self.withheld = [
                WithheldLabel(split="test", sample_id=row, label=name) for row, name in zip(ids, names, strict=True)
            ]
            self.labels[rows] = UNLABELLED
            self.notes.append(
                f"The test split itself disagrees about {count(len(rows), 'text')}, now left without a label and so "
                "out of every score. The receipt keeps the former labels."
            )

    def remove_shared_groups(self, groups: np.ndarray) -> None:
        claimed = np.empty(0, np.int64)
        for split in self.priority:
            rows = self.rows(split)
            twins = first_rows(groups, claimed)[groups[rows]]
            self.remove(rows[twins != NOTHING], "shared group", twins[twins != NOTHING])
            claimed = np.append(claimed, self.rows(split))

    def remove_copies(self) -> None:
        rows = {split: self.rows(split) for split in self.index.names}
        remover = LeakageRemover()
        remover.process(self.splits())
        for removal in remover.removals:
            keeper = NOTHING if removal.kept_split is None else rows[removal.kept_split][removal.kept_sample_id]
            self.remove(rows[removal.split][removal.sample_id], removal.reason, keeper)

    def remove_near_duplicates(self, threshold: float) -> None:
        """The search links a text to only a few of its twins, so it is repeated on what is left."""
        rounds, before = 0, None
        while before != self.kept.sum():
            rounds, before = rounds + 1, self.kept.sum()
            links = find_links(self.index, threshold, np.flatnonzero(self.kept))
            claimed = np.empty(0, np.int64)
            for split in self.priority:
                rows = self.rows(split)
                twins = links.closest(claimed)[0][links.nodes[rows]]
                rows, twins = rows[twins != NOTHING], twins[twins != NOTHING]
                self.remove(rows, NEAR, twins)
                self.reasons[rows[self.index.disagree(rows, twins)]] = NEAR_CONFLICT
                if split != "test" and rounds <= _THINNING_ROUNDS:
                    self._thin(self.rows(split), links)
                claimed = np.append(claimed, self.rows(split))
        if conflicts := int((self.reasons == NEAR_CONFLICT).sum()):
            self.notes.append(
                f"{count(conflicts, 'near-duplicate was', 'near-duplicates were')} removed although the twin in the "
                "other split has another label. Either one label is wrong, or they are different texts that a higher "
                "threshold would keep."
            )

    def _thin(self, rows: np.ndarray, links: Links) -> None:
        """Within a split, twins under different labels both stay: their difference is what a model should learn."""
        by_source = np.argsort(links.sources, kind="stable")
        neighbours = links.targets[by_source]
        bounds = np.searchsorted(links.sources[by_source], np.arange(links.nodes.max(initial=0) + 2))
        rows = rows[links.nodes[rows] != NOTHING]
        # The text with most twins stays, as it can stand in for most.
        rows = rows[np.argsort(-np.diff(bounds)[links.nodes[rows]], kind="stable")]
        keepers: dict[tuple[int, int], int] = {}
        stand_ins: dict[tuple[int, int], int] = {}
        for row, node, label in zip(rows.tolist(), links.nodes[rows].tolist(), self.labels[rows].tolist(), strict=True):
            if (node, label) not in stand_ins:
                twins = ((twin, label) for twin in neighbours[bounds[node] : bounds[node + 1]].tolist())
                stand_ins[node, label] = next((keepers[twin] for twin in twins if twin in keepers), row)
            if stand_ins[node, label] == row:
                keepers[node, label] = row
            else:
                self.remove(row, NEAR, stand_ins[node, label])

    def guard_what_is_left(self) -> None:
        for split in self.index.names:
            before, after = self.index.rows(split), self.rows(split)
            if split == "train" and len(before) and not len(after):
                reasons = listing(
                    f"{n:,} for {quoted(reason)}" for reason, n in Counter(self.reasons[before]).most_common()
                )
                raise InputError(
                    f"This repair would remove every row of the training split ({reasons}). Nothing was changed. "
                    "Repair less, or cut the splits anew first."
                )
            lost = np.setdiff1d(self.index.labels[before], [UNLABELLED, *np.unique(self.labels[after])])
            if len(lost) and len(after):
                names = listing(map(quoted, self.index.class_names(lost)))
                self.notes.append(f"{WARNING} the {split_name(split)} split is left with no text of class {names}.")

    def splits(self) -> dict[str, pd.DataFrame]:
        rows = {split: self.index.rows(split) for split in self.index.names}
        return {
            split: renumbered(frame.assign(label=self.labels[rows[split]])[self.kept[rows[split]]])
            for split, frame in self.index.splits.items()
        }

    def removals(self) -> list[Removal]:
        index, rows = self.index, np.flatnonzero(~self.kept)
        keepers = self.keepers[rows]
        # A keeper may itself have given way to another row later.
        while (gone := (keepers != NOTHING) & ~self.kept[keepers]).any():
            keepers[gone] = self.keepers[keepers[gone]]
        return [
            Removal(
                split=index.names[index.split[row]],
                sample_id=int(index.sample_ids[row]),
                text=text,
                reason=self.reasons[row],
                kept_split=None if keeper == NOTHING else index.names[index.split[keeper]],
                kept_sample_id=None if keeper == NOTHING else int(index.sample_ids[keeper]),
            )
            for row, keeper, text in zip(rows, keepers, index.texts.iloc[rows], strict=True)
        ]


def _winner(labels: list[int], how: Settlement) -> int | None:
    votes = Counter(labels).most_common(2)
    if len(votes) == 1 or how == "first":
        return labels[0]
    return votes[0][0] if how == "majority" and votes[0][1] > votes[1][1] else None
