"""One seed, from its materials to its scores. It touches no workspace, so it can run on any machine."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd
import psutil
import torch

from pyhighlights_core.metrics.scores import all_scores
from pyhighlights_core.models.method import Method
from pyhighlights_core.models.methods.genspp import GenSPP
from pyhighlights_core.models.registry import METHODS
from pyhighlights_core.runs.results import Scores
from pyhighlights_core.training import baselines
from pyhighlights_core.training.checkpoint import Checkpoint
from pyhighlights_core.training.collapse import collapse_warnings, guessing_warnings
from pyhighlights_core.training.eval_x import Outsider, eval_x_scores
from pyhighlights_core.training.evolution import Evolution
from pyhighlights_core.training.inference import PREDICTION_COLUMNS, predict
from pyhighlights_core.training.inputs import TrainingInputs
from pyhighlights_core.training.loop import Epoch, Status, Trainer
from pyhighlights_core.training.model_file import model_bytes

_SECONDS_BETWEEN_STATUSES = 0.3
_ALL_THREADS = torch.get_num_threads()


@dataclass(frozen=True)
class Saved:
    checkpoint: bytes
    epoch: Epoch | None
    """None after an epoch of warm-up."""


@dataclass(frozen=True)
class Finished:
    model: bytes
    predictions: pd.DataFrame
    metrics: Scores
    baselines: Scores
    cost: dict[str, float]
    warnings: list[str]


class _Meter:
    """Time and the most memory seen, carried over a stop."""

    def __init__(self, seconds: float = 0.0, peak_memory_mb: float = 0.0) -> None:
        self._began, self._peak = time.perf_counter() - seconds, peak_memory_mb

    def read(self) -> dict[str, float]:
        on_gpu = torch.cuda.max_memory_allocated() if torch.cuda.is_initialized() else 0
        self._peak = max(self._peak, (psutil.Process().memory_info().rss + on_gpu) / 2**20)
        return {"seconds": round(time.perf_counter() - self._began, 2), "peak_memory_mb": round(self._peak, 1)}


def train_seed(
    materials: TrainingInputs, seed: int, stored: bytes | None = None
) -> Iterator[Status | Saved | Finished]:
    """From the start, or from the checkpoint that an earlier call yielded."""
    checkpoint = Checkpoint.from_bytes(stored or b"")
    meter, told = _Meter(**checkpoint.state.pop("cost") if checkpoint else {}), 0.0
    for message in _train_and_score(materials, seed, checkpoint, meter):
        if not isinstance(message, Status):
            yield message
        elif time.monotonic() - told > _SECONDS_BETWEEN_STATUSES:
            told = time.monotonic()
            meter.read()
            yield message


def _train_and_score(
    materials: TrainingInputs, seed: int, checkpoint: Checkpoint | None, meter: _Meter
) -> Iterator[Status | Saved | Finished]:
    settings, classes = materials.settings, materials.corpus.classes
    set_up_torch(materials)
    for _ in materials.warm_up():
        yield Status(0, settings.epochs, "Encoding the texts")
    torch.manual_seed(seed)
    model = materials.parts.build(materials.method).to(materials.device)
    trainer = trainer_for(model, materials, seed)
    if checkpoint:
        trainer.restore(checkpoint)
    status = Status(1, 1, "")
    for event in trainer.run():
        if isinstance(event, Status):
            yield (status := event)
        else:
            reached = trainer.checkpoint()
            yield Saved(replace(reached, state={**reached.state, "cost": meter.read()}).to_bytes(), event)

    frames = {}
    for name, split in materials.splits.items():
        yield Status(status.done, status.done, "Scoring")
        frames[name] = predict(model, split).assign(split=name)
    test = materials.splits["test"]
    metrics = {name: all_scores(frames[name], classes) for name in ("val", "test")}
    metrics["test"] |= baselines.faithfulness(model, test, frames["test"])
    compared = {"random_words": baselines.random_words(model, test, frames["test"], seed)} if settings.baselines else {}
    if settings.eval_x:
        plain = settings.model_copy(update={"supervised": False})
        torch.manual_seed(seed)
        outsider = Outsider(replace(materials.parts, settings=plain)).to(materials.device)
        for _ in trainer_for(outsider, materials, seed).run():
            yield Status(status.done, status.done, "Training EVAL-X's reader")
        metrics["test"] |= eval_x_scores(outsider, test, frames["test"])

    everything = pd.concat(frames.values(), ignore_index=True)
    has_aim = not settings.supervised and METHODS[materials.method].aims_at_sparsity(settings.improved)
    target = settings.sparsity if has_aim else None
    faults = collapse_warnings(everything, classes, target) or guessing_warnings(frames["test"], classes)
    warnings = [*faults, *trainer.warnings, *materials.remarks()]
    stored = everything[["split", "sample_id", *PREDICTION_COLUMNS, *(["links"] if materials.knowledge else [])]]
    yield Finished(model_bytes(model, materials), stored, metrics, compared, meter.read(), warnings)


def trainer_for(model: Method, materials: TrainingInputs, seed: int) -> Trainer | Evolution:
    data = materials.train, materials.val, seed
    return Evolution(model, *data) if isinstance(model, GenSPP) else Trainer(model, *data)


def set_up_torch(materials: TrainingInputs) -> None:
    # A GRU's steps are too small to share out, and threads that wait on a busy core slow it many times over.
    torch.set_num_threads(1 if materials.settings.encoder == "gru" else _ALL_THREADS)
    # Gradients fade to almost nothing along a long text, and a CPU is very slow on such numbers.
    torch.set_flush_denormal(True)
    if materials.device == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
        torch.cuda.reset_peak_memory_stats()
