"""The rows that the scan reads."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from pyhighlights_core.audit.index import MISSING, RowIndex, first_rows, index_of, sides_of
from pyhighlights_core.audit.shortcuts.ngrams import TokenIds, encode
from pyhighlights_core.audit.shortcuts.shortcut import Feature
from pyhighlights_core.audit.shortcuts.templates import find_templates, template_repeats
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.parts import PART_BREAK, split_parts
from pyhighlights_core.corpus.text import Tokenizer, tokenize
from pyhighlights_core.once import cached_property, once
from pyhighlights_core.wording import quoted

_NAMED, _BOILERPLATE = 12, 8
# The one token of a blank side. It is whitespace, and so no text's.
_BLANK = "\u200a"


def fold(token: str) -> str:
    """One spelling for 'Great', 'great!' and '(great)'. Case and punctuation are features of their own."""
    return token.lower().strip(".,;:!?\"'()…“”‘’«»") or token


def phrase_feature(words: tuple[str, ...], separator: str) -> Feature:
    if words == (_BLANK,):
        return Feature("blank", "surface", "blank", "are blank")
    scale = 1 if separator else 2  # A word is about two characters in the scripts without spaces.
    shown = words[: _NAMED * scale]
    name = separator.join(shown) + ("…" if shown != words else "")
    clause, boilerplate = f"contain {quoted(name, 100)}", len(words) >= _BOILERPLATE * scale
    return Feature(f"words:{' '.join(shown)}", "words", name, clause, words, boilerplate=boilerplate)


def in_class(labels: np.ndarray, label: int, sets: sparse.csr_array | None) -> np.ndarray:
    """Whether each row, given by its class, has `label`. With `sets`, a class has several."""
    return np.asarray(labels == label if sets is None else sets[:, [label]].toarray().ravel()[labels])


def label_sizes(labels: np.ndarray, sets: sparse.csr_array | None, least: int = 0) -> np.ndarray:
    """How many rows, given by their classes, have each label."""
    if sets is None:
        return np.bincount(labels, minlength=least)
    return np.asarray(sets.T @ np.bincount(labels, minlength=sets.shape[0]))


@dataclass(frozen=True, eq=False)
class Sample:
    """Each distinct, labelled text once, or one side of each distinct pair.

    The first `scanned` rows are searched. The rest of their split only repeats a template and its label,
    and is counted but not tested. The other splits check the findings.
    """

    rows: pd.DataFrame
    """The first level of the index names the split."""
    words: TokenIds
    templates: np.ndarray
    """Per row of the first split, which template it follows."""
    scanned: int
    order: np.ndarray
    """Each row's place in what `distinct_rows` gave."""
    sets: sparse.csr_array | None = None
    """Classes by labels, if a text may have several."""
    side: int | None = None
    column: str | None = None

    @cached_property
    def labels(self) -> np.ndarray:
        """Each row's class."""
        return np.asarray(self.rows["label"].to_numpy())

    def has(self, label: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.asarray(self._classes_with(label)[self.labels[rows]])

    @once
    def _classes_with(self, label: int) -> np.ndarray:
        return in_class(np.arange(self.labels.max() + 1), label, self.sets)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The scanned rows of each label."""
        return label_sizes(self.labels[: self.scanned], self.sets)

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Where each split's rows are, the scanned one first."""
        edges = [0, *(np.flatnonzero(np.diff(self.rows.index.codes[0])) + 1).tolist(), len(self.rows)]
        return {self.rows.index[start][0]: slice(start, end) for start, end in pairwise(edges)}


def distinct_rows(corpus: Corpus) -> pd.DataFrame:
    """The first labelled row of each text. So a leaked test row goes with the repeats."""
    index = index_of(corpus)
    is_first = np.zeros(len(index.keys), bool)
    firsts = first_rows(index.keys, np.flatnonzero(index.usable & (index.lengths > 0)))
    is_first[firsts[firsts != MISSING]] = True
    return pd.concat({name: frame[is_first[index.rows(name)]] for name, frame in corpus.splits.items()})


def words_of(rows: pd.DataFrame, index: RowIndex) -> TokenIds:
    """Folded, and with a break between the parts of a text."""
    words = encode(rows["tokens"].tolist()).map_tokens(fold)
    if not index.parts:
        return words
    breaks = [
        start + place
        for start, length, text in zip(words.starts.tolist(), words.lengths.tolist(), rows["text"], strict=True)
        for place in part_starts(text, index.tokenizer)
        if place < length
    ]
    return replace(words, breaks=np.bincount(breaks, minlength=len(words.ids)) > 0)


def part_starts(text: str, tokenizer: Tokenizer) -> list[int]:
    """The position of the first token of each part but the first."""
    starts = [0]
    for part in split_parts(text)[:-1]:
        starts.append(starts[-1] + len(tokenize(part, tokenizer)))
    return starts[1:]


def _side(rows: pd.DataFrame, side: int, tokenizer: Tokenizer) -> pd.DataFrame:
    cells = []
    for text, tokens, mask in zip(rows["text"], rows["tokens"], rows["highlights"], strict=True):
        cut = (part_starts(text, tokenizer) or [len(tokens)])[-1]
        own = slice(cut, None) if side else slice(cut)
        marks = (list(mask[own]) or [0]) if isinstance(mask, list | np.ndarray) else None
        cells.append((sides_of(text)[side], list(tokens[own]) or [_BLANK], marks))
    return rows.assign(**dict(pd.DataFrame(cells, rows.index, ["text", "tokens", "highlights"]).items()))


def draw_samples(corpus: Corpus, rows: pd.DataFrame) -> list[Sample]:
    """Of some `distinct_rows`: one, or one for each side of pairs. The first split that they hold is scanned."""
    index = index_of(corpus)
    if not index.side_names:
        return [_sample(rows, index)]
    return [
        replace(_sample(_side(rows, side, corpus.tokenizer), index), side=side, column=column)
        for side, column in enumerate(index.side_names)
    ]


def _sample(rows: pd.DataFrame, index: RowIndex) -> Sample:
    words = words_of(rows, index)
    if index.parts:
        # Or every text would have a line break.
        rows = rows.assign(text=rows["text"].str.replace(PART_BREAK, _BLANK, regex=False))
    searched = rows.index.codes[0] == rows.index.codes[0][0]
    templates = find_templates(words.take(searched))
    is_repeat = template_repeats(templates, rows["label"].to_numpy()[searched])
    order = np.concatenate([np.argsort(is_repeat, kind="stable"), np.arange(len(is_repeat), len(rows))])
    if is_repeat.any():
        rows, words, templates = rows.iloc[order], words.reorder(order), templates[order[: len(is_repeat)]]
    return Sample(rows, words, templates, int(np.count_nonzero(~is_repeat)), order, index.sets)
