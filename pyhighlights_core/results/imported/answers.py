"""The classes of a file of predictions, and how sure each prediction is."""

import math
import re
from collections.abc import Collection, Sequence
from typing import Any

from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits, names
from pyhighlights_core.io.columns import labels
from pyhighlights_core.io.columns.labels import spelling
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import is_blank
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.results.imported.columns import cells
from pyhighlights_core.results.imported.words import each_row, items, number
from pyhighlights_core.wording import listing, quoted

# What transformers calls the classes of a model that was saved without their names.
_NUMBERED = re.compile(r"label_(\d{1,9})", re.IGNORECASE)


def _is_number(name: str) -> bool:
    return len(name) < 20 and name.removeprefix("-").isdecimal()


def _unnumbered(name: str) -> str:
    return found[1] if (found := _NUMBERED.fullmatch(name)) else name


def classes_in(source: Source, roles: dict[str, str], notes: list[Note]) -> tuple[str, ...]:
    gold, predicted = (list(map(spelling, cells(source, roles[role]))) for role in ("label", "predicted"))
    if any(map(_is_number, gold + predicted)) and all(_is_number(_unnumbered(name)) for name in gold if name):
        gold, predicted = list(map(_unnumbered, gold)), list(map(_unnumbered, predicted))
        _check_numbering(source, roles["predicted"], set(filter(None, gold)))
    named = labels.class_names(gold + predicted, notes)
    limits.CLASSES.check(len(named), source.name)
    of_labels, of_model = ({named[name] for name in column if name} for column in (gold, predicted))
    if len(of_labels) > 1 and of_model and of_labels.isdisjoint(of_model):
        raise InputError(
            f"{source.name}: the predictions ({listing(map(quoted, sorted(of_model)), 3)}) have no class in common "
            f"with the labels ({listing(map(quoted, sorted(of_labels)), 3)}). Spell them alike.",
            code="no-common-class",
        )
    if of_labels and (extra := sorted(of_model - of_labels)):
        notes.append(Note(f"Predicted, but no text's label: {listing(map(quoted, extra))}.", code="unlabelled-class"))
    return labels.in_order(named.values())


def _check_numbering(source: Source, title: str, classes: Collection[str]) -> None:
    """Among the classes 1 to 5, or -1 to 1, LABEL_1 could be the class 1 or the second one."""
    numbered = [found for cell in cells(source, title) if (found := _NUMBERED.fullmatch(spelling(cell)))]
    if not (numbered and len(classes) > 1 and all(map(_is_number, classes))):
        return
    if min(map(int, classes)) != 0 and max(int(found[1]) for found in numbered) < len(classes):
        raise InputError(
            f"{source.name}: it is unclear which class {quoted(numbered[0][0])} is, since the classes "
            f"({listing(sorted(classes, key=int), 5)}) do not count from 0. Write the classes in {quoted(title)}.",
            code="unknown-class",
        )


def _class_ids(classes: Sequence[str]) -> dict[str, int]:
    """By name, or by number where the classes are not numbers themselves. LABEL_1 is 1, and 1 is LABEL_1."""
    numbered = {} if any(map(_is_number, classes)) else dict(enumerate(classes))
    by_name = {names.fold_value(name): label for label, name in enumerate(classes)}
    ids = {str(label): label for label in numbered} | {_unnumbered(name): label for name, label in by_name.items()}
    return {f"label_{name}": label for name, label in ids.items() if name.isdecimal()} | ids | by_name


def read_classes(source: Source, title: str, classes: Sequence[str], notes: list[Note], required: bool) -> list[int]:
    ids, column = _class_ids(classes), cells(source, title)
    _check_numbering(source, title, classes)
    numbered = sorted({name for name in map(spelling, column) if _NUMBERED.fullmatch(name) and name.lower() in ids})
    meant = {name: classes[ids[name.lower()]] for name in numbered}
    if guessed := [f"{name} as {quoted(one)}" for name, one in meant.items() if _unnumbered(one) != _unnumbered(name)]:
        text = f"Read by the order of the corpus's classes: {listing(guessed, 5)}. Check that the model had that order."
        notes.append(Note(text, code="classes-by-order"))

    def read(row: int) -> int:
        name = spelling(column[row])
        if not name and not required:
            return UNLABELLED
        if names.fold_value(name) not in ids:
            raise InputError(
                f"{quoted(title)} " + (f"holds {quoted(name)}, which is no class." if name else "is empty."),
                code="unknown-class",
            )
        return ids[names.fold_value(name)]

    return each_row(source, read, f"Give one of the classes: {listing(map(quoted, classes), 20, 'or')}.")


def read_confidence(
    source: Source, roles: dict[str, str], classes: Sequence[str], predicted: list[int], notes: list[Note]
) -> dict[str, list[Any]]:
    """The column `confidence`, NaN where the file gives none, and `probabilities` if the file has usable ones."""
    found: dict[str, list[Any]] = {}
    if title := roles["probabilities"]:
        ids = _class_ids(classes)
        try:
            found["probabilities"] = [_probabilities(items(cell), ids, title) for cell in cells(source, title)]
            found["confidence"] = [each[label] for each, label in zip(found["probabilities"], predicted, strict=True)]
        except InputError as problem:
            known = f"The classes known here are {listing(map(quoted, classes), 20)}."
            notes.append(Note(f"{problem} It was left out. {known}", code="unused-column"))
    given = cells(source, roles["confidence"])
    if not all(map(is_blank, given)):
        hint = Hint("Or read the file without that column.", "confidence", "")
        found["confidence"] = each_row(
            source,
            lambda row: math.nan if is_blank(given[row]) else _probability(given[row], roles["confidence"]),
            "Give a number from 0 to 1.",
            hint,
        )
    return found or {"confidence": [math.nan] * len(source)}


def _probability(cell: Any, title: str) -> float:
    if not 0 <= (value := number(cell, title)) <= 1:
        raise InputError(f"{quoted(title)} holds {value:g}, which is no probability.", code="invalid-score")
    return value


def _probabilities(listed: list[Any], ids: dict[str, int], title: str) -> list[float]:
    found = {}
    for place, item in enumerate(listed):
        named = isinstance(item, list | tuple) and len(item) == 2
        found[ids.get(names.fold_value(item[0])) if named else place] = _probability(item[1] if named else item, title)
    if set(found) != set(ids.values()):
        raise InputError(f"{quoted(title)} does not hold one probability for each class.", code="invalid-score")
    return [found[label] for label in range(len(found))]
