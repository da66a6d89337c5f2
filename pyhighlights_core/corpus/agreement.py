"""How far a corpus's annotators agree, as Krippendorff's alpha."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.votes import cast_votes, has_annotators, usable_marks
from pyhighlights_core.wording import count

# Krippendorff's own bounds: rely on data from 0.8, and draw tentative conclusions from 0.667.
_READINGS = (
    (0.8, "well enough to rely on"),
    (0.667, "well enough for cautious conclusions only"),
    (0.2, "more than by chance, but too little to take any one judgement as the truth"),
    (-np.inf, "hardly more than by chance, if at all"),
)
SCALE = "Krippendorff's alpha is 1 when annotators always agree and 0 when they agree only by chance; 0.8 is reliable."


@dataclass(frozen=True)
class Agreement:
    """Over the texts that two or more annotators judged. An alpha is None where it is undefined."""

    labels: float | None
    labelled_texts: int
    unanimous_texts: int
    words: float | None
    marked_texts: int

    @property
    def label_sentence(self) -> str:
        if not self.labelled_texts:
            return "No text was labelled by two annotators, so their labels cannot be compared."
        unanimous = f"They all chose the same one for {self.unanimous_texts:,} of {count(self.labelled_texts, 'text')}."
        return f"{_reading('labels', self.labels)} {unanimous}"

    @property
    def word_sentence(self) -> str:
        if not self.marked_texts:
            return "No text was marked by two annotators, so their highlights cannot be compared."
        return f"{_reading('which words to mark', self.words)} Two or more marked {count(self.marked_texts, 'text')}."


def agreement(corpus: Corpus) -> Agreement | None:
    """Agreement on labels and on words, over all splits. None for a corpus without annotators."""
    if not has_annotators(corpus):
        return None
    votes, marks = [], []
    for frame in corpus.splits.values():
        votes += [row for row in map(cast_votes, frame["annotator_labels"]) if len(row) > 1]
        if "annotator_highlights" in frame:
            usable = map(usable_marks, frame["annotator_highlights"], map(len, frame["tokens"]))
            marks += [row for row in usable if len(row) > 1]
    words = None
    if marks:
        markers = np.repeat(list(map(len, marks)), [len(row[0]) for row in marks])
        words = _yes_no_alpha(np.concatenate([np.sum(row, axis=0) for row in marks]), markers)
    return Agreement(_label_alpha(votes), len(votes), sum(len(set(row)) == 1 for row in votes), words, len(marks))


def _label_alpha(votes: list[list[str]]) -> float | None:
    alike = np.array([sum(times**2 for times in Counter(row).values()) for row in votes])
    totals = np.array(list(Counter(vote for row in votes for vote in row).values()))
    return _alpha(np.array(list(map(len, votes))), alike, totals)


def _yes_no_alpha(yes: np.ndarray, judges: np.ndarray) -> float | None:
    no = judges - yes
    return _alpha(judges, yes**2 + no**2, np.array([yes.sum(), no.sum()]))


def _alpha(judges: np.ndarray, alike: np.ndarray, totals: np.ndarray) -> float | None:
    """Nominal alpha, from each unit's number of judges and sum of squared value counts, and each value's total."""
    judgements = float(totals.sum())
    expected = judgements**2 - np.square(totals, dtype=float).sum()
    return float(1 - (judgements - 1) * ((judges**2 - alike) / (judges - 1)).sum() / expected) if expected else None


def _reading(subject: str, alpha: float | None) -> str:
    if alpha is None:
        return f"On {subject}, every judgement is the same, so agreement cannot be told from chance."
    reading = next(words for bound, words in _READINGS if alpha >= bound)
    return f"On {subject}, the annotators agree {reading} (alpha {alpha:.2f})."
