"""A text's labels side by side, each by its name: "Topic 1", "Topic 2", "Topic 3"."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from pyhighlights_core.io import names
from pyhighlights_core.io.columns.labels import is_yes_no, spelling
from pyhighlights_core.io.columns.missing import LABEL_WORD
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text

_RANKS = {"primary", "secondary", "tertiary", "main", "first", "second", "third", "fourth", "other", "additional"}
_STEMS = {*names.USUAL["label"], "code", "theme", "thema", "emotion", "genre", "subject", "reason", "issue"}
_FRACTION = re.compile(r"-?\d*[.,]\d+")
_MOST_REPEATS, _MOST_ANSWERS = 0.05, 0.9


def names_by_row(source: Source, titles: Sequence[str]) -> list[list[str]]:
    columns = [list(map(as_text, source.columns[title])) for title in titles]
    spelt = {cell: spelling(cell) for cells in columns for cell in set(cells)}
    return [[spelt[cell] for cell in row if spelt[cell]] for row in zip(*columns, strict=True)]


def hold_names(source: Source, titles: Sequence[str]) -> bool:
    """Not yes or no, nor scores. Votes and ratings show themselves by giving one text the same name twice."""
    cells = [Counter(map(as_text, source.sample[title])) for title in titles]
    uses = {cell: times for cell, times in sum(cells, Counter()).items() if spelling(cell)}
    if sum(times for name, times in uses.items() if is_yes_no([name])) >= _MOST_ANSWERS * sum(uses.values()):
        return False
    if any(as_list(name) is not None or _FRACTION.fullmatch(spelling(name)) for name in uses):
        return False
    # Class number 1 may be all that the last column holds, but then the others have it too.
    named = {"", *(spelling(cell) for column in cells if not is_yes_no(column) for cell in column)}
    if not named.issuperset(map(spelling, uses)):
        return False
    several = [row for row in names_by_row(source, titles) if row[1:]]
    return sum(len(set(map(str.casefold, row))) < len(row) for row in several) <= _MOST_REPEATS * len(several)


def name_columns(source: Source, titles: Iterable[str]) -> list[str]:
    """Those that differ in their rank alone and draw on the same names, which a category and its parts do not."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for title in titles:
        stem = tuple(word for word in names.words(title) if word not in _RANKS)
        if stem and (stem[-1] in _STEMS or LABEL_WORD.search(stem[-1])):
            alike.setdefault(stem, []).append(title)
    return next((found for found in alike.values() if found[1:] and _are_one_list(source, found)), [])


def _are_one_list(source: Source, titles: Sequence[str]) -> bool:
    first, *others = ([name.casefold() for name in map(spelling, source.sample[title]) if name] for title in titles)
    known, later = set(first), [name for cells in others for name in cells]
    is_shared = 2 * sum(name in known for name in later) > len(later)
    return is_shared and len(known) < len(first) and hold_names(source, titles)
