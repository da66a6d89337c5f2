"""A column of labels as classes, and the label or labels in one cell."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits, names
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted, split_name

DELIMITERS = ";|,/+\n#"
POSITION = "position "
CHECKBOX_VALUES = {"1": "0", "true": "false", "yes": "no", "y": "n", "x": "no"}
"""What says yes in a column that is otherwise blank, and what the blank then stands for."""

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0+(?:[eE]\+?0+)?|,00?|[eE]\+0+)?")
# Joiners shape Persian words and emoji, so they go only at the ends.
_INVISIBLE = re.compile(
    "[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]|^[\u200c\u200d]+|[\u200c\u200d]+$"
)
_PLURAL_HEADERS = {"labels", "tags", "categories", "topics"}


def spelling(cell: Any) -> str:
    """A label without the spacing, invisible characters and decimals that programs add. 007 stays 007."""
    text = " ".join(_INVISIBLE.sub("", as_text(cell)).split()).replace("\u2212", "-")
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def _values(cells: Iterable[Any]) -> set[str]:
    return {spelling(cell).casefold() for cell in set(map(as_text, cells))}


def is_checkbox_column(cells: Iterable[Any]) -> bool:
    values = _values(cells)
    return any(values == {tick, ""} for tick in CHECKBOX_VALUES)


def is_yes_no(cells: Iterable[Any]) -> bool:
    values = _values(cells) - {"", "-1"}
    return bool(values) and any(values <= set(pair) for pair in CHECKBOX_VALUES.items())


def parts(text: str, delimiters: str) -> list[str]:
    if _WHOLE_NUMBER.fullmatch(text.strip()) or not delimiters:
        return list(filter(None, [spelling(text)]))
    return list(filter(None, map(spelling, re.split(delimiter_pattern(delimiters), text))))


def delimiter_pattern(delimiters: str) -> str:
    """doccano joins labels with #, which is no delimiter in "C#" or "#sport"."""
    return "|".join(r"(?<=[^\s;|,])#(?=[^\s;|,/+#])" if sign == "#" else re.escape(sign) for sign in delimiters)


def label_lists(title: str, cells: Sequence[Any]) -> dict[str, list[str]]:
    """The labels in each distinct cell, by the cell's text."""
    texts = list(dict.fromkeys(map(as_text, cells)))
    filled = [text for text in texts if text.strip()]
    lists = {text: list(filter(None, map(spelling, found))) for text in filled if (found := as_list(text)) is not None}
    plain = [text for text in filled if text not in lists]
    if not plain and len(set(map(len, lists.values()))) == 1 and _are_multi_hot(lists.values()):
        lists = {
            text: [f"{POSITION}{place}" for place, flag in enumerate(flags, 1) if flag in ("1", "True")]
            for text, flags in lists.items()
        }
    elif all(re.fullmatch(r"\[.*\]|\{.*\}|set\(\)", text.strip()) for text in plain):
        inner = {text: text.strip().removeprefix("set")[1:-1] for text in plain}
        lists |= {text: [label.strip("'\"") for label in parts(inner[text], ",;|")] for text in plain}
    else:
        plural = names.key(title) in _PLURAL_HEADERS
        delimiters = "".join(
            delimiter
            for delimiter in DELIMITERS
            if (plural and delimiter in ";|,") or _delimits_labels(delimiter, plain)
        )
        lists |= {text: parts(text, delimiters) for text in plain}
    return {text: lists.get(text, []) for text in texts}


def _are_multi_hot(lists: Iterable[list[str]]) -> bool:
    return all(len(flags) > 1 and set(flags) <= {"0", "1", "False", "True"} for flags in lists)


def _delimits_labels(delimiter: str, texts: list[str]) -> bool:
    """ "Sport, leisure" is one class, unless both words are labels in other cells too. Few names hold ; or |."""
    if not (joined := [text for text in texts if delimiter in text]):
        return False
    # 1,5 and 2,5 are numbers, where 1,2 and 1,3 may be lists.
    fractions = {number and number[1] for number in (re.fullmatch(r"\s*-?\d+,(\d+)\s*", text) for text in joined)}
    if len(fractions) == 1 and None not in fractions:
        return False
    sets = {frozenset(label.casefold() for label in parts(text, delimiter)) for text in texts}
    uses = Counter(label for labels in sets for label in labels)
    for labels in sets:
        alone = any(frozenset([label]) in sets for label in labels)
        shared = all(uses[label] > 1 for label in labels)
        if len(labels) > 1 and ((alone or shared) if delimiter in ";|" else alone and (shared or delimiter == "#")):
            return True
    return False


def several_labels(title: str, cells: Sequence[Any]) -> list[str]:
    """The labels to choose from if some text has more than one, the commonest first."""
    lists = label_lists(title, cells)
    if all(len(labels) < 2 for labels in lists.values()):
        return []
    return [label for label, _ in Counter(label for cell in cells for label in lists[as_text(cell)]).most_common()]


_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_FEWEST_ROWS_TO_JUDGE, _MOST_DISTINCT = 10, 0.9


def read_labels(source: Source, title: str, cells: list[Any], one_label: str | None, notes: list[Note]) -> list[str]:
    """Each row's label, or "" where it has none."""
    texts = list(map(as_text, cells))
    lists = label_lists(title, texts)
    _refuse_a_text_column(source, title, texts, lists)
    if one_label:
        wanted = spelling(one_label).casefold()
        # Asking for one label says that the cells are lists, whatever delimits them.
        has = {
            text: any(label.casefold() in (wanted, POSITION + wanted) for label in labels + _all_parts(labels))
            for text, labels in lists.items()
        }
        if not any(has.values()):
            offered = dict.fromkeys(label for labels in lists.values() for label in labels)
            raise InputError(
                f"{source.name}: no text has the label {quoted(one_label)} in {quoted(title)}.",
                Hint(f"Choose one of {listing(map(quoted, offered), 20, 'or')}.", "one_label"),
                code="unknown-class",
            )
        return [("yes" if has[text] else "no") if text.strip() else "" for text in texts]
    if several := [row for row, text in enumerate(texts) if len(lists[text]) > 1]:
        choices = listing(map(quoted, several_labels(title, texts)), 20, "or")
        raise source.refusal(
            several,
            f"{quoted(title)} holds several labels, {quoted(texts[several[0]])}.",
            f"A text can have only one of {choices}.",
            Hint("Choose one to ask about as yes or no.", "one_label"),
            code="multi-label",
        )
    notes += _merged_spellings_notes(lists) + _multi_label_notes(["".join(labels) for labels in lists.values()])
    found = ["".join(lists[text]) for text in texts]
    return _blanks_as_no(source, title, found, notes) if is_checkbox_column(found) else found


def _all_parts(labels: list[str]) -> list[str]:
    return [part for label in labels for part in parts(label, DELIMITERS)]


def _multi_label_notes(labels: list[str]) -> list[Note]:
    """Classes that could be several labels, on evidence too weak for a refusal."""
    alone = set(map(str.casefold, labels))
    doubtful = [
        label
        for label in dict.fromkeys(labels)
        if (len(cut := parts(label.casefold(), DELIMITERS)) > 1 and not alone.isdisjoint(cut))
        or (" " in label and alone.issuperset(label.casefold().split()))
    ]
    note = Note(
        f"Read as one class each: {listing(map(quoted, doubtful))}.",
        Hint("Are they several labels?", "one_label"),
        code="possible-multi-label",
    )
    return [note] if doubtful else []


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


def _refuse_a_text_column(source: Source, title: str, texts: list[str], lists: dict[str, list[str]]) -> None:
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


def drop_withheld(labels: list[str], splits: Sequence[str], notes: list[Note]) -> list[str]:
    """A held-out split labelled all -1 has its labels withheld, unless -1 is a class elsewhere."""
    found: dict[str, set[str]] = {}
    for split, label in set(zip(splits, labels, strict=True)):
        found.setdefault(split, set()).update({label} - {""})
    withheld = [split for split in sorted(found) if found[split] == {"-1"} and split != "train"]
    is_class = any("-1" in found[split] for split in found if split not in withheld)
    for split in withheld:
        meaning = "was read as a class, since another split uses it too" if is_class else "was read as unlabelled"
        notes.append(
            Note(f"Every label of the {split_name(split)} split is -1, which {meaning}.", code="withheld-labels")
        )
    return [label if label != "-1" else "" for label in labels] if withheld and not is_class else labels


def class_names(labels: Iterable[str], notes: list[Note]) -> dict[str, str]:
    """Each spelling's class. Spellings that fold to the same are one class, under the commonest."""
    spellings: dict[str, list[str]] = {}
    for label, _ in Counter(filter(None, labels)).most_common():
        spellings.setdefault(names.fold_value(label), []).append(label)
    notes += [
        Note(f"{listing(map(quoted, ways))} were read as one class, {quoted(ways[0])}.", code="classes-merged")
        for ways in spellings.values()
        if len(ways) > 1
    ]
    return {way: ways[0] for ways in spellings.values() for way in ways}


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


def class_mismatch_notes(classes: Sequence[str], labels: Sequence[str | None], splits: Sequence[str]) -> list[Note]:
    """Classes that stay apart, though they may mean the same. As codes, 1.1 and 1.10 do differ."""
    by_value: dict[float, list[str]] = {}
    for name in classes:
        if re.fullmatch(r"-?\d*\.?\d+", name):
            by_value.setdefault(float(name), []).append(quoted(name))
    notes = [
        Note(
            f"{listing(ways)} are the same number, but were kept as different classes. Spell them alike to join them.",
            code="equal-numbers",
        )
        for ways in by_value.values()
        if len(ways) > 1
    ]
    used = {(split, label) for split, label in zip(splits, labels, strict=True) if label}
    trained = sorted(label for split, label in used if split == "train")
    for held_out in ("val", "test") if trained else ():
        own = sorted(label for split, label in used if split == held_out)
        if own and set(own).isdisjoint(trained):
            notes.append(
                Note(
                    f"The {split_name(held_out)} split ({listing(map(quoted, own), 3)}) has no class in common with "
                    f"the training split ({listing(map(quoted, trained), 3)}). Are they spelt differently?",
                    code="disjoint-classes",
                )
            )
    return notes


def in_order(classes: Iterable[str]) -> tuple[str, ...]:
    """Numbers by value, then names by the alphabet, so that ids do not depend on the order of the rows."""
    return tuple(
        sorted(
            set(classes),
            key=lambda name: (0, float(name), name) if _NUMBER.fullmatch(name) else (1, 0, name.casefold()),
        )
    )
