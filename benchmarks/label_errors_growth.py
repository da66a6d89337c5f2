"""Time and memory of scoring the labels of a large corpus. One size a process, since peak memory only rises.

python -m benchmarks.label_errors_growth ROWS CLASSES

The texts are generated: 16 words drawn by Zipf's law and 3 that hint at the class. A tenth of the labels is wrong.
"""

import argparse
import resource
import time

import numpy as np

from benchmarks.label_errors import precision_at_k
from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.labels.clusters import near_clusters
from pyhighlights_core.audit.labels.scores import score_labels
from pyhighlights_core.audit.near.check import check_near_duplicates
from pyhighlights_core.corpus.corpus import Corpus, make_frame

_VOCABULARY = 50_000


def generated(rows: int, classes: int) -> tuple[Corpus, np.ndarray]:
    """And whether each label is wrong."""
    random = np.random.default_rng(0)
    words = np.array(["".join(word) for word in random.choice(list("abcdeghiklmnoprstu"), (_VOCABULARY, 6))], object)
    true, is_wrong = random.integers(classes, size=rows), random.random(rows) < 0.1
    hinted = np.where(random.random((rows, 3)) < 0.8, true[:, None], random.integers(classes, size=(rows, 3)))
    cues = 100 + 3 * hinted + random.integers(3, size=(rows, 3))
    tokens = words[np.hstack([cues, (_VOCABULARY ** random.random((rows, 16))).astype(int)])].tolist()
    labels = (true + is_wrong * random.integers(1, classes, rows)) % classes
    frame = make_frame(list(map(" ".join, tokens)), tokens, labels.tolist())
    return Corpus("generated", {"train": frame}, tuple(map(str, range(classes)))), is_wrong


def _peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int)
    parser.add_argument("classes", type=int)
    options = parser.parse_args()
    corpus, is_wrong = generated(options.rows, options.classes)
    # In an audit it has run by now, and the label check uses what it found.
    check_near_duplicates(corpus)
    index, before, started = index_of(corpus), _peak(), time.process_time()
    scored = score_labels(index, clusters=near_clusters(index, corpus))
    print(f"{time.process_time() - started:.1f} s; {_peak():.2f} GiB at most, {before:.2f} before scoring")
    print(f"precision at k {precision_at_k(scored.scores, is_wrong):.3f}; {scored.estimate}")
