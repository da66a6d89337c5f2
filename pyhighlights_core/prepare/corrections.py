"""The step that writes people's corrections into a copy of a corpus."""

import dataclasses
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import pandas as pd

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, SUGGESTED, Corpus, Splits
from pyhighlights_core.corpus.rows import is_list
from pyhighlights_core.corpus.votes import OVERRULED, with_overruled
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.wording import count, listing, quoted, split_name

LABEL_VOTES, WORD_VOTES = ANNOTATOR_COLUMNS
Subject = Literal["label", "words"]
Rule = Literal["majority", "per-word"]
Answer = str | tuple[int, ...]
"""A class name, or the positions of words."""
_SENTENCES = {
    "highlights-set": "Set the highlights of {}.",
    "highlights-replaced": "For {}, they replace other highlights that the corpus had.",
    "labels-changed": "Changed the label of {}.",
    "highlights-suggested": "The highlights of {} began as a model's, so they get a score of their own.",
    "words-tied": "Annotators disagree on the words of {}, so the highlights there stay as they were.",
    "label-tied": "Annotators disagree on the label of {}, so it stays as it was.",
}


@dataclass(frozen=True)
class Correction:
    """What one person says about one row. Words or a label that they left alone are None."""

    split: str
    sample_id: int
    annotator: str
    selected: tuple[int, ...] | None
    label: str | None
    suggested: bool
    """Whether they started from a model's words."""

    def answer(self, subject: Subject) -> Answer | None:
        return self.label if subject == "label" else self.selected


@dataclass(frozen=True)
class Settlement:
    """A person's decision on a row whose annotators disagree. An answer of None leaves the row as it is."""

    split: str
    sample_id: int
    subject: Subject
    answer: Answer | None
    by: str

    def as_correction(self) -> Correction:
        words, label = (None, self.answer) if isinstance(self.answer, str) else (self.answer, None)
        correction = Correction(self.split, self.sample_id, self.by, words, label, suggested=False)
        if correction.answer(self.subject) != self.answer:
            raise InputError(
                f"{quoted(self.answer)} cannot settle the {self.subject} of a text. Nothing was changed.",
                code="invalid-settlement",
            )
        return correction


@dataclass
class Corrections(Preprocessor):
    """Each row takes the label and the words that were settled on, else those that most of its annotators gave.

    A correction changes its own row and no other: no row is added, removed or moved, and a copy of its text in
    another split stays as it is. So nothing that was said about a test text reaches training.
    """

    corrections: Sequence[Correction]
    classes: Sequence[str]
    sources: Sequence[str] = ()
    """Where the corrections were made, for the receipt's reader."""
    settlements: Sequence[Settlement] = ()
    rule: Rule = "majority"
    """Only earlier receipts use "per-word": the commonest label, and each word that more than half highlighted."""
    keep_votes: bool = True
    """A row's votes stay, and the correction stands beside them. Only in earlier receipts does it replace them."""

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        self._record(splits, ())
        for correction in self.corrections:
            self._check(correction, splits)
        for one in self.settlements:
            self._check(one.as_correction(), splits)
        settled = {(one.split, one.sample_id, one.subject): one for one in self.settlements}
        rows = by_row(self.corrections)
        has_votes = len(rows) < len(self.corrections) or any(LABEL_VOTES in frame for frame in splits.values())
        columns = {name: _column_lists(frame, has_votes) for name, frame in splits.items()}
        tally: dict[str, Counter[str]] = defaultdict(Counter)
        for (split, row), corrections in rows.items():
            answers = {
                subject: decide(_answers(corrections, subject), settled.get((split, row, subject)), self.rule)
                for subject in get_args(Subject)
            }
            undecided = [
                f"{subject}-tied"
                for subject, answer in answers.items()
                if answer is None and _answers(corrections, subject) and (split, row, subject) not in settled
            ]
            if has_votes:
                self._add_votes(
                    columns[split], row, corrections, answers, settled.keys() & {(split, row, one) for one in answers}
                )
            for outcome in ("corrected", *undecided, *self._correct(columns[split], row, corrections, **answers)):
                tally[outcome][split] += 1
        self.notes = _notes(tally, trainable="train" in splits)
        if not any(any(cells.get(OVERRULED, ())) for cells in columns.values()):
            for cells in columns.values():
                cells.pop(OVERRULED, None)
        return {name: _with_columns(frame, columns[name]) for name, frame in splits.items()}

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        splits = self.process(corpus.splits)
        flags = [SUGGESTED, *[OVERRULED] * any(OVERRULED in frame for frame in splits.values())]
        return dataclasses.replace(
            corpus,
            name=corrected_name(corpus.name),
            splits=splits,
            # Or the audit would call the flag a shortcut wherever one class alone was reviewed.
            annotation_columns=tuple(dict.fromkeys([*corpus.annotation_columns, *flags])),
        )

    def _check(self, correction: Correction, splits: Splits) -> None:
        tokens = splits[correction.split]["tokens"] if correction.split in splits else pd.Series([])
        if not (
            0 <= correction.sample_id < len(tokens)
            and all(0 <= word < len(tokens.iat[correction.sample_id]) for word in correction.selected or ())
            and correction.label in (None, *self.classes)
        ):
            raise InputError(
                f"The correction by {quoted(correction.annotator)} to {split_name(correction.split)} text "
                f"{correction.sample_id} names a row, a word or a class that the corpus lacks. Nothing was changed.",
                code="invalid-correction",
            )

    def _add_votes(
        self,
        columns: dict[str, list[Any]],
        row: int,
        corrections: list[Correction],
        answers: dict[Subject, Answer | None],
        settled: Collection[tuple[str, int, Subject]],
    ) -> None:
        """The corrections become the votes of a row that has none."""
        cast = votes(corrections, len(columns["tokens"][row]))
        for subject, column, new in zip(get_args(Subject), ANNOTATOR_COLUMNS, cast, strict=True):
            if not new:
                continue
            old = columns[column][row]
            is_beside = self.keep_votes and any(vote is not None and vote != "" for vote in _listed(old))
            if not is_beside:
                columns[column][row] = new
            is_settled = any(subject == about for *_, about in settled)
            if self.keep_votes and (is_settled or (is_beside and answers[subject] is not None and _listed(old) != new)):
                field = "label" if subject == "label" else "highlights"
                columns[OVERRULED][row] = with_overruled(columns[OVERRULED][row], field)

    def _correct(
        self, columns: dict[str, list[Any]], row: int, corrections: list[Correction], label: Any, words: Any
    ) -> list[str]:
        """Edits one row of `columns`, and returns the codes of its changes. None changes nothing."""
        length = len(columns["tokens"][row])
        outcomes = []
        if label is not None and (number := self.classes.index(label)) != columns["label"][row]:
            columns["label"][row] = number
            outcomes.append("labels-changed")
        if words is not None:
            mask = _mask(words, length)
            suggested = any(one.suggested for one in corrections if one.selected is not None)
            if columns["highlights"][row] not in (None, mask):
                outcomes.append("highlights-replaced")
            if suggested:
                outcomes.append("highlights-suggested")
            columns["highlights"][row] = mask
            columns[SUGGESTED][row] = "yes" if suggested else ""
            outcomes.append("highlights-set")
        return outcomes


def corrected_name(name: str, taken: Collection[str] = ()) -> str:
    """The next of NAME-corrected, NAME-corrected-2, ... that is not taken. Runs are named after their corpus."""
    earlier = re.search(r"-corrected(?:-(\d{1,3}))?$", name)
    stem, done = (name[: earlier.start()], int(earlier[1] or 1)) if earlier else (name, 0)
    names = (f"{stem}-corrected" + f"-{number}" * (number > 1) for number in itertools.count(done + 1))
    return next(one for one in names if one not in taken)


def decide(answers: Sequence[Answer], settlement: Settlement | None, rule: Rule = "majority") -> Answer | None:
    """The settlement, else the result of the vote. None leaves the row as it is."""
    if settlement:
        return settlement.answer
    return _majority_vote(answers) if rule == "majority" else _per_word_vote(answers)


def _majority_vote(answers: Sequence[Answer]) -> Answer | None:
    """The one that more than half gave. Words count as a whole, so the result is always somebody's choice."""
    return next((answer for answer, times in Counter(answers).items() if 2 * times > len(answers)), None)


def _per_word_vote(answers: Sequence[Any]) -> Answer | None:
    if not answers:
        return None
    if isinstance(answers[0], str):
        (label, most), *others = Counter(answers).most_common(2)
        return None if others and others[0][1] == most else str(label)
    times = Counter(word for answer in answers for word in set(answer))
    agreed = tuple(word for word in times if 2 * times[word] > len(answers))
    # Unless somebody said that no word matters, they only chose different ones.
    return agreed if agreed or () in answers else None


def _answers(corrections: Sequence[Correction], subject: Subject) -> list[Answer]:
    return [answer for one in corrections if (answer := one.answer(subject)) is not None]


def _listed(cell: Any) -> list[Any]:
    return [list(vote) if is_list(vote) else vote for vote in cell] if is_list(cell) else []


def _mask(words: Iterable[int], length: int) -> list[int]:
    chosen = set(words)
    return [int(word in chosen) for word in range(length)]


def by_row(corrections: Iterable[Correction]) -> dict[tuple[str, int], list[Correction]]:
    rows = defaultdict(list)
    for correction in corrections:
        rows[correction.split, correction.sample_id].append(correction)
    return rows


def votes(corrections: Sequence[Correction], words: int) -> tuple[list[str], list[list[int]]]:
    """The labels and the 0/1 lists that were given for one text, as a corpus's annotator columns hold them."""
    masks = [_mask(one.selected, words) for one in corrections if one.selected is not None]
    return [one.label for one in corrections if one.label is not None], masks


def _column_lists(frame: pd.DataFrame, has_votes: bool) -> dict[str, list[Any]]:
    blanks: dict[str, Any] = {"tokens": None, "label": None, "highlights": None, SUGGESTED: ""}
    if has_votes:
        blanks |= {LABEL_VOTES: [], WORD_VOTES: None, OVERRULED: ""}
    return {name: frame[name].tolist() if name in frame else [blank] * len(frame) for name, blank in blanks.items()}


def _with_columns(frame: pd.DataFrame, columns: dict[str, list[Any]]) -> pd.DataFrame:
    kinds = {"label": "int64", SUGGESTED: "str", OVERRULED: "str"}
    return frame.assign(
        **{name: pd.Series(cells, frame.index, dtype=kinds.get(name, "object")) for name, cells in columns.items()}
    )


def _notes(tally: dict[str, Counter[str]], trainable: bool) -> list[Note]:
    def texts(outcome: str) -> str:
        return listing(count(rows, f"{split_name(split)} text") for split, rows in tally[outcome].items())

    def held_out(outcome: str) -> int:
        return tally[outcome].total() - tally[outcome]["train"]

    notes = [Note(sentence.format(texts(code)), code=code) for code, sentence in _SENTENCES.items() if tally[code]]
    if held_out("corrected"):
        text = "Corrections to validation and test texts stay in their split: they score a model, not teach it."
        notes.append(Note(text, code="held-out-corrections"))
    if held_out("labels-changed"):
        text = (
            "Warning: validation or test labels changed, so older runs were scored against other labels. "
            "To score two runs alike, use Compare two on the Results page."
        )
        notes.append(Note(text, code="held-out-labels-changed", severity="warning"))
    if trainable and not tally["highlights-set"]["train"] and not tally["labels-changed"]["train"]:
        text = "Warning: no training text changed, so a model has nothing new to learn. Review that split too."
        notes.append(Note(text, code="training-unchanged", severity="warning"))
    return notes
