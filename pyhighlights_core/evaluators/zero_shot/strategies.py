"""From class scores to chosen classes, and how well those match the labels."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import quoted

METRICS = ["precision", "recall", "f1", "accuracy"]
COUNTS = ["tp", "fp", "fn", "tn"]
PRESET_STRATEGIES = (
    "argmax",
    *(f"threshold:{at}" for at in (0.05, 0.25, 0.5, 0.75)),
    *(f"topk:{k}" for k in (3, 5, 7, 9)),
)


@dataclass(frozen=True)
class Strategy:
    kind: str
    value: float = 1

    @classmethod
    def parse(cls, typed: str) -> "Strategy":
        kind, colon, value = typed.lower().partition(":")
        kind = kind.strip().replace("-", "")
        with suppress(ValueError):
            if kind == "argmax" and not colon:
                return cls(kind)
            if kind == "threshold" and 0 <= float(value) <= 1:
                return cls(kind, float(value))
            if kind == "topk" and 1 <= int(value) < 10**9:
                return cls(kind, int(value))
        raise InputError(
            f"{quoted(typed)} is not a strategy.",
            Hint(
                "Write argmax, a threshold from 0 to 1 as in threshold:0.5, "
                "or a number of classes from 1 up as in topk:3.",
                "strategy",
            ),
            code="invalid-option",
        )

    def __str__(self) -> str:
        return self.kind if self.kind == "argmax" else f"{self.kind}:{self.value:.15g}"

    @property
    def in_words(self) -> str:
        if self.kind == "threshold":
            return f"every class above {self.value:g}"
        return "the best class" if self.value == 1 else f"the {self.value} best classes"

    def choose(self, scores: np.ndarray) -> np.ndarray:
        """Texts × classes, true where the text gets the class. Of equal scores, the earlier class wins."""
        if self.kind == "threshold":
            return scores > self.value
        return np.argsort(-scores, axis=1, kind="stable").argsort(axis=1) < self.value


def parse_strategies(typed: str | Iterable[str]) -> list[Strategy]:
    return list(dict.fromkeys(map(Strategy.parse, [typed] if isinstance(typed, str) else typed))) or [
        Strategy("argmax")
    ]


@dataclass(frozen=True)
class GroundTruth:
    """What the labels say of each text and class."""

    true: np.ndarray
    """Texts × classes: whether the text belongs to the class."""
    tested: np.ndarray
    """Texts × classes: whether its row says so, either way."""
    named: np.ndarray
    """The one class that its row names, or -1."""
    form: Literal["one label", "several labels", "true or false"]

    @classmethod
    def of_named(cls, named: np.ndarray, classes: int, holds: np.ndarray | None = None) -> "GroundTruth":
        """A label rules out the other classes. With `holds`, a row says only whether the class that it names does."""
        is_named = named[:, None] == np.arange(classes)
        if holds is None:
            return cls(is_named, np.broadcast_to(named[:, None] >= 0, is_named.shape), named, "one label")
        return cls(is_named & holds[:, None], is_named, named, "true or false")

    @property
    def holds(self) -> np.ndarray:
        """Whether each text belongs to any class."""
        return np.asarray(self.true.any(axis=1))


def classification_metrics(chosen: np.ndarray, truth: GroundTruth, classes: Sequence[str]) -> pd.DataFrame:
    """One row per class, then the micro and the macro average. `level` says which; NaN cannot be measured."""
    true, tested = truth.true, truth.tested
    cells = (chosen & true, chosen & ~true, ~chosen & true, ~chosen & ~true)
    counts = pd.DataFrame({name: (cell & tested).sum(axis=0) for name, cell in zip(COUNTS, cells, strict=True)})
    by_class, micro = _metrics_from_counts(counts), _metrics_from_counts(counts.sum().to_frame().T)
    # One verdict a row. Pooling every cell of an ordinary corpus would reward a model for having many classes.
    judged = true if truth.form == "one label" else tested
    micro["accuracy"] = pd.Series(((chosen == true) | ~judged).all(axis=1)[judged.any(axis=1)], dtype=float).mean()
    macro = by_class[METRICS].mean().to_frame().T
    table = pd.concat([by_class, micro, macro], ignore_index=True).astype(dict.fromkeys(COUNTS, "Int64"))
    table.insert(0, "class", [*classes, "", ""])
    table.insert(0, "level", ["class"] * len(classes) + ["micro", "macro"])
    return table


def _metrics_from_counts(counts: pd.DataFrame) -> pd.DataFrame:
    tp, fp, fn, tn = (counts[name] for name in COUNTS)
    ratios = pd.DataFrame({"precision": tp / (tp + fp), "recall": tp / (tp + fn), "f1": 2 * tp / (2 * tp + fp + fn)})
    # As for trained models: a class that is neither a label nor a choice has no score, and any other 0/0 is 0.
    ratios = ratios.fillna(0).where(tp + fp + fn > 0, axis=0)
    return ratios.assign(accuracy=(tp + tn) / (tp + fp + fn + tn)).join(counts)
