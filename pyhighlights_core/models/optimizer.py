"""Adam with one parameter group for each submodule, and gradient clipping."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from pyhighlights_core.models.settings import Settings

_MAX_GRAD_NORM = 5.0
_MOMENTS = ("exp_avg", "exp_avg_sq", "step")


@dataclass
class ParamGroup:
    params: list[Tensor]
    lr: float
    base_lr: float


class Optimizer:
    """Adam keeps its moments and step count per tensor, so stepping one module equals an optimizer of its own.

    By torch's function: its class imports the compiler, which takes longer than a small run's epoch.
    """

    def __init__(self, model: nn.Module, settings: Settings) -> None:
        self._clips = settings.improved
        self.params = [param for param in model.parameters() if param.requires_grad]
        groups: dict[tuple[str, bool], list[Tensor]] = {}
        for name, param in model.named_parameters():
            if param.requires_grad:
                path = name.split(".")
                module = ".".join(path[: 2 if path[1].isdecimal() else 1])
                groups.setdefault((module, "pretrained" in path), []).append(param)
        rates = {False: settings.learning_rate, True: settings.encoder_learning_rate}
        self.groups = [ParamGroup(params, rates[key[1]], rates[key[1]]) for key, params in groups.items()]
        self._in_order = [param for group in self.groups for param in group.params]
        self._moments: dict[Tensor, dict[str, Tensor]] = {}

    def step(self, loss: Tensor, *only: nn.Module) -> Tensor:
        """Backpropagate `loss` and update the modules in `only`, or all."""
        updated = [w for module in only for w in module.parameters() if w.requires_grad] if only else self.params
        for param in self.params:
            param.grad = None
        loss.backward(inputs=updated)
        if self._clips:
            nn.utils.clip_grad_norm_(self.params, _MAX_GRAD_NORM)
        for group in self.groups:
            self._update([param for param in group.params if param.grad is not None], group.lr)
        return loss.detach()

    @torch.no_grad()
    def _update(self, params: list[Tensor], lr: float) -> None:
        for param in (param for param in params if param not in self._moments):
            zeros = torch.zeros_like(param), torch.zeros_like(param), torch.zeros((), device=param.device)
            self._moments[param] = dict(zip(_MOMENTS, zeros, strict=True))
        first, second, steps = ([self._moments[param][name] for param in params] for name in _MOMENTS)
        grads = [param.grad for param in params if param.grad is not None]
        usual = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0, "amsgrad": False, "maximize": False}
        adam(params, grads, first, second, [], steps, fused=True, lr=lr, **usual)  # type: ignore[arg-type]

    def state(self) -> dict[str, Tensor]:
        """For a checkpoint, under the parameter's number and the moment's name."""
        numbered = ((index, self._moments.get(param, {})) for index, param in enumerate(self._in_order))
        return {f"{index}.{name}": value for index, moments in numbered for name, value in moments.items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for key, value in state.items():
            index, name = key.split(".")
            param = self._in_order[int(index)]
            self._moments.setdefault(param, {})[name] = value.to(param.device, copy=True)

    def scale_lr(self, module: nn.Module, factor: float) -> None:
        """Set the module's learning rate to `factor` times that in the settings. Calls do not compound."""
        own = set(module.parameters())
        for group in self.groups:
            if group.params[0] in own:
                group.lr = group.base_lr * factor
