"""What row ids add to loading, and what fixing costs, in CPU time and peak memory. The rows are generated.

python -m benchmarks.fixing [--rows 100000,1000000] [--against COMMIT]
"""

import argparse
import multiprocessing
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from benchmarks.loading import peak_megabytes

ROOT = Path(__file__).parents[1]
FOOTER = "Sent from the help desk"
# Runs in either checkout, so it uses only the public name.
_LOAD = """
import re, sys, time, pathlib
from pyhighlights_core import open_corpus
start = time.process_time()
open_corpus(sys.argv[1])
print(time.process_time() - start, re.findall(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[0])
"""


def write_versions(folder: Path, rows: int) -> None:
    """One text in 200 is a copy, and one in 20 has a footer. The second version swaps one row in 100."""
    chance, words = random.Random(0), [f"word{number}" for number in range(20_000)]
    total = rows + rows // 100
    texts = [" ".join(chance.choices(words, k=12)) + f" {FOOTER}" * (number % 20 == 7) for number in range(total)]
    for number in range(200, rows, 200):
        texts[number] = texts[number - 199]
    frame = pd.DataFrame(
        {
            "id": [f"R-{number}" for number in range(total)],
            "text": texts,
            "label": chance.choices(["fair", "unfair"], k=total),
            "split": chance.choices(["train", "test"], [4, 1], k=total),
        }
    )
    frame[:rows].to_csv(folder / "first.csv", index=False)
    frame[-rows:].to_csv(folder / "second.csv", index=False)


def loading(checkouts: dict[str, Path], path: Path, repeats: int) -> dict[str, tuple[float, float]]:
    """The least CPU seconds and megabytes of each checkout, which take turns."""
    costs: dict[str, list[tuple[float, float]]] = {name: [] for name in checkouts}
    for _ in range(repeats):
        for name, checkout in checkouts.items():
            seconds, kilobytes = subprocess.check_output([sys.executable, "-c", _LOAD, path], cwd=checkout).split()
            costs[name].append((float(seconds), int(kilobytes) / 1024))
    return {name: (min(one[0] for one in runs), min(one[1] for one in runs)) for name, runs in costs.items()}


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"  {step:34}{time.process_time() - start:9.2f} s {peak_megabytes():7.0f} MB peak so far", flush=True)


def median_milliseconds(step: Callable[[], object], times: int = 20) -> float:
    """By the clock, since a decision waits for the disk."""
    waits = []
    for _ in range(times):
        start = time.perf_counter()
        step()
        waits.append(time.perf_counter() - start)
    return 1000 * statistics.median(waits)


def fixing(folder: Path) -> None:
    from pyhighlights_core import Workspace, fix_corpus, open_corpus
    from pyhighlights_core.audit.audit import Audit
    from pyhighlights_core.audit.conflicts import check_conflicts
    from pyhighlights_core.audit.leakage import check_leakage
    from pyhighlights_core.fixing.bulk import remove_phrase, write_bulk
    from pyhighlights_core.fixing.draft import Draft
    from pyhighlights_core.fixing.questions import question
    from pyhighlights_core.fixing.worklist import Worklist
    from pyhighlights_core.workspace.edit_log import EditLog
    from pyhighlights_core.workspace.editing import with_edits
    from pyhighlights_core.workspace.versions import store_version

    workspace = Workspace(folder / "workspace")
    with timed("Load, store and open"):
        corpus = workspace.corpus(store_version(workspace, open_corpus(folder / "first.csv"), None))
    audit = Audit(corpus, leakage=check_leakage(corpus), conflicts=check_conflicts(corpus))
    log = EditLog.of(workspace, corpus)
    with timed("List the flagged rows"):
        worklist = Worklist.of(audit, Draft(corpus, corpus))

    def decide() -> None:
        nonlocal worklist
        asked = question(worklist.draft, worklist.item(worklist.next_open() or 0))
        assert asked
        log.append(asked.answers[0].edits(), "benchmark")
        worklist = worklist.followed_by(worklist.draft.followed_by(log.decisions()))
        assert worklist.rows_left

    print(f"  {'One decision, to the next item':34}{median_milliseconds(decide):9.1f} ms")
    with timed("Preview and remove a footer"):
        write_bulk(log, remove_phrase(worklist.draft, FOOTER), "benchmark")
    with timed("Apply the log, to audit again"):
        with_edits(workspace, corpus)
    with timed("Write the user's file and check it"):
        assert fix_corpus(corpus, workspace=workspace).changed
    with timed("Load the next version"):
        store_version(workspace, open_corpus(folder / "second.csv"), log.lineage)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="100000,1000000")
    parser.add_argument("--against", default="976cace", help="A commit from before rows had ids.")
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    for rows in map(int, arguments.rows.split(",")):
        with tempfile.TemporaryDirectory() as name, tempfile.TemporaryDirectory() as earlier:
            archive = subprocess.check_output(["git", "archive", arguments.against, "pyhighlights_core"], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
            write_versions(folder := Path(name), rows)
            costs = loading({"now": ROOT, "then": Path(earlier)}, folder / "first.csv", arguments.repeats)
            (seconds, megabytes), (seconds_then, megabytes_then) = costs.values()
            print(
                f"{rows:,} rows load in {seconds:.2f} s and {megabytes:.0f} MB: x{seconds / seconds_then:.2f} and "
                f"x{megabytes / megabytes_then:.2f} of {arguments.against}",
                flush=True,
            )
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                fresh.submit(fixing, folder).result()


if __name__ == "__main__":
    main()
