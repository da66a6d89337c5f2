"""How often a model is right for the right words, going by the verdicts on a random sample, and their tally."""

from collections import Counter
from dataclasses import dataclass
from math import fsum

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyhighlights_core.analysis.wilson import wilson_interval
from pyhighlights_core.review.verdicts import VERDICTS, Verdict, values_of
from pyhighlights_core.wording import count


@dataclass(frozen=True)
class Share:
    votes: dict[Verdict, float]
    """Each text has one vote, which its reviewers share."""
    texts: int
    skipped: int
    """Texts of the sample that were passed over."""
    wrong_labels: int = 0
    """Verdicts that blame the corpus. They say nothing of the words, and are in neither `votes` nor `texts`."""

    @property
    def right(self) -> float | None:
        return self.votes["right"] / self.texts if self.texts else None

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.votes["right"], self.texts) if self.texts else (0.0, 1.0)

    @property
    def sentence(self) -> str:
        left_out = f" Left out: {count(self.wrong_labels, 'verdict')} of “wrong label”." * bool(self.wrong_labels)
        if not self.texts:
            return f"No words of this split's random sample have been judged yet.{left_out}"
        low, high = self.interval
        sentence = (
            f"The words were judged right in {self.right:.0%} of {count(self.texts, 'random text')} "
            f"(95% interval: {low:.0%} to {high:.0%})."
        )
        skipped = f" The sample has {count(self.skipped, 'skipped text')}, which may bias this."
        return sentence + left_out + (skipped if self.skipped else "")


def share_right(verdicts: pd.DataFrame, draw: np.ndarray, drawn_earlier: ArrayLike = ()) -> Share:
    """`verdicts` are one seed's on one split, and `draw` is the `sample_id` of its random queue, in order.

    The other queues seek out trouble, so their verdicts would say nothing about the rest. `drawn_earlier` is as
    much of an earlier random order as was gone through. Two fair draws together are still a fair one.
    """
    given = values_of(verdicts, "sample_id", "verdict", "sampled")
    sample = [(sample_id, verdict) for sample_id, verdict, sampled in given if sampled and verdict]
    voters = Counter(sample_id for sample_id, verdict in sample if verdict != "wrong label")
    votes: dict[Verdict, float] = {
        kind: fsum(1 / voters[sample_id] for sample_id, verdict in sample if verdict == kind)
        for kind in VERDICTS
        if kind != "wrong label"
    }
    judged = np.isin(draw, [sample_id for sample_id, _ in sample])
    passed = np.isin(draw, np.asarray(drawn_earlier, np.int64))
    if len(places := np.flatnonzero(judged & ~passed)):
        passed[: places[-1]] = True
    skipped = int(np.count_nonzero(passed & ~judged))
    return Share(votes, len(voters), skipped, len(sample) - voters.total())


@dataclass(frozen=True)
class Tally:
    """Of all verdicts, whichever queue led to them."""

    counts: dict[Verdict, int]
    texts: int
    reviewers: int

    @property
    def sentence(self) -> str:
        verdicts = count(sum(self.counts.values()), "verdict")
        return f"{count(self.reviewers, 'reviewer')} gave {verdicts} on {count(self.texts, 'text')}, in all queues."


def tally_verdicts(verdicts: pd.DataFrame) -> Tally:
    given = verdicts[verdicts["verdict"].notna()]
    counts = Counter(given["verdict"])
    return Tally({kind: counts[kind] for kind in VERDICTS}, given["sample_id"].nunique(), given["reviewer"].nunique())
