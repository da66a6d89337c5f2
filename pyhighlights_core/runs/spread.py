"""Scores over several seeds."""

import math
import statistics
from collections.abc import Sequence
from typing import Any

Scores = dict[str, dict[str, float | None]]
"""Metric values by split, or by baseline. None is a metric that cannot be measured."""


def summarised(seeds: Sequence[Scores]) -> dict[str, Any]:
    """`{part: {metric: {"mean", "std"}}}`. A seed that lacks a metric is left out of it."""
    values: dict[str, dict[str, list[float | None]]] = {}
    for seed in seeds:
        for part, metrics in seed.items():
            for metric, value in metrics.items():
                values.setdefault(part, {}).setdefault(metric, []).append(value)
    return {part: {metric: spread(each) for metric, each in metrics.items()} for part, metrics in values.items()}


def spread(values: Sequence[float | None]) -> dict[str, float | None]:
    """The mean and the sample standard deviation, which one seed leaves undefined."""
    known = [value for value in values if value is not None]
    if len(known) < 2:
        return {"mean": float(known[0]) if known else None, "std": None}
    mean = statistics.fmean(known)
    # Not statistics.stdev, whose exact fractions take half the time of a table of many runs.
    std = math.dist(known, [mean] * len(known)) / math.sqrt(len(known) - 1) if len(set(known)) > 1 else 0.0
    return {"mean": mean, "std": std}
