"""Which column is what: by its usual name, else by what it holds."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

import pandas as pd
import regex

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS
from pyhighlights_core.corpus.ids import id_column
from pyhighlights_core.corpus.text import UNSPACED, Tokenizer, tokenize
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.columns.edges import count_characters, end_column
from pyhighlights_core.io.columns.highlights import are_spans, fits, parse_mask, parse_spans
from pyhighlights_core.io.columns.kinds import (
    instead_of_labels,
    instead_of_texts,
    is_answer,
    is_coded_text,
    length_in_words,
)
from pyhighlights_core.io.columns.labels import is_checkbox_column, is_yes_no
from pyhighlights_core.io.columns.prodigy import find_tasks
from pyhighlights_core.io.columns.splits import (
    is_split_column,
    may_be_split_column,
    resembles_split_column,
    splits_of_values,
)
from pyhighlights_core.io.formats.spreadsheet_cells import DOWNLOAD_COLUMNS
from pyhighlights_core.io.formats.surveys import is_recorded
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import listing, quoted

ROLES = ("text", "label", "split", "highlights", "group", "annotator", "id")

_UNSPACED = regex.compile(UNSPACED)
_LABEL_WORD = re.compile(r"label|class|categor|sentiment|target|intent")
_NOT_THE_USERS = re.compile(r"predict|pred_|suggest|previous|old_|model|auto")
_LEAST_GROUPS = 10
_LONGEST_CLASS_NAME = 60


@dataclass
class Proposal:
    """A column or "" for every role, with the doubts that only the user can settle."""

    columns: dict[str, str] = field(default_factory=dict)
    tokens: Tokenizer = "whitespace"
    doubts: list[Note] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def propose(source: Source, options: ReadOptions) -> Proposal:
    proposal = Proposal()
    for role in ROLES:
        if (wanted := getattr(options, role)) is not None:
            if (title := wanted and source.find(wanted)) is None:
                raise source.no_column(wanted, role)
            proposal.columns[role] = title
    if options.one_label and "label" not in proposal.columns and (title := source.named(options.one_label)):
        proposal.columns["label"] = title
    detector = _ColumnDetector(source, proposal, options.split is None)
    for role in ("split", "text", "highlights", "label", "annotator", "group", "id"):
        if role not in proposal.columns:
            proposal.columns[role] = getattr(detector, role)() or ""
        if role == "label" and options.split is None and not proposal.columns["split"]:
            proposal.columns["split"] = next(iter(detector.possible_splits()), "")
    detector.note_split()
    proposal.tokens = options.tokens or detector.tokens()
    return proposal


def propose_or_refuse(source: Source, options: ReadOptions) -> Proposal:
    """For where nobody can be asked: a proposal with a text column and no doubts."""
    proposal = propose(source, options)
    if proposal.doubts:
        hints = (hint for doubt in proposal.doubts for hint in doubt.hints)
        raise InputError("\n".join(doubt.text for doubt in proposal.doubts), *hints, code="ambiguous-column")
    if not proposal.columns["text"]:
        raise _no_column(source, "text", instead_of_texts, "holds")
    return proposal


def no_label_column(source: Source) -> InputError:
    return _no_column(source, "label", instead_of_labels, "says")


def _no_column(source: Source, role: str, instead: Callable[[str, list[str]], str | None], verb: str) -> InputError:
    """With what the columns that were passed over are instead."""
    kinds = {title: instead(title, _non_blank(cells)) for title, cells in source.sample.items()}
    reasons = [
        f"{quoted(title)} {verb} {kind}, such as {quoted(_non_blank(source.sample[title])[0], 40)}"
        for title, kind in kinds.items()
        if kind and _non_blank(source.sample[title]) and names.key(title) not in names.USUAL["label"]
    ]
    if not reasons:
        return source.no_column("", role)
    return InputError(
        f"{source.name} has no {role} column: {'; '.join(reasons[:5])}.",
        Hint(f"Add a column with the {role}s, or name the one that you mean.", role),
        code="missing-column",
    )


def _non_blank(cells: Sequence[Any]) -> list[str]:
    return [text for text in map(as_text, cells) if text.strip()]


def _called_labels(titles: list[str]) -> list[str]:
    """Those with a word for a label in their header. "Label check" or "Model label" does not outrank "Assessment"."""
    keys = {title: names.key(title) for title in titles}
    called = [title for title in titles if keys[title].endswith("label")]
    called = called or [title for title in titles if _LABEL_WORD.search(keys[title])]
    if any(_LABEL_WORD.search(keys[t].rpartition("_")[2]) and not _NOT_THE_USERS.match(keys[t]) for t in called):
        return called
    return called and [title for title in titles if title in called or keys[title] in names.LIKELY["label"]]


@dataclass
class _ColumnDetector:
    source: Source
    proposal: Proposal
    seeks_split: bool

    @property
    def _free(self) -> dict[str, list[Any]]:
        used = {*self.proposal.columns.values(), *ANNOTATOR_COLUMNS}
        used.add(end_column(self.source, self.proposal.columns.get("highlights", "")) or "")
        return {title: cells for title, cells in self.source.sample.items() if title not in used}

    @property
    def _texts(self) -> list[str]:
        return list(map(as_text, self.source.sample.get(self.proposal.columns["text"], [])))

    def _usual(self, role: str) -> list[str]:
        return [title for name in names.USUAL[role] for title in self._free if names.key(title) == name]

    def _best(self, role: str, ranked: list[str], candidates: list[str], others: Sequence[str] = ()) -> str | None:
        if len(candidates) > 1:
            self.proposal.doubts.append(
                Note(
                    f"{self.source.name}: the {role} could be in {listing(map(quoted, candidates), 10, 'or')}.",
                    Hint(f"Say which is the {role}.", role),
                    code="ambiguous-column",
                )
            )
        elif ranked:
            self._note_choice(role, ranked[0], others)
        return ranked[0] if ranked else None

    def _note_choice(self, role: str, title: str, others: Sequence[str]) -> str:
        instead = f", not {listing(map(quoted, others), last='or')}" if others else ""
        self.proposal.notes.append(
            Note(
                f"The {role} was taken from {quoted(title)}{instead}.",
                Hint("You can choose another column.", role),
                code="column-guessed",
            )
        )
        return title

    def split(self) -> str | None:
        return next((title for title, cells in self._free.items() if is_split_column(title, cells)), None)

    @property
    def _lacks_split(self) -> bool:
        """Whether neither a column nor the names of files give the splits."""
        has_one = self.proposal.columns["split"] or len({table.split for table in self.source.tables}) > 1
        return self.seeks_split and not has_one

    def note_split(self) -> None:
        taken = self.proposal.columns["split"]
        if self.seeks_split and taken and names.key(taken) not in names.USUAL["split"]:
            self._note_choice("split", taken, [])
        free = self._free if self._lacks_split else {}
        if alike := [title for title, cells in free.items() if resembles_split_column(title, cells)]:
            self.proposal.notes.append(
                Note(
                    f"{listing(map(quoted, alike), last='or')} might be the split, but was kept as an ordinary column.",
                    Hint("If it is, name it.", "split"),
                    code="possible-split",
                )
            )

    def possible_splits(self) -> list[str]:
        if not self._lacks_split:
            return []
        found = [title for title, cells in self._free.items() if may_be_split_column(title, cells)]
        found = [title for title in found if title not in self._usual("label")]
        return sorted(found, key=lambda t: not any(splits_of_values(t, self._free[t], None).values()))

    def text(self) -> str | None:
        # Whole files, plain lines and our downloads come in a column of our own making.
        is_download = list(self.source.columns)[: len(DOWNLOAD_COLUMNS)] == DOWNLOAD_COLUMNS
        if (is_download or self.source.tables[0].unit in ("file", "text")) and "text" in self._free:
            return "text"
        lengths, passed_over = {}, set()
        for title, cells in self._free.items():
            filled = [text for text in _non_blank(cells) if as_list(text) is None]
            if instead_of_texts(title, filled):
                passed_over.add(title)
                continue
            # Words that differ from row to row: neither a long class name nor a long id scores high.
            words = sum(length_in_words(text) for text in set(filled) if re.search(r"[^\W\d]", text))
            lengths[title] = words * len(set(filled))
        taken = self._usual("label") + self._usual("highlights")
        ranked = sorted(
            (title for title in lengths if lengths[title] and title not in taken), key=lambda t: -lengths[t]
        )
        coded = [t for t in self._usual("text") if t in passed_over and is_coded_text(_non_blank(self._free[t]))]
        if coded and (names.key(coded[0]) == "text" or not ranked):
            return coded[0]
        usual = [title for title in self._usual("text") if title not in passed_over]
        if usual and names.key(usual[0]) == "text":
            return usual[0]
        if not ranked:
            return next(iter(usual), None) or next((title for title in lengths if names.key(title) == "tokens"), None)
        # A usual name does not make up for a column that is mostly empty.
        sizes = {title: len(_non_blank(self._free[title])) for title in ranked}
        named = [title for title in ranked if title in usual and 2 * sizes[title] > sizes[ranked[0]]]
        best = (named or ranked)[0]
        candidates = [title for title in ranked if title != best and lengths[title] > lengths[best] * 0.6]
        if len(named) == 1:
            return self._note_choice("text", best, candidates) if candidates else best
        return self._best("text", [best], [best, *(title for title in candidates if title in named or not named)])

    def highlights(self) -> str | None:
        own = names.HIGHLIGHTS_OF + self.proposal.columns["text"]
        if others := [title for title in self._free if title.startswith(names.HIGHLIGHTS_OF) and title != own]:
            self.proposal.notes.append(
                Note(
                    f"Not the text's own, so not read as highlights: {listing(map(quoted, others))}.",
                    code="highlights-not-read",
                )
            )
        if own in self._free:
            return own
        for title in self._usual("highlights"):
            pairs = self.source.filled(title, self.proposal.columns["text"])
            if "highlight" in names.key(title) or 2 * sum(fits(*pair) for pair in pairs) >= len(pairs):
                return title
            self.proposal.notes.append(
                Note(
                    f"{quoted(title)} was not read as highlights: most of it is not in the texts.",
                    code="highlights-not-read",
                )
            )
        for title, cells in self._free.items():
            filled = [cell for cell in cells if as_list(cell)]
            if filled and all(
                parse_spans(cell) and parse_mask(cell) is None and "start" in as_text(cell) for cell in filled
            ):
                return title
        # doccano keeps spans under "label" or "entities".
        for title, cells in self._free.items():
            if names.key(title) in ("label", "labels", "entities") and are_spans(cells):
                return title
        text = self.proposal.columns["text"]
        start = next((title for title in self._free if count_characters(self.source, title, text)), None)
        if start:
            self.proposal.notes.append(
                Note(
                    f"{quoted(start)} and {quoted(end_column(self.source, start))} were read as highlights.",
                    Hint("You can load without them.", "highlights", ""),
                    code="column-guessed",
                )
            )
        return start

    def label(self) -> str | None:
        if tasks := find_tasks(self.source):
            return tasks.label
        usual = self._usual("label") or [title for title in self._free if title == "cats"]
        if usual and names.key(usual[0]) in ("label", "labels"):
            return usual[0]
        if not usual and ANNOTATOR_COLUMNS[0] in self.source.columns:
            return None
        distinct = {}
        for title, cells in self._free.items():
            filled = _non_blank(cells)
            few = len(set(filled)) < len(filled) or len(filled) < 10
            varied = len(set(filled)) > 1 or is_checkbox_column(cells)
            is_short = sum(map(len, filled)) < _LONGEST_CLASS_NAME * len(filled)
            if few and varied and is_short and not instead_of_labels(title, filled) and not self._is_tools(title):
                distinct[title] = len(set(filled))
        others = self._usual("group") + names.annotators(self._free)
        ranked = sorted(
            (title for title in distinct if title not in others and names.key(title) not in names.IDS),
            key=distinct.__getitem__,
        )
        splits = self.possible_splits()
        ranked = [title for title in ranked if title not in splits] or ([] if usual else ranked)
        if usual:
            others = [title for title in dict.fromkeys(usual + ranked) if title != usual[0]]
            return self._note_choice("label", usual[0], others) if others else usual[0]
        plausible = [
            title
            for title in ranked
            if distinct[title] <= max(20, distinct[ranked[0]])
            and (title == ranked[0] or distinct[title] < len(self._texts))
        ]
        candidates = _called_labels(ranked) or plausible
        if len(candidates) > 1 and all(is_yes_no(self._free[title]) for title in candidates):
            self.proposal.doubts.append(
                Note(
                    f"{self.source.name} has a yes/no column for each of several labels: "
                    f"{listing(map(quoted, candidates), 20)}.",
                    Hint("Choose the one to study.", "label"),
                    code="ambiguous-column",
                )
            )
            return candidates[0]
        return self._best("label", candidates, candidates, [title for title in plausible if title not in candidates])

    def _is_tools(self, title: str) -> bool:
        """Whether a survey or annotation tool fills this column with something other than labels."""
        if title in ("Comments", "relations"):
            return all(as_list(cell) is not None for cell in self.source.sample[title])
        return is_recorded(title) and any(note.code == "survey-header" for note in self.source.all_notes)

    def annotator(self) -> str | None:
        if own := next((table.annotator for table in self.source.tables if table.annotator), None):
            return own
        # Older versions of Prodigy name only the session.
        titles = names.annotators(self._free) or [title for title in self._free if title == "_session_id"]
        for title in titles if self.proposal.columns["text"] else ():
            texts = list(map(as_text, self.source.columns[self.proposal.columns["text"]]))
            annotations = set(zip(texts, map(as_text, self.source.columns[title]), strict=True))
            # A few repeats under different names are duplicates, which the audit should see.
            if len(annotations) >= 1.5 * len(set(texts)) and not is_answer(self._free[title]):
                return title
        return None

    def group(self) -> str | None:
        for title in self._usual("group"):
            filled = _non_blank(self.source.columns[title])
            least = 2 if names.key(title).startswith("group") else _LEAST_GROUPS
            if least <= len(set(filled)) < len(filled):
                self.proposal.notes.append(
                    Note(
                        f"Texts with the same {quoted(title)} are a group, and belong in one split.",
                        Hint("You can load without groups.", "group", ""),
                        code="group-guessed",
                    )
                )
                return title
        return None

    def id(self) -> str | None:
        text, annotator = (self.proposal.columns[role] for role in ("text", "annotator"))
        if not (text and annotator):
            return id_column(self._free, lambda title: pd.Series(map(as_text, self.source.sample[title]), dtype="str"))
        # A text's id repeats with its annotations, so each text counts once.
        once = ~pd.Series(map(as_text, self.source.columns[text])).duplicated()
        return id_column(self._free, lambda title: pd.Series(map(as_text, self.source.columns[title]))[once])

    def tokens(self) -> Tokenizer:
        """The tokenizer that the file's own tokens or 0/1 lists follow, else one that suits the script."""
        title = self.proposal.columns["text"]
        tokens = self.source.filled(self.source.find("tokens") or "", title)[:100]
        masks = self.source.filled(self.proposal.columns["highlights"], title)[:100]
        given = [(text, len(listed)) for cell, text in tokens if (listed := as_list(cell))]
        counted = given or [(text, len(listed)) for cell, text in masks if (listed := parse_mask(as_list(cell)))]
        for tokenizer in get_args(Tokenizer) if counted else ():
            if all(len(tokenize(text, tokenizer)) == length for text, length in counted):
                if tokenizer != "whitespace":
                    self.proposal.notes.append(
                        Note(
                            f"The file's lists follow the tokens {quoted(tokenizer)}, so those are used.",
                            code="tokenizer-guessed",
                        )
                    )
                return tokenizer
        letters = "".join(text[:200] for text in self._texts)
        unspaced = len(_UNSPACED.findall(letters))
        if given or 2 * unspaced <= sum(map(str.isalpha, letters)) or 4 * letters.count(" ") > unspaced:
            return "whitespace"
        self.proposal.notes.append(
            Note(
                "The texts are written without spaces, so each character counts as a word.",
                Hint("You can choose another tokenizer.", "tokens"),
                code="tokenizer-guessed",
            )
        )
        return "characters"
