"""Masking personal data in all texts at once: a preview first, and then one action in the edit log."""

from pyhighlights_core.audit.personal_data import PersonalData, other_column_notes, spared_notes
from pyhighlights_core.corpus.personal_data.search import find, replaced
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.fixing.bulk import Preview, preview_table
from pyhighlights_core.fixing.draft import MASKED, Draft
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count


def mask_personal_data(draft: Draft, audited: PersonalData) -> Preview:
    """In the texts as they stand now, but for the rows that a person chose to keep, or that people disagree on.

    `audited` is what the audit found. Only the texts that changed since are searched.
    """
    keys, index = draft.audited.provenance.keys, audited.index
    known = {index.texts.iat[row]: found for row, found in audited.found.items()}
    candidates = {*draft.base.provenance.rows(keys[audited.rows]).tolist(), *draft.changed, *draft.rephrased}
    texts = {row: state.text for row in sorted(candidates) if not (state := draft.state(row)).is_removed}
    holders = {row: found for row, text in texts.items() if (found := known.get(text) or find(text))}
    rows = [row for row in holders if not (draft.is_kept(row, "personal-data") or row in draft.clashes)]
    edits = [draft.edit(row, "text", replaced(texts[row], holders[row]), MASKED) for row in rows]
    before, after = [edit.before for edit in edits], [edit.after for edit in edits]
    hidden = [", ".join(texts[row][one.start : one.end] for one in holders[row]) for row in rows]
    table = preview_table(draft, rows, before, after).assign(masked=hidden, text=after)
    notes = [*draft.notes_on(edits), *other_column_notes(draft.base), *spared_notes(len(holders) - len(rows))]
    if copies := len(set(map(normalize, before))) - len(set(map(normalize, after))):
        text = f"{count(copies, 'text')} would then be the same as another. Audit again to see whether any leaks."
        notes.append(Note(text, code="masking-makes-copies"))
    sentence = f"{count(len(rows), 'text')} would be masked." if rows else "Nothing is left to mask."
    return Preview(sentence, edits, table, notes, draft.decisions.seen)
