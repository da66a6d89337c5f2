"""From the models' held-out scores to the chance that each case's whole set of labels is right."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from pyhighlights_core.audit.labels.cases import Cases
from pyhighlights_core.audit.labels.estimate import estimate_of
from pyhighlights_core.audit.labels.judging import Judged, explains_enough, take_sample
from pyhighlights_core.audit.labels.models import Block
from pyhighlights_core.audit.labels.set_blend import features_of, fit_sets
from pyhighlights_core.audit.parallel import in_parallel
from pyhighlights_core.corpus.label_sets import NO_LABELS, set_name

# On a hard label, overlap looks like error. Its rates of error count from one held-out F1 on, and fully from another.
_TRUSTED = (0.55, 0.9)


class _SetNumbers:
    """Numbers the sets of labels as the corpus does, and new ones after those."""

    def __init__(self, cases: Cases) -> None:
        self._names = np.array(cases.index.label_names, object)
        self.numbers = {name: number for number, name in enumerate(cases.index.classes)}

    def __call__(self, masks: np.ndarray) -> np.ndarray:
        packed = np.packbits(masks, axis=1)
        _, first, kinds = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
        names = (set_name(self._names[mask]) for mask in masks[first])
        return np.array([self.numbers.setdefault(name, len(self.numbers)) for name in names], np.int64)[kinds]


def _chance_of(masks: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(np.where(masks, probabilities, 1 - probabilities).prod(axis=1, dtype=float))


def _with_one_label(masks: np.ndarray, probabilities: np.ndarray) -> None:
    empty = np.flatnonzero(~masks.any(axis=1))
    masks[empty, probabilities[empty].argmax(axis=1)] = True


def judge_sets(cases: Cases, blocks: Iterator[Block], are_own: bool) -> Judged:
    """A text is contradicted only by a label that is likelier wrong than right, never by many slight doubts."""
    assert cases.sets is not None
    sampled, sample_scores = take_sample(blocks)
    one_of_each = cases.alike(sampled)[0]
    sample, scores = sampled[one_of_each], sample_scores[:, one_of_each]
    given = cases.sets[cases.labels[sample]].toarray()
    noisy, clean = in_parallel(partial(fit_sets, scores, given), (True, False))
    sizes = np.stack([given.sum(axis=0), (~given).sum(axis=0)])
    entropy = -(sizes * np.log(np.maximum(sizes, 1) / len(given))).sum()
    is_predictable = explains_enough(entropy, min(noisy.loss, clean.loss), are_own)
    said = noisy.probabilities(features_of(scores)) > 1 / 2
    f1 = 2 * (said & given).sum(axis=0) / np.maximum(said.sum(axis=0) + sizes[0], 1)
    trust = np.interp(f1, _TRUSTED, (0, 1)).astype(np.float32)

    right, confidences, chances, surest = np.zeros((4, len(cases)))
    suggested, predicted = np.zeros((2, len(cases)), np.int64)
    is_contradicted, numbers = np.zeros(len(cases), bool), _SetNumbers(cases)
    needs_a_label = NO_LABELS not in {cases.index.classes[one] for one in cases.classes}
    for block, scores in chain([(sampled, sample_scores)], blocks):
        given, features = cases.sets[cases.labels[block]].toarray(), features_of(scores)
        one, other = clean.probabilities(features), noisy.probabilities(features)
        doubts = (1 - trust) * clean.doubts(one, given) + trust * noisy.doubts(other, given)
        probabilities = scores[0] if are_own else (1 - trust) * one + trust * other
        likeliest, changes = probabilities > 1 / 2, doubts > 1 / 2
        is_contradicted[block] = (changes & (likeliest != given)).any(axis=1)
        changes[np.arange(len(block)), doubts.argmax(axis=1)] = True
        meant = given ^ changes
        if needs_a_label:
            _with_one_label(likeliest, probabilities)
            _with_one_label(meant, np.where(given, -1, probabilities))
        right[block], chances[block] = (1 - doubts).prod(axis=1, dtype=float), _chance_of(meant != given, doubts)
        suggested[block], confidences[block] = numbers(meant), _chance_of(meant, probabilities)
        predicted[block], surest[block] = numbers(likeliest), _chance_of(likeliest, probabilities)

    estimate = partial(
        estimate_of,
        predicted=predicted[sample],
        confidences=surest[sample],
        labels=cases.classes[cases.labels[sample]],
        classes=len(cases.classes),
        evidence=clean.loss - noisy.loss,
    )
    new_sets = tuple(numbers.numbers)[len(cases.index.classes) :]
    judged = right, suggested, confidences, chances, predicted, is_contradicted
    return Judged(*judged, estimate if is_predictable else None, new_sets)
