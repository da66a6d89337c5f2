"""A corpus's edits, phrases and leaks, all the way back into the user's file."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from pyhighlights_core.audit.dismissals import Dismissals
from pyhighlights_core.audit.personal_data import (
    NOT_FOUND,
    NOTHING_FOUND,
    check_personal_data,
    other_column_notes,
    spared_notes,
)
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.personal_data.search import find_in, replaced
from pyhighlights_core.corpus.rewriting import phrase_pattern
from pyhighlights_core.errors import InputError
from pyhighlights_core.fixing.copies import SparingRepair
from pyhighlights_core.io.write_back.own_file import OwnFile, own_file_since
from pyhighlights_core.io.write_back.saving import was_just_read
from pyhighlights_core.notes import Hint, Note, as_note
from pyhighlights_core.prepare.edits import Edits, RowEdit
from pyhighlights_core.prepare.edits_table import read_edits
from pyhighlights_core.wording import count, quoted
from pyhighlights_core.workspace import editing
from pyhighlights_core.workspace.decisions import Decisions
from pyhighlights_core.workspace.dismissals import dismissals_in
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.store import CorpusStore


def fix_corpus(
    corpus: Corpus,
    *,
    edits: str | Path | pd.DataFrame | None = None,
    remove_phrases: Sequence[str] = (),
    mask_personal_data: bool = False,
    remove_leakage: bool = False,
    near: bool = False,
    with_edits: bool = False,
    suffix: str = "",
    workspace: CorpusStore | None = None,
) -> OwnFile:
    """Correct a corpus, in the order of the arguments, and give back the files that it was read from.

    Args:
        corpus: Unless it was just read from files, its edit log applies first. Nothing is stored or logged.
        edits: A table with `id`, and any of `label`, `text`, `split` and `remove`. A cell that is empty, or says what
            the corpus does, changes nothing.
        remove_phrases: Taken out of every text, in any letter case and spacing.
        mask_personal_data: Put [email], [phone], [card] and [account] in the place of such data, but for the rows
            that a person chose to keep. Names are not found.
        remove_leakage: Remove the rows that `Repair` does, but for those that a person decided on in the log.
        near: And near-duplicates as well.
        with_edits: Apply the edit log also to a corpus that was just read from files.
        suffix: Such as ".parquet": the format, where the source's own cannot be written.
        workspace: Where the edit log is. By default the user's.

    Returns:
        What `own_file` does. `save(path)` writes it.

    Raises:
        InputError: `edits` names an unknown row, class or split, or contradicts itself; or a phrase is blank.
    """
    if not isinstance(corpus, Corpus):
        raise InputError(
            f"Fixing takes a Corpus, not a {type(corpus).__name__}. open_corpus() gives one.", code="wrong-type"
        )
    phrases = [remove_phrases] if isinstance(remove_phrases, str) else list(remove_phrases)
    if not all(map(str.strip, phrases)):
        raise InputError(
            "A phrase to remove is blank.", Hint("Give its words.", "remove_phrase"), code="invalid-option"
        )
    fixed, decisions, workspace = corpus, Decisions(), workspace or CorpusStore()
    notes: list[Note] = []
    if with_edits or not was_just_read(corpus.provenance.source):
        fixed, notes, _ = editing.with_edits(workspace, corpus := workspace.identify(corpus))
        decisions = EditLog.of(workspace, fixed).decisions()
    else:
        notes = editing.unapplied_notes(workspace, corpus)
    if edits is not None:
        rows, more = read_edits(edits if isinstance(edits, pd.DataFrame) else Path(edits).expanduser(), fixed, corpus)
        fixed, notes = Edits(rows).apply(fixed) if rows else fixed, notes + more
    if phrases:
        notes += [
            Note(f"No text holds {quoted(one)}.", code="phrase-not-found", severity="warning")
            for one in phrases
            if not _holds(fixed, one)
        ]
        fixed = Edits(phrases=phrases).apply(fixed)
    if mask_personal_data:
        fixed, more = _masked(fixed, dismissals_in(decisions))
        notes += more
    if remove_leakage or near:
        repair = SparingRepair.of(fixed, Repair(near_duplicates=near), decisions)
        fixed, notes = repair.result(), notes + repair.spared_notes
    return own_file_with_notes(fixed, corpus, notes, suffix)


def own_file_with_notes(fixed: Corpus, corpus: Corpus, notes: Sequence[Note], suffix: str = "") -> OwnFile:
    """`own_file`, led by `notes` and by what the steps since `corpus` said."""
    own = own_file_since(fixed, corpus, suffix)
    said = {note.code for note in own.notes}
    steps = fixed.receipt.steps[len(corpus.receipt.steps) :]
    earlier = (*notes, *(as_note(note) for step in steps for note in step.notes), *_left_unmasked(own, fixed))
    own.notes[:0] = dict.fromkeys(note for note in earlier if note.code not in said)
    return own


def _masked(corpus: Corpus, kept: Dismissals) -> tuple[Corpus, list[Note]]:
    found = check_personal_data(corpus)
    rows = found.rows[~kept.are_kept(corpus, found.rows, "personal-data")]
    texts = zip(rows.tolist(), found.index.texts.iloc[rows], strict=True)
    edits = [RowEdit(*corpus.provenance.place(row), text=replaced(text, found.found[row])) for row, text in texts]
    said = f"Masked personal data in {count(len(rows), 'text')}." if len(found.rows) else NOTHING_FOUND
    notes = [Note(f"{said} {NOT_FOUND}", code="personal-data-masked"), *spared_notes(len(found.rows) - len(rows))]
    return Edits(edits).apply(corpus) if edits else corpus, notes


def _left_unmasked(own: OwnFile, fixed: Corpus) -> list[Note]:
    """Whoever masks is about to share, so they must know where the data still stands."""
    before, after = (own.changes[side].astype("str").fillna("") for side in ("before", "after"))
    if not any(found[0].placeholder in after.iat[at] for at, found in find_in(before).items()):
        return []
    text = "The list of changes quotes the texts as they were before masking. Do not pass it on with the file."
    return [Note(text, code="changes-unmasked", severity="warning"), *other_column_notes(fixed)]


def _holds(corpus: Corpus, phrase: str) -> bool:
    return any(map(phrase_pattern(phrase).search, (text for frame in corpus.splits.values() for text in frame["text"])))
