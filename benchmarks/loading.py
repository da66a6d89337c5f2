"""What ten times the rows cost to read, in CPU time and peak memory. The rows are generated.

python -m benchmarks.loading [--rows 100000] [--formats csv,jsonl,parquet]
"""

import argparse
import multiprocessing
import random
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from pyhighlights_core.io import read_corpus


def write_sample(path: Path, rows: int) -> None:
    chance = random.Random(0)
    words = [f"word{number}" for number in range(20_000)]
    texts = [" ".join(chance.choices(words, k=12)) for _ in range(rows)]
    frame = pd.DataFrame({"text": texts, "label": chance.choices(["fair", "unfair"], k=rows)})
    if path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, {".csv": "to_csv", ".parquet": "to_parquet", ".xlsx": "to_excel"}[path.suffix])(
            path, index=False
        )


def peak_megabytes() -> float:
    # Linux only. getrusage would report the peak of the parent process too.
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(path: Path) -> tuple[float, float, float]:
    """CPU seconds, megabytes added, and megabytes in all."""
    before, start = peak_megabytes(), time.process_time()
    read_corpus(path)
    return time.process_time() - start, peak_megabytes() - before, peak_megabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--formats", default="csv,jsonl,parquet")
    arguments = parser.parse_args()
    for suffix in arguments.formats.split(","):
        costs = []
        for rows in arguments.rows, 10 * arguments.rows:
            fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            with tempfile.TemporaryDirectory() as folder, fresh:
                path = Path(folder, f"sample.{suffix}")
                write_sample(path, rows)
                seconds, added, peak = fresh.submit(measure, path).result()
            costs.append((seconds, added))
            print(f"{suffix:8}{rows:>10,} rows {seconds:6.1f} s {added:6.0f} MB added {peak:6.0f} MB peak")
        print(f"{suffix:8}time x{costs[1][0] / costs[0][0]:.1f}, memory x{costs[1][1] / costs[0][1]:.1f}")


if __name__ == "__main__":
    main()
