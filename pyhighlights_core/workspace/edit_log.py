"""The edit log of a corpus and its versions. Entries are only ever added: undo is one too."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.workspace.authors import normalize_name, reviewer_id
from pyhighlights_core.workspace.database import Database
from pyhighlights_core.workspace.decisions import Decisions, Edit, Entry, Place
from pyhighlights_core.workspace.edit_rows import insert_entries, select_entries
from pyhighlights_core.workspace.source_tables import SourceTables
from pyhighlights_core.workspace.store import CorpusStore


@dataclass
class _Known:
    decisions: Decisions = field(default_factory=Decisions)
    lock: threading.Lock = field(default_factory=threading.Lock)


@lru_cache(maxsize=32)
def _known(path: Path, lineage: str) -> _Known:
    """So that a decision costs the same however long the log is."""
    return _Known()


class EditLog:
    def __init__(self, workspace_root: Path, lineage: str) -> None:
        self.lineage = lineage
        self._database, self._sources = Database(workspace_root), SourceTables(workspace_root)
        self._source_id: str | None = None

    @classmethod
    def of(cls, workspace: CorpusStore, corpus: Corpus) -> "EditLog":
        """It refuses to write once `corpus` is deleted."""
        log = cls(workspace.root, workspace.lineage(corpus))
        log._source_id = corpus.provenance.source.id
        return log

    def decisions(self) -> Decisions:
        """The same object for as long as nothing is added."""
        if not self._database.path.exists():
            return Decisions()
        with self._database.connect() as database:
            return self.within(database)

    def append(self, edits: Iterable[Edit], author: str, place: Place = "audit", seen: int | None = None) -> int | None:
        """Write one action, and return its id. None if its author has said all that already, as on a second press.

        `seen` is `Decisions.seen` of what the author had before them, by default all. With 0 they replace nobody's.
        """
        with self._database.transaction() as database:
            known = self._read_for_writing(database)
            start = Entry(
                known.seen + 1,
                0,
                time.time(),
                normalize_name(author),
                place,
                known.seen if seen is None else seen,
                None,
                Edit(None, "keep"),
            )
            entries = [start._replace(edit=edit) for edit in edits]
            return insert_entries(database, self.lineage, [one for one in entries if not _is_repeat(one, known)])

    def append_entries(self, *actions: Callable[[Decisions], Sequence[Entry]]) -> None:
        """For entries of several authors, all or none. Each action makes its own from the log as it is by then."""
        with self._database.transaction() as database:
            for action in actions:
                insert_entries(database, self.lineage, action(self._read_for_writing(database)))

    def undo(
        self, author: str, *, action: int | None = None, entries: Collection[int] = (), place: Place = "audit"
    ) -> int | None:
        """Take back a whole action, or some entries. None if they are undone already. An undo can be undone too."""
        wanted = set(entries)
        with self._database.transaction() as database:
            known, now, name = self._read_for_writing(database), time.time(), normalize_name(author)
            undoing = [
                Entry(
                    0,
                    0,
                    now,
                    name,
                    place,
                    known.seen,
                    one.id,
                    one.edit._replace(after=one.edit.before, before=one.edit.after),
                )
                for one in known.entries
                if (one.action == action or one.id in wanted) and one.id not in known.undone
            ]
            return insert_entries(database, self.lineage, undoing)

    def erase(self) -> None:
        """Only with the last corpus of the lineage."""
        if self._database.path.exists():
            with self._database.transaction() as database:
                database.execute("PRAGMA secure_delete = ON")
                database.execute("DELETE FROM edits WHERE lineage = ?", [self.lineage])

    def _read_for_writing(self, database: sqlite3.Connection) -> Decisions:
        """Under the lock, which deletion takes last: so it either sweeps this write away, or stops it."""
        if self._source_id and not self._sources.folder(self._source_id).is_dir():
            raise InputError("This corpus was deleted.", code="corpus-deleted")
        return self.within(database)

    def within(self, database: sqlite3.Connection) -> Decisions:
        """`decisions`, for a caller that has the database open, as to write entries of its own."""
        known = _known(self._database.path, self.lineage)
        with known.lock:
            last: Sequence[Entry] = known.decisions.entries[-1:]
            entries = select_entries(database, self.lineage, known.decisions.seen)
            if entries[: len(last)] != list(last):  # The log was erased, or its file replaced.
                known.decisions = Decisions().followed_by(select_entries(database, self.lineage, 0))
            elif len(entries) > len(last):
                known.decisions = known.decisions.followed_by(entries[len(last) :])
            return known.decisions


def _is_repeat(entry: Entry, known: Decisions) -> bool:
    """Whether its author's equal entry stands, and it would settle nothing."""
    edit = entry.edit
    if not (decision := known.rows.get(edit.row, {}).get((edit.field, edit.subject))):
        return False
    said = json.dumps([edit.after, edit.details])
    own = [
        one
        for one in decision.standing
        if reviewer_id(one.author) == reviewer_id(entry.author)
        and json.dumps([one.edit.after, one.edit.details]) == said
    ]
    return bool(own) and not any(entry.replaces(one) for one in decision.standing if one not in own)
