"""Bulk actions where a text has several labels."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from pyhighlights_core.corpus.label_sets import labels_in
from pyhighlights_core.corpus.rows import CONFLICT
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.corpus.votes import HighlightRule
from pyhighlights_core.fixing.bulk import Preview, preview_table
from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.fixing.label_decisions import FOR_MANY, is_label_decided
from pyhighlights_core.fixing.worklist import Worklist, open_issues
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.set_changes import changed_set, merged_set
from pyhighlights_core.wording import count


def change_labels(
    draft: Draft, add: Sequence[str] = (), remove: Sequence[str] = (), having: Sequence[str] = (), phrase: str = ""
) -> Preview:
    """In the texts that have all the labels `having`, and hold `phrase`. Unlabelled texts stay so."""

    @cache
    def changed(name: str) -> str:
        return changed_set(name, add, remove) if name and set(having) <= set(labels_in(name)) else name

    if phrase.strip():
        rows = draft.holders(" ".join(phrase.split()))
    else:
        would_change = np.array([*(changed(name) != name for name in draft.base.classes), False])
        labels = np.concatenate([frame["label"].to_numpy() for frame in draft.base.splits.values()])
        rows = np.union1d(np.flatnonzero(would_change[labels]), draft.rows_of(draft.decisions.entries)).tolist()
    states = {row: state for row in rows if not (state := draft.state(row)).is_removed}
    wanted = {row: name for row, state in states.items() if (name := changed(state.label)) != state.label}
    spared = {row for row in wanted if row in draft.clashes or is_label_decided(draft.decided(row))}
    changes = {row: name for row, name in wanted.items() if row not in spared}
    return _preview(draft, changes, FOR_MANY, len(spared), "No text would change.")


def merge_conflicts(worklist: Worklist, rule: HighlightRule) -> Preview:
    """Gives the copies of a text the labels that most, any or all of them have. No row is removed."""
    draft, spared = worklist.draft, 0
    changes: dict[int, str] = {}
    for item in map(worklist.item, worklist.open_positions.tolist()):
        copies: dict[str, dict[int, str]] = {}
        for row in item.rows if item.kind == "copies" and "conflict" in open_issues(draft, item) else ():
            if not (state := draft.state(row)).is_removed and state.label:
                copies.setdefault(normalize(state.text), {})[row] = state.label
        for labels in copies.values():
            merged = merged_set(list(labels.values()), rule)
            differing = {row: merged for row, name in labels.items() if name != merged}
            if any(row in draft.clashes or is_label_decided(draft.decided(row)) for row in labels):
                spared += len(differing)
            else:
                changes |= differing
    return _preview(draft, changes, CONFLICT, spared, "No conflict is left to settle.")


def _preview(draft: Draft, changes: Mapping[int, str], reason: str, spared: int, otherwise: str) -> Preview:
    edits = [draft.edit(row, "label", name, reason) for row, name in changes.items()]
    table = preview_table(draft, list(changes), [edit.before for edit in edits], list(changes.values()))
    emptied = sum(not labels_in(name) for name in changes.values())
    sentences = {
        "labels-emptied": emptied and f"{count(emptied, 'text')} would be left with none of the labels.",
        "rows-spared": spared and f"Spared: {count(spared, 'row')} whose labels a person decided on.",
    }
    notes = [*draft.notes_on(edits), *(Note(text, code=code) for code, text in sentences.items() if text)]
    sentence = f"The labels of {count(len(edits), 'text')} would change." if edits else otherwise
    texts = [draft.state(row).text for row in changes]
    return Preview(sentence, edits, table.assign(text=texts), notes, draft.decisions.seen)
