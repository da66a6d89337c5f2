"""Two classes whose names were swapped in one split, as when its labels were numbered another way."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.linear_svm import TfidfSvm, can_learn
from pyhighlights_core.wording import count, listing, quoted, split_name

SWAP = "classes-swapped"
"""The finding's code, and what its rows are kept in spite of."""
# For the whole corpus, whatever its number of classes.
_FALSE_ALARMS = 0.001
_MIN_CROSSED, _MIN_RATIO, _HELD_OUT = 3, 1.5, 4
_MOST_ROWS = 100_000


class Swap(NamedTuple):
    split: str
    classes: tuple[int, int]
    others: tuple[str, ...]
    """The splits that it contradicts. If that is only one, either may be at fault."""
    crossed: int
    judged: int
    """Of the texts of the two classes that a model took for either, and how many it took for the other."""
    rows: np.ndarray
    """All rows of the two classes in `split`."""

    def title(self, index: RowIndex) -> str:
        return f"{listing(quoted(index.classes[one]) for one in self.classes)} in {split_name(self.split)}"

    def sentence(self, index: RowIndex) -> str:
        return (
            f"The classes {self.title(index)} look swapped: {self.crossed:,} of "
            f"{count(self.judged, 'text')} get the opposite label from the one that such texts have in "
            f"{listing(map(split_name, self.others))}."
        )


def find_swaps(index: RowIndex) -> list[Swap]:
    """A model learns from most of the largest split. It must cross two classes elsewhere, but not in its rest."""
    usable = np.flatnonzero(index.usable)
    sizes = np.bincount(index.split[usable], minlength=len(index.names))
    if np.count_nonzero(sizes) < 2:
        return []
    # By the text itself, so that the order of rows does not matter.
    hashes = pd.util.hash_array(np.array([text.encode() for text in index.encoded_texts], object))[index.keys]
    table = pd.DataFrame({"split": index.split, "hash": hashes, "label": index.labels}).iloc[usable]
    rows = table.drop_duplicates().sort_values(["hash", "label"]).index.to_numpy()
    largest = int(sizes.argmax())
    own = rows[index.split[rows] == largest]
    is_held_out = hashes[own] % _HELD_OUT == 0
    if not can_learn(index.labels[own[~is_held_out]]):
        return []
    model = TfidfSvm(index, own[~is_held_out])
    usual = _confusion(index, model, own[is_held_out])
    others = [int(split) for split in np.flatnonzero(sizes) if split != largest]
    tests = len(others) * len(index.classes) * (len(index.classes) - 1) // 2
    found: dict[tuple[int, int], dict[int, np.ndarray]] = defaultdict(dict)
    for split in others:
        for pair, counts in _crossed(_confusion(index, model, rows[index.split[rows] == split]), usual, tests):
            found[pair][split] = counts

    def swap(split: int, pair: tuple[int, int], against: list[int], counts: np.ndarray) -> Swap:
        names, judged = tuple(index.names[one] for one in against), int(counts.sum())
        members = np.flatnonzero((index.split == split) & np.isin(index.labels, pair))
        return Swap(index.names[split], pair, names, judged - int(counts.trace()), judged, members)

    swaps = []
    for pair, by_split in sorted(found.items()):
        # Where two splits agree against the largest, that is the odd one.
        if len(by_split) > 1:
            swaps.append(swap(largest, pair, list(by_split), np.sum(list(by_split.values()), axis=0)))
        else:
            swaps += [swap(split, pair, [largest], counts) for split, counts in by_split.items()]
    return swaps


def _confusion(index: RowIndex, model: TfidfSvm, rows: np.ndarray) -> np.ndarray:
    """Labels by predictions."""
    counts = np.zeros((len(index.classes),) * 2, np.int64)
    for block, scores in model.scores(rows[:_MOST_ROWS]):
        np.add.at(counts, (index.labels[block], model.classes[scores.argmax(axis=1)]), 1)
    return counts


def _crossed(counts: np.ndarray, usual: np.ndarray, tests: int) -> Iterator[tuple[tuple[int, int], np.ndarray]]:
    from scipy.stats import fisher_exact

    right = counts.diagonal()
    is_crossed = (np.minimum(counts, counts.T) >= _MIN_CROSSED) & (
        counts + counts.T > _MIN_RATIO * np.add.outer(right, right)
    )
    for first, second in np.argwhere(np.triu(is_crossed, 1)).tolist():
        here, there = (matrix[np.ix_([first, second], [first, second])] for matrix in (counts, usual))
        # Labels and predictions go together there and against each other here, which other class sizes cannot cause.
        directions = fisher_exact(there, "greater").pvalue, fisher_exact(here, "less").pvalue
        outcomes = [[one.sum() - one.trace(), one.trace()] for one in (here, there)]
        if (
            directions[0] < 0.05
            and directions[1] < 0.01
            and fisher_exact(outcomes, "greater").pvalue * tests < _FALSE_ALARMS
        ):
            yield (first, second), here
