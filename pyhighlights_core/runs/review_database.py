"""`reviews.sqlite`: one row per reviewer and text, which follows its run into an archive and out of the workspace.

A verdict is about one seed's words, and goes with its run. A correction is about the text: once its run is deleted it
is filed under the corpus, where every run on that corpus finds it.
"""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.review_rows import Row, Targets, reviewer_id
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import FORMAT, check_format

# The last three came later. Releases that do not know them ignore them, so the format is the same.
_SCHEMA = {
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


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    place: tuple[str, ...]
    """With the reviewer, what a row is about."""
    blank: Mapping[str, Any]
    """What the reviewer says, as it is before they say it."""
    columns: tuple[str, ...]
    says_something: Callable[[Row], object]
    """False once all is taken back. Such a row stays, so that an older archive cannot bring the decision back."""


VERDICT_TABLE = Table(
    "verdicts",
    ("seed", "split", "sample_id"),
    {"verdict": None, "note": "", "sampled": 0},
    ("seed", "split", "sample_id", "reviewer", "verdict", "note", "sampled", "time"),
    lambda row: row["verdict"] or row["note"],
)
CORRECTION_TABLE = Table(
    "corrections",
    ("split", "sample_id"),
    {"selected": None, "label": None},
    ("split", "sample_id", "reviewer", "selected", "label", "seed", "time"),
    lambda row: row["selected"] is not None or row["label"] is not None,
)
TABLES = (VERDICT_TABLE, CORRECTION_TABLE)


class ReviewDatabase:
    def __init__(self, workspace_root: Path) -> None:
        self.path = workspace_root / "reviews.sqlite"

    def read(self, table: Table, run: Run, **wanted: object) -> list[Row]:
        """One row per place and reviewer, oldest first, where the columns are as `wanted`."""
        if not self.path.exists():
            return []
        with self._connected() as database:
            rows = _select(database, table, _keys(table, run), wanted)
        # Without its corpus a row cannot be checked, and is still worth reading.
        with suppress(InputError):
            rows = Targets(run).valid(rows)
        return [row for row in _merged(table, rows) if table.says_something(row)]

    def update_row(self, table: Table, run: Run, change: Row) -> None:
        """Set the fields in `change` of one reviewer's row. Its other fields, and other reviewers' rows, stay."""
        with self.writing(run) as database:
            keys = _keys(table, run)
            stored = _own_rows(database, table, keys, change)
            before = _merged(table, stored)[0] if stored else dict(table.blank)
            if before.get("sampled"):
                change = change | {"sampled": before["sampled"]}
            row = before | change | {"time": time.time()}
            _replace(database, table, run, stored, row, _first_names(database, table, keys))

    def merge_reviews(self, run: Run, given: Mapping[Table, Sequence[Row]]) -> Counter[Table]:
        """Take in the rows of another workspace, and count those that are news. A later decision made here stays."""
        taken: Counter[Table] = Counter()
        if not (self.path.exists() or any(given.values())):
            return taken
        with self.writing(run) as database:
            for table, rows in given.items():
                keys = _keys(table, run)
                names = _first_names(database, table, keys)
                for row in _merged(table, rows):
                    stored = _own_rows(database, table, keys, row)
                    # A time in the future comes from a wrong clock, and would beat every decision made here.
                    if not stored or stored[-1]["time"] < row["time"] <= time.time():
                        _replace(database, table, run, stored, _merged(table, [*stored, row])[0], names)
                        taken[table] += 1
        return taken

    def forget_run(self, run: Run) -> None:
        """Remove all that is about `run`, its corrections included."""
        if self.path.exists():
            with self._transaction() as database:
                _delete_rows(database, run.id)

    def retire_run(self, run: Run) -> None:
        """Hand the corrections of `run` to its corpus, and remove the rest."""
        if self.path.exists():
            with self._transaction() as database:
                _retire(database, run.id, _recorded_corpus(database, run) or _corpus(run))

    def require_usable(self) -> None:
        """Raises if the database is damaged, read-only or of a later format. It needs no room on the disk."""
        if self.path.exists():
            with self._connected() as database:
                database.execute("BEGIN IMMEDIATE")
                if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise sqlite3.DatabaseError("database disk image is malformed")
                database.rollback()

    def query(self, table: str, statement: str, values: Sequence[object]) -> list[Any]:
        """The rows that `statement` selects from `table`, which a database of an earlier release may lack."""
        if not self.path.exists():
            return []
        with self._connected() as database:
            return database.execute(statement, values).fetchall() if _has_table(database, table) else []

    @contextmanager
    def writing(self, run: Run) -> Iterator[sqlite3.Connection]:
        """One transaction about a run that exists."""
        run.require_exists()
        with self._transaction() as database:
            # Again under the lock, which deletion takes last: so it either sweeps this write away, or stops it.
            run.require_exists()
            if (recorded := _recorded_corpus(database, run)) != _corpus(run):
                if recorded:  # Another run had this id, and its folder was removed by hand.
                    _retire(database, run.id, recorded)
                database.execute("INSERT OR REPLACE INTO run_corpora VALUES (?, ?)", [run.id, _corpus(run)])
            yield database

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._connected() as database:
            database.execute("BEGIN IMMEDIATE")
            if not _has_table(database, "run_corpora"):
                for name, columns in _SCHEMA.items():
                    database.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
                database.execute(f"PRAGMA user_version = {FORMAT}")
            yield database

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                check_format(database.execute("PRAGMA user_version").fetchone()[0], self.path)
                yield database
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self.path} cannot be used: {error}. It was left as it is. "
                "Check that it can be written, or put a backup in its place.",
                code="unusable-database",
            ) from error


def _has_table(database: sqlite3.Connection, name: str) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone())


def _corpus(run: Run) -> str | None:
    try:
        return run.manifest.corpus
    except InputError:
        return None


def _recorded_corpus(database: sqlite3.Connection, run: Run) -> str | None:
    """Known even if the manifest is damaged or gone."""
    found = database.execute("SELECT corpus FROM run_corpora WHERE run = ?", [run.id]).fetchone()
    return found[0] if found else None


def _corpus_key(corpus: str) -> str:
    """In the column `run`. No run has it for an id, as each of those holds a slash."""
    return f"corpus:{corpus}"


def _keys(table: Table, run: Run) -> list[str]:
    corpus = _corpus(run) if table is CORRECTION_TABLE else None
    return [run.id, _corpus_key(corpus)] if corpus else [run.id]


def _run_in(keys: Sequence[str]) -> str:
    return f"run IN ({', '.join('?' * len(keys))})"


def _select(database: sqlite3.Connection, table: Table, keys: Sequence[str], wanted: Mapping[str, object]) -> list[Row]:
    if not _has_table(database, table.name):
        return []
    names = ("rowid", "run", *table.columns)
    wanted = {name: value for name, value in wanted.items() if value is not None}
    conditions = " AND ".join([_run_in(keys), *(f"{name} = ?" for name in wanted)])
    query = f"SELECT {', '.join(names)} FROM {table.name} WHERE {conditions} ORDER BY time"
    rows = [dict(zip(names, cells, strict=True)) for cells in database.execute(query, [*keys, *wanted.values()])]
    for row in rows if "selected" in names else ():
        row["selected"] = row["selected"] and json.loads(row["selected"])
    return rows


def _own_rows(database: sqlite3.Connection, table: Table, keys: Sequence[str], row: Row) -> list[Row]:
    """What the reviewer of `row` has stored about its place, under any of their names."""
    rows = _select(database, table, keys, {name: row[name] for name in table.place})
    return [one for one in rows if reviewer_id(one["reviewer"]) == reviewer_id(row["reviewer"])]


def _merged(table: Table, rows: Iterable[Row]) -> list[Row]:
    """`rows` come oldest first. Each reviewer keeps their first name, and of each field the last that they filled."""
    names: dict[str, str] = {}
    merged: dict[tuple[Any, ...], Row] = {}
    key_of = itemgetter("reviewer", *table.place)
    for row in rows:
        row["reviewer"] = names.setdefault(reviewer_id(row["reviewer"]), row["reviewer"])
        if earlier := merged.pop(key := key_of(row), None):
            row = row | {field: earlier[field] for field, blank in table.blank.items() if row[field] == blank}
        merged[key] = row
    return list(merged.values())


def _first_names(database: sqlite3.Connection, table: Table, keys: Sequence[str]) -> dict[str, str]:
    """By `reviewer_id`, the name under which each reviewer's work is stored."""
    query = f"SELECT reviewer FROM {table.name} WHERE {_run_in(keys)} GROUP BY reviewer ORDER BY min(time) DESC"
    return {reviewer_id(name): name for (name,) in database.execute(query, keys)}


def _replace(
    database: sqlite3.Connection, table: Table, run: Run, stored: Sequence[Row], row: Row, names: Mapping[str, str]
) -> None:
    """A correction that was handed to the corpus stays there."""
    key = next((one["run"] for one in stored if one["run"] != run.id), run.id)
    _store(database, table, key, stored, row | {"reviewer": names.get(reviewer_id(row["reviewer"]), row["reviewer"])})


def _store(database: sqlite3.Connection, table: Table, key: str, replaced: Sequence[Row], row: Row) -> None:
    database.executemany(f"DELETE FROM {table.name} WHERE rowid = ?", [[one["rowid"]] for one in replaced])
    cells = [json.dumps(cell) if isinstance(cell, list) else cell for cell in map(row.__getitem__, table.columns)]
    columns = ", ".join(table.columns)
    database.execute(f"INSERT INTO {table.name} (run, {columns}) VALUES (?{', ?' * len(cells)})", [key, *cells])


def _retire(database: sqlite3.Connection, run_id: str, corpus: str | None) -> None:
    # Where nothing tells the corpus any more, they are still not erased.
    key, table = _corpus_key(corpus or f"unknown:{run_id.replace('/', ':')}"), CORRECTION_TABLE
    for row in _merged(table, _select(database, table, [run_id], {})):
        stored = _own_rows(database, table, [run_id, key], row)
        _store(database, table, key, stored, _merged(table, stored)[0])
    _delete_rows(database, run_id)


def _delete_rows(database: sqlite3.Connection, run_id: str) -> None:
    for name in _SCHEMA:
        database.execute(f"DELETE FROM {name} WHERE run = ?", [run_id])
