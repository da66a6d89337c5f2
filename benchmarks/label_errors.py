"""Wrong labels found, beside cleanlab: labels are flipped in samples of public corpora, and both rank the rows.

python -m benchmarks.label_errors DATA [--encoder sentence-transformers/all-MiniLM-L6-v2] [--keep FOLDER]

DATA holds a folder for each corpus that `label_errors_corpora` names. `--keep` keeps the vectors and every figure.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.label_errors_corpora import NAMES, Sample, load, noisy_labels
from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.labels.findings import harms
from pyhighlights_core.audit.labels.scores import score_labels
from pyhighlights_core.audit.labels.vectors import vectors_cache, vectors_of

PEER = Path(__file__).with_name("label_errors_peer.py")


def precision_at_k(scores: np.ndarray, is_wrong: np.ndarray) -> float:
    return float(is_wrong[np.argsort(scores, kind="stable")[: is_wrong.sum()]].mean()) if is_wrong.any() else np.nan


def f1_scorer(sample: Sample) -> Callable[[np.ndarray], float]:
    """From training labels to the macro F1 on untouched test rows, of a classifier that neither side uses."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import f1_score
    from sklearn.svm import LinearSVC

    analyzer = "char" if sample.tokenizer == "characters" else "word"
    words = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    train, test = words.fit_transform(sample.texts), words.transform(sample.test_texts)

    def f1(labels: np.ndarray) -> float:
        predicted = LinearSVC(tol=0.05, random_state=0).fit(train, labels).predict(test)
        return float(f1_score(sample.test_labels, predicted, average="macro", zero_division=0))

    return f1


def measure(name: str, options: argparse.Namespace, scratch: Path) -> Iterator[dict[str, Any]]:
    sample, cache = load(options.data, name), vectors_cache(options.keep or scratch)
    analyzer = "char" if sample.tokenizer == "characters" else "word"
    inputs: dict[str | None, dict[str, Any]] = {None: {"texts": sample.texts, "analyzer": analyzer}}
    # An English encoder would be no fair peer on Chinese.
    if options.encoder and sample.tokenizer != "characters":
        inputs[options.encoder] = {"vectors": vectors_of(sample.texts, options.encoder, cache)}
    noises = list(noisy_labels(options.data, sample, options.seed))
    tasks = [(encoder, *noise) for encoder in inputs for noise in noises]
    paths = [scratch / f"{name}-{number}.npz" for number in range(len(tasks))]
    for path, (encoder, _, _, labels) in zip(paths, tasks, strict=True):
        np.savez(path, labels=labels, **inputs[encoder])
    with subprocess.Popen([options.peer_python, PEER, *paths]):
        ours, f1 = [], f1_scorer(sample)
        for encoder, _, _, labels in tasks:
            started = time.process_time()
            scored = score_labels(index_of(sample.corpus(labels)), encoder, cache)
            ours.append((scored, time.process_time() - started))
        before = {(kind, rate): f1(labels) for kind, rate, labels in noises}

    for path, (encoder, kind, rate, labels), (scored, seconds) in zip(paths, tasks, ours, strict=True):
        peer, is_wrong = np.load(path.with_suffix(".answer.npz")), labels != sample.labels
        row = {"models": "encoder" if encoder else "no download", "corpus": name, "noise": kind, "rate": rate}
        row |= {"F1 before": before[kind, rate], **(scored.estimate._asdict() if scored.estimate else {})}
        row["warned"] = bool(scored.estimate and harms(scored.estimate))
        row["peer at k, best C"] = max(precision_at_k(scores, is_wrong) for scores in peer["scores"])
        sides = {
            "we": (scored.scores, scored.flagged, scored.suggested, seconds),
            "peer": (
                peer["scores"][peer["tuned"]],
                np.flatnonzero(peer["flagged"]),
                peer["suggested"],
                peer["seconds"],
            ),
        }
        for side, (scores, flagged, suggested, taken) in sides.items():
            accepted, found = labels.copy(), is_wrong[flagged].sum()
            # As "Accept suggested labels" does it.
            taken_over = flagged[scored.is_sure[flagged]] if side == "we" else flagged
            accepted[taken_over] = suggested[taken_over]
            row[f"{side} wrong after"] = (accepted != sample.labels).sum()
            row[f"{side} at k"] = precision_at_k(scores, is_wrong)
            row |= {f"{side} flagged": len(flagged), f"{side} found": found, "wrong": is_wrong.sum()}
            row |= {f"{side} F1": f1(accepted), f"{side} seconds": float(taken)}
        yield row


def _flags(rows: pd.DataFrame) -> pd.Series:
    """Precision and recall over all the rows of several runs, so that an empty list counts too."""
    figures = {}
    for side in ("we", "peer"):
        figures[f"{side} precision"] = rows[f"{side} found"].sum() / max(rows[f"{side} flagged"].sum(), 1)
        figures[f"{side} recall"] = rows[f"{side} found"].sum() / rows["wrong"].sum()
    return pd.Series(figures)


def report(rows: pd.DataFrame) -> None:
    def show(title: str, table: pd.DataFrame) -> None:
        print(f"\n{title}\n{table.round(3).to_string()}")

    at_k, f1, estimate = (
        ["we at k", "peer at k", "peer at k, best C"],
        ["F1 before", "we F1", "peer F1", "wrong", "we wrong after", "peer wrong after"],
        ["share", "low", "high"],
    )
    rows = rows.assign(covered=rows["rate"].between(rows["low"], rows["high"]))
    planted = rows[rows["noise"].isin(["uniform", "similar"])]
    for by in (["models", "corpus"], ["models", "noise", "rate"], ["models"]):
        runs = planted.groupby(by, sort=False)
        means = runs[[*at_k, *f1, *estimate, "covered", "warned", "we seconds", "peer seconds"]].mean()
        show(f"Planted errors, by {' and '.join(by)}", means.join(runs.apply(_flags)))
    behind = planted[planted["we at k"] < planted["peer at k"] - 0.01]
    show(f"Runs behind by over 0.01, of {len(planted)}", behind[["models", "corpus", "noise", "rate", *at_k]])
    clean = rows[rows["noise"] == "none"].set_index(["models", "corpus"])
    show("Nothing planted", clean[["we flagged", "peer flagged", *estimate, *f1]])
    if len(real := rows[rows["noise"] == "outvoted"]):
        runs = real.groupby("models", sort=False)
        show("Outvoted annotators", runs[["rate", *at_k, *estimate, *f1]].mean().join(runs.apply(_flags)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--encoder")
    parser.add_argument("--seed", type=int, default=1, help="Of the noise. The settings were chosen on 0.")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--peer-python", default=".venv-peers/bin/python")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        figures = pd.DataFrame([row for name in options.corpora for row in measure(name, options, Path(scratch))])
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
        figures.to_csv(options.keep / "figures.csv", index=False)
    report(figures)
