"""Bulk actions. Each is a preview first, and then one action in the edit log."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pyhighlights_core.audit.labels.annotators import APART
from pyhighlights_core.audit.labels.swaps import SWAP
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.rewriting import without_phrases
from pyhighlights_core.corpus.rows import CONFLICT
from pyhighlights_core.errors import InputError
from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.fixing.label_decisions import ACCEPTED
from pyhighlights_core.fixing.worklist import Worklist
from pyhighlights_core.notes import Note, as_note
from pyhighlights_core.wording import count, listing, split_name
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.edit_log import EditLog

_NOT_ABOUT_COPIES = ("label", SWAP, APART, "personal-data")


@dataclass(frozen=True, eq=False)
class Preview:
    sentence: str
    edits: Sequence[Edit]
    table: pd.DataFrame
    """One line for each row that would change: `id`, `file`, `row`, `split`, `before`, `after`, and maybe more."""
    notes: Sequence[Note]
    seen: int
    staying: Sequence[int] = field(default=(), kw_only=True)
    """The keys of the copies that stay in the place of others."""


def write_bulk(log: EditLog, preview: Preview, author: str) -> int | None:
    """Returns the action's id, or None if all of it is in the log already. Refuses if its rows were decided since."""
    decisions = log.decisions()
    if all(decisions.value(edit.row, edit.field, subject=edit.subject) == edit.after for edit in preview.edits):
        return None
    keys = {*preview.staying, *(edit.row for edit in preview.edits)} - {None}
    if any(entry.id > preview.seen and entry.edit.row in keys for entry in decisions.entries):
        raise InputError(
            "Some of these rows were decided since that preview was made. Look at the new one.", code="preview-outdated"
        )
    return log.append(preview.edits, author, seen=preview.seen)


def accept_suggestions(worklist: Worklist, held_out: bool = False) -> Preview:
    """For the doubtful labels that nobody has decided. In validation and test, only with `held_out`."""
    draft, left_out = worklist.draft, 0
    changes: dict[int, str] = {}
    for item in map(worklist.item, worklist.open_positions.tolist()):
        rows = [row for row in item.rows if not draft.state(row).is_removed] if item.kind == "label" else []
        # The model read the old wording.
        if any(map(draft.is_reworded, rows)):
            continue
        if held_out or not draft.any_held_out(rows):
            changes |= dict.fromkeys(rows, item.subject)
        else:
            left_out += len(rows)
    edits = [draft.edit(row, "label", label, ACCEPTED) for row, label in changes.items()]
    table = _table(draft, list(changes), [edit.before for edit in edits], list(changes.values()))
    text = f"Left out: {count(left_out, 'row')} in validation or test, or with a copy there."
    notes = draft.notes_on(edits) + [Note(text, code="held-out-left-out")] * bool(left_out)
    sentence = f"{count(len(edits), 'label')} would change." if edits else "No suggestion is left to accept."
    table = table.assign(text=[draft.state(row).text for row in changes])
    return Preview(sentence, edits, table, notes, draft.decisions.seen)


def remove_phrase(draft: Draft, phrase: str) -> Preview:
    """One rule, which also reaches the rows of later versions."""
    phrase = " ".join(phrase.split())
    rows = draft.holders(phrase)
    before = [draft.state(row).text for row in rows]
    after = [without_phrases(text, [phrase]) for text in before]
    # A text that was typed after the rule is meant as it stands.
    is_rule = phrase in draft.phrases
    edits = [
        *(
            draft.edit(row, "text", text, "held a removed phrase")
            for row, text in zip(rows, after, strict=True)
            if is_rule
        ),
        *[Edit(None, "phrase", subject=phrase)] * (bool(rows) and not is_rule),
    ]
    emptied = sum(not text.strip() for text in after)
    warning = Note(f"Nothing would be left of {count(emptied, 'text')}.", code="texts-emptied", severity="warning")
    sentence = f"{count(len(rows), 'text')} would lose this phrase." if rows else "No text holds this phrase."
    notes = [warning] * bool(emptied) + draft.notes_on(edits)
    return Preview(sentence, edits, _table(draft, rows, before, after), notes, draft.decisions.seen)


def keep_one_copy(draft: Draft, repair: Repair) -> Preview:
    """What `repair` does to the corpus with its edits, but for the rows that a person chose to keep."""
    edited = draft.view.apply().corpus
    repaired, in_base = repair.apply(edited), draft.base.provenance.rows(edited.provenance.keys)
    step, starts = repaired.receipt.steps[-1], edited.provenance.starts
    rows, edits, staying, spared = [], [], [], 0
    for removal in step.removed:
        row = int(in_base[starts[removal.split] + removal.sample_id])
        if _is_spared(draft, row) or (CONFLICT in removal.reason and draft.is_decided(row, "label")):
            spared += 1
            continue
        reason = removal.reason
        if removal.kept_split is not None and removal.kept_sample_id is not None:
            staying.append(edited.provenance.key(removal.kept_split, removal.kept_sample_id))
            reason += f"; {edited.provenance.name(removal.kept_split, removal.kept_sample_id)} stays"
        rows.append(row)
        edits.append(draft.edit(row, "removed", True, reason))
    losses = listing(
        count(lost, f"{split_name(split)} row")
        for split in step.rows_before
        if (lost := sum(draft.state(row).split == split for row in rows))
    )
    removed, were = len(rows), edited.provenance.rows(repaired.provenance.keys)
    labels = _labels(repaired)
    for at in np.flatnonzero(labels != _labels(edited)[were]).tolist():
        row = int(in_base[were[at]])
        if draft.is_decided(row, "label") or draft.is_kept(row, "conflict"):
            spared += 1
            continue
        rows.append(row)
        edits.append(draft.edit(row, "label", "" if labels[at] == UNLABELLED else edited.classes[labels[at]], CONFLICT))
    parts = [f"{losses} would go"] * bool(removed)
    parts += [f"{count(len(rows) - removed, 'label')} would change"] * (len(rows) > removed)
    after = ["removed" if edit.field == "removed" else edit.after or "no label" for edit in edits]
    table = _table(draft, rows, [draft.state(row).label for row in rows], after)
    table = table.assign(why=[edit.reason for edit in edits], text=[draft.state(row).text for row in rows])
    kept = Note(f"Spared: {count(spared, 'row')} that a person decided on.", code="rows-spared")
    notes = [*draft.notes_on(edits), *[kept] * bool(spared), *(map(as_note, step.notes) if edits else ())]
    sentence = f"{', and '.join(parts)}." if parts else "Nothing is left to remove."
    return Preview(sentence, edits, table, notes, draft.decisions.seen, staying=staying)


def _is_spared(draft: Draft, row: int) -> bool:
    """Keeping a doubtful label, or personal data, says nothing about the row's copies."""
    return row in draft.clashes or any(
        decision.winner and (field in ("removed", "split") or (field == "keep" and subject not in _NOT_ABOUT_COPIES))
        for (field, subject), decision in draft.decided(row).items()
    )


def _labels(corpus: Corpus) -> np.ndarray:
    return np.concatenate([frame["label"].to_numpy() for frame in corpus.splits.values()])


def _table(draft: Draft, rows: Sequence[int], before: Sequence[str], after: Sequence[str]) -> pd.DataFrame:
    splits = [draft.state(row).split for row in rows]
    return draft.base.provenance.table(rows).assign(split=splits, before=list(before), after=list(after))
