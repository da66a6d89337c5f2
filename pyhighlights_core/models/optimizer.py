"""Adam over a model's parts, each at a rate of its own."""

import torch
from torch import Tensor, nn

from pyhighlights_core.models.settings import Settings

_LARGEST_GRADIENT = 5.0


class Optimizer:
    """Adam keeps its moments and step count per tensor, so stepping one part alone equals an optimizer of its own."""

    def __init__(self, model: nn.Module, settings: Settings) -> None:
        self._clips = settings.improved
        self.weights = [weights for weights in model.parameters() if weights.requires_grad]
        groups: dict[tuple[str, bool], list[Tensor]] = {}
        for name, weights in model.named_parameters():
            if weights.requires_grad:
                path = name.split(".")
                part = ".".join(path[: 2 if path[1].isdecimal() else 1])
                groups.setdefault((part, "pretrained" in path), []).append(weights)
        rates = {False: settings.learning_rate, True: settings.encoder_learning_rate}
        self.optimizer = torch.optim.Adam(
            [
                {"params": weights, "lr": rates[pretrained], "base_rate": rates[pretrained]}
                for (_, pretrained), weights in groups.items()
            ],
            fused=True,
        )

    def step(self, loss: Tensor, *only: nn.Module) -> Tensor:
        """Lower `loss` by moving the parts named, or all."""
        moved = [w for part in only for w in part.parameters() if w.requires_grad] if only else self.weights
        self.optimizer.zero_grad()
        loss.backward(inputs=moved)
        if self._clips:
            nn.utils.clip_grad_norm_(self.weights, _LARGEST_GRADIENT)
        self.optimizer.step()
        return loss.detach()

    def set_rate(self, part: nn.Module, factor: float) -> None:
        """`factor` times the rate in the settings, whatever it was before."""
        own = set(part.parameters())
        for group in self.optimizer.param_groups:
            if group["params"][0] in own:
                group["lr"] = group["base_rate"] * factor
