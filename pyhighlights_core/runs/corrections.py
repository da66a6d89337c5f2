"""The corrections that were made in a run, which its corpus's edit log holds.

Those of a deleted run belong to the corpus, and fill the gaps of every other run on it. A run's own correction wins.
"""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.review_database import ReviewDatabase, corpus_key, corpus_of, retire
from pyhighlights_core.runs.review_rows import Row
from pyhighlights_core.runs.run import Run
from pyhighlights_core.workspace.authors import reviewer_id
from pyhighlights_core.workspace.corrections import (
    FIELDS,
    Change,
    changes_of,
    decision_on,
    insert_taken_back,
    seen_in_corpus,
    undoing,
)
from pyhighlights_core.workspace.decisions import Decisions, Entry
from pyhighlights_core.workspace.earlier_corrections import place_waiting, waiting_changes
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.edit_rows import insert_entries
from pyhighlights_core.workspace.store import CorpusStore

COLUMNS = ("split", "sample_id", "reviewer", "selected", "label", "seed", "time")


class _Logged(NamedTuple):
    change: Change
    entry: Entry | None
    """None once it is undone."""
    number: int
    """The id of its entry."""


class _History(NamedTuple):
    """Of one reviewer and one field of one text, in the log's order."""

    own: list[_Logged]
    inherited: list[_Logged]

    @property
    def shown(self) -> Change | None:
        about = self.own or self.inherited
        live = [one.change for one in about if one.entry]
        if live and (self.own or live[-1].run is None):
            return live[-1]
        return max(live or [one.change for one in about], key=lambda change: change.time, default=None)


# By split, `sample_id`, reviewer and column.
_Histories = Mapping[tuple[str, int, str, str], _History]


class RunCorrections:
    """A caller that holds the run's `corpus` already spares it being loaded."""

    def __init__(self, run: Run, corpus: Corpus | None = None) -> None:
        self.run, self._given = run, corpus
        self._database = ReviewDatabase(run.workspace_root)

    def read(self, split: str | None = None, *, with_taken_back: bool = False) -> list[Row]:
        """One row per text and reviewer, oldest first, in `COLUMNS` and with the time of each field."""
        if not self._database.path.exists():
            return []
        with self._database.connect() as database:
            fingerprint = corpus_of(database, self.run)
            waiting = waiting_changes(database, self._keys(fingerprint))
        if waiting:
            with suppress(InputError), self._transaction():
                waiting = []
        with self._database.connect() as database:
            log = self._log(database, fingerprint)
            rows = _rows(self._histories(database, log.within(database) if log else Decisions(), waiting))
        rows = [row for row in rows if split in (None, row["split"])]
        return [row for row in rows if with_taken_back or row["selected"] is not None or row["label"] is not None]

    def save_field(self, row: Row, seen: Entry | None = None) -> None:
        """Set or take back the one field that `row` has. `seen` is another's decision that the reviewer was shown."""
        (column,) = row.keys() & FIELDS.keys()
        place = row["split"], row["sample_id"]
        with self._transaction() as (database, lineage, decisions):
            histories, reviewer = self._histories(database, decisions), reviewer_id(row["reviewer"])
            own, inherited = histories.get((*place, reviewer, column), _History([], []))
            about = [one for name in FIELDS if (one := histories.get((*place, reviewer, name)))]
            # A field that the run shows from its corpus is changed there, for every run that shows it.
            to_corpus = not own and (inherited or (about and not any(one.own for one in about)))
            run = None if to_corpus else self.run.id
            change = Change(run, *place, row["reviewer"], column, row[column], row["seed"], time.time())
            entry, live = change.entry(self._corpus), [one.entry for one in own or inherited if one.entry]
            standing = decision_on(decisions, entry.edit.row, entry.edit.field).standing
            if seen:
                entry = entry._replace(seen=seen.id, edit=entry.edit._replace(before=seen.edit.after))
            else:
                entry = entry._replace(seen=seen_in_corpus(entry.edit, standing))
            if change.value is None and not seen:
                if live:
                    insert_taken_back(database, lineage, entry, live)
            elif not (live and live[-1] in standing and live[-1].edit.details == entry.edit.details):
                insert_entries(database, lineage, [entry])

    def merge_archived(self, rows: Iterable[Row]) -> int:
        """Take in each field that was set or taken back later than here, and count the rows that this changes."""
        changes = sorted((one for row in rows for one in changes_of(row, self.run.id)), key=lambda one: one.time)
        if not changes:
            return 0
        changed = set()
        with self._transaction() as (database, lineage, decisions):
            histories = self._histories(database, decisions)
            latest = {(one.split, one.sample_id, reviewer_id(one.reviewer), one.column): one for one in changes}
            for key, change in sorted(latest.items(), key=lambda item: item[1].time):
                history = histories.get(key, _History([], []))
                # A time in the future comes from a wrong clock, and would beat every decision made here.
                if (here := history.shown) and not here.time < change.time <= time.time():
                    continue
                entry = change.entry(self._corpus)
                if change.value is None:
                    insert_taken_back(database, lineage, entry, [one.entry for one in history.own if one.entry])
                else:
                    insert_entries(database, lineage, [_backdated(entry, decisions)])
                if change.value != (here and here.value):
                    changed.add(key[:-1])
        return len(changed)

    def forget_run(self) -> None:
        """Undo the run's own corrections, and remove all else that is about it."""
        if not self._database.path.exists():
            return
        with self._database.transaction() as database:
            fingerprint = corpus_of(database, self.run)
            if log := self._log(database, fingerprint):
                histories, now = self._histories(database, log.within(database)).values(), time.time()
                live = [one.entry for history in histories for one in history.own if one.entry]
                insert_entries(database, log.lineage, [undoing(one, one.author, now, forgotten=True) for one in live])
            database.execute("DELETE FROM unplaced_corrections WHERE run = ?", [self.run.id])
            retire(database, self.run.id, fingerprint)

    @cached_property
    def _corpus(self) -> Corpus:
        store, fingerprint = CorpusStore(self.run.workspace_root), self.run.corpus_fingerprint
        return self._given or _loaded(store.root, fingerprint, store.revision(fingerprint))

    def _keys(self, fingerprint: str | None) -> list[str]:
        return [self.run.id, corpus_key(fingerprint)] if fingerprint else [self.run.id]

    def _log(self, database: sqlite3.Connection, fingerprint: str | None) -> EditLog | None:
        root = self.run.workspace_root
        if self._given:
            return EditLog(root, self._given.provenance.source.lineage)
        if fingerprint and (source := CorpusStore(root).source_record(fingerprint)):
            return EditLog(root, source.lineage)
        # The corpus is damaged or gone, or was never opened in this format.
        query = "SELECT lineage FROM edits WHERE place = 'review' AND json_extract(details, '$.corpus') = ? LIMIT 1"
        found = database.execute(query, [fingerprint]).fetchone()
        return EditLog(root, found[0]) if found else None

    @contextmanager
    def _transaction(self) -> Iterator[tuple[sqlite3.Connection, str, Decisions]]:
        corpus = self._corpus
        log = EditLog(self.run.workspace_root, corpus.provenance.source.lineage)
        with self._database.run_transaction(self.run) as database:
            place_waiting(database, corpus, self._keys(corpus.fingerprint))
            yield database, log.lineage, log.within(database)

    def _histories(
        self, database: sqlite3.Connection, decisions: Decisions, waiting: Sequence[Change] = ()
    ) -> _Histories:
        deleted = dict(database.execute("SELECT id, last_entry FROM deleted_runs"))
        # They have no entry yet. Any stands in, since nothing is written while they wait.
        stand_in = Entry._make([0] * len(Entry._fields))
        unplaced = [
            _Logged(one, None if one.value is None else stand_in, deleted.get(one.run, 0) + 1)
            for one in sorted(waiting, key=lambda one: one.time)
        ]
        histories: dict[tuple[str, int, str, str], _History] = defaultdict(lambda: _History([], []))
        for one in (*unplaced, *_logged(decisions, corpus_of(database, self.run))):
            change = one.change
            is_inherited = change.run is None or one.number <= deleted.get(change.run, 0)
            if is_inherited or change.run == self.run.id:
                history = histories[change.split, change.sample_id, reviewer_id(change.reviewer), change.column]
                (history.inherited if is_inherited else history.own).append(one)
        return histories


@lru_cache(maxsize=2)
def _loaded(root: Path, fingerprint: str, revision: tuple[int, int]) -> Corpus:
    return CorpusStore(root).corpus(fingerprint)


@lru_cache(maxsize=8)
def _logged(decisions: Decisions, fingerprint: str | None) -> list[_Logged]:
    """What Review recorded on one corpus. Once for each state of the log, since every step of a review asks."""
    entries = [one for one in decisions.entries if one.place == "review" or one.undoes]
    undoings = {one.undoes: one for one in entries if one.undoes and one.id not in decisions.undone}
    found = []
    for entry in entries:
        if entry.undoes or (entry.edit.details or {}).get("corpus", "") != fingerprint:
            continue
        change = Change.of_entry(entry)
        if not (undo := undoings.get(entry.id)):
            found.append(_Logged(change, entry, entry.id))
        elif not (undo.edit.details or {}).get("forgotten"):
            taken_back = Change.of_entry(undo)._replace(reviewer=entry.author, value=None)
            found.append(_Logged(taken_back, None, entry.id))
    return found


def _rows(histories: _Histories) -> list[Row]:
    """Each reviewer keeps the name that they first used."""
    changes = [one.change for history in histories.values() for one in (*history.inherited, *history.own)]
    names = {reviewer_id(one.reviewer): one.reviewer for one in sorted(changes, key=lambda one: -one.time)}
    blank = {name: None for column in FIELDS for name in (column, f"{column}_time")}
    rows: dict[tuple[str, int, str], Row] = {}
    for (split, sample_id, reviewer, column), history in histories.items():
        if change := history.shown:
            place = {"split": split, "sample_id": sample_id, "reviewer": names[reviewer], "time": -1.0}
            row = rows.setdefault((split, sample_id, reviewer), place | blank)
            # A copy, since the log's entries are shared.
            value = list(change.value) if isinstance(change.value, list) else change.value
            row |= {column: value, f"{column}_time": change.time}
            if change.time > row["time"]:
                row |= {"seed": change.seed, "time": change.time}
    return sorted(rows.values(), key=itemgetter("time"))


def _backdated(entry: Entry, decisions: Decisions) -> Entry:
    """An archive's correction gives way to what its author, or the Audit page, or a settlement decided since."""
    standing = decision_on(decisions, entry.edit.row, entry.edit.field).standing
    later = [one for one in standing if one.time > entry.time]
    own = reviewer_id(entry.author)
    precedes = [one.id for one in later if one.seen or one.place == "audit" or reviewer_id(one.author) == own]
    details = {**(entry.edit.details or {}), **({"precedes": precedes} if precedes else {})}
    seen = seen_in_corpus(entry.edit, [one for one in standing if one not in later])
    return entry._replace(seen=seen, edit=entry.edit._replace(details=details))
