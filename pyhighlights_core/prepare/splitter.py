"""Cuts validation and test splits: seeded, stratified, with equal texts and groups kept together."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import SPLITS, UNLABELLED, Corpus, Splits, reset_sample_ids
from pyhighlights_core.corpus.label_sets import NO_LABELS, label_matrix, label_names
from pyhighlights_core.corpus.parts import split_parts
from pyhighlights_core.corpus.rows import require_column
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.prepare.stratification import TRAIN, IterativeStratification, StratifiedAssignment
from pyhighlights_core.wording import count, listing, quoted, split_name

if TYPE_CHECKING:
    from scipy.sparse import coo_array

# A column that follows each row through the cut.
_ROW = "row before the cut"


@dataclass
class Splitter(Preprocessor):
    """Cuts a missing validation or test split out of training, by stratified group sampling.

    Rows with equal texts, or of one group, stay together. Every class stays in training. Several labels a text are
    divided by iterative stratification, and a corpus without labels at random.

    Attributes:
        val: The share of the labelled rows being cut that goes to validation; 0 cuts no such split.
        test: The same for test.
        seed: The same seed always cuts the same rows.
        resplit: Pool all rows and cut anew, in place of the present splits.
        group: The column of groups. By default the corpus's own. One side of a pair, such as "premise", is kept
            together in addition to the corpus's groups.

    Raises:
        InputError: The shares leave nothing for training, or the seed is not between 0 and 2**32 - 1.
    """

    val: float = 0.1
    test: float = 0.1
    seed: int = 0
    resplit: bool = False
    group: str | None = None

    def __post_init__(self) -> None:
        if not (self.val >= 0 and self.test >= 0 and self.val + self.test < 1):
            raise InputError(
                f"Validation ({self.val:g}) and test ({self.test:g}) are shares such as 0.1, "
                "and must leave some rows for training.",
                Hint("Choose other shares.", "test_share" if 0 <= self.val < 1 else "val_share"),
                code="invalid-option",
            )
        if not 0 <= self.seed < 2**32:
            raise InputError(
                f"The seed must be between 0 and {2**32 - 1:,}, not {self.seed}.",
                Hint("Choose another.", "seed"),
                code="invalid-option",
            )

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        return self._cut(splits, [self.group] if self.group else [])

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        starts = corpus.provenance.starts
        groups = kept_together(corpus, self.group)
        numbered = {
            name: frame.assign(**{_ROW: starts[name] + np.arange(len(frame))}) for name, frame in corpus.splits.items()
        }
        cut = self._cut(numbered, groups, corpus)
        self._rows = np.concatenate([cut[name].pop(_ROW) for name in SPLITS if name in cut])
        untouched = {name: frame for name, frame in corpus.splits.items() if cut.get(name) is numbered[name]}
        return dataclasses.replace(corpus, splits=cut | untouched)

    def _rows_before(self, before: Corpus, after: Corpus) -> np.ndarray:
        return self._rows

    def _cut(self, splits: Splits, groups: list[str], corpus: Corpus | None = None) -> dict[str, pd.DataFrame]:
        self._record(splits, ())
        present = {name: frame for name, frame in splits.items() if len(frame)}
        kept = {} if self.resplit else {name: frame for name, frame in present.items() if name != "train"}
        shares = {name: share for name, share in (("val", self.val), ("test", self.test)) if share and name not in kept}
        if not shares and not self.resplit:
            self.notes = [Note("No split was missing, so none was cut.", code="nothing-to-split")]
            return dict(splits)
        pooled = {name: frame for name, frame in present.items() if name not in kept}
        if not pooled:
            raise InputError(
                "There are no training rows to cut a split from.",
                Hint("Split all rows anew instead.", "resplit"),
                code="no-training-rows",
            )
        sides = corpus.parts if corpus else ()
        for column in ("text", "label", *(group for group in groups if group not in sides)):
            require_column(pooled, column)
        pool = pd.concat(pooled.values(), ignore_index=True)
        labels, values = _strata(pool["label"], corpus)
        if not labels.nnz:
            raise InputError("No row has a label, so there is nothing to validate or test on.", code="no-labels")

        clusters = find_clusters(pool, groups, sides)
        names = ["train", *shares]
        method = IterativeStratification if corpus and corpus.multi_label else StratifiedAssignment
        assignment = method(clusters, labels, np.array([1 - sum(shares.values()), *shares.values()]), self.seed)
        together = "equal texts" + f" and rows of one {listing(map(quoted, groups), last='or')}" * bool(groups)
        parts = assignment.assign()[clusters]
        if empty := [split_name(name) for part, name in enumerate(names) if not (parts == part).any()]:
            raise InputError(
                f"There are too few texts to cut a {listing(empty)} split. "
                f"E{together[1:]} must stay together, which leaves "
                f"{count(len(assignment.sizes.nonzero()[0]), 'set')} of rows, and training needs every class. "
                "Add rows, or bring splits of your own.",
                code="too-few-rows",
            )
        cut = {name: reset_sample_ids(pool[parts == part]) for part, name in enumerate(names)}
        rare = [values[label] for label in np.flatnonzero((assignment.totals() == 0).any(axis=0))]
        if corpus and not corpus.classes:
            self.notes = self._split_notes(cut, together, [])
        else:
            strata = "labels" if corpus and corpus.multi_label else "classes"
            self.notes = self._split_notes(cut, f"the {strata} in proportion, and {together}", rare)
        if unlabelled := int((np.delete(parts, labels.row) == TRAIN).sum()):
            self.notes.append(
                Note(
                    f"{count(unlabelled, 'unlabelled row')} stayed in training, where no model learns from them.",
                    code="unlabelled-rows",
                )
            )
        result = cut | kept
        return {name: result[name] for name in dict.fromkeys([*SPLITS, *result]) if name in result}

    def _split_notes(self, cut: Splits, kept: str, rare: list[object]) -> list[Note]:
        sizes = [count(len(frame), f"{split_name(name)} row") for name, frame in cut.items()]
        what = (
            f"Split all rows anew into {listing(sizes)}" if self.resplit else f"Cut {listing(sizes[1:])} from training"
        )
        notes = [Note(f"{what} (seed {self.seed}), with {kept} kept together.", code="splits-cut")]
        if rare:
            notes.append(Note(f"Too rare to appear in every split: {listing(map(quoted, rare))}.", code="rare-classes"))
        return notes


def kept_together(corpus: Corpus, group: str | None) -> list[str]:
    """The columns, or the parts of the text, whose equal values a cut by `group` keeps in one split."""
    own = [corpus.group] if corpus.group else []
    if side := next((part for part in corpus.parts if part.casefold() == (group or "").casefold()), None):
        return [side, *own]
    if not group or all(group in frame for frame in corpus.splits.values()):
        return [group] if group else own
    choices = listing(map(quoted, (*corpus.parts, *corpus.other_columns)), 12, "or")
    raise InputError(
        f"{corpus.name} has no column {quoted(group)} to keep together.",
        Hint(f"Choose {choices}." if choices else "It has only texts and labels.", "keep_together"),
        code="missing-column",
    )


def _strata(labels: pd.Series, corpus: Corpus | None) -> tuple["coo_array", list[object]]:
    """[row, stratum], and the name of each stratum. None is empty."""
    from scipy.sparse import coo_array, hstack

    if corpus and corpus.multi_label:
        matrix = label_matrix(corpus, labels.to_numpy())
        has_none = (labels.to_numpy() != UNLABELLED) & (matrix.sum(axis=1) == 0)
        matrix = hstack([matrix, coo_array(has_none[:, None])], format="csc")
        used, names = np.flatnonzero(matrix.sum(axis=0)), [*label_names(corpus), NO_LABELS]
        return coo_array(matrix[:, used]), [names[label] for label in used]
    if corpus and not corpus.classes:
        return coo_array(np.ones((len(labels), 1), bool)), [""]
    codes, values = pd.factorize(labels.mask(labels == UNLABELLED), sort=True)
    rows = np.flatnonzero(codes >= 0)
    matrix = coo_array((np.ones(len(rows), bool), (rows, codes[rows])), shape=(len(labels), len(values)))
    return matrix, [corpus.classes[int(value)] if corpus else value for value in values]


def find_clusters(pool: pd.DataFrame, groups: Sequence[str], parts: Sequence[str] = ()) -> np.ndarray:
    """Each row's connected component, where equal texts or groups link rows. A blank one links nothing.

    A group is a column of `pool`, or one of `parts`, those of the text.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows, twins = [], []
    texts = pool["text"].tolist()

    def cells(group: str) -> list[object]:
        if group not in parts:
            return list(pool[group].tolist())
        at = parts.index(group)
        return ["".join(split_parts(text)[at : at + 1]) for text in texts]

    for values in (texts, *map(cells, groups)):
        codes, _ = pd.factorize(np.array([normalize(value) or None for value in values], dtype=object))
        filled = np.flatnonzero(codes >= 0)
        _, first = np.unique(codes[filled], return_index=True)
        rows.append(filled)
        twins.append(filled[first][codes[filled]])
    links = np.concatenate(rows), np.concatenate(twins)
    graph = coo_array((np.ones(len(links[0]), dtype=bool), links), shape=(len(pool), len(pool)))
    return np.asarray(connected_components(graph, directed=False)[1])
