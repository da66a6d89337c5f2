"""`reviews.sqlite`: one row per reviewer and text, which follows its run into an archive and out of the workspace.

A verdict is about one seed's words, and goes with its run. A correction is about the text: once its run is deleted it
is filed under the corpus, where every run on that corpus finds it. A run's own row wins; the corpus's only fills gaps.

Each field has its own time, in the column `<field>_time`. A blank field that has one was taken back; a blank field
without one was never set.
"""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.review_rows import Row, Targets
from pyhighlights_core.runs.run import Run
from pyhighlights_core.workspace.authors import reviewer_id
from pyhighlights_core.workspace.database import Database

_RUN_TABLES = ("verdicts", "corrections", "drafts", "claims", "run_corpora")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    place: tuple[str, ...]
    """With the reviewer, what a row is about."""
    blank: Mapping[str, Any]
    """The fields that a reviewer sets, as they are before that."""
    columns: tuple[str, ...]
    """Without the fields' times."""
    has_content: Callable[[Row], object]
    """False once all is taken back. Such a row stays, so that an older archive cannot bring the decision back."""

    @cached_property
    def time_columns(self) -> dict[str, str]:
        return {field: f"{field}_time" for field in self.blank}

    @cached_property
    def stored_columns(self) -> tuple[str, ...]:
        return (*self.columns, *self.time_columns.values())


VERDICT_TABLE = Table(
    "verdicts",
    ("seed", "split", "sample_id"),
    {"verdict": None, "note": ""},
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


class ReviewDatabase(Database):
    def read(self, table: Table, run: Run, **wanted: object) -> list[Row]:
        """One row per place and reviewer, oldest first, where the columns are as `wanted`."""
        return [row for row in self.read_all(table, run, **wanted) if table.has_content(row)]

    def read_all(self, table: Table, run: Run, **wanted: object) -> list[Row]:
        """`read`, with the rows in which all was taken back."""
        if not self.path.exists():
            return []
        with self.connect() as database:
            rows = _select(database, table, _keys(table, run), wanted)
        # Without its corpus a row cannot be checked, and is still worth reading.
        with suppress(InputError):
            rows = Targets(run).valid(rows)
        return _rows_of_run(table, run.id, rows)

    def update_row(self, table: Table, run: Run, change: Row) -> None:
        """Set the one field in `change` of a reviewer's row. Its other fields, and other reviewers' rows, stay."""
        (field,) = change.keys() & table.blank.keys()
        with self.run_transaction(run) as database:
            keys, now = _keys(table, run), time.time()
            stored = _reviewer_rows(database, table, keys, change)
            own, inherited = _split_own(run.id, stored)
            column = table.time_columns[field]
            # A field that the run shows from the corpus's row is changed there, for every run that shows it.
            in_own, in_corpus = (_one_row(table, rows, change)[column] is not None for rows in (own, inherited))
            to_corpus = inherited and (not own or (in_corpus and not in_own))
            key, stored = (keys[-1], inherited) if to_corpus else (run.id, own)
            before = _one_row(table, stored, change)
            row = before | change | {"time": now, column: now}
            if before.get("sampled"):
                row["sampled"] = before["sampled"]
            _replace(database, table, key, stored, row, _first_names(database, table, keys))

    def merge_reviews(self, run: Run, given: Mapping[Table, Sequence[Row]]) -> Counter[Table]:
        """Take in each field that was set or taken back later than here, and count the rows that this changes."""
        changed: Counter[Table] = Counter()
        if not (self.path.exists() or any(given.values())):
            return changed
        with self.run_transaction(run) as database:
            for table, rows in given.items():
                keys = _keys(table, run)
                names = _first_names(database, table, keys)
                for row in _merge_rows(table, rows):
                    stored = _reviewer_rows(database, table, keys, row)
                    here = _one_row(table, _rows_of_run(table, run.id, stored), row)
                    # A time in the future comes from a wrong clock, and would beat every decision made here.
                    news = [
                        field
                        for field, column in table.time_columns.items()
                        if row[column] is not None
                        and (here[column] is None or here[column] < row[column] <= time.time())
                    ]
                    if news:
                        own, _ = _split_own(run.id, stored)
                        updated = _copy_fields(table, _one_row(table, own, row), row, news)
                        _replace(database, table, run.id, own, updated, names)
                        changed[table] += any(here[field] != row[field] for field in news)
        return changed

    def forget_run(self, run: Run) -> None:
        """Remove all that is about `run`, its corrections included."""
        if self.path.exists():
            with self.transaction() as database:
                _delete_rows(database, run.id)

    def retire_run(self, run: Run) -> None:
        """Hand the corrections of `run` to its corpus, and remove the rest."""
        if self.path.exists():
            with self.transaction() as database:
                _retire(database, run.id, _recorded_corpus(database, run) or _corpus(run))

    def require_usable(self) -> None:
        """Raises if the database is damaged, read-only or of a later format. It needs no room on the disk."""
        if self.path.exists():
            with self.connect() as database:
                database.execute("BEGIN IMMEDIATE")
                if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                    raise sqlite3.DatabaseError("database disk image is malformed")
                database.rollback()

    def query(self, table: str, statement: str, values: Sequence[object]) -> list[Any]:
        """The rows that `statement` selects from `table`, which a database of an earlier release may lack."""
        if not self.path.exists():
            return []
        with self.connect() as database:
            return database.execute(statement, values).fetchall() if _has_table(database, table) else []

    @contextmanager
    def run_transaction(self, run: Run) -> Iterator[sqlite3.Connection]:
        """One transaction about a run that exists."""
        run.require_exists()
        with self.transaction() as database:
            # Again under the lock, which deletion takes last: so it either sweeps this write away, or stops it.
            run.require_exists()
            if (recorded := _recorded_corpus(database, run)) != _corpus(run):
                if recorded:  # Another run had this id, and its folder was removed by hand.
                    _retire(database, run.id, recorded)
                database.execute("INSERT OR REPLACE INTO run_corpora VALUES (?, ?)", [run.id, _corpus(run)])
            yield database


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
    wanted = {name: value for name, value in wanted.items() if value is not None}
    conditions = " AND ".join([_run_in(keys), *(f"{name} = ?" for name in wanted)])
    # Every column, since a database that only an earlier release wrote lacks the fields' times.
    query = f"SELECT rowid, * FROM {table.name} WHERE {conditions} ORDER BY time"
    cursor = database.execute(query, [*keys, *wanted.values()])
    names = [name for name, *_ in cursor.description]
    rows = [dict(zip(names, cells, strict=True)) for cells in cursor]
    for row in rows if "selected" in names else ():
        row["selected"] = row["selected"] and json.loads(row["selected"])
    return rows


def _reviewer_rows(database: sqlite3.Connection, table: Table, keys: Sequence[str], row: Row) -> list[Row]:
    """What the reviewer of `row` has stored about its place, under any of their names."""
    rows = _select(database, table, keys, {name: row[name] for name in table.place})
    return [one for one in rows if reviewer_id(one["reviewer"]) == reviewer_id(row["reviewer"])]


def _fill_field_times(table: Table, row: Row) -> None:
    """Earlier releases set only `time`. It then dates each filled field, since nothing tells which one they wrote."""
    is_dated = row["time"] in [row.setdefault(column, None) for column in table.time_columns.values()]
    for field, column in table.time_columns.items():
        if row[field] != table.blank[field] and not (is_dated and row[column] is not None):
            row[column] = row["time"]


def _copy_fields(table: Table, row: Row, source: Row, fields: Sequence[str]) -> Row:
    """`row` with those `fields` of `source`, and their times."""
    if not fields:
        return row
    result = row | {name: source[name] for field in fields for name in (field, table.time_columns[field])}
    result["time"] = max(result[column] or 0 for column in table.time_columns.values())
    if result["time"] > row["time"]:
        result["seed"] = source["seed"]
    if "sampled" in row:
        result["sampled"] = row["sampled"] or source["sampled"]
    return result


def _later_fields(table: Table, row: Row, other: Row) -> list[str]:
    """Those that `other` set or took back, unless `row` did so later."""
    columns = table.time_columns.items()
    return [field for field, column in columns if other[column] is not None and other[column] >= (row[column] or 0)]


def _merge_rows(table: Table, rows: Iterable[Row]) -> list[Row]:
    """`rows` come oldest first. Each reviewer keeps their first name, and of each field their latest decision.

    The rows of a run stay apart from those of its corpus.
    """
    names: dict[str, str] = {}
    merged: dict[tuple[Any, ...], Row] = {}
    key_of = itemgetter("reviewer", *table.place)
    for row in rows:
        _fill_field_times(table, row)
        row["reviewer"] = names.setdefault(reviewer_id(row["reviewer"]), row["reviewer"])
        if earlier := merged.pop(key := (row.get("run"), key_of(row)), None):
            row = _copy_fields(table, earlier, row, _later_fields(table, earlier, row))
        merged[key] = row
    return list(merged.values())


def _split_own(run_id: str, rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The run's own rows, and those that it inherits from its corpus."""
    return [row for row in rows if row["run"] == run_id], [row for row in rows if row["run"] != run_id]


def _rows_of_run(table: Table, run_id: str, rows: Iterable[Row]) -> list[Row]:
    """One per place and reviewer, oldest first. The corpus's row gives only the fields that the run's never set."""
    own, inherited = _split_own(run_id, _merge_rows(table, rows))
    if not inherited:
        return own
    key_of = itemgetter("reviewer", *table.place)
    shown = {key_of(row): row for row in inherited}
    for row in own:
        if other := shown.get(key_of(row)):
            columns = table.time_columns.items()
            gaps = [field for field, column in columns if row[column] is None and other[column] is not None]
            row = _copy_fields(table, row, other, gaps)
        shown[key_of(row)] = row
    return sorted(shown.values(), key=itemgetter("time"))


def _one_row(table: Table, rows: Sequence[Row], about: Row) -> Row:
    """One reviewer's `rows` about one place, merged. If there are none, a blank row for the place of `about`."""
    if rows:
        return _merge_rows(table, rows)[0]
    place = {name: about[name] for name in (*table.place, "reviewer", "seed")}
    return dict.fromkeys(table.columns, 0) | dict.fromkeys(table.time_columns.values()) | dict(table.blank) | place


def _first_names(database: sqlite3.Connection, table: Table, keys: Sequence[str]) -> dict[str, str]:
    """By `reviewer_id`, the name under which each reviewer's work is stored."""
    query = f"SELECT reviewer FROM {table.name} WHERE {_run_in(keys)} GROUP BY reviewer ORDER BY min(time) DESC"
    return {reviewer_id(name): name for (name,) in database.execute(query, keys)}


def _replace(
    database: sqlite3.Connection, table: Table, key: str, replaced: Sequence[Row], row: Row, names: Mapping[str, str]
) -> None:
    """Store `row` under `key`, and under the name that `names` has for its reviewer."""
    database.executemany(f"DELETE FROM {table.name} WHERE rowid = ?", [[one["rowid"]] for one in replaced])
    row = row | {"reviewer": names.get(reviewer_id(row["reviewer"]), row["reviewer"])}
    cells = [json.dumps(row[name]) if isinstance(row[name], list) else row[name] for name in table.stored_columns]
    columns = ", ".join(table.stored_columns)
    database.execute(f"INSERT INTO {table.name} (run, {columns}) VALUES (?{', ?' * len(cells)})", [key, *cells])


def _retire(database: sqlite3.Connection, run_id: str, corpus: str | None) -> None:
    # Where nothing tells the corpus any more, they are still not erased.
    key, table = _corpus_key(corpus or f"unknown:{run_id.replace('/', ':')}"), CORRECTION_TABLE
    names = _first_names(database, table, [run_id, key])
    for row in _merge_rows(table, _select(database, table, [run_id], {})):
        stored = _reviewer_rows(database, table, [key], row)
        kept = _one_row(table, stored, row)
        later = _later_fields(table, kept, row)
        # What one run took back was its own correction, and erases no other run's.
        fields = [
            field
            for field, blank in table.blank.items()
            if (field in later if (row[field] == blank) == (kept[field] == blank) else kept[field] == blank)
        ]
        _replace(database, table, key, stored, _copy_fields(table, kept, row, fields), names)
    _delete_rows(database, run_id)


def _delete_rows(database: sqlite3.Connection, run_id: str) -> None:
    for name in _RUN_TABLES:
        database.execute(f"DELETE FROM {name} WHERE run = ?", [run_id])
