"""Runs on two corpora that hold the same texts, as before and after corrections."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pyhighlights_core.corpus.corpus import COLUMNS, SPLITS, SUGGESTED, UNLABELLED, Corpus, labelled
from pyhighlights_core.corpus.matching import match_on
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.errors import InputError
from pyhighlights_core.results.entries import Entry, Group
from pyhighlights_core.results.imported.words import align_pieces
from pyhighlights_core.results.predictions import joined_predictions
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, listing, quoted, split_name


def comparable_elsewhere(entry: Entry, entries: Iterable[Entry]) -> list[Entry]:
    """Those on another corpus with the same classes, and the same texts in the split that `entry` is scored on."""
    return [
        other
        for other in entries
        if entry.manifest.corpus
        and other.manifest.corpus not in (None, entry.manifest.corpus)
        and set(other.manifest.classes) == set(entry.manifest.classes)
        and _question(other.run) == _question(entry.run)
        and _same_texts(entry.run, other.run, entry.split)
    ]


def rivals(entry: Entry, entries: Sequence[Entry]) -> list[Entry]:
    """The runs that `entry` can be compared with, those of its own table first."""
    others = [
        other for other in entries if other.run.id != entry.run.id and _question(other.run) == _question(entry.run)
    ]
    found = [other for other in others if other.corpus_key == entry.corpus_key]
    found += [other for other in others if other.manifest.corpus == entry.manifest.corpus]
    found += comparable_elsewhere(entry, others)
    found += [other for other in others if other.manifest.corpus and _shares_texts(entry, other)]
    return list(dict.fromkeys(found))


def _question(run: Run) -> str | None:
    """The label that a yes-or-no run is about. All have the same two classes."""
    return (run.manifest.inputs.get("yes_or_no") or {}).get("label")


def _shares_texts(first: Entry, second: Entry) -> bool:
    if (first.run.capabilities.has_model and second.run.capabilities.has_model) or not _classes_fit(
        first.run, second.run
    ):
        return False
    anchor, other = _anchor_first(first, second)
    try:
        ours = _text_hashes(_split_path(anchor.run, anchor.split))
        paths = (path for split in SPLITS if (path := _split_path(other.run, split)).exists())
        return any(np.isin(ours, _text_hashes(path)).any() for path in paths)
    except (OSError, pa.ArrowException):
        return False


def _anchor_first(*entries: Entry) -> list[Entry]:
    """The run whose held-out texts count: a trained one, which has learnt from its others."""
    return sorted(
        entries, key=lambda one: (not one.run.capabilities.has_model, one.mean("f1") is None, one.split != "test")
    )


def _classes_fit(first: Run, second: Run) -> bool:
    """A file knows only the classes that occur in it."""
    ours, theirs = set(first.classes), set(second.classes)
    return ours <= theirs or theirs <= ours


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
    try:
        return _digest(_split_path(first, split)) == _digest(_split_path(second, split))
    except (OSError, pa.ArrowException):
        return False


def _split_path(run: Run, split: str) -> Path:
    return run.workspace_root / "corpora" / run.corpus_fingerprint / f"{split}.parquet"


@lru_cache(maxsize=200)
def _text_hashes(path: Path) -> np.ndarray:
    return np.unique(pd.util.hash_array(pq.read_table(path, columns=["text"])["text"].to_numpy(zero_copy_only=False)))


@lru_cache(maxsize=2000)
def _digest(path: Path) -> bytes:
    """Of one column alone, so that a page can look through many corpora. A stored corpus never changes."""
    texts = pq.read_table(path, columns=["text"])["text"].to_pylist()
    return hashlib.sha256(json.dumps(sorted(texts)).encode()).digest()


def paired_predictions(first: Run, second: Run, split: str) -> tuple[list[pd.DataFrame], str]:
    """Both runs' predictions beside the later corpus's labels and gold highlights, and a sentence if there are two."""
    if _question(first) != _question(second):
        raise InputError(f"{first.id} and {second.id} are about different labels.", code="different-classes")
    corpora = {run: run.corpus() for run in (first, second)}
    anchor, other = _anchor_first(Entry.of(first, split), Entry.of(second, split))
    split, is_alike = anchor.split, set(first.classes) == set(second.classes)
    if first.corpus_fingerprint == second.corpus_fingerprint:
        frames = [joined_predictions(run, corpora[first], split) for run in (first, second)]
        return frames, _sharing_sentence(first, second, frames, split)
    is_same = _same_texts(first, second, split)
    if not other.run.capabilities.has_model and _classes_fit(first, second) and not (is_same and is_alike):
        gold = corpora[anchor.run]
        frames = [on_rows_of(run, corpora[run], gold, split) for run in (first, second)]
        sharing = _sharing_sentence(first, second, frames, split, always=True)
        return frames, f"{sharing} The labels and gold highlights are those of {quoted(gold.name)}."
    if not is_same and (is_alike or other.run.capabilities.has_model):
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
    return [on_rows_of(run, corpus, later, split) for run, corpus in corpora.items()], (
        f"Both runs are scored against the labels and gold highlights of {quoted(later.name)} "
        f"({later.fingerprint[:6]}), so a score may differ from the one in its table."
    )


def _sharing_sentence(first: Run, second: Run, frames: list[pd.DataFrame], split: str, always: bool = False) -> str:
    """Empty if both runs have the same texts. Raises if they have none in common."""
    ours, theirs = (set(frame["sample_id"]) for frame in frames)
    if not ours & theirs:
        raise InputError(
            f"{first.id} and {second.id} have answered no {split_name(split)} text in common, so their scores cannot "
            "be compared. Run both on the same corpus.",
            code="different-texts",
        )
    texts = count(len(ours & theirs), f"{split_name(split)} text")
    sentence = f"The runs are compared on the {texts} that both have, so a score may differ from the one in its table."
    return sentence * (always or ours != theirs)


def later_first(*runs: Run) -> list[Run]:
    """A run on a copy is later than one on its original, whichever was trained last."""
    parents = {parent for run in runs for parent in _ancestors(run)}
    return sorted(runs, key=lambda run: (run.corpus_fingerprint in parents, -run.manifest.created))


def _has_labels(corpus: Corpus, split: str) -> bool:
    return not labelled(corpus.splits[split]).empty


def _keyed(corpus: Corpus, split: str) -> pd.DataFrame:
    start, frame = corpus.provenance.starts[split], corpus.splits[split]
    ids = corpus.provenance.table(start + np.arange(len(frame)))["id"].to_numpy()
    return frame[["sample_id", "text"]].assign(
        split=split, key=corpus.provenance.keys[start : start + len(frame)], id=ids
    )


def on_rows_of(run: Run, own: Corpus, gold: Corpus, split: str) -> pd.DataFrame:
    """The run's answers on those texts of a split of `gold` that it has, in whichever split of its `own` corpus.

    `gold` may order the texts and the classes differently, and cut the texts into other words.
    """
    scored = run.metrics()
    splits = [split] if run.capabilities.has_model else [name for name in reversed(SPLITS) if name in scored]
    rows = pd.concat([joined_predictions(run, own, name) for name in splits], ignore_index=True)
    ours = pd.concat([_keyed(own, name) for name in splits]).merge(rows[["split", "sample_id"]].drop_duplicates())
    # Corpora that were loaded apart share no keys.
    ours["theirs"] = match_on(_keyed(gold, split), ours, ["key", "text"], ["id", "text"], ["text"])
    rows = rows.merge(ours.loc[ours["theirs"] != ABSENT, ["split", "sample_id", "theirs"]])
    texts = gold.splits[split].filter([*COLUMNS, SUGGESTED]).iloc[rows["theirs"]]
    covered = map(align_pieces, rows["text"], rows["tokens"], texts["tokens"])
    selected = [
        sorted({position for word in words for position in positions[word]})
        for words, positions in zip(rows["selected"], covered, strict=True)
    ]
    # A class that `gold` lacks is as good as no answer.
    classes = {label: gold.classes.index(name) for label, name in enumerate(own.classes) if name in gold.classes}
    predicted = [classes.get(label, UNLABELLED) for label in rows["predicted"]]
    answers = texts.set_axis(rows.index).assign(seed=rows["seed"], predicted=predicted, selected=selected)
    return answers.assign(scores=rows["scores"]) if own.tokenizer == gold.tokenizer else answers
