"""What marking texts buys: highlight F1 on test, by the number of marked training texts, at one share of words.

python -m benchmarks.marked_texts SOURCE [--marked 0 10 30 100 300] [--share 0.2] [--pick random] [--seeds 0 1 2]

SOURCE has gold highlights in training and test. Those of validation, and of all other training texts, are put aside.
Each seed marks other texts. `--pick` may instead take those that the model without marks is least sure of.
"""

import argparse
import statistics
from dataclasses import replace

import numpy as np
import pandas as pd

from pyhighlights_core import Corpus, open_corpus
from pyhighlights_core.training.inputs import TrainingInputs
from pyhighlights_core.training.plan import Plan, plan_training
from pyhighlights_core.training.seed import SeedResult, train_seed

PICKS = ("random", "unsure-answer", "unsure-words")


def with_marks(corpus: Corpus, rows: np.ndarray) -> Corpus:
    train, val, kept = corpus.splits["train"], corpus.splits["val"], set(rows.tolist())
    marks = [gold if row in kept else None for row, gold in enumerate(train["highlights"])]
    splits = {"train": train.assign(highlights=marks), "val": val.assign(highlights=[None] * len(val))}
    return replace(corpus, splits={**corpus.splits, **splits})


def trained(plan: Plan, rows: np.ndarray, share: float, seed: int) -> SeedResult:
    settings = plan.settings({"sparsity": share, "supervised": len(rows) > 0, "baselines": False})
    *_, result = train_seed(TrainingInputs(with_marks(plan.corpus, rows), "fr", settings), seed)
    assert isinstance(result, SeedResult)
    return result


def in_order(pick: str, train: pd.DataFrame, unmarked: SeedResult, seed: int) -> np.ndarray:
    """The training texts that have gold words, the first to mark first."""
    predictions = unmarked.predictions[unmarked.predictions["split"] == "train"]
    sureness = {
        "random": np.random.default_rng(seed).random(len(train)),
        "unsure-answer": predictions["confidence"].to_numpy(),
        "unsure-words": np.array([np.abs(np.subtract(one or [1], 0.5)).mean() for one in predictions["scores"]]),
    }
    order = np.argsort(sureness[pick], kind="stable")
    return order[train["highlights"].notna().to_numpy()[order]]


def measure(options: argparse.Namespace) -> None:
    plan = plan_training(open_corpus(options.source))
    unmarked = {seed: trained(plan, np.arange(0), options.share, seed) for seed in options.seeds}
    print("| Pick | Marked | F1 | Highlight F1 | Words kept |\n|---|---|---|---|---|")
    for pick in options.pick:
        orders = {seed: in_order(pick, plan.corpus.splits["train"], unmarked[seed], seed) for seed in options.seeds}
        for marked in options.marked:
            tests = [
                (trained(plan, order[:marked], options.share, seed) if marked else unmarked[seed]).metrics["test"]
                for seed, order in orders.items()
            ]
            means = (
                statistics.fmean(test[key] or 0 for test in tests) for key in ("f1", "highlight_f1", "selection_rate")
            )
            print("| {} | {} | {:.3f} | {:.3f} | {:.0%} |".format(pick, marked, *means), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--marked", type=int, nargs="+", default=[0, 10, 30, 100, 300])
    parser.add_argument("--share", type=float, default=0.2)
    parser.add_argument("--pick", nargs="+", choices=PICKS, default=["random"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    measure(parser.parse_args())
