"""What reviewers made of a run's predictions: verdicts, notes and corrections, in `reviews.sqlite`."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Literal

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.workspace import Workspace
from pyhighlights_core.storage import FORMAT, check_format
from pyhighlights_core.wording import listing, quoted

Verdict = Literal["right", "partly", "wrong", "wrong label"]
VERDICTS: dict[Verdict, str] = {
    "right": "Right words",
    "partly": "Partly",
    "wrong": "Wrong words",
    "wrong label": "Wrong label",
}

# A verdict is about one seed's words. A correction is about the text, so it only notes the seed that was on show.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS verdicts (
    run TEXT, seed INTEGER, split TEXT, sample_id INTEGER, reviewer TEXT,
    verdict TEXT, note TEXT NOT NULL DEFAULT '', sampled INTEGER NOT NULL DEFAULT 0, time REAL,
    PRIMARY KEY (run, seed, split, sample_id, reviewer));
CREATE TABLE IF NOT EXISTS corrections (
    run TEXT, split TEXT, sample_id INTEGER, reviewer TEXT,
    selected TEXT, label INTEGER, seed INTEGER, time REAL,
    PRIMARY KEY (run, split, sample_id, reviewer));
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_COLUMNS = {
    "verdicts": ("seed", "split", "sample_id", "reviewer", "verdict", "note", "sampled", "time"),
    "corrections": ("split", "sample_id", "reviewer", "selected", "label", "seed", "time"),
}
# The rest stay objects, or pandas would turn None into NaN and the labels beside it into floats.
_TYPES = {"seed": int, "sample_id": int, "sampled": bool, "time": float}


class Verdicts:
    """Each write is one statement that sets only its own fields of one reviewer's row.

    So two reviewers never overwrite each other, and a note from one tab leaves the verdict from another alone.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.root / "reviews.sqlite"

    def judge(
        self,
        run: Run,
        seed: int,
        split: str,
        sample_id: int,
        reviewer: str,
        verdict: Verdict | None,
        *,
        sampled: bool = False,
    ) -> None:
        """None takes a verdict back. `sampled` says that the random queue led to this text, which stays true."""
        if verdict is not None and verdict not in VERDICTS:
            raise InputError(f"A verdict is {listing(map(quoted, VERDICTS), last='or')}, not {quoted(verdict)}.")
        drawn = {"sampled": True} if sampled else {}
        self._set("verdicts", run, seed, split, sample_id, reviewer, verdict=verdict, **drawn)

    def note(self, run: Run, seed: int, split: str, sample_id: int, reviewer: str, note: str) -> None:
        self._set("verdicts", run, seed, split, sample_id, reviewer, note=note.strip())

    def correct_words(
        self, run: Run, seed: int, split: str, sample_id: int, reviewer: str, selected: Iterable[int] | None
    ) -> None:
        """The positions of the words that are the evidence, which may be none. None takes a correction back."""
        positions = None if selected is None else json.dumps(sorted(set(map(int, selected))))
        self._set("corrections", run, seed, split, sample_id, reviewer, selected=positions)

    def correct_label(self, run: Run, seed: int, split: str, sample_id: int, reviewer: str, label: int | None) -> None:
        """`label` indexes `run.classes`. None takes a correction back."""
        self._set("corrections", run, seed, split, sample_id, reviewer, label=None if label is None else int(label))

    def of(self, run: Run, *, seed: int | None = None, split: str | None = None) -> pd.DataFrame:
        """One row per seed, text and reviewer, oldest first. A row with only a note has no `verdict`."""
        seed = None if seed is None else int(seed)  # SQLite would take NumPy's for bytes, and match nothing.
        return self._read("verdicts", "verdict IS NOT NULL OR note != ''", run=run.id, seed=seed, split=split)

    def corrections(self, run: Run, *, split: str | None = None) -> pd.DataFrame:
        """One row per text and reviewer, oldest first.

        `selected` lists word positions and `label` indexes `run.classes`; either is None where it was left alone.
        `seed` is the one whose words the reviewer started from, and `time` is in seconds since 1970.
        """
        return self._read("corrections", "selected IS NOT NULL OR label IS NOT NULL", run=run.id, split=split)

    def forget(self, run: Run) -> None:
        """Remove all that was said about a run, as when it is deleted."""
        if self.path.exists():
            with self._connected() as database:
                for table in "verdicts", "corrections":
                    database.execute(f"DELETE FROM {table} WHERE run = ?", [run.id])

    def _set(self, table: str, run: Run, seed: int, split: str, sample_id: int, reviewer: str, **fields: Any) -> None:
        if not (reviewer := reviewer_key(reviewer)):
            raise InputError("Give your name first, so that your work is kept apart from a colleague's.")
        fields |= {"seed": int(seed), "time": time.time()}
        row = {"run": run.id, "split": split, "sample_id": int(sample_id), "reviewer": reviewer, **fields}
        with self._connected() as database:
            database.execute(
                f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join(f':{name}' for name in row)}) "
                f"ON CONFLICT DO UPDATE SET {', '.join(f'{name} = :{name}' for name in fields)}",
                row,
            )

    def _read(self, table: str, condition: str, **wanted: object) -> pd.DataFrame:
        """Typed column by column: converting and filtering a whole frame took longer than the rest of a step."""
        names, rows = _COLUMNS[table], []
        if self.path.exists():
            matching = " AND ".join(f"{name} = :{name}" for name, value in wanted.items() if value is not None)
            with self._connected() as database:
                query = f"SELECT {', '.join(names)} FROM {table} WHERE {matching} AND ({condition}) ORDER BY time"
                rows = database.execute(query, wanted).fetchall()
        columns = {name: [row[place] for row in rows] for place, name in enumerate(names)}
        if "selected" in columns:
            columns["selected"] = [cell and json.loads(cell) for cell in columns["selected"]]
        return pd.DataFrame({name: pd.Series(cells, dtype=_TYPES.get(name, object)) for name, cells in columns.items()})

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                check_format(version, self.path)
                if not version:
                    database.executescript(_SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self.path} cannot be used: {error}. It was left as it is. "
                "Check that it can be written, or put a backup in its place."
            ) from error


def values_of(rows: pd.DataFrame, *names: str) -> Iterator[tuple[Any, ...]]:
    """Each row's values of `names`. On the few rows that people judge, this is far quicker than a frame's masks."""
    return zip(*(rows[name].tolist() for name in names), strict=True)


def reviewer_key(name: str) -> str:
    """A name as it is stored, so that a stray space makes no second reviewer."""
    return " ".join(name.split())
