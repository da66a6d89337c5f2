"""What the verdicts add up to: the share judged right, the reviewers' agreement, and a table of them all."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import fsum

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyhighlights_core.corpus.agreement import agreement
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.metrics.intervals import wilson_interval
from pyhighlights_core.review.verdicts import VERDICTS, Verdict, column_values, reviewer_id
from pyhighlights_core.wording import count

RowName = Callable[[int], str]
"""From a `sample_id` to what its row is called in the user's file."""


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


def share_right(verdicts: pd.DataFrame, draw: np.ndarray, earlier_sample: ArrayLike = ()) -> Share:
    """`verdicts` are one seed's on one split, and `draw` is the `sample_id` of its random queue, in order.

    The other queues seek out trouble, so their verdicts would say nothing about the rest. `earlier_sample` is as
    much of an earlier random order as was gone through. Two fair draws together are still a fair one.
    """
    given = column_values(verdicts, "sample_id", "verdict", "sampled")
    sample = [(sample_id, verdict) for sample_id, verdict, sampled in given if sampled and verdict]
    voters = Counter(sample_id for sample_id, verdict in sample if verdict != "wrong label")
    votes: dict[Verdict, float] = {
        kind: fsum(1 / voters[sample_id] for sample_id, verdict in sample if verdict == kind)
        for kind in VERDICTS
        if kind != "wrong label"
    }
    judged = np.isin(draw, [sample_id for sample_id, _ in sample])
    passed = np.isin(draw, np.asarray(earlier_sample, np.int64))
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


@dataclass(frozen=True)
class ReviewerAgreement:
    shared: Mapping[int, Mapping[str, Verdict]]
    """For each text that two or more judged, each reviewer's verdict."""

    @property
    def disputed(self) -> list[int]:
        return sorted(sample_id for sample_id, given in self.shared.items() if len(set(given.values())) > 1)

    @property
    def alpha(self) -> float | None:
        """Krippendorff's, with verdicts as classes. None where all are the same."""
        votes = pd.DataFrame({"annotator_labels": [list(given.values()) for given in self.shared.values()]})
        found = agreement(Corpus("", {"test": votes}, ())) if self.shared else None
        return found.labels if found else None

    @property
    def sentence(self) -> str:
        if not self.shared:
            return "No text was judged by two reviewers, so their agreement is not known."
        alpha = self.alpha
        return (
            f"The reviewers agree on {len(self.shared) - len(self.disputed):,} of {count(len(self.shared), 'text')} "
            "that two or more judged" + ("." if alpha is None else f" (Krippendorff's alpha {alpha:.2f}).")
        )

    def table(self, predictions: pd.DataFrame, separator: str, row_name: RowName = str) -> pd.DataFrame:
        """The disputed texts, with each reviewer's verdict."""
        rows = predictions[predictions["sample_id"].isin(self.disputed)]
        return pd.DataFrame(
            {
                "Row": row_name(sample_id),
                "Text number": sample_id,
                "Verdicts": "; ".join(f"{name}: {VERDICTS[one]}" for name, one in self.shared[sample_id].items()),
                "Selected words": separator.join(tokens[position] for position in selected),
                "Text": text,
            }
            for sample_id, text, tokens, selected in column_values(rows, "sample_id", "text", "tokens", "selected")
        )


def reviewer_agreement(verdicts: pd.DataFrame) -> ReviewerAgreement:
    """`verdicts` are one seed's on one split, from any queue."""
    given: dict[int, dict[str, Verdict]] = defaultdict(dict)
    for sample_id, reviewer, verdict in sorted(column_values(verdicts, "sample_id", "reviewer", "verdict")):
        if verdict:
            given[sample_id][reviewer] = verdict
    return ReviewerAgreement({sample_id: votes for sample_id, votes in given.items() if len(votes) > 1})


def review_table(
    verdicts: pd.DataFrame,
    corrections: pd.DataFrame,
    predictions: pd.DataFrame,
    classes: Sequence[str],
    separator: str,
    row_name: RowName = str,
) -> pd.DataFrame:
    """One row per text and reviewer, newest first. All three frames are of one seed and split."""
    entries: dict[tuple[int, str], dict] = {}
    for entry in sorted([*verdicts.to_dict("records"), *corrections.to_dict("records")], key=lambda one: one["time"]):
        key = entry["sample_id"], reviewer_id(entry["reviewer"])
        entries[key] = entries.pop(key, {}) | entry
    rows = predictions[predictions["sample_id"].isin([sample_id for sample_id, _ in entries])]
    by_id, names = {row["sample_id"]: row for row in rows.to_dict("records")}, dict(enumerate(classes))

    def join_words(sample_id: int, selected: Sequence[int] | None) -> str:
        tokens = by_id[sample_id]["tokens"]
        return "" if selected is None else separator.join(tokens[position] for position in selected) or "(none)"

    return pd.DataFrame(
        {
            "Row": row_name(sample_id),
            "Text number": sample_id,
            "Reviewer": entry["reviewer"],
            "Verdict": VERDICTS.get(entry.get("verdict", ""), ""),
            "Note": entry.get("note", ""),
            "Text": row["text"],
            "Label": names.get(row["label"], ""),
            "Predicted": names.get(row["predicted"], ""),
            "Selected words": join_words(sample_id, row["selected"]),
            "Corrected words": join_words(sample_id, entry.get("selected")),
            "Corrected label": names.get(entry.get("label", -1), ""),
            "Random sample": "yes" if entry.get("sampled") else "no",
            "Time (UTC)": f"{pd.Timestamp(entry['time'], unit='s'):%Y-%m-%d %H:%M}",
        }
        for (sample_id, _), entry in reversed(entries.items())
        if (row := by_id.get(sample_id))
    )
