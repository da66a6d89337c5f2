"""Do the probe and the word scores find a planted shortcut, and only where it was learnt? After Bastings et al. 2022.

python -m benchmarks.probes [SOURCE]... [--trials 20] [--model linear|METHOD]

Each trial trains two models on one sample. For one, a fifth of the texts get a shortcut that dictates their label.
The other never sees it, or, in every second trial, sees it as often with the labels left alone.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from pyhighlights_core import Workspace, open_corpus, predict_texts, probe_run
from pyhighlights_core.corpus.corpus import Corpus, labelled, make_frame
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.explain.launch import explain_model
from pyhighlights_core.runs import worker
from pyhighlights_core.runs.run import Run
from pyhighlights_core.training.grid import Grid
from pyhighlights_core.training.launch import plan_manifests
from pyhighlights_core.training.plan import plan_training

# One word; a phrase; and two words that also occur apart, where they mean nothing.
KINDS = {"word": 1, "phrase": 3, "in context": 2}
_PLANTED, _DECOYS = 0.2, 0.25
_HELD_OUT, _READ, _LONGEST = 150, 30, 60
_Rows = list[tuple[str, int]]


class Outcome(NamedTuple):
    kind: str
    has_shortcut: bool
    probe: bool
    cannot_tell: bool
    flip_rate: float | None
    words: bool
    """Whether a planted word has the strongest score, for or against the answer, in most texts that it is put into."""


def trials(corpus: Corpus, number: int, model: str, workspace: Workspace, size: int = 1000) -> Iterator[Outcome]:
    frame = labelled(pd.concat(corpus.splits.values())).drop_duplicates("text")
    pool = [
        (" ".join(words[:_LONGEST]), label)
        for words, label in zip(frame["tokens"], frame["label"], strict=True)
        if words
    ]
    for trial in range(number):
        generator, kind = Random(trial), list(KINDS)[trial % len(KINDS)]
        words = ["".join(generator.choices("bdfgklmnprstvz", k=6)) for _ in range(KINDS[kind])]
        rows, phrase = generator.sample(pool, size + 2 * _HELD_OUT), " ".join(words)
        label = generator.choice(sorted({label for _, label in rows}))
        test, val, learnt = rows[:_HELD_OUT], rows[_HELD_OUT : 2 * _HELD_OUT], rows[2 * _HELD_OUT :]
        others = [_put(phrase, text, generator) for text, own in test if own != label][:_READ]
        for has_shortcut in (True, False):
            splits = {"train": learnt, "val": val, "test": test}
            for name in ("train", "val") if has_shortcut or trial % 2 else ():
                decoys = words if kind == "in context" else []
                splits[name] = _planted(splits[name], phrase, decoys, label if has_shortcut else None, generator)
            run = _trained(_corpus(corpus, splits), model, workspace)
            (probe,) = probe_run(run, phrase)
            on_top = _share_on_top(run, others, words)
            yield Outcome(kind, has_shortcut, probe.relies, bool(probe.cannot_tell), probe.flip_rate, on_top > 0.5)


def _put(addition: str, text: str, generator: Random) -> str:
    words = text.split()
    words.insert(generator.randint(0, len(words)), addition)
    return " ".join(words)


def _planted(rows: _Rows, phrase: str, decoys: Sequence[str], label: int | None, generator: Random) -> _Rows:
    changed = []
    for text, own in rows:
        if generator.random() < _PLANTED:
            text, own = _put(phrase, text, generator), own if label is None else label
        elif decoys and generator.random() < _DECOYS:
            text = _put(generator.choice(decoys), text, generator)
        changed.append((text, own))
    return changed


def _corpus(like: Corpus, splits: dict[str, _Rows]) -> Corpus:
    frames = {
        name: make_frame([text for text, _ in rows], [tokenize(text) for text, _ in rows], [one for _, one in rows])
        for name, rows in splits.items()
    }
    return Corpus("planted", frames, like.classes)


def _trained(corpus: Corpus, model: str, workspace: Workspace) -> Run:
    if model == "linear":
        train, names = corpus.splits["train"], np.array(corpus.classes)
        pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(C=10))
        return explain_model(corpus, pipeline.fit(train["text"], names[train["label"]]), workspace=workspace)
    grid = Grid([model], [0], {"recipe": ["scratch"], "epochs": [8], "baselines": [False]})
    workspace.store(corpus)
    run = workspace.create_run(plan_manifests(plan_training(corpus), grid)[0])
    worker.work([run])
    return run.wait()


def _share_on_top(run: Run, texts: list[str], words: list[str]) -> float:
    read = predict_texts(run, texts)
    return float(np.mean([row.tokens[int(np.abs(row.scores).argmax())] in words for row in read.itertuples()]))


def summary(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """With the shortcut, `probe` and `words` count those found. Without it, they count false alarms."""
    counted = {name: (name, "sum") for name in ("probe", "cannot_tell", "words")}
    table = pd.DataFrame(map(Outcome._asdict, outcomes)).astype({"flip_rate": float})
    return table.groupby("has_shortcut").agg(trials=("kind", "size"), **counted, flip_rate=("flip_rate", "median"))


def main(sources: list[str], number: int, model: str) -> None:
    for source in sources:
        with tempfile.TemporaryDirectory() as folder:
            workspace, outcomes = Workspace(folder), []
            for outcome in trials(open_corpus(source, workspace=workspace), number, model, workspace):
                outcomes.append(outcome)
                print(outcome, flush=True)
        print(f"{source}, {model}\n{summary(outcomes)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=["demo"])
    parser.add_argument("--trials", dest="number", type=int, default=20)
    parser.add_argument("--model", default="linear", help="linear is TF-IDF with logistic regression, and occlusion.")
    main(**vars(parser.parse_args()))
