"""From the models' held-out scores to the chance that each case's one label is right."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from pyhighlights_core.audit.labels.blend import (
    Sample,
    fit_hardly_any_errors,
    fit_random_errors,
    fit_systematic_errors,
    sharpest,
)
from pyhighlights_core.audit.labels.cases import Cases
from pyhighlights_core.audit.labels.estimate import Estimate, estimate_of, trust_in
from pyhighlights_core.audit.labels.models import Block

# The blend is fitted on at most about so many cases, or cases times classes; but on enough of each class.
_SAMPLE_CASES, _SAMPLE_CELLS, _SAMPLE_A_CLASS = 100_000, 2_000_000, 15
# The texts predict the labels if they explain this share of their entropy, and more nats than luck gives.
_LEAST_EXPLAINED, _LUCK, _LUCK_OF_ONE_MODEL = 0.02, 10.0, 2.0


class Judged(NamedTuple):
    """The arrays have a value for each case, and mean what they do in `LabelScores`."""

    right: np.ndarray
    suggested: np.ndarray
    confidences: np.ndarray
    chances: np.ndarray
    """Of `suggested`, given both the text and its label."""
    predicted: np.ndarray
    is_contradicted: np.ndarray
    """Whether the models speak against the label, and are not merely unsure of it."""
    estimate_around: Callable[[float], Estimate] | None
    """Gives the share of wrong labels its interval. None if the texts hardly predict the labels."""
    new_sets: tuple[str, ...] = ()


def take_sample(blocks: Iterator[Block]) -> Block:
    """The first blocks, to fit the blend on."""
    taken, cases = [], 0
    for block in blocks:
        taken.append(block)
        cases, classes = cases + len(block[0]), block[1].shape[2]
        if cases >= max(min(_SAMPLE_CASES, _SAMPLE_CELLS // classes), _SAMPLE_A_CLASS * classes):
            break
    return np.concatenate([one[0] for one in taken]), np.concatenate([one[1] for one in taken], axis=1)


def explains_enough(entropy: float, loss: float, are_own: bool) -> bool:
    return bool(entropy - loss >= max(_LEAST_EXPLAINED * entropy, _LUCK_OF_ONE_MODEL if are_own else _LUCK))


def judge_classes(cases: Cases, blocks: Iterator[Block], are_own: bool) -> Judged:
    """If `are_own`, the blocks hold the user's probabilities."""
    if are_own:
        blocks = ((block, np.log(scores + 1e-6)) for block, scores in blocks)
    sampled, sample_scores = take_sample(blocks)
    # Near-duplicates with one label are one piece of evidence.
    one_of_each, kinds = cases.alike(sampled)
    sample = Sample(sample_scores[:, one_of_each], cases.labels[sampled[one_of_each]])
    random = fit_random_errors(sample)
    entropy = -np.log(np.bincount(sample.labels)[sample.labels] / len(sample.labels)).sum()
    is_predictable = explains_enough(entropy, random.loss, are_own)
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
        probabilities = np.exp(scores[0]) - 1e-6 if are_own else (1 - trust) * one + trust * other
        right[block], predicted[block] = posterior[places, labels], probabilities.argmax(axis=1)
        posterior[places, labels] = -1
        suggested[block] = np.where(predicted[block] != labels, predicted[block], posterior.argmax(axis=1))
        confidences[block] = probabilities[places, suggested[block]]
        chances[block] = posterior[places, suggested[block]]

    estimate = partial(
        estimate_of,
        predicted=sample_probabilities.argmax(axis=1),
        confidences=sample_probabilities.max(axis=1),
        labels=sample.labels,
        classes=cases.width,
        evidence=evidence,
    )
    return Judged(
        right,
        cases.classes[suggested],
        confidences,
        chances,
        cases.classes[predicted],
        predicted != cases.labels,
        estimate if is_predictable else None,
    )
