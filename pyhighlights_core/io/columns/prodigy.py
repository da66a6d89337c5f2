"""Prodigy's tasks, whose label and spans count only as far as their `answer` says."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.columns.labels import several_labels, spelling
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text, is_blank
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

ACCEPT, REJECT, IGNORE = "accept", "reject", "ignore"
YES_OR_NO = {ACCEPT: "yes", REJECT: "no"}


@dataclass
class Tasks:
    source: Source
    answer: str
    """The column of `answers`."""
    answers: list[str]
    label: str
    """The column of the chosen options, else of the label that was asked about. Span tasks have none."""
    asked: list[str]
    """The label that each task asked about. Empty for choice and span tasks."""

    @property
    def columns(self) -> set[str | None]:
        """Those that say what the label says."""
        return {self.answer, self.label, self.source.named("options")}

    def subject(self, one_label: str | None) -> str | None:
        """The label that the classes yes and no are about, if there is one."""
        asked = {label.casefold(): label for label in reversed(self.asked) if label}
        if not (one_label and asked):
            return next(iter(asked.values())) if len(asked) == 1 else None
        if spelling(one_label).casefold() not in asked:
            raise InputError(
                f"{self.source.name}: no task asks about the label {quoted(one_label)}.",
                Hint(f"Choose one of {listing(map(quoted, asked.values()), 20, 'or')}.", "one_label"),
                code="unknown-class",
            )
        return asked[spelling(one_label).casefold()]

    def yes_or_no(self, subject: str) -> list[str]:
        pairs = zip(self.asked, self.answers, strict=True)
        return [YES_OR_NO.get(answer, "") if asked.casefold() == subject.casefold() else "" for asked, answer in pairs]

    def accepted(self, cells: Sequence[Any]) -> list[Any]:
        return [cell if answer == ACCEPT else None for cell, answer in zip(cells, self.answers, strict=True)]

    def spans(self, cells: Sequence[Any]) -> list[Any]:
        """A span task that is accepted without any says that the text has none."""
        return self.accepted(cells if self.label else [[] if is_blank(cell) else cell for cell in cells])

    def notes(self, subject: str | None) -> list[Note]:
        said = Counter(self.answers)
        notes = []
        if subject:
            text = f"The classes yes and no say whether {quoted(subject)} was accepted or rejected."
            notes.append(Note(text, code="one-label"))
        elif said[REJECT]:
            text = f"{count(said[REJECT], 'task was', 'tasks were')} rejected. What was rejected is not a text's label."
            hints = [Hint("You can study one label as yes or no.", "one_label")] * bool(self.asked)
            notes.append(Note(text, *hints, code="rejected-labels"))
        if said[IGNORE]:
            text = f"{count(said[IGNORE], 'task was', 'tasks were')} ignored. That gives no label and no highlight."
            notes.append(Note(text, code="ignored-tasks"))
        return notes

    def turns(self, label: str) -> list[str]:
        """What tells the tasks of one text apart: the label or the one span that each asked about. Else empty."""
        if len(set(self.asked)) > 1 and label != self.answer:
            return self.asked
        spans = self.source.columns.get(self.source.named("spans") or "", [])
        if self.label or not spans or any(len(as_list(cell) or ()) > 1 for cell in spans):
            return []
        return list(map(as_text, self.source.columns.get(self.source.named("_task_hash") or "", spans)))

    def label_sets(self, labels: Sequence[str], judgements: Sequence[Sequence[int]]) -> list[list[str] | None]:
        """On the first task of each judgement: the labels accepted, or none if every label was rejected."""
        found: list[list[str] | None] = [None] * len(labels)
        every = set(map(str.casefold, filter(None, self.asked)))
        for rows in judgements:
            rejected = {self.asked[row].casefold() for row in rows if self.answers[row] == REJECT}
            if (accepted := [labels[row] for row in rows if labels[row]]) or rejected >= every:
                found[rows[0]] = accepted
        return found


def find_tasks(source: Source) -> Tasks | None:
    """In whichever format they were saved."""
    if not (answer := source.named("answer")):
        return None
    answers = [as_text(cell).strip().casefold() for cell in source.columns[answer]]
    if not any(answers) or not set(answers) <= {ACCEPT, REJECT, IGNORE, ""}:
        return None
    choice = source.named("accept")
    label = choice or source.named("label") or ""
    if not (label or source.named("spans") or source.named("_task_hash")):
        return None
    asked = list(map(spelling, source.columns[label])) if label and not choice else []
    # A row that was added without an answer says what it holds.
    return Tasks(source, answer, [said or ACCEPT for said in answers], label, asked)


def labels_to_choose(source: Source, title: str, text: str) -> list[str]:
    """The labels in column `title` if some text has several, be it in one cell or in several tasks."""
    if not (tasks := find_tasks(source)) or title != tasks.label:
        return several_labels(title, source.columns[title])
    accepted = tasks.accepted(source.columns[title])
    if not tasks.asked or text not in source.columns:
        return several_labels(title, accepted)
    who = source.columns.get("_annotator_id") or source.columns.get("_session_id") or [""] * len(source)
    given = {tuple(map(as_text, task)) for task in zip(who, source.columns[text], accepted, strict=True) if task[2]}
    return sorted({spelling(task[2]) for task in given}) if len({task[:2] for task in given}) < len(given) else []


def judgements_in(source: Source, annotator: str, texts: Sequence[Sequence[int]]) -> list[list[int]]:
    """The tasks that one person answered about one text. `texts` lists the tasks of each."""
    found: dict[tuple[int, str], list[int]] = {}
    for rows in texts:
        for row in rows:
            found.setdefault((rows[0], as_text(source.columns[annotator][row]) if annotator else ""), []).append(row)
    return list(found.values())


def united_masks(masks: Sequence[list[int] | None], judgements: Sequence[Sequence[int]]) -> list[list[int] | None]:
    """On the first task of each judgement: every span that was accepted."""
    found: list[list[int] | None] = [None] * len(masks)
    for rows in judgements:
        if accepted := [mask for row in rows if (mask := masks[row]) is not None]:
            found[rows[0]] = list(map(max, zip(*accepted, strict=False)))
    return found


def merge_tasks(columns: Mapping[str, list[Any]], rows: Sequence[Sequence[int]]) -> dict[str, list[Any]]:
    """One row for a text that was asked about label by label, or span by span: the task that gave it a label."""
    chosen = [next((row for row in each if columns["label"][row]), each[0]) for each in rows]
    return {title: [cells[row] for row in chosen] for title, cells in columns.items()}
