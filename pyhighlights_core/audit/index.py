"""All rows of a corpus in one numbering, with what several checks need worked out once."""

from collections.abc import Iterable
from copy import copy
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pyhighlights_core.audit.words import concat_symbols, encode_words
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.label_sets import label_matrix, label_names
from pyhighlights_core.corpus.parts import PART_BREAK
from pyhighlights_core.corpus.provenance import Provenance
from pyhighlights_core.corpus.rows import sample_ids
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.once import cached_property, once

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MISSING = -1
EXAMPLES = 200


def key_codes(keys: Iterable[str]) -> np.ndarray:
    """Equal keys get equal numbers, counted in order of first appearance. An empty key gets `MISSING`."""
    codes = {"": MISSING}
    return np.fromiter((codes.setdefault(key, len(codes) - 1) for key in keys), np.int64)


def first_rows(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each key the first of the rows `among` that has it, or `MISSING`. Index the result with keys."""
    # One slot more than there are keys: NOTHING, being -1, reads the last.
    first = np.full(keys.max(initial=MISSING) + 2, MISSING)
    first[keys[among[::-1]]] = among[::-1]
    first[MISSING] = MISSING
    return first


def sides_of(text: str) -> tuple[str, str]:
    """Of a pair. One that has lost its break is all first side."""
    first, found, second = text.rpartition(PART_BREAK)
    return (first, second) if found else (text, "")


class RowIndex:
    """A "row" here is a position in the splits laid end to end."""

    def __init__(self, corpus: Corpus) -> None:
        # The parts, not the corpus: the cache below must not keep that alive.
        self.splits, self.classes, self.tokenizer = corpus.splits, corpus.classes, corpus.tokenizer
        self.group, self._traced = corpus.group, corpus.traced
        self._own_columns = [column for column in corpus.other_columns if column != corpus.group]
        self.names = list(corpus.splits)
        self.split = np.repeat(np.arange(len(self.names)), list(corpus.sizes.values()))
        self.labels = self.column("label").fillna(UNLABELLED).to_numpy(np.int64)
        self.sample_ids = np.concatenate(list(map(sample_ids, corpus.splits.values())))
        self.parts, self.multi_label, self.label_names = corpus.parts, corpus.multi_label, label_names(corpus)
        self.sets: csr_array | None = label_matrix(corpus, np.arange(len(self.classes))) if self.multi_label else None
        """Classes by `label_names`, if a text may have several labels."""
        is_pair = corpus.is_pair and len(corpus.parts) > 1
        self.side_names = (" + ".join(corpus.parts[:-1]), corpus.parts[-1]) if is_pair else ()
        self._read(self.column("text").fillna(""))

    def _read(self, texts: pd.Series) -> None:
        self.texts = texts
        folded = np.array(list(map(normalize, self.texts.tolist())), object)
        self.keys = key_codes(folded)
        self.first = first_rows(self.keys, np.arange(len(self.keys)))[:MISSING]
        """The first row of each distinct text."""
        self.hashes = pd.util.hash_array(folded[self.first], categorize=False)
        """Of each distinct text: an order that does not depend on the rows'."""

    @property
    @once
    def sides(self) -> tuple["RowIndex", ...]:
        """For pairs, the same rows with the first side for their text, and with the second. Otherwise none."""
        sides = tuple(copy(self) for _ in self.side_names)
        for number, side in enumerate(sides):
            side.side_names = ()
            side._read(pd.Series([sides_of(text)[number] for text in self.texts.tolist()], dtype="str"))
        return sides

    def side_keys(self) -> list[np.ndarray]:
        """Each row's key on either side, numbered so that the two sides can be compared."""
        first, second = self.sides
        codes = key_codes(normalize(text) for side in self.sides for text in side.texts.iloc[side.first].tolist())
        return [np.append(codes, MISSING)[first.keys], np.append(codes[len(first.first) :], MISSING)[second.keys]]

    def label_counts(self, classes: np.ndarray) -> np.ndarray:
        """How many labelled rows, given by their `classes`, have each of `label_names`."""
        counts = np.bincount(classes, minlength=len(self.classes))
        return counts if self.sets is None else np.asarray(self.sets.T @ counts)

    @property
    def one_label(self) -> np.ndarray:
        """For a classifier with one answer: each row's class, or one of its labels. The empty set is one more label."""
        if self.sets is None:
            return self.labels
        starts, sizes = self.sets.indptr[self.labels], np.append(np.diff(self.sets.indptr), 0)[self.labels]
        places = np.where(sizes > 0, starts + self.keys % np.maximum(sizes, 1), -1)
        return np.where(
            self.labels == UNLABELLED, UNLABELLED, np.append(self.sets.indices, len(self.label_names))[places]
        )

    def column(self, name: str) -> pd.Series:
        parts = [frame.reindex(columns=[name])[name] for frame in self.splits.values()]
        return pd.concat(parts, ignore_index=True)

    def rows(self, split: str) -> np.ndarray:
        return np.flatnonzero(self.split == self.names.index(split))

    @cached_property
    def provenance(self) -> Provenance:
        """To name rows by. Take permanent keys from the corpus, which the workspace may have identified since."""
        return self._traced or Provenance.by_split(self.splits, self._own_columns)

    @property
    @once
    def usable(self) -> np.ndarray:
        """Whether each row has both a text and a label."""
        return (self.keys != MISSING) & (self.labels != UNLABELLED)

    @property
    @once
    def lengths(self) -> np.ndarray:
        """Each row's number of tokens."""
        return np.fromiter(map(len, self.column("tokens")), np.int64)

    @property
    @once
    def encoded_texts(self) -> list[str]:
        """Each distinct text, as `words.encode_words` writes it."""
        return encode_words(self.texts.iloc[self.first])

    def symbols(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some distinct texts, as `words.concat_symbols` gives them. A character corpus gives characters."""
        is_blank = keys == MISSING
        if self.tokenizer == "characters":
            texts = ["".join(text.lower().split()) for text in self.texts.iloc[self.first[keys[~is_blank]]]]
        else:
            texts = list(map(self.encoded_texts.__getitem__, keys[~is_blank].tolist()))
        symbols, starts = concat_symbols(texts)
        return symbols, starts[np.append(0, np.cumsum(~is_blank))]

    def disagree(self, rows: np.ndarray, twins: np.ndarray) -> np.ndarray:
        """Whether each row and its twin are both labelled, and differently."""
        return np.asarray(self.usable[rows] & self.usable[twins] & (self.labels[rows] != self.labels[twins]))

    def class_names(self, labels: np.ndarray) -> list[str]:
        # UNLABELLED, being -1, reads the last.
        return list(np.array([*self.classes, ""], object)[labels])

    def split_names(self, splits: np.ndarray) -> list[str]:
        return list(np.array(self.names, object)[splits])

    def name(self, row: int) -> str:
        """For a sentence, such as "C-17 (row 595)"."""
        return self.provenance.source.name(int(self.provenance.positions[row]))

    def frame(self, rows: np.ndarray, prefix: str = "") -> pd.DataFrame:
        """`rows` as a reader sees them: split, sample_id, text and class name, then id, file and row."""
        source, positions = self.provenance.source, self.provenance.positions[rows]
        columns = {
            "split": pd.array(self.split_names(self.split[rows]), "str"),
            "sample_id": self.sample_ids[rows],
            "text": self.texts.iloc[rows].astype("str").array,
            "label": pd.array(self.class_names(self.labels[rows]), "str"),
            "id": source.ids(positions).array,
            # Its categories are all the source's files, which tells a table whether to show it.
            "file": source.rows["file"].astype("category").array[positions],
            "row": source.rows["row"].to_numpy()[positions],
        }
        return pd.DataFrame(columns).add_prefix(prefix)

    def pairs(self, rows: np.ndarray, twins: np.ndarray) -> pd.DataFrame:
        """Each row beside its twin, whose columns start with `twin_`."""
        return self.frame(rows).join(self.frame(twins, "twin_"))


@once
def index_of(corpus: Corpus) -> RowIndex:
    """The one index of `corpus`, kept for as long as the corpus is."""
    return RowIndex(corpus)
