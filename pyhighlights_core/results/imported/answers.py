"""The classes of a file of predictions, and how sure each prediction is."""

import math
from collections.abc import Sequence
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


def classes_in(source: Source, roles: dict[str, str], notes: list[Note]) -> tuple[str, ...]:
    gold, predicted = (list(map(spelling, cells(source, roles[role]))) for role in ("label", "predicted"))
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


def _class_ids(classes: Sequence[str]) -> dict[str, int]:
    """By name, or by number where the classes are not numbers themselves."""
    numbered = {} if any(name.lstrip("-").isdecimal() for name in classes) else dict(enumerate(classes))
    return {str(label): label for label in numbered} | {
        names.fold_value(name): label for label, name in enumerate(classes)
    }


def read_classes(source: Source, title: str, classes: Sequence[str], required: bool) -> list[int]:
    ids, column = _class_ids(classes), cells(source, title)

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
