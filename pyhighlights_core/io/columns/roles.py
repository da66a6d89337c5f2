"""Which column is what: by its usual name, else by what it holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS
from pyhighlights_core.corpus.ids import id_column
from pyhighlights_core.corpus.provenance import columns_for, text_columns
from pyhighlights_core.corpus.text import Tokenizer
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.columns.edges import count_characters, end_column
from pyhighlights_core.io.columns.flags import are_plainly_labels, flag_columns, spoilt_flag_columns
from pyhighlights_core.io.columns.highlights import are_spans, fits, parse_mask, parse_spans
from pyhighlights_core.io.columns.kinds import (
    instead_of_labels,
    instead_of_texts,
    is_answer,
    is_coded_text,
    length_in_words,
)
from pyhighlights_core.io.columns.labels import is_checkbox_column, is_yes_no
from pyhighlights_core.io.columns.missing import LABEL_WORD, no_text_column, non_blank
from pyhighlights_core.io.columns.name_columns import name_columns
from pyhighlights_core.io.columns.pairs import usual_pairs
from pyhighlights_core.io.columns.part_highlights import highlight_roles, named_after_parts
from pyhighlights_core.io.columns.prodigy import find_tasks
from pyhighlights_core.io.columns.splits import (
    is_split_column,
    may_be_split_column,
    resembles_split_column,
    splits_of_values,
)
from pyhighlights_core.io.columns.tokenizers import guess_tokenizer
from pyhighlights_core.io.formats.spreadsheet_cells import DOWNLOAD_COLUMNS
from pyhighlights_core.io.formats.surveys import is_recorded
from pyhighlights_core.io.options import ReadOptions, as_option, as_titles
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import listing, quoted

ROLES = ("text", "pair", "label", "split", "highlights", "group", "annotator", "id")

_NOT_THE_USERS = re.compile(r"predict|pred_|suggest|previous|old_|model|auto")
_LEAST_GROUPS = 10
_LONGEST_CLASS_NAME = 60


@dataclass
class Proposal:
    """A column or "" for every role, named as in `SourceTable`, with the doubts that only the user can settle."""

    columns: dict[str, str] = field(default_factory=dict)
    tokens: Tokenizer = "whitespace"
    doubts: list[Note] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def titles(self, role: str) -> list[str]:
        return list(columns_for(self.columns, role).values())

    @property
    def choices(self) -> dict[str, str | list[str]]:
        """As `ReadOptions` takes them."""
        return {role: as_option(self.titles(role)) for role in ROLES}

    def take(self, role: str, titles: str | Sequence[str] | None) -> None:
        first, *others = as_titles(titles) or [""]
        self.columns |= {role: first} | {f"{role} {number}": title for number, title in enumerate(others, 2)}


def propose(source: Source, options: ReadOptions) -> Proposal:
    proposal = Proposal()
    for role in ROLES:
        if (wanted := getattr(options, role)) is not None:
            proposal.take(role, [_found(source, name, role) for name in as_titles(wanted)])
    if options.one_label and "label" not in proposal.columns and (title := source.named(options.one_label)):
        proposal.columns["label"] = title
    detector = _ColumnDetector(source, proposal, options)
    for role in ("split", "pair", "text", "highlights", "label", "annotator", "group", "id"):
        if role not in proposal.columns:
            proposal.take(role, getattr(detector, role)())
        if role == "label" and options.split is None and not proposal.columns["split"]:
            proposal.columns["split"] = next(iter(detector.possible_splits()), "")
    detector.note_split()
    marks = highlight_roles(source, proposal.titles("highlights"), text_columns(proposal.columns))
    proposal.columns = {role: t for role, t in proposal.columns.items() if not role.startswith("highlights ")} | marks
    proposal.tokens = options.tokens or guess_tokenizer(source, proposal.columns, proposal.notes)
    return proposal


def _found(source: Source, wanted: str, role: str) -> str:
    if (title := source.find(wanted)) is None:
        raise source.no_column(wanted, role)
    return title


def propose_or_refuse(source: Source, options: ReadOptions) -> Proposal:
    """For where nobody can be asked: a proposal with a text column and no doubts."""
    return settled(source, propose(source, options))


def settled(source: Source, proposal: Proposal) -> Proposal:
    if proposal.doubts:
        hints = (hint for doubt in proposal.doubts for hint in doubt.hints)
        raise InputError("\n".join(doubt.text for doubt in proposal.doubts), *hints, code="ambiguous-column")
    if not proposal.columns["text"]:
        raise no_text_column(source)
    return proposal


def _called_labels(titles: list[str]) -> list[str]:
    """Those with a word for a label in their header. "Label check" or "Model label" does not outrank "Assessment"."""
    keys = {title: names.key(title) for title in titles}
    called = [title for title in titles if keys[title].endswith("label")]
    called = called or [title for title in titles if LABEL_WORD.search(keys[title])]
    if any(LABEL_WORD.search(keys[t].rpartition("_")[2]) and not _NOT_THE_USERS.match(keys[t]) for t in called):
        return called
    return called and [title for title in titles if title in called or keys[title] in names.LIKELY["label"]]


@dataclass
class _ColumnDetector:
    source: Source
    proposal: Proposal
    options: ReadOptions

    @property
    def _free(self) -> dict[str, list[Any]]:
        used = {*self.proposal.columns.values(), *ANNOTATOR_COLUMNS}
        used.update(end_column(self.source, title) or "" for title in self.proposal.titles("highlights"))
        return {title: cells for title, cells in self.source.sample.items() if title not in used}

    @property
    def _parts(self) -> list[str]:
        return text_columns(self.proposal.columns)

    def _usual(self, role: str) -> list[str]:
        return [title for name in names.USUAL[role] for title in self._free if names.key(title) == name]

    def _best(self, role: str, ranked: list[str], candidates: list[str], others: Sequence[str] = ()) -> str | None:
        if len(candidates) > 1:
            self.proposal.doubts.append(
                Note(
                    f"{self.source.name}: the {role} could be in {listing(map(quoted, candidates), 10, 'or')}.",
                    Hint(f"Say which is the {role}.", role),
                    *self._other_readings(role, candidates),
                    code="ambiguous-column",
                )
            )
        elif ranked:
            self._note_choice(role, ranked[0], others)
        return ranked[0] if ranked else None

    def _other_readings(self, role: str, candidates: list[str]) -> list[Hint]:
        if role == "text":
            return [Hint("Name several to join them.", "text"), Hint("Or name the second text of a pair.", "pair")]
        has_flags = sum(is_yes_no(self._free[title]) for title in candidates) > 1
        several = Hint("Or name several, as a label each.", "label")
        return [several, Hint("Or take every yes/no column.", "multi_label")] * has_flags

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
        return self.options.split is None and not has_one

    def note_split(self) -> None:
        taken = self.proposal.columns["split"]
        if self.options.split is None and taken and names.key(taken) not in names.USUAL["split"]:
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

    def pair(self) -> str | None:
        """It settles the first text too. A column called "text" is the text, and one that was named is read alone."""
        if self.proposal.titles("text"):
            return None
        given = [title for title in self._free if names.key(title) == "text"]
        first, second = next((pair for pair in usual_pairs(self._free) if given in ([], [pair[0]])), ("", ""))
        if second:
            self.proposal.columns["text"] = first
            text = f"{quoted(first)} and {quoted(second)} were read as a pair of texts."
            self.proposal.notes.append(Note(text, Hint("You can load one alone.", "pair", ""), code="pair-guessed"))
        return second

    def text(self) -> str | None:
        if second := self.proposal.columns["pair"]:
            pairs = usual_pairs(self._free | {second: self.source.sample[second]})
            if firsts := [title for pair in pairs if second in pair for title in pair if title != second]:
                return firsts[0]
        # Whole files, plain lines and our downloads come in a column of our own making.
        is_download = list(self.source.columns)[: len(DOWNLOAD_COLUMNS)] == DOWNLOAD_COLUMNS
        if (is_download or self.source.tables[0].unit in ("file", "text")) and "text" in self._free:
            return "text"
        lengths, passed_over = {}, set()
        for title, cells in self._free.items():
            filled = [text for text in non_blank(cells) if as_list(text) is None]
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
        coded = [t for t in self._usual("text") if t in passed_over and is_coded_text(non_blank(self._free[t]))]
        if coded and (names.key(coded[0]) == "text" or not ranked):
            return coded[0]
        usual = [title for title in self._usual("text") if title not in passed_over]
        if usual and names.key(usual[0]) == "text":
            return usual[0]
        if not ranked:
            return next(iter(usual), None) or next((title for title in lengths if names.key(title) == "tokens"), None)
        # A usual name does not make up for a column that is mostly empty.
        sizes = {title: len(non_blank(self._free[title])) for title in ranked}
        named = [title for title in ranked if title in usual and 2 * sizes[title] > sizes[ranked[0]]]
        best = (named or ranked)[0]
        candidates = [title for title in ranked if title != best and lengths[title] > lengths[best] * 0.6]
        if len(named) == 1:
            return self._note_choice("text", best, candidates) if candidates else best
        return self._best("text", [best], [best, *(title for title in candidates if title in named or not named)])

    def highlights(self) -> str | list[str] | None:
        own = [title for part in self._parts if (title := names.HIGHLIGHTS_OF + part) in self._free]
        if others := [title for title in self._free if title.startswith(names.HIGHLIGHTS_OF) and title not in own]:
            self.proposal.notes.append(
                Note(
                    f"Not the text's own, so not read as highlights: {listing(map(quoted, others))}.",
                    code="highlights-not-read",
                )
            )
        if own := own or (self._parts[1:] and named_after_parts(self.source, self._parts, self._free)):
            return own
        for title in self._usual("highlights"):
            pairs = self.source.filled(title, self._parts)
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
        start = next((t for t in self._free if any(count_characters(self.source, t, p) for p in self._parts)), None)
        if start:
            self.proposal.notes.append(
                Note(
                    f"{quoted(start)} and {quoted(end_column(self.source, start))} were read as highlights.",
                    Hint("You can load without them.", "highlights", ""),
                    code="column-guessed",
                )
            )
        return start

    def label(self) -> str | list[str] | None:
        if tasks := find_tasks(self.source):
            return tasks.label
        usual = self._usual("label") or [title for title in self._free if title == "cats"]
        listed = [] if self.options.multi_label is False else name_columns(self.source, self._free)
        if listed and (not usual or usual[0] in listed):
            text = f"A text has every label that is named in {listing(map(quoted, listed), 10, 'or')}."
            self.proposal.notes.append(Note(text, Hint("You can choose one alone.", "label"), code="label-columns"))
            return listed
        if usual and names.key(usual[0]) in ("label", "labels"):
            return usual[0]
        if not usual and ANNOTATOR_COLUMNS[0] in self.source.columns:
            return None
        distinct = {}
        for title, cells in self._free.items():
            filled = non_blank(cells)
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
            and (title == ranked[0] or distinct[title] < len(self._free[title]))
        ]
        candidates = _called_labels(ranked) or plausible
        if len(candidates) > 1 or self.options.multi_label:
            flags = flag_columns(self.source, (title for title in self._free if title not in others))
            flags += spoilt_flag_columns(self.source, self._free) if self.options.multi_label else []
            flags = called if len(called := _called_labels(flags)) > 1 else flags
            is_plain = set(candidates) <= set(flags) and are_plainly_labels(flags)
            if flags[1:] and (self.options.multi_label or is_plain):
                text = f"{len(flags):,} yes/no columns were read as one label each: {listing(map(quoted, flags), 30)}."
                self.proposal.notes.append(
                    Note(text, Hint("You can name others, or one.", "label"), code="label-columns")
                )
                return flags
        if len(candidates) > 1 and all(is_yes_no(self._free[title]) for title in candidates):
            self.proposal.doubts.append(
                Note(
                    f"{self.source.name} has several yes/no columns: {listing(map(quoted, candidates), 20)}.",
                    Hint("Choose the one to study.", "label"),
                    *self._other_readings("label", candidates),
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
        # Older versions of Prodigy name only the session, and doccano's the user.
        tools = ("_session_id", "user") if "annotation_approver" in self._free else ("_session_id",)
        titles = names.annotators(self._free) or [title for title in self._free if title in tools]
        for title in titles if self.proposal.columns["text"] else ():
            texts = list(self.source.texts(self._parts))
            annotations = set(zip(texts, map(as_text, self.source.columns[title]), strict=True))
            # A few repeats under different names are duplicates, which the audit should see.
            if len(annotations) >= 1.5 * len(set(texts)) and not is_answer(self._free[title]):
                return title
        return None

    def group(self) -> str | None:
        for title in self._usual("group"):
            filled = non_blank(self.source.columns[title])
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
        once = ~pd.Series(self.source.texts(self._parts)).duplicated()
        return id_column(self._free, lambda title: pd.Series(map(as_text, self.source.columns[title]))[once])
