"""Bulk actions. Each is a preview first, and then one action in the edit log."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.corpus.rewriting import without_phrases
from pyhighlights_core.corpus.rows import CONFLICT
from pyhighlights_core.errors import InputError
from pyhighlights_core.fixing.copies import IN_BULK, SparingRepair
from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.fixing.history import from_difference
from pyhighlights_core.fixing.label_decisions import ACCEPTED
from pyhighlights_core.fixing.worklist import Worklist, suggested_label
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count, listing, split_name
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.edit_log import EditLog


@dataclass(frozen=True, eq=False)
class Preview:
    sentence: str
    edits: Sequence[Edit]
    table: pd.DataFrame
    """One line for each row that would change: `id`, `file`, `row`, `split`, `before`, `after`, and maybe more."""
    notes: Sequence[Note]
    seen: int


def write_bulk(log: EditLog, preview: Preview, author: str) -> int | None:
    """Returns the action's id, or None if all of it is in the log already. Refuses if its rows were decided since."""
    decisions = log.decisions()
    if all(decisions.value(edit.row, edit.field, subject=edit.subject) == edit.after for edit in preview.edits):
        return None
    keys = {edit.row for edit in preview.edits} - {None}
    if any(entry.id > preview.seen and entry.edit.row in keys for entry in decisions.entries):
        raise InputError(
            "Some of these rows were decided since that preview was made. Look at the new one.", code="preview-outdated"
        )
    return log.append(preview.edits, author, seen=preview.seen)


def accept_suggestions(worklist: Worklist, held_out: bool = False) -> Preview:
    """The sure ones, for labels that nobody has decided. In validation and test, only with `held_out`."""
    draft, left_out, unsure = worklist.draft, 0, 0
    if draft.has_new_wording:
        sentence = "A phrase was removed, or has come back, since these labels were scored. Audit again first."
        return Preview(sentence, [], preview_table(draft, [], [], []), [], draft.decisions.seen)
    changes: dict[int, str] = {}
    for item in map(worklist.item, worklist.open_positions.tolist()):
        rows = [row for row in item.rows if not draft.state(row).is_removed] if item.kind == "label" else []
        # The model read the old wording.
        if any(map(draft.is_reworded, rows)):
            continue
        if not item.is_sure:
            unsure += len(rows)
        elif held_out or not draft.any_held_out(rows):
            changes |= {row: suggested_label(draft, item, row) for row in rows}
        else:
            left_out += len(rows)
    edits = [draft.edit(row, "label", label, ACCEPTED) for row, label in changes.items()]
    table = preview_table(draft, list(changes), [edit.before for edit in edits], list(changes.values()))
    text = f"Left out: {count(left_out, 'row')} in validation or test, or with a copy there."
    notes = draft.notes_on(edits) + [Note(text, code="held-out-left-out")] * bool(left_out)
    sentence = f"{count(len(edits), 'label')} would change." if edits else "No suggestion is left to accept."
    if unsure:
        text = f"Left for a person: {count(unsure, 'row')}, where the suggestion may well be wrong too."
        notes.append(Note(text, code="unsure-left-out"))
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
    return Preview(sentence, edits, _text_table(draft, rows, before, after), notes, draft.decisions.seen)


def keep_one_copy(draft: Draft, repair: Repair) -> Preview:
    """What `repair` does to the corpus with its edits, but for the rows that a person chose to keep."""
    edited = draft.view.apply().corpus
    plan, provenance = SparingRepair.of(edited, repair, draft.decisions), edited.provenance
    in_base = draft.base.provenance.rows(provenance.keys).tolist()
    edits, twins = [], []
    for row, removal in plan.removals.items():
        twin, reason = None, removal.reason
        if removal.kept_split is not None and removal.kept_sample_id is not None:
            twins.append(twin := in_base[provenance.starts[removal.kept_split] + removal.kept_sample_id])
            reason += f"; {draft.name(twin)} stays"
        edits.append(draft.removal(in_base[row], twin, reason))
    edits += [draft.edit(in_base[row], "label", label, CONFLICT) for row, label in plan.labels.items()]
    rows = [in_base[row] for row in (*plan.removals, *plan.labels)]
    lost = Counter(removal.split for removal in plan.removals.values())
    losses = listing(count(lost[split], f"{split_name(split)} row") for split in edited.splits if lost[split])
    parts = [f"{losses} would go"] * bool(lost) + [f"{count(len(plan.labels), 'label')} would change"] * bool(
        plan.labels
    )
    after = ["removed" if edit.field == "removed" else edit.after or "no label" for edit in edits]
    table = preview_table(draft, rows, [draft.state(row).label for row in rows], after)
    table = table.assign(why=[edit.reason for edit in edits], text=[draft.state(row).text for row in rows])
    notes = [*draft.notes_on(edits), *plan.spared_notes, *(plan.repair_notes if edits else ())]
    # So that removing one of these from an old tab is a clash, and not the end of the text.
    staying = sorted(set(twins).difference(rows[: len(plan.removals)]))
    edits += [
        draft.edit(twin, "removed", False)._replace(details=IN_BULK)
        for twin in staying
        if not draft.is_decided(twin, "removed")
    ]
    sentence = f"{', and '.join(parts)}." if parts else "Nothing is left to remove."
    return Preview(sentence, edits, table, notes, draft.decisions.seen)


def _text_table(draft: Draft, rows: Sequence[int], before: Sequence[str], after: Sequence[str]) -> pd.DataFrame:
    """Each text from just before its change, or a table would show only the part that stays."""
    pairs = [from_difference(*pair, lead=20) for pair in zip(before, after, strict=True)]
    return preview_table(draft, rows, [old for old, _ in pairs], [new for _, new in pairs])


def preview_table(draft: Draft, rows: Sequence[int], before: Sequence[str], after: Sequence[str]) -> pd.DataFrame:
    splits = [draft.state(row).split for row in rows]
    return draft.base.provenance.table(rows).assign(split=splits, before=list(before), after=list(after))
