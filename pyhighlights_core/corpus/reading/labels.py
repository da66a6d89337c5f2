"""A column of labels as classes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from pyhighlights_core.corpus import limits
from pyhighlights_core.corpus.reading import names
from pyhighlights_core.corpus.reading.cells import as_list
from pyhighlights_core.corpus.reading.source import Source
from pyhighlights_core.corpus.reading.table import as_text
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import count, listing, quoted, split_name

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0+(?:[eE]\+?0+)?|,00?|[eE]\+0+)?")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_JOINS = re.compile(r"[;|,]")
_PLURAL_HEADERS = {"labels", "tags", "categories", "topics"}
_FEWEST_ROWS_TO_JUDGE, _MOST_DISTINCT = 10, 0.9


def spelling(cell: Any) -> str:
    """A label without the spacing and the decimals that spreadsheets add. 007 stays 007."""
    text = " ".join(as_text(cell).split()).replace("\u2212", "-")
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def is_yes_no(cells: Iterable[Any]) -> bool:
    values = {spelling(cell).casefold() for cell in set(map(as_text, cells))} - {"", "-1"}
    return bool(values) and any(values <= pair for pair in ({"0", "1"}, {"true", "false"}, {"yes", "no"}))


def label_lists(title: str, cells: Sequence[Any]) -> dict[str, list[str]]:
    """The labels in each distinct cell, by the cell's text."""
    lists = {}
    for text in dict.fromkeys(map(as_text, cells)):
        listed = as_list(text)
        lists[text] = list(filter(None, map(spelling, [text] if listed is None else listed)))
    alone = {labels[0].casefold() for labels in lists.values() if len(labels) == 1}
    parts = {
        text: list(filter(None, map(spelling, _JOINS.split(text))))
        for text, labels in lists.items()
        if labels == [spelling(text)] and _JOINS.search(labels[0])
    }
    # "Sports, Leisure" is one class, unless Sports and Leisure are classes too or the header is a plural.
    joined = any(
        len(labels) > 1 and (all if "," in text else any)(label.casefold() in alone for label in labels)
        for text, labels in parts.items()
    )
    return lists | parts if joined or names.key(title) in _PLURAL_HEADERS else lists


def several_labels(title: str, cells: Sequence[Any]) -> list[str]:
    """The labels to choose from if some text has more than one, the commonest first."""
    lists = label_lists(title, cells)
    if all(len(labels) < 2 for labels in lists.values()):
        return []
    return [label for label, _ in Counter(label for cell in cells for label in lists[as_text(cell)]).most_common()]


def read_labels(source: Source, title: str, one_label: str | None) -> list[str]:
    """Each row's label, or "" where it has none."""
    texts = list(map(as_text, source.columns[title]))
    lists = label_lists(title, texts)
    _refuse_a_text_column(source, title, texts, lists)
    if one_label:
        wanted = spelling(one_label).casefold()
        has = {text: wanted in map(str.casefold, labels) for text, labels in lists.items()}
        if not any(has.values()):
            found = dict.fromkeys(label for labels in lists.values() for label in labels)
            raise InputError(
                f"{source.name}: no text has the label {quoted(one_label)} in {quoted(title)}. "
                f"Choose one of {listing(map(quoted, found), 20, 'or')}."
            )
        return [("yes" if has[text] else "no") if text.strip() else "" for text in texts]
    if several := [row for row, text in enumerate(texts) if len(lists[text]) > 1]:
        choices = listing(map(quoted, several_labels(title, texts)), 20, "or")
        raise source.refusal(
            several,
            f"{quoted(title)} holds several labels, {quoted(texts[several[0]])}.",
            f"Choose one to ask about as yes or no (--one-label): {choices}.",
        )
    return ["".join(lists[text]) for text in texts]


def _refuse_a_text_column(source: Source, title: str, texts: list[str], lists: dict[str, list[str]]) -> None:
    filled = sum(bool(lists[text]) for text in texts)
    distinct = {label.casefold() for labels in lists.values() for label in labels}
    if filled >= _FEWEST_ROWS_TO_JUDGE and min(len(distinct), len(lists)) > _MOST_DISTINCT * filled:
        raise InputError(
            f"{source.name}: {quoted(title)} has {len(lists):,} different values in {count(len(texts), 'row')}, "
            f"such as {quoted(next(filter(None, texts)))}, so it holds texts, ids or scores rather than classes. "
            "Choose the column that holds the classes (--label)."
        )
    limits.CLASSES.check(len(distinct), f"{source.name}: {quoted(title)}, with {len(distinct):,} different values,")


def without_withheld(labels: list[str], splits: Sequence[str], notes: list[str]) -> list[str]:
    """A held-out split labelled all -1 has its labels withheld, unless -1 is a class elsewhere."""
    found: dict[str, set[str]] = {}
    for split, label in set(zip(splits, labels, strict=True)):
        found.setdefault(split, set()).update({label} - {""})
    withheld = [split for split in sorted(found) if found[split] == {"-1"} and split != "train"]
    is_class = any("-1" in found[split] for split in found if split not in withheld)
    for split in withheld:
        meaning = "was read as a class, since another split uses it too" if is_class else "was read as unlabelled"
        notes.append(f"Every label of the {split_name(split)} split is -1, which {meaning}.")
    return [label if label != "-1" else "" for label in labels] if withheld and not is_class else labels


def class_names(labels: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Each spelling's class. Spellings that fold to the same are one class, under the commonest."""
    spellings: dict[str, list[str]] = {}
    for label, _ in Counter(filter(None, labels)).most_common():
        spellings.setdefault(names.folded(label), []).append(label)
    notes += [
        f"{listing(map(quoted, ways))} were read as one class, {quoted(ways[0])}."
        for ways in spellings.values()
        if len(ways) > 1
    ]
    return {way: ways[0] for ways in spellings.values() for way in ways}


def tidied_note(cells: Iterable[Any]) -> list[str]:
    """Says so where `spelling` joined labels that were typed differently."""
    ways: dict[str, list[str]] = {}
    for text in dict.fromkeys(map(as_text, cells)):
        ways.setdefault(spelling(text), []).append(f'"{text}"')
    return [
        f"{listing(typed)} were read as one class, {quoted(label)}."
        for label, typed in ways.items()
        if label and len(typed) > 1
    ]


def in_order(classes: Iterable[str]) -> tuple[str, ...]:
    """Numbers by value, then names by the alphabet, so that ids do not depend on the order of the rows."""
    return tuple(
        sorted(
            set(classes),
            key=lambda name: (0, float(name), name) if _NUMBER.fullmatch(name) else (1, 0, name.casefold()),
        )
    )
