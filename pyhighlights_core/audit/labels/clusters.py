"""Clusters of near-duplicates, whose texts are no evidence for each other's labels."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import MISSING, RowIndex, first_rows
from pyhighlights_core.audit.near.check import THRESHOLD, check_near_duplicates
from pyhighlights_core.audit.near.graph import build_graph
from pyhighlights_core.audit.near.templates import remainders_of
from pyhighlights_core.audit.words import as_list, normalize_words
from pyhighlights_core.corpus.corpus import Corpus, make_frame
from pyhighlights_core.corpus.parts import PART_BREAK
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.once import once

# More texts than both are a template or a chain, and holding them out might take a class's whole evidence.
_LARGEST, _LARGEST_SHARE = 32, 0.01
# A cluster that is too large keeps only its closer links, and at last none.
_LEVELS = (0.0, 0.6, 0.8, 0.9, 1.0)
# A text this short is no near-duplicate of itself with a word or two added, since those may turn its sense.
# But it would vouch for it.
_SHORT, _ADDED = 7, 2
_FEW_TEXTS = 10_000
_Links = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Two keys each, and how alike their texts are."""


def text_hashes(values: Iterable[object]) -> np.ndarray:
    return np.asarray(pd.util.hash_array(np.array(list(map(normalize, as_list(values))), object), categorize=False))


def near_clusters(index: RowIndex, corpus: Corpus | None = None) -> np.ndarray:
    """For each key of `index`, the number of its cluster. Always by the default threshold.

    Given a large `corpus`, it is searched only where its near-duplicate check has found twins.
    """
    if not (kept := _kept(index)):
        rows = index.first
        if corpus and len(rows) > _FEW_TEXTS:
            near = check_near_duplicates(corpus)
            pairs = [rows for one in (*near.overlaps, *near.within.values()) for rows in (one.rows, one.twins)]
            rows = index.first[np.unique(index.keys[np.concatenate(pairs)])]
        others = _shared_first_sides(index) if index.sides else _extensions(index)
        kept.append(
            _clustered(len(index.first), *map(np.concatenate, zip(_near_duplicates(index, rows), others, strict=True)))
        )
    return kept[0]


@once
def _kept(index: RowIndex) -> list[np.ndarray]:
    return []


def _shared_first_sides(index: RowIndex) -> _Links:
    """The pairs of one premise or question were labelled together, often to have one of each class."""
    first = index.sides[0].keys
    twins = first_rows(first, index.first)[first[index.first]]
    keys = np.flatnonzero(twins != MISSING)
    return keys, index.keys[twins[keys]], np.zeros(len(keys))


def _near_duplicates(index: RowIndex, rows: np.ndarray) -> _Links:
    if not len(rows):
        return rows, rows, np.empty(0)
    sides = [
        np.append(remainders_of(side).texts.to_numpy(object), "")[side.keys[rows]] for side in index.sides or [index]
    ]
    texts = np.array(list(map(PART_BREAK.join, zip(*sides, strict=True))), object)
    # Which of many twins the search links depends on their order and their splits, so it gets neither.
    order = np.argsort(text_hashes(texts))
    keys, frame = index.keys[rows[order]], make_frame(texts[order].tolist(), [[]] * len(rows), [0] * len(rows))
    pooled = RowIndex(Corpus("texts", {"train": frame}, ("",), parts=index.side_names, is_pair=bool(index.sides)))
    graph = build_graph(pooled, THRESHOLD, whole=True)
    first, worded = first_rows(graph.nodes, np.arange(len(keys))), np.flatnonzero(graph.nodes != MISSING)
    sources, targets = np.append(worded, first[graph.sources]), first[np.append(graph.nodes[worded], graph.targets)]
    return keys[sources], keys[targets], np.append(np.ones(len(worded)), graph.similarities)


def _extensions(index: RowIndex) -> _Links:
    """Short texts, each with those that only add a word or two at its start or its end."""
    compared = remainders_of(index)
    lengths = np.fromiter(map(len, compared.words), np.int64)
    keys = np.flatnonzero(lengths <= _SHORT + _ADDED).tolist()
    texts = normalize_words(compared.texts.iloc[keys])
    key_of = dict(zip(texts, keys, strict=True))

    def links() -> Iterator[tuple[int, int, float]]:
        for key, words in zip(keys, map(str.split, texts), strict=True):
            for kept in range(max(len(words) - _ADDED, 1), len(words)):
                for stem in map(" ".join, (words[:kept], words[-kept:])):
                    if stem in key_of:
                        yield key, key_of[stem], 2 * kept / (kept + len(words))

    found = np.fromiter(links(), "i8, i8, f8")
    return found["f0"], found["f1"], found["f2"]


def _clustered(size: int, sources: np.ndarray, targets: np.ndarray, similarities: np.ndarray) -> np.ndarray:
    from scipy.sparse import coo_matrix, csgraph

    clusters, is_open = np.arange(size), np.ones(size, bool)
    for turn, level in enumerate(_LEVELS, 1):
        close = (similarities >= level) & is_open[sources]
        links = coo_matrix((np.ones(close.sum(), bool), (sources[close], targets[close])), (size, size))
        parts = csgraph.connected_components(links, directed=False)[1].astype(np.int64)
        fits = is_open & (np.bincount(parts)[parts] <= max(_LARGEST, _LARGEST_SHARE * size))
        clusters[fits] = parts[fits] + turn * size
        is_open &= ~fits
    return clusters
