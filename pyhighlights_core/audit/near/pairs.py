"""Near-duplicates among text pairs: both sides are near, or the two are swapped."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import MISSING, RowIndex, first_rows
from pyhighlights_core.audit.near.links import SimilarityGraph

# These bound the work for a side with very many twins, or in very many pairs.
_MOST_LINKS, _PAIRS_A_SPLIT, _BLOCK = 24, 6, 50_000


class _Side(NamedTuple):
    nodes: np.ndarray
    """Each row's. A side without letters is equal only to its exact copies."""
    clusters: np.ndarray
    """Each node's connected component."""
    links: pd.Series
    """The similarity by source and target, the most similar first. Each node is linked to itself."""

    @classmethod
    def of(cls, index: RowIndex, graph: SimilarityGraph) -> "_Side":
        from scipy.sparse import coo_array, csgraph

        worded = graph.nodes.max(initial=MISSING) + 1
        nodes = np.where(graph.nodes == MISSING, worded + 1 + index.keys, graph.nodes)
        every = np.arange(worded + 1 + len(index.first))
        ends = np.append(every, graph.sources), np.append(every, graph.targets)
        links = pd.Series(np.append(np.ones(len(every)), graph.similarities), _code(*ends))
        clusters = csgraph.connected_components(coo_array((np.ones(len(links), bool), ends)), directed=False)[1]
        return cls(nodes, clusters, links[~links.index.duplicated()])


def _code(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.asarray(first.astype(np.int64) << 32 | second)


def pair_graph(index: RowIndex, graphs: list[SimilarityGraph], among: np.ndarray) -> SimilarityGraph:
    """From the `graphs` of the two sides. Two pairs are as alike as their less alike sides."""
    first, second = (_Side.of(side, graph) for side, graph in zip(index.sides, graphs, strict=True))
    rows = among[(graphs[0].nodes[among] != MISSING) | (graphs[1].nodes[among] != MISSING)]
    is_long = np.any([(graph.nodes != MISSING) & (graph.nodes < graph.long_nodes) for graph in graphs], axis=0)
    rows = rows[np.argsort(~is_long[rows], kind="stable")]
    nodes = np.full(len(index.keys), MISSING)
    nodes[rows] = pd.factorize(_code(first.nodes[rows], second.nodes[rows]))[0]

    pairs = pd.DataFrame({"row": rows, "node": nodes[rows], "split": index.split[rows]})
    pairs = pairs.drop_duplicates(["node", "split"])
    twins = swapped_twins(index, rows)
    swapped = pd.DataFrame({"source": nodes[rows], "target": nodes[twins], "similarity": 1.0})[twins != MISSING]
    links = pd.concat([_links(pairs, first, second), _links(pairs, second, first), swapped])
    links = pd.concat([links, links.rename(columns={"source": "target", "target": "source"})])
    links = links[links["source"] != links["target"]]
    links = links.sort_values(["similarity", "source", "target"], ascending=[False, True, True])
    links = links.drop_duplicates(["source", "target"])
    long_nodes = int(nodes[is_long].max(initial=MISSING)) + 1
    return SimilarityGraph(nodes, long_nodes, rows[:0], *(links[name].to_numpy() for name in swapped))


def _links(pairs: pd.DataFrame, side: _Side, other: _Side) -> pd.DataFrame:
    """Follows the links of one side to the pairs whose other side may be near, and looks that up."""
    rows = pairs["row"].to_numpy()
    pairs = pairs.assign(own=side.nodes[rows], other=other.nodes[rows], cluster=other.clusters[other.nodes[rows]])
    own, linked = np.divmod(side.links.index.to_numpy(), 2**32)
    steps = (
        pd.DataFrame({"own": own, "linked": linked, "alike": side.links.to_numpy()}).groupby("own").head(_MOST_LINKS)
    )
    targets = pairs.groupby(["own", "cluster", "split"]).head(_PAIRS_A_SPLIT)
    targets = targets.rename(columns={"own": "linked", "node": "target", "other": "its_other"})
    blocks = []
    for start in range(0, len(pairs) + 1, _BLOCK):
        found = pairs.iloc[start : start + _BLOCK].merge(steps, on="own").merge(targets, on=["linked", "cluster"])
        alike = other.links.reindex(_code(found["other"].to_numpy(), found["its_other"].to_numpy())).to_numpy()
        block = {"source": found["node"], "target": found["target"], "similarity": np.minimum(found["alike"], alike)}
        blocks.append(pd.DataFrame(block).dropna())
    return pd.concat(blocks)


def swapped_twins(index: RowIndex, among: np.ndarray) -> np.ndarray:
    """For each of the rows `among`, the first of them that has its two sides the other way round, or `MISSING`."""
    first, second = (keys[among] for keys in index.side_keys())
    codes = pd.factorize(np.append(_code(first + 1, second + 1), _code(second + 1, first + 1)))[0]
    places = first_rows(codes, np.arange(len(among)))[codes[len(among) :]]
    is_found = (places != MISSING) & (first != second) & (first != MISSING) & (second != MISSING)
    return np.where(is_found, among[places], MISSING)
