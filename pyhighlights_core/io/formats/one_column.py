"""A file with a text or a label a line that was saved as CSV, and so has quotation marks and maybe a header."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from pyhighlights_core.io import names
from pyhighlights_core.io.formats.delimited import NO_SEPARATOR, is_one_column, parse_rows
from pyhighlights_core.io.formats.text_lines import lines_in

CSV_SUFFIXES = (".csv", ".tsv")

# pandas writes its index first, under no name.
_INDEX = re.compile(r"\d+[,\t]")
_FEWEST_LABELS = 10
_INDEXED_HEADER = re.compile(r"[,\t][^,\t]+\s*")


def is_csv(name: str | PurePosixPath) -> bool:
    return str(name).lower().endswith(CSV_SUFFIXES)


def has_one_column(start: Sequence[str]) -> bool:
    """By its first lines."""
    return _has_index(start) or is_one_column(list(start), None)


def _has_index(lines: Sequence[str]) -> bool:
    return bool(lines[1:] and _INDEXED_HEADER.fullmatch(lines[0]) and _INDEX.match(lines[1]))


def cells_in(text: str, name: str) -> tuple[list[str], bool]:
    """The cell of each row, and whether each row is one whole line, so that it can be changed as one."""
    count = len(lines_in(text, name))
    lines = io.StringIO(text.removesuffix("\x1a"), newline="").readlines()
    if _has_index(lines):
        separator = lines[0][0]
        return [separator.join(row[1:]) for row in parse_rows(lines, separator).grid], False
    rows = parse_rows(lines, NO_SEPARATOR).grid
    return ["".join(row) for row in rows], len(rows) == count


def are_headers(firsts: Sequence[str]) -> bool:
    """Whether the first cells of the files of several classes name their column."""
    return len(firsts) > 1 and len(set(map(names.key, firsts))) == 1


def heads_labels(labels: Sequence[str]) -> bool:
    """Whether the first cell names the column: by its word, above numbers, or as the only one that comes once."""
    if not labels or labels[0].lstrip("+-").isdecimal():
        return False
    if names.key(labels[0]) in names.USUAL["label"] or all(map(str.isdecimal, labels[1:] or [""])):
        return True
    lone = [label for label, times in Counter(labels).items() if times == 1]
    return len(labels) >= _FEWEST_LABELS and lone == [labels[0]]


def as_cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if set(text).intersection(',;\t"') else text
