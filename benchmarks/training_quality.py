"""What the default settings reach on each corpus once it is repaired, and how long one seed takes.

python -m benchmarks.training_quality SOURCE... [--seeds 0 1 2]
"""

import argparse
import tempfile
import time

from pyhighlights_core import LeakageRemover, Workspace, open_corpus, start_training
from pyhighlights_core.analysis.summary import score_table


def measure(source: str, seeds: list[int], workspace: Workspace) -> None:
    corpus = LeakageRemover().apply(open_corpus(source))
    started = time.perf_counter()
    run = start_training(corpus, seeds=seeds, workspace=workspace).wait()
    print(f"{corpus.name}: {(time.perf_counter() - started) / len(seeds):.0f} s a seed, on the clock")
    print(score_table(run).to_string(index=False), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.sources:
            measure(name, options.seeds, Workspace(folder))
