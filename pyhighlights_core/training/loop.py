"""Training one seed by gradient descent, in a way that can stop after any epoch and go on later."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pyhighlights_core.errors import InputError
from pyhighlights_core.metrics.scores import Metrics, all_scores
from pyhighlights_core.models.batch import Batch
from pyhighlights_core.models.method import GuidedMethod, Method, Output
from pyhighlights_core.models.optimizer import Optimizer
from pyhighlights_core.notes import Note
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.checkpoint import Checkpoint, Weights, clone_weights, load_weights, weights_of
from pyhighlights_core.training.inference import device_of, predict

# The penalties warm up linearly over this many steps. At full weight from the start, they settle the selection
# before the predictor knows which words are worth keeping.
_PENALTY_WARMUP_STEPS = 100
# The average of the weights reaches back over about one part in this many of the steps so far.
_AVERAGED_PART = 5
# A gain smaller than this keeps the epoch, but does not reset the patience.
MIN_DELTA = 0.002
# About where early stopping comes on real corpora.
_USUAL_EPOCHS = 8
_ANNOTATED_SHARE, _MAX_REPEATS = 0.1, 10


class Status(NamedTuple):
    done: float
    expected: float
    """Both in epochs. Training stops when it stops gaining, so this is an estimate."""
    stage: str


@dataclass(frozen=True)
class EpochResult:
    epoch: int
    train_loss: float
    val_loss: float
    val: Metrics
    best_epoch: int
    """The epoch whose weights are kept so far."""
    epochs_left: int
    """How many more there will be if none brings a gain."""


@dataclass
class _TrainerState:
    """Checkpoints store these fields by name."""

    warmed: int = 0
    epoch: int = 0
    best_epoch: int = 0
    best_error: float = math.inf
    last_gain: int = 0


class Trainer:
    """`run()` yields a `Status` after each step, an `EpochResult` after each, and None after one of warm-up.

    After either of the last two, `checkpoint()` holds all that is needed to go on to the very same end.
    """

    def __init__(self, model: Method, train: EncodedSplit, val: EncodedSplit, seed: int) -> None:
        self.model, self.train, self.val, self.seed = model, train, val, seed
        self.settings = settings = model.settings
        self.optimizer = Optimizer(model, settings)
        self.state = _TrainerState()
        self._live = weights_of(model)
        self._best, self._average = clone_weights(self._live), clone_weights(self._live)
        self._class_weights = class_weights(model, train)
        if settings.supervised and settings.improved and not settings.word_encoder:
            self.train = _oversample_annotated(train)
        self._steps = math.ceil(len(self.train) / settings.batch_size)
        self._warmup_epochs = settings.warmup_epochs if isinstance(model, GuidedMethod) else 0
        self.warnings: list[Note] = []
        self._warmup_steps = min(_PENALTY_WARMUP_STEPS, self._steps * settings.epochs // 3) if settings.improved else 0

    @property
    def epochs_left(self) -> int:
        return min(self.settings.epochs, self.state.last_gain + self.settings.patience) - self.state.epoch

    def run(self) -> Iterator[Status | EpochResult | None]:
        """Train until validation stops improving, and leave the model at its best epoch."""
        while isinstance(self.model, GuidedMethod) and self.state.warmed < self.settings.warmup_epochs:
            yield from self._warm_up(self.model)
        while self.epochs_left:
            yield from self._epoch()
        load_weights(self.model, self._best)

    def _warm_up(self, model: GuidedMethod) -> Iterator[Status | None]:
        state = self.state
        for done, rows in enumerate(self._begin_epoch(), 1):
            self.optimizer.step(model.guide_loss(self._batch(self.train, rows)), model.guide)
            yield self._status(done, f"Warm-up {state.warmed + 1}")
        state.warmed += 1
        if model.keeps_best_guide:
            with torch.no_grad():
                batches = self.val.eval_batches()
                error = sum(model.eval().guide_loss(self._batch(self.val, r)).item() * len(r) for r in batches)
            if error < state.best_error:
                state.best_error, self._best = error, clone_weights(self._live)
            if state.warmed == self.settings.warmup_epochs:
                load_weights(model, self._best)
        self._average = clone_weights(self._live)
        yield None

    def _epoch(self) -> Iterator[Status | EpochResult]:
        state, losses = self.state, []
        first_step = state.epoch * self._steps
        for step, rows in enumerate(self._begin_epoch(), first_step):
            batch = replace(
                self._batch(self.train, rows),
                step=step,
                penalty_scale=min(1, (step + 1) / (self._warmup_steps or 1)),
            )
            losses.append(self.model.train_step(batch, self.optimizer).item())
            self._require_finite(losses[-1])
            if self.settings.improved:
                self._update_average(step)
            yield self._status(len(losses), f"Epoch {state.epoch + 1}")
        state.epoch += 1

        validated = self._average if self.settings.improved else self._live
        val_loss, scores = self._validate(validated)
        self._require_finite(val_loss)
        error = self._monitored_value(scores, val_loss)
        # An epoch that began in the warm-up is kept only until a later one exists.
        early = state.epoch == 1 or first_step < self._warmup_steps
        if early or error < state.best_error - MIN_DELTA:
            state.last_gain = state.epoch
        if early or error < state.best_error:
            state.best_error, state.best_epoch, self._best = error, state.epoch, clone_weights(validated)
        yield EpochResult(state.epoch, float(np.mean(losses)), val_loss, scores, state.best_epoch, self.epochs_left)

    def _status(self, steps: int, stage: str) -> Status:
        state = self.state
        epochs = max(state.epoch + self.epochs_left, min(self.settings.epochs, _USUAL_EPOCHS))
        return Status(state.warmed + state.epoch + steps / self._steps, self._warmup_epochs + epochs, stage)

    def _begin_epoch(self) -> list[np.ndarray]:
        # Seeded afresh for each epoch, so a resumed run draws what an unbroken one would.
        generator = np.random.default_rng([self.seed, self.state.warmed, self.state.epoch])
        torch.manual_seed(generator.integers(2**63))
        self.model.train()
        return self.train.training_batches(self.settings.batch_size, generator)

    def _batch(self, split: EncodedSplit, rows: np.ndarray) -> Batch:
        device = device_of(self.model)
        return Batch(
            split.padded_ids(rows).to(device),
            torch.from_numpy(split.labels[rows]).to(device),
            self.settings,
            gold=split.padded_gold(rows).to(device) if self.settings.supervised else None,
            links=torch.from_numpy(split.links[rows]).to(device) if split.entries else None,
            class_weights=self._class_weights,
            step=self.state.epoch * self._steps,
        )

    def _update_average(self, step: int) -> None:
        """A moving average of the weights (Polyak averaging) generalises better than the last step's."""
        share = _AVERAGED_PART / (step + _AVERAGED_PART)
        for name, average in self._average.items():
            average.lerp_(self._live[name], share)

    def _validate(self, weights: Weights) -> tuple[float, Metrics]:
        total = 0.0

        def add_loss(rows: np.ndarray, output: Output) -> None:
            nonlocal total
            total += self.model.loss(output, self._batch(self.val, rows)).item() * len(rows)

        latest = clone_weights(self._live)
        load_weights(self.model, weights)
        predictions = predict(self.model, self.val, add_loss)
        load_weights(self.model, latest)
        return total / len(self.val), curve_scores(predictions)

    def _monitored_value(self, scores: Metrics, loss: float) -> float:
        """What early stopping minimises. Gold highlights play a part only if the selector is taught them."""
        if not self.settings.improved:
            return loss
        # The loss alone favours early, unsure epochs; F1 alone would accept a selector that keeps all or nothing.
        selection_error = abs((scores["selection_rate"] or 0.0) - self.settings.sparsity)
        if self.settings.supervised and scores["highlight_f1"] is not None:
            selection_error = 1 - scores["highlight_f1"]
        return 1 - (scores["f1"] or 0.0) + 0.5 * selection_error + 0.05 * loss

    def _require_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            epoch = self.state.epoch + 1
            raise InputError(
                f"The loss diverged by epoch {epoch}. Train again with a lower learning rate.", code="loss-diverged"
            )

    def checkpoint(self) -> Checkpoint:
        adam = self.optimizer.state()
        tensors = {"live": self._live, "best": self._best, "average": self._average, "adam": adam}
        return Checkpoint(asdict(self.state), tensors)

    def restore(self, checkpoint: Checkpoint) -> None:
        self.state = _TrainerState(**checkpoint.state)
        load_weights(self.model, checkpoint.tensors["live"])
        self._best = checkpoint.tensors["best"]
        self._average = {name: w.to(device_of(self.model)) for name, w in checkpoint.tensors["average"].items()}
        self.optimizer.restore(checkpoint.tensors.get("adam", {}))


def curve_scores(predictions: pd.DataFrame) -> Metrics:
    scores = all_scores(predictions)
    return {name: scores[name] for name in ("f1", "accuracy", "highlight_f1", "selection_rate")}


def _oversample_annotated(train: EncodedSplit) -> EncodedSplit:
    """A few annotated texts among many would otherwise reach the selector once in dozens of steps."""
    annotated = np.flatnonzero(train.frame["highlights"].notna())
    repeats = min(_MAX_REPEATS, int(_ANNOTATED_SHARE * len(train) / max(1, len(annotated))))
    return train.subset(np.concatenate([np.arange(len(train)), np.tile(annotated, repeats)]))


def class_weights(model: Method, train: EncodedSplit) -> Tensor | None:
    """The square root of inverse frequency: in full, it causes many false positives on a rare class."""
    if not model.settings.class_weights:
        return None
    counts = np.bincount(train.labels, minlength=model.classes).clip(min=1)
    return torch.tensor(np.sqrt(len(train) / (len(counts) * counts)), dtype=torch.float32, device=device_of(model))
