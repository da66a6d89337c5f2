"""Each row's split, by its column or by the name of its file or sheet."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.columns.labels import CHECKBOX_VALUES
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.split_names import LEAVE_OUT, THE_REST, SplitMap, are_shards, is_held_out, mapped, resolve
from pyhighlights_core.io.table import as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted, split_name

MOST_NAMES, _MOST_SETS = 24, 5
_SPLIT_WORDS = {"split", "splits", "partition", "fold", "folds", "kfold", "aufteilung", "particion", "划分"}
_SET_HEADERS = {"set", "subset"}
_USE_HEADERS = {"part", "usage", "use", "used_for", "portion"}
# Each is also a department, or a stage of a project.
_EVERYDAY_NAMES = {"training", "testing", "development", "validation", "valid"}
_NEGATIONS = {"no", "non", "not"}
_ANSWERS = dict.fromkeys(CHECKBOX_VALUES, True) | dict.fromkeys(["", *CHECKBOX_VALUES.values()], False)


def _flagged_split(title: str) -> str | None:
    """The split that a yes/no column is named after: "is_test", "Holdout", "In training set"."""
    name = " ".join(word for word in names.words(title) if word not in ("is", "in", "for"))
    # "Training" alone may be a topic, and "Valid" a check.
    if names.key(title) in ("training", "testing", "development", "valid") or "evaluation" in name:
        return None
    return names.parse_split(name) or ("test" if is_held_out(name) and len(name.split()) <= 2 else None)


def _said(title: str, value: str) -> str | None:
    answer, flagged = _ANSWERS.get(names.fold_value(value)), _flagged_split(title)
    # "is_valid" may as well be about the row's quality.
    if answer is not None and flagged in ("train", "test"):
        return "train" if answer == (flagged == "train") else "test"
    words = names.words(value[:100])
    return names.split_in(value) if len(words) <= 4 and _NEGATIONS.isdisjoint(words) else None


def splits_of_values(title: str, cells: Iterable[Any], split_map: SplitMap) -> dict[str, str | None]:
    """For each value of a split column, as text. None where it is not understood."""
    found = resolve({value: _said(title, value) for value in dict.fromkeys(map(as_text, cells))}, split_map)
    return {value: None if split == LEAVE_OUT else split for value, split in found.items()}


def is_split_column(title: str, cells: Sequence[Any]) -> bool:
    """Beyond doubt. Under a usual header one split name is enough."""
    called = {names.parse_split(value) for value in set(map(as_text, cells)) if value.strip()}
    if names.key(title) in names.USUAL["split"]:
        return bool(called - {None})
    return "train" in called and None not in called and names.key(title) not in names.USUAL["label"]


def may_be_split_column(title: str, cells: Sequence[Any]) -> bool:
    """Enough to take it as the split, unless it is the only label. Without a header that says so, the values must."""
    sizes = Counter(map(as_text, cells))
    if not 2 <= len(sizes) <= max(MOST_NAMES, len(cells) / 10):
        return False
    words, key = names.words(title), names.key(title)
    if _SPLIT_WORDS.intersection(words) or len(set(map(names.parse_split, words)) - {None}) > 1:
        return True
    if key in _SET_HEADERS and len(sizes) <= _MOST_SETS:
        return True
    # "Test" alone may ask whether one was taken.
    if _is_flag(title, sizes):
        return key not in ("train", "val", "dev", "test", "validation")
    if len(sizes) == len(cells):
        return False
    named = _named_splits(title, sizes)
    if "train" in named.values() and all(value in named for value in sizes if value.strip()):
        return True
    sure = {split for value, split in named.items() if names.fold_value(value) not in _EVERYDAY_NAMES}
    if key in _USE_HEADERS or key in names.USUAL["split"]:
        return len(sizes) <= _MOST_SETS and ("train" in named.values() or "test" in sure)
    # Only splits are called both "train" and "test", whatever else stands beside them.
    return len(sizes) <= _MOST_SETS and "train" in sure and len(sure) > 1


def resembles_split_column(title: str, cells: Sequence[Any]) -> bool:
    """Too little to take it as the split, but enough to mention."""
    sizes = Counter(map(as_text, cells))
    if not 2 <= len(sizes) <= _MOST_SETS:
        return False
    named = _named_splits(title, sizes)
    is_mostly_named = 2 * sum(map(sizes.__getitem__, named)) >= len(cells)
    is_all_known = all(split for value, split in splits_of_values(title, sizes, None).items() if value.strip())
    return _is_flag(title, sizes) or is_all_known or ("train" in named.values() and is_mostly_named)


def _is_flag(title: str, sizes: Counter[str]) -> bool:
    answers = sum(size for value, size in sizes.items() if names.fold_value(value) in _ANSWERS)
    return bool(_flagged_split(title)) and 2 * answers > sizes.total()


def _named_splits(title: str, values: Iterable[str]) -> dict[str, str]:
    """The values that are a split's name and no more: not "Staff training"."""
    return {
        value: split
        for value, split in splits_of_values(title, values, None).items()
        if split and (names.parse_split(value) or (is_held_out(value) and len(names.words(value)) <= 3))
    }


class Unsure(NamedTuple):
    """The names that do not say their split outright, each with the split that it was given, or None."""

    values: dict[str, str | None]
    tables: dict[str, str | None]
    left_out: list[str]


def unsure_names(source: Source, title: str, split_map: SplitMap) -> Unsure:
    return _unsure(source, title, splits_of_values(title, source.columns.get(title, []), split_map), split_map)


def _unsure(source: Source, title: str, called: Mapping[str, str | None], split_map: SplitMap) -> Unsure:
    has_fallback = all(table.split for table in source.tables)
    values = {
        value: split
        for value, split in called.items()
        if not (names.parse_split(value) or mapped(value, split_map) or (has_fallback and not value.strip()))
    }
    tables = {
        table.part: split
        for table, split in zip(source.tables, _splits_of_tables(source), strict=True)
        if table.part and not (table.split and names.split_in(table.part)) and not mapped(table.part, split_map)
    }
    is_one_table = not any(table.split for table in source.tables) and are_shards([t.part for t in source.tables])
    left_out = [name for table in source.tables for name in table.left_out]
    return Unsure(values, {} if any(called.values()) or is_one_table else tables, left_out)


def _splits_of_tables(source: Source) -> list[str | None]:
    """Beside held-out splits and none for training, the one table without a split is that."""
    splits = [table.split for table in source.tables]
    unnamed = [table.part for table in source.tables if not table.split]
    is_training = any(splits) and "train" not in splits and are_shards(unnamed)
    return [split or ("train" if is_training else None) for split in splits]


def read_splits(
    source: Source, title: str, label: str, split_map: SplitMap, notes: list[Note]
) -> tuple[list[str], bool]:
    """Each row's split, and whether column `title` told any. A row whose split is not understood is for training."""
    cells = list(map(as_text, source.columns[title])) if title else [""] * len(source)
    called = splits_of_values(title, cells, split_map) if title else {}
    is_told = any(called.values())
    of_tables = [table.split for table in source.tables] if is_told else _splits_of_tables(source)
    of_files = [split for table, split in zip(source.tables, of_tables, strict=True) for _ in table.rows]
    splits = [called.get(cell) or of_file for cell, of_file in zip(cells, of_files, strict=True)]
    if "train" in called.values() and (new := _new_rows(source, label, cells, splits)):
        rows = f"{count(len(new), 'row')}, the first being {source.where(new[0])}"
        text = f"{quoted(title)} is empty in {rows}. They count as training."
        notes.append(Note(text, Hint("You can change that.", "split_map", "=test"), code="split-empty"))
        splits = [split or (None if cell.strip() else "train") for split, cell in zip(splits, cells, strict=True)]
        called = {cell: split for cell, split in called.items() if cell.strip()}
    _check_values(source, title, called, [row for row, split in enumerate(splits) if not split], split_map)
    unsure = _unsure(source, title, called, split_map)
    notes += _table_notes(source, of_tables) + _guess_notes(source, unsure, split_map)
    found = [split or "train" for split in splits]
    notes += _unknown_notes(title, Counter(cells), unsure) or _unmatched_notes(set(found), split_map)
    if len(set(found)) == 1 and found[0] != "train":
        text = f"There is only a {found[0]} split, so it is treated as a corpus that has not been split yet."
        notes.append(Note(text, code="single-split"))
        found = ["train"] * len(source)
    elif "train" not in found:
        text = "There are validation and test rows, but none for training."
        notes.append(Note(text, Hint("You can change that.", "split_map"), code="no-training-split"))
    return found, is_told


def _new_rows(source: Source, label: str, cells: list[str], splits: list[str | None]) -> list[int]:
    """Several rows with no split and the others' labels, as when a file has grown. A lone one may be a total."""
    empty = [row for row, (cell, split) in enumerate(zip(cells, splits, strict=True)) if not (split or cell.strip())]
    if len(empty) < 2 or label not in source.columns:
        return []
    labels = list(map(as_text, source.columns[label]))
    known = {one for one, split in zip(labels, splits, strict=True) if split}
    return empty if all(labels[row] in known for row in empty) else []


def _check_values(
    source: Source, title: str, called: Mapping[str, str | None], unsplit: list[int], split_map: SplitMap
) -> None:
    if dropped := [value for value in called if mapped(value, split_map) == LEAVE_OUT]:
        raise InputError(
            f"{source.name}: the rows with {quoted(dropped[0])} in {quoted(title)} cannot be left out, only a whole "
            "file or sheet. Delete them.",
            Hint("Or give them a split.", "split_map"),
            code="invalid-option",
        )
    # Where the training rows say so, a row that says nothing is a stray, such as a total.
    if "train" in called.values() and (empty := [r for r in unsplit if not as_text(source.columns[title][r]).strip()]):
        raise source.refusal(
            empty,
            f"{quoted(title)} is empty.",
            "Write train, val or test, or delete a row that is no text.",
            Hint("You can also say what an empty cell stands for.", "split_map", "=train"),
            Hint("Or load without a split column.", "split", ""),
            code="invalid-split",
        )


def _table_notes(source: Source, splits: Sequence[str | None]) -> list[Note]:
    pairs = list(zip(source.tables, splits, strict=True))
    notes = []
    if assumed := [table.name for table, split in pairs if split != table.split]:
        notes.append(Note(f"{listing(assumed)} was read as the training split.", code="assumed-training-split"))
    is_explained = any(note.code in ("file-per-annotator", "file-per-class") for note in source.all_notes)
    for split in () if is_explained else dict.fromkeys(splits):
        if len(joined := [table.name for table, its in pairs if its == split]) > 1:
            notes.append(Note(f"Joined end to end: {listing(joined)}.", code="tables-joined"))
    return notes


def _guess_notes(source: Source, unsure: Unsure, split_map: SplitMap) -> list[Note]:
    tables = {table.part: table.split for table in source.tables if table.part in unsure.tables}
    guesses = [f"{shown(name)} as {split_name(split)}" for name, split in (unsure.values | tables).items() if split]
    if not guesses or THE_REST in (split_map or {}):
        return []
    return [Note(f"Splits: read {listing(guesses)}.", Hint("You can change that.", "split_map"), code="split-guessed")]


def _unknown_notes(title: str, sizes: Counter[str], unsure: Unsure) -> list[Note]:
    values = [value for value, split in unsure.values.items() if not split]
    tables = [name for name, split in unsure.tables.items() if not split]
    rows = count(sum(map(sizes.__getitem__, values)), "row counts", "rows count")
    problems = (
        (values, f"It is not known which split {{}} in the column {{title}} stands for, so {rows} as training."),
        (tables, "It is not known which split {} is, so those rows count as training."),
        (unsure.left_out, "It is not known whether {} is a split, so it was not read."),
    )
    return [
        Note(
            text.format(listing(map(shown, unknown), last="or"), title=quoted(title))
            + " Until you say, leakage cannot be ruled out.",
            Hint("Give each a split.", "split_map", _example(unknown[0])),
            *[Hint("Or load without a split column.", "split", "")] * (unknown is values),
            *[Hint("Or leave it out.", "split_map", _example(unknown[0], LEAVE_OUT))] * (unknown is unsure.left_out),
            code="split-unknown",
            severity="warning",
        )
        for unknown, text in problems
        if unknown
    ]


def _unmatched_notes(splits: set[str], split_map: SplitMap) -> list[Note]:
    """A mistyped name must not pass for a corpus with one split."""
    held_out = [name for name, split in (split_map or {}).items() if split in ("val", "test") and name != THE_REST]
    if not held_out or splits != {"train"}:
        return []
    return [
        Note(
            f"No file, sheet or value of a split column is called {listing(map(shown, held_out), last='or')}, so "
            "there is one split.",
            Hint("Check the spelling.", "split_map"),
            Hint("Or name the column.", "split"),
            code="split-unknown",
            severity="warning",
        )
    ]


def shown(name: str) -> str:
    return quoted(name) if name.strip() else "an empty cell"


def _example(name: str, split: str = "test") -> str:
    return f'"{" ".join(name.split())[:200]}={split}"'
