"""The shortcut scan's CPU time beside pyhighlights on real text, or with no SOURCE, as generated corpora grow."""

import argparse
import json
import subprocess
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks import shortcut_corpora as generated
from pyhighlights_core.audit.shortcuts import ShortcutDetector, check_shortcuts
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.workspace.sources import open_corpus

PEER = """
import json, sys, time
import pandas as pd
from pyhighlights.components.shortcuts import ShortcutDetector
frame = pd.DataFrame(json.load(sys.stdin))
started = time.process_time()
ShortcutDetector(separator=" ", permutations=int(sys.argv[1])).report(frame)
print(time.process_time() - started)
"""
SHAPES: dict[str, Callable[[], Corpus]] = {
    "10,000 short texts": partial(generated.rare_cue, 0, 10_000),
    "100,000 short texts": partial(generated.rare_cue, 0, 100_000),
    "100,000 short texts, 77 classes": partial(generated.unrelated, 0, 100_000, 77),
    "100,000 short texts, 1,000 classes": partial(generated.unrelated, 0, 100_000, 1000),
    "2,000 texts of 2,000 words": partial(generated.unrelated, 0, 2000, words=2000),
    "6,000 texts and 50,000 copies of one": partial(generated.flooded, 0, numbered=False),
    "6,000 texts and 50,000 of one template": partial(generated.flooded, 0),
}


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return sorted(times)[repeats // 2]


def beside_peer(source: str, rows: int, peer_python: str) -> None:
    corpus = open_corpus(source)
    frame = corpus.splits["train"].head(rows)
    given = json.dumps(frame[["tokens", "label"]].to_dict("list"))
    scans: list[tuple[str, int, Callable[[], object]]] = [
        ("ShortcutDetector.report", 30, partial(ShortcutDetector(separator=" ").report, frame)),
        ("check_shortcuts", 99, partial(check_shortcuts, replace(corpus, splits={"train": frame}))),
    ]
    for name, permutations, scan in scans:
        command = [peer_python, "-c", PEER, str(permutations)]
        peer = float(subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout)
        ours = seconds(scan, repeats=15)
        print(
            f"{name}, {permutations} shuffles: {ours:.3f} s, pyhighlights {peer:.1f} s, {peer / ours:.0f}x", flush=True
        )


def growing(million: bool) -> None:
    for name, make in SHAPES.items():
        print(f"{name}: {seconds(partial(check_shortcuts, make())):.2f} s", flush=True)
    if million:
        scan = partial(check_shortcuts, generated.rare_cue(0, 1_000_000))
        print(f"1,000,000 short texts: {seconds(scan):.2f} s", flush=True)
        tracemalloc.start()
        scan()
        print(f"1,000,000 short texts: at most {tracemalloc.get_traced_memory()[1] / 2**30:.2f} GiB allocated")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?")
    parser.add_argument("--rows", type=int, default=4000)
    parser.add_argument("--peer-python", default=".venv-peers/bin/python")
    parser.add_argument("--million", action="store_true", help="add a million rows, and their memory")
    arguments = parser.parse_args()
    if arguments.source:
        beside_peer(arguments.source, arguments.rows, arguments.peer_python)
    else:
        growing(arguments.million)


if __name__ == "__main__":
    main()
