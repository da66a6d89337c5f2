"""The plan of a repair: which rows go, why, and which row stays in the place of each."""

from collections import Counter
from typing import Literal

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import MISSING, RowIndex, first_rows
from pyhighlights_core.audit.near.graph import build_graph
from pyhighlights_core.audit.near.links import SimilarityGraph
from pyhighlights_core.corpus.corpus import UNLABELLED, reset_sample_ids
from pyhighlights_core.corpus.receipt import Relabel, Removal, WithheldLabel
from pyhighlights_core.corpus.rows import CONFLICT, is_list
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare import PRIORITY, LeakageRemover
from pyhighlights_core.prepare.edits import NOT_COMPARABLE
from pyhighlights_core.prepare.relabelling import with_labels
from pyhighlights_core.wording import count, listing, quoted, split_name

ConflictRule = Literal["majority", "drop", "first"]
CONFLICT_RULES: dict[ConflictRule, str] = {
    "majority": "Keep the most frequent label, and drop the text if there is a tie",
    "drop": "Drop the text",
    "first": "Keep the first label, looking in test, then validation, then training",
}
_IN_TEST: dict[ConflictRule, str] = {
    "majority": "its labels there break a tie",
    "drop": "only its labels there count",
    "first": "keeps its first label there",
}
NEAR, NEAR_CONFLICT = "near-duplicate", "near-duplicate with a conflicting label"
# Thinning one split is worth a few searches. Leaks between splits are searched for until none is left.
_THINNING_ROUNDS = 3


class RepairPlan:
    def __init__(self, index: RowIndex) -> None:
        self.index = index
        self.labels = index.labels.copy()
        self.kept = np.ones(len(index.keys), bool)
        self.reasons = np.empty(len(index.keys), object)
        self.keepers = np.full(len(index.keys), MISSING)
        self.withheld: list[WithheldLabel] = []
        self.relabelled: list[Relabel] = []
        self.notes: list[Note] = []
        self.priority = [name for name in PRIORITY if name in index.names]

    def rows(self, split: str) -> np.ndarray:
        rows = self.index.rows(split)
        return rows[self.kept[rows]]

    def remove(self, rows: np.ndarray | int, reason: str, keepers: np.ndarray | int) -> None:
        self.kept[rows], self.reasons[rows], self.keepers[rows] = False, reason, keepers

    def resolve_conflicts(self, conflicts: tuple[np.ndarray, ...], rule: ConflictRule) -> None:
        """Keep rows rather than relabel them, so that a label stays with the highlights made for it.

        Only a test text is relabelled, where no copy there has the winning label: test never loses a text.
        """
        index = self.index
        rank = np.array([self.priority.index(name) for name in index.names])[index.split]
        in_test = np.array([name == "test" for name in index.names])[index.split]
        withheld, outvoted = [], {}
        for rows in conflicts:
            rows = rows[np.argsort(rank[rows], kind="stable")]
            label = _vote(self.labels[rows].tolist(), self.labels[rows[in_test[rows]]].tolist(), rule)
            if label is not None:
                agree = self.labels[rows] == label
                if in_test[rows[0]] and not agree[in_test[rows]].any():
                    outvoted[rows[0]], agree[0] = rows[agree], True
                self.remove(rows[~agree], CONFLICT, rows[agree][0])
            elif in_test[rows[0]]:
                self.remove(rows[1:], CONFLICT, rows[0])
                withheld.append(rows[0])
            else:
                self.remove(rows, CONFLICT, MISSING)
        if conflicts:
            texts = count(len(conflicts), "text")
            exception = f" A text in the test split stays, and {_IN_TEST[rule]}." if in_test.any() else ""
            text = f"{texts} had more than one label. The rule: {CONFLICT_RULES[rule].lower()}.{exception}"
            self.notes.append(Note(text, code="conflicts-resolved"))
        if withheld:
            self._withhold(np.array(withheld))
        if outvoted:
            self._relabel(outvoted)
        if outvoted or (in_test & ~self.kept).any() or withheld:
            self.notes.append(NOT_COMPARABLE)

    def _withhold(self, rows: np.ndarray) -> None:
        ids, names = self.index.sample_ids[rows].tolist(), self.index.class_names(self.labels[rows])
        self.withheld = [
            WithheldLabel(split="test", sample_id=row, label=name) for row, name in zip(ids, names, strict=True)
        ]
        self.labels[rows] = UNLABELLED
        text = (
            f"No label wins for {count(len(rows), 'test text')}, now left without a label and so out of every score. "
            "The receipt keeps the former labels."
        )
        self.notes.append(Note(text, code="labels-withheld"))

    def _relabel(self, outvoted: dict[int, np.ndarray]) -> None:
        """Each test row takes the label of the copies that outvoted it, and their highlights if they have any."""
        index = self.index
        tokens, masks = index.column("tokens").tolist(), index.column("highlights").tolist()
        ids = index.provenance.table(list(outvoted))["id"].tolist()
        for (row, winners), own_id in zip(outvoted.items(), ids, strict=True):
            width = len(tokens[row]) if is_list(tokens[row]) else None
            mask = next((masks[one] for one in winners if is_list(masks[one]) and len(masks[one]) == width), None)
            before, after = index.class_names(self.labels[[row, winners[0]]])
            self.labels[row] = self.labels[winners[0]]
            self.relabelled.append(
                Relabel(
                    split="test",
                    sample_id=int(index.sample_ids[row]),
                    before=before,
                    after=after,
                    highlights=None if mask is None else tuple(map(int, mask)),
                    id=own_id,
                )
            )
        named = listing(map(index.name, outvoted))
        text = (
            f"{count(len(outvoted), 'test text was', 'test texts were')} given the label that most copies have: "
            f"{named}. The receipt keeps the former labels."
        )
        self.notes.append(Note(text, code="test-relabelled"))

    def remove_shared_groups(self, groups: np.ndarray) -> None:
        claimed = np.empty(0, np.int64)
        for split in self.priority:
            rows = self.rows(split)
            twins = first_rows(groups, claimed)[groups[rows]]
            self.remove(rows[twins != MISSING], "shared group", twins[twins != MISSING])
            claimed = np.append(claimed, self.rows(split))

    def remove_copies(self) -> None:
        rows = {split: self.rows(split) for split in self.index.names}
        remover = LeakageRemover()
        remover.process(self.splits())
        for removal in remover.removals:
            keeper = MISSING if removal.kept_split is None else rows[removal.kept_split][removal.kept_sample_id]
            self.remove(rows[removal.split][removal.sample_id], removal.reason, keeper)

    def remove_near_duplicates(self, threshold: float) -> None:
        """The search links a text to only a few of its twins, so it is repeated on what is left."""
        rounds, before = 0, None
        while before != self.kept.sum():
            rounds, before = rounds + 1, self.kept.sum()
            graph = build_graph(self.index, threshold, np.flatnonzero(self.kept))
            claimed = np.empty(0, np.int64)
            for split in self.priority:
                rows = self.rows(split)
                twins = graph.closest(claimed)[0][graph.nodes[rows]]
                rows, twins = rows[twins != MISSING], twins[twins != MISSING]
                self.remove(rows, NEAR, twins)
                own, theirs = self.labels[rows], self.labels[twins]
                self.reasons[rows[(own != theirs) & (own != UNLABELLED) & (theirs != UNLABELLED)]] = NEAR_CONFLICT
                if split != "test" and rounds <= _THINNING_ROUNDS:
                    self._deduplicate_within_split(self.rows(split), graph)
                claimed = np.append(claimed, self.rows(split))
        if conflicts := int((self.reasons == NEAR_CONFLICT).sum()):
            text = (
                f"{count(conflicts, 'near-duplicate was', 'near-duplicates were')} removed although the twin in the "
                "other split has another label. Either one label is wrong, or they are different texts that a higher "
                "threshold would keep."
            )
            self.notes.append(Note(text, code="near-conflicts-removed"))

    def _deduplicate_within_split(self, rows: np.ndarray, graph: SimilarityGraph) -> None:
        """Within a split, twins under different labels both stay: their difference is what a model should learn."""
        by_source = np.argsort(graph.sources, kind="stable")
        neighbours = graph.targets[by_source]
        bounds = np.searchsorted(graph.sources[by_source], np.arange(graph.nodes.max(initial=0) + 2))
        rows = rows[graph.nodes[rows] != MISSING]
        # The text with most twins stays, as it can stand in for most.
        rows = rows[np.argsort(-np.diff(bounds)[graph.nodes[rows]], kind="stable")]
        keepers: dict[tuple[int, int], int] = {}
        representatives: dict[tuple[int, int], int] = {}
        for row, node, label in zip(rows.tolist(), graph.nodes[rows].tolist(), self.labels[rows].tolist(), strict=True):
            if (node, label) not in representatives:
                twins = ((twin, label) for twin in neighbours[bounds[node] : bounds[node + 1]].tolist())
                representatives[node, label] = next((keepers[twin] for twin in twins if twin in keepers), row)
            if representatives[node, label] == row:
                keepers[node, label] = row
            else:
                self.remove(row, NEAR, representatives[node, label])

    def check_remaining_rows(self) -> None:
        for split in self.index.names:
            before, after = self.index.rows(split), self.rows(split)
            if split == "train" and len(before) and not len(after):
                reasons = listing(
                    f"{n:,} for {quoted(reason)}" for reason, n in Counter(self.reasons[before]).most_common()
                )
                raise InputError(
                    f"This repair would remove every row of the training split ({reasons}). Nothing was changed. "
                    "Repair less, or cut the splits anew first.",
                    code="empty-result",
                )
            had, has = (
                self.index.label_counts(labels[labels != UNLABELLED])
                for labels in (self.index.labels[before], self.labels[after])
            )
            lost = [name for name, one, left in zip(self.index.label_names, had, has, strict=True) if one and not left]
            if len(lost) and len(after):
                names = listing(map(quoted, lost))
                text = f"Warning: the {split_name(split)} split is left with no text of class {names}."
                self.notes.append(Note(text, code="class-lost", severity="warning"))

    def splits(self) -> dict[str, pd.DataFrame]:
        rows = {split: self.index.rows(split) for split in self.index.names}
        frames = {
            split: with_labels(frame.assign(label=self.labels[rows[split]]), split, self.relabelled, self.index.classes)
            for split, frame in self.index.splits.items()
        }
        return {split: reset_sample_ids(frame[self.kept[rows[split]]]) for split, frame in frames.items()}

    def removals(self) -> list[Removal]:
        index, rows = self.index, np.flatnonzero(~self.kept)
        keepers = self.keepers[rows]
        # A keeper may itself have given way to another row later.
        while (gone := (keepers != MISSING) & ~self.kept[keepers]).any():
            keepers[gone] = self.keepers[keepers[gone]]
        return [
            Removal(
                split=index.names[index.split[row]],
                sample_id=int(index.sample_ids[row]),
                text=text,
                reason=self.reasons[row],
                kept_split=None if keeper == MISSING else index.names[index.split[keeper]],
                kept_sample_id=None if keeper == MISSING else int(index.sample_ids[keeper]),
            )
            for row, keeper, text in zip(rows, keepers, index.texts.iloc[rows], strict=True)
        ]


def _vote(labels: list[int], in_test: list[int], rule: ConflictRule) -> int | None:
    """The label that a text keeps, from those of all its copies and of those in test."""
    if rule == "first":
        return labels[0]
    if rule == "drop":
        return in_test[0] if len(set(in_test)) == 1 else None
    votes, own = Counter(labels), Counter(in_test)
    (best, ahead), (_, behind) = sorted(
        ((label, (n, own[label])) for label, n in votes.items()), key=lambda pair: pair[1], reverse=True
    )[:2]
    return best if ahead > behind else None
