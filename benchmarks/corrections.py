"""What 0, 100 and 500 corrected training texts do to highlight F1, with gold highlights standing in for an expert's.

python -m benchmarks.corrections TWEETS.csv [--corrections 0 100 500] [--seeds 0 1 2] [--rows N] [--neutral]

TWEETS.csv is the training file of Kaggle's Tweet Sentiment Extraction. Only the test split keeps its gold highlights.
Each seed draws its own texts to correct, and the smaller draw is part of the larger.
"""

import argparse
import dataclasses
import statistics
import tempfile
from pathlib import Path

import pandas as pd

from pyhighlights_core import Corpus, LeakageRemover, ReadOptions, Splitter, Workspace, open_corpus, start_training
from pyhighlights_core.prepare.corrections import Correction, Corrections

METRICS = ("highlight_f1", "f1", "selection_rate")


def tweets(path: Path, rows: int | None, neutral: bool, folder: Path) -> Corpus:
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    table = table if neutral else table[table["sentiment"] != "neutral"]
    (table.sample(rows, random_state=0) if rows else table).to_csv(folder / "tweets.csv", index=False)
    options = ReadOptions(text="text", label="sentiment", highlights="selected_text", group="")
    return Splitter().apply(LeakageRemover().apply(open_corpus(folder / "tweets.csv", options)))


def with_corrections(gold: Corpus, number: int, seed: int) -> Corpus:
    hidden = {name: gold.splits[name].assign(highlights=None) for name in ("train", "val")}
    bare = dataclasses.replace(gold, splits={**gold.splits, **hidden})
    drawn = gold.splits["train"].dropna(subset="highlights").sample(frac=1, random_state=seed).head(number)
    if len(drawn) < number:
        raise SystemExit(f"There are only {len(drawn)} training texts to correct, not {number}.")
    corrections = [
        Correction("train", row.sample_id, "gold", _positions(row.highlights), None, suggested=False)
        for row in drawn.itertuples()
    ]
    return Corrections(corrections, gold.classes).apply(bare) if corrections else bare


def _positions(marks: list[int]) -> tuple[int, ...]:
    return tuple(position for position, mark in enumerate(marks) if mark)


def measure(gold: Corpus, number: int, seeds: list[int], settings: dict[str, str], workspace: Workspace) -> str:
    scores = []
    for seed in seeds:
        changes = {"baselines": False, "supervised": number > 0, **settings}
        run = start_training(with_corrections(gold, number, seed), seeds=[seed], settings=changes, workspace=workspace)
        scores.append(run.wait().metrics()["test"])
    columns = [[score[metric]["mean"] for score in scores] for metric in METRICS]
    each = ", ".join(f"{value:.3f}" for value in columns[0])
    return f"| {number} | {' | '.join(map(_spread, columns))} | {each} |"


def _spread(values: list[float]) -> str:
    return f"{statistics.fmean(values):.3f}" + (f" ± {statistics.stdev(values):.3f}" if len(values) > 1 else "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tweets", type=Path)
    parser.add_argument("--corrections", type=int, nargs="+", default=[0, 100, 500])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--rows", type=int, help="use a sample of this many tweets")
    parser.add_argument("--neutral", action="store_true", help="keep that class, whose highlights are whole tweets")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a training setting")
    arguments = parser.parse_args()
    given = dict(pair.split("=", 1) for pair in arguments.set)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = tweets(arguments.tweets, arguments.rows, arguments.neutral, Path(scratch))
        print(f"Rows: {corpus.sizes}\n")
        print(
            "| Corrections | Highlight F1 | Macro F1 | Words kept | Highlight F1 of each seed |\n|---|---|---|---|---|"
        )
        for corrected in arguments.corrections:
            print(measure(corpus, corrected, arguments.seeds, given, Workspace(scratch)), flush=True)
