"""How a corpus's parts and sets of labels stand in the files that we write, and the way back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, COLUMNS
from pyhighlights_core.corpus.label_sets import set_name
from pyhighlights_core.corpus.parts import join_parts
from pyhighlights_core.io import names


def part_titles(parts: Sequence[str], taken: Iterable[str]) -> list[str]:
    """A column for each part, under its own name unless that is `taken`."""
    keys = set(map(names.key, taken))
    return [names.unused(f"{part} (part)" if names.key(part) in keys else part, keys) for part in parts]


def text_titles(parts: Sequence[str]) -> list[str]:
    """The columns that hold the text in a tidy export."""
    return part_titles(parts, {*COLUMNS, *ANNOTATOR_COLUMNS, "split"} - {"text"}) or ["text"]


def as_in_corpus(columns: Mapping[str, list[Any]], parts: Sequence[str]) -> dict[str, list[Any]]:
    """The columns of a tidy export with one text and one class a row."""
    titles = text_titles(parts)
    texts = list(map(join_parts, zip(*(columns[title] for title in titles), strict=True))) if parts else columns["text"]
    labels = [set_name(cell) if isinstance(cell, list) else cell for cell in columns["label"]]
    return {title: cells for title, cells in columns.items() if title not in titles} | {"text": texts, "label": labels}
