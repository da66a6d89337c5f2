"""For every labelled row, the chance that its label is right, by models that never saw the row."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.labels.blend import (
    Sample,
    fit_hardly_any_errors,
    fit_random_errors,
    fit_systematic_errors,
    sharpest,
)
from pyhighlights_core.audit.labels.cases import Cases
from pyhighlights_core.audit.labels.clusters import near_clusters
from pyhighlights_core.audit.labels.estimate import Estimate, are_sure, estimate_of, trust_in
from pyhighlights_core.audit.labels.models import BLOCK_CELLS, Block, held_out_scores
from pyhighlights_core.audit.labels.vectors import vectors_of
from pyhighlights_core.cache import Cache
from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.wording import quoted

MIN_TEXTS, MAX_CLASSES, _TEXTS_A_CLASS = 100, 1_000, 4
# The blend is fitted on at most about so many cases, or cases times classes; but on enough of each class.
_SAMPLE_CASES, _SAMPLE_CELLS, _SAMPLE_A_CLASS = 100_000, 2_000_000, 15
# The texts predict the labels if they explain this share of their entropy, and more nats than luck gives.
_LEAST_EXPLAINED, _LUCK, _LUCK_OF_ONE_MODEL = 0.02, 10.0, 2.0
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
    return _judged(cases, held_out_scores(cases, vectors), _LUCK, method)


def scores_from(index: RowIndex, probabilities: np.ndarray) -> LabelScores:
    """From the user's own out-of-sample probabilities: rows by classes, validated and in row order."""
    cases = _cases_of(index, near_clusters(index), every_class=True)
    # Of copies, the most doubtful speaks for all.
    given = probabilities[cases.rows, index.labels[cases.rows]]
    if (given == 1).all():
        raise NotScored("The probabilities only repeat the labels, so they are not out of sample.", "in-sample")
    order = np.lexsort((probabilities.max(axis=1)[cases.rows], given, cases.of_row))
    rows = cases.rows[order[np.unique(cases.of_row[order], return_index=True)[1]]]
    size = max(BLOCK_CELLS // len(cases.classes), 1)
    blocks = (
        (block, np.log(probabilities[rows[block]] + 1e-6).astype(np.float32)[None])
        for block in np.split(np.arange(len(cases)), range(size, len(cases), size))
    )
    return _judged(cases, blocks, _LUCK_OF_ONE_MODEL, "your own probabilities", are_probabilities=True)


def _cases_of(index: RowIndex, clusters: np.ndarray, every_class: bool = False) -> Cases:
    if not index.usable.any():
        raise NotScored("No row has both a text and a label.", "too-few-texts")
    if (classes := len(np.unique(index.labels[index.usable]))) < 2:
        raise NotScored("All labelled texts are of one class.", "one-class")
    cases = Cases(index, clusters, every_class)
    texts = int(cases.clusters.max()) + 1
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


def _first(blocks: Iterator[Block]) -> Block:
    """Takes the sample that the blend is fitted on."""
    taken, cases = [], 0
    for block in blocks:
        taken.append(block)
        cases, classes = cases + len(block[0]), block[1].shape[2]
        if cases >= max(min(_SAMPLE_CASES, _SAMPLE_CELLS // classes), _SAMPLE_A_CLASS * classes):
            break
    return np.concatenate([one[0] for one in taken]), np.concatenate([one[1] for one in taken], axis=1)


def _explains_enough(labels: np.ndarray, loss: float, luck: float) -> bool:
    entropy = -np.log(np.bincount(labels)[labels] / len(labels)).sum()
    return bool(entropy - loss >= max(_LEAST_EXPLAINED * entropy, luck))


def _judged(
    cases: Cases, blocks: Iterator[Block], luck: float, method: str, are_probabilities: bool = False
) -> LabelScores:
    sampled, sample_scores = _first(blocks)
    # Near-duplicates with one label are one piece of evidence.
    one_of_each, kinds = cases.alike(sampled)
    sample = Sample(sample_scores[:, one_of_each], cases.labels[sampled[one_of_each]])
    random = fit_random_errors(sample)
    is_predictable = _explains_enough(sample.labels, random.loss, luck)
    systematic, sample_routes, evidence = random, random.routes(sample.labels), np.inf
    if is_predictable:
        systematic, sample_routes = sharpest(sample, *fit_systematic_errors(sample, random))
        if not systematic.is_sharp:
            evidence = fit_hardly_any_errors(sample, random).loss - min(random.loss, systematic.loss)
    sample_probabilities = systematic.probabilities(sample.scores)
    trust = trust_in(sample_probabilities, sample.labels, systematic.is_sharp)

    right, confidences, chances = np.zeros((3, len(cases)))
    suggested, predicted = np.zeros((2, len(cases)), np.int64)
    for block, scores in chain([(sampled, sample_scores)], blocks):
        labels, places = cases.labels[block], np.arange(len(block))
        routes = sample_routes[kinds] if block is sampled else systematic.routes(labels)
        one, other = random.probabilities(scores), systematic.probabilities(scores)
        posterior = (1 - trust) * random.posterior(one, labels, random.routes(labels))
        posterior += trust * systematic.posterior(other, labels, routes)
        probabilities = np.exp(scores[0]) - 1e-6 if are_probabilities else (1 - trust) * one + trust * other
        right[block], predicted[block] = posterior[places, labels], probabilities.argmax(axis=1)
        posterior[places, labels] = -1
        suggested[block] = np.where(predicted[block] != labels, predicted[block], posterior.argmax(axis=1))
        confidences[block] = probabilities[places, suggested[block]]
        chances[block] = posterior[places, suggested[block]]

    # A text in several groups was scored without each in turn. Its lowest score is one that none of them vouched for.
    order = np.lexsort((right, cases.pairs))
    distinct = order[np.unique(cases.pairs[order], return_index=True)[1]]
    of_row, labels = distinct[cases.pairs[cases.of_row]], cases.labels[distinct]
    right, confidences = right.clip(0, 1), confidences.clip(0, 1)
    estimate, flagged = None, np.empty(0, np.int64)
    if is_predictable:
        share = float(np.bincount(of_row, minlength=len(cases)) @ (1 - right) / len(of_row))
        estimate = estimate_of(share, sample_probabilities, sample.labels, evidence)
        limit = np.interp(estimate.low, [0, _NOISY], [_FLAGGED, _FLAGGED_IF_NOISY])
        doubted = distinct[(right[distinct] < limit) & (predicted[distinct] != labels)]
        first_rows = cases.rows[np.unique(of_row, return_index=True)[1]]
        flagged = first_rows[cases.pairs[doubted[np.argsort(right[doubted], kind="stable")]]]

    def by_row(values: np.ndarray, missing: float) -> np.ndarray:
        filled = np.full(len(cases.index.keys), missing, values.dtype)
        filled[cases.rows] = values[of_row]
        return filled

    return LabelScores(
        by_row(right, np.nan),
        by_row(cases.classes[suggested], UNLABELLED),
        by_row(confidences, np.nan),
        by_row(are_sure(chances, estimate) if estimate else np.zeros(len(cases), bool), False),
        by_row(cases.classes[predicted], UNLABELLED),
        flagged,
        float((predicted[distinct] == labels).mean()),
        float(np.bincount(labels).max() / len(labels)),
        is_predictable,
        estimate,
        method,
    )
