"""A workspace's folder, its format version and its stored corpora. `Workspace`, in `runs/store.py`, adds the runs."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import BaseFileLock, FileLock

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.provenance import ABSENT, Provenance, SourceTable, first_key
from pyhighlights_core.corpus.receipt import FINGERPRINT_PATTERN
from pyhighlights_core.errors import DamagedFile, InputError
from pyhighlights_core.io.corpus_folder import RECEIPT_FILE, CorpusRecord, is_complete_parquet, load_folder, save_folder
from pyhighlights_core.prepare.replay import replay_receipt
from pyhighlights_core.storage import FORMAT, default_home, read_json, sweep, write_json
from pyhighlights_core.wording import quoted
from pyhighlights_core.workspace.source_tables import (
    PROVENANCE_FILE,
    SourceRecord,
    SourceTables,
    source_id_of,
    write_provenance,
)

_FORMAT_FILE = "workspace.json"


def mark_format(root: Path) -> None:
    """Before anything is written, so that an earlier version refuses the workspace whole."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if json.loads((root / _FORMAT_FILE).read_bytes())["format"] >= FORMAT:
            return
    write_json(root / _FORMAT_FILE, {})


class CorpusStore:
    """`root`, by default `HIGHLIGHTS_HOME`, else the user's data folder."""

    def __init__(self, root: str | Path | None = None) -> None:
        self.root = Path(root or default_home()).expanduser().absolute()
        self.sources = SourceTables(self.root)
        # One from a later version is refused whole, before anything is written to it.
        with suppress(DamagedFile):
            if (self.root / _FORMAT_FILE).is_file():
                read_json(self.root / _FORMAT_FILE)

    def store(self, corpus: Corpus) -> str:
        """Keep a corpus, with the files that it came from.

        Equal content is kept once. It then takes the name, files and ids of `corpus`, and keeps its edits and runs.

        Args:
            corpus: The corpus to keep.

        Returns:
            Its fingerprint.

        Raises:
            OSError: It cannot be written, as on a full disk.
        """
        was_just_read = corpus.provenance.source.stored is None and not corpus.receipt.steps
        mark_format(self.root)
        with self.lock():
            sweep(self.root, deep=True)
            corpus = self.identify(corpus)
            source, stored = corpus.provenance.source, self._intact_record(corpus.fingerprint)
            if was_just_read or not self.sources.holds(source.id):
                self.sources.write(replace(source, stored=None) if was_just_read else source)
            if stored:
                self._store_again(corpus, stored)
            else:
                write_provenance(self.corpus_folder(corpus.fingerprint), source.id, corpus.provenance.positions)
                save_folder(corpus, self.corpus_folder(corpus.fingerprint))
        return corpus.fingerprint

    def _store_again(self, corpus: Corpus, stored: CorpusRecord) -> None:
        folder, source = self.corpus_folder(corpus.fingerprint), corpus.provenance.source
        present, record = self.source_record(corpus.fingerprint), stored
        is_new_source = present is None or self._supersedes(self.sources.record(source.id), present)
        if present and is_new_source and present.fingerprint == source.fingerprint:
            self._move_copies(present.id, source, corpus.name)
        is_same_source = present is not None and present.id == source.id
        # Another of two equal rows has stayed. A new receipt tells the caches.
        is_moved = is_same_source and self._has_other_positions(folder, corpus)
        # With the same source too, which mends a damaged file.
        if is_new_source or is_same_source:
            write_provenance(folder, source.id, corpus.provenance.positions)
        # The earlier steps stay on record: runs are compared by them.
        if (is_new_source or is_moved) and (corpus.receipt.steps or not stored.steps):
            record = CorpusRecord.of(corpus)
        if is_new_source or is_moved or stored.name != corpus.name:
            record.model_copy(update={"name": corpus.name}).write(folder / RECEIPT_FILE)

    def _has_other_positions(self, folder: Path, corpus: Corpus) -> bool:
        positions = corpus.provenance.positions
        with suppress(InputError):
            return bool((self.sources.read_positions(folder, len(positions))[1] != positions).any())
        return False

    def _move_copies(self, old_id: str, source: SourceTable, name: str) -> None:
        """Equal rows came in other files. All that was made from the old ones gives back the new ones from now on."""
        for fingerprint in self.fingerprints():
            if source_id_of(folder := self.corpus_folder(fingerprint)) == old_id:
                with suppress(InputError):
                    old, positions = self.sources.read_positions(folder, sum(self.record(fingerprint).rows.values()))
                    moved = source.positions(old.rows["key"].to_numpy()[positions])
                    if (moved != ABSENT).all():
                        write_provenance(folder, source.id, moved)
                        self.rename(fingerprint, name)

    def rename(self, fingerprint: str, name: str) -> None:
        """One stored copy. It keeps its place in lists, which go by the time of its receipt."""
        path = self.corpus_folder(fingerprint) / RECEIPT_FILE
        with self.lock():
            record, status = self.record(fingerprint), path.stat()
            record.model_copy(update={"name": name}).write(path)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def lock(self) -> BaseFileLock:
        """Held while corpora are stored, renamed or deleted. A thread may take it again."""
        return FileLock(self.root / "corpora.lock", is_singleton=True)

    def store_if_new(self, corpus: Corpus) -> str:
        """For a corpus that comes with something else, such as a run: the user's own keeps its name and files."""
        return corpus.fingerprint if self._intact_record(corpus.fingerprint) else self.store(corpus)

    def store_unless_renamed(self, corpus: Corpus) -> str:
        """For a corpus that a run starts on. Read again from the same files, it keeps the name that it has here."""
        present = self.source_record(corpus.fingerprint)
        return (
            self.store_if_new(corpus) if present and present.id == corpus.provenance.source.id else self.store(corpus)
        )

    def _intact_record(self, fingerprint: str) -> CorpusRecord | None:
        with suppress(DamagedFile):
            if self.holds(fingerprint):
                record, folder = self.record(fingerprint), self.corpus_folder(fingerprint)
                if all(is_complete_parquet(folder / f"{split}.parquet") for split in record.rows):
                    return record
        return None

    @staticmethod
    def _supersedes(given: SourceRecord, present: SourceRecord) -> bool:
        """Whether a stored corpus should name its rows by `given` from now on: the later source with files does."""
        is_later = (bool(given.files), given.stored) > (bool(present.files), present.stored)
        return given.lineage == present.lineage and is_later

    def identify(self, corpus: Corpus) -> Corpus:
        """`corpus` with the keys and lineage that its rows have here, if it was read from files that are known."""
        source = corpus.provenance.source
        if source.stored is not None:
            return corpus
        with suppress(DamagedFile):
            if self.sources.holds(source.id):
                known = self.sources.read(source.id)
                source = replace(source, rows=known.rows, lineage=known.lineage, stored=known.stored)
            elif source.lineage == corpus.origin and self._intact_record(source.fingerprint):
                equal = self.corpus(source.fingerprint).provenance
                keys = equal.keys[source.rows["key"].to_numpy() - first_key(source.fingerprint)]
                source = replace(source, rows=source.rows.assign(key=keys), lineage=equal.source.lineage)
        return corpus.with_provenance(replace(corpus.provenance, source=source))

    def lineage(self, corpus: Corpus) -> str:
        """What `corpus` shares with its copies and versions here."""
        return self.identify(corpus).provenance.source.lineage

    def holds(self, fingerprint: str) -> bool:
        well_formed = re.fullmatch(FINGERPRINT_PATTERN, fingerprint) is not None
        return well_formed and (self.corpus_folder(fingerprint) / RECEIPT_FILE).is_file()

    def corpus(self, fingerprint: str) -> Corpus:
        """Load a stored corpus.

        Args:
            fingerprint: What `store` returned.

        Returns:
            The corpus, with its receipt.

        Raises:
            InputError: There is none of that fingerprint, or it is damaged or of a newer format.
        """
        if not self.holds(fingerprint):
            raise InputError(
                f"This workspace holds no corpus {quoted(fingerprint)}. If it was deleted, load its file again.",
                code="unknown-corpus",
            )
        return self.load(fingerprint)

    def load(self, fingerprint: str) -> Corpus:
        folder = self._existing_folder(fingerprint)
        corpus = load_folder(folder)
        if (folder / PROVENANCE_FILE).exists():
            try:
                return corpus.with_provenance(self.sources.read_provenance(folder, corpus))
            except DamagedFile:
                # Splits that were replaced by hand are other rows, to which no edit refers.
                if replace(corpus).fingerprint == fingerprint:
                    raise
                return corpus
        provenance = self._retraced(corpus)
        # Kept, since edits refer to the keys, and the corpus that it was made from may be deleted.
        with suppress(OSError):
            if not self.sources.holds(provenance.source.id):
                self.sources.write(replace(provenance.source, stored=(folder / RECEIPT_FILE).stat().st_mtime))
            write_provenance(folder, provenance.source.id, provenance.positions)
            provenance = self.sources.read_provenance(folder, corpus)
        return corpus.with_provenance(provenance)

    def _retraced(self, corpus: Corpus) -> Provenance:
        """A corpus of format 1 has no provenance. A copy gets that of its original, by repeating its steps."""
        record = CorpusRecord.of(corpus)
        for step in reversed(record.steps):
            with suppress(InputError):
                # One with fewer steps, or two receipts could name each other.
                if self.holds(step.parent) and len(self.record(step.parent).steps) < len(record.steps):
                    traced = replay_receipt(record, self.load(step.parent)).provenance
                    return Provenance.of(traced.source, traced.positions, corpus.splits)
        return corpus.provenance

    def source_record(self, fingerprint: str) -> SourceRecord | None:
        """Of a stored corpus, without loading it. None if it is damaged, or of format 1 and not yet opened."""
        with suppress(InputError):
            if source_id := source_id_of(self.corpus_folder(fingerprint)):
                return self.sources.record(source_id)
        return None

    def revision(self, fingerprint: str) -> tuple[int, int]:
        """Changes when a stored corpus gets another name or other files. For the keys of caches."""
        with suppress(OSError):
            status = (self.corpus_folder(fingerprint) / RECEIPT_FILE).stat()
            return status.st_ino, status.st_ctime_ns
        return 0, 0

    def record(self, fingerprint: str) -> CorpusRecord:
        return CorpusRecord.read(self._existing_folder(fingerprint) / RECEIPT_FILE)

    def _existing_folder(self, fingerprint: str) -> Path:
        if not ((folder := self.corpus_folder(fingerprint)) / RECEIPT_FILE).exists():
            raise InputError(
                f"The corpus {fingerprint} is no longer in the workspace: its folder, {folder}, was deleted or moved. "
                "Load its file again, repeat any preparation, and its runs will find it.",
                code="corpus-deleted",
            )
        return folder

    def fingerprints(self) -> list[str]:
        """Of the stored corpora, newest first."""
        receipts = sorted(self.root.glob(f"corpora/*/{RECEIPT_FILE}"), key=lambda path: -path.stat().st_mtime_ns)
        return [path.parent.name for path in receipts]

    def corpora(self) -> list[CorpusRecord]:
        """The stored corpora, newest first. A damaged one hides no other."""
        records = []
        for fingerprint in self.fingerprints():
            with suppress(InputError):
                records.append(self.record(fingerprint))
        return records

    def corpus_folder(self, fingerprint: str) -> Path:
        return self.root / "corpora" / fingerprint
