"""A corpus and its edit log give the next snapshot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.rewriting import origins_after_edit, without_phrases
from pyhighlights_core.corpus.rows import is_list
from pyhighlights_core.corpus.text import offsets, tokenize
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.edits import Edits, RowEdit
from pyhighlights_core.wording import count
from pyhighlights_core.workspace.decisions import CELLS, Decision, Decisions, Entry, Field, RowDecisions
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.store import CorpusStore

CHANGED_SINCE = "The file has another value there now, which stays."
NO_SUCH_CLASS = "This version has no such class."


class Skipped(NamedTuple):
    """A decision that does not fit this corpus."""

    entry: Entry
    cause: str


class RowState(NamedTuple):
    """One row with its decisions applied."""

    text: str
    label: str
    """Empty for none."""
    split: str
    words: tuple[int, ...] | None
    """The highlighted positions, if a decision sets them."""
    is_removed: bool


class Edited(NamedTuple):
    corpus: Corpus
    notes: list[Note]
    """On the decisions that are not in it. What did change is in its receipt's last step."""
    skipped: list[Skipped]


def with_edits(workspace: CorpusStore, corpus: Corpus) -> Edited:
    """`corpus` with all that its edit log holds now. It is not stored. Where nothing changes, it is `corpus` itself."""
    corpus = workspace.identify(corpus)
    decisions = EditLog.of(workspace, corpus).decisions()
    if not decisions.entries:
        return Edited(corpus, [], [])
    edited = EditedView(before_edits(workspace, corpus), decisions).apply()
    return edited._replace(corpus=corpus) if edited.corpus.fingerprint == corpus.fingerprint else edited


def before_edits(workspace: CorpusStore, corpus: Corpus) -> Corpus:
    """The stored corpus that the log was applied to, so that a removed row can come back. Else `corpus`."""
    steps = corpus.receipt.steps
    if steps and steps[-1].step == Edits.__name__:
        source = workspace.source_record(steps[-1].parent)
        if source and source.id == corpus.provenance.source.id and workspace.holds(steps[-1].parent):
            return workspace.corpus(steps[-1].parent)
    return corpus


def highlight_value(text: str, tokens: Sequence[str], words: Sequence[int] | None) -> dict[str, Any] | None:
    """Highlights as the log holds them: by character, so that they outlast another tokenizer or an edit of the text."""
    spans = offsets(tokens, text)
    return None if words is None else {"text": text, "spans": [list(spans[word]) for word in sorted(words)]}


@dataclass(frozen=True, eq=False)
class EditedView:
    """Lays decisions over a corpus, one row at a time. Only `apply` copies it."""

    corpus: Corpus
    decisions: Decisions

    def row(self, row: int) -> RowState:
        """`row` counts the splits laid end to end."""
        edit = self._edit(row, self.decisions.rows.get(int(self.corpus.provenance.keys[row]), {}), [])
        frame = self.corpus.splits[edit.split]
        text = without_phrases(frame["text"].iat[edit.sample_id], self._phrases) if edit.text is None else edit.text
        label = self._class_names[frame["label"].iat[edit.sample_id]] if edit.label is None else edit.label
        return RowState(text, label, edit.to_split or edit.split, edit.words, edit.remove is not None)

    def apply(self) -> Edited:
        keys = [key for key in self.decisions.rows if key is not None]
        rows = sorted(zip(self.corpus.provenance.rows(keys).tolist(), keys, strict=True))
        skipped: list[Skipped] = []
        planned = (self._edit(row, self.decisions.rows[key], skipped) for row, key in rows if row != ABSENT)
        edits = [edit for edit in planned if edit != RowEdit(edit.split, edit.sample_id)]
        corpus = Edits(edits, self._phrases).apply(self.corpus) if edits or self._phrases else self.corpus
        if corpus.fingerprint == self.corpus.fingerprint:
            corpus = self.corpus
        return Edited(corpus, self._notes(skipped), skipped)

    @cached_property
    def _phrases(self) -> list[str]:
        return [rule.edit.subject for rule in self.decisions.phrases]

    @cached_property
    def _class_names(self) -> dict[int, str]:
        return {UNLABELLED: "", **dict(enumerate(self.corpus.classes))}

    def _edit(self, row: int, decided: RowDecisions, skipped: list[Skipped]) -> RowEdit:
        split, sample_id = self.corpus.provenance.place(row)
        removal = decided.get(("removed", ""))
        reason = (
            (removal.winner.edit.reason or "removed by hand")
            if removal and removal.winner and removal.winner.edit.after
            else None
        )
        changes: dict[str, Any] = {}
        # In this order: highlights are placed in the edited text.
        for name in CELLS:
            if decision := decided.get((name, "")):
                changes |= self._changes(
                    name, decision, split, sample_id, changes.get("text"), [] if reason else skipped
                )
        return RowEdit(split, sample_id, remove=reason, **changes)

    def _changes(
        self, name: Field, decision: Decision, split: str, sample_id: int, text: str | None, skipped: list[Skipped]
    ) -> dict[str, Any]:
        """The fields of a `RowEdit`. A cell that the user changed in their file since is theirs, and stays."""
        if not (entry := decision.winner or self._undoing(decision)):
            return {}
        frame, value = self.corpus.splits[split], entry.edit.after
        known = [one for each in decision.entries for one in (each.edit.before, each.edit.after)]
        change: dict[str, Any]
        if name == "highlights":
            old, tokens, mask = (frame[column].iat[sample_id] for column in ("text", "tokens", "highlights"))
            present = tuple(at for at, flag in enumerate(mask) if flag) if is_list(mask) else None
            fits = not present or present in [highlighted_words(one, old, tokens) for one in known]
            new = without_phrases(old, self._phrases) if text is None else text
            words = highlighted_words(value, new, tokens if new == old else tokenize(new, self.corpus.tokenizer))
            suggested = bool(decision.winner and (entry.edit.details or {}).get("suggested"))
            change = {"words": words, "no_highlights": words is None, "suggested": suggested}
            change = {} if (new, words) == (old, present) else change
        elif name == "text":
            old = frame["text"].iat[sample_id]
            fits = without_phrases(old, self._phrases) in [without_phrases(one, self._phrases) for one in known]
            # A rule applies to what was typed before it. What is typed afterwards is meant as it stands.
            later = [rule.edit.subject for rule in self.decisions.phrases if rule.id > entry.id or not decision.winner]
            value = without_phrases(value, later)
            change = {} if value == old == without_phrases(old, self._phrases) else {"text": value}
        elif name == "label":
            old, value = self._class_names[frame["label"].iat[sample_id]], self._renamed(value)
            fits, change = old in map(self._renamed, known), {} if value == old else {"label": value}
        else:
            fits, change = split in known, {} if value == split else {"to_split": value}
        cause = (
            NO_SUCH_CLASS
            if name == "label" and value not in self._class_names.values()
            else None
            if fits
            else CHANGED_SINCE
        )
        if cause and decision.winner and entry.edit.after != entry.edit.before:
            skipped.append(Skipped(entry, cause))
        return {} if cause else change

    def _undoing(self, decision: Decision) -> Entry | None:
        """Where all was undone after this file was loaded, an entry back to the first value: it may hold the edit."""
        first, last = decision.entries[0], decision.entries[-1]
        if decision.standing or last.time < (self.corpus.provenance.source.stored or 0):
            return None
        return last._replace(edit=first.edit._replace(after=first.edit.before))

    def _renamed(self, label: str) -> str:
        for step in self.corpus.receipt.steps if label not in self.corpus.classes else ():
            if step.step == "LabelMapper":
                label = step.settings["mapping"].get(label, label) or ""
        return label

    def _notes(self, skipped: Sequence[Skipped]) -> list[Note]:
        clashes = int((self.corpus.provenance.rows(self.decisions.clashes) != ABSENT).sum())
        undone = [one.edit for one in self.decisions.entries if one.id in self.decisions.undone and not one.undoes]
        gone = list(
            {
                edit.row
                for edit in undone
                if edit.field == "removed" and edit.row and not self.decisions.value(edit.row, "removed")
            }
        )
        baked = [step.settings["phrases"] for step in self.corpus.receipt.steps if step.step == Edits.__name__]
        fixed = len({phrase for phrases in baked for phrase in phrases} - set(self._phrases))
        fixed += int((self.corpus.provenance.rows(gone) == ABSENT).sum()) if baked else 0
        sentences = {
            "unsettled-clashes": clashes
            and f"People disagree on {count(clashes, 'row')}. That stays as it was until it is settled.",
            "edits-skipped": skipped
            and f"{count(len(skipped), 'edit does', 'edits do')} not fit this version, and had no effect.",
            "undo-too-late": fixed
            and f"This copy was made before {count(fixed, 'removal was', 'removals were')} undone. "
            "Open the original to have that back.",
        }
        return [Note(text, code=code, severity="warning") for code, text in sentences.items() if isinstance(text, str)]


def highlighted_words(value: dict[str, Any] | None, text: str, tokens: Sequence[str]) -> tuple[int, ...] | None:
    """The positions among `tokens` of the highlights of a `highlight_value`."""
    if value is None:
        return None
    origins = origins_after_edit(value["text"], text)
    marked = {offset for start, end in value["spans"] for offset in range(start, end)}
    return tuple(
        position
        for position, (start, end) in enumerate(offsets(tokens, text))
        if end > start and 2 * sum(origin in marked for origin in origins[start:end]) >= end - start
    )
