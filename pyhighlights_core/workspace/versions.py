"""Storing a corpus that was just read, as a corpus of its own or as the next version of a stored one.

A version's rows take the keys that they had before, so the edit log and all else that goes by key or lineage applies.
"""

import shutil
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.rewriting import without_phrases
from pyhighlights_core.corpus.versions import VersionMatch, cells_of, match_versions
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.building import build_like
from pyhighlights_core.io.opening import reopened
from pyhighlights_core.io.tracing import options_of
from pyhighlights_core.wording import quoted
from pyhighlights_core.workspace.carrying import REPAIRING, SPLITTING, with_carried_split, with_repeated_steps
from pyhighlights_core.workspace.decisions import Decisions
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import EditedView, Skipped, before_edits, with_edits
from pyhighlights_core.workspace.listing import Lineage, Version, lineages, locate
from pyhighlights_core.workspace.outside_edits import changed_back, reverted, taking_back, unlogged_corrections
from pyhighlights_core.workspace.recognition import Destination, known_destination
from pyhighlights_core.workspace.store import CorpusStore, mark_format
from pyhighlights_core.workspace.version_records import VersionRecord, VersionRecords
from pyhighlights_core.workspace.version_tables import TAKEN_BACK, changes_table, not_carried_table

# A row that comes back is looked for in so many older versions, and beyond them only if the log names it.
_RECENT_VERSIONS = 3


class _Earlier(NamedTuple):
    """A stored version, loaded."""

    as_read: Corpus
    working_copy: Corpus
    edited: Corpus
    decisions: Decisions

    @classmethod
    def load(cls, workspace: CorpusStore, version: Version) -> "_Earlier":
        as_read = least = workspace.corpus(version.least_changed.fingerprint)
        if least.fingerprint != version.content:
            as_read = _read_again(least)
        fingerprint = version.working_copy.fingerprint
        working_copy = least if fingerprint == least.fingerprint else workspace.corpus(fingerprint)
        decisions = EditLog.of(workspace, as_read).decisions()
        return cls(as_read, working_copy, with_edits(workspace, working_copy).corpus, decisions)

    def match(self, later: pd.DataFrame, taken: tuple[np.ndarray, np.ndarray] | None = None) -> VersionMatch:
        phrases = [rule.edit.subject for rule in self.decisions.phrases]
        edited = None if self.edited.fingerprint == self.as_read.fingerprint else cells_of(self.edited)
        wording = partial(without_phrases, phrases=phrases) if phrases else None
        return match_versions(cells_of(self.as_read), later, edited, wording, taken)


def rows_since(workspace: CorpusStore, corpus: Corpus, earlier: Version) -> dict[str, int]:
    """The numbers of rows that the user "added", "removed" and "changed". Nothing is stored."""
    return _Earlier.load(workspace, earlier).match(cells_of(corpus)).since


def store_version(workspace: CorpusStore, corpus: Corpus, lineage: str | None) -> str:
    """Store `corpus` as the next version of `lineage`, or with None as a corpus of its own.

    Returns the fingerprint of the copy to go on with: for a next version, the one with all that carried over. Rows
    that are stored already stay in their lineage and make no new version.
    """
    mark_format(workspace.root)
    with workspace.lock():
        place = known_destination(workspace, corpus) or _unknown_destination(workspace, corpus, lineage)
        if place.lineage and lineage not in (None, place.lineage.id):
            raise InputError(
                f"These very rows are stored as {quoted(place.lineage.name)}. Delete that corpus first, and they can "
                "become a version of another.",
                code="already-stored",
            )
        if not place.lineage:
            return workspace.store(_on_its_own(workspace, corpus))
        if earlier := place.earlier(corpus):
            return _store_after(workspace, corpus, place.lineage, earlier, place.is_certain)
        fingerprint = workspace.store(corpus)
        record = VersionRecords(workspace.root).record(fingerprint, place.lineage.id)
        if not (record and record.prepared):
            return fingerprint
        prepared = workspace.corpus(record.prepared if workspace.holds(record.prepared) else fingerprint)
        return workspace.store(with_edits(workspace, prepared).corpus)


def _unknown_destination(workspace: CorpusStore, corpus: Corpus, lineage: str | None) -> Destination:
    stored = lineages(workspace)
    found = next((one for one in stored if one.id == lineage), None)
    if lineage and not found:
        raise InputError("The corpus that this was to be a version of was deleted.", code="corpus-deleted")
    source_id = corpus.provenance.source.id
    # What an interrupted write or deletion left would give it a lineage that nobody chose.
    if all(snapshot.source_id != source_id for one in stored for snapshot in one.snapshots):
        shutil.rmtree(workspace.sources.folder(source_id), ignore_errors=True)
    return Destination(found, False)


def _on_its_own(workspace: CorpusStore, corpus: Corpus) -> Corpus:
    """A lineage is named after its first version, and keeps that name when the version is deleted."""
    source = corpus.provenance.source
    if any(one.id == source.lineage and not one.version(corpus.origin) for one in lineages(workspace)):
        return corpus.with_provenance(replace(corpus.provenance, source=replace(source, lineage=source.id)))
    return corpus


def _store_after(workspace: CorpusStore, corpus: Corpus, lineage: Lineage, version: Version, has_keys: bool) -> str:
    log, working_copy = EditLog(workspace.root, lineage.id), version.working_copy
    if "Corrections" in working_copy.steps:
        corrected = workspace.corpus(working_copy.fingerprint)
        if entries := unlogged_corrections(workspace, corrected, log.decisions()):
            log.append_entries(lambda _: entries)
    earlier, cells, records = _Earlier.load(workspace, version), cells_of(corpus), VersionRecords(workspace.root)
    match = earlier.match(cells)
    if not has_keys:
        older = [one for one in lineage.versions if one.number < version.number]
        corpus = _with_keys(corpus, lineage.id, cells, _earlier_keys(workspace, cells, earlier, match, older))
    was_split = [one.fingerprint for one in version.snapshots if one.rank < 2 and set(one.steps) & set(SPLITTING)]
    split = before_edits(workspace, workspace.corpus(was_split[0]) if was_split else earlier.working_copy)

    # The earlier ones first: a version without a record then shows that loading it was cut short.
    for one in (one for one in lineage.versions if not one.record and one.number <= version.number):
        records.write(one.content, VersionRecord(lineage=lineage.id, number=one.number, time=one.time), {})
    workspace.store(corpus)
    corpus = workspace.identify(corpus)
    taken_back = reverted(earlier.as_read, corpus, earlier.decisions) if earlier.decisions.entries else []
    if edits := [*changed_back(earlier.as_read, corpus, match, earlier.decisions), *map(taking_back, taken_back)]:
        log.append(edits, "")
    prepared, split_notes = with_carried_split(corpus, earlier.as_read, split)
    prepared, step_notes = with_repeated_steps(prepared, earlier.as_read, earlier.working_copy)
    if prepared is not corpus:
        workspace.store(prepared)
    edited = with_edits(workspace, prepared)
    if edited.corpus is not prepared:
        workspace.store(edited.corpus)

    skipped = [*edited.skipped, *(Skipped(entry, TAKEN_BACK) for entry in taken_back)]
    not_carried = not_carried_table(earlier.as_read, corpus, match, earlier.decisions, skipped)
    own = lineage.version(corpus.fingerprint)
    record = VersionRecord(
        lineage=lineage.id,
        number=own.number if own else lineage.versions[0].number + 1,
        time=time.time(),
        earlier=version.number,
        since=match.since,
        not_carried=len(not_carried) + sum(note.severity == "warning" for note in step_notes),
        notes=(*split_notes, *step_notes),
        prepared=prepared.fingerprint,
        baseline=_baseline(workspace, earlier),
    )
    changes = changes_table(earlier.as_read, corpus, match)
    records.write(corpus.fingerprint, record, {"changes": changes, "not-carried": not_carried})
    return edited.corpus.fingerprint


def _earlier_keys(
    workspace: CorpusStore, cells: pd.DataFrame, earlier: _Earlier, match: VersionMatch, older: list[Version]
) -> np.ndarray:
    """For each row of `cells`, the key that it last had, or `ABSENT`."""
    seen = cells_of(earlier.as_read)["key"].to_numpy()
    keys = np.where(match.is_doubtful, ABSENT, np.append(seen, ABSENT)[match.earlier])
    decided = np.array([key for key in earlier.decisions.rows if key is not None], np.int64)
    for age, version in enumerate(older):
        source_id = version.least_changed.source_id
        if not source_id or (keys != ABSENT).all():
            continue
        with suppress(InputError):  # A damaged old version must not keep a new one out.
            absent = np.setdiff1d(workspace.sources.read(source_id).rows["key"], seen)
            if len(absent if age < _RECENT_VERSIONS else np.intersect1d(absent, decided)):
                old = _Earlier.load(workspace, version)
                known = cells_of(old.as_read)["key"].to_numpy()
                found = old.match(cells, taken=(np.isin(known, seen), keys != ABSENT))
                is_back = (found.earlier != ABSENT) & ~found.is_doubtful
                keys[is_back], seen = known[found.earlier[is_back]], np.append(seen, absent)
    return keys


def _with_keys(corpus: Corpus, lineage: str, cells: pd.DataFrame, carried: np.ndarray) -> Corpus:
    provenance, fresh = corpus.provenance, cells["key"].to_numpy()
    while np.isin(fresh[carried == ABSENT], carried).any():
        fresh = fresh + len(fresh)
    source, keys = provenance.source, np.empty(len(provenance.source), np.int64)
    keys[provenance.positions[cells.index]] = np.where(carried == ABSENT, fresh, carried)
    rows = source.rows.assign(key=keys[source.rows["first"].to_numpy()])
    return corpus.with_provenance(replace(provenance, source=replace(source, rows=rows, lineage=lineage)))


def _read_again(copy: Corpus) -> Corpus:
    """A command stores only the copy that it ran on. Without the files, that has to stand for the version."""
    source = copy.provenance.source
    with suppress(InputError), reopened(source) as cells:
        corpus = build_like(copy, cells, options_of(source))
        if corpus.fingerprint == source.fingerprint:
            return corpus.with_provenance(replace(corpus.provenance, source=source))
    return copy


def _baseline(workspace: CorpusStore, earlier: _Earlier) -> str | None:
    """From before any repair, which the later version has not had. The log is applied when it is used."""
    copy = earlier.working_copy
    steps = copy.receipt.steps
    stages = [*(step.parent for step in steps), copy.fingerprint]
    end = next((at for at, step in enumerate(steps) if step.step in REPAIRING), len(steps))
    return next((stage for stage in reversed(stages[: end + 1]) if workspace.holds(stage)), copy.fingerprint)


def baseline_of(workspace: CorpusStore, corpus: Corpus, record: VersionRecord) -> Corpus:
    """The earlier version with the edits that `corpus` has, so that their audits differ only by what the user did."""
    if not (record.baseline and workspace.holds(record.baseline)):
        raise InputError(
            f"Version {record.earlier} was deleted, so there is no telling which findings are new.",
            code="corpus-deleted",
        )
    baseline = before_edits(workspace, workspace.corpus(record.baseline))
    snapshot = locate(workspace, corpus.fingerprint)[2]
    if "Edits" not in snapshot.steps:
        return baseline
    entries = EditLog.of(workspace, corpus).decisions().entries
    # A file's time may be a little behind the clock.
    known = Decisions().followed_by([entry for entry in entries if entry.time <= snapshot.time + 0.05])
    return EditedView(baseline, known).apply().corpus
