"""From a source and the user's choices to a corpus."""

import dataclasses
from collections.abc import Sequence
from itertools import chain
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, COLUMNS, SPLITS, UNLABELLED, Corpus, make_frame
from pyhighlights_core.corpus.provenance import columns_for, text_columns
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.corpus.votes import majority_set, with_majority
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
from pyhighlights_core.io.columns.edges import end_column, merge_spans, rows_per_span
from pyhighlights_core.io.columns.gaps import code_notes, gap_notes, half_pair_notes
from pyhighlights_core.io.columns.highlights import read_highlights
from pyhighlights_core.io.columns.label_rows import read_label_rows, rows_per_label
from pyhighlights_core.io.columns.labels import is_yes_no
from pyhighlights_core.io.columns.missing import NO_LABELS_HINT, no_label_column, without_label_column
from pyhighlights_core.io.columns.numbered import unused_names_notes
from pyhighlights_core.io.columns.part_highlights import highlight_cells, read_part_highlights
from pyhighlights_core.io.columns.prodigy import find_tasks, judgements_in, merge_tasks, united_masks
from pyhighlights_core.io.columns.prose import unread_prose_notes
from pyhighlights_core.io.columns.roles import propose_or_refuse
from pyhighlights_core.io.columns.row_labels import read_row_labels
from pyhighlights_core.io.columns.splits import read_splits
from pyhighlights_core.io.columns.texts import read_parts, token_column
from pyhighlights_core.io.options import ReadOptions, given_options
from pyhighlights_core.io.source import Source, pause_gc
from pyhighlights_core.io.table import as_text
from pyhighlights_core.io.tracing import repeated_id_notes, trace_rows
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

_Columns = dict[str, list[Any]]


@pause_gc()
def build_corpus(source: Source, options: ReadOptions) -> Corpus:
    if source.whole:
        return _unchanged_corpus(source, source.whole, options)
    proposal = propose_or_refuse(source, options)
    roles, parts, flags = proposal.columns, text_columns(proposal.columns), proposal.titles("label")
    notes = source.all_notes + proposal.notes
    _check_roles(source, roles, notes)
    # A column named after the label is its yes/no column already.
    is_own_column = options.one_label and source.named(options.one_label) in flags
    if is_own_column and flags[1:]:
        return build_corpus(source, options.model_copy(update={"label": options.one_label}))
    one_label = None if is_own_column else options.one_label
    given = None if parts[1:] else token_column(source)
    splits, is_told = read_splits(source, roles["split"], roles["label"], options.split_map, notes)
    if not is_told:
        # It stays one of the user's own columns, which a cut split must not overwrite.
        roles["split"] = ""
    marks = proposal.titles("highlights")
    span_ends = {end for title in marks if (end := end_column(source, title))}
    consumed = {given, *ANNOTATOR_COLUMNS, *parts, *marks, *span_ends, roles["split"], roles["annotator"]}
    tasks = find_tasks(source)
    answered = tasks if tasks and roles["label"] == tasks.label else None
    consumed |= answered.columns if answered else set()
    own = _other_columns(source, consumed if one_label else consumed.union(flags), notes)
    if not roles["group"] or roles["group"] in own:
        group = own.get(roles["group"])
    else:
        raise InputError(
            f"{source.name}: {quoted(roles['group'])} cannot be the group, since it has another role.",
            Hint("Choose another column.", "group"),
            code="column-conflict",
        )
    lacks_labels = not flags and LABELS not in source.columns
    if lacks_labels and one_label:
        raise no_label_column(source)

    texts, tokens = read_parts(source, parts, proposal.tokens, given)
    columns: _Columns = {"split": splits, "text": texts, "tokens": tokens, "highlights": [None] * len(source)}
    turns = tasks.turns(roles["label"]) if tasks else []
    annotations = rows_per_text(source, roles["annotator"], splits, texts, turns) if roles["annotator"] or turns else []
    judgements = judgements_in(source, roles["annotator"], annotations) if turns else []
    is_plain = len(flags) == 1 and not (annotations or tasks)
    by_label = rows_per_label(source, flags[0], splits, texts, options.multi_label, notes) if is_plain else []
    if by_label:
        annotations = by_label
        found, multi_label = read_label_rows(source, flags[0], by_label, one_label, notes)
    else:
        found, multi_label = read_row_labels(source, flags, one_label, options.multi_label, answered, judgements, notes)
    notes += tasks.notes(None) if tasks and not flags else []
    notes += unused_names_notes(source, notes)
    found = labels.drop_withheld(found, splits, notes)
    columns["label"] = labels.drop_withheld_sets(found, splits, notes) if multi_label else found
    if roles["highlights"]:
        cells = highlight_cells(source, roles["highlights"])
        cells = tasks.spans(cells) if tasks and not span_ends else cells
        masks = read_highlights(source, roles["highlights"], parts, texts, tokens, notes, cells)
        columns["highlights"] = united_masks(masks, judgements) if turns and tasks and not tasks.label else masks
    elif marks:
        columns["highlights"] = read_part_highlights(source, roles, texts, proposal.tokens, notes)
    if by_label:
        columns["highlights"] = united_masks(columns["highlights"], by_label)
    if lacks_labels and options.label is None:
        free = [title for title in own if title not in (roles["id"], roles["group"])]
        columns["label"] = without_label_column(source, free, columns["highlights"], notes)
    is_labelled = bool(flags) or any(columns["label"])
    columns |= {name: list(map(as_text, source.columns[title])) for title, name in own.items()}
    notes += code_notes(source, roles["text"]) + gap_notes(source, columns, bool(flags), annotations, multi_label)
    notes += half_pair_notes(source, texts) if roles["pair"] else []
    voters = None
    if roles["annotator"]:
        who = map(as_text, source.columns[roles["annotator"]])
        voters = [name if label else None for name, label in zip(who, columns["label"], strict=True)]
        notes += annotator_notes(roles["annotator"], voters, splits, len(annotations)) if is_labelled else []
        columns = merge_annotations(columns, annotations, list(own.values()))
    elif annotations:
        columns = merge_tasks(columns, annotations)
    elif span_ends and (annotations := rows_per_span(columns)):
        text = f"{count(len(source), 'row')}, one for each span, were read as {count(len(annotations), 'text')}."
        notes.append(Note(text, code="row-per-span"))
        columns = merge_spans(columns, annotations)
    elif not source.columns.keys().isdisjoint(ANNOTATOR_COLUMNS):
        columns |= read_annotator_lists(source, tokens)
    classes = _resolve_classes(source, roles["label"] or LABELS, columns, multi_label, notes)

    annotation = tuple(own[title] for title in _annotation_columns(source, flags, list(own)) if own[title] != group)
    if annotation:
        notes.append(
            Note(
                f"Kept as part of the annotation, not searched for shortcuts: {listing(map(quoted, annotation))}.",
                code="annotation-columns",
            )
        )
    unread = [title for title in own if own[title] not in annotation and title != roles["id"]]
    notes += unread_prose_notes(source, parts, unread)
    frames = _frames(columns, classes)
    traced = trace_rows(source, options, roles, splits, frames, annotations, voters)
    notes += repeated_id_notes(source, traced)
    corpus = Corpus(
        source.title,
        frames,
        classes,
        proposal.tokens,
        group,
        annotation,
        Receipt(source={**source.origin, "options": options.model_dump(exclude_none=True)}, notes=tuple(notes)),
        parts=tuple(parts) if parts[1:] else (),
        is_pair=bool(roles["pair"]),
        multi_label=multi_label and bool(classes),
        traced=traced,
    )
    is_merged = roles["annotator"] and len(annotations) < len(source)
    return with_majority(corpus) if is_merged or not is_labelled else corpus


def build_like(corpus: Corpus, source: Source, options: ReadOptions) -> Corpus:
    """Cut into words as `corpus` was. The guess may differ after edits, or from that of an earlier version."""
    return build_corpus(source, options if source.whole else options.model_copy(update={"tokens": corpus.tokenizer}))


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
    for role in ("pair", "label"):
        texts = columns_for(roles, "text").values() if role == "pair" else text_columns(roles)
        for title in set(texts).intersection(columns_for(roles, role).values()):
            raise InputError(
                f"{source.name}: {quoted(title)} cannot be both the text and the {role}.",
                Hint("Choose another column.", role),
                code="column-conflict",
            )
    for title in text_columns(roles):
        for table in source.tables_without_column(title):
            raise source.no_column(title, "pair" if title == roles["pair"] else "text", table)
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


def _resolve_classes(
    source: Source, title: str, columns: _Columns, multi_label: bool, notes: list[Note]
) -> tuple[str, ...]:
    """The class names, after which each class has one spelling in `columns`."""
    found = chain(columns["label"], *columns.get(LABELS, ()))
    if multi_label:
        # Votes go label by label, and so may come to a set that nobody chose.
        named = {name: name for name in chain(found, map(majority_set, columns.get(LABELS, ()))) if name}
    else:
        named = labels.class_names(found, notes)
    classes = labels.in_order(named.values())
    if len(classes) == 1:
        raise InputError(
            f"{source.name}: {quoted(title)} holds only one class, {quoted(classes[0])}, in "
            f"{count(len(source), 'row')}. At least two classes are needed: add texts of another class.",
            Hint("Or choose another column.", "label"),
            NO_LABELS_HINT,
            code="too-few-classes",
        )
    if not classes and title in source.columns:
        text = f"{quoted(title)} holds no label, so the texts were read as unlabelled, and no check of labels can run."
        notes[:] = [note for note in notes if note.code != "unlabelled-rows"]
        hint = Hint("If another column holds the labels, name it.", "label")
        notes.append(Note(text, hint, code="no-labels", severity="warning"))
    columns["label"] = [named.get(label) for label in columns["label"]]
    notes += [] if multi_label else labels.class_mismatch_notes(classes, columns["label"], columns["split"])
    if LABELS in columns:
        columns[LABELS] = [[named[label] for label in row] for row in columns[LABELS]]
    return classes


def _annotation_columns(source: Source, titles: Sequence[str], own: Sequence[str]) -> list[str]:
    """Columns that restate the label, or that hold a text's other labels."""
    if not titles:
        return []
    sample, label = source.sample, titles[0]
    one_of_several = names.key(label) not in names.USUAL["label"] and is_yes_no(sample[label])
    return [
        title
        for title in own
        if title in titles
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
