"""Finished runs with true scores, without training."""

import numpy as np

from pyhighlights_core.metrics.scores import all_scores
from pyhighlights_core.prepare.corrections import Correction, Corrections
from pyhighlights_core.results.predictions import read_predictions
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import read_json, write_json
from tests.helpers import corpus_of, stored_run

COST = {"seconds": 71.19, "peak_memory_mb": 737.4}


def reviews(texts=20):
    """Generated. The third word gives the class, and is the gold highlight."""
    rows = [
        (f"room {number} {word} and then some", label, {"highlights": [0, 0, 1, 0, 0, 0]})
        for number in range(texts)
        for word, label in [[("lovely", "pos"), ("filthy", "neg")][number % 2]]
    ]
    return corpus_of(train=[("good stay", "pos"), ("bad stay", "neg")], test=rows)


def corrected(corpus, text=0):
    """That test text gets the other label, and text 1 its first word as a suggested highlight."""
    changes = [Correction("test", text, "a", None, "neg", False), Correction("test", 1, "a", (0,), None, True)]
    return Corrections(changes, corpus.classes).apply(corpus)


def scored_run(workspace, corpus, baselines=None, manifest=None, **arguments):
    """`stored_run`, with its test scores worked out. `manifest` changes fields of its manifest."""
    run = stored_run(workspace, corpus, **arguments)
    for seed, rows in read_predictions(run).groupby("seed"):
        run.store_seed(seed, None, {"test": all_scores(rows, corpus.classes)}, baselines or {})
    write_json(run.folder / "manifest.json", read_json(run.folder / "manifest.json") | (manifest or {}))
    return Run(run.folder)


def flawed_run(workspace, name="flawed"):
    """One that earns every remark of the table."""
    manifest = {"seeds": [0, 1], "leak_warning": "3 test texts are in training."}
    run = scored_run(workspace, reviews(), manifest=manifest, name=name)
    baselines = {"random_words": {"highlight_f1": 0.2}}
    run.store_seed(0, None, run.seed_results()[0]["metrics"], baselines, COST, ["It keeps the first word."])
    return run


def wrong_on(*sample_ids):
    return lambda row, seed: 1 - row.label if row.sample_id in sample_ids else row.label


def tickets(texts=600):
    """Generated, with columns of three kinds. Nothing but the first word goes with the class."""
    generator = np.random.default_rng(1)

    def row(number):
        words = [
            ["awful", "great"][number % 2],
            *(f"w{n}" for n in generator.integers(60, size=generator.integers(4, 12))),
        ]
        region = str(generator.choice(["north", "south", "east", "west"]))
        own = {"region": region, "age": str(generator.integers(20, 80)), "day": f"{number % 28 + 1:02}.03.2024"}
        return " ".join(words), ["neg", "pos"][number % 2], own | {"ticket id": f"T-{number}"}

    return corpus_of(train=list(map(row, range(20))), test=list(map(row, range(20, 20 + texts))))


def failing(is_hard):
    """Wrong on 60% of the hard texts, and on 5% of the others."""
    generator = np.random.default_rng(2)
    return lambda row, seed: row.label ^ int(generator.random() < (0.6 if is_hard(row) else 0.05))
