"""Wrong labels: how many, which are worth a second look, and whether a split or an annotator is behind them."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.audit.index import EXAMPLES, MISSING, RowIndex, index_of
from pyhighlights_core.audit.issues import Flags, Issue, distinct
from pyhighlights_core.audit.labels.annotators import Annotators, compare_annotators
from pyhighlights_core.audit.labels.clusters import near_clusters
from pyhighlights_core.audit.labels.estimate import Estimate
from pyhighlights_core.audit.labels.findings import label_findings, percent
from pyhighlights_core.audit.labels.pred_probs import PredProbs, read_pred_probs
from pyhighlights_core.audit.labels.scores import LabelScores, NotScored, score_labels, scores_from
from pyhighlights_core.audit.labels.sharpening import LabelDecisions, sharpened
from pyhighlights_core.audit.labels.swaps import Swap, find_swaps
from pyhighlights_core.cache import Cache
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.label_sets import labels_in
from pyhighlights_core.errors import InputError
from pyhighlights_core.once import cached_property
from pyhighlights_core.wording import count, quoted

_IN_JSON = 20


@dataclass(frozen=True, eq=False)
class LabelErrors:
    index: RowIndex
    accuracy: float | None = None
    """Of the held-out predictions; None if the labels could not be scored."""
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """Ranked, the most doubtful label first."""
    suggested: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    confidences: np.ndarray = field(default_factory=lambda: np.empty(0))
    scored: LabelScores | None = field(default=None, kw_only=True)
    """What the models said of every row. Our own saw the labels of `swaps` as they were meant."""
    not_scored: NotScored | None = field(default=None, kw_only=True)
    are_own: bool = field(default=False, kw_only=True)
    """Whether the probabilities were the caller's."""
    swaps: Sequence[Swap] = field(default=(), kw_only=True)
    annotators: Annotators | None = field(default=None, kw_only=True)
    decisions: LabelDecisions = field(default_factory=LabelDecisions, kw_only=True)
    _original: "LabelErrors | None" = field(default=None, kw_only=True, repr=False)

    @property
    def before_decisions(self) -> "LabelErrors":
        """As the check found it."""
        return self._original or self

    @property
    def classes(self) -> tuple[str, ...]:
        """What `suggested` and `likeliest` count in: the corpus's, then sets of labels that no text has yet."""
        return (*self.index.classes, *(self.scored.new_sets if self.scored else ()))

    def class_names(self, labels: np.ndarray) -> list[str]:
        return list(np.array([*self.classes, ""], object)[labels])

    def after(self, decisions: LabelDecisions) -> "LabelErrors":
        """Without the labels that people have decided, and with the estimate that their answers lead to."""
        found = self.before_decisions
        if not len(decisions.decided):
            return found
        is_open = ~found.with_copies(decisions.decided)
        swaps = [one._replace(rows=one.rows[is_open[one.rows]]) for one in found.swaps]
        return replace(
            found._only(is_open[found.rows]),
            swaps=[one for one in swaps if len(one.rows)],
            decisions=decisions,
            _original=found,
        )

    def _only(self, stays: np.ndarray) -> "LabelErrors":
        return replace(
            self, rows=self.rows[stays], suggested=self.suggested[stays], confidences=self.confidences[stays]
        )

    def with_copies(self, rows: np.ndarray) -> np.ndarray:
        """For every row, whether it has the text and the label of one of `rows`."""
        rows = rows[self.index.usable[rows]]
        return np.asarray(self.index.usable & np.isin(self._pairs, self._pairs[rows]))

    @property
    def _pairs(self) -> np.ndarray:
        return np.asarray(self.index.keys * len(self.index.classes) + self.index.labels)

    @cached_property
    def estimate(self) -> Estimate | None:
        """The share of the labelled rows whose label is still wrong."""
        if not (self.scored and self.scored.estimate):
            return None
        return sharpened(self.scored.estimate, self.scored.scores, self.decisions)

    @cached_property
    def scores(self) -> np.ndarray:
        """For every row, the chance that its label is right: 1 once a person has checked it, NaN if nobody can say."""
        scores = self.scored.scores.copy() if self.scored else np.full(len(self.index.keys), np.nan)
        for swap in () if self.are_own else self.before_decisions.swaps:
            scores[swap.rows] = 1 - scores[swap.rows]
        scores[self.with_copies(self.decisions.checked)] = 1
        return scores

    @cached_property
    def likeliest(self) -> np.ndarray:
        """For every row, the suggested class if its label is flagged or likelier wrong, or else `UNLABELLED`."""
        labels, likeliest = self.index.labels, np.full(len(self.index.keys), UNLABELLED)
        if self.scored and self.scored.is_predictable:
            likeliest = np.where(self.scored.scores < 1 / 2, self.scored.suggested, likeliest)
        doubted, ranks = self.doubted
        likeliest[doubted] = self.suggested[ranks]
        for swap in self.swaps:
            likeliest[swap.rows] = swap.mended(labels[swap.rows])
        likeliest[self.with_copies(self.decisions.decided)] = UNLABELLED
        return likeliest

    @cached_property
    def doubted(self) -> tuple[np.ndarray, np.ndarray]:
        """`rows` with their copies, and the rank of each. Mending only one copy would make a conflict."""
        usable, pairs = np.flatnonzero(self.index.usable), self._pairs
        doubted, first = np.unique(pairs[self.rows], return_index=True)
        ranks = np.append(first, MISSING)[pd.Index(doubted).get_indexer(pd.Index(pairs[usable]))]
        found = np.flatnonzero(ranks != MISSING)
        found = found[np.argsort(ranks[found], kind="stable")]
        return usable[found], ranks[found]

    @cached_property
    def flags(self) -> dict[Issue, Flags]:
        rows = distinct([self.doubted[0], *(swap.rows for swap in self.swaps)])
        return {"label": Flags.of(rows, self._pairs[rows])}

    def clearest_first(self, swap: Swap) -> np.ndarray:
        """Its rows, led by those that the models are surest belong to the other class."""
        if not self.scored:
            return swap.rows
        is_crossed = self.scored.predicted[swap.rows] == swap.mended(self.index.labels[swap.rows])
        return swap.rows[np.lexsort((self.before_decisions.scores[swap.rows], ~is_crossed))]

    @property
    def are_sure(self) -> np.ndarray:
        """For each of `rows`, whether its suggestion may be accepted unread."""
        are_sure = self.scored.is_sure[self.rows] if self.scored else np.ones(len(self.rows), bool)
        # What a swapped name should mean is for a person to say.
        return are_sure & ~np.isin(self.suggested, [one for swap in self.swaps for one in swap.classes])

    def findings(self) -> list[Finding]:
        return label_findings(self)

    @property
    def estimate_sentence(self) -> str:
        if not (estimate := self.estimate):
            return ""
        share, low, high = map(percent, estimate)
        still = "still " * bool(len(self.decisions.checked))
        lead = "With the swapped classes put right, an" if self.before_decisions.swaps and not self.are_own else "An"
        claim = f"texts {still}have a wrong or missing label" if self.index.multi_label else f"labels are {still}wrong"
        return f"{lead} estimated {share} of the {claim} (between {low} and {high})."

    @property
    def method_sentence(self) -> str:
        if not self.scored:
            return ""
        if self.are_own:
            return f"By your own probabilities, which are right on {self.scored.accuracy:.0%} of the texts."
        return (
            f"Each text was judged by {self.scored.method}, trained on other texts only. "
            f"That agrees with {self.scored.accuracy:.0%} of the {'whole sets of ' * self.index.multi_label}labels, "
            "and it can err."
        )

    def confusions(self) -> pd.DataFrame:
        """The doubted rows by `label` and `suggested` class, the most `rows` first, with their `share` of the label."""
        doubted, ranks = self.doubted
        pairs = np.stack([self.index.labels[doubted], self.suggested[ranks]], axis=1)
        pairs, rows = np.unique(pairs, axis=0, return_counts=True)
        sizes = np.bincount(self.index.labels[self.index.usable], minlength=len(self.index.classes))
        names = {"label": self.class_names(pairs[:, 0]), "suggested": self.class_names(pairs[:, 1])}
        table = pd.DataFrame(names | {"rows": rows, "share": (rows / sizes[pairs[:, 0]]).round(4)})
        return table.sort_values(["rows", "share"], ascending=False, kind="stable", ignore_index=True)

    def by_label(self) -> pd.DataFrame:
        """With several labels a text: each `label`'s `rows`, and in how many it looks `missing` or `wrong`."""
        index, missing, wrong = self.index, Counter[str](), Counter[str]()
        for label, suggested, rows in self.confusions()[["label", "suggested", "rows"]].itertuples(index=False):
            given, meant = set(labels_in(label)), set(labels_in(suggested))
            missing.update(dict.fromkeys(meant - given, rows))
            wrong.update(dict.fromkeys(given - meant, rows))
        sizes = zip(index.label_names, index.label_counts(index.labels[index.usable]), strict=True)
        lines = [(name, size, missing[name], wrong[name]) for name, size in sizes]
        return pd.DataFrame(
            sorted(lines, key=lambda line: -sum(line[2:])), columns=["label", "rows", "missing", "wrong"]
        )

    @property
    def confusion_sentence(self) -> str:
        """Empty unless a confusion of single classes recurs."""
        if self.index.multi_label:
            return ""
        table = self.confusions().head(1)
        return "".join(
            f"Most often, a text labelled {quoted(label)} looks like {quoted(suggested)}: {count(rows, 'row')}."
            for label, suggested, rows in zip(table["label"], table["suggested"], table["rows"], strict=True)
            if rows >= 3
        )

    def to_json(self) -> dict[str, Any]:
        estimate, scored, classes = self.estimate, self.scored, self.index.classes
        swaps = [
            {"split": one.split, "classes": [classes[label] for label in one.classes], "rows": len(one.rows)}
            for one in self.swaps
        ]
        return {
            "label_errors": {
                "count": len(self.rows),
                "accuracy": self.accuracy,
                "suggestions": self.examples(_IN_JSON).drop(columns="text").to_dict("records"),
                "estimated_share": estimate and round(estimate.share, 4),
                "interval": estimate and [round(estimate.low, 4), round(estimate.high, 4)],
                "majority": scored and round(scored.majority, 4),
                "predictable": scored and bool(scored.is_predictable),
                "method": scored and scored.method,
                "not_checked": self.not_scored and self.not_scored.code,
                "decided": len(self.decisions.decided),
                "confusions": self.confusions().head(_IN_JSON).to_dict("records"),
                "swapped": swaps,
                "annotators": self.annotators.table.head(_IN_JSON).round(4).to_dict("records")
                if self.annotators
                else [],
            }
            | ({"labels": self.by_label().to_dict("records")} if self.index.multi_label else {})
        }

    def examples(self, most: int | None = EXAMPLES) -> pd.DataFrame:
        """The ranked rows, with the `suggested` class, the model's `confidence` in it, and their `label_score`."""
        return self.index.frame(self.rows[:most]).assign(
            suggested=self.class_names(self.suggested[:most]),
            confidence=self.confidences[:most].astype(float).round(4),
            label_score=self.scores[self.rows[:most]].astype(float).round(4),
        )


def _without(index: RowIndex, swaps: Sequence[Swap]) -> RowIndex:
    """With the labels as they were meant. A model that learnt a swap would hide those classes' other errors."""
    if not swaps:
        return index
    mended = copy(index)
    mended.labels = index.labels.copy()
    for swap in swaps:
        mended.labels[swap.rows] = swap.mended(index.labels[swap.rows])
    return mended


def check_label_errors(
    corpus: Corpus,
    encoder: str | None = None,
    pred_probs: PredProbs | None = None,
    vectors: Cache | None = None,
) -> LabelErrors:
    """Score every labelled row out of sample, in all splits: with our models, or with the caller's `pred_probs`."""
    if encoder and pred_probs is not None:
        raise InputError("Give an encoder or pred_probs, not both: each scores the labels.", code="invalid-option")
    index = index_of(corpus)
    swaps, clusters = find_swaps(index), near_clusters(index, corpus)
    try:
        if pred_probs is None or not index.usable.any():
            scored = score_labels(_without(index, swaps), encoder, vectors, clusters)
        else:
            scored = scores_from(index, read_pred_probs(corpus, pred_probs))
    except NotScored as cause:
        # A new one, without the frames that a traceback keeps alive.
        not_scored = NotScored(cause.cause, cause.code)
        return LabelErrors(index, not_scored=not_scored, annotators=compare_annotators(corpus, None))
    rows = scored.flagged
    # A swap is one question, not one a row. The user's model may also have learnt it, and so doubt the other splits.
    for swap in swaps:
        is_taught = pred_probs is not None and 2 * len(swap.rows) >= np.isin(index.labels, swap.classes).sum()
        members = np.flatnonzero(np.isin(index.labels, swap.classes)) if is_taught else swap.rows
        rows = rows[~(np.isin(rows, members) & np.isin(scored.suggested[rows], swap.classes))]
    return LabelErrors(
        index,
        round(scored.accuracy, 4),
        rows,
        scored.suggested[rows],
        scored.confidences[rows],
        scored=scored,
        are_own=pred_probs is not None,
        swaps=swaps,
        annotators=compare_annotators(corpus, scored.predicted if scored.is_predictable else None),
    )
