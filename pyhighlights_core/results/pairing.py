"""Runs on two corpora that hold the same texts, as before and after corrections."""

import hashlib
import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pyhighlights_core.corpus.corpus import COLUMNS, SUGGESTED, Corpus, labelled
from pyhighlights_core.corpus.matching import match_on
from pyhighlights_core.errors import InputError
from pyhighlights_core.results.entries import Entry, Group
from pyhighlights_core.results.imported.words import align_pieces
from pyhighlights_core.results.predictions import joined_predictions
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import listing, quoted, split_name


def comparable_elsewhere(entry: Entry, entries: Iterable[Entry]) -> list[Entry]:
    """Those on another corpus with the same classes, and the same texts in the split that `entry` is scored on."""
    return [
        other
        for other in entries
        if entry.manifest.corpus
        and other.manifest.corpus not in (None, entry.manifest.corpus)
        and set(other.manifest.classes) == set(entry.manifest.classes)
        and _same_texts(entry.run, other.run, entry.split)
    ]


def before_and_after(group: Group, entries: Iterable[Entry]) -> tuple[Entry, Entry] | None:
    """The two runs that show whether a change to the corpus helped. One of them is in `group`.

    After is the newest run on the last version of the group's corpus, else the group's own newest. Before is a run on
    the nearest version that its corpus was made from, and of those the one that was set up most like it.
    """
    own = max(group.entries, key=lambda entry: entry.manifest.created)
    others = comparable_elsewhere(own, entries)
    if not others:
        return None
    if later := {other.run: other for other in others if own.manifest.corpus in _ancestors(other.run)}:
        after, earlier = later[later_first(*later)[0]], group.entries
    else:
        after, earlier = own, others
    places = {fingerprint: place for place, fingerprint in enumerate(_ancestors(after.run))}

    def similarity(entry: Entry) -> tuple[int, bool, bool, int, float]:
        ours, theirs = after.manifest, entry.manifest
        settings = sum(theirs.settings.get(name) == value for name, value in ours.settings.items())
        place = places.get(entry.run.corpus_fingerprint, -1)
        return place, theirs.kind == ours.kind, theirs.model == ours.model, settings, theirs.created

    before = max(earlier, key=similarity)
    # Of two corpora that were loaded apart, only the runs' age tells which is the later.
    return (before, after) if later_first(after.run, before.run)[0] is after.run else (after, before)


def _ancestors(run: Run) -> tuple[str, ...]:
    """The fingerprints of the corpora that the run's was made from, the original first."""
    try:
        return _parents(run.workspace_root, run.corpus_fingerprint)
    except InputError:
        return ()


@lru_cache(maxsize=2000)
def _parents(root: Path, fingerprint: str) -> tuple[str, ...]:
    """Cached, since a receipt holds every removed text, and a page asks on each drawing."""
    return tuple(step.parent for step in Workspace(root).record(fingerprint).steps)


def _same_texts(first: Run, second: Run, split: str) -> bool:
    paths = (run.workspace_root / "corpora" / run.corpus_fingerprint / f"{split}.parquet" for run in (first, second))
    try:
        return len(set(map(_digest, paths))) == 1
    except (OSError, pa.ArrowException):
        return False


@lru_cache(maxsize=2000)
def _digest(path: Path) -> bytes:
    """Of one column alone, so that a page can look through many corpora. A stored corpus never changes."""
    texts = pq.read_table(path, columns=["text"])["text"].to_pylist()
    return hashlib.sha256(json.dumps(sorted(texts)).encode()).digest()


def paired_predictions(first: Run, second: Run, split: str) -> tuple[list[pd.DataFrame], str]:
    """Both runs' predictions beside the later corpus's labels and gold highlights, and a sentence if there are two."""
    if first.corpus_fingerprint == second.corpus_fingerprint:
        corpus = first.corpus()
        return [joined_predictions(run, corpus, split) for run in (first, second)], ""
    corpora = {run: run.corpus() for run in (first, second)}
    if not _same_texts(first, second, split):
        raise InputError(
            f"{first.id} and {second.id} ran on different corpora, whose {split_name(split)} texts are not the same, "
            "so their scores cannot be compared. Run both on the same one.",
            code="different-texts",
        )
    if lone := sorted(set(first.classes) ^ set(second.classes)):
        raise InputError(
            f"Only one of {first.id} and {second.id} knows {listing(map(quoted, lone))}, so their scores cannot be "
            "compared. Run both on a corpus with the same classes.",
            code="different-classes",
        )
    # One without labels scores nothing.
    later = max((corpora[run] for run in later_first(first, second)), key=lambda one: _has_labels(one, split))
    return [_align_predictions(run, corpus, later, split) for run, corpus in corpora.items()], (
        f"Both runs are scored against the labels and gold highlights of {quoted(later.name)} "
        f"({later.fingerprint[:6]}), so a score may differ from the one in its table."
    )


def later_first(*runs: Run) -> list[Run]:
    """A run on a copy is later than one on its original, whichever was trained last."""
    parents = {parent for run in runs for parent in _ancestors(run)}
    return sorted(runs, key=lambda run: (run.corpus_fingerprint in parents, -run.manifest.created))


def _has_labels(corpus: Corpus, split: str) -> bool:
    return not labelled(corpus.splits[split]).empty


def _keyed(corpus: Corpus, split: str) -> pd.DataFrame:
    start, frame = corpus.provenance.starts[split], corpus.splits[split]
    return frame[["text"]].assign(key=corpus.provenance.keys[start : start + len(frame)])


def _align_predictions(run: Run, own: Corpus, later: Corpus, split: str) -> pd.DataFrame:
    """`later` may order the texts and the classes differently, and cut the texts into other words."""
    rows = joined_predictions(run, own, split)
    # Corpora that were loaded apart share no keys.
    same_rows = match_on(_keyed(later, split), _keyed(own, split), ["key", "text"], ["text"])
    gold = later.splits[split].filter([*COLUMNS, SUGGESTED]).iloc[same_rows[rows["sample_id"]]]
    covered = map(align_pieces, rows["text"], rows["tokens"], gold["tokens"])
    selected = [
        sorted({position for word in words for position in positions[word]})
        for words, positions in zip(rows["selected"], covered, strict=True)
    ]
    classes = {label: later.classes.index(name) for label, name in enumerate(own.classes)}
    predicted = [classes.get(label, label) for label in rows["predicted"]]
    return gold.set_axis(rows.index).assign(seed=rows["seed"], predicted=predicted, selected=selected)
