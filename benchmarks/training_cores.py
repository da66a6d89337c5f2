"""Two seeds on one core and on two, and the wait for a toy run's first epoch beside an earlier commit. Linux only.

Each is a whole `highlights train`, timed by the run's own events from the moment that it was queued.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from pyhighlights_core import Workspace
from pyhighlights_core.runs.run import Run

ROOT = Path(__file__).parents[1]


def train(code: Path, home: Path, cores: set[int], *arguments: str) -> Run:
    printed = subprocess.run(
        [sys.executable, "-m", "pyhighlights_core", "train", *arguments, "--json"],
        cwd=code,
        env=os.environ | {"HIGHLIGHTS_HOME": str(home), "PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": ""},
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        capture_output=True,
        check=True,
    )
    return Workspace(home).run(json.loads(printed.stdout)["run"])


def first_epoch_begins(run: Run) -> float:
    found = (one for one in run.events() if one.get("detail", "").startswith("Epoch"))
    return float(next(found)["time"] - run.manifest.created)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=lambda path: str(Path(path).absolute()), help="The corpus for the two seeds.")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--against", default="976cace")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    both = set(sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as scratch:
        (earlier := Path(scratch, "earlier")).mkdir()
        archive = subprocess.check_output(["git", "archive", arguments.against, "pyhighlights_core"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        waits = {}
        for name, code in (arguments.against, earlier), ("now", ROOT):
            # The first run compiles kernels and fills caches, and is left out.
            runs = [
                train(code, Path(scratch, name), both, "toy", "--set", "epochs=1") for _ in range(arguments.repeats + 1)
            ]
            waits[name] = statistics.median(map(first_epoch_begins, runs[1:]))
            print(f"Before a toy run's first epoch, {name}: {waits[name]:.1f} s", flush=True)
        print(f"Share of the earlier wait: {waits['now'] / waits[arguments.against]:.2f}")

        home, settings = Path(scratch, "now"), [word for one in arguments.set for word in ("--set", one)]
        train(ROOT, home, both, arguments.source, *settings, "--set", "epochs=1")
        one, two = (
            train(ROOT, home, cores, arguments.source, *settings, "--seeds", "0,1") for cores in ({min(both)}, both)
        )
        slow, quick = (run.events()[-1]["time"] - run.manifest.created for run in (one, two))
        same = all(one.stored_predictions(seed).equals(two.stored_predictions(seed)) for seed in (0, 1))
        print(
            f"Two seeds: {slow:.1f} s on one core, {quick:.1f} s on two, {slow / quick:.2f} times. Same results: {same}"
        )


if __name__ == "__main__":
    main()
