"""Which rows resemble which, as the search for near-duplicates leaves it."""

from dataclasses import dataclass

import numpy as np

from pyhighlights_core.audit.index import MISSING, first_rows


@dataclass(frozen=True, eq=False)
class SimilarityGraph:
    """Rows that differ only in signs, numbers and the like are one node. A link joins two similar nodes."""

    nodes: np.ndarray
    """Each row's node, or `MISSING` for a text without letters."""
    long_nodes: int
    """The nodes below this number have `MIN_WORDS` words or more."""
    boilerplate: np.ndarray
    """One row for each text that stands inside more than `MAX_CONTAINING_TEXTS` others."""
    sources: np.ndarray
    targets: np.ndarray
    similarities: np.ndarray
    """Every link stands here in both directions, the most similar first."""

    def closest(self, among: np.ndarray, itself: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """For each node, the most similar of the rows `among` (or `MISSING`) and how similar it is."""
        representative = first_rows(self.nodes, among)
        twins, similarities = np.full(len(representative), MISSING), np.zeros(len(representative))
        # Backwards, so that each node's best link is written last.
        edges = np.flatnonzero(representative[self.targets] != MISSING)[::-1]
        twins[self.sources[edges]] = representative[self.targets[edges]]
        similarities[self.sources[edges]] = self.similarities[edges]
        if itself:
            held = representative != MISSING
            twins[held], similarities[held] = representative[held], 1.0
        return twins, similarities
