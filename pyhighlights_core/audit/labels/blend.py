"""One probability from several models' held-out scores, fitted on the premise that some labels are wrong.

A text's true class follows a softmax of the weighted scores. Its label is that class or, at some rate, another one.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pyhighlights_core.audit.parallel import in_parallel

# The spreads of the normal priors on each class's log slope, its bias, and the log odds of its errors.
_SLOPE, _BIAS, _ODDS = 0.3, 2.0, 0.7
# Hardly a corpus has fewer wrong labels, and at none no label could be doubted.
_LEAST_RATE = 0.005
# How many errors' worth of belief there is that a class's errors go to all other classes alike.
_EVENNESS = (1.0, 4.0, 16.0, 64.0, 1e6)
_ROUNDS, _MOST_LOG_ODDS = 3, 5
# So many stay in the processor's cache.
_CELLS_AT_ONCE = 130_000
# For `sharpest`: the share of texts on a border that classes which lie apart may have, and the rest in nats.
_ON_BORDER, _SURE_MARGIN, _AS_LIKELY, _AS_LIKELY_A_CASE = 0.15, 10.0, 8.0, 0.015


class Sample(NamedTuple):
    scores: np.ndarray
    """Models by cases by classes."""
    labels: np.ndarray


def _softmax(logits: np.ndarray) -> np.ndarray:
    # Numbers too small to matter would slow the processor down.
    powers = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -25))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _centred(scores: np.ndarray) -> np.ndarray:
    return np.asarray(scores - scores @ np.full((scores.shape[2], 1), 1 / scores.shape[2], scores.dtype))


def _rates(rate: float, log_odds: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + (1 / rate - 1) * np.exp(-log_odds)), np.float32)


@dataclass(frozen=True, eq=False)
class Blend:
    weights: np.ndarray
    """One for each model. The other arrays have a value for each class."""
    slopes: np.ndarray
    biases: np.ndarray
    rate: float
    """The chance that a typical class's text is labelled wrong."""
    log_odds: np.ndarray
    """How much likelier that is for each class."""
    errors: np.ndarray
    """Labels by true classes: the expected number of wrong labels in the sample."""
    evenness: float = _EVENNESS[-1]
    loss: float = np.inf
    """Minus the log posterior of the sample."""
    is_sharp: bool = False
    """Whether the texts were taken to settle their classes, so that all disagreement is error."""

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(np.tensordot(self.weights, _centred(scores), 1) * self.slopes + self.biases)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Of each true class, from the text alone."""
        return _softmax(self.logits(scores))

    def routes(self, labels: np.ndarray, own: np.ndarray | float = 0) -> np.ndarray:
        """For each case and true class, the share of that class's errors that get the case's label.

        `own` is what the cases added to `errors`, and is taken out: no case is evidence for itself.
        """
        towards = np.maximum(self.errors[labels] - own, 0) + self.evenness / (len(self.errors) - 1)
        routes = towards / (np.maximum(self.errors.sum(axis=0) - own, 0) + self.evenness)
        routes[np.arange(len(labels)), labels] = 0
        return np.asarray(routes)

    def joint(self, probabilities: np.ndarray, labels: np.ndarray, routes: np.ndarray) -> np.ndarray:
        """For each case and true class, the probability of that class together with the case's label."""
        rates, given = _rates(self.rate, self.log_odds), (np.arange(len(labels)), labels)
        joint = probabilities * routes * rates
        joint[given] = probabilities[given] * (1 - rates[labels])
        return np.asarray(joint)

    def posterior(self, probabilities: np.ndarray, labels: np.ndarray, routes: np.ndarray) -> np.ndarray:
        """Of each true class, from the text and the label."""
        joint = self.joint(probabilities, labels, routes)
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))


class _Likelihood:
    """Of some cases' labels. Classes come first in its arrays, since NumPy is slow along a short last axis."""

    def __init__(self, scores: np.ndarray, labels: np.ndarray, routes: np.ndarray) -> None:
        self.terms = np.ones((scores.shape[2], len(scores) + 1, len(labels)), np.float32)
        self.terms[:, :-1] = scores.transpose(2, 0, 1)
        self.labels, self.routes = labels, np.ascontiguousarray(routes.T, np.float32)
        self.given = labels * len(labels) + np.arange(len(labels))

    def __call__(self, coefficients: np.ndarray, rates: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Minus its log, and the gradient by `coefficients`, which are classes by models and then a bias.

        Last, for each class the errors that its rate expects, less those found.
        """
        powers = (coefficients[:, None] @ self.terms)[:, 0]
        powers -= powers.max(axis=0)
        np.exp(np.maximum(powers, -25, out=powers), out=powers)
        posterior = powers * self.routes
        posterior *= rates[:, None]
        posterior.put(self.given, powers.take(self.given) * (1 - rates[self.labels]))
        total, likelihood = powers.sum(axis=0), posterior.sum(axis=0)
        posterior /= likelihood
        powers /= total
        powers -= posterior
        excess = np.bincount(self.labels, posterior.take(self.given), len(rates)) - (1 - rates) * posterior.sum(axis=1)
        return -np.log(likelihood / total).sum(dtype=float), (self.terms @ powers[:, :, None])[:, :, 0], excess


def _fit(sample: Sample, start: Blend, routes: np.ndarray, most_log_odds: float = 0, most_rate: float = 1) -> Blend:
    from scipy.optimize import minimize

    scores, labels = _centred(sample.scores), sample.labels
    models, cases, classes = scores.shape
    spreads = scores.std(axis=(1, 2)) + np.float32(1e-6)
    scores /= spreads[:, None, None]
    size = max(_CELLS_AT_ONCE // classes, 1)
    chunks = (slice(first, first + size) for first in range(0, cases, size))
    parts = [_Likelihood(scores[:, chunk], labels[chunk], routes[chunk]) for chunk in chunks]
    sizes = np.bincount(labels, minlength=classes) + 1
    usual = np.log(sizes, dtype=np.float32)
    # In these units every parameter moves the loss about as much, which halves the number of steps.
    rarity = np.sqrt(cases / sizes)
    units = np.concatenate([np.full(models, 2), rarity / 3, rarity, rarity, [0.3]])

    def unpack(point: np.ndarray) -> list[np.ndarray]:
        return np.split((point * units).astype(np.float32), models + classes * np.arange(4))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, log_slopes, shifts, log_odds, (rate,) = unpack(point)
        slopes, rates = np.exp(log_slopes), _rates(rate, log_odds)
        coefficients = np.column_stack([np.outer(slopes, weights), usual + shifts])
        found = in_parallel(lambda part: part(coefficients, rates), parts)
        value, pulls, excess = (np.sum(one, axis=0, dtype=float) for one in zip(*found, strict=True))
        gradient = [
            slopes @ pulls[:, :-1],
            slopes * (pulls[:, :-1] @ weights) + log_slopes / _SLOPE**2,
            pulls[:, -1] + shifts / _BIAS**2,
            excess + log_odds / _ODDS**2,
            [excess.sum() / (rate * (1 - rate))],
        ]
        prior = (
            np.square([log_slopes / _SLOPE, shifts / _BIAS * (not start.is_sharp), log_odds / _ODDS]).sum(dtype=float)
            / 2
        )
        return (prior + value) / cases, np.concatenate(gradient) * units / cases

    # No weight is negative: held-out scores lean away from labels that mean nothing, and that is no skill.
    limits: list[tuple[float, float]] = [(0, 100), (-2, 2), (-20, 20), (-most_log_odds, most_log_odds)]
    limits.append((_LEAST_RATE, min(most_rate, 0.9 * (1 - 1 / classes))))
    bounds = np.repeat(limits, [models, classes, classes, classes, 1], axis=0) / units[:, None]
    first = [start.weights * spreads, np.log(start.slopes), start.biases - usual, start.log_odds, [start.rate]]
    if start.is_sharp:
        fixed = np.concatenate(first[:3])
        bounds[: len(fixed)] = (fixed / units[: len(fixed)])[:, None]
    # On a large sample, the last steps cost much and move no score.
    options = {"maxiter": 60, "ftol": 1e-6 if cases * classes < 3 * _CELLS_AT_ONCE else 0.3 / cases}
    best = minimize(loss, np.concatenate(first) / units, method="L-BFGS-B", jac=True, bounds=bounds, options=options)
    weights, log_slopes, shifts, log_odds, (rate,) = unpack(best.x)
    found = (weights / spreads, np.exp(log_slopes), usual + shifts, float(rate), log_odds)
    return Blend(*found, start.errors, start.evenness, best.fun * cases, start.is_sharp)


def sharpest(sample: Sample, blend: Blend, routes: np.ndarray) -> tuple[Blend, np.ndarray]:
    """`blend` and `routes`, or a blend that is sure of nearly every text, if the classes lie apart.

    Where no text is near a border, a timid model and wrong labels explain the disagreement equally well. A hard task
    would have texts on the border, so it is taken for wrong labels.
    """
    predicted = blend.logits(sample.scores).argmax(axis=1)
    level = replace(blend, slopes=np.ones_like(blend.slopes), biases=np.zeros_like(blend.biases))
    plain = level.logits(sample.scores)
    # One-sided errors pull a border towards one class. As in k-means, it is moved to halfway between them.
    for _ in range(_ROUNDS):
        heights = pd.Series(plain[np.arange(len(plain)), predicted]).groupby(predicted).mean()
        biases = -heights.reindex(range(plain.shape[1]), fill_value=heights.max()).to_numpy(np.float32)
        predicted = (plain + biases).argmax(axis=1)
    second, best = np.partition(plain + biases, -2, axis=1)[:, -2:].T
    margins = pd.Series(best - second)
    typical = margins.groupby(predicted).transform("median")
    # A class that is never predicted lies apart from nothing.
    on_border = (margins <= typical / 3).groupby(predicted).mean().reindex(np.unique(sample.labels), fill_value=1)
    apart = 1 - on_border.mean() / _ON_BORDER
    if apart <= 0:
        return blend, routes
    factor = np.float32(min(_SURE_MARGIN / max(typical.quantile(0.1), 1e-6), 50))
    biases = factor * (biases - biases.mean()) + blend.biases.mean()
    start = replace(level, weights=factor * blend.weights, biases=biases, log_odds=0 * biases, is_sharp=True)
    sharp, sharp_routes = fit_systematic_errors(sample, replace(start, evenness=_EVENNESS[-1]))
    is_as_likely = sharp.loss - blend.loss <= apart * (_AS_LIKELY + _AS_LIKELY_A_CASE * len(margins))
    return (sharp, sharp_routes) if is_as_likely else (blend, routes)


def fit_random_errors(sample: Sample) -> Blend:
    """The likeliest blend if every label is wrong at one rate, and then is any other class."""
    models, _, classes = sample.scores.shape
    weights = 2 / models / (_centred(sample.scores).std(axis=(1, 2)) + 1e-6)
    biases, zeros = np.log(np.bincount(sample.labels, minlength=classes) + 1), np.zeros(classes, np.float32)
    start = Blend(weights, zeros + 1, biases, 0.1, zeros, np.zeros((classes, classes), np.float32))
    return _fit(sample, start, start.routes(sample.labels))


def fit_hardly_any_errors(sample: Sample, start: Blend) -> Blend:
    """The likeliest blend if the labels are right, and the task is just hard."""
    return _fit(sample, start, start.routes(sample.labels), most_rate=_LEAST_RATE)


def fit_systematic_errors(sample: Sample, start: Blend) -> tuple[Blend, np.ndarray]:
    """The likeliest blend if classes differ in how often and for what they are mistaken; and the sample's routes."""
    labels = sample.labels
    # Errors that all go one way look like likeness of the two classes, so the search starts from plenty of them.
    blend, routes = replace(start, rate=max(start.rate, 0.2)), start.routes(labels)
    if len(blend.errors) == 2:
        return _fit(sample, blend, routes, _MOST_LOG_ODDS), routes
    for _ in range(_ROUNDS):
        probabilities = blend.probabilities(sample.scores)
        for _ in range(2):
            blend, routes = _rerouted(blend, probabilities, labels, routes)
        blend = _fit(sample, blend, routes, _MOST_LOG_ODDS)
    return blend, routes


def _rerouted(
    blend: Blend, probabilities: np.ndarray, labels: np.ndarray, routes: np.ndarray
) -> tuple[Blend, np.ndarray]:
    """One step of expectation maximisation, with the evenness that best predicts each case from the others."""
    own = blend.posterior(probabilities, labels, routes)
    own[np.arange(len(labels)), labels] = 0
    errors = csr_array((np.ones(len(own), own.dtype), (labels, np.arange(len(own)))), own.shape[::-1]) @ own

    # `Blend.joint` summed over the true classes, with what no evenness changes worked out once.
    rates, given = _rates(blend.rate, blend.log_odds), (np.arange(len(labels)), labels)
    towards, away = np.maximum(errors[labels] - own, 0), np.maximum(errors.sum(axis=0) - own, 0)
    if_right, if_wrong = probabilities[given] * (1 - rates[labels]), probabilities * rates
    if_wrong[given] = 0

    def fit(evenness: float) -> float:
        shares = if_wrong / (away + evenness)
        likelihood = if_right + np.einsum("nc,nc->n", shares, towards + evenness / (len(errors) - 1))
        return float(np.log(likelihood).sum(dtype=float))

    best = replace(blend, errors=errors, evenness=_EVENNESS[np.argmax(list(in_parallel(fit, _EVENNESS)))])
    return best, best.routes(labels, own)
