"""Run by `near_duplicates` in the peers' Python. Prints the test texts found in training, and the CPU seconds."""

import importlib
import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np

peer, folder = sys.argv[1], Path(sys.argv[2])
train, test = json.loads((folder / "texts.json").read_text())
library = importlib.import_module(peer)
started = time.process_time()

if peer == "datasketch":
    # Character 5-grams work in any script. Two edits in twelve words leave a Jaccard similarity of about 0.6.
    texts = (" ".join(text.lower().split()) for text in train + test)
    sketches = library.MinHash.bulk(
        [{text[i : i + 5].encode() for i in range(max(len(text) - 4, 1))} for text in texts]
    )
    index = library.MinHashLSH(threshold=0.6)
    for place, sketch in enumerate(sketches[: len(train)]):
        index.insert(place, sketch)
    found = [place for place, sketch in enumerate(sketches[len(train) :]) if index.query(sketch)]
else:
    vectors = dict(zip(train + test, np.load(folder / "vectors.npy"), strict=True))
    encoder = SimpleNamespace(encode=lambda texts, **_: np.array([vectors[text] for text in texts]))
    clean = set(library.SemHash.from_records(train, model=encoder).deduplicate(test).selected)
    found = [place for place, text in enumerate(test) if text not in clean]

print(json.dumps([found, time.process_time() - started]))
