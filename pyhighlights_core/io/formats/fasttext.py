"""fastText's format: the words of a line that start with `__label__` are its labels."""

import re
from collections.abc import Sequence
from typing import Any

from pyhighlights_core.io.formats.placement import TextLines
from pyhighlights_core.io.formats.text_lines import Numbered, sample_of
from pyhighlights_core.io.table import Table
from pyhighlights_core.notes import Note

PREFIX = "__label__"

_LABEL = re.compile(rf"(?<!\S){PREFIX}(\S+?),?(?!\S)\s*")
# Not `__label__x,text`, which is a CSV.
_PLAIN_LABEL = re.compile(rf"(?<!\S){PREFIX}[^\s,;|]+,?(?!\S)")
_WORD = rf"{PREFIX}[^\s,;|]++"
_SPACED = re.compile(rf"(?:{_WORD} +)++(?:, +)?[^\s,;|]|(?:(?!{PREFIX}).)*[^\s,;|](?: +{_WORD})+\s*$")
# fastText's own scripts leave the comma of the CSV that they started from.
_LEADING = re.compile(rf"\s*(?:{PREFIX}\S+?,?\s+)*{PREFIX}\S+?(,?\s+(?:,\s+)?|$)")


def is_fasttext(lines: Numbered, is_named_table: bool = False) -> bool:
    """In a file named as a table, only if no separator parts the labels from the text."""
    sample = sample_of(lines)
    # A tab after each of several labels makes no columns.
    is_ragged = len({line.count("\t" + PREFIX) for line in sample}) > 1
    labelled = list(filter(_SPACED.match if is_named_table and not is_ragged else _PLAIN_LABEL.search, sample))
    has_more_columns = all("\t" in _LABEL.sub("", line).strip() for line in labelled)
    return 2 * len(labelled) > len(sample) and not has_more_columns


def read_fasttext(lines: Numbered, name: str) -> Table:
    """The labels are lists if any line has several."""
    leading = [found[1] for line in sample_of(lines) if (found := _LEADING.match(line)) and found[1]]
    has_comma = bool(leading) and all("," in gap for gap in leading)
    texts = [_LABEL.sub("", line).strip() for _, line in lines]
    labels = [list(dict.fromkeys(_LABEL.findall(line))) for _, line in lines]
    is_several = any(len(its) > 1 for its in labels)
    columns: dict[str, list[Any]] = {
        "text": [text.removeprefix(",").lstrip() for text in texts] if has_comma else texts,
        "label": [its if is_several and its else "".join(its) for its in labels],
    }
    note = Note(f"{name} was read as fastText: each word that starts with {PREFIX} is a label.", code="fasttext")
    gap = next((gap for gap in leading if ("," in gap) == has_comma), " ")
    return Table(
        name, columns, [number for number, _ in lines], "line", notes=[note], placement=TextLines("fasttext", gap)
    )


def fasttext_line(text: str, labels: Sequence[str], like: str, gap: str) -> str:
    """With the labels on the side where the line `like` has them."""
    marked = " ".join(PREFIX + "_".join(label.split()) for label in labels)
    if not marked:
        return text
    if PREFIX in like and not like.lstrip().startswith(PREFIX):
        return text + ("\t" if f"\t{PREFIX}" in like else " ") + marked
    return marked + gap + text
