"""A corpus and its edit log give the next snapshot."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.rewriting import origins_after_edit, without_phrases
from pyhighlights_core.corpus.rows import is_list
from pyhighlights_core.corpus.text import normalize, offsets, tokenize
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.once import cached_property
from pyhighlights_core.prepare.edits import Edits, RowEdit, phrases_of
from pyhighlights_core.prepare.set_changes import possible_classes, renamed_set
from pyhighlights_core.wording import count
from pyhighlights_core.workspace.decisions import CELLS, Decision, Decisions, Entry, Field, RowDecisions
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.store import CorpusStore

CHANGED_SINCE = "The file has another value there now, which stays."
REWORDED_SINCE = "The row or its twin has another text now, so it was not removed."
TWIN_GONE = "The copy that was to stay is not in this version, so this one was not removed."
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
    # Equal rows can stand for one another and leave the content as it is.
    is_same = np.array_equal(edited.corpus.provenance.keys, corpus.provenance.keys)
    return edited._replace(corpus=corpus) if is_same and edited.corpus.fingerprint == corpus.fingerprint else edited


def unapplied_notes(workspace: CorpusStore, corpus: Corpus) -> list[Note]:
    """For a command that was not asked for the edits, and so must not fail for their sake."""
    with suppress(InputError):
        if with_edits(workspace, corpus).corpus.fingerprint != corpus.fingerprint:
            text = "This corpus has edits from the app that are not applied here."
            return [Note(text, Hint("You can use them.", "with_edits"), code="edits-not-applied", severity="warning")]
    return []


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
        texts, labels = self._columns[edit.split]
        text = without_phrases(texts[edit.sample_id], self._phrases) if edit.text is None else edit.text
        label = self._class_names[labels[edit.sample_id]] if edit.label is None else edit.label
        return RowState(text, label, edit.to_split or edit.split, edit.words, edit.remove is not None)

    def grounds(self, *rows: int) -> dict[str, Any]:
        """The details of a removal: the row and the twin that stays. A later version must still have both."""
        provenance = self.corpus.provenance
        texts = [[int(provenance.keys[row]), self._text(row)] for row in rows]
        return {"version": provenance.source.fingerprint, "texts": texts}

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
    def _columns(self) -> dict[str, tuple[Any, np.ndarray]]:
        """A frame takes many times as long to give one cell."""
        return {name: (frame["text"].array, frame["label"].to_numpy()) for name, frame in self.corpus.splits.items()}

    def _text(self, row: int) -> str:
        split, sample_id = self.corpus.provenance.place(row)
        return str(self._columns[split][0][sample_id])

    @cached_property
    def _phrases(self) -> list[str]:
        return [rule.edit.subject for rule in self.decisions.phrases]

    @cached_property
    def _class_names(self) -> dict[int, str]:
        return {UNLABELLED: "", **dict(enumerate(self.corpus.classes))}

    @cached_property
    def _is_class(self) -> Callable[[str], bool]:
        return possible_classes(self.corpus)

    def _edit(self, row: int, decided: RowDecisions, skipped: list[Skipped]) -> RowEdit:
        split, sample_id = self.corpus.provenance.place(row)
        removal, reason = decided.get(("removed", "")), None
        if removal and (entry := removal.winner) and entry.edit.after:
            if cause := self._lapse(entry):
                skipped.append(Skipped(entry, cause))
            else:
                reason = entry.edit.reason or "removed by hand"
        changes: dict[str, Any] = {}
        # In this order: highlights are placed in the edited text.
        for name in CELLS:
            if decision := decided.get((name, "")):
                changes |= self._changes(
                    name, decision, split, sample_id, changes.get("text"), [] if reason else skipped
                )
        return RowEdit(split, sample_id, remove=reason, **changes)

    def _lapse(self, removal: Entry) -> str | None:
        """Why a removal that was decided on another version does not hold in this one."""
        grounds, provenance = removal.edit.details or {}, self.corpus.provenance
        for key, then in grounds.get("texts", ()) if grounds.get("version") != provenance.source.fingerprint else ():
            if (position := provenance.source.positions([key])[0]) == ABSENT:
                return TWIN_GONE
            if (row := provenance.rows_by_position[position]) != ABSENT and (now := self._text(row)) != then:
                typed = self.decisions.rows.get(key, {}).get(("text", ""))
                known = [then, *(one.edit.after for one in (typed.entries if typed else ()))]
                if self._folded(now) not in map(self._folded, known):
                    return REWORDED_SINCE
        return None

    def _folded(self, text: str) -> str:
        return normalize(without_phrases(text, self._phrases))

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
        cause = NO_SUCH_CLASS if name == "label" and not self._is_class(value) else None if fits else CHANGED_SINCE
        if cause and decision.winner and entry.edit.after != entry.edit.before:
            skipped.append(Skipped(entry, cause))
        return {} if cause else change

    def _undoing(self, decision: Decision) -> Entry | None:
        """Where all was undone, an entry back to the first value: a file that began as a download holds the edit."""
        first, last = decision.entries[0], decision.entries[-1]
        return None if decision.standing else last._replace(edit=first.edit._replace(after=first.edit.before))

    def _renamed(self, label: str) -> str:
        for step in () if self._is_class(label) else self.corpus.receipt.steps:
            if step.step == "LabelMapper" and self.corpus.multi_label:
                label = renamed_set(label, step.settings["mapping"])
            elif step.step == "LabelMapper":
                label = step.settings["mapping"].get(label, label) or ""
        return label

    def _notes(self, skipped: Sequence[Skipped]) -> list[Note]:
        clashes = int((self.corpus.provenance.rows(self.decisions.clashes) != ABSENT).sum())
        sentences = {
            "unsettled-clashes": clashes
            and f"People disagree on {count(clashes, 'row')}. That stays as it was until it is settled.",
            "edits-skipped": skipped
            and f"{count(len(skipped), 'edit does', 'edits do')} not fit this version, and had no effect.",
        }
        notes = [Note(text, code=code, severity="warning") for code, text in sentences.items() if isinstance(text, str)]
        return notes + self.out_of_reach()

    def out_of_reach(self) -> list[Note]:
        """On the removals of rows and phrases that were undone after this copy, or its file, was made without them."""
        decisions, provenance = self.decisions, self.corpus.provenance
        loaded, baked = provenance.source.stored or 0, phrases_of(self.corpus.receipt.steps)
        missing = len(baked - set(self._phrases))
        keys = list({one.edit.row for one in decisions.entries if one.undoes and one.edit.field == "removed"} - {None})
        is_absent = provenance.rows(np.array(keys, np.int64)) == ABSENT
        for key in (*(key for key, absent in zip(keys, is_absent, strict=True) if absent), None):
            for (name, subject), decision in decisions.rows.get(key, {}).items():
                first, last = decision.entries[0], decision.entries[-1]
                if (
                    name in ("removed", "phrase")
                    and first.edit.after
                    and not decision.standing
                    and subject not in baked
                ):
                    is_in_source = key is not None and provenance.source.positions([key])[0] != ABSENT
                    missing += bool(is_in_source or first.time < loaded < last.time)
        text = (
            f"This copy was made before {count(missing, 'removal was', 'removals were')} undone. "
            "What it lacks is in the original, or in the earlier version."
        )
        return [Note(text, code="undo-too-late", severity="warning")] * bool(missing)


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
