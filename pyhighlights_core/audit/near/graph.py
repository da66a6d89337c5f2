"""The graph of a corpus's near-duplicates."""

from dataclasses import dataclass

import numpy as np

from pyhighlights_core.audit.index import MISSING, RowIndex, first_rows, key_codes
from pyhighlights_core.audit.near.similarity import MIN_WORDS, WordSequences
from pyhighlights_core.audit.near.templates import Remainders, remainders_of
from pyhighlights_core.audit.near.typos import find_typos
from pyhighlights_core.audit.words import normalize_words

# A text that stands inside more texts than this is a notice or a stock phrase, and makes no copies of them.
MAX_CONTAINING_TEXTS = 5
# From this many words on, a typo passes as one replaced word, unless the threshold is high.
TYPO_WORDS, MAX_TYPO_WORDS = 8, 20

_Block = tuple[np.ndarray, np.ndarray, np.ndarray]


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


def build_graph(
    index: RowIndex, threshold: float, among: np.ndarray | None = None, compared: Remainders | None = None
) -> SimilarityGraph:
    """Link the rows `among`, by default all. A text with very many twins is linked to a few in each split.

    What is `compared` is by default each text without its template.
    """
    compared = compared or remainders_of(index)
    nodes, sequences = _nodes(index, compared, np.arange(len(index.keys)) if among is None else among)
    representatives = first_rows(nodes, np.arange(len(nodes)))[:MISSING]
    long = sequences.take(np.flatnonzero(sequences.words >= MIN_WORDS))
    splits = [(first_rows(nodes, index.rows(name)) != MISSING)[: len(long.texts)] for name in index.names]
    by_words, boilerplate = _word_links(long, splits, threshold)

    few_words = max(TYPO_WORDS, 1 / max(1 - threshold, 1 / MAX_TYPO_WORDS))
    short = np.flatnonzero(sequences.words < few_words)
    spelt = normalize_words(compared.texts.iloc[index.keys[representatives[short]]])
    typos = [typo for typo in find_typos(spelt) if typo[2] >= threshold]
    ends = short[np.array([typo[:2] for typo in typos], np.int64).reshape(-1, 2)].astype(np.int32)
    by_letters = ends[:, 0], ends[:, 1], np.array([typo[2] for typo in typos], np.float32)

    first, second, scores = map(np.concatenate, zip(by_words, by_letters, strict=True))
    best = np.argsort(-scores, kind="stable")
    ends = np.column_stack([first[best], second[best]])
    sources, targets = ends.ravel(), ends[:, ::-1].ravel()
    # A text that is a template and nothing else stands inside all the others that have it.
    bare = index.first[[key for key in compared.templated.tolist() if not compared.words[key]]]
    boilerplate = np.append(representatives[boilerplate], bare)
    return SimilarityGraph(nodes, len(long.texts), boilerplate, sources, targets, scores[best].repeat(2))


def _nodes(index: RowIndex, compared: Remainders, among: np.ndarray) -> tuple[np.ndarray, WordSequences]:
    """Each row's node and each node's words: those of `MIN_WORDS` or more first, from the shortest."""
    sequences = WordSequences.of(compared.words)
    # In a heading such as "Section 2" the number is most of the text, so there it counts.
    names = sequences.texts.copy()
    short = np.flatnonzero((sequences.words > 0) & (sequences.words < MIN_WORDS))
    names[short] = normalize_words(compared.texts.iloc[short])
    codes = np.append(key_codes(names), MISSING)[index.keys]
    representatives = first_rows(codes, among)
    representatives = representatives[representatives != MISSING]
    keys = index.keys[representatives]
    order = np.lexsort((sequences.lengths[keys], sequences.words[keys] < MIN_WORDS))
    node_of_code = np.full(len(names) + 1, MISSING)
    node_of_code[codes[representatives[order]]] = np.arange(len(order))
    nodes = np.full(len(index.keys), MISSING)
    nodes[among] = node_of_code[codes[among]]
    return nodes, sequences.take(keys[order])


def _word_links(sequences: WordSequences, splits: list[np.ndarray], threshold: float) -> tuple[_Block, np.ndarray]:
    """The similar pairs, and the nodes that are boilerplate."""
    from pyhighlights_core.audit.near.candidates import candidates

    blocks = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32), np.empty(0, bool))]
    for first, second in candidates(sequences, splits, threshold):
        scores, inside = sequences.compare(first, second, threshold)
        alike = scores > 0
        first, second = first[alike].astype(np.int32), second[alike].astype(np.int32)
        blocks.append((first, second, scores[alike].astype(np.float32), inside[alike]))
    short, long, scores, inside = map(np.concatenate, zip(*blocks, strict=True))
    # Two blocks may hold the same pair.
    contained = np.unique(np.column_stack([short[inside], long[inside]]), axis=0)[:, 0]
    boilerplate = np.flatnonzero(np.bincount(contained) > MAX_CONTAINING_TEXTS)
    kept = ~(inside & np.isin(short, boilerplate))
    return (short[kept], long[kept], scores[kept]), boilerplate
