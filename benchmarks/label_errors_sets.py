"""Wrong labels where a text has several: a tenth of the texts lose one, gain one, or have one replaced.

python -m benchmarks.label_errors_sets SOURCE [--rows 10000]
"""

import argparse
import random
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.label_errors import precision_at_k
from pyhighlights_core import open_corpus
from pyhighlights_core.audit.label_errors import check_label_errors
from pyhighlights_core.corpus.corpus import reset_sample_ids
from pyhighlights_core.corpus.label_sets import label_names, labels_in, set_name


def measure(source: str, rows: int) -> None:
    corpus, draw = open_corpus(source), random.Random(0)
    frame, names = reset_sample_ids(corpus.splits["train"].head(rows)), label_names(corpus)

    def spoilt(name: str) -> str:
        own = set(labels_in(name))
        lost, gained = set(draw.sample(sorted(own), min(len(own), 1))), {draw.choice(sorted(set(names) - own))}
        return set_name(draw.choice([one for one in (own - lost, own | gained, own - lost | gained) if one]))

    for share in (0, 0.1):
        is_wrong = np.array([draw.random() < share for _ in range(len(frame))])
        given = [corpus.classes[label] for label in frame["label"]]
        labels, classes = pd.factorize(np.array([spoilt(a) if b else a for a, b in zip(given, is_wrong, strict=True)]))
        splits = {"train": frame.assign(label=labels)}
        errors = check_label_errors(replace(corpus, splits=splits, classes=tuple(classes.tolist()), traced=None))
        print(f"{is_wrong.sum()} spoilt: {len(errors.rows)} flagged, {is_wrong[errors.rows].sum()} of those spoilt.")
        print(
            errors.estimate_sentence, f"Precision at k: {precision_at_k(errors.scores, is_wrong):.3f}" if share else ""
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("--rows", type=int, default=10_000)
    options = parser.parse_args()
    measure(options.source, options.rows)
