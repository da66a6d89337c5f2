"""A column of labels as one class a row. A set of labels is a class too."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pyhighlights_core.corpus.label_sets import set_name
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits
from pyhighlights_core.io.columns.labels import (
    CHECKBOX_VALUES,
    DELIMITERS,
    POSITION,
    class_names,
    is_checkbox_column,
    label_lists,
    may_be_one_class,
    parts,
    spelling,
)
from pyhighlights_core.io.columns.numbered import names_of_numbers
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

_FEWEST_ROWS_TO_JUDGE, _MOST_DISTINCT = 10, 0.9
_Lists = Mapping[str, list[str]]


class RowLabels(NamedTuple):
    names: list[str]
    """Each row's class, or "" where it has none."""
    multi_label: bool = False


def read_labels(
    source: Source, title: str, cells: list[Any], one_label: str | None, multi_label: bool | None, notes: list[Note]
) -> RowLabels:
    texts = list(map(as_text, cells))
    lists = label_lists(title, texts, multi_label)
    _refuse_a_text_column(source, title, texts, lists)
    called = names_of_numbers(source, {label for labels in lists.values() for label in labels}, notes)
    if one_label:
        return RowLabels(_yes_or_no(source, title, texts, lists, called, one_label))
    lists = {text: [called.get(label, label) for label in labels] for text, labels in lists.items()}
    several = [row for row, text in enumerate(texts) if lists[text][1:]]
    if several and not multi_label and may_be_one_class(title, list(lists)):
        raise source.refusal(
            several[:1],
            f"{quoted(title)} holds {quoted(texts[several[0]])}, which may be several labels or one class.",
            "",
            Hint("Say that they are several.", "multi_label"),
            Hint("Or say that each cell is one class.", "multi_label", False),
            code="multi-label",
        )
    if several or multi_label:
        found = as_sets([lists[text] if text.strip() else None for text in texts], notes)
        if several and not multi_label:
            text = f"{count(len(several), 'row has', 'rows have')} several labels, such as {quoted(found[several[0]])}."
            hint = Hint("If each cell is one class, say so.", "multi_label", False)
            notes.append(Note(text, hint, code="several-labels"))
        return RowLabels(found, True)
    notes += _merged_spellings_notes(lists)
    if multi_label is None:
        notes += _multi_label_notes(["".join(labels) for labels in lists.values()])
    found = ["".join(lists[text]) for text in texts]
    return RowLabels(_blanks_as_no(source, title, found, notes) if is_checkbox_column(found) else found)


def as_sets(rows: Sequence[Sequence[str] | None], notes: list[Note]) -> list[str]:
    """The class of each row's labels, which have one spelling each. None stands for a row that nobody judged."""
    spelt = class_names((label for labels in rows for label in labels or ()), notes)
    keys = [None if labels is None else tuple(labels) for labels in rows]
    named = {key: "" if key is None else set_name(map(spelt.__getitem__, key)) for key in set(keys)}
    return [named[key] for key in keys]


def _yes_or_no(
    source: Source, title: str, texts: list[str], lists: _Lists, called: Mapping[str, str], one_label: str
) -> list[str]:
    wanted = spelling(one_label).casefold()
    ways = {wanted, POSITION + wanted, *(key.casefold() for key, name in called.items() if name.casefold() == wanted)}
    # Asking for one label says that the cells are lists, whatever delimits them.
    has = {text: any(one.casefold() in ways for one in labels + _all_parts(labels)) for text, labels in lists.items()}
    if not any(has.values()):
        offered = dict.fromkeys(called.get(label, label) for labels in lists.values() for label in labels)
        raise InputError(
            f"{source.name}: no text has the label {quoted(one_label)} in {quoted(title)}.",
            Hint(f"Choose one of {listing(map(quoted, offered), 20, 'or')}.", "one_label"),
            code="unknown-class",
        )
    return [("yes" if has[text] else "no") if text.strip() else "" for text in texts]


def _all_parts(labels: list[str]) -> list[str]:
    return [part for label in labels for part in parts(label, DELIMITERS)]


def doubtful_classes(labels: Iterable[str]) -> list[str]:
    """Those that could be several labels, on evidence too weak to stop for."""
    distinct = dict.fromkeys(labels)
    alone = set(map(str.casefold, distinct))
    uses = Counter(part for label in alone for part in set(parts(label, DELIMITERS)))
    return [
        label
        for label in distinct
        if (
            len(cut := parts(label.casefold(), DELIMITERS)) > 1
            and (not alone.isdisjoint(cut) or all(uses[part] > 1 for part in cut))
        )
        or (" " in label and alone.issuperset(label.casefold().split()))
    ]


def _multi_label_notes(labels: list[str]) -> list[Note]:
    if not (doubtful := doubtful_classes(labels)):
        return []
    text = f"Read as one class each: {listing(map(quoted, doubtful))}."
    return [Note(text, Hint("Are they several labels?", "multi_label"), code="possible-multi-label")]


def _blanks_as_no(source: Source, title: str, labels: list[str], notes: list[Note]) -> list[str]:
    """In a file that has the column, that is. One that lacks it stays unlabelled."""
    tick = next(filter(None, labels))
    no, lacking = CHECKBOX_VALUES[tick.casefold()], set(map(id, source.tables_without_column(title)))
    blanks = ["" if id(table) in lacking else no for table in source.tables for _ in table.rows]
    notes.append(
        Note(
            f"{quoted(title)} holds only {quoted(tick)} or nothing, so an empty cell was read as {quoted(no)}.",
            code="blanks-as-no",
        )
    )
    return [label or blank for label, blank in zip(labels, blanks, strict=True)]


def _refuse_a_text_column(source: Source, title: str, texts: list[str], lists: _Lists) -> None:
    filled = sum(bool(lists[text]) for text in texts)
    distinct = {label.casefold() for labels in lists.values() for label in labels}
    if filled >= _FEWEST_ROWS_TO_JUDGE and min(len(distinct), len(lists)) > _MOST_DISTINCT * filled:
        raise InputError(
            f"{source.name}: {quoted(title)} has {len(lists):,} different values in {count(len(texts), 'row')}, "
            f"such as {quoted(next(filter(None, texts)))}, so it holds texts, ids or scores rather than classes.",
            Hint("Choose the column that holds the classes.", "label"),
            code="not-a-label-column",
        )
    limits.CLASSES.check(len(distinct), f"{source.name}: {quoted(title)}, with {len(distinct):,} different values,")


def _merged_spellings_notes(texts: Iterable[str]) -> list[Note]:
    """Says so where `spelling` joined labels that were typed differently."""
    ways: dict[str, list[str]] = {}
    for text in texts:
        ways.setdefault(spelling(text), []).append(f'"{text}"')
    return [
        Note(f"{listing(typed)} were read as one class, {quoted(label)}.", code="classes-merged")
        for label, typed in ways.items()
        if label and len(typed) > 1
    ]
