"""Carries the provenance of rows through a step."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.matching import match_on
from pyhighlights_core.corpus.provenance import ABSENT, Provenance
from pyhighlights_core.corpus.receipt import Removal


def tracked(before: Corpus, after: Corpus, rows: np.ndarray | None) -> Corpus:
    """`after`, whose rows are those `rows` of `before`. With None they count as new."""
    source, positions = before.provenance.source, before.provenance.positions
    traced = None if rows is None else Provenance.of(source, positions[rows], after.splits)
    return dataclasses.replace(after, traced=traced)


def surviving_rows(before: Corpus, after: Corpus, removals: Sequence[Removal]) -> np.ndarray | None:
    """For each row of `after`, its row in `before`. None if a user's own step left no way to tell."""
    provenance = before.provenance
    rows = np.delete(np.arange(len(provenance.positions)), _rows(provenance, removals))
    old, new = _texts(before), _texts(after)
    if old["text"].iloc[rows].array.equals(new["text"].array):
        return rows
    # A user's own step need not say what it did: it may have filtered, reordered or rewritten the texts.
    matched = match_on(old, new, ["split", "text"], ["text"])
    if (matched != ABSENT).all():
        return matched
    return rows if len(rows) == len(new) else None


def described(removals: Sequence[Removal], corpus: Corpus) -> tuple[Removal, ...]:
    """With the class and the place of each row, as `corpus` had them."""
    if not removals:
        return ()
    provenance, names = corpus.provenance, dict(enumerate(corpus.classes))
    rows = _rows(provenance, removals)
    labels = np.concatenate([frame["label"].to_numpy() for frame in corpus.splits.values()])[rows].tolist()
    kept = [provenance.starts.get(one.kept_split or "", 0) + (one.kept_sample_id or 0) for one in removals]
    details = zip(labels, provenance.table(rows).to_dict("records"), provenance.table(kept)["id"].tolist(), strict=True)
    return tuple(
        one.model_copy(update={"label": names.get(label), "kept_id": one.kept_split and kept_id, **place})
        for one, (label, place, kept_id) in zip(removals, details, strict=True)
    )


def _rows(provenance: Provenance, removals: Sequence[Removal]) -> np.ndarray:
    return np.array([provenance.starts[one.split] + one.sample_id for one in removals], np.int64)


def _texts(corpus: Corpus) -> pd.DataFrame:
    parts = [frame.reindex(columns=["text"]).assign(split=name) for name, frame in corpus.splits.items()]
    return pd.concat(parts, ignore_index=True)
