"""Classes that have each other's names in one split, as when its labels were numbered another way."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.labels.features import word_features
from pyhighlights_core.audit.labels.models import BLOCK_CELLS, centroids, class_sums
from pyhighlights_core.audit.labels.scores import MAX_CLASSES
from pyhighlights_core.audit.linear import LinearClassifier, can_learn
from pyhighlights_core.wording import count, listing, quoted, split_name

SWAP = "classes-swapped"
"""The finding's code, and what its rows are kept in spite of."""
# For the whole corpus, whatever its number of classes.
_FALSE_ALARMS = 0.001
_MIN_CROSSED, _MIN_RATIO, _HELD_OUT = 3, 1.5, 4
_MOST_ROWS = 100_000


class Swap(NamedTuple):
    split: str
    classes: tuple[int, ...]
    """Two, or a longer cycle. In `split`, each name stands for the next one, and the last for the first."""
    others: tuple[str, ...]
    """The splits that it contradicts. If that is only one, either may be at fault."""
    crossed: int
    judged: int
    """The texts that a model took for their own class or the next. `crossed` are those of the next."""
    rows: np.ndarray
    """All rows of these classes in `split`."""

    def title(self, index: RowIndex) -> str:
        return f"{listing(quoted(index.classes[one]) for one in self.classes)} in {split_name(self.split)}"

    def sentence(self, index: RowIndex) -> str:
        texts, others = f"{self.crossed:,} of {count(self.judged, 'text')}", listing(map(split_name, self.others))
        if len(self.classes) == 2:
            return (
                f"The classes {self.title(index)} look swapped: {texts} get the opposite label from the one that such "
                f"texts have in {others}."
            )
        names = [quoted(index.classes[one]) for one in self.classes]
        steps = listing(f"{name} stands for {meant}" for name, meant in zip(names, names[1:] + names[:1], strict=True))
        return f"The classes {self.title(index)} look rotated: in {texts}, {steps}, going by {others}."

    def mended(self, labels: np.ndarray) -> np.ndarray:
        """What some labels of `rows` stand for."""
        return np.asarray(np.roll(self.classes, -1)[pd.Index(self.classes).get_indexer(pd.Index(labels))])


def find_swaps(index: RowIndex) -> list[Swap]:
    """A model learns from most of the largest split. It must cross classes elsewhere, but not in its rest."""
    usable = np.flatnonzero(index.usable)
    sizes = np.bincount(index.split[usable], minlength=len(index.names))
    # Among more classes no label is checked, and the finding says so.
    if index.multi_label or np.count_nonzero(sizes) < 2 or len(np.unique(index.labels[usable])) > MAX_CLASSES:
        return []
    # By the text itself, so that the order of rows does not matter.
    hashes = pd.util.hash_array(np.array([text.encode() for text in index.encoded_texts], object))[index.keys]
    table = pd.DataFrame({"split": index.split, "hash": hashes, "label": index.labels}).iloc[usable]
    rows = table.drop_duplicates().sort_values(["hash", "label"]).index.to_numpy()
    largest = int(sizes.argmax())
    own = rows[index.split[rows] == largest]
    is_held_out = hashes[own] % _HELD_OUT == 0
    if len(np.unique(index.labels[own[~is_held_out]])) < 2:
        return []
    others = [int(split) for split in np.flatnonzero(sizes) if split != largest]
    judged = [own[is_held_out], *(rows[index.split[rows] == split] for split in others)]
    usual, *elsewhere = _confusions(index, own[~is_held_out], [one[:_MOST_ROWS] for one in judged])
    found: dict[tuple[int, ...], dict[int, np.ndarray]] = defaultdict(dict)
    for split, counts in zip(others, elsewhere, strict=True):
        for cycle in _cycles(counts):
            if _is_crossed(cycle, counts, usual, len(others)):
                found[cycle][split] = _outcomes(cycle, counts)

    def swap(split: int, cycle: tuple[int, ...], against: list[int], outcomes: np.ndarray) -> Swap:
        names = tuple(index.names[one] for one in against)
        members = np.flatnonzero((index.split == split) & np.isin(index.labels, cycle))
        return Swap(index.names[split], cycle, names, int(outcomes[0]), int(outcomes.sum()), members)

    swaps = []
    for cycle, by_split in sorted(found.items()):
        # Where two splits agree against the largest, that is the odd one, and its names go round the other way.
        if len(by_split) > 1:
            backwards = (cycle[0], *cycle[:0:-1])
            swaps.append(swap(largest, backwards, list(by_split), np.sum(list(by_split.values()), axis=0)))
        else:
            swaps += [swap(split, cycle, [largest], outcomes) for split, outcomes in by_split.items()]
    return swaps


def _confusions(index: RowIndex, training: np.ndarray, judged: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Labels by predictions, for each set of rows."""
    is_affordable = can_learn(index.labels[training])
    predict = (
        LinearClassifier(index, training, fewest=2).predict
        if is_affordable
        else _by_centroids(index, training[:_MOST_ROWS], np.concatenate(judged))
    )
    for rows in judged:
        counts = np.zeros((len(index.classes),) * 2, np.int64)
        np.add.at(counts, (index.labels[rows], predict(rows)), 1)
        yield counts


def _by_centroids(index: RowIndex, training: np.ndarray, others: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """For more classes than ridge regression can afford. It can predict the rows `others`."""
    from scipy import sparse

    keys = np.unique(index.keys[np.concatenate([training, others])])
    places, classes = np.searchsorted(keys, index.keys), len(index.classes)
    features = word_features(index, keys, classes)
    ones = np.ones(len(training), np.float32)
    targets = sparse.csr_matrix((ones, (places[training], index.labels[training])), (len(keys), classes))
    model = centroids(features, class_sums(features, targets))

    def predict(rows: np.ndarray) -> np.ndarray:
        blocks = np.array_split(places[rows], len(rows) * classes // BLOCK_CELLS + 1)
        return np.concatenate([model(block).argmax(axis=1) for block in blocks])

    return predict


def _cycles(counts: np.ndarray) -> Iterator[tuple[int, ...]]:
    """Of the one renaming under which most labels agree with the model. Each starts with its lowest class."""
    from scipy.optimize import linear_sum_assignment

    # A name moves only for a gain that chance hardly gives, or a rare class would be drawn into others' cycle.
    stays = (_MIN_CROSSED - 0.5) * np.eye(len(counts))
    meant = dict(enumerate(linear_sum_assignment(counts + stays, maximize=True)[1].tolist()))
    while meant:
        cycle = [next(iter(meant))]
        while (following := meant.pop(cycle[-1])) != cycle[0]:
            cycle.append(following)
        if len(cycle) > 1:
            yield tuple(cycle)


def _outcomes(cycle: tuple[int, ...], counts: np.ndarray) -> np.ndarray:
    """How many texts were taken for the next class, and how many for their own."""
    return np.array([counts[cycle, np.roll(cycle, -1)].sum(), counts[cycle, cycle].sum()])


def _is_crossed(cycle: tuple[int, ...], counts: np.ndarray, usual: np.ndarray, splits: int) -> bool:
    from scipy.stats import fisher_exact

    following, previous = np.roll(cycle, -1), np.roll(cycle, 1)
    here, there = _outcomes(cycle, counts), _outcomes(cycle, usual)
    if counts[cycle, following].min() < _MIN_CROSSED or here[0] <= _MIN_RATIO * here[1]:
        return False
    for before, one, after in zip(previous, cycle, following, strict=True):
        # Labels and predictions go together there and against each other here, which other class sizes cannot cause.
        together, against = usual[np.ix_([one, after], [one, after])], counts[np.ix_([one, before], [one, after])]
        if fisher_exact(together, "greater").pvalue >= 0.05 or fisher_exact(against, "less").pvalue >= 0.002:
            return False
    tests = splits * math.perm(len(counts), len(cycle)) // len(cycle)
    return bool(fisher_exact([here, there], "greater").pvalue <= math.exp(math.log(_FALSE_ALARMS) - math.log(tests)))
