"""How often noise is shown a weak slice and a planted one is found, and the linear baseline's memory.

python -m benchmarks.slices
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from pyhighlights_core import Corpus, Workspace, import_predictions
from pyhighlights_core.corpus.corpus import make_frame
from pyhighlights_core.models.linear_baseline import linear_baselines
from pyhighlights_core.results.slices import score_slices, slicing_of

TRIALS, TEXTS, WRONG = 200, 1000, 0.15


def generated(generator: np.random.Generator, texts: int, classes: int) -> pd.DataFrame:
    """Words by Zipf's law and one that gives the class, with 4 regions and 20 authors."""
    labels = np.arange(texts) % classes
    numbers = ([10**6 + label, *generator.zipf(1.2, generator.integers(5, 30)) % 50_000] for label in labels)
    tokens = [["".join(chr(97 + int(digit)) for digit in str(word)) for word in text] for text in numbers]
    own = {name: generator.integers(values, size=texts).astype(str) for name, values in (("region", 4), ("by", 20))}
    other = {name: [f"{name} {value}" for value in values] for name, values in own.items()}
    return make_frame([" ".join(text) for text in tokens], tokens, labels.tolist(), None, other)


def found_weak() -> None:
    generator = np.random.default_rng(0)
    corpus = Corpus("generated", {"test": generated(generator, TEXTS, 2)}, ("a", "b"))
    with tempfile.TemporaryDirectory() as scratch:
        corpus.splits["test"][["text"]].assign(predicted="a").to_csv(file := Path(scratch, "answers.csv"), index=False)
        slicing = slicing_of(import_predictions(file, corpus=corpus, workspace=Workspace(Path(scratch, "workspace"))))
        rows, scan = slicing.rows, slicing.scan(corpus)
        vars(slicing).update(scan=lambda _: scan, leaks=lambda *_: {})
        for column, wrong in ("", WRONG), ("region", 0.3), ("by", 0.5):
            planted, shown = np.zeros(TEXTS, bool), 0
            if column:
                planted = (slicing.own_columns[column] == f"{column} 0").to_numpy()
            for _ in range(TRIALS):
                rows["predicted"] = rows["label"] ^ (generator.random(TEXTS) < np.where(planted, wrong, WRONG))
                weak = score_slices(slicing).query("significant")["value"]
                shown += bool((weak == f"{column} 0").any() if column else len(weak))
            print(f"{planted.sum()} planted texts, {wrong:.0%} wrong: weak in {shown / TRIALS:.1%}", flush=True)


def baseline_memory(classes: int) -> None:
    import resource

    generator = np.random.default_rng(0)
    splits = {"train": generated(generator, 20_000, classes), "test": generated(generator, 4000, classes)}
    corpus, started = Corpus("generated", splits, tuple(map(str, range(classes)))), time.process_time()
    scores = linear_baselines(corpus, splits["test"].assign(selected=[[]] * 4000))["whole_text"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{classes} classes: {peak:.0f} MB, {time.process_time() - started:.0f} s of CPU, F1 {scores['f1']:.2f}")


if __name__ == "__main__":
    if sys.argv[1:]:
        baseline_memory(int(sys.argv[1]))
    else:
        found_weak()
        for size in "20", "500", "2000":
            subprocess.run([sys.executable, "-m", "benchmarks.slices", size], check=True)
