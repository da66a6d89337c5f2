"""Run by `audit_speed`: one side's audit of one CSV file, after a small one that loads the libraries."""

import hashlib
import importlib
import json
import os
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import pandas as pd


def audit(path: Path) -> Callable[[], str]:
    from pyhighlights_core import audit_corpus, open_corpus

    corpus = open_corpus(str(path))

    def run() -> str:
        found = audit_corpus(corpus)
        scores = getattr(found.label_errors, "scores", None)
        sentences = [finding.sentence for finding in found.findings]
        return hashlib.sha256(repr(sentences).encode() + (b"" if scores is None else scores.tobytes())).hexdigest()

    return run


def datalab(path: Path) -> Callable[[], str]:
    """On tf-idf of words and word pairs, with 5-fold probabilities of logistic regression. It needs dense features."""
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    table, lab_class = pd.read_csv(path), importlib.import_module("cleanlab").Datalab

    def run() -> str:
        features = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit_transform(table["text"])
        model, labels = LogisticRegression(C=10, max_iter=200), pd.factorize(table["label"], sort=True)[0]
        probabilities = cross_val_predict(model, features, labels, cv=5, method="predict_proba", n_jobs=-1)
        lab = lab_class({"label": labels.tolist()}, label_name="label", verbosity=0)
        lab.find_issues(pred_probs=probabilities, features=TruncatedSVD(128, random_state=0).fit_transform(features))
        return str(lab.get_issue_summary())

    return run


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    side, path = sys.argv[1], Path(sys.argv[2])
    if side == "one-core":
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    prepare = datalab if side == "datalab" else audit
    with tempfile.TemporaryDirectory() as scratch:
        pd.read_csv(path, nrows=600).to_csv(small := Path(scratch) / "small.csv", index=False)
        prepare(small)()
    work = prepare(path)
    clock, cpu = time.perf_counter(), time.process_time()
    digest = work()
    clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
    gib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(json.dumps({"seconds": clock, "cpu": cpu, "gib": gib, "digest": digest}))
