"""The step that writes people's corrections into a copy of a corpus."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, SUGGESTED, Corpus, Splits
from pyhighlights_core.corpus.preprocessor import Preprocessor
from pyhighlights_core.corpus.rows import WARNING
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import count, listing, quoted, split_name

LABEL_VOTES, WORD_VOTES = ANNOTATOR_COLUMNS
_SUFFIX = "-corrected"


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


@dataclass
class Corrections(Preprocessor):
    """Each row takes the label and the words that most of its annotators chose.

    A correction changes its own row and no other: no row is added, removed or moved, and a copy of its text in
    another split stays as it is. So nothing that was said about a test text reaches training.
    """

    corrections: Sequence[Correction]
    classes: Sequence[str]
    sources: Sequence[str] = ()
    """Where the corrections were made, for the receipt's reader."""

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        self._record(splits, ())
        for correction in self.corrections:
            self._check(correction, splits)
        rows = by_row(self.corrections)
        keep_votes = any(len(said) > 1 for said in rows.values()) or any(LABEL_VOTES in one for one in splits.values())
        columns = {name: _editable(frame, keep_votes) for name, frame in splits.items()}
        tally: dict[str, Counter[str]] = defaultdict(Counter)
        for (split, row), said in rows.items():
            for outcome in ("corrected", *self._correct(columns[split], row, said)):
                tally[outcome][split] += 1
        self.notes = _notes(tally, trainable="train" in splits)
        return {name: _edited(frame, columns[name]) for name, frame in splits.items()}

    def _processed(self, corpus: Corpus) -> Corpus:
        return dataclasses.replace(
            corpus,
            name=corpus.name.removesuffix(_SUFFIX) + _SUFFIX,
            splits=self.process(corpus.splits),
            # Or the audit would call the flag a shortcut wherever one class alone was reviewed.
            annotation_columns=tuple(dict.fromkeys([*corpus.annotation_columns, SUGGESTED])),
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
                f"{correction.sample_id} names a row, a word or a class that the corpus lacks. Nothing was changed."
            )

    def _correct(self, columns: dict[str, list[Any]], row: int, said: list[Correction]) -> list[str]:
        """Edits one row of `columns`, and says what came of it."""
        labels, marks = votes(said, len(columns["tokens"][row]))
        for column, cast in ((LABEL_VOTES, labels), (WORD_VOTES, marks)):
            if cast and column in columns:
                columns[column][row] = cast
        outcomes = []
        leaders = Counter(labels).most_common(2)
        if len(leaders) == 2 and leaders[0][1] == leaders[1][1]:
            outcomes.append("label tied")
        elif leaders and (label := self.classes.index(leaders[0][0])) != columns["label"][row]:
            columns["label"][row] = label
            outcomes.append("relabelled")
        agreed = [int(2 * sum(word) > len(marks)) for word in zip(*marks, strict=True)]
        # Nobody said that no word matters: they only chose different ones.
        if marks and agreed not in marks and not any(agreed):
            outcomes.append("words tied")
        elif marks:
            suggested = any(one.suggested for one in said if one.selected is not None)
            outcomes += ["replaced"] * (columns["highlights"][row] not in (None, agreed)) + ["suggested"] * suggested
            columns["highlights"][row] = agreed
            columns[SUGGESTED][row] = "yes" if suggested else ""
            outcomes.append("marked")
        return outcomes


def by_row(corrections: Iterable[Correction]) -> dict[tuple[str, int], list[Correction]]:
    rows = defaultdict(list)
    for correction in corrections:
        rows[correction.split, correction.sample_id].append(correction)
    return rows


def votes(said: Sequence[Correction], words: int) -> tuple[list[str], list[list[int]]]:
    """The labels and the 0/1 lists that were given for one text, as a corpus's annotator columns hold them."""
    chosen = [set(one.selected) for one in said if one.selected is not None]
    marks = [[int(word in selected) for word in range(words)] for selected in chosen]
    return [one.label for one in said if one.label is not None], marks


def _editable(frame: pd.DataFrame, keep_votes: bool) -> dict[str, list[Any]]:
    blanks: dict[str, Any] = {"tokens": None, "label": None, "highlights": None, SUGGESTED: ""}
    if keep_votes:
        blanks |= {LABEL_VOTES: [], WORD_VOTES: None}
    return {name: frame[name].tolist() if name in frame else [blank] * len(frame) for name, blank in blanks.items()}


def _edited(frame: pd.DataFrame, columns: dict[str, list[Any]]) -> pd.DataFrame:
    kinds = {"label": "int64", SUGGESTED: "str"}
    return frame.assign(
        **{name: pd.Series(cells, frame.index, dtype=kinds.get(name, "object")) for name, cells in columns.items()}
    )


def _notes(tally: dict[str, Counter[str]], trainable: bool) -> list[str]:
    def texts(outcome: str) -> str:
        return listing(count(rows, f"{split_name(split)} text") for split, rows in tally[outcome].items())

    def held_out(outcome: str) -> int:
        return tally[outcome].total() - tally[outcome]["train"]

    sentences = {
        "marked": "Set the highlights of {}.",
        "replaced": "For {}, they replace other highlights that the corpus had.",
        "relabelled": "Changed the label of {}.",
        "suggested": "The highlights of {} began as a model's, so they get a score of their own.",
        "words tied": "No word has a majority in {}, so the highlights there stay as they were.",
        "label tied": "No label has a majority in {}, so the label there stays as it was.",
    }
    notes = [sentence.format(texts(outcome)) for outcome, sentence in sentences.items() if tally[outcome]]
    if held_out("corrected"):
        notes.append("Corrections to validation and test texts stay in their split: they score a model, not teach it.")
    if held_out("relabelled"):
        notes.append(f"{WARNING} validation or test labels changed, so use Results, Compare two, for older runs.")
    if trainable and not tally["marked"]["train"] and not tally["relabelled"]["train"]:
        notes.append(f"{WARNING} no training text changed, so a model has nothing new to learn. Review that split too.")
    return notes
