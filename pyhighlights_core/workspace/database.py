"""`reviews.sqlite`, which holds the edit logs and the verdicts. It is brought to the present format on first use."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

from pyhighlights_core.errors import InputError, read_only
from pyhighlights_core.storage import FORMAT, check_format
from pyhighlights_core.workspace.migrations import MIGRATIONS
from pyhighlights_core.workspace.store import mark_format

_UNWRITABLE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class Database:
    def __init__(self, workspace_root: Path) -> None:
        self.path = workspace_root / "reviews.sqlite"

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """Makes the file, so a reader asks first whether it exists."""
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as stored, self._in_present_format(stored) as database:
                yield database
        except sqlite3.DatabaseError as error:
            code, folder = getattr(error, "sqlite_errorcode", 0) & 0xFF, self.path.parent
            if code == sqlite3.SQLITE_CANTOPEN and not folder.exists():
                raise InputError(f"The workspace {folder} was deleted or moved.", code="missing-file") from error
            if code == sqlite3.SQLITE_READONLY or (code == sqlite3.SQLITE_CANTOPEN and not os.access(folder, os.W_OK)):
                raise read_only(self.path if os.access(folder, os.W_OK) else folder) from error
            raise InputError(
                f"{self.path} cannot be used: {error}. It was left as it is. "
                "Check that it can be written, or put a backup in its place.",
                code="unusable-database",
            ) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """With the lock for writing."""
        with self.connect() as database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _in_present_format(self, stored: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
        """A file of an earlier format that cannot be written is read through a migrated copy in memory."""
        if self._version(stored) == FORMAT or self._try_migrating(stored):
            with stored:
                yield stored
            return
        with closing(sqlite3.connect(":memory:")) as copy:
            copy.deserialize(_migrated_copy(self.path, stored.serialize()))
            copy.execute("PRAGMA query_only = ON")
            yield copy

    def _try_migrating(self, database: sqlite3.Connection) -> bool:
        """A kill on the way leaves the earlier format whole."""
        try:
            with database:
                database.execute("BEGIN IMMEDIATE")
                # Read again under the lock: another process may have been first.
                _migrate(database, self._version(database), self.path.parent)
                mark_format(self.path.parent)
        except (OSError, sqlite3.OperationalError) as error:
            is_unwritable = isinstance(error, OSError) or error.sqlite_errorcode & 0xFF in _UNWRITABLE
            if not is_unwritable:
                raise
            return False
        return True

    def _version(self, database: sqlite3.Connection) -> int:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        check_format(version, self.path)
        return int(version)


def _migrate(database: sqlite3.Connection, version: int, root: Path) -> None:
    for start in range(version, FORMAT):
        MIGRATIONS[start](database, root)
    database.execute(f"PRAGMA user_version = {FORMAT}")


@lru_cache(maxsize=2)
def _migrated_copy(path: Path, content: bytes) -> bytes:
    with closing(sqlite3.connect(":memory:")) as copy:
        copy.deserialize(content)
        with copy:
            _migrate(copy, copy.execute("PRAGMA user_version").fetchone()[0], path.parent)
        return copy.serialize()
