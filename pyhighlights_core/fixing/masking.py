"""Masking personal data in all texts at once: a preview first, and then one action in the edit log."""

from pyhighlights_core.audit.personal_data import check_personal_data, other_column_notes, spared_notes
from pyhighlights_core.corpus.personal_data.search import find, masked
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.fixing.bulk import Preview
from pyhighlights_core.fixing.draft import MASKED, Draft
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count


def mask_personal_data(draft: Draft) -> Preview:
    """In the texts as they stand now, but for the rows that a person chose to keep, or that people disagree on."""
    reworded = draft.rows_of(draft.decisions.winners("text")).tolist()
    states = {row: draft.state(row) for row in sorted({*check_personal_data(draft.base).found, *reworded})}
    texts = {row: masked(state.text) for row, state in states.items() if not state.is_removed}
    holders = [row for row, text in texts.items() if text != states[row].text]
    rows = [row for row in holders if not (draft.is_kept(row, "personal-data") or row in draft.clashes)]
    edits = [draft.edit(row, "text", texts[row], MASKED) for row in rows]
    before, after = [edit.before for edit in edits], [edit.after for edit in edits]
    table = draft.base.provenance.table(rows)
    table = table.assign(split=[states[row].split for row in rows], before=before, after=after)
    table = table.assign(
        masked=[", ".join(text[one.start : one.end] for one in find(text)) for text in before], text=after
    )
    notes = [*draft.notes_on(edits), *other_column_notes(draft.base), *spared_notes(len(holders) - len(rows))]
    if copies := len(set(map(normalize, before))) - len(set(map(normalize, after))):
        text = f"{count(copies, 'text')} would then be the same as another. Audit again to see whether any leaks."
        notes.append(Note(text, code="masking-makes-copies"))
    sentence = f"{count(len(rows), 'text')} would be masked." if rows else "Nothing is left to mask."
    return Preview(sentence, edits, table, notes, draft.decisions.seen)
