"""Time and memory of the whole default audit as a corpus grows, and where it could go quadratic.

python -m benchmarks.audit_growth SOURCE [--rows 100000 1000000]

The texts are generated: chains of SOURCE's word pairs, one template, or one text.
"""

import argparse
import random
import resource
import time

from benchmarks.near_duplicates import corpus_of
from pyhighlights_core import open_corpus
from pyhighlights_core.audit.audit import Audit


def measure(source: str, sizes: list[int]) -> None:
    draw = random.Random(0)
    words = [word for frame in open_corpus(source).splits.values() for tokens in frame["tokens"] for word in tokens]
    following: dict[str, list[str]] = {}
    for word, after in zip(words, words[1:] + words[:1], strict=True):
        following.setdefault(word, []).append(after)

    def chain() -> str:
        text = [draw.choice(words)]
        for _ in range(draw.randint(7, 24)):
            text.append(draw.choice(following[text[-1]]))
        return " ".join(text)

    def template() -> str:
        name, goods = draw.choices(words, k=2)
        return f"Dear {name}, your order of {goods} has left our store and will be with you in three days"

    cases = [("warm-up", chain, 1_000), ("one text", lambda: "the same text, again and again", 50_000)]
    cases += [("one template", template, 50_000), *(("chain", chain, rows) for rows in sizes)]
    for name, make, rows in cases:
        tenths = {"train": 8, "val": 1, "test": 1}
        audit = Audit(corpus_of(**{split: [make() for _ in range(rows * n // 10)] for split, n in tenths.items()}))
        seconds = {}
        while audit.pending:
            check, started = audit.pending[0], time.process_time()
            audit = audit.run_next_check()
            seconds[check] = time.process_time() - started
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        parts = ", ".join(f"{check} {taken:.1f}" for check, taken in seconds.items())
        print(f"{name:12} {rows:>9,} rows: {sum(seconds.values()):.1f} s, {peak:.2f} GiB at most ({parts})", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    options = parser.parse_args()
    measure(options.source, options.rows)
