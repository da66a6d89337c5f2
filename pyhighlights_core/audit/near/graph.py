"""The graph of a corpus's near-duplicates."""

import numpy as np

from pyhighlights_core.audit.index import MISSING, RowIndex, first_rows, key_codes
from pyhighlights_core.audit.near.links import SimilarityGraph
from pyhighlights_core.audit.near.pairs import pair_graph
from pyhighlights_core.audit.near.similarity import MIN_WORDS, WordSequences
from pyhighlights_core.audit.near.templates import Remainders, remainders_of
from pyhighlights_core.audit.near.typos import find_typos
from pyhighlights_core.audit.words import normalize_words

# A text that stands inside more texts than this is a notice or a stock phrase, and makes no copies of them.
MAX_CONTAINING_TEXTS = 5
# From this many words on, a typo passes as one replaced word, unless the threshold is high.
TYPO_WORDS, MAX_TYPO_WORDS = 8, 20

_Block = tuple[np.ndarray, np.ndarray, np.ndarray]


def build_graph(
    index: RowIndex, threshold: float, among: np.ndarray | None = None, whole: bool = False
) -> SimilarityGraph:
    """Link the rows `among`, by default all. A text with very many twins is linked to a few in each split.

    Each text is compared without its template, or else `whole`.
    """
    among = np.arange(len(index.keys)) if among is None else among
    if index.sides:
        return pair_graph(index, [build_graph(side, threshold, among, whole) for side in index.sides], among)
    compared = Remainders.whole(index) if whole else remainders_of(index)
    nodes, sequences = _nodes(index, compared, among)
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
