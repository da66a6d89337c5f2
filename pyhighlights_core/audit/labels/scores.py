"""For every labelled row, the chance that its label is right, by models that never saw the row."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.labels.cases import Cases
from pyhighlights_core.audit.labels.clusters import near_clusters
from pyhighlights_core.audit.labels.estimate import Estimate, are_sure
from pyhighlights_core.audit.labels.judging import Judged, judge_classes
from pyhighlights_core.audit.labels.judging_sets import judge_sets
from pyhighlights_core.audit.labels.models import BLOCK_CELLS, Block, held_out_scores
from pyhighlights_core.audit.labels.vectors import vectors_of
from pyhighlights_core.cache import Cache
from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.wording import quoted

MIN_TEXTS, MAX_CLASSES, _TEXTS_A_CLASS = 100, 1_000, 4
# A label is flagged when it is likelier wrong than right. The surer the noise, the less doubt it takes.
_FLAGGED, _FLAGGED_IF_NOISY, _NOISY = 1 / 2, 2 / 3, 0.05


class NotScored(Exception):
    """The labels could not be looked at. `cause` is a sentence for the user, and `code` names its kind."""

    def __init__(self, cause: str, code: str) -> None:
        super().__init__(cause, code)
        self.cause, self.code = cause, code

    def __str__(self) -> str:
        return self.cause


@dataclass(frozen=True, eq=False)
class LabelScores:
    """The arrays, but for `flagged`, have one value a row of the corpus."""

    scores: np.ndarray
    """The chance that the label is right. NaN without a text or a label."""
    suggested: np.ndarray
    """The likeliest class other than the label. `UNLABELLED` where there is no score."""
    confidences: np.ndarray
    """The held-out probability of `suggested`."""
    is_sure: np.ndarray
    """Whether `suggested` is so much likelier than not that it may be accepted unread."""
    predicted: np.ndarray
    """The held-out likeliest class."""
    flagged: np.ndarray
    """The rows worth a look, most doubtful first; one for each distinct text and label."""
    accuracy: float
    """Held out, over distinct texts and labels."""
    majority: float
    """The accuracy of always answering the commonest class."""
    is_predictable: bool
    """False where the texts hardly predict the labels. Then nothing is flagged, and there is no estimate."""
    estimate: Estimate | None
    method: str
    new_sets: tuple[str, ...] = ()
    """Suggested sets of labels that no text has. Their numbers follow those of the classes."""


def score_labels(
    index: RowIndex, encoder: str | None = None, cache: Cache | None = None, clusters: np.ndarray | None = None
) -> LabelScores:
    """With n-gram models, and with `encoder`'s vectors too if it is given. Raises `NotScored` if it cannot look."""
    cases = _cases_of(index, near_clusters(index) if clusters is None else clusters)
    if cases.unit_sizes.min() > cases.clusters.max():
        cause = f"There is no text outside any one {quoted(index.group or '')}, and a group cannot vouch for itself."
        raise NotScored(cause, "one-group")
    vectors = vectors_of(cases.spellings(), encoder, cache) if encoder else None
    method = "a blend of n-gram models" + " and a sentence encoder" * bool(encoder)
    return _by_row(cases, _judge(cases)(cases, held_out_scores(cases, vectors), False), method)


def scores_from(index: RowIndex, probabilities: np.ndarray) -> LabelScores:
    """From the user's own out-of-sample probabilities: rows by classes, validated and in row order."""
    cases = _cases_of(index, near_clusters(index), every_class=True)
    # Of copies, the most doubtful speaks for all.
    if index.sets is None:
        given = probabilities[cases.rows, index.labels[cases.rows]]
    else:
        given = (1 - abs(index.sets[index.labels[cases.rows]].toarray() - probabilities[cases.rows])).prod(axis=1)
    if (given == 1).all():
        raise NotScored("The probabilities only repeat the labels, so they are not out of sample.", "in-sample")
    order = np.lexsort((probabilities.max(axis=1)[cases.rows], given, cases.of_row))
    rows = cases.rows[order[np.unique(cases.of_row[order], return_index=True)[1]]]
    size = max(BLOCK_CELLS // cases.width, 1)
    blocks = (
        (block, probabilities[rows[block]].astype(np.float32)[None])
        for block in np.split(np.arange(len(cases)), range(size, len(cases), size))
    )
    return _by_row(cases, _judge(cases)(cases, blocks, True), "your own probabilities")


def _cases_of(index: RowIndex, clusters: np.ndarray, every_class: bool = False) -> Cases:
    if not index.usable.any():
        raise NotScored("No row has both a text and a label.", "too-few-texts")
    if (classes := len(np.unique(index.labels[index.usable]))) < 2:
        raise NotScored("All labelled texts are of one class.", "one-class")
    cases = Cases(index, clusters, every_class)
    texts, classes = int(cases.clusters.max()) + 1, cases.width if index.multi_label else classes
    once = ", counting near-duplicates once" * (texts < len(cases.keys))
    if texts < MIN_TEXTS:
        cause = f"It takes {MIN_TEXTS} different labelled texts, and there are {texts}{once}."
        raise NotScored(cause, "too-few-texts")
    if classes > MAX_CLASSES:
        raise NotScored(f"It takes at most {MAX_CLASSES:,} classes, and there are {classes:,}.", "too-many-classes")
    if texts < _TEXTS_A_CLASS * classes:
        cause = f"It takes {_TEXTS_A_CLASS} texts a class on average, and {texts:,} texts have {classes:,} classes"
        raise NotScored(f"{cause}{once}.", "too-many-classes")
    return cases


def _judge(cases: Cases) -> Callable[[Cases, Iterator[Block], bool], Judged]:
    return judge_classes if cases.sets is None else judge_sets


def _by_row(cases: Cases, judged: Judged, method: str) -> LabelScores:
    right, labels = judged.right.clip(0, 1), cases.classes[cases.labels]
    distinct = cases.most_doubted(right)
    of_row = distinct[cases.pairs[cases.of_row]]
    estimate, flagged = None, np.empty(0, np.int64)
    if judged.estimate_around:
        estimate = judged.estimate_around(float(np.bincount(of_row, minlength=len(cases)) @ (1 - right) / len(of_row)))
        limit = np.interp(estimate.low, [0, _NOISY], [_FLAGGED, _FLAGGED_IF_NOISY])
        doubted = distinct[(right[distinct] < limit) & judged.is_contradicted[distinct]]
        first_rows = cases.rows[np.unique(cases.pairs[cases.of_row], return_index=True)[1]]
        flagged = first_rows[cases.pairs[doubted[np.argsort(right[doubted], kind="stable")]]]

    def by_row(values: np.ndarray, missing: float) -> np.ndarray:
        filled = np.full(len(cases.index.keys), missing, values.dtype)
        filled[cases.rows] = values[of_row]
        return filled

    return LabelScores(
        by_row(right, np.nan),
        by_row(judged.suggested, UNLABELLED),
        by_row(judged.confidences.clip(0, 1), np.nan),
        by_row(are_sure(judged.chances, estimate) if estimate else np.zeros(len(cases), bool), False),
        by_row(judged.predicted, UNLABELLED),
        flagged,
        float((judged.predicted == labels)[distinct].mean()),
        float(np.bincount(labels[distinct]).max() / len(distinct)),
        estimate is not None,
        estimate,
        method,
        judged.new_sets,
    )
