"""Entries as rows of the table `edits`."""

import json
import sqlite3
from collections.abc import Sequence

from pyhighlights_core.workspace.decisions import Edit, Entry

_COLUMNS = "id, action, time, author, place, seen, undoes, row, field, after, before, subject, reason, row_id, details"


def select_entries(database: sqlite3.Connection, lineage: str, first: int) -> list[Entry]:
    """From the id `first` on, oldest first."""
    query = f"SELECT {_COLUMNS} FROM edits WHERE lineage = ? AND id >= ? ORDER BY id"
    return [
        Entry._make(
            [
                *head,
                Edit(row, field, json.loads(after), json.loads(before), subject, reason, row_id, json.loads(details)),
            ]
        )
        for *head, row, field, after, before, subject, reason, row_id, details in database.execute(
            query, [lineage, first]
        )
    ]


def insert_entries(database: sqlite3.Connection, lineage: str, entries: Sequence[Entry]) -> int | None:
    """As one action, whose id is returned. Their own `id` and `action` do not count."""
    if not entries:
        return None
    (action,) = database.execute(
        "SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'edits'"
    ).fetchone()
    database.executemany(
        f"INSERT INTO edits (lineage, {_COLUMNS}) VALUES (?{', ?' * 15})",
        ((lineage, number, action, *entry[2:-1], *_cells(entry.edit)) for number, entry in enumerate(entries, action)),
    )
    return int(action)


def _cells(edit: Edit) -> tuple[object, ...]:
    row = None if edit.row is None else int(edit.row)  # SQLite would take NumPy's for bytes.
    after, before, details = map(json.dumps, (edit.after, edit.before, edit.details))
    return row, edit.field, after, before, edit.subject, edit.reason, edit.row_id, details
