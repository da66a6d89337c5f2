"""The blend for texts with several labels: each label is a yes or no, and may be missing or wrongly given.

All labels are fitted together, and their rates are drawn towards common ones, so that no label is noisy by luck.
"""

from typing import NamedTuple

import numpy as np

# The spreads of the normal priors on each label's log slope, its bias, and the log odds of its two kinds of error.
_SPREADS = np.array([[0.5], [3.0], [1.0], [1.0]], np.float32)
# The least chance that a text has a wrong label. All labels share it, so that more of them raise no more alarms.
_LEAST_RATE, _MOST_RATE, _NO_ERRORS = 0.005, 0.45, -12.0
# Nearly all cells are a plain no. So many of those stand for the rest.
_PLAIN_NO, _PLAIN_CELLS = 0.1, 60_000
_ON_BORDER = 0.15


def features_of(scores: np.ndarray) -> np.ndarray:
    """From models by cases by labels. The first model's scores are about probabilities. Labels also compete."""
    first = scores[:1].clip(0.005, 0.995)
    return np.concatenate([np.log(first / (1 - first)), scores, scores - scores.mean(axis=2, keepdims=True)])


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-15, 15))))


def _rates(log_odds: np.ndarray) -> np.ndarray:
    least = np.array([[_LEAST_RATE], [_LEAST_RATE / log_odds.shape[1]]], np.float32)
    return np.asarray(least + _MOST_RATE * _sigmoid(log_odds))


class SetBlend(NamedTuple):
    weights: np.ndarray
    """One for each feature. The other arrays have a value for each label."""
    slopes: np.ndarray
    biases: np.ndarray
    missing: np.ndarray
    """The chance that a text lacks a label that it should have."""
    spurious: np.ndarray
    """The chance that it has one that it should not."""
    loss: float

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """Cases by labels: that the label truly applies, from the text alone."""
        return _sigmoid(np.tensordot(self.weights, features, 1) * self.slopes + self.biases)

    def sharpened(self, features: np.ndarray) -> "SetBlend":
        """Surer of the labels with hardly a text on their border, where a timid model and an error fit equally well."""
        probabilities = self.probabilities(features)
        on_border = (abs(probabilities - 1 / 2) < 0.4).sum(axis=0) / np.maximum((probabilities > 1 / 2).sum(axis=0), 1)
        factors = np.where((probabilities > 0.9).any(axis=0), np.interp(on_border, (0, _ON_BORDER), (2, 1)), 1)
        return self._replace(
            slopes=self.slopes * factors.astype(np.float32), biases=self.biases * factors.astype(np.float32)
        )

    def doubts(self, probabilities: np.ndarray, given: np.ndarray) -> np.ndarray:
        """That each yes or no of `given` is wrong."""
        wrong = np.where(given, (1 - probabilities) * self.spurious, probabilities * self.missing)
        right = np.where(given, probabilities * (1 - self.missing), (1 - probabilities) * (1 - self.spurious))
        return np.asarray(wrong / (wrong + right))


def fit_sets(scores: np.ndarray, given: np.ndarray, has_errors: bool) -> SetBlend:
    """The likeliest blend for the mask `given`, of cases by labels. Without `has_errors`, the task is just hard."""
    from scipy.optimize import minimize

    features, labels = features_of(scores), given.shape[1]
    is_plain = ~given & (scores[0] < _PLAIN_NO)
    drawn = np.minimum(_PLAIN_CELLS / labels / np.maximum(is_plain.sum(axis=0), 1), 1)
    case, label = np.nonzero(~is_plain | (np.random.default_rng(0).random(given.shape) < drawn))
    counts = np.where(is_plain[case, label], 1 / drawn[label], 1).astype(np.float32)
    means = features.mean(axis=1)
    flat = features[:, case, label] - means[:, label]
    spreads = flat.std(axis=1) + np.float32(1e-6)
    flat /= spreads[:, None]
    is_given, sizes = given[case, label], given.sum(axis=0) + 1
    usual = np.log(sizes / (len(given) + 2 - sizes), dtype=np.float32)
    signs, total = np.where(is_given, 1, -1).astype(np.float32), float(sizes.sum())
    # In these units every parameter moves the loss about as much.
    rarity = np.sqrt(total / (sizes + 20))
    units = np.concatenate([np.ones(len(flat)), [4, 4], rarity / 2, *[2 * rarity] * 3])

    def unpack(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights, common, own = np.split((point * units).astype(np.float32), [len(flat), len(flat) + 2])
        return weights, common[:, None], own.reshape(4, labels)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, common, own = unpack(point)
        (missing, spurious), slopes = _rates(common + own[2:]), np.exp(own[0])[label]
        logits, span = weights @ flat * slopes, (1 - missing - spurious)[label]
        true = _sigmoid(logits + (usual + own[1])[label])
        likelihood = ~is_given + signs * (spurious[label] + span * true)
        pull = -signs * counts / likelihood
        on_logits, by_rate = pull * span * true * (1 - true), _sigmoid(common + own[2:])
        sums = np.array([np.bincount(label, one, labels) for one in (on_logits * logits, on_logits, pull * true, pull)])
        on_rates = np.array([-sums[2], sums[3] - sums[2]]) * _MOST_RATE * by_rate * (1 - by_rate)
        on_own = np.concatenate([sums[:2], on_rates]) + own / _SPREADS**2
        gradient = np.concatenate([flat @ (on_logits * slopes), on_rates.sum(axis=1), on_own.ravel()])
        value = np.square(own / _SPREADS).sum(dtype=float) / 2 - (counts * np.log(likelihood)).sum(dtype=float)
        return value / total, gradient * units / total

    # No weight is negative: held-out scores lean away from labels that mean nothing, and that is no skill.
    limits = [(0, 50), (_NO_ERRORS, 3 if has_errors else _NO_ERRORS), (-2, 2), (-30, 30), (-8, 8)]
    bounds = np.repeat(limits, [len(flat), 2, labels, labels, 2 * labels], axis=0) / units[:, None]
    rates = [-1.5, -1.5 - np.log(labels)] if has_errors else [_NO_ERRORS] * 2
    first = np.concatenate([np.full(len(flat), 2 / len(flat)), rates, np.zeros(4 * labels)])
    options = {"maxiter": 100, "ftol": 1e-6}
    best = minimize(loss, first / units, method="L-BFGS-B", jac=True, bounds=bounds, options=options)
    weights, common, own = unpack(best.x)
    weights, slopes, (missing, spurious) = weights / spreads, np.exp(own[0]), _rates(common + own[2:])
    biases = usual + own[1] - slopes * (weights @ means)
    return SetBlend(weights, slopes, biases, missing, spurious, best.fun * total).sharpened(features)
