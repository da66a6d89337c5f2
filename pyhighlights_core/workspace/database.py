"""`reviews.sqlite`, which holds the edit logs and the verdicts. It is brought to the present format on first use."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.storage import FORMAT, check_format
from pyhighlights_core.workspace.migrations import MIGRATIONS
from pyhighlights_core.workspace.store import mark_format


class Database:
    def __init__(self, workspace_root: Path) -> None:
        self.path = workspace_root / "reviews.sqlite"

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """Makes the file, so a reader asks first whether it exists."""
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database:
                if self._version(database) < FORMAT:
                    self._migrate(database)
                with database:
                    yield database
        except sqlite3.DatabaseError as error:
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

    def _migrate(self, database: sqlite3.Connection) -> None:
        """A kill on the way leaves the earlier format whole."""
        with database:
            database.execute("BEGIN IMMEDIATE")
            mark_format(self.path.parent)
            # Read again under the lock: another process may have been first.
            for version in range(self._version(database), FORMAT):
                MIGRATIONS[version](database, self.path.parent)
            database.execute(f"PRAGMA user_version = {FORMAT}")

    def _version(self, database: sqlite3.Connection) -> int:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        check_format(version, self.path)
        return int(version)
