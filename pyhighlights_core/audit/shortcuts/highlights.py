"""Whether a feature lies inside the gold highlights."""

from itertools import chain

import numpy as np
import regex

from pyhighlights_core.audit.shortcuts.sample import Sample
from pyhighlights_core.audit.shortcuts.shortcut import HighlightOverlap

_MIN_TEXTS = 5
_TEXTS_READ = 200


class HighlightIndex:
    """The highlights of all splits, since some corpora annotate only their test rows.

    A feature is judged on the texts of its own class that have a highlight. So a class that nobody
    highlights, as the harmless posts of a hate speech corpus, puts none of its words outside the evidence.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, words = sample, sample.words
        highlights = sample.rows["highlights"].dropna()
        annotated = np.repeat(sample.rows["highlights"].notna().to_numpy(), words.lengths)
        self.highlighted = np.zeros(len(words.ids), bool)
        self.highlighted[annotated] = np.fromiter(chain.from_iterable(highlights), bool, annotated.sum())
        self.rates = np.bincount(words.row_at[self.highlighted], minlength=len(words.lengths)) / words.lengths

    def at(self, positions: np.ndarray, width: int, label: int) -> HighlightOverlap | None:
        """For a feature `width` tokens wide that starts at `positions`. One highlighted token puts it inside."""
        rows = self.sample.words.row_at[positions]
        judged = (self.rates[rows] > 0) & self.sample.has(label, rows)
        positions, rows = positions[judged], rows[judged]
        if np.count_nonzero(np.diff(rows)) + 1 < _MIN_TEXTS:
            return None
        inside = self.highlighted[positions[:, None] + np.arange(width)].any(axis=1)
        return HighlightOverlap(float(inside.mean()), float(self.rates[rows].mean()))

    def matching(self, pattern: str, holds: np.ndarray, label: int) -> HighlightOverlap | None:
        """For the tokens that match `pattern`, in some of the rows of the mask `holds`."""
        rows = np.flatnonzero(holds & (self.rates > 0) & self.sample.has(label))
        search, tokens, starts = (
            regex.compile(pattern).search,
            self.sample.rows["tokens"].to_numpy(),
            self.sample.words.starts,
        )
        positions = [
            starts[row] + at
            for row in rows[:: len(rows) // _TEXTS_READ + 1]
            for at, token in enumerate(tokens[row])
            if search(token)
        ]
        return self.at(np.array(positions, int), 1, label)
