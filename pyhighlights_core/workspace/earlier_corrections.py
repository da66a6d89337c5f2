"""The corrections of format 1, which were filed under their run, on their way into the edit log.

Those that cannot be placed stay in the table `unplaced_corrections`: `waiting` for a corpus that is missing or
damaged, or for good if they name nothing.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.storage import read_json
from pyhighlights_core.workspace.corrections import Change, changes_of, insert_taken_back, seen_in_corpus
from pyhighlights_core.workspace.decisions import Entry
from pyhighlights_core.workspace.edit_rows import insert_entries
from pyhighlights_core.workspace.store import CorpusStore

OF_CORPUS = "corpus:"
"""With a fingerprint, the column `run` of a deleted run's rows. No run has it for an id, as those hold a slash."""
_COLUMNS = "split, sample_id, reviewer, selected, label, seed, time, selected_time, label_time"


def move_corrections(database: sqlite3.Connection, root: Path) -> None:
    database.execute(f"CREATE TABLE IF NOT EXISTS unplaced_corrections (run TEXT, {_COLUMNS}, waiting)")
    database.execute(f"INSERT INTO unplaced_corrections SELECT run, {_COLUMNS}, 1 FROM corrections")
    database.execute("DROP TABLE corrections")
    runs = defaultdict(list)
    for (run,) in database.execute("SELECT DISTINCT run FROM unplaced_corrections").fetchall():
        if fingerprint := _corpus_of(database, root, str(run)):
            runs[fingerprint].append(run)
    entries: list[tuple[Change, str, Entry]] = []
    for fingerprint, names in runs.items():
        try:
            corpus = CorpusStore(root).corpus(fingerprint)
        except InputError:
            continue
        entries += _take_entries(database, corpus, names)
    _insert(database, entries)


def place_waiting(database: sqlite3.Connection, corpus: Corpus, runs: Sequence[str]) -> None:
    """For a corpus that is back."""
    _insert(database, _take_entries(database, corpus, runs))


def waiting_changes(database: sqlite3.Connection, runs: Sequence[str]) -> list[Change]:
    """Unchecked: without its corpus a correction is still worth reading."""
    rows = (row for row in _waiting_rows(database, runs) if _is_well_formed(row))
    return [change for row in rows for change in changes_of(row, _owner(row))]


def _corpus_of(database: sqlite3.Connection, root: Path, run: str) -> str | None:
    if run.startswith(OF_CORPUS):
        return run.removeprefix(OF_CORPUS)
    if recorded := database.execute("SELECT corpus FROM run_corpora WHERE run = ?", [run]).fetchone():
        return str(recorded[0])
    with suppress(InputError):
        if isinstance(fingerprint := read_json(root / "runs" / run / "manifest.json").get("corpus"), str):
            database.execute("INSERT INTO run_corpora VALUES (?, ?)", [run, fingerprint])
            return fingerprint
    return None


def _waiting_rows(database: sqlite3.Connection, runs: Sequence[str]) -> Iterator[dict[str, Any]]:
    for run in runs:
        cursor = database.execute("SELECT rowid, * FROM unplaced_corrections WHERE waiting AND run = ?", [run])
        names = [name for name, *_ in cursor.description]
        for cells in cursor.fetchall():
            row = dict(zip(names, cells, strict=True))
            with suppress(ValueError, TypeError):
                row["selected"] = json.loads(row["selected"])
            yield row


def _owner(row: dict[str, Any]) -> str | None:
    return None if row["run"].startswith(OF_CORPUS) else str(row["run"])


def _is_well_formed(row: dict[str, Any]) -> bool:
    kinds: dict[str, Any] = {"split": str, "sample_id": int, "reviewer": str, "seed": int, "time": float | int}
    kinds |= {"selected": list | None, "label": int | None, "selected_time": float | None, "label_time": float | None}
    return all(isinstance(row[name], kind) for name, kind in kinds.items())


def _take_entries(database: sqlite3.Connection, corpus: Corpus, runs: Sequence[str]) -> list[tuple[Change, str, Entry]]:
    """Early releases stored anything unchecked. A row that names something in part is both placed and kept."""
    entries = []
    for row in _waiting_rows(database, runs):
        is_whole = _is_well_formed(row) and 0 <= row["sample_id"] < corpus.sizes.get(row["split"], 0)
        if is_whole:
            frame = corpus.splits[row["split"]]
            words = range(len(frame["tokens"].iat[row["sample_id"]]))
            if not all(isinstance(word, int) and word in words for word in row["selected"] or ()):
                row["selected"], is_whole = None, False
            if row["label"] not in (None, *range(len(corpus.classes))):
                row["label"], is_whole = None, False
            lineage = corpus.provenance.source.lineage
            entries += [(change, lineage, change.entry(corpus)) for change in changes_of(row, _owner(row))]
        verb = "DELETE FROM unplaced_corrections" if is_whole else "UPDATE unplaced_corrections SET waiting = 0"
        database.execute(f"{verb} WHERE rowid = ?", [row["rowid"]])
    return entries


def _insert(database: sqlite3.Connection, entries: Sequence[tuple[Change, str, Entry]]) -> None:
    """In the order in which they were made, in whichever run."""
    earlier: dict[tuple[object, ...], list[Entry]] = defaultdict(list)
    for change, lineage, entry in sorted(entries, key=lambda one: one[0].time):
        if change.value is None:
            insert_taken_back(database, lineage, entry)
        else:
            about = earlier[lineage, entry.edit.row, entry.edit.field]
            entry = entry._replace(seen=seen_in_corpus(entry.edit, about))
            about.append(entry._replace(id=insert_entries(database, lineage, [entry]) or 0))
