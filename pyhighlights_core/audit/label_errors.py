"""Wrong labels: how many, which are worth a second look, and whether a split or an annotator is behind them."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit.dismissals import Inconclusive
from pyhighlights_core.audit.finding import Finding, Rows
from pyhighlights_core.audit.index import EXAMPLES, MISSING, RowIndex, index_of
from pyhighlights_core.audit.issues import Flags, Issue, distinct
from pyhighlights_core.audit.labels.annotators import APART, Annotators, compare_annotators
from pyhighlights_core.audit.labels.clusters import near_clusters
from pyhighlights_core.audit.labels.estimate import Estimate
from pyhighlights_core.audit.labels.pred_probs import PredProbs, read_pred_probs
from pyhighlights_core.audit.labels.scores import LabelScores, NotScored, score_labels, scores_from
from pyhighlights_core.audit.labels.sharpening import LabelDecisions, sharpened
from pyhighlights_core.audit.labels.splits import SPLIT_APART, bad_splits
from pyhighlights_core.audit.labels.swaps import SWAP, Swap, find_swaps
from pyhighlights_core.cache import Cache
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import count, quoted, split_name

HARMFUL_SHARE, HIGH_ESTIMATE = 0.05, 0.1
_WARNINGS = ((HARMFUL_SHARE, 0.025), (HIGH_ESTIMATE, 0.01))
"""An estimate, and the lower end that it takes for that to be a warning. Nearer to 0, the task may just be hard."""
TOO_WIDE = 1 / 3
"""An interval whose upper end is above this rules nothing out."""
_CONFUSED, _FEWEST_CONFUSED = 1 / 3, 10
_CHECK, _IN_JSON = "label-errors", 20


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

    def after(self, decisions: LabelDecisions) -> "LabelErrors":
        """Without the labels that people have decided, and with the estimate that their answers lead to."""
        found = self.before_decisions
        if not len(decisions.decided):
            return found
        is_open = ~found._with_copies(decisions.decided)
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

    def _with_copies(self, rows: np.ndarray) -> np.ndarray:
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
        scores[self._with_copies(self.decisions.checked)] = 1
        return scores

    @cached_property
    def likeliest(self) -> np.ndarray:
        """For every row, the suggested class if its label is flagged or likelier wrong, or else `UNLABELLED`."""
        labels, likeliest = self.index.labels, np.full(len(self.index.keys), UNLABELLED)
        if self.scored and self.scored.is_predictable:
            likeliest = np.where(self.scored.scores < 1 / 2, self.scored.suggested, likeliest)
        doubted, ranks = self._doubted
        likeliest[doubted] = self.suggested[ranks]
        for swap in self.swaps:
            likeliest[swap.rows] = swap.mended(labels[swap.rows])
        likeliest[self._with_copies(self.decisions.decided)] = UNLABELLED
        return likeliest

    @cached_property
    def _doubted(self) -> tuple[np.ndarray, np.ndarray]:
        """`rows` with their copies, and the rank of each. Mending only one copy would make a conflict."""
        usable, pairs = np.flatnonzero(self.index.usable), self._pairs
        doubted, first = np.unique(pairs[self.rows], return_index=True)
        ranks = np.append(first, MISSING)[pd.Index(doubted).get_indexer(pd.Index(pairs[usable]))]
        found = np.flatnonzero(ranks != MISSING)
        found = found[np.argsort(ranks[found], kind="stable")]
        return usable[found], ranks[found]

    @cached_property
    def flags(self) -> dict[Issue, Flags]:
        rows = distinct([self._doubted[0], *(swap.rows for swap in self.swaps)])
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
        return [*self._swap_findings(), *self._split_findings(), self._main_finding(), *self._annotator_findings()]

    def _main_finding(self) -> Finding:
        if self.accuracy is None:
            cause = self.not_scored.cause if self.not_scored else ""
            sentence = f"The labels could not be checked for errors. {cause}".strip()
            advice = "Have someone who knows the subject read a sample of them."
            return Finding(_CHECK, "unknown", sentence, advice, code="labels-not-checked")
        if self.scored and not self.scored.is_predictable:
            return self._unpredictable(self.scored)
        estimate, rows = self.estimate, self._doubted[0]
        if not len(rows) and (not estimate or estimate.high < HARMFUL_SHARE):
            sentence = f"No {'other ' * bool(len(self.decisions.decided) or self.swaps)}label stands out as wrong."
            return Finding(_CHECK, "passed", sentence, self._limit, code="no-label-errors")
        is_high = bool(estimate and estimate.share >= HIGH_ESTIMATE)
        is_harmful = bool(estimate and harms(estimate))
        worth = f"{count(len(rows), 'label is', 'labels are')} worth a second look." if len(rows) else ""
        is_wide, level = bool(estimate and estimate.high > TOO_WIDE), f"{HARMFUL_SHARE:.0%}"
        sentence = f"{self.estimate_sentence} {worth or 'None stands out.'}".strip()
        finding = (Inconclusive if is_wide else Finding)(
            _CHECK,
            "warning" if is_harmful else "note",
            sentence,
            f"From {level} on, wrong labels harm a model and blur its scores. Check the most doubtful ones first."
            if is_harmful
            else f"This is a warning from {level} on, unless the lower end is far below that. {self._limit}",
            code="label-errors",
            rows=Rows(self.index, rows),
            issue="label",
            harm=estimate.share if estimate else 0,
        )
        if is_harmful or not (is_wide or is_high):
            return finding
        return replace(
            finding,
            severity="unknown",
            sentence=f"It is unclear whether the task is hard or many labels are wrong. {sentence}",
            advice="Have someone who knows the subject read a sample. More texts, or a sentence encoder, may tell.",
            code="labels-uncertain",
        )

    @property
    def _limit(self) -> str:
        """What the estimate cannot see, and where that is likeliest to matter."""
        limit = "A mistake that is made with much of a class looks right to a model"
        if self.scored and not self.before_decisions.swaps:
            labels, predicted = self.index.labels[self.index.usable], self.scored.predicted[self.index.usable]
            classes = len(self.index.classes)
            pairs, rows = np.unique((labels * classes + predicted)[labels != predicted], return_counts=True)
            shares = rows / np.bincount(labels)[pairs // classes] * (rows >= _FEWEST_CONFUSED)
            if (share := shares.max(initial=0)) >= _CONFUSED:
                label, other = (quoted(self.index.classes[one]) for one in divmod(pairs[shares.argmax()], classes))
                return f"{limit}, so read some of {label} and {other}: it takes {share:.0%} of the one for the other."
        return f"{limit}, and is not counted."

    def _unpredictable(self, scored: LabelScores) -> Finding:
        advice = (
            "Check that the probabilities are in the order of the rows, and their columns in that of the classes."
            if self.are_own
            else "Check that the right columns were read, and that no sorting has parted the labels from their texts. "
            "If the task is just hard, a sentence encoder may see more."
        )
        return Inconclusive(
            _CHECK,
            "warning",
            f"The texts hardly predict the labels: a model is right on {scored.accuracy:.1%} of texts that it has not "
            f"seen, and always answering the commonest class on {scored.majority:.1%}. "
            "So any share of the labels may be wrong.",
            advice,
            code="labels-unpredictable",
            harm=1,
        )

    def _swap_findings(self) -> Iterator[Finding]:
        for swap in self.swaps:
            yield Finding(
                _CHECK,
                "problem",
                swap.sentence(self.index),
                "Read a few of them in each split. Under Fix, one press puts them right.",
                code=SWAP,
                rows=Rows(self.index, swap.rows),
                about=(swap.split, *(self.index.classes[one] for one in swap.classes)),
                harm=len(swap.rows) / len(self.index.rows(swap.split)),
            )

    def _split_findings(self) -> Iterator[Finding]:
        if not (self.scored and self.scored.estimate):
            return
        index, doubted = self.index, self._doubted[0]
        swapped = [index.names.index(swap.split) for swap in self.before_decisions.swaps]
        is_open = index.usable & ~np.isin(index.split, swapped)
        is_checked = self._with_copies(self.decisions.checked)
        predicted = np.where(is_checked, index.labels, self.scored.predicted)
        rows, clusters = np.flatnonzero(is_open), near_clusters(index)
        for name, wrong, agreeing in bad_splits(index, rows, clusters, 1 - self.scores, predicted, HARMFUL_SHARE):
            own = np.flatnonzero(index.split[doubted] == index.names.index(name))
            here, elsewhere = map(percent, wrong or agreeing)
            evidence = f"an estimated {here} of them are wrong" if wrong else f"a model agrees with {here} of them"
            yield Finding(
                _CHECK,
                "warning",
                f"The {split_name(name)} labels stand apart: {evidence}, against {elsewhere} in the other splits.",
                "Check how that split was labelled, and that no sorting has parted its labels from their texts.",
                code=SPLIT_APART,
                rows=Rows(index, doubted[own]),
                issue="label",
                about=(name,),
                harm=wrong[0] if wrong else agreeing[1] - agreeing[0],
            )

    def _annotator_findings(self) -> Iterator[Finding]:
        for one in self.annotators.outliers if self.annotators else ():
            if len(rows := one.rows[~np.isin(one.rows, self.decisions.decided)]):
                yield Finding(
                    _CHECK,
                    "note" if one.is_outvoted else "warning",
                    one.sentence,
                    "They may read the guidelines differently, or have had harder texts. Go over their rows together.",
                    code=APART,
                    rows=Rows(self.index, rows),
                    about=(one.name,),
                    harm=one.judged * (one.share - one.usual) / len(self.index.keys),
                )

    @property
    def estimate_sentence(self) -> str:
        if not (estimate := self.estimate):
            return ""
        share, low, high = map(percent, estimate)
        still = "still " * bool(len(self.decisions.checked))
        lead = "With the swapped classes put right, an" if self.before_decisions.swaps and not self.are_own else "An"
        return f"{lead} estimated {share} of the labels are {still}wrong (between {low} and {high})."

    @property
    def method_sentence(self) -> str:
        if not self.scored:
            return ""
        if self.are_own:
            return f"By your own probabilities, which are right on {self.scored.accuracy:.0%} of the texts."
        return (
            f"Each text was judged by {self.scored.method}, trained on other texts only. "
            f"That agrees with {self.scored.accuracy:.0%} of the labels, and it can err."
        )

    def confusions(self) -> pd.DataFrame:
        """The doubted rows by `label` and `suggested` class, the most `rows` first, with their `share` of the label."""
        doubted, ranks = self._doubted
        pairs = np.stack([self.index.labels[doubted], self.suggested[ranks]], axis=1)
        pairs, rows = np.unique(pairs, axis=0, return_counts=True)
        sizes = np.bincount(self.index.labels[self.index.usable], minlength=len(self.index.classes))
        names = {"label": self.index.class_names(pairs[:, 0]), "suggested": self.index.class_names(pairs[:, 1])}
        table = pd.DataFrame(names | {"rows": rows, "share": (rows / sizes[pairs[:, 0]]).round(4)})
        return table.sort_values(["rows", "share"], ascending=False, kind="stable", ignore_index=True)

    @property
    def confusion_sentence(self) -> str:
        """Empty unless a confusion recurs."""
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
        }

    def examples(self, most: int | None = EXAMPLES) -> pd.DataFrame:
        """The ranked rows, with the `suggested` class, the model's `confidence` in it, and their `label_score`."""
        return self.index.frame(self.rows[:most]).assign(
            suggested=self.index.class_names(self.suggested[:most]),
            confidence=self.confidences[:most].astype(float).round(4),
            label_score=self.scores[self.rows[:most]].astype(float).round(4),
        )


def harms(estimate: Estimate) -> bool:
    return any(estimate.share >= share and estimate.low >= low for share, low in _WARNINGS)


def percent(share: float) -> str:
    """With no more digits than an estimate has."""
    return f"{share:.0%}" if share >= 0.0995 or share < 0.0005 else f"{share:.1%}"


def _without(index: RowIndex, swaps: Sequence[Swap]) -> RowIndex:
    """With the labels as they were meant. A model that learnt a swap would hide those classes' other errors."""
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
    clusters, swaps = near_clusters(index, corpus), find_swaps(index)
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
