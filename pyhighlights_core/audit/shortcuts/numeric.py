"""A numeric feature, whose tails are tested at a few thresholds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from pyhighlights_core.audit.shortcuts.ngrams import incidence
from pyhighlights_core.audit.shortcuts.shortcut import Feature, Kind
from pyhighlights_core.audit.shortcuts.statistics import g_statistic
from pyhighlights_core.once import cached_property

_TAILS = (0.02, 0.1, 0.25, 0.5)


@dataclass(frozen=True, eq=False)
class NumericFeature:
    """A number per row of the sample. Its features are its high and its low ends, at a few cut-offs."""

    key: str
    kind: Kind
    values: np.ndarray
    scanned: int
    describe: Callable[[bool, float], tuple[str, str]]
    """The feature's name and clause, from whether it is the high end and from the cut-off."""
    pattern: str | None = None
    compute: Callable[[pa.Array], np.ndarray] | None = None
    """Takes the same measure of other texts."""

    @cached_property
    def _ends(self) -> list[tuple[bool, float]]:
        values = self.values[: self.scanned]
        ends = []
        for high, signed in ((True, values), (False, -values)):
            levels, counts = np.unique(signed[~np.isnan(signed)], return_counts=True)
            shares = np.cumsum(counts[::-1]) / len(values)
            # The smaller side only: the larger one says the same about the other classes, at more cost.
            usable = np.flatnonzero((shares <= 0.5) | ((np.arange(len(shares)) == 0) & (shares < 0.75)))
            nearest = {usable[np.abs(shares[usable] - tail).argmin()] for tail in _TAILS if len(usable)}
            ends += [(high, float(levels[::-1][at])) for at in sorted(nearest)]
        return ends

    def matrix(self) -> sparse.csr_array:
        values = self.values[: self.scanned]
        masks = [(values if high else -values) >= cut for high, cut in self._ends]
        rows, columns = np.nonzero(np.reshape(masks, (len(masks), len(values))).T)
        return incidence(rows, columns, len(values))

    def to_feature(self, columns: np.ndarray, in_class: np.ndarray) -> tuple[Feature, np.ndarray]:
        """The end that `columns[0]` stands for, at the cut-off that suits its class best, and the rows in it."""
        high = self._ends[columns[0]][0]
        signed = self.values if high else -self.values
        cut = best_threshold(signed[: self.scanned], in_class)
        name, clause = self.describe(high, cut if high else -cut)
        return Feature(self.key, self.kind, name, clause, pattern=self.pattern), signed >= cut


def best_threshold(values: np.ndarray, in_class: np.ndarray) -> float:
    """The value from which on rows go best with the class."""
    known = ~np.isnan(values)
    levels, level = np.unique(values[known], return_inverse=True)
    support, hits = (np.cumsum(np.bincount(level, weights)[::-1])[::-1] for weights in (None, in_class[known]))
    return float(levels[g_statistic(hits, support, in_class.sum(), len(values)).argmax()])
