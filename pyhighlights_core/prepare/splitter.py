"""Cuts validation and test splits: seeded, stratified, with equal texts and groups kept together."""

import dataclasses
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import SPLITS, UNLABELLED, Corpus, Splits, reset_sample_ids
from pyhighlights_core.corpus.rows import require_column
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.wording import count, listing, quoted, split_name

_TRAIN = 0
# A column that follows each row through the cut.
_ROW = "row before the cut"
# The largest clusters are assigned greedily, by their mix of classes. The rest are small enough to even out.
_MOST_GREEDY_CLUSTERS = 2_000


@dataclass
class Splitter(Preprocessor):
    """Cuts a missing validation or test split out of training, by stratified group sampling.

    Rows with equal texts, or of one group, stay together. Every class stays in training.

    Attributes:
        val: The share of the labelled rows being cut that goes to validation; 0 cuts no such split.
        test: The same for test.
        seed: The same seed always cuts the same rows.
        resplit: Pool all rows and cut anew, in place of the present splits.
        group: The column of groups. By default the corpus's own.

    Raises:
        InputError: The shares leave nothing for training, or the seed is not between 0 and 2**32 - 1.
    """

    val: float = 0.1
    test: float = 0.1
    seed: int = 0
    resplit: bool = False
    group: str | None = None

    def __post_init__(self) -> None:
        if not (self.val >= 0 and self.test >= 0 and self.val + self.test < 1):
            raise InputError(
                f"Validation ({self.val:g}) and test ({self.test:g}) are shares such as 0.1, "
                "and must leave some rows for training.",
                Hint("Choose other shares.", "test_share" if 0 <= self.val < 1 else "val_share"),
                code="invalid-option",
            )
        if not 0 <= self.seed < 2**32:
            raise InputError(
                f"The seed must be between 0 and {2**32 - 1:,}, not {self.seed}.",
                Hint("Choose another.", "seed"),
                code="invalid-option",
            )

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        return self._cut(splits, self.group, ())

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        starts = corpus.provenance.starts
        require_column(corpus.splits, self.group or "text")
        numbered = {
            name: frame.assign(**{_ROW: starts[name] + np.arange(len(frame))}) for name, frame in corpus.splits.items()
        }
        cut = self._cut(numbered, self.group or corpus.group, corpus.classes)
        self._rows = np.concatenate([cut[name].pop(_ROW) for name in SPLITS if name in cut])
        untouched = {name: frame for name, frame in corpus.splits.items() if cut.get(name) is numbered[name]}
        return dataclasses.replace(corpus, splits=cut | untouched)

    def _rows_before(self, before: Corpus, after: Corpus) -> np.ndarray:
        return self._rows

    def _cut(self, splits: Splits, group: str | None, classes: tuple[str, ...]) -> dict[str, pd.DataFrame]:
        self._record(splits, ())
        present = {name: frame for name, frame in splits.items() if len(frame)}
        kept = {} if self.resplit else {name: frame for name, frame in present.items() if name != "train"}
        shares = {name: share for name, share in (("val", self.val), ("test", self.test)) if share and name not in kept}
        if not shares and not self.resplit:
            self.notes = [Note("No split was missing, so none was cut.", code="nothing-to-split")]
            return dict(splits)
        pooled = {name: frame for name, frame in present.items() if name not in kept}
        if not pooled:
            raise InputError(
                "There are no training rows to cut a split from.",
                Hint("Split all rows anew instead.", "resplit"),
                code="no-training-rows",
            )
        for column in filter(None, ("text", "label", group)):
            require_column(pooled, column)
        pool = pd.concat(pooled.values(), ignore_index=True)
        labels, values = pd.factorize(pool["label"].mask(pool["label"] == UNLABELLED), sort=True)
        if not len(values):
            raise InputError("No row has a label, so there is nothing to validate or test on.", code="no-labels")

        clusters = find_clusters(pool, group)
        names = ["train", *shares]
        assignment = _StratifiedAssignment(
            clusters, labels, np.array([1 - sum(shares.values()), *shares.values()]), self.seed
        )
        parts = assignment.assign()[clusters]
        if empty := [split_name(name) for part, name in enumerate(names) if not (parts == part).any()]:
            together = f"Equal texts and rows of one {quoted(group)}" if group else "Equal texts"
            raise InputError(
                f"There are too few texts to cut a {listing(empty)} split. {together} must stay together, which leaves "
                f"{count(len(assignment.sizes.nonzero()[0]), 'set')} of rows, and training needs every class. "
                "Add rows, or bring splits of your own.",
                code="too-few-rows",
            )
        cut = {name: reset_sample_ids(pool[parts == part]) for part, name in enumerate(names)}
        rare = [values[label] for label in np.flatnonzero((assignment.totals() == 0).any(axis=0))]
        self.notes = self._split_notes(cut, group, [classes[int(label)] if classes else label for label in rare])
        if unlabelled := int(((labels < 0) & (parts == _TRAIN)).sum()):
            self.notes.append(
                Note(
                    f"{count(unlabelled, 'unlabelled row')} stayed in training, where no model learns from them.",
                    code="unlabelled-rows",
                )
            )
        result = cut | kept
        return {name: result[name] for name in dict.fromkeys([*SPLITS, *result]) if name in result}

    def _split_notes(self, cut: Splits, group: str | None, rare: list[object]) -> list[Note]:
        sizes = [count(len(frame), f"{split_name(name)} row") for name, frame in cut.items()]
        what = (
            f"Split all rows anew into {listing(sizes)}" if self.resplit else f"Cut {listing(sizes[1:])} from training"
        )
        together = f"equal texts and rows of one {quoted(group)}" if group else "equal texts"
        notes = [
            Note(
                f"{what} (seed {self.seed}), with the classes in proportion and {together} kept together.",
                code="splits-cut",
            )
        ]
        if rare:
            notes.append(Note(f"Too rare to appear in every split: {listing(map(quoted, rare))}.", code="rare-classes"))
        return notes


def find_clusters(pool: pd.DataFrame, group: str | None) -> np.ndarray:
    """Each row's connected component, where equal texts or groups link rows. A blank one links nothing."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows, twins = [], []
    for column in filter(None, ("text", group)):
        codes, _ = pd.factorize(np.array([normalize(value) or None for value in pool[column].tolist()], dtype=object))
        filled = np.flatnonzero(codes >= 0)
        _, first = np.unique(codes[filled], return_index=True)
        rows.append(filled)
        twins.append(filled[first][codes[filled]])
    links = np.concatenate(rows), np.concatenate(twins)
    graph = coo_array((np.ones(len(links[0]), dtype=bool), links), shape=(len(pool), len(pool)))
    return np.asarray(connected_components(graph, directed=False)[1])


def _chi_square_increase(rows: np.ndarray, filled: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    """How much adding `rows` would grow the chi-square distance from the quotas, up to a constant."""
    return rows * (2 * filled + rows) / quotas


class _StratifiedAssignment:
    """Stratified group sampling: gives each cluster a split, as an index into `shares`. Labels below 0 are ignored."""

    def __init__(self, clusters: np.ndarray, labels: np.ndarray, shares: np.ndarray, seed: int) -> None:
        from scipy.sparse import csr_array

        known = labels >= 0
        shape = (clusters.max() + 1, labels.max() + 1)
        self.counts = csr_array((np.ones(known.sum(), dtype=np.int64), (clusters[known], labels[known])), shape=shape)
        self.sizes = self.counts.sum(axis=1)
        self.quotas = np.outer(shares, self.counts.sum(axis=0))
        # RandomState, because its stream is frozen: a receipt must cut the same rows under any numpy.
        self.random_keys = np.random.RandomState(seed).random_sample(shape[0])
        self.split_of = np.full(shape[0], _TRAIN)

    def assign(self) -> np.ndarray:
        # Roughly largest first, so that small clusters can make up the difference and the seed still matters.
        order = np.argsort(-self.sizes * (0.5 + self.random_keys), kind="stable")
        large = order[self.sizes[order] > 1][:_MOST_GREEDY_CLUSTERS]
        filled = self._assign_greedily(large)
        self._assign_by_class(np.setdiff1d(np.flatnonzero(self.sizes), large), np.maximum(self.quotas - filled, 0))
        self._keep_classes_in_training()
        for part in range(1, len(self.quotas)):
            if not self.totals()[part].any():
                self._fill_empty(part)
        return self.split_of

    def totals(self) -> np.ndarray:
        """Rows per part and class."""
        return np.stack([(self.split_of == part).astype(np.int64) @ self.counts for part in range(len(self.quotas))])

    def _class_counts(self, cluster: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(self.counts.indptr[cluster], self.counts.indptr[cluster + 1])
        return self.counts.indices[span], self.counts.data[span]

    def _assign_greedily(self, clusters: np.ndarray) -> np.ndarray:
        filled = np.zeros_like(self.quotas)
        for cluster in clusters:
            labels, rows = self._class_counts(cluster)
            by_class = _chi_square_increase(rows, filled[:, labels], self.quotas[:, labels]).sum(axis=1)
            by_size = _chi_square_increase(rows.sum(), filled.sum(axis=1), self.quotas.sum(axis=1))
            # Weighted: with many classes, lopsided groups would otherwise all avoid the small splits.
            self.split_of[cluster] = (by_class + filled.shape[1] * by_size).argmin()
            filled[self.split_of[cluster], labels] += rows
        return filled

    def _assign_by_class(self, clusters: np.ndarray, wanted: np.ndarray) -> None:
        """Queue each class's clusters at random, and let each cut split take its rows from the front."""
        labels = self.counts.indices[self.counts.indptr[clusters]]
        order = np.lexsort((self.random_keys[clusters], labels))
        clusters, labels = clusters[order], labels[order]
        sizes = self.sizes[clusters]
        queued = np.bincount(labels, weights=sizes, minlength=wanted.shape[1])
        middles = sizes.cumsum() - sizes / 2 - (queued.cumsum() - queued)[labels]
        ends = np.floor(wanted / np.maximum(wanted.sum(axis=0), 1e-9) * queued + 0.5)[1:].cumsum(axis=0)
        # Past the last end, the count wraps round to training.
        self.split_of[clusters] = ((middles > ends[:, labels]).sum(axis=0) + 1) % len(wanted)

    def _keep_classes_in_training(self) -> None:
        for label in np.flatnonzero(self.totals()[_TRAIN] == 0):
            self.split_of[self.counts[:, [label]].toarray().argmax()] = _TRAIN

    def _fill_empty(self, part: int) -> None:
        """In a tiny corpus every share rounds to nothing: move one small cluster per class that training can spare."""
        training, moved = self.totals()[_TRAIN], np.zeros(self.counts.shape[1], dtype=bool)
        for cluster in np.lexsort((self.random_keys, self.sizes)):
            labels, rows = self._class_counts(cluster)
            spare = len(rows) and (training[labels] > rows).all() and not moved[labels].any()
            if spare and self.split_of[cluster] == _TRAIN:
                self.split_of[cluster], moved[labels] = part, True
                training[labels] -= rows
                # With no row to spare per class, the next empty split needs the other classes' rows.
                if part < len(self.quotas) - 1 and (training[labels] < 2).any():
                    return
