"""The step that writes decisions on single rows into a copy of a corpus."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import (
    ANNOTATOR_COLUMNS,
    SPLITS,
    SUGGESTED,
    UNLABELLED,
    Corpus,
    Splits,
    reset_sample_ids,
)
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.receipt import Removal, Step
from pyhighlights_core.corpus.rewriting import (
    origins_after_edit,
    origins_without_phrases,
    without_phrases,
    word_origins,
)
from pyhighlights_core.corpus.rows import is_list, loss_warnings, with_splits
from pyhighlights_core.corpus.text import Tokenizer, offsets, tokenize
from pyhighlights_core.corpus.votes import OVERRULED, has_annotators, with_overruled
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.write_back.text_cells import cells_of_text
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.prepare.set_changes import possible_classes
from pyhighlights_core.wording import count, split_name

NOT_COMPARABLE = Note(
    "Validation or test rows changed, so scores from before and after are not comparable.",
    code="held-out-changed",
    severity="warning",
)
_WORD_VOTES = ANNOTATOR_COLUMNS[1]
_EDITABLE = ("text", "tokens", "label", "highlights", _WORD_VOTES, SUGGESTED, OVERRULED)
_SENTENCES = {
    "labels-changed": "Changed the label of {}.",
    "texts-changed": "Changed the wording of {}.",
    "texts-emptied": "Nothing is left of {}.",
    "highlights-set": "Set the highlights of {}.",
    "rows-moved": "Moved {} to another split.",
}


@dataclass(frozen=True)
class RowEdit:
    """What changes in one row. None leaves a field as it is."""

    split: str
    sample_id: int
    text: str | None = None
    label: str | None = None
    """A class name, or "" for no label. A set of the corpus's labels that no text had becomes a class."""
    words: tuple[int, ...] | None = None
    """The positions of the highlighted words, in the edited text."""
    no_highlights: bool = False
    """Takes the highlights off, as if nobody had been asked."""
    suggested: bool = False
    """Whether `words` began as a model's."""
    to_split: str | None = None
    remove: str | None = None
    """Why the row goes."""


@dataclass
class Edits(Preprocessor):
    """Changes, moves and removes single rows. Highlights stay on their words, and annotators' votes as they were cast.

    Attributes:
        rows: At most one for a row. One that moves goes to the end of its new split.
        phrases: Removed from each text that `rows` gives no new wording, in any letter case and spacing.
    """

    rows: Sequence[RowEdit] = ()
    phrases: Sequence[str] = ()

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        raise InputError("Edits name classes, so they need a corpus. Use apply.", code="wrong-type")

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        by_split: dict[str, dict[int, RowEdit]] = defaultdict(dict)
        is_class = possible_classes(corpus)
        for edit in self.rows:
            _check(edit, corpus, is_class)
            by_split[edit.split][edit.sample_id] = edit
        new_sets = {edit.label for edit in self.rows if edit.label and edit.remove is None}.difference(corpus.classes)
        classes = (*corpus.classes, *sorted(new_sets))
        ids = {"": UNLABELLED} | {name: label for label, name in enumerate(classes)}
        has_suggestions = any(edit.suggested for edit in self.rows)
        overrules = has_annotators(corpus) and any(edit.label or edit.words is not None for edit in self.rows)
        flags = [SUGGESTED] * has_suggestions + [OVERRULED] * overrules
        tally: Counter[str] = Counter()
        parts: dict[str, list[tuple[pd.DataFrame, np.ndarray]]] = defaultdict(list)
        removals: list[Removal] = []
        is_comparable = True
        for name, frame in corpus.splits.items():
            edits, changes = by_split[name], tally.total()
            frame = frame.assign(**{flag: "" for flag in flags if flag not in frame})
            edited = self._edited(corpus.tokenizer, ids, frame, edits, tally)
            targets = np.full(len(frame), name, object)
            for row, edit in sorted(edits.items()):
                targets[row] = None if edit.remove is not None else edit.to_split or name
                if edit.remove is not None:
                    removals.append(Removal(split=name, sample_id=row, text=frame["text"].iat[row], reason=edit.remove))
            for target in SPLITS:
                if len(rows := np.flatnonzero(targets == target)):
                    part = edited.iloc[rows], corpus.provenance.starts[name] + rows
                    parts[target].insert(0 if target == name else len(parts[target]), part)
                    tally["rows-moved"] += len(rows) * (target != name)
            was_changed = tally.total() > changes or (targets != name).any()
            is_comparable &= not (was_changed and (name != "train" or not {"val", "test"}.isdisjoint(targets)))
        splits = {
            name: reset_sample_ids(pd.concat(frame for frame, _ in parts[name])) for name in SPLITS if parts[name]
        }
        annotation = tuple(dict.fromkeys([*corpus.annotation_columns, *flags]))
        result = dataclasses.replace(with_splits(corpus, splits), classes=classes, annotation_columns=annotation)
        self._rows = np.concatenate([rows for name in splits for _, rows in parts[name]])
        self._record(corpus.splits, removals)
        left = {name: frame.iloc[self.removed[name] :] for name, frame in corpus.splits.items()}
        self.notes = [
            *(
                Note(text.format(count(tally[code], "text")), code=code)
                for code, text in _SENTENCES.items()
                if tally[code]
            ),
            *loss_warnings(corpus.splits, left),
            *[NOT_COMPARABLE] * (not is_comparable),
        ]
        return result

    def _rows_before(self, before: Corpus, after: Corpus) -> np.ndarray:
        return self._rows

    def _edited(
        self,
        tokenizer: Tokenizer,
        ids: dict[str, int],
        frame: pd.DataFrame,
        edits: dict[int, RowEdit],
        tally: Counter[str],
    ) -> pd.DataFrame:
        if not (edits or self.phrases):
            return frame
        columns = {name: frame[name].tolist() for name in _EDITABLE if name in frame}
        for row in range(len(frame)) if self.phrases else edits:
            edit, old = edits.get(row), columns["text"][row]
            if edit and edit.remove is not None:
                continue
            is_typed = edit is not None and edit.text is not None
            text = edit.text if edit and edit.text is not None else without_phrases(old, self.phrases)
            if text != old:
                _rewrite(columns, row, text, tokenize(text, tokenizer), None if is_typed else self.phrases)
                tally["texts-changed" if text.strip() else "texts-emptied"] += 1
            if edit and edit.label is not None and ids[edit.label] != columns["label"][row]:
                columns["label"][row] = ids[edit.label]
                _overrule(columns, row, "label")
                tally["labels-changed"] += 1
            if edit and (edit.words is not None or edit.no_highlights):
                chosen, width = set(edit.words or ()), len(columns["tokens"][row])
                columns["highlights"][row] = None if edit.no_highlights else [int(at in chosen) for at in range(width)]
                if SUGGESTED in columns:
                    columns[SUGGESTED][row] = "yes" if edit.suggested else ""
                _overrule(columns, row, "highlights")
                tally["highlights-set"] += 1
        return frame.assign(
            **{name: pd.Series(cells, frame.index, frame[name].dtype) for name, cells in columns.items()}
        )


@dataclass
class CarriedSplit(Edits):
    """Puts the rows of a new version into the splits that they had in the earlier one."""

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        result = super()._apply_to_corpus(corpus)
        self.notes = [Note("Each row was put in the split that it had in the earlier version.", code="split-carried")]
        return result


def phrases_of(steps: Iterable[Step]) -> set[str]:
    """Those that `steps` removed."""
    return {phrase for step in steps if step.step == Edits.__name__ for phrase in step.settings["phrases"]}


def _check(edit: RowEdit, corpus: Corpus, is_class: Callable[[str], bool]) -> None:
    if not (
        0 <= edit.sample_id < corpus.sizes.get(edit.split, 0)
        and is_class(edit.label or "")
        and edit.to_split in (None, *SPLITS)
    ):
        raise InputError(
            f"The edit to {split_name(edit.split)} text {edit.sample_id} names a row, a class or a split that the "
            "corpus lacks. Nothing was changed.",
            code="invalid-edit",
        )
    if edit.text is not None and corpus.parts:
        cells_of_text(edit.text, corpus.parts, partial(corpus.provenance.name, edit.split, edit.sample_id))


def _overrule(columns: dict[str, list[Any]], row: int, field: str) -> None:
    if OVERRULED in columns:
        columns[OVERRULED][row] = with_overruled(columns[OVERRULED][row], field)


def _rewrite(
    columns: dict[str, list[Any]], row: int, text: str, tokens: list[str], phrases: Sequence[str] | None
) -> None:
    """Gives a row its new text. Where `phrases` were cut out of the old one, the words are followed exactly."""
    old, old_tokens = columns["text"][row], columns["tokens"][row]
    mask, votes = columns["highlights"][row], columns[_WORD_VOTES][row] if _WORD_VOTES in columns else None
    columns["text"][row], columns["tokens"][row] = text, tokens
    if not (is_list(mask) or is_list(votes)):
        return
    origins = origins_after_edit(old, text) if phrases is None else origins_without_phrases(old, phrases)
    words = word_origins(origins, offsets(old_tokens, old), offsets(tokens, text))

    def moved(flags: Any) -> Any:
        fits = is_list(flags) and len(flags) == len(old_tokens)
        return [0 if word == ABSENT else int(flags[word]) for word in words] if fits else flags

    columns["highlights"][row] = moved(mask)
    if votes is not None and is_list(votes):
        columns[_WORD_VOTES][row] = list(map(moved, votes))
