"""Gives each cluster of rows a split, so that every class or label is divided in proportion."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import coo_array

TRAIN = 0
# The largest clusters are assigned greedily, by their mix of classes. The rest are small enough to even out.
_MOST_GREEDY_CLUSTERS = 2_000


def _chi_square_increase(rows: np.ndarray, filled: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    """How much adding `rows` would grow the chi-square distance from the quotas, up to a constant."""
    return rows * (2 * filled + rows) / quotas


class StratifiedAssignment:
    """Stratified group sampling: gives each cluster a split, as an index into `shares`.

    `labels` says which row has which. A row that has none is ignored.
    """

    def __init__(self, clusters: np.ndarray, labels: "coo_array", shares: np.ndarray, seed: int) -> None:
        from scipy.sparse import csr_array

        shape = (clusters.max() + 1, labels.shape[1])
        self.counts = csr_array((np.ones(labels.nnz, dtype=np.int64), (clusters[labels.row], labels.col)), shape=shape)
        self.sizes = np.bincount(clusters[np.unique(labels.row)], minlength=shape[0])
        self.quotas = np.outer(shares, self.counts.sum(axis=0))
        # RandomState, because its stream is frozen: a receipt must cut the same rows under any numpy.
        self.random_keys = np.random.RandomState(seed).random_sample(shape[0])
        self.split_of = np.full(shape[0], TRAIN)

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
        for label in np.flatnonzero(self.totals()[TRAIN] == 0):
            self.split_of[self.counts[:, [label]].toarray().argmax()] = TRAIN

    def _fill_empty(self, part: int) -> None:
        """In a tiny corpus every share rounds to nothing: move one small cluster per class that training can spare."""
        training, moved = self.totals()[TRAIN], np.zeros(self.counts.shape[1], dtype=bool)
        for cluster in np.lexsort((self.random_keys, self.sizes)):
            labels, rows = self._class_counts(cluster)
            spare = len(rows) and (training[labels] > rows).all() and not moved[labels].any()
            if spare and self.split_of[cluster] == TRAIN:
                self.split_of[cluster], moved[labels] = part, True
                training[labels] -= rows
                # With no row to spare per class, the next empty split needs the other classes' rows.
                if part < len(self.quotas) - 1 and (training[labels] < 2).any():
                    return


class IterativeStratification(StratifiedAssignment):
    """For several labels a row: Sechidis, Tsoumakas and Vlahavas 2011, "On the stratification of multi-label data"."""

    def _assign_by_class(self, clusters: np.ndarray, wanted: np.ndarray) -> None:
        """The label with the fewest rows left goes first, each of its clusters to a split that still lacks it.

        Of those, it takes the one that most lacks all the cluster's labels. The paper asks about the one label alone,
        which can fill a split with the commonest ones before their turn.
        """
        clusters = clusters[np.argsort(self.random_keys[clusters], kind="stable")]
        counts = self.counts[clusters]
        holders, left = counts.tocsc(), counts.sum(axis=0).astype(float)
        ends, labels, sizes = (one.tolist() for one in (counts.indptr, counts.indices, counts.data))
        lacking, shares = wanted.T.tolist(), self.quotas.sum(axis=1).tolist()
        chosen = np.full(len(clusters), -1)
        while (open_labels := np.flatnonzero(left)).size:
            rarest = open_labels[left[open_labels].argmin()]
            members = holders.indices[holders.indptr[rarest] : holders.indptr[rarest + 1]]
            members = np.sort(members[chosen[members] < 0])
            for member in members.tolist():
                own = range(ends[member], ends[member + 1])
                need = lacking[rarest]
                open_parts = [part for part, rows in enumerate(need) if rows >= 0.5] or [need.index(max(need))]
                chosen[member] = part = max(
                    (sum(lacking[labels[at]][part] for at in own) / shares[part], part) for part in open_parts
                )[1]
                for at in own:
                    lacking[labels[at]][part] -= sizes[at]
            left -= counts[members].sum(axis=0)
        self.split_of[clusters] = chosen
