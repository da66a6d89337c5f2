"""Unlike classifiers, each of which scores a case without having seen its text, its near-duplicates or its group."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from pyhighlights_core.audit.labels.cases import Cases
from pyhighlights_core.audit.labels.features import text_features
from pyhighlights_core.audit.linear import fit_ridge
from pyhighlights_core.audit.parallel import in_parallel

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Features: TypeAlias = "csr_matrix | np.ndarray"
Block = tuple[np.ndarray, np.ndarray]
"""Some cases, and their scores as models by cases by classes."""
Model = Callable[[np.ndarray], np.ndarray]
"""From texts, by their numbers, to a score for each class."""

# Up to this many texts, ridge regression is solved exactly, in time that grows with their cube.
EXACT_TEXTS = 4_500
_FOLDS, _FOLDS_IF_SMALL, _FOLDS_AT_ONCE = 5, 15, 3
# Wrong labels call for more regularisation than is usual.
_RIDGE, _VECTOR_RIDGE, _INTERCEPT, _SMOOTHING = 5.0, 2.0, 0.1, 0.02
# A step of the iterative ridge costs its texts' n-grams times the classes. Past this, it learns from less.
_STEPS, _STEP_BUDGET = 8, 50_000_000
_SHARPNESS, _MOST_NEIGHBOURS = 12.0, 10_000
BLOCK_CELLS = 1_000_000


def _gram(features: "csr_matrix") -> np.ndarray:
    # The common n-grams make most of the work, and multiply far quicker as a dense matrix.
    is_common = np.bincount(features.indices, minlength=features.shape[1]) > features.shape[0] / 40
    common, rare = features[:, is_common].toarray(), features[:, ~is_common]
    return np.asarray(common @ common.T + (rare @ rare.T).toarray())


def leave_out_ridge(kernel: np.ndarray, ridge: float, cases: Cases) -> np.ndarray:
    """Kernel ridge regression's scores for each case, as if fitted anew without its unit. Overwrites `kernel`."""
    from scipy.linalg import inv, solve

    kernel += _INTERCEPT
    kernel[np.diag_indices(len(kernel))] += ridge
    inverse = inv(kernel.T, overwrite_a=True, check_finite=False, assume_a="pos")
    targets = cases.targets().toarray()
    dual = inverse @ targets
    scores = (targets - dual / inverse.diagonal()[:, None])[cases.texts]
    for members in cases.groups():
        texts = np.flatnonzero(cases.held_with(members))
        residuals = solve(inverse[np.ix_(texts, texts)], dual[texts], check_finite=False, assume_a="pos")
        scores[members] = (targets[texts] - residuals)[np.searchsorted(texts, cases.texts[members])]
    return np.asarray(scores)


def _ridge(features: Features, targets: "csr_matrix", training: np.ndarray, ridge: float) -> Model:
    affordable = _STEP_BUDGET * features.shape[0] // max(features.size * targets.shape[1], 1)
    training = training[:: len(training) // (affordable + 1) + 1]
    weights, mean = fit_ridge(features[training], targets[training].toarray(), ridge, _STEPS)
    return lambda texts: features[texts] @ weights + mean


def class_sums(features: Features, targets: "csr_matrix") -> np.ndarray:
    sums = (targets.T.tocsr() @ features).T
    return np.ascontiguousarray(sums) if isinstance(sums, np.ndarray) else sums.toarray(order="C")


def centroids(features: Features, sums: np.ndarray) -> Model:
    """The cosine with each class's mean."""
    lengths = np.sqrt(np.einsum("fc,fc->c", sums, sums) + 1)
    return lambda texts: features[texts] @ sums / lengths


def _naive_bayes(features: "csr_matrix", sums: np.ndarray) -> Model:
    """Log likelihoods for each unit of a text's weight, since whole ones overrate long texts."""
    counts = np.maximum(sums, 0) + np.float32(_SMOOTHING)
    weights = np.log(counts / counts.sum(axis=0), out=counts)

    def scores(texts: np.ndarray) -> np.ndarray:
        held = features[texts]
        return np.asarray(held @ weights / np.maximum(held.sum(axis=1).A, 1))

    return scores


def _neighbours(vectors: np.ndarray, targets: "csr_matrix", training: np.ndarray) -> Model:
    """Each class's log share of the votes, where a text's vote fades quickly with its distance."""
    training = training[:: len(training) // _MOST_NEIGHBOURS + 1]
    seen, votes = vectors[training] * np.float32(_SHARPNESS), targets[training].T.tocsr()

    def scores(texts: np.ndarray) -> np.ndarray:
        blocks = np.split(texts, range(500, len(texts), 500))
        tally = np.vstack([(votes @ np.exp(seen @ vectors[block].T)).T for block in blocks]) + 1e-9
        return np.asarray(np.log(tally / tally.sum(axis=1, keepdims=True) + 0.03 / tally.shape[1]))

    return scores


def _centred(vectors: np.ndarray) -> np.ndarray:
    """Some encoders put all texts in a narrow cone. This gives every encoder's cosines one scale."""
    vectors = vectors - vectors.mean(axis=0)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6))


def _by_folds(
    cases: Cases, words: "csr_matrix", ngrams: "csr_matrix", vectors: np.ndarray | None, is_small: bool
) -> Iterator[Block]:
    """A small corpus gets more folds, and its ridge regression elsewhere."""
    targets, size = cases.targets(), BLOCK_CELLS // cases.width
    affordable = ngrams if ngrams.nnz * cases.width <= _STEP_BUDGET else words
    all_sums = class_sums(ngrams, targets)

    def fitted(fold: np.ndarray) -> Iterator[Block]:
        is_held = cases.held_with(fold)
        held, training = np.flatnonzero(is_held), np.flatnonzero(~is_held)
        sums = all_sums - class_sums(ngrams[held], targets[held])
        models = [centroids(ngrams, sums), _naive_bayes(ngrams, sums)]
        if not is_small:
            models.insert(0, _ridge(affordable, targets, training, _RIDGE))
        if vectors is not None:
            models.append(centroids(vectors, class_sums(vectors[training], targets[training])))
            models.append(_neighbours(vectors, targets, training))
            if not is_small:
                models.append(_ridge(vectors, targets, training, _VECTOR_RIDGE))

        def scored(block: np.ndarray) -> Block:
            return block, np.stack([model(cases.texts[block]) for model in models], dtype=np.float32)

        # The later blocks wait for their turn, which bounds the memory.
        first, *later = np.split(fold, range(size, len(fold), size))
        return chain([scored(first)], in_parallel(scored, later))

    folds = cases.folds(_FOLDS_IF_SMALL if is_small else _FOLDS)
    return chain.from_iterable(in_parallel(fitted, folds, _FOLDS_AT_ONCE))


def held_out_scores(cases: Cases, vectors: np.ndarray | None) -> Iterator[Block]:
    """Every case once, in blocks of bounded size. The first blocks are a fair sample. Ridge comes first."""
    words, ngrams = text_features(cases.index, cases.keys, cases.width)
    vectors = None if vectors is None else _centred(vectors)
    if len(cases.keys) > EXACT_TEXTS:
        return _by_folds(cases, words, ngrams, vectors, is_small=False)
    blocks = list(_by_folds(cases, words, ngrams, vectors, is_small=True))
    # Where a quick model agrees with every label, the slow one has nothing to add.
    agrees = np.hstack([scores.argmax(axis=2) == cases.labels[block] for block, scores in blocks])
    if cases.sets is None and agrees.all(axis=1).any():
        return iter(blocks)
    exact = [leave_out_ridge(_gram(ngrams), _RIDGE, cases)]
    if vectors is not None:
        exact.append(leave_out_ridge(np.exp(vectors @ vectors.T - 1), _VECTOR_RIDGE, cases))
    return ((block, np.stack([*(one[block] for one in exact), *scores])) for block, scores in blocks)
