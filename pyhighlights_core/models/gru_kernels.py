"""A GRU's forward and backward pass over a whole batch, compiled for the CPU.

torch runs a dozen separate operations a word, each a trip through memory. Here a step is one matrix product and one
pass over the gates. Arrays are [gru, text, position, ...], or [gru, step, text, ...] for what backward will need.
Gates are in torch's order: reset, update, new.
"""

import numpy as np
from numba import njit

_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "arcp", "nsz"})
_ONE, _HALF = np.float32(1), np.float32(0.5)
_TANH_CLAMP = np.float32(7.5)


def _tanh_fraction(depth: int) -> list[tuple[np.float32, ...]]:
    """Lambert's continued fraction as x * above(x²) / below(x²), highest powers first."""
    below, above = np.poly1d([2.0 * depth + 1]), np.poly1d([1.0])
    for level in reversed(range(depth)):
        below, above = below * (2 * level + 1) + above * np.poly1d([1, 0]), below
    return [tuple((part / below[0]).coeffs.astype(np.float32)) for part in (above, below)]


_NUMERATOR, _DENOMINATOR = _tanh_fraction(10)


@_compiled
def _tanh(x: np.float32) -> np.float32:
    """Within 1e-6 of libm's, and unlike that it vectorises."""
    x = _TANH_CLAMP if x > _TANH_CLAMP else x
    x = -_TANH_CLAMP if x < -_TANH_CLAMP else x
    square, above, below = x * x, np.float32(0), np.float32(0)
    for power in range(len(_NUMERATOR)):
        above, below = above * square + _NUMERATOR[power], below * square + _DENOMINATOR[power]
    return x * above / below


@_compiled
def forward(
    inputs: np.ndarray,
    visible: np.ndarray,
    lengths: np.ndarray,
    leftward: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    states: np.ndarray,
    saved_gates: np.ndarray,
    saved_states: np.ndarray,
) -> None:
    """Fills `states`, and for backward `saved_gates` (with the new gate's recurrent part) and `saved_states`.

    `biases` is [gru, 4 size] in the order of `saved_gates`. The saved arrays may hold one step, if no backward follows.
    """
    grus, texts, length, size = states.shape
    past = np.empty((texts, 3 * size), np.float32)
    for gru in range(grus):
        state, transposed = np.zeros((texts, size), np.float32), weights[gru].T.copy()
        gate_bias, new_bias, past_bias = (
            biases[gru, : 2 * size],
            biases[gru, 2 * size : 3 * size],
            biases[gru, 3 * size :],
        )
        for step in range(length):
            np.dot(state, transposed, past)
            slot = min(step, len(saved_gates[gru]) - 1)
            saved_states[gru, slot] = state
            for text in range(texts):
                if step >= lengths[text]:
                    states[gru, text, step] = 0
                    continue
                position = lengths[text] - 1 - step if leftward[gru] else step
                mask, word, own, gates = (
                    visible[text, position],
                    inputs[gru, text, position],
                    past[text],
                    saved_gates[gru, slot, text],
                )
                for i in range(2 * size):
                    gates[i] = _HALF + _HALF * _tanh(_HALF * (word[i] * mask + own[i] + gate_bias[i]))
                word, own = word[2 * size :], own[2 * size :]
                update, new, recurrent = gates[size:], gates[2 * size :], gates[3 * size :]
                for i in range(size):
                    recurrent[i] = own[i] + past_bias[i]
                for i in range(size):
                    new[i] = _tanh(word[i] * mask + new_bias[i] + gates[i] * recurrent[i])
                current, out = state[text], states[gru, text, position]
                for i in range(size):
                    out[i] = current[i] = new[i] + update[i] * (current[i] - new[i])


@_compiled
def backward(
    inputs: np.ndarray,
    visible: np.ndarray,
    lengths: np.ndarray,
    leftward: np.ndarray,
    weights: np.ndarray,
    saved_gates: np.ndarray,
    saved_states: np.ndarray,
    grad_states: np.ndarray,
    grad_inputs: np.ndarray,
    grad_visible: np.ndarray,
    grad_weights: np.ndarray,
    grad_biases: np.ndarray,
) -> None:
    """From the gradient `grad_states`, fills the other four. `grad_visible` and `grad_biases` must start at zero."""
    grus, texts, length, size = grad_states.shape
    grad_past = np.empty((length, texts, 3 * size), np.float32)
    grad_gates = np.empty(4 * size, np.float32)
    grad_update, grad_new, grad_recurrent = grad_gates[size:], grad_gates[2 * size :], grad_gates[3 * size :]
    for gru in range(grus):
        carried, through_gates = np.zeros((texts, size), np.float32), np.zeros((texts, size), np.float32)
        grad_bias = grad_biases[gru]
        for step in range(length - 1, -1, -1):
            for text in range(texts):
                if step >= lengths[text]:
                    grad_past[step, text] = 0
                    grad_inputs[gru, text, step] = 0
                    continue
                position = lengths[text] - 1 - step if leftward[gru] else step
                reset, earlier = saved_gates[gru, step, text], saved_states[gru, step, text]
                update, new, recurrent = reset[size:], reset[2 * size :], reset[3 * size :]
                grad_state, later, above = carried[text], through_gates[text], grad_states[gru, text, position]
                for i in range(size):
                    grad_state[i] += later[i] + above[i]
                for i in range(size):
                    grad_new[i] = grad_state[i] * (_ONE - update[i]) * (_ONE - new[i] * new[i])
                for i in range(size):
                    grad_update[i] = grad_state[i] * (earlier[i] - new[i]) * update[i] * (_ONE - update[i])
                for i in range(size):
                    grad_recurrent[i] = grad_new[i] * reset[i]
                for i in range(size):
                    grad_gates[i] = grad_recurrent[i] * recurrent[i] * (_ONE - reset[i])
                for i in range(size):
                    grad_state[i] *= update[i]
                for i in range(4 * size):
                    grad_bias[i] += grad_gates[i]

                mask, word, grad_word = (
                    visible[text, position],
                    inputs[gru, text, position],
                    grad_inputs[gru, text, position],
                )
                grad_mask, grad_own = np.float32(0), grad_past[step, text]
                for i in range(3 * size):
                    grad_word[i] = grad_gates[i] * mask
                    grad_mask += grad_gates[i] * word[i]
                grad_visible[text, position] += grad_mask
                for i in range(2 * size):
                    grad_own[i] = grad_gates[i]
                grad_own = grad_own[2 * size :]
                for i in range(size):
                    grad_own[i] = grad_recurrent[i]
            np.dot(grad_past[step], weights[gru], through_gates)
        np.dot(grad_past.reshape(-1, 3 * size).T, saved_states[gru].reshape(-1, size), grad_weights[gru])
