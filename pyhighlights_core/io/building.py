"""From a source and the user's choices to a corpus."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, COLUMNS, SPLITS, UNLABELLED, Corpus, make_frame
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.corpus.votes import with_majority
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.columns import labels
from pyhighlights_core.io.columns.annotators import (
    LABELS,
    annotator_notes,
    merge_annotations,
    read_annotator_lists,
    rows_per_text,
)
from pyhighlights_core.io.columns.edges import end_column, merge_spans, rows_per_span, spans_in
from pyhighlights_core.io.columns.highlights import read_highlights
from pyhighlights_core.io.columns.kinds import kind_of_codes
from pyhighlights_core.io.columns.labels import is_yes_no
from pyhighlights_core.io.columns.prodigy import Tasks, find_tasks, merge_tasks
from pyhighlights_core.io.columns.prose import unread_prose_notes
from pyhighlights_core.io.columns.roles import no_label_column, propose_or_refuse
from pyhighlights_core.io.columns.splits import read_splits
from pyhighlights_core.io.columns.texts import read_texts, token_column
from pyhighlights_core.io.options import ReadOptions, given_options
from pyhighlights_core.io.source import Source, pause_gc
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.io.tracing import repeated_id_notes, trace_rows
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

_Columns = dict[str, list[Any]]
_YES_NO = ("no", "yes")
_NO_ANSWER = {"", "-", "n/a", "#n/a", "tbd", "todo", "unsure"}


@pause_gc()
def build_corpus(source: Source, options: ReadOptions) -> Corpus:
    if source.whole:
        return _unchanged_corpus(source, source.whole, options)
    proposal = propose_or_refuse(source, options)
    roles = proposal.columns
    notes = source.all_notes + proposal.notes
    _check_roles(source, roles, notes)
    # A column named after the label is its yes/no column already.
    one_label = None if options.one_label and source.named(options.one_label) == roles["label"] else options.one_label
    given = token_column(source)
    splits, is_told = read_splits(source, roles["split"], roles["label"], options.split_map, notes)
    if not is_told:
        # It stays one of the user's own columns, which a cut split must not overwrite.
        roles["split"] = ""
    consumed = {given, *ANNOTATOR_COLUMNS, *(roles[role] for role in ("text", "split", "highlights", "annotator"))}
    consumed.add(span_ends := end_column(source, roles["highlights"]))
    tasks = find_tasks(source)
    answered = tasks if tasks and roles["label"] == tasks.label else None
    consumed |= answered.columns if answered else set()
    own = _other_columns(source, consumed if one_label else consumed | {roles["label"]}, notes)
    if not roles["group"] or roles["group"] in own:
        group = own.get(roles["group"])
    else:
        raise InputError(
            f"{source.name}: {quoted(roles['group'])} cannot be the group, since it has another role.",
            Hint("Choose another column.", "group"),
            code="column-conflict",
        )

    texts, tokens = read_texts(source, roles["text"], proposal.tokens, given)
    columns: _Columns = {"split": splits, "text": texts, "tokens": tokens, "label": [""] * len(source)}
    columns["highlights"] = [None] * len(source)
    if roles["label"]:
        found = _read_labels(source, roles["label"], one_label, answered, notes)
        columns["label"] = labels.drop_withheld(found, splits, notes)
    elif tasks:
        notes += tasks.notes(None)
    if roles["highlights"]:
        cells = _highlight_cells(source, roles["highlights"], tasks)
        columns["highlights"] = read_highlights(source, roles["highlights"], roles["text"], texts, tokens, notes, cells)
    if by_highlights := not roles["label"] and LABELS not in source.columns:
        columns["label"] = _labels_of_highlights(source, columns["highlights"], one_label, notes)
    columns |= {name: list(map(as_text, source.columns[title])) for title, name in own.items()}
    asked = tasks.asked if tasks and len(set(tasks.asked)) > 1 and roles["label"] != tasks.answer else []
    annotations = rows_per_text(source, roles["annotator"], splits, texts, asked) if roles["annotator"] or asked else []
    notes += _code_notes(source, roles["text"]) + _gap_notes(source, columns, bool(roles["label"]), annotations)
    if answered and asked and not one_label:
        answered.refuse_several_labels(annotations, roles["annotator"])
    voters = None
    if roles["annotator"]:
        who = map(as_text, source.columns[roles["annotator"]])
        voters = [name if label else None for name, label in zip(who, columns["label"], strict=True)]
        notes += annotator_notes(roles["annotator"], voters, splits, len(annotations))
        columns = merge_annotations(columns, annotations, list(own.values()))
    elif annotations:
        columns = merge_tasks(columns, annotations)
    elif span_ends and (annotations := rows_per_span(columns)):
        text = f"{count(len(source), 'row')}, one for each span, were read as {count(len(annotations), 'text')}."
        notes.append(Note(text, code="row-per-span"))
        columns = merge_spans(columns, annotations)
    elif not source.columns.keys().isdisjoint(ANNOTATOR_COLUMNS):
        columns |= read_annotator_lists(source, tokens)
    classes = _YES_NO if by_highlights else _resolve_classes(source, roles["label"] or LABELS, columns, notes)

    annotation = tuple(
        own[title] for title in _annotation_columns(source, roles["label"], list(own)) if own[title] != group
    )
    if annotation:
        notes.append(
            Note(
                f"Kept as part of the annotation, not searched for shortcuts: {listing(map(quoted, annotation))}.",
                code="annotation-columns",
            )
        )
    unread = [title for title in own if own[title] not in annotation and title != roles["id"]]
    notes += unread_prose_notes(source, roles["text"], unread)
    frames = _frames(columns, classes)
    traced = trace_rows(source, options, roles, splits, frames, annotations, voters)
    notes += repeated_id_notes(source, traced)
    receipt = Receipt(source={**source.origin, "options": options.model_dump(exclude_none=True)}, notes=tuple(notes))
    corpus = Corpus(source.title, frames, classes, proposal.tokens, group, annotation, receipt, traced=traced)
    is_merged = roles["annotator"] and len(annotations) < len(source)
    return with_majority(corpus) if is_merged or not (roles["label"] or by_highlights) else corpus


def _read_labels(
    source: Source, title: str, one_label: str | None, tasks: Tasks | None, notes: list[Note]
) -> list[str]:
    cells = source.columns[title]
    if tasks:
        subject = tasks.subject(one_label)
        notes += tasks.notes(subject)
        if subject:
            return tasks.yes_or_no(subject)
        cells = tasks.accepted(cells)
    found = labels.read_labels(source, title, cells, one_label, notes)
    if one_label:
        notes.append(
            Note(f"The classes yes and no say whether a text has the label {quoted(one_label)}.", code="one-label")
        )
    return found


def _highlight_cells(source: Source, title: str, tasks: Tasks | None) -> list[Any]:
    if end := end_column(source, title):
        return spans_in(source, title, end)
    return tasks.spans(source.columns[title]) if tasks else source.columns[title]


def _labels_of_highlights(
    source: Source, masks: list[list[int] | None], one_label: str | None, notes: list[Note]
) -> list[str]:
    """For a file of spans alone."""
    if one_label or not any(mask and any(mask) for mask in masks):
        raise no_label_column(source)
    notes.append(
        Note(
            "There is no label column, so the classes yes and no say whether a text has a highlight.",
            Hint("If a column holds the labels, name it.", "label"),
            code="labels-from-highlights",
            severity="warning",
        )
    )
    return ["" if mask is None else _YES_NO[any(mask)] for mask in masks]


def _unchanged_corpus(source: Source, corpus: Corpus, options: ReadOptions) -> Corpus:
    if chosen := given_options(options):
        hints = (Hint("Leave out this option.", option) for option in chosen)
        raise InputError(
            f"{source.name} is in a published layout, so no reading option applies.", *hints, code="invalid-option"
        )
    receipt = corpus.receipt.model_copy(update={"source": corpus.receipt.source or {**source.origin, "options": {}}})
    if not source.tables:
        return dataclasses.replace(corpus, receipt=receipt)
    # One of our own exports, whose rows lie in files like any other's.
    splits = source.columns.get("split") or [
        table.split or next(iter(corpus.splits)) for table in source.tables for _ in table.rows
    ]
    roles: dict[str, str] = {role: role for role in ("text", "label", "split", "highlights") if role in source.columns}
    roles["id"] = corpus.provenance.source.columns.get("id", "")
    return dataclasses.replace(
        corpus, receipt=receipt, traced=trace_rows(source, options, roles, splits, corpus.splits)
    )


def _check_roles(source: Source, roles: dict[str, str], notes: list[Note]) -> None:
    if not (roles["label"] or roles["highlights"]) and LABELS not in source.columns:
        raise no_label_column(source)
    if roles["text"] == roles["label"]:
        raise InputError(
            f"{source.name}: {quoted(roles['text'])} cannot be both the text and the label.",
            Hint("Choose another column.", "label"),
            code="column-conflict",
        )
    for table in source.tables_without_column(roles["text"]):
        raise source.no_column(roles["text"], "text", table)
    for table in source.tables_without_column(roles["label"]) if roles["label"] else ():
        if table.split in (None, "train"):
            raise source.no_column(roles["label"], "label", table)
        notes.append(
            Note(
                f"{table.name} has no column {quoted(roles['label'])}, so its rows are unlabelled.",
                code="unlabelled-table",
            )
        )


def _other_columns(source: Source, consumed: set[str | None], notes: list[Note]) -> dict[str, str]:
    """The user's other columns, each with its name in the corpus."""
    reserved = {*COLUMNS, *ANNOTATOR_COLUMNS, "split"}
    taken = reserved | {names.key(title) for title in source.columns}
    own = {}
    for title in source.columns:
        if title not in consumed:
            own[title] = names.unused(f"{title} (original)", taken) if names.key(title) in reserved else title
    notes += [
        Note(f"The column {quoted(title)} was kept as {quoted(name)}.", code="column-renamed")
        for title, name in own.items()
        if name != title
    ]
    return own


def _code_notes(source: Source, title: str) -> list[Note]:
    cells = (as_text(cell) for cell in source.sample[title] if as_list(cell) is None)
    if not (kind := kind_of_codes([cell for cell in cells if cell.strip()])):
        return []
    text = (
        f"{quoted(title)} was read as the text, but holds {kind}. The checks are made for words, and see less in these."
    )
    return [Note(text, Hint("You can choose another column.", "text"), code="text-of-codes", severity="warning")]


def _gap_notes(source: Source, columns: _Columns, has_labels: bool, annotations: list[list[int]]) -> list[Note]:
    blank = [row for row, text in enumerate(columns["text"]) if not text.strip()]
    if len(blank) == len(source):
        raise InputError(
            f"{source.name}: every text is blank.",
            Hint("Choose the column that holds the texts.", "text"),
            code="no-texts",
        )
    unlabelled = [row for row, label in enumerate(columns["label"]) if has_labels and not label]
    if unlabelled and annotations:
        # A text is labelled if any of its rows is.
        unlabelled = [rows[0] for rows in annotations if not any(columns["label"][row] for row in rows)]
    return [
        Note(
            f"{count(len(rows), 'row has', 'rows have')} {what} ({listing(source.places(rows, 3), 3)}). {meaning}",
            code=code,
        )
        for code, rows, what, meaning in (
            ("blank-texts", blank, "a blank text", "A blank text is kept, and matches nothing."),
            (
                "unlabelled-rows",
                unlabelled,
                "no label",
                "Unlabelled rows count for leakage, but not in training or scores.",
            ),
            (
                "placeholder-labels",
                _placeholder_rows(columns["label"]),
                "a label that may stand for no answer",
                "It counts as a class. If it is none, empty those cells, or change it under Prepare.",
            ),
            (
                "singleton-labels",
                _singleton_rows(columns["label"]),
                "a label that no other row has",
                "Is it a typo, a total or a header?",
            ),
        )
        if rows
    ]


def _placeholder_rows(found: list[str]) -> list[int]:
    """The few rows labelled "?", "n/a" or the like. Where there are many, it is a class."""
    rows = [row for row, label in enumerate(found) if label and label.casefold().strip("?") in _NO_ANSWER]
    return rows if len(found) > 10 * len(rows) else []


def _singleton_rows(found: list[str]) -> list[int]:
    """The rows with a label of their own, where that stands out. In a short table any class may have one row."""
    sizes = Counter(label.casefold() for label in found if label)
    lone = [row for row, label in enumerate(found) if sizes[label.casefold()] == 1]
    if len(found) > 10 * len(lone) or (len(lone) == 1 and len(sizes) > 2):
        return lone
    return [row for row in lone if names.key(found[row]) in names.USUAL["label"]]


def _resolve_classes(source: Source, title: str, columns: _Columns, notes: list[Note]) -> tuple[str, ...]:
    """The class names, after which each class has one spelling in `columns`."""
    named = labels.class_names(chain(columns["label"], *columns.get(LABELS, ())), notes)
    classes = labels.in_order(named.values())
    if len(classes) < 2:
        found = f"only one class, {quoted(classes[0])}" if classes else "no labels"
        raise InputError(
            f"{source.name}: {quoted(title)} holds {found}, in {count(len(source), 'row')}. At least two classes are "
            "needed: add texts of another class.",
            Hint("Or choose another column.", "label"),
            code="too-few-classes",
        )
    columns["label"] = [named.get(label) for label in columns["label"]]
    notes += labels.class_mismatch_notes(classes, columns["label"], columns["split"])
    if LABELS in columns:
        columns[LABELS] = [[named[label] for label in row] for row in columns[LABELS]]
    return classes


def _annotation_columns(source: Source, label: str, own: Sequence[str]) -> list[str]:
    """Columns that restate the label, or that hold a text's other labels."""
    if not label:
        return []
    sample = source.sample
    one_of_several = names.key(label) not in names.USUAL["label"] and is_yes_no(sample[label])
    return [
        title
        for title in own
        if title == label
        or title.startswith(names.HIGHLIGHTS_OF)
        or "label" in names.key(title).split("_")
        or (one_of_several and is_yes_no(sample[title]))
    ]


def _frames(columns: _Columns, classes: tuple[str, ...]) -> dict[str, pd.DataFrame]:
    ids: dict[str | None, int] = {None: UNLABELLED, **{name: label for label, name in enumerate(classes)}}
    splits = columns.pop("split")
    frames = {}
    for split in SPLITS:
        if rows := [row for row, name in enumerate(splits) if name == split]:
            part = {title: [cells[row] for row in rows] for title, cells in columns.items()}
            texts, tokens, named, highlights = (part.pop(title) for title in ("text", "tokens", "label", "highlights"))
            frames[split] = make_frame(texts, tokens, [ids[name or None] for name in named], highlights, part)
    return frames
