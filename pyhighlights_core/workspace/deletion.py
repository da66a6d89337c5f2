"""Renaming a corpus, and taking it or a part of it out of the workspace."""

from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

from pyhighlights_core.audit.labels.vectors import vectors_cache
from pyhighlights_core.errors import InputError
from pyhighlights_core.storage import retry_while_locked, scratch_folder
from pyhighlights_core.wording import count, listing, quoted
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.listing import Lineage, Snapshot, locate, superseded
from pyhighlights_core.workspace.shortcut_judgements import erase_judgements
from pyhighlights_core.workspace.store import CorpusStore
from pyhighlights_core.workspace.version_records import VersionRecords

Scope = Literal["corpus", "version", "copy"]
LONGEST_NAME = 200


def rename_corpus(workspace: CorpusStore, fingerprint: str, name: str) -> None:
    """With all its versions and copies. Runs keep the name that it had when they began."""
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"A corpus needs a name of 1 to {LONGEST_NAME} characters.", code="invalid-name")
    locate(workspace, fingerprint)
    with workspace.lock():
        for snapshot in locate(workspace, fingerprint)[0].snapshots:
            if snapshot.sizes and snapshot.name != name:
                workspace.rename(snapshot.fingerprint, name)


class Deletion(NamedTuple):
    """What would go, as the workspace stood when this was worked out."""

    lineage: Lineage
    fingerprints: frozenset[str]

    @classmethod
    def of(cls, workspace: CorpusStore, fingerprint: str, scope: Scope) -> "Deletion":
        """A copy takes its edited copies, which could not undo a removal without it. An original takes its version."""
        lineage, version, snapshot = locate(workspace, fingerprint)
        if scope == "corpus":
            return cls(lineage, frozenset(one.fingerprint for one in lineage.snapshots))
        if scope == "version" or fingerprint == version.content:
            return cls(lineage, frozenset(one.fingerprint for one in version.snapshots))
        going = {fingerprint}
        if snapshot.is_edited:
            # Those that it replaced, or the next of them would appear in its place.
            going |= superseded(
                one for one in version.snapshots if one.parent == snapshot.parent and one.time <= snapshot.time
            )
        while more := {one.fingerprint for one in version.snapshots if one.is_edited and one.parent in going} - going:
            going |= more
        return cls(lineage, frozenset(going))

    @property
    def staying(self) -> list[Snapshot]:
        return [one for one in self.lineage.snapshots if one.fingerprint not in self.fingerprints]

    def warning(self, workspace: CorpusStore) -> str:
        contents = {one.content for one in self.staying}
        versions = [one for one in self.lineage.versions if one.content not in contents]
        going = [count(len(self.fingerprints), "stored copy", "stored copies")]
        if versions and len(self.lineage.versions) > 1:
            numbers = listing(sorted(one.number for one in versions))
            going[0] += f" of {'version' if len(versions) == 1 else 'versions'} {numbers}"
        files = []
        for source_id in self._sources(workspace):
            with suppress(InputError):
                files += workspace.sources.record(source_id).files
        if files:
            going.append(f"this workspace's copy of {listing(map(quoted, dict.fromkeys(files)), 3)}")
        entries = EditLog(workspace.root, self.lineage.id).decisions().entries
        if entries and not self.staying:
            whose = listing(dict.fromkeys(entry.author for entry in entries if entry.author), 3)
            going.append(f"the edit log, with {count(len(entries), 'entry', 'entries')}{f' by {whose}' * bool(whose)}")
        rest = "Edits and shortcut judgements stay." if self.staying else "So are its shortcut judgements."
        own = " Your own files are not touched." * bool(files)
        return f"Deleted for good: {'; '.join(going)}. {rest}{own}"

    def carry_out(self, workspace: CorpusStore) -> None:
        """Under the workspace's lock. Cut short, it leaves only what nothing refers to."""
        log = EditLog(workspace.root, self.lineage.id)
        # While all is there: this brings an earlier format's corrections into the log, and refuses a damaged one.
        log.decisions()
        for snapshot in self.staying:
            if not snapshot.source_id:
                with suppress(InputError):
                    workspace.corpus(snapshot.fingerprint)  # One of format 1 gets its keys from its original.
        going = sorted(self.lineage.snapshots, key=lambda one: -len(one.steps))
        contents = {one.content for one in going} - {one.content for one in self.staying}
        folders = [
            *(workspace.corpus_folder(one.fingerprint) for one in going if one.fingerprint in self.fingerprints),
            *map(workspace.sources.folder, self._sources(workspace)),
            *map(VersionRecords(workspace.root).folder, contents),
        ]
        # Moved out first, so that nobody ever reads half of one.
        with scratch_folder(workspace.root) as scratch:
            for number, folder in enumerate(folders):
                with suppress(FileNotFoundError):
                    retry_while_locked(partial(folder.rename, scratch / str(number)))
        if contents:
            # Texts can be recovered from their vectors, and the cache does not know which corpus has which.
            with suppress(InputError):
                vectors_cache(workspace.root).clear()
        if not self.staying:
            erase_judgements(workspace, self.lineage.id)
            log.erase()

    def _sources(self, workspace: CorpusStore) -> list[str]:
        """Those of its source tables that nothing would be left of."""
        ids = {one.source_id for one in self.lineage.snapshots if one.source_id}
        for source_id in workspace.sources.ids():
            with suppress(InputError):
                if workspace.sources.record(source_id).lineage == self.lineage.id:
                    ids.add(source_id)
        needed = (workspace.source_record(one.fingerprint) for one in self.staying)
        return sorted(ids - {source.id for source in needed if source})
