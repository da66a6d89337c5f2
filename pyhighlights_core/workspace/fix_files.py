"""A corpus's edits, phrases and leaks, all the way back into the user's file."""

from collections.abc import Sequence
from pathlib import Path

from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.rewriting import phrase_pattern
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.write_back.own_file import OwnFile, own_file_since
from pyhighlights_core.io.write_back.saving import was_just_read
from pyhighlights_core.notes import Hint, Note, as_note
from pyhighlights_core.prepare.edits import Edits
from pyhighlights_core.prepare.edits_table import read_edits
from pyhighlights_core.wording import quoted
from pyhighlights_core.workspace.editing import with_edits
from pyhighlights_core.workspace.store import CorpusStore


def fix_corpus(
    corpus: Corpus,
    *,
    edits: str | Path | None = None,
    remove_phrases: Sequence[str] = (),
    remove_leakage: bool = False,
    near: bool = False,
    suffix: str = "",
    workspace: CorpusStore | None = None,
) -> OwnFile:
    """Correct a corpus, in the order of the arguments, and give back the files that it was read from.

    Args:
        corpus: Unless it was just read from files, its edit log applies first. Nothing is stored or logged.
        edits: A table with `id`, and any of `label`, `text`, `split` and `remove`. A cell that is empty, or says what
            the corpus does, changes nothing.
        remove_phrases: Taken out of every text, in any letter case and spacing.
        remove_leakage: Remove the rows that `Repair` does.
        near: And near-duplicates as well.
        suffix: Such as ".parquet": the format, where the source's own cannot be written.
        workspace: Where the edit log is. By default the user's.

    Returns:
        What `own_file` does. `save(path)` writes it.

    Raises:
        InputError: `edits` names an unknown row, class or split, or contradicts itself; or a phrase is blank.
    """
    phrases = [remove_phrases] if isinstance(remove_phrases, str) else list(remove_phrases)
    if not all(map(str.strip, phrases)):
        raise InputError(
            "A phrase to remove is blank.", Hint("Give its words.", "remove_phrase"), code="invalid-option"
        )
    fixed = corpus
    notes: list[Note] = []
    if not was_just_read(corpus.provenance.source):
        fixed, notes, _ = with_edits(workspace or CorpusStore(), corpus)
    if edits is not None:
        rows, more = read_edits(Path(edits).expanduser(), fixed, corpus)
        fixed, notes = Edits(rows).apply(fixed) if rows else fixed, notes + more
    if phrases:
        notes += [
            Note(f"No text holds {quoted(one)}.", code="phrase-not-found", severity="warning")
            for one in phrases
            if not _holds(fixed, one)
        ]
        fixed = Edits(phrases=phrases).apply(fixed)
    if remove_leakage or near:
        fixed = Repair(near_duplicates=near).apply(fixed)
    return own_file_with_notes(fixed, corpus, notes, suffix)


def own_file_with_notes(fixed: Corpus, corpus: Corpus, notes: Sequence[Note], suffix: str = "") -> OwnFile:
    """`own_file`, led by `notes` and by what the steps since `corpus` said."""
    own = own_file_since(fixed, corpus, suffix)
    said = {note.code for note in own.notes}
    steps = fixed.receipt.steps[len(corpus.receipt.steps) :]
    earlier = (*notes, *(as_note(note) for step in steps for note in step.notes))
    own.notes[:0] = dict.fromkeys(note for note in earlier if note.code not in said)
    return own


def _holds(corpus: Corpus, phrase: str) -> bool:
    return any(map(phrase_pattern(phrase).search, (text for frame in corpus.splits.values() for text in frame["text"])))
