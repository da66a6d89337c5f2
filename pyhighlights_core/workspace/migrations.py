"""How `reviews.sqlite` gets from each format to the next. All that are due run in one transaction."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

_FORMAT_1 = {
    "verdicts": """run TEXT, seed INTEGER, split TEXT, sample_id INTEGER, reviewer TEXT,
        verdict TEXT, note TEXT NOT NULL DEFAULT '', sampled INTEGER NOT NULL DEFAULT 0, time REAL,
        PRIMARY KEY (run, seed, split, sample_id, reviewer)""",
    "corrections": """run TEXT, split TEXT, sample_id INTEGER, reviewer TEXT,
        selected TEXT, label INTEGER, seed INTEGER, time REAL,
        PRIMARY KEY (run, split, sample_id, reviewer)""",
    "drafts": """run TEXT, seed INTEGER, split TEXT, sample_id INTEGER, reviewer TEXT, selected TEXT,
        PRIMARY KEY (run, reviewer, seed, split, sample_id)""",
    "claims": "run TEXT, seed INTEGER, split TEXT, sample_id INTEGER, reviewer TEXT, session TEXT, time REAL",
    "run_corpora": "run TEXT PRIMARY KEY, corpus TEXT",
}
# These came within format 1, as did the last three tables, so a database of that format may lack them.
_FIELD_TIMES = {"verdicts": ("verdict_time", "note_time"), "corrections": ("selected_time", "label_time")}

_EDITS = """id INTEGER PRIMARY KEY AUTOINCREMENT, lineage TEXT NOT NULL, action INTEGER NOT NULL, time REAL NOT NULL,
    author TEXT NOT NULL, place TEXT NOT NULL, seen INTEGER NOT NULL, undoes INTEGER,
    row INTEGER, field TEXT NOT NULL, after TEXT, before TEXT, subject TEXT NOT NULL, reason TEXT NOT NULL,
    row_id TEXT NOT NULL, details TEXT"""


def _to_format_1(database: sqlite3.Connection, root: Path) -> None:
    for name, columns in _FORMAT_1.items():
        database.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
    for table, times in _FIELD_TIMES.items():
        present = {name for _, name, *_ in database.execute(f"PRAGMA table_info({table})")}
        for column in (column for column in times if column not in present):
            database.execute(f"ALTER TABLE {table} ADD COLUMN {column} REAL")


def _to_format_2(database: sqlite3.Connection, root: Path) -> None:
    # Here, since that works with edit logs, which open the database.
    from pyhighlights_core.workspace.earlier_corrections import move_corrections

    _to_format_1(database, root)
    database.execute(f"CREATE TABLE IF NOT EXISTS edits ({_EDITS})")
    database.execute("CREATE INDEX IF NOT EXISTS edits_of_lineage ON edits (lineage, id)")
    database.execute("CREATE TABLE IF NOT EXISTS deleted_runs (id TEXT PRIMARY KEY, last_entry INTEGER NOT NULL)")
    move_corrections(database, root)


# By the format that each starts from. `root` is the workspace's folder.
MIGRATIONS: dict[int, Callable[[sqlite3.Connection, Path], None]] = {0: _to_format_1, 1: _to_format_2}
