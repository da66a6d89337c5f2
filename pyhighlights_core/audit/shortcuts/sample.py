"""The rows that the scan reads."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from pyhighlights_core.audit.shortcuts.ngrams import TokenIds, encode
from pyhighlights_core.audit.shortcuts.shortcut import Feature
from pyhighlights_core.audit.shortcuts.templates import find_templates, template_repeats
from pyhighlights_core.corpus.corpus import Corpus, labelled
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.wording import quoted

_NAMED, _BOILERPLATE = 12, 8
_AT_ONCE = 10_000


def fold(token: str) -> str:
    """One spelling for 'Great', 'great!' and '(great)'. Case and punctuation are features of their own."""
    return token.lower().strip(".,;:!?\"'()…“”‘’«»") or token


def phrase_feature(words: tuple[str, ...], separator: str) -> Feature:
    scale = 1 if separator else 2  # A word is about two characters in the scripts without spaces.
    shown = words[: _NAMED * scale]
    name = separator.join(shown) + ("…" if shown != words else "")
    clause, boilerplate = f"contain {quoted(name, 100)}", len(words) >= _BOILERPLATE * scale
    return Feature(f"words:{' '.join(shown)}", "words", name, clause, words, boilerplate=boilerplate)


@dataclass(frozen=True, eq=False)
class Sample:
    """Each distinct, labelled text once.

    The first `scanned` rows are searched. The rest of their split only repeats a template and its label,
    and is counted but not tested. The other splits check the findings.
    """

    rows: pd.DataFrame
    """The first level of the index names the split."""
    words: TokenIds
    templates: np.ndarray
    """Per row of the first split, which template it follows."""
    scanned: int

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
    texts = (text for at in range(0, len(rows), _AT_ONCE) for text in rows["text"].iloc[at : at + _AT_ONCE].tolist())
    keys = pd.Series(np.fromiter(map(hash, map(normalize, texts)), np.int64, len(rows)))
    rows = rows[~keys.duplicated().to_numpy() & (rows["tokens"].map(len) > 0).to_numpy()]
    if rows.empty:
        return None
    words = encode(rows["tokens"].tolist()).map_tokens(fold)
    searched = rows.index.codes[0] == rows.index.codes[0][0]
    templates = find_templates(words.take(searched))
    is_repeat = template_repeats(templates, rows["label"].to_numpy()[searched])
    order = np.concatenate([np.argsort(is_repeat, kind="stable"), np.arange(len(is_repeat), len(rows))])
    if is_repeat.any():
        rows, words, templates = rows.iloc[order], words.reorder(order), templates[order[: len(is_repeat)]]
    return Sample(rows, words, templates, int(np.count_nonzero(~is_repeat)))
