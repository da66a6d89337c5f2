"""How long the results table takes to list, and how often the comparison of two runs cries wolf.

python -m benchmarks.results
"""

import tempfile
import time

import numpy as np
import pandas as pd

from pyhighlights_core.results.columns import mean_and_std
from pyhighlights_core.results.comparison import compare_predictions
from pyhighlights_core.results.entries import MAIN_METRICS, by_corpus, read_entries
from pyhighlights_core.results.table import lines
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.store import Workspace

TRIALS, TEXTS = 200, 500
# The standard deviation of a seed's accuracy, beyond what the texts explain.
SEED_LUCK = 0.02


def listing(runs: int) -> float:
    """CPU seconds from the folder to every cell's text, for generated runs of three seeds and 20 metrics."""
    generator, names = np.random.default_rng(0), [*MAIN_METRICS, *(f"f1/{number}" for number in range(14))]
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(scratch)
        about = {"corpus": "0" * 16, "corpus_name": "generated", "classes": (), "model": "fr", "settings": {}}
        for number in range(runs):
            manifest = Manifest.model_validate({"name": f"run {number}", "created": number, "seeds": (0, 1, 2)} | about)
            run = workspace.create_run(manifest)
            for seed in run.seeds:
                scores = dict(zip(names, generator.random(len(names)).tolist(), strict=True))
                run.store_seed(seed, None, {"val": scores, "test": scores}, {"random_words": scores})
        started = time.process_time()
        for line in lines(by_corpus(read_entries(workspace.runs())[0])[0].sections[0]):
            for name in MAIN_METRICS:
                mean_and_std(name, line.values[name])
        return time.process_time() - started


def generated(generator: np.random.Generator, hardness: np.ndarray, seeds: int, accuracy: float) -> pd.DataFrame:
    """A text is hard for every model alike, but for a fifth of them, which each seed finds hard in its own way."""
    texts, frames = len(hardness), []
    labels = np.arange(texts) % 2
    for seed in range(seeds):
        own = np.where(generator.random(texts) < 0.2, generator.random(texts), hardness)
        predicted = labels ^ (own > generator.normal(accuracy, SEED_LUCK))
        frames.append(pd.DataFrame({"seed": seed, "sample_id": range(texts), "label": labels, "predicted": predicted}))
    return pd.concat(frames).assign(selected="")


def called_real(seeds: int, gap: float) -> float:
    generator, found = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        hardness = generator.random(TEXTS)
        first, second = (generated(generator, hardness, seeds, accuracy) for accuracy in (0.8 + gap, 0.8))
        found += compare_predictions(first, second)["differs"][0]
    return found / TRIALS


def comparing(texts: int) -> float:
    generator = np.random.default_rng(0)
    hardness = generator.random(texts)
    first, second = (generated(generator, hardness, 3, 0.8) for _ in range(2))
    started = time.process_time()
    compare_predictions(first, second)
    return time.process_time() - started


if __name__ == "__main__":
    for runs in (50, 500):
        print(f"Listing {runs} runs: {listing(runs):.2f} s")
    for seeds in (1, 2, 3):
        print(
            f"{seeds} seeds: {called_real(seeds, 0):.1%} false alarms, {called_real(seeds, 0.08):.0%} of 8-point gaps"
        )
    for texts in (1_000, 100_000):
        print(f"Comparing on {texts:,} texts: {comparing(texts):.2f} s")
