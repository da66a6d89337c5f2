"""How far a corpus's annotators agree, as Krippendorff's alpha."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.votes import has_annotators, valid_masks, valid_votes
from pyhighlights_core.wording import count

# Krippendorff's own bounds: rely on data from 0.8, and draw tentative conclusions from 0.667.
_INTERPRETATIONS = (
    (0.8, "well enough to rely on"),
    (0.667, "well enough for cautious conclusions only"),
    (0.2, "more than by chance, but too little to take any one judgement as the truth"),
    (-np.inf, "hardly more than by chance, if at all"),
)
SCALE = "Krippendorff's alpha is 1 when annotators always agree and 0 when they agree only by chance; 0.8 is reliable."


@dataclass(frozen=True)
class Agreement:
    """Over the texts that two or more annotators labelled. An alpha is None where it is undefined."""

    labels: float | None
    labelled_texts: int
    unanimous_texts: int
    words: float | None
    highlighted_texts: int
    multi_label: bool = False
    """Then two annotators agree on a text only if they give it the same set of labels."""

    @property
    def label_sentence(self) -> str:
        if not self.labelled_texts:
            return "No text was labelled by two annotators, so their labels cannot be compared."
        unanimous = f"They all chose the same one for {self.unanimous_texts:,} of {count(self.labelled_texts, 'text')}."
        return f"{_interpret('whole sets of labels' if self.multi_label else 'labels', self.labels)} {unanimous}"

    @property
    def word_sentence(self) -> str:
        if not self.highlighted_texts:
            return "No text was highlighted by two annotators, so their highlights cannot be compared."
        texts = count(self.highlighted_texts, "text")
        return f"{_interpret('which words to highlight', self.words)} Two or more highlighted {texts}."


def agreement(corpus: Corpus) -> Agreement | None:
    """Agreement on labels and on words, over all splits. None for a corpus without annotators."""
    if not has_annotators(corpus):
        return None
    votes, masks = [], []
    for frame in corpus.splits.values():
        votes += [row for row in map(valid_votes, frame["annotator_labels"]) if len(row) > 1]
        if "annotator_highlights" in frame:
            usable = map(valid_masks, frame["annotator_highlights"], map(len, frame["tokens"]))
            masks += [row for row in usable if len(row) > 1]
    words = None
    if masks:
        raters = np.repeat(list(map(len, masks)), [len(row[0]) for row in masks])
        words = _binary_alpha(np.concatenate([np.sum(row, axis=0) for row in masks]), raters)
    unanimous = sum(len(set(row)) == 1 for row in votes)
    return Agreement(_label_alpha(votes), len(votes), unanimous, words, len(masks), corpus.multi_label)


def _label_alpha(votes: list[list[str]]) -> float | None:
    alike = np.array([sum(times**2 for times in Counter(row).values()) for row in votes])
    totals = np.array(list(Counter(vote for row in votes for vote in row).values()))
    return _alpha(np.array(list(map(len, votes))), alike, totals)


def _binary_alpha(yes: np.ndarray, raters: np.ndarray) -> float | None:
    no = raters - yes
    return _alpha(raters, yes**2 + no**2, np.array([yes.sum(), no.sum()]))


def _alpha(raters: np.ndarray, alike: np.ndarray, totals: np.ndarray) -> float | None:
    """Nominal alpha, from each unit's number of raters and sum of squared value counts, and each value's total."""
    ratings = float(totals.sum())
    expected = ratings**2 - np.square(totals, dtype=float).sum()
    return float(1 - (ratings - 1) * ((raters**2 - alike) / (raters - 1)).sum() / expected) if expected else None


def _interpret(subject: str, alpha: float | None) -> str:
    if alpha is None:
        return f"On {subject}, every judgement is the same, so agreement cannot be told from chance."
    reading = next(words for bound, words in _INTERPRETATIONS if alpha >= bound)
    return f"On {subject}, the annotators agree {reading} (alpha {alpha:.2f})."
