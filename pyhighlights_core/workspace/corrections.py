"""Reviewers' and annotators' corrections as entries of an edit log."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.rows import is_list
from pyhighlights_core.workspace.decisions import Decision, Decisions, Edit, Entry, Field
from pyhighlights_core.workspace.edit_rows import insert_entries
from pyhighlights_core.workspace.editing import highlight_value, highlighted_words

FIELDS: dict[str, Field] = {"selected": "highlights", "label": "label"}
"""The log's field for each column of `Verdicts.corrections`."""


class Change(NamedTuple):
    """One field of one text, as a reviewer set it or took it back. An entry's `details` hold it."""

    run: str | None
    """None if it belongs to the corpus alone, as when its run was deleted."""
    split: str
    sample_id: int
    reviewer: str
    column: str
    value: Any
    """Word positions or a class index. None where it was taken back."""
    seed: int
    time: float

    @classmethod
    def of_entry(cls, entry: Entry) -> "Change":
        details = entry.edit.details or {}
        when = entry.time if entry.undoes else details.get("time", entry.time)
        column = "label" if entry.edit.field == "label" else "selected"
        place = details["run"], details["split"], details["sample_id"]
        return cls(*place, entry.author, column, details[column], details["seed"], when)

    def entry(self, corpus: Corpus) -> Entry:
        """It has seen nothing, since reviewers judge alone."""
        field, now = FIELDS[self.column], time.time()
        answer = corpus.classes[self.value] if field == "label" and self.value is not None else self.value
        details = {
            "run": self.run,
            "corpus": corpus.fingerprint,
            "split": self.split,
            "sample_id": self.sample_id,
            "seed": self.seed,
            self.column: self.value,
            # Review shows the model's words to click on.
            "suggested": field == "highlights" and self.value is not None,
        }
        if self.time > now:  # From a wrong clock. The log must not take it for later than what follows.
            details["time"] = self.time
        edit = cell_edit(corpus, self.split, self.sample_id, field, answer)
        edit = edit._replace(reason="corrected in Review", details=details)
        return Entry(0, 0, min(self.time, now), self.reviewer, "review", 0, None, edit)


def changes_of(row: Mapping[str, Any], run: str | None) -> Iterator[Change]:
    """Of a row of an archive or of format 1, where a blank field that has a time was taken back.

    Early releases set only `time`. It then dates each filled field, since nothing tells which one they wrote.
    """
    times = {column: row.get(f"{column}_time") for column in FIELDS}
    is_dated = row["time"] in times.values()
    for column, when in times.items():
        if row[column] is not None and not (is_dated and when is not None):
            when = row["time"]
        if when is not None:
            yield Change(run, row["split"], row["sample_id"], row["reviewer"], column, row[column], row["seed"], when)


def cell_edit(corpus: Corpus, split: str, sample_id: int, field: Field, answer: Any) -> Edit:
    """`answer` is a class name or word positions. With None the cell is to be as `corpus` has it."""
    frame, provenance = corpus.splits[split], corpus.provenance
    before: Any
    if field == "label":
        label = frame["label"].iat[sample_id]
        before, after = "" if label == UNLABELLED else corpus.classes[label], answer
    else:
        text, tokens, mask = (frame[column].iat[sample_id] for column in ("text", "tokens", "highlights"))
        present = [at for at, flag in enumerate(mask) if flag] if is_list(mask) else None
        before, after = highlight_value(text, tokens, present), highlight_value(text, tokens, answer)
    key, name = provenance.key(split, sample_id), provenance.name(split, sample_id)
    return Edit(key, field, before if answer is None else after, before, row_id=name)


def answer_of(entry: Entry, corpus: Corpus, split: str, sample_id: int) -> str | tuple[int, ...] | None:
    """An entry's class or words in the terms of `corpus`. None if it has no such class."""
    if entry.edit.field == "label":
        return entry.edit.after if entry.edit.after in corpus.classes else None
    frame = corpus.splits[split]
    return highlighted_words(entry.edit.after, frame["text"].iat[sample_id], frame["tokens"].iat[sample_id])


def decision_on(decisions: Decisions, row: int | None, field: Field) -> Decision:
    return decisions.rows.get(row, {}).get((field, "")) or Decision((), (), None)


def seen_in_corpus(edit: Edit, earlier: Sequence[Entry]) -> int:
    """Who corrects a copy that holds an earlier correction has seen that one."""
    held = (one.id for one in earlier if one.edit.after == edit.before != one.edit.before)
    return max(held, default=0)


def undoing(entry: Entry, author: str, when: float, **details: Any) -> Entry:
    edit = entry.edit
    edit = edit._replace(after=edit.before, before=edit.after, details={**(edit.details or {}), **details})
    return Entry(0, 0, when, author, "review", 0, entry.id, edit)


def insert_taken_back(database: sqlite3.Connection, lineage: str, blank: Entry, earlier: Sequence[Entry] = ()) -> None:
    """Undo `earlier`. Where those are not known, `blank`, the entry of a change to None, stands in for them."""
    earlier = earlier or [blank._replace(id=insert_entries(database, lineage, [blank]) or 0)]
    seed = Change.of_entry(blank).seed
    insert_entries(database, lineage, [undoing(one, blank.author, blank.time, seed=seed) for one in earlier])
