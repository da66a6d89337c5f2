"""Adam with one parameter group for each submodule, and gradient clipping."""

import torch
from torch import Tensor, nn

from pyhighlights_core.models.settings import Settings

_MAX_GRAD_NORM = 5.0


class Optimizer:
    """Adam keeps its moments and step count per tensor, so stepping one module equals an optimizer of its own."""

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
        self.adam = torch.optim.Adam(
            [
                {"params": params, "lr": rates[pretrained], "base_lr": rates[pretrained]}
                for (_, pretrained), params in groups.items()
            ],
            fused=True,
        )

    def step(self, loss: Tensor, *only: nn.Module) -> Tensor:
        """Backpropagate `loss` and update the modules in `only`, or all."""
        updated = [w for module in only for w in module.parameters() if w.requires_grad] if only else self.params
        self.adam.zero_grad()
        loss.backward(inputs=updated)
        if self._clips:
            nn.utils.clip_grad_norm_(self.params, _MAX_GRAD_NORM)
        self.adam.step()
        return loss.detach()

    def scale_lr(self, module: nn.Module, factor: float) -> None:
        """Set the module's learning rate to `factor` times that in the settings. Calls do not compound."""
        own = set(module.parameters())
        for group in self.adam.param_groups:
            if group["params"][0] in own:
                group["lr"] = group["base_lr"] * factor
