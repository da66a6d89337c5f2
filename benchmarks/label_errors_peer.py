"""Run by `label_errors` in the peers' Python: cleanlab on logistic regression, for each task file that is named.

A task holds `labels`, and `vectors` or `texts`. Its answer is written beside it.
"""

import importlib
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

GRID = (0.3, 1, 3, 10, 30, 100, 300)
rank, issues = importlib.import_module("cleanlab.rank"), importlib.import_module("cleanlab.filter")
warnings.simplefilter("ignore")

for path in map(Path, sys.argv[1:]):
    task, started = np.load(path), time.process_time()
    labels = task["labels"]
    if "vectors" in task:
        features = task["vectors"]
    else:
        words = TfidfVectorizer(
            analyzer=str(task["analyzer"]), ngram_range=(1, 2), min_df=2, sublinear_tf=True, dtype=np.float32
        )
        features = words.fit_transform(task["texts"])
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(labels, labels))
    models = [LogisticRegression(warm_start=True, max_iter=200) for _ in folds]
    # C rises until the held-out log loss does, as a user can tune it. The scores of every C are kept, to look back on.
    held_out, losses = [], []
    for c in GRID:
        probabilities = np.zeros((len(labels), labels.max() + 1))
        for model, (train, test) in zip(models, folds, strict=True):
            model.set_params(C=c).fit(features[train], labels[train])
            probabilities[np.ix_(test, model.classes_)] = model.predict_proba(features[test])
        held_out.append(probabilities)
        losses.append(-np.log(probabilities[np.arange(len(labels)), labels] + 1e-12).mean())
        if losses[-1] > min(losses):
            break
    tuned = int(np.argmin(losses))
    np.savez(
        path.with_suffix(".answer.npz"),
        tuned=tuned,
        scores=[rank.get_label_quality_scores(labels, probabilities) for probabilities in held_out],
        flagged=issues.find_label_issues(labels, held_out[tuned], n_jobs=1),
        suggested=held_out[tuned].argmax(axis=1),
        seconds=time.process_time() - started,
    )
