"""Files with a text a line: their lines, and whether they are a table after all."""

import re
from collections.abc import Iterable

from pyhighlights_core.io import limits, names
from pyhighlights_core.io.formats.delimited import SEPARATORS

Numbered = list[tuple[int, str]]

_SAMPLE_LINES, _HEADER_LINES = 1000, 30
_HEADERS = {*names.USUAL["text"], *names.USUAL["label"], *names.IDS}


def typed_lines(text: str) -> list[str]:
    """Each with its line end. Only that of the file counts: a tweet may hold a carriage return or U+2028."""
    end = "\n" if text.count("\n") * 2 >= text.count("\r") else "\r"
    return re.findall(f"[^{end}]*{end}\n?|[^{end}]+" if end == "\r" else "[^\n]*\n|[^\n]+", text)


def bare(line: str) -> str:
    """Files that were joined end to end keep their byte-order marks."""
    return line.rstrip("\r\n").lstrip("\ufeff")


def lines_in(text: str, name: str) -> list[str]:
    limits.ROWS.check(max(text.count("\n"), text.count("\r")) / 4, name)
    return list(map(bare, typed_lines(text.removesuffix("\x1a"))))


def filled(lines: Iterable[str]) -> Numbered:
    """Those that are not blank, each with its number from 1."""
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def sample_of(lines: Numbered) -> list[str]:
    """From all over the file, which may be sorted by label. An even stride would miss classes that alternate."""
    step = max(1, len(lines) // _SAMPLE_LINES)
    return [lines[start + start * 7919 // step % step][1] for start in range(0, len(lines) - step + 1, step)]


def is_table(lines: Numbered) -> bool:
    """Prose has commas too, but with a space after them, and no few short values stand between them."""
    sample = sample_of(lines)
    if sample and re.match(r'\s*(\[\s*)?(\{\s*("|$)|$)', sample[0]):
        return True
    for sign in SEPARATORS:
        for _, line in lines[:_HEADER_LINES]:
            if len(_HEADERS.intersection(names.key(cell.strip('" ')) for cell in line.split(sign))) > 1:
                return True
        rows = [line.split(sign) for line in sample if sign in line.strip()]
        if len(rows) <= 0.8 * len(sample):
            continue
        if sign == "\t" or all(any(not cell.startswith(" ") for cell in row[1:]) for row in rows):
            return True
        places = (*range(min(map(len, rows))), -1)
        for values in ({row[place] for row in rows} for place in places):
            if 2 * len(values) <= len(rows) and sum(len(value.split()) for value in values) <= 3 * len(values):
                return True
    return False
