"""Verdicts in `reviews.sqlite`: one row per reviewer, seed and text, which follows its run into an archive and out.

Each field has its own time, in the column `<field>_time`. A blank field that has one was taken back; a blank field
without one was never set. A row in which all was taken back stays, so that an older archive cannot bring it back.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from operator import itemgetter
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.review_rows import Row, Targets
from pyhighlights_core.runs.run import Run
from pyhighlights_core.workspace.authors import reviewer_id
from pyhighlights_core.workspace.database import Database
from pyhighlights_core.workspace.earlier_corrections import OF_CORPUS

COLUMNS = ("seed", "split", "sample_id", "reviewer", "verdict", "note", "sampled", "time")
_PLACE = ("seed", "split", "sample_id")
# The fields that a reviewer sets, as they are before that.
_BLANK: dict[str, Any] = {"verdict": None, "note": ""}
_TIMES = {field: f"{field}_time" for field in _BLANK}
STORED_COLUMNS = (*COLUMNS, *_TIMES.values())


class ReviewDatabase(Database):
    def read(self, run: Run, **wanted: object) -> list[Row]:
        """One row per place and reviewer, oldest first, where the columns are as `wanted`."""
        return [row for row in self.read_all(run, **wanted) if row["verdict"] or row["note"]]

    def read_all(self, run: Run, **wanted: object) -> list[Row]:
        """`read`, with the rows in which all was taken back."""
        if not self.path.exists():
            return []
        with self.connect() as database:
            rows = _select(database, run, wanted)
        # Without its corpus a row cannot be checked, and is still worth reading.
        with suppress(InputError):
            rows = Targets(run).valid(rows)
        return _merge_rows(rows)

    def update_row(self, run: Run, change: Row) -> None:
        """Set the one field in `change` of a reviewer's row. Its other fields, and other reviewers' rows, stay."""
        (field,) = change.keys() & _BLANK.keys()
        with self.run_transaction(run) as database:
            stored, now = _reviewer_rows(database, run, change), time.time()
            before = _one_row(stored, change)
            row = before | change | {"time": now, _TIMES[field]: now}
            row["sampled"] = before["sampled"] or row["sampled"]
            _replace(database, run, stored, row, _first_names(database, run))

    def merge_reviews(self, run: Run, rows: Sequence[Row]) -> int:
        """Take in each field that was set or taken back later than here, and count the rows that this changes."""
        if not (self.path.exists() or rows):
            return 0
        changed = 0
        with self.run_transaction(run) as database:
            names = _first_names(database, run)
            for row in _merge_rows(rows):
                stored = _reviewer_rows(database, run, row)
                here = _one_row(stored, row)
                # A time in the future comes from a wrong clock, and would beat every decision made here.
                news = [
                    field
                    for field, column in _TIMES.items()
                    if row[column] is not None and (here[column] is None or here[column] < row[column] <= time.time())
                ]
                if news:
                    _replace(database, run, stored, _copy_fields(here, row, news), names)
                    changed += any(here[field] != row[field] for field in news)
        return changed

    def retire_run(self, run: Run) -> None:
        """Hand the corrections of `run` to its corpus, and remove the rest."""
        if self.path.exists():
            with self.transaction() as database:
                retire(database, run.id, _recorded_corpus(database, run) or _named_corpus(run))

    def require_usable(self) -> None:
        """Raises if the database is damaged, read-only or of a later format. It needs no room on the disk."""
        if self.path.exists():
            with self.connect() as database:
                database.execute("BEGIN IMMEDIATE")
                if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise sqlite3.DatabaseError("database disk image is malformed")
                database.rollback()

    def query(self, statement: str, values: Sequence[object]) -> list[Any]:
        if not self.path.exists():
            return []
        with self.connect() as database:
            return database.execute(statement, values).fetchall()

    @contextmanager
    def run_transaction(self, run: Run) -> Iterator[sqlite3.Connection]:
        """One transaction about a run that exists."""
        run.require_exists()
        with self.transaction() as database:
            # Again under the lock, which deletion takes last: so it either sweeps this write away, or stops it.
            run.require_exists()
            if (recorded := _recorded_corpus(database, run)) != _named_corpus(run):
                if recorded:  # Another run had this id, and its folder was removed by hand.
                    retire(database, run.id, recorded)
                database.execute("INSERT OR REPLACE INTO run_corpora VALUES (?, ?)", [run.id, _named_corpus(run)])
            yield database


def corpus_of(database: sqlite3.Connection, run: Run) -> str | None:
    """Its fingerprint, even if the manifest is damaged or gone."""
    return _named_corpus(run) or _recorded_corpus(database, run)


def corpus_key(fingerprint: str) -> str:
    return OF_CORPUS + fingerprint


def retire(database: sqlite3.Connection, run_id: str, fingerprint: str | None) -> None:
    """Its entries so far now belong to its corpus. A later run that takes its id starts afresh."""
    database.execute("INSERT OR REPLACE INTO deleted_runs SELECT ?, coalesce(max(id), 0) FROM edits", [run_id])
    # Where nothing tells the corpus any more, they are still not erased.
    key = corpus_key(fingerprint or f"unknown:{run_id.replace('/', ':')}")
    database.execute("UPDATE unplaced_corrections SET run = ? WHERE run = ?", [key, run_id])
    for name in "verdicts", "drafts", "claims", "run_corpora":
        database.execute(f"DELETE FROM {name} WHERE run = ?", [run_id])


def _named_corpus(run: Run) -> str | None:
    try:
        return run.manifest.corpus
    except InputError:
        return None


def _recorded_corpus(database: sqlite3.Connection, run: Run) -> str | None:
    found = database.execute("SELECT corpus FROM run_corpora WHERE run = ?", [run.id]).fetchone()
    return found[0] if found else None


def _select(database: sqlite3.Connection, run: Run, wanted: Mapping[str, object]) -> list[Row]:
    wanted = {"run": run.id} | {name: value for name, value in wanted.items() if value is not None}
    names, conditions = ("rowid", *STORED_COLUMNS), " AND ".join(f"{name} = ?" for name in wanted)
    query = f"SELECT {', '.join(names)} FROM verdicts WHERE {conditions} ORDER BY time"
    return [dict(zip(names, cells, strict=True)) for cells in database.execute(query, list(wanted.values()))]


def _reviewer_rows(database: sqlite3.Connection, run: Run, row: Row) -> list[Row]:
    """What the reviewer of `row` has stored about its place, under any of their names."""
    rows = _select(database, run, {name: row[name] for name in _PLACE})
    return [one for one in rows if reviewer_id(one["reviewer"]) == reviewer_id(row["reviewer"])]


def _fill_field_times(row: Row) -> None:
    """Earlier releases set only `time`. It then dates each filled field, since nothing tells which one they wrote."""
    is_dated = row["time"] in [row[column] for column in _TIMES.values()]
    for field, column in _TIMES.items():
        if row[field] != _BLANK[field] and not (is_dated and row[column] is not None):
            row[column] = row["time"]


def _copy_fields(row: Row, source: Row, fields: Sequence[str]) -> Row:
    """`row` with those `fields` of `source`, and their times."""
    if not fields:
        return row
    result = row | {name: source[name] for field in fields for name in (field, _TIMES[field])}
    latest = max(result[column] or 0 for column in _TIMES.values())
    return result | {"time": latest, "sampled": row["sampled"] or source["sampled"]}


def _merge_rows(rows: Iterable[Row]) -> list[Row]:
    """`rows` come oldest first. Each reviewer keeps their first name, and of each field their latest decision."""
    names: dict[str, str] = {}
    merged: dict[tuple[Any, ...], Row] = {}
    key_of = itemgetter("reviewer", *_PLACE)
    for row in rows:
        _fill_field_times(row)
        row["reviewer"] = names.setdefault(reviewer_id(row["reviewer"]), row["reviewer"])
        if earlier := merged.pop(key := key_of(row), None):
            dated = [(field, column) for field, column in _TIMES.items() if row[column] is not None]
            later = [field for field, column in dated if row[column] >= (earlier[column] or 0)]
            row = _copy_fields(earlier, row, later)
        merged[key] = row
    return list(merged.values())


def _one_row(rows: Sequence[Row], about: Row) -> Row:
    """One reviewer's `rows` about one place, merged. If there are none, a blank row for the place of `about`."""
    if rows:
        return _merge_rows(rows)[0]
    place = {name: about[name] for name in (*_PLACE, "reviewer")}
    return dict.fromkeys(COLUMNS, 0) | dict.fromkeys(_TIMES.values()) | _BLANK | place


def _first_names(database: sqlite3.Connection, run: Run) -> dict[str, str]:
    """By `reviewer_id`, the name under which each reviewer's work is stored."""
    query = "SELECT reviewer FROM verdicts WHERE run = ? GROUP BY reviewer ORDER BY min(time) DESC"
    return {reviewer_id(name): name for (name,) in database.execute(query, [run.id])}


def _replace(
    database: sqlite3.Connection, run: Run, replaced: Sequence[Row], row: Row, names: Mapping[str, str]
) -> None:
    """Store `row` under the name that `names` has for its reviewer."""
    database.executemany("DELETE FROM verdicts WHERE rowid = ?", [[one["rowid"]] for one in replaced])
    row = row | {"reviewer": names.get(reviewer_id(row["reviewer"]), row["reviewer"])}
    cells, columns = [row[name] for name in STORED_COLUMNS], ", ".join(STORED_COLUMNS)
    database.execute(f"INSERT INTO verdicts (run, {columns}) VALUES (?{', ?' * len(cells)})", [run.id, *cells])
