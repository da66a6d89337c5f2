"""The rows that the scan reads."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from pyhighlights_core.audit.shortcuts.ngrams import Encoded, encode
from pyhighlights_core.audit.shortcuts.templates import echoes, find_templates
from pyhighlights_core.corpus.corpus import Corpus, labelled
from pyhighlights_core.corpus.text import normalize


def fold(token: str) -> str:
    """One spelling for 'Great', 'great!' and '(great)'. Case and punctuation are features of their own."""
    return token.lower().strip(".,;:!?\"'()…“”‘’«»") or token


@dataclass(frozen=True, eq=False)
class Sample:
    """Each distinct, labelled text once. The first `scanned` rows are searched; the others check the findings."""

    rows: pd.DataFrame
    """The first level of the index names the split."""
    words: Encoded
    templates: np.ndarray
    """Per scanned row, which template it follows."""
    echoes: int
    """How many rows were left out because their template has one class and is already in."""

    @property
    def scanned(self) -> int:
        return len(self.templates)

    @cached_property
    def labels(self) -> np.ndarray:
        return np.asarray(self.rows["label"].to_numpy())

    @cached_property
    def sizes(self) -> np.ndarray:
        """The scanned rows of each class."""
        return np.bincount(self.labels[: self.scanned])

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Where each split's rows are, the scanned one first."""
        edges = [0, *(np.flatnonzero(np.diff(self.rows.index.codes[0])) + 1).tolist(), len(self.rows)]
        return {self.rows.index[start][0]: slice(start, end) for start, end in pairwise(edges)}


def draw_sample(corpus: Corpus) -> Sample | None:
    """None if no text has a label. A corpus with no labelled training rows is scanned on its next split."""
    frames = {name: labelled(frame) for name, frame in corpus.splits.items()}
    rows = pd.concat(frames)
    # Hashes, so that a million texts are not held a second time. A leaked test row goes with the repeats.
    keys = pd.Series(np.fromiter(map(hash, map(normalize, rows["text"])), np.int64, len(rows)))
    rows = rows[~keys.duplicated().to_numpy() & (rows["tokens"].map(len) > 0).to_numpy()]
    if rows.empty:
        return None
    words = encode(rows["tokens"].tolist()).respelt(fold)
    searched = rows.index.codes[0] == rows.index.codes[0][0]
    templates = find_templates(words.take(searched))
    echo = echoes(templates, rows["label"].to_numpy()[searched])
    keep = np.concatenate([~echo, np.ones(len(rows) - len(echo), bool)])
    return Sample(rows[keep], words.take(keep), templates[~echo], int(echo.sum()))
