"""Several GRUs stepped at once: by our own kernels on a CPU, and by torch elsewhere."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 - loads the BLAS that the kernels call, so that it can be limited below
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

from pyhighlights_core.models import gru_kernels

# A step's product is too small to share out among threads.
_one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


def gru_states(
    inputs: Tensor, params: Sequence[Tensor], lengths: Tensor, visible: Tensor | None = None, *, both_ways: bool = False
) -> Tensor:
    """States [gru, text, position, size], from `inputs` [gru, text, position, 3 size] that are already projected.

    `params` are the GRUs' four tensors in torch's order, stacked. `visible` [text, position] scales the inputs.
    With `both_ways` there are two GRUs, and the second starts at each text's last word.
    """
    _, weights, input_biases, state_biases = params
    size = weights.shape[-1]
    gate_biases = input_biases[:, : 2 * size] + state_biases[:, : 2 * size]
    biases = torch.cat([gate_biases, input_biases[:, 2 * size :], state_biases[:, 2 * size :]], dim=1)
    visible = inputs.new_ones(inputs.shape[1:3]) if visible is None else visible
    leftward = np.array([False, True] if both_ways else [False] * len(weights))
    return _Recurrence.apply(inputs, visible, weights, biases, lengths.numpy(), leftward, torch.is_grad_enabled())


def one_way_states(inputs: Tensor, params: Sequence[Tensor]) -> Tensor:
    """As `gru_states` on texts of full length, in plain torch, for any device."""
    _, weights, input_biases, state_biases = params
    state, states = inputs.new_zeros(*inputs.shape[:2], weights.shape[-1]), []
    for word in (inputs + input_biases[:, None, None]).unbind(2):
        past = torch.baddbmm(state_biases.unsqueeze(1), state, weights.mT)
        reset, update, _ = (word + past).sigmoid().chunk(3, dim=-1)
        new = (word.chunk(3, dim=-1)[2] + reset * past.chunk(3, dim=-1)[2]).tanh()
        states.append(state := new.lerp(state, update))
    return torch.stack(states, dim=2)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


class _Recurrence(torch.autograd.Function):
    @staticmethod
    @_one_thread
    def forward(
        ctx: Any,
        inputs: Tensor,
        visible: Tensor,
        weights: Tensor,
        biases: Tensor,
        lengths: np.ndarray,
        leftward: np.ndarray,
        needs_grad: bool,
    ) -> Tensor:
        (grus, texts, length, _), size = inputs.shape, weights.shape[-1]
        states, steps = inputs.new_empty(grus, texts, length, size), length if needs_grad else 1
        saved_gates, saved_states = (inputs.new_empty(grus, steps, texts, width) for width in (4 * size, size))
        given = _array(inputs), _array(visible), lengths, leftward, _array(weights)
        gru_kernels.forward(*given, *map(_array, (biases, states, saved_gates, saved_states)))
        ctx.save_for_backward(inputs, visible, weights, biases, saved_gates, saved_states)
        ctx.lengths, ctx.leftward = lengths, leftward
        return states

    @staticmethod
    @_one_thread
    def backward(ctx: Any, grad_states: Tensor) -> tuple[Tensor | None, ...]:
        inputs, visible, weights, biases, saved_gates, saved_states = ctx.saved_tensors
        gradients = (
            inputs.new_empty(inputs.shape),
            visible.new_zeros(visible.shape),
            weights.new_empty(weights.shape),
            biases.new_zeros(biases.shape),
        )
        given = _array(inputs), _array(visible), ctx.lengths, ctx.leftward, _array(weights)
        gru_kernels.backward(*given, *map(_array, (saved_gates, saved_states, grad_states, *gradients)))
        return (*gradients, None, None, None)
