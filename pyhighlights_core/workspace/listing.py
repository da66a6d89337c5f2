"""The stored corpora as their owner sees them: each lineage with its versions, each version with its copies."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.corpus_folder import RECEIPT_FILE
from pyhighlights_core.wording import count
from pyhighlights_core.workspace.source_tables import PROVENANCE_FILE
from pyhighlights_core.workspace.store import CorpusStore
from pyhighlights_core.workspace.version_records import VersionRecord, VersionRecords

_SAVED_FILE = "saved"


class Snapshot(NamedTuple):
    """One stored fingerprint. Of one that cannot be read, only that is known."""

    fingerprint: str
    lineage: str
    content: str
    """The fingerprint of its version as that was read."""
    name: str = ""
    history: str = ""
    sizes: tuple[tuple[str, int], ...] = ()
    classes: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    parent: str = ""
    source_id: str | None = None
    time: float = 0.0
    is_saved: bool = False
    """Whether a person saved it."""

    @property
    def texts(self) -> int:
        return sum(size for _, size in self.sizes)

    @property
    def is_edited(self) -> bool:
        """Whether it is its parent with the edit log, as that once stood."""
        return self.steps[-1:] == ("Edits",)

    @property
    def rank(self) -> int:
        """Its place in a list: 1 if a run may have stored it, 2 without training rows, 3 if unreadable."""
        if "train" not in dict(self.sizes):
            return 2 if self.sizes else 3
        return int(self.steps[-1:] in (("Splitter",), ("ZeroShot",)) and not self.is_saved)


class Version(NamedTuple):
    content: str
    number: int
    time: float
    snapshots: list[Snapshot]
    """Newest first."""
    record: VersionRecord | None

    @property
    def working_copy(self) -> Snapshot:
        """The one that was made last, which stands for what its owner has done."""
        made = (one for one in self.snapshots if one.steps and one.rank < 2 and "ZeroShot" not in one.steps)
        return next(made, self.least_changed)

    @property
    def least_changed(self) -> Snapshot:
        return min(self.snapshots, key=lambda one: len(one.steps))


class Lineage(NamedTuple):
    id: str
    versions: list[Version]
    """Newest first."""

    @property
    def name(self) -> str:
        return self.versions[0].least_changed.name

    @property
    def snapshots(self) -> list[Snapshot]:
        return [snapshot for version in self.versions for snapshot in version.snapshots]

    def version(self, content: str) -> Version | None:
        return next((version for version in self.versions if version.content == content), None)


def lineages(workspace: CorpusStore) -> list[Lineage]:
    """The one that was last added to comes first. A run's own copy does not count, or a new tab would open on it."""
    grouped: dict[str, dict[str, list[Snapshot]]] = defaultdict(lambda: defaultdict(list))
    for fingerprint in workspace.fingerprints():
        is_traced = (workspace.corpus_folder(fingerprint) / PROVENANCE_FILE).exists()
        snapshot = _known_snapshot(workspace.root, fingerprint, (workspace.revision(fingerprint), is_traced))
        if is_traced and not snapshot.source_id:  # Its source was damaged, and may have been mended since.
            snapshot = _snapshot(workspace, fingerprint)
        snapshot = snapshot._replace(is_saved=(workspace.corpus_folder(fingerprint) / _SAVED_FILE).exists())
        grouped[snapshot.lineage][snapshot.content].append(snapshot)
    records = VersionRecords(workspace.root)
    found = [Lineage(lineage, _numbered(records, lineage, versions)) for lineage, versions in grouped.items()]
    return sorted(found, key=lambda lineage: min((one.rank, -one.time) for one in lineage.snapshots))


def mark_saved(workspace: CorpusStore, fingerprint: str) -> str:
    """A split that a person saved may equal the one that a run cuts for itself, but it is theirs to go on with."""
    (workspace.corpus_folder(fingerprint) / _SAVED_FILE).touch()
    return fingerprint


def locate(workspace: CorpusStore, fingerprint: str) -> tuple[Lineage, Version, Snapshot]:
    for lineage in lineages(workspace):
        for version in lineage.versions:
            for snapshot in version.snapshots:
                if snapshot.fingerprint == fingerprint:
                    return lineage, version, snapshot
    raise InputError("This corpus was deleted.", code="corpus-deleted")


@lru_cache(maxsize=20_000)
def _known_snapshot(root: Path, fingerprint: str, revision: object) -> Snapshot:
    """Kept, since a receipt can list a million rows."""
    return _snapshot(CorpusStore(root), fingerprint)


def _snapshot(workspace: CorpusStore, fingerprint: str) -> Snapshot:
    source = workspace.source_record(fingerprint)
    with suppress(InputError, OSError):
        record = workspace.record(fingerprint)
        origin = record.steps[0].parent if record.steps else fingerprint
        content = source.fingerprint if source and source.unit else origin
        # A file with the very content of an edited copy takes that copy's place, under its receipt.
        record = record.model_copy(update={"steps": ()}) if content == fingerprint else record
        return Snapshot(
            fingerprint,
            source.lineage if source else origin,
            content,
            record.name,
            record.history,
            tuple(record.rows.items()),
            record.classes,
            tuple(step.step for step in record.steps),
            record.steps[-1].parent if record.steps else "",
            source.id if source else None,
            (workspace.corpus_folder(fingerprint) / RECEIPT_FILE).stat().st_mtime,
        )
    if source:
        return Snapshot(fingerprint, source.lineage, source.fingerprint, source_id=source.id)
    return Snapshot(fingerprint, fingerprint, fingerprint)


def _numbered(records: VersionRecords, lineage: str, snapshots: dict[str, list[Snapshot]]) -> list[Version]:
    """A version keeps its number when another is deleted. One without a record follows the rest."""
    versions, unnumbered = [], []
    for content, copies in snapshots.items():
        if record := records.record(content, lineage):
            versions.append(Version(content, record.number, record.time, copies, record))
        else:
            unnumbered.append(Version(content, 0, min(one.time for one in copies), copies, None))
    start = max((version.number for version in versions), default=0) + 1
    unnumbered.sort(key=lambda version: version.time)
    versions += (version._replace(number=number) for number, version in enumerate(unnumbered, start))
    return sorted(versions, key=lambda version: -version.number)


def superseded(snapshots: Iterable[Snapshot]) -> set[str]:
    """Among some that come newest first, the edited copies that a later one of the same parent has replaced."""
    latest: dict[str, str] = {}
    edited = (one for one in snapshots if one.is_edited)
    return {one.fingerprint for one in edited if latest.setdefault(one.parent, one.fingerprint) != one.fingerprint}


def titles(found: list[Lineage], needed: Callable[[], Container[str]]) -> dict[str, str]:
    """A line for each fingerprint, no two alike. Of the superseded copies, only those that are `needed`."""
    hidden = superseded(snapshot for lineage in found for snapshot in lineage.snapshots)
    kept = needed() if hidden else ()
    listed = [
        (lineage, version, snapshot)
        for lineage in found
        for version in lineage.versions
        for snapshot in sorted(version.snapshots, key=lambda one: (one.fingerprint in hidden, one.rank))
        if snapshot.fingerprint not in hidden or snapshot.fingerprint in kept
    ]
    lines = {one.fingerprint: _title(lineage, version, one) for lineage, version, one in listed}
    ways: list[Callable[[Snapshot], str]] = [
        lambda one: time.strftime(" · stored %d %b, %H:%M:%S", time.localtime(one.time)),
        lambda one: f" · {one.fingerprint[:6]}",
    ]
    for more in ways:
        uses = Counter(lines.values())
        lines |= {
            one.fingerprint: lines[one.fingerprint] + more(one)
            for *_, one in listed
            if uses[lines[one.fingerprint]] > 1
        }
    return lines


def _title(lineage: Lineage, version: Version, snapshot: Snapshot) -> str:
    if not snapshot.sizes:
        return f"Unreadable corpus · {snapshot.fingerprint}"
    number = [f"version {version.number}"] * (lineage.versions[0].number > 1)
    date = time.strftime("%d %b %Y", time.localtime(version.time)).removeprefix("0")
    return " · ".join([snapshot.name, *number, snapshot.history, count(snapshot.texts, "text"), date])
