"""The label or labels in one cell."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from pyhighlights_core.corpus.reading import names
from pyhighlights_core.corpus.reading.cells import as_list
from pyhighlights_core.corpus.reading.table import as_text

JOINS = ";|,/+\n"
POSITION = "position "
TICKS = {"1": "0", "true": "false", "yes": "no", "y": "n", "x": "no"}
"""What says yes in a column that is otherwise blank, and what the blank then stands for."""

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0+(?:[eE]\+?0+)?|,00?|[eE]\+0+)?")
# Joiners shape Persian words and emoji, so they go only at the ends.
_INVISIBLE = re.compile(
    "[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]|^[\u200c\u200d]+|[\u200c\u200d]+$"
)
_PLURAL_HEADERS = {"labels", "tags", "categories", "topics"}


def spelling(cell: Any) -> str:
    """A label without the spacing, invisible marks and decimals that programs add. 007 stays 007."""
    text = " ".join(_INVISIBLE.sub("", as_text(cell)).split()).replace("\u2212", "-")
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def _values(cells: Iterable[Any]) -> set[str]:
    return {spelling(cell).casefold() for cell in set(map(as_text, cells))}


def is_ticked(cells: Iterable[Any]) -> bool:
    values = _values(cells)
    return any(values == {tick, ""} for tick in TICKS)


def is_yes_no(cells: Iterable[Any]) -> bool:
    values = _values(cells) - {"", "-1"}
    return bool(values) and any(values <= set(pair) for pair in TICKS.items())


def parts(text: str, joins: str) -> list[str]:
    if _WHOLE_NUMBER.fullmatch(text.strip()) or not joins:
        return list(filter(None, [spelling(text)]))
    return list(filter(None, map(spelling, re.split(f"[{re.escape(joins)}]", text))))


def label_lists(title: str, cells: Sequence[Any]) -> dict[str, list[str]]:
    """The labels in each distinct cell, by the cell's text."""
    texts = list(dict.fromkeys(map(as_text, cells)))
    filled = [text for text in texts if text.strip()]
    lists = {text: list(filter(None, map(spelling, found))) for text in filled if (found := as_list(text)) is not None}
    plain = [text for text in filled if text not in lists]
    if not plain and len(set(map(len, lists.values()))) == 1 and _are_vectors(lists.values()):
        lists = {
            text: [f"{POSITION}{place}" for place, mark in enumerate(marks, 1) if mark in ("1", "True")]
            for text, marks in lists.items()
        }
    elif all(re.fullmatch(r"\[.*\]|\{.*\}|set\(\)", text.strip()) for text in plain):
        inner = {text: text.strip().removeprefix("set")[1:-1] for text in plain}
        lists |= {text: [label.strip("'\"") for label in parts(inner[text], ",;|")] for text in plain}
    else:
        plural = names.key(title) in _PLURAL_HEADERS
        joins = "".join(join for join in JOINS if (plural and join in ";|,") or _joins_labels(join, plain))
        lists |= {text: parts(text, joins) for text in plain}
    return {text: lists.get(text, []) for text in texts}


def _are_vectors(lists: Iterable[list[str]]) -> bool:
    return all(len(marks) > 1 and set(marks) <= {"0", "1", "False", "True"} for marks in lists)


def _joins_labels(join: str, texts: list[str]) -> bool:
    """ "Sport, leisure" is one class, unless both words are labels in other cells too. Few names hold ; or |."""
    if not (joined := [text for text in texts if join in text]):
        return False
    # 1,5 and 2,5 are numbers, where 1,2 and 1,3 may be lists.
    fractions = {number and number[1] for number in (re.fullmatch(r"\s*-?\d+,(\d+)\s*", text) for text in joined)}
    if len(fractions) == 1 and None not in fractions:
        return False
    sets = {frozenset(label.casefold() for label in parts(text, join)) for text in texts}
    uses = Counter(label for labels in sets for label in labels)
    for labels in sets:
        alone = any(frozenset([label]) in sets for label in labels)
        shared = all(uses[label] > 1 for label in labels)
        if len(labels) > 1 and ((alone or shared) if join in ";|" else (alone and shared)):
            return True
    return False


def several_labels(title: str, cells: Sequence[Any]) -> list[str]:
    """The labels to choose from if some text has more than one, the commonest first."""
    lists = label_lists(title, cells)
    if all(len(labels) < 2 for labels in lists.values()):
        return []
    return [label for label, _ in Counter(label for cell in cells for label in lists[as_text(cell)]).most_common()]
