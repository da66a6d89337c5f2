"""One seed, from its inputs to its scores. It touches no workspace, so it can run on any machine."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd
import psutil
import torch
from threadpoolctl import threadpool_limits

from pyhighlights_core.metrics.scores import all_scores
from pyhighlights_core.models.attention.model import AttentionModel
from pyhighlights_core.models.method import Method, build_model
from pyhighlights_core.models.methods.genspp import GenSPP
from pyhighlights_core.models.registry import METHODS
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.results import Scores
from pyhighlights_core.training import baselines
from pyhighlights_core.training.attention import AttentionTrainer
from pyhighlights_core.training.checkpoint import Checkpoint
from pyhighlights_core.training.collapse import collapse_warnings, guessing_warnings
from pyhighlights_core.training.eval_x import EvalXPredictor, eval_x_scores
from pyhighlights_core.training.evolution import GeneticSearch
from pyhighlights_core.training.inference import PREDICTION_COLUMNS, predict
from pyhighlights_core.training.inputs import TrainingInputs
from pyhighlights_core.training.loop import EpochResult, Status, Trainer
from pyhighlights_core.training.model_file import model_bytes

_SECONDS_BETWEEN_STATUSES = 0.3
_ALL_THREADS = torch.get_num_threads()


@dataclass(frozen=True)
class SavedCheckpoint:
    checkpoint: bytes
    epoch: EpochResult | None
    """None after an epoch of warm-up."""


@dataclass(frozen=True)
class SeedResult:
    model: bytes
    predictions: pd.DataFrame
    metrics: Scores
    baselines: Scores
    cost: dict[str, float]
    warnings: list[Note]


class _CostMeter:
    """Time and the most memory seen, carried over a stop."""

    def __init__(self, seconds: float = 0.0, peak_memory_mb: float = 0.0) -> None:
        self._began, self._peak = time.perf_counter() - seconds, peak_memory_mb

    def read(self) -> dict[str, float]:
        on_gpu = torch.cuda.max_memory_allocated() if torch.cuda.is_initialized() else 0
        self._peak = max(self._peak, (psutil.Process().memory_info().rss + on_gpu) / 2**20)
        return {"seconds": round(time.perf_counter() - self._began, 2), "peak_memory_mb": round(self._peak, 1)}


def train_seed(
    inputs: TrainingInputs, seed: int, stored: bytes | None = None
) -> Iterator[Status | SavedCheckpoint | SeedResult]:
    """From the start, or from the checkpoint that an earlier call yielded."""
    checkpoint = Checkpoint.from_bytes(stored or b"")
    meter, reported_at = _CostMeter(**checkpoint.state.pop("cost") if checkpoint else {}), 0.0
    for message in _train_and_score(inputs, seed, checkpoint, meter):
        if not isinstance(message, Status):
            yield message
        elif time.monotonic() - reported_at > _SECONDS_BETWEEN_STATUSES:
            reported_at = time.monotonic()
            meter.read()
            yield message


def _train_and_score(
    inputs: TrainingInputs, seed: int, checkpoint: Checkpoint | None, meter: _CostMeter
) -> Iterator[Status | SavedCheckpoint | SeedResult]:
    settings, classes = inputs.settings, inputs.corpus.classes
    set_up_torch(inputs)
    for _ in inputs.warm_up():
        yield Status(0, settings.epochs, "Encoding the texts")
    torch.manual_seed(seed)
    model = build_model(inputs.method, inputs.factory).to(inputs.device)
    trainer = trainer_for(model, inputs, seed)
    if checkpoint:
        trainer.restore(checkpoint)
    status = Status(1, 1, "")
    for event in trainer.run():
        if isinstance(event, Status):
            yield (status := event)
        else:
            reached = trainer.checkpoint()
            yield SavedCheckpoint(replace(reached, state={**reached.state, "cost": meter.read()}).to_bytes(), event)

    frames = {}
    for name, split in inputs.splits.items():
        yield Status(status.done, status.done, "Scoring")
        frames[name] = predict(model, split).assign(split=name)
    test = inputs.splits["test"]
    metrics = {name: all_scores(frames[name], classes) for name in ("val", "test")}
    metrics["test"] |= baselines.faithfulness(model, test, frames["test"])
    baseline_scores = (
        {"random_words": baselines.random_words(model, test, frames["test"], seed)} if settings.baselines else {}
    )
    if settings.eval_x:
        plain = settings.model_copy(update={"supervised": False})
        torch.manual_seed(seed)
        eval_x_model = EvalXPredictor(replace(inputs.factory, settings=plain)).to(inputs.device)
        for _ in trainer_for(eval_x_model, inputs, seed).run():
            yield Status(status.done, status.done, "Training EVAL-X's predictor")
        metrics["test"] |= eval_x_scores(eval_x_model, test, frames["test"])

    everything = pd.concat(frames.values(), ignore_index=True)
    has_target = not settings.supervised and METHODS[inputs.method].aims_at_sparsity(settings.improved)
    target = settings.sparsity if has_target else None
    faults = collapse_warnings(everything, classes, target) or guessing_warnings(frames["test"], classes)
    warnings = [*faults, *trainer.warnings, *inputs.warnings()]
    stored = everything[["split", "sample_id", *PREDICTION_COLUMNS, *(["links"] if inputs.knowledge else [])]]
    yield SeedResult(model_bytes(model, inputs), stored, metrics, baseline_scores, meter.read(), warnings)


def trainer_for(model: Method, inputs: TrainingInputs, seed: int) -> Trainer | GeneticSearch:
    data = inputs.train, inputs.val, seed
    if isinstance(model, AttentionModel):
        return AttentionTrainer(model, *data)
    return GeneticSearch(model, *data) if isinstance(model, GenSPP) else Trainer(model, *data)


def set_up_torch(inputs: TrainingInputs) -> None:
    # A GRU's steps are too small to share out, and threads that wait on a busy core slow it many times over.
    torch.set_num_threads(1 if inputs.settings.encoder == "gru" else _ALL_THREADS)
    if inputs.settings.word_encoder:
        # Or the ranker's weights would depend on the number of cores.
        threadpool_limits(1, "blas")
    # Gradients fade to almost nothing along a long text, and a CPU is very slow on such numbers.
    torch.set_flush_denormal(True)
    if inputs.device == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True, warn_only=True)
        torch.cuda.reset_peak_memory_stats()
