"""The whole audit by the clock: beside an earlier checkout, on one core, beside cleanlab's Datalab, and at a million.

python -m benchmarks.audit_speed TWEETS BANKING77 --old CHECKOUT [--rows 200000] [--most 1000000]

The large corpora are generated: chains of TWEETS' word pairs, each from the texts of one class, split 80/10/10.
Each measurement has a process of its own. Imports and reading the file are left out on every side.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from pyhighlights_core import open_corpus

ROOT, WORKER = Path(__file__).parents[1], Path(__file__).with_name("audit_speed_worker.py")


def chains(source: str, rows: int) -> pd.DataFrame:
    draw, table = random.Random(0), pd.concat(open_corpus(source).splits.values())
    models = []
    for _, texts in table.groupby("label")["tokens"]:
        words = [word for tokens in texts for word in tokens]
        following: dict[str, list[str]] = {}
        for word, after in zip(words, words[1:] + words[:1], strict=True):
            following.setdefault(word, []).append(after)
        models.append((words, following))

    def chain(label: int) -> str:
        words, following = models[label]
        text = [draw.choice(words)]
        for _ in range(draw.randint(7, 24)):
            text.append(draw.choice(following[text[-1]]))
        return " ".join(text)

    labels = draw.choices(range(len(models)), k=rows)
    splits = draw.choices(["train", "val", "test"], [8, 1, 1], k=rows)
    return pd.DataFrame({"text": list(map(chain, labels)), "label": [f"c{one}" for one in labels], "split": splits})


def measured(side: str, path: Path, root: Path = ROOT, python: str = sys.executable) -> dict[str, Any]:
    free = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    own = {"PYTHONPATH": str(root), "HIGHLIGHTS_HOME": tempfile.mkdtemp(dir=path.parent)}
    command = [python, "-P", str(WORKER), side, str(path)]
    done = subprocess.run(command, env=free | own, stdout=subprocess.PIPE, text=True, check=True)
    found: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return found


def _line(name: str, found: dict[str, Any], beside: dict[str, Any] | None = None) -> None:
    ratio = f"; {found['seconds'] / beside['seconds']:.2f} times ours" if beside else ""
    print(
        f"{name:40} {found['seconds']:6.1f} s, {found['cpu']:6.1f} s of CPU, {found['gib']:.2f} GiB{ratio}", flush=True
    )


def main(options: argparse.Namespace, folder: Path) -> None:
    chains(options.tweets, options.rows).to_csv(path := folder / "texts.csv", index=False)
    _line(f"{options.rows:,} texts", ours := measured("audit", path))
    _line("  on one core", one := measured("one-core", path), ours)
    print(f"  with the same results: {one['digest'] == ours['digest']}")
    if options.old:
        _line("  the earlier checkout", measured("audit", path, options.old.resolve()), ours)

    corpus = open_corpus(options.banking77)
    frames = [frame[["text", "label"]].assign(split=name) for name, frame in corpus.splits.items()]
    pd.concat(frames).to_csv(path, index=False)
    _line("BANKING77", ours := measured("audit", path))
    _line("  Datalab", measured("datalab", path, python=options.peers), ours)

    if options.most:
        # Last, since a process starts from the peak memory of its parent.
        chains(options.tweets, options.most).to_csv(path, index=False)
        _line(f"{options.most:,} texts", measured("audit", path))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tweets")
    parser.add_argument("banking77")
    parser.add_argument("--old", type=Path)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--most", type=int, default=1_000_000, help="0 leaves it out")
    parser.add_argument("--peers", default=".venv-peers/bin/python")
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
