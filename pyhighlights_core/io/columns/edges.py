"""Spans whose start and end stand in two columns."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyhighlights_core.io import names
from pyhighlights_core.io.columns.highlights import is_on_words, parse_spans
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text, is_blank

NO_SPAN = (["0", "0"], ["-1", "-1"])
_ENDS = {"start": ("end", "stop"), "begin": ("end",), "starts": ("ends",)}
_MOST = 0.8


def end_column(source: Source, start: str) -> str | None:
    """Such as "char_end" for "char_start"."""
    words = names.words(start)
    wanted = [[*words[:at], end, *words[at + 1 :]] for at, word in enumerate(words) for end in _ENDS.get(word, ())]
    return next((title for title in source.columns if names.words(title) in wanted), None) if wanted else None


def joined(start: Any, end: Any) -> Any:
    """The two cells as one with spans. What is no span is left for the reader of highlights to refuse."""
    if is_blank(start) and is_blank(end):
        return None
    starts, ends = ([cell] if (listed := as_list(cell)) is None else listed for cell in (start, end))
    pairs = [[as_text(edge).strip().removesuffix(".0") for edge in pair] for pair in zip(starts, ends, strict=False)]
    if len(starts) != len(ends) or not all(edge.removeprefix("-").isdecimal() for pair in pairs for edge in pair):
        return f"{as_text(start)} to {as_text(end)}"
    return [[int(edge[:18]) for edge in pair] for pair in pairs if pair not in NO_SPAN]


def spans_in(source: Source, start: str, end: str) -> list[Any]:
    return list(map(joined, source.columns[start], source.columns[end]))


def rows_per_span(columns: Mapping[str, list[Any]]) -> list[list[int]]:
    """The rows of each text, where one has a row for each of its spans. Rows that agree in everything are copies."""
    by_text: dict[tuple[str, ...], list[int]] = {}
    for row, text in enumerate(zip(columns["split"], columns["text"], columns["label"], strict=True)):
        by_text.setdefault(text, []).append(row)
    texts = []
    for rows in by_text.values():
        masks = {tuple(columns["highlights"][row] or ()) for row in rows}
        texts += [rows] if len(masks) > 1 else [[row] for row in rows]
    return sorted(texts) if len(texts) < len(columns["text"]) else []


def merge_spans(columns: Mapping[str, list[Any]], rows: Sequence[Sequence[int]]) -> dict[str, list[Any]]:
    merged = {title: [cells[each[0]] for each in rows] for title, cells in columns.items()}
    masks = ([mask for row in each if (mask := columns["highlights"][row]) is not None] for each in rows)
    merged["highlights"] = [list(map(max, zip(*each, strict=False))) if each else None for each in masks]
    return merged


def count_characters(source: Source, start: str, text: str) -> bool:
    """Whether column `start` and its end mark out words of the texts, unlike times, pages or word numbers."""
    if not (text and (end := end_column(source, start))):
        return False
    on_words = []
    for first, last, words in zip(*(source.columns[title] for title in (start, end, text)), strict=True):
        cell, words = joined(first, last), as_text(words)
        spans = [] if cell is None else parse_spans(cell)
        if spans is None or not all(0 <= begin < stop <= len(words) for begin, stop in spans):
            return False
        on_words += [is_on_words(span, words) for span in spans]
    return bool(on_words) and sum(on_words) >= _MOST * len(on_words)
