"""Which texts of a corpus are near-duplicates of which."""

from dataclasses import dataclass

import numpy as np

from pyhighlights_core.audit.index import NOTHING, RowIndex, first_rows, key_codes
from pyhighlights_core.audit.near.similarity import FEWEST_WORDS, Wordings, wording
from pyhighlights_core.audit.near.typos import find_typos
from pyhighlights_core.audit.words import letters

# A text that stands inside more texts than this is a notice or a stock phrase, and makes no copies of them.
MOST_HOSTS = 5
# From this many words on, a typo passes as one replaced word, unless the threshold is high.
TYPO_WORDS, MOST_TYPO_WORDS = 8, 20

_Block = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Links:
    """Rows that differ only in signs, numbers and the like are one node. A link joins two similar nodes."""

    nodes: np.ndarray
    """Each row's node, or `NOTHING` for a text without letters."""
    long_nodes: int
    """The nodes below this number have `FEWEST_WORDS` words or more."""
    boilerplate: np.ndarray
    """One row for each text that stands inside more than `MOST_HOSTS` others."""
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
    nodes, wordings = _nodes(index, np.arange(len(index.keys)) if among is None else among)
    holders = first_rows(nodes, np.arange(len(nodes)))[:NOTHING]
    long = wordings.take(np.flatnonzero(wordings.words >= FEWEST_WORDS))
    splits = [(first_rows(nodes, index.rows(name)) != NOTHING)[: len(long.texts)] for name in index.names]
    by_words, boilerplate = _word_links(long, splits, threshold)

    few_words = max(TYPO_WORDS, 1 / max(1 - threshold, 1 / MOST_TYPO_WORDS))
    short = np.flatnonzero(wordings.words < few_words)
    typos = [typo for typo in find_typos(letters(index.texts.iloc[holders[short]])) if typo[2] >= threshold]
    ends = short[np.array([typo[:2] for typo in typos], np.int64).reshape(-1, 2)].astype(np.int32)
    by_letters = ends[:, 0], ends[:, 1], np.array([typo[2] for typo in typos], np.float32)

    first, second, scores = map(np.concatenate, zip(by_words, by_letters, strict=True))
    best = np.argsort(-scores, kind="stable")
    ends = np.column_stack([first[best], second[best]])
    sources, targets = ends.ravel(), ends[:, ::-1].ravel()
    return Links(nodes, len(long.texts), holders[boilerplate], sources, targets, scores[best].repeat(2))


def _nodes(index: RowIndex, among: np.ndarray) -> tuple[np.ndarray, Wordings]:
    """Each row's node and each node's wording: those of `FEWEST_WORDS` or more first, from the shortest."""
    wordings = Wordings.of(list(map(wording, index.spellings)))
    # In a heading such as "Section 2" the number is most of the text, so there it counts.
    names = wordings.texts.copy()
    short = np.flatnonzero((wordings.words > 0) & (wordings.words < FEWEST_WORDS))
    names[short] = letters(index.texts.iloc[index.first[short]])
    codes = np.append(key_codes(names), NOTHING)[index.keys]
    holders = first_rows(codes, among)
    holders = holders[holders != NOTHING]
    keys = index.keys[holders]
    order = np.lexsort((wordings.lengths[keys], wordings.words[keys] < FEWEST_WORDS))
    node_of_code = np.full(len(names) + 1, NOTHING)
    node_of_code[codes[holders[order]]] = np.arange(len(order))
    nodes = np.full(len(index.keys), NOTHING)
    nodes[among] = node_of_code[codes[among]]
    return nodes, wordings.take(keys[order])


def _word_links(wordings: Wordings, splits: list[np.ndarray], threshold: float) -> tuple[_Block, np.ndarray]:
    """The similar pairs, and the nodes that are boilerplate."""
    from pyhighlights_core.audit.near.candidates import candidates

    blocks = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32), np.empty(0, bool))]
    for first, second in candidates(wordings, splits, threshold):
        scores, inside = wordings.compare(first, second, threshold)
        alike = scores > 0
        first, second = first[alike].astype(np.int32), second[alike].astype(np.int32)
        blocks.append((first, second, scores[alike].astype(np.float32), inside[alike]))
    short, long, scores, inside = map(np.concatenate, zip(*blocks, strict=True))
    # Two blocks may hold the same pair.
    hosted = np.unique(np.column_stack([short[inside], long[inside]]), axis=0)[:, 0]
    boilerplate = np.flatnonzero(np.bincount(hosted) > MOST_HOSTS)
    kept = ~(inside & np.isin(short, boilerplate))
    return (short[kept], long[kept], scores[kept]), boilerplate
