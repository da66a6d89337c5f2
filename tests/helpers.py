import time
from contextlib import contextmanager

import pandas as pd
import pytest

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus, make_frame
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.run import Manifest


def corpus_of(tokenizer="whitespace", group=None, **splits):
    """corpus_of(train=[("good film", "pos"), ("dull", "neg", {"author": "a"})]). A label of None is no label."""
    classes = tuple(sorted({row[1] for rows in splits.values() for row in rows if row[1] is not None}))
    frames = {}
    for name, rows in splits.items():
        texts = [row[0] for row in rows]
        extras = [row[2] if len(row) > 2 else {} for row in rows]
        columns = {column for extra in extras for column in extra} - {"highlights"}
        frames[name] = make_frame(
            texts,
            [tokenize(text, tokenizer) for text in texts],
            [UNLABELLED if row[1] is None else classes.index(row[1]) for row in rows],
            [extra.get("highlights") for extra in extras],
            {column: [extra.get(column, "") for extra in extras] for column in sorted(columns)},
        )
    return Corpus("sample", frames, classes, tokenizer, group)


def stored_run(workspace, corpus, selected=lambda tokens, seed: [0], seeds=(0,), name="fr", predicted=None):
    """A finished run, without training. `selected(tokens, seed)` gives a text's word positions, and
    `predicted(row, seed)` its class, by default the right one."""
    predicted = predicted or (lambda row, seed: max(row.label, 0))
    run = workspace.create_run(
        Manifest(
            name=name,
            created=time.time(),
            corpus=workspace.store(corpus),
            corpus_name=corpus.name,
            classes=corpus.classes,
            model="fr",
            seeds=seeds,
            settings={},
        )
    )
    for seed in seeds:
        rows = [
            {
                "split": split,
                "sample_id": row.sample_id,
                "predicted": predicted(row, seed),
                "confidence": 0.9,
                "selected": (kept := list(selected(row.tokens, seed)) if row.tokens else []),
                "scores": [0.75 if position in kept else 0.25 for position in range(len(row.tokens))],
            }
            for split, frame in corpus.splits.items()
            for row in frame.itertuples()
        ]
        run.store_seed(seed, pd.DataFrame(rows), {"test": {"f1": 1.0}}, {})
    run.log("finished")
    return run


@contextmanager
def refused(code, *facts, option=None):
    """The block raises the InputError `code`. Its message holds `facts`: the user's row, file or value, not wording."""
    with pytest.raises(InputError) as caught:
        yield caught
    assert caught.value.code == code, caught.value
    assert option in (None, caught.value.option), caught.value
    assert [fact for fact in facts if fact not in str(caught.value)] == [], caught.value


def codes(notes):
    return [note.code for note in notes]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.2)
