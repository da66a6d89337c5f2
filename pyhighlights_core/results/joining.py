"""Predictions for a whole corpus that came before training cut a test split from it."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.metrics.scores import all_scores, class_scores, random_word_scores
from pyhighlights_core.prepare.splitter import Splitter
from pyhighlights_core.results.entries import RANDOM_WORDS, Entry, Values, by_metric
from pyhighlights_core.results.pairing import on_rows_of
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace


def joined(entries: Sequence[Entry]) -> list[Entry]:
    """Such a file is scored on the test texts of the newest trained run, as it would be had it come later.

    Those that joined come last, since a table is named after its first entry.
    """
    files = [entry for entry in entries if entry.manifest.kind == "imported" and entry.manifest.corpus]
    trained = [entry for entry in entries if files and entry.run.capabilities.has_model and entry.split == "test"]
    hosts: dict[str, Entry] = {}
    for entry in sorted(trained, key=lambda one: one.manifest.created):
        with suppress(InputError):
            hosts[_uncut(entry.run.workspace_root, entry.run.corpus_fingerprint)] = entry
    moved = {}
    for entry in files:
        host = hosts.get(entry.run.corpus_fingerprint)
        if host and host.manifest.corpus != entry.manifest.corpus:
            with suppress(InputError):
                if found := _scores(entry.run.folder, host.run.corpus_fingerprint):
                    moved[entry] = dataclasses.replace(entry, scores=found[0], baselines=found[1], joined=host)
    return [*(entry for entry in entries if entry not in moved), *moved.values()]


@lru_cache(maxsize=2000)
def _uncut(root: Path, fingerprint: str) -> str:
    """The corpus that a split made this one from, else this one."""
    last = Workspace(root).record(fingerprint).steps[-1:]
    return last[0].parent if last and last[0].step == Splitter.__name__ else fingerprint


@lru_cache(maxsize=200)
def _scores(folder: Path, fingerprint: str) -> tuple[Values, dict[str, Values]] | None:
    """Scores and baselines on that corpus's test texts, if the run has answered them all. Neither ever changes."""
    run = Run(folder)
    corpus = Workspace(run.workspace_root).corpus(fingerprint)
    seeds = list(on_rows_of(run, run.corpus(), corpus, "test").groupby("seed", sort=False))
    if not seeds or any(len(rows) != corpus.sizes["test"] for _, rows in seeds):
        return None
    has_words = any(rows["scores"].map(len).any() for _, rows in seeds)
    scores = by_metric([(all_scores if has_words else class_scores)(rows, corpus.classes) for _, rows in seeds])
    if not (has_words and corpus.splits["test"]["highlights"].notna().any()):
        return scores, {}
    return scores, {RANDOM_WORDS: by_metric([random_word_scores(rows, int(seed)) for seed, rows in seeds])}
