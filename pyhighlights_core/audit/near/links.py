"""Which texts of a corpus are near-duplicates of which."""

from dataclasses import dataclass

import numpy as np

from pyhighlights_core.audit.index import NOTHING, RowIndex, first_rows, key_codes
from pyhighlights_core.audit.near.similarity import FEWEST_WORDS, Wordings, wording


@dataclass(frozen=True, eq=False)
class Links:
    """Rows that differ only in signs, numbers and the like are one node. A link joins two similar nodes."""

    nodes: np.ndarray
    """Each row's node, or `NOTHING` for a text too short to compare."""
    sources: np.ndarray
    targets: np.ndarray
    similarities: np.ndarray
    """Every link stands here in both directions, the most similar first."""

    def closest(self, among: np.ndarray, itself: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """For each node, the most similar of the rows `among` (or `NOTHING`) and how similar it is."""
        holder = first_rows(self.nodes, among)
        twins, similarities = np.full(len(holder), NOTHING), np.zeros(len(holder))
        # Backwards, so that each node's best link is written last.
        links = np.flatnonzero(holder[self.targets] != NOTHING)[::-1]
        twins[self.sources[links]] = holder[self.targets[links]]
        similarities[self.sources[links]] = self.similarities[links]
        if itself:
            held = holder != NOTHING
            twins[held], similarities[held] = holder[held], 1.0
        return twins, similarities


def find_links(index: RowIndex, threshold: float, among: np.ndarray | None = None) -> Links:
    """Link the rows `among`, by default all. A text with very many twins is linked to a few in each split."""
    from pyhighlights_core.audit.near.candidates import candidates

    among = np.arange(len(index.keys)) if among is None else among
    among = among[index.keys[among] != NOTHING]
    texts = list(map(wording, index.spellings))
    codes = key_codes(texts)
    row_codes = codes[index.keys[among]]
    found = first_rows(row_codes, np.arange(len(among)))
    present = np.flatnonzero(found != NOTHING)
    wordings = Wordings.of([texts[key] for key in index.keys[among[found[present]]]])
    del texts

    order = np.argsort(wordings.lengths, kind="stable")
    order = order[wordings.words[order] >= FEWEST_WORDS]
    wordings = wordings.take(order)
    node_of_code = np.full(len(found), NOTHING)
    node_of_code[present[order]] = np.arange(len(order))
    nodes = np.full(len(index.keys), NOTHING)
    nodes[among] = node_of_code[row_codes]

    splits = [first_rows(nodes, index.rows(name))[:NOTHING] != NOTHING for name in index.names]
    blocks = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]
    for first, second in candidates(wordings, splits, threshold):
        scores = wordings.similarity(first, second, threshold)
        alike = scores > 0
        blocks.append((first[alike].astype(np.int32), second[alike].astype(np.int32), scores[alike].astype(np.float32)))
    first, second, scores = map(np.concatenate, zip(*blocks, strict=True))
    best = np.argsort(-scores, kind="stable")
    ends = np.column_stack([first[best], second[best]])
    return Links(nodes, ends.ravel(), ends[:, ::-1].ravel(), scores[best].repeat(2))
