"""A model's weights, and a half-trained seed, as safetensors. Nothing here is a pickle."""

import json
from dataclasses import dataclass
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

Weights = dict[str, Tensor]


def weights_of(model: nn.Module) -> Weights:
    """The model's own tensors, not copies. One that two parts share is named once."""
    return {name: weights.detach() for name, weights in model.named_parameters()}


def clone_weights(weights: Weights) -> Weights:
    return {name: tensor.clone() for name, tensor in weights.items()}


def load_weights(model: nn.Module, weights: Weights) -> None:
    for name, tensor in weights_of(model).items():
        tensor.copy_(weights[name].view(tensor.shape))


@dataclass(frozen=True)
class Checkpoint:
    state: dict[str, Any]
    tensors: dict[str, Weights]

    def to_bytes(self) -> bytes:
        flat = {f"{part}/{name}": t.cpu() for part, tensors in self.tensors.items() for name, t in tensors.items()}
        return save({**flat, "state": torch.frombuffer(bytearray(json.dumps(self.state).encode()), dtype=torch.uint8)})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Checkpoint | None":
        """None for one that is empty or cut short, as after a power cut: its seed then starts over."""
        try:
            flat = load(data)
        except SafetensorError:
            return None
        state = json.loads(flat.pop("state").numpy().tobytes())
        tensors: dict[str, Weights] = {}
        for key, tensor in flat.items():
            part, name = key.split("/")
            tensors.setdefault(part, {})[name] = tensor.clone()
        return cls(state, tensors)
