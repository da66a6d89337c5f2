"""A run's `results.json`: each seed's scores, and their mean and standard deviation."""

import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, FiniteFloat

from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Note, note_details, stored_notes
from pyhighlights_core.storage import read_json, write_json
from pyhighlights_core.wording import listing


class StoredSeedScores(BaseModel):
    metrics: dict[str, dict[str, FiniteFloat | None]]
    baselines: dict[str, dict[str, FiniteFloat | None]]
    cost: dict[str, FiniteFloat | None] = {}
    warnings: tuple[str, ...] = ()


Scores = dict[str, dict[str, float | None]]
"""Metric values by split, or by baseline. None is a metric that cannot be measured."""


def summarize_seeds(seeds: Sequence[Scores]) -> dict[str, Any]:
    """`{part: {metric: {"mean", "std"}}}`. A seed that lacks a metric is left out of it."""
    values: dict[str, dict[str, list[float | None]]] = {}
    for seed in seeds:
        for part, metrics in seed.items():
            for metric, value in metrics.items():
                values.setdefault(part, {}).setdefault(metric, []).append(value)
    return {
        part: {metric: seed_statistics(each) for metric, each in metrics.items()} for part, metrics in values.items()
    }


def seed_statistics(values: Sequence[float | None]) -> dict[str, float | None]:
    """The mean and the sample standard deviation, which one seed leaves undefined."""
    known = [value for value in values if value is not None]
    if len(known) < 2:
        return {"mean": float(known[0]) if known else None, "std": None}
    mean = statistics.fmean(known)
    # Not statistics.stdev, whose exact fractions take half the time of a table of many runs.
    std = math.dist(known, [mean] * len(known)) / math.sqrt(len(known) - 1) if len(set(known)) > 1 else 0.0
    return {"mean": mean, "std": std}


BySeed = dict[int, dict[str, Any]]
"""Each finished seed's `metrics` and `baselines`, and its `cost` and `warnings` where they were recorded."""


def read_results(path: Path) -> BySeed:
    if not path.exists():
        return {}
    document = read_json(path)
    try:
        return {int(seed): _read_seed(result) for seed, result in document["seeds"].items()}
    except (KeyError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is damaged: it lists no seeds.", code="damaged-file") from error


def _read_seed(result: Any) -> Any:
    """With its warnings as notes. What has another shape is left for `StoredSeedScores` to refuse."""
    if isinstance(result, dict):
        details, texts = result.pop("warning_details", None), result.get("warnings")
        if isinstance(texts, list) and all(isinstance(text, str) for text in texts):
            result["warnings"] = list(stored_notes(texts, details))
    return result


def write_results(path: Path, name: str, seeds: BySeed) -> None:
    stored = {
        seed: result | ({"warning_details": note_details(result["warnings"])} if result.get("warnings") else {})
        for seed, result in seeds.items()
    }
    write_json(path, {"name": name, "seeds": stored})


def cost(seeds: BySeed) -> dict[str, Any]:
    costs = [result.get("cost", {}) for result in seeds.values()]
    return {name: seed_statistics([each.get(name) for each in costs]) for name in ("seconds", "peak_memory_mb")}


def warnings(seeds: BySeed) -> list[Note]:
    """Each once, with its seeds unless all have it."""
    seeds_of: dict[Note, list[int]] = {}
    for seed, result in seeds.items():
        for warning in result.get("warnings", ()):
            seeds_of.setdefault(warning, []).append(seed)
    return [
        note if len(its) == len(seeds) else note.with_text(f"Seed {listing(its, 10)}: {note.text}")
        for note, its in seeds_of.items()
    ]
