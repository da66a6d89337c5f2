"""All rows of a corpus in one numbering, with what several checks need worked out once."""

from collections.abc import Iterable
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from pyhighlights_core.audit.words import concat_symbols, encode_words
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.provenance import Provenance
from pyhighlights_core.corpus.rows import sample_ids
from pyhighlights_core.corpus.text import normalize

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
        self.texts = self.column("text").fillna("")
        self.keys = key_codes(map(normalize, self.texts))
        self.first = first_rows(self.keys, np.arange(len(self.keys)))[:MISSING]
        """The first row of each distinct text."""

    def column(self, name: str) -> pd.Series:
        parts = [frame.reindex(columns=[name])[name] for frame in self.splits.values()]
        return pd.concat(parts, ignore_index=True)

    def rows(self, split: str) -> np.ndarray:
        return np.flatnonzero(self.split == self.names.index(split))

    @cached_property
    def provenance(self) -> Provenance:
        """To name rows by. Take permanent keys from the corpus, which the workspace may have identified since."""
        return self._traced or Provenance.by_split(self.splits, self._own_columns)

    @cached_property
    def usable(self) -> np.ndarray:
        """Whether each row has both a text and a label."""
        return (self.keys != MISSING) & (self.labels != UNLABELLED)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each row's number of tokens."""
        return np.fromiter(map(len, self.column("tokens")), np.int64)

    @cached_property
    def encoded_texts(self) -> list[str]:
        """Each distinct text, as `words.encode_words` writes it."""
        return encode_words(self.texts.iloc[self.first])

    def symbols(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some distinct texts, as `words.concat_symbols` gives them. A character corpus gives characters."""
        if self.tokenizer == "characters":
            return concat_symbols(["".join(text.lower().split()) for text in self.texts.iloc[self.first[keys]]])
        return concat_symbols([self.encoded_texts[key] for key in keys.tolist()])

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


_INDEXES: WeakKeyDictionary[Corpus, RowIndex] = WeakKeyDictionary()


def index_of(corpus: Corpus) -> RowIndex:
    """The one index of `corpus`, kept for as long as the corpus is."""
    if corpus not in _INDEXES:
        _INDEXES[corpus] = RowIndex(corpus)
    return _INDEXES[corpus]
