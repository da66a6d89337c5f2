"""Highlights in the notation of the user's column."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.columns.highlights import (
    SPAN_KEYS,
    AlignmentError,
    Span,
    align,
    detect_format,
    parse_offsets,
    parse_spans,
)
from pyhighlights_core.io.formats.spreadsheet_cells import is_formula
from pyhighlights_core.io.table import as_list, as_text, is_blank
from pyhighlights_core.io.write_back.spelling import list_like

# Under any header, or none, the reader takes such spans for highlights.
_NEW_COLUMN = [{"start": 0, "end": 1}]


class HighlightCells:
    """`filled` is the column's first cells, each with its text. None of them, for a new column."""

    def __init__(self, filled: Sequence[tuple[Any, str]]) -> None:
        telling = [(cell, text) for cell, text in filled if as_list(cell) != []]
        self._kind = detect_format(filled) if telling else "spans"
        self._usual = max((cell for cell, _ in telling[:20]), key=_items, default=_NEW_COLUMN)

    def still_fits(self, cell: Any, old_text: str, text: str, tokens: Sequence[str], mask: list[int] | None) -> bool:
        if not self._says(cell, text, tokens, mask):
            return False
        spans = parse_spans(cell) if self._kind == "spans" else parse_offsets(cell) if self._kind == "offsets" else None
        return all(old_text[start:end] == text[start:end] for start, end in spans or ())

    def cell(self, old: Any, old_text: str, text: str, tokens: Sequence[str], mask: list[int] | None) -> Any:
        if mask is None:
            return None
        like = self._usual if is_blank(old) or as_list(old) == [] else old
        if self._kind == "mask":
            return _mask_like(like, mask)
        spans = spans_of(mask, tokens, text)
        if self._kind == "offsets":
            return list_like(like, [offset for span in spans for offset in range(*span)])
        if self._kind == "spans":
            return _spans_like(like, spans, old_text if like is old else "", text)
        phrases = [text[start:end] for start, end in spans]
        if as_list(like) is None and phrases:
            joined = next((sign for sign in ("; ", ";", " | ", "|") if sign in as_text(like)), "; ").join(phrases)
            # With an apostrophe in front it would no longer be in the text.
            if not is_formula(joined) and self._says(joined, text, tokens, mask):
                return joined
        return list_like(like if as_list(like) is not None else "", phrases)

    def _says(self, cell: Any, text: str, tokens: Sequence[str], mask: list[int] | None) -> bool:
        with suppress(AlignmentError, InputError):
            return align(cell, self._kind, text, tokens).mask == mask
        return False


def spans_of(mask: Sequence[int], tokens: Sequence[str], text: str) -> list[Span]:
    """Neighbouring words make one span."""
    marked = groupby(zip(mask, offsets(tokens, text), strict=True), key=lambda pair: pair[0])
    runs = [[span for _, span in run] for flag, run in marked if flag]
    return [(run[0][0], run[-1][1]) for run in runs]


def edge_cells(like: Any, spans: list[Span] | None, nothing: int) -> list[Any]:
    """The cells of a start and an end column. Several spans make a list in each."""
    if spans is None:
        return [None, None]
    edges = [[span[side] for span in spans] for side in (0, 1)]
    if as_list(like) is not None:
        return [list_like(like, listed) for listed in edges]
    return [json.dumps(listed) if spans[1:] else next(iter(listed), nothing) for listed in edges]


def _items(cell: Any) -> bool:
    """A cell with several shows what stands between two."""
    return len(as_list(cell) or re.split(r"[;,|]", as_text(cell))) > 1


def _mask_like(like: Any, mask: list[int]) -> Any:
    listed = as_list(like)
    joint = found[1] if isinstance(like, str) and (found := re.search(r"[01]([\s,;]*)[01]", like)) else " "
    if listed is None:
        return joint.join(map(str, mask)) or "[]"
    if isinstance(like, str) and re.fullmatch(r"\s*\[[01](\s+[01])+\]\s*", like):
        return f"[{' '.join(map(str, mask))}]"
    return list_like(like, [type(listed[0])(flag) for flag in mask])


def _spans_like(like: Any, spans: list[Span], old_text: str, text: str) -> Any:
    listed = [like] if isinstance(like, dict) else as_list(like)
    if listed is None:
        signs = re.findall(r"(?<=\d)\D+(?=\d)", as_text(like))
        dash, joint = [*signs, "; "][:2]
        return joint.join(f"{start}{dash}{end}" for start, end in spans) or "[]"
    is_single = isinstance(like, dict) or not isinstance(listed[0], list | tuple | dict)
    models = [listed] if is_single and not isinstance(like, dict) else listed
    # A span that was only moved keeps its own label.
    by_words = {old_text[start:end]: item for item, (start, end) in zip(models, parse_spans(like) or (), strict=False)}
    items = [_span_like(by_words.get(text[start:end], models[0]), start, end, text) for start, end in spans]
    if is_single and len(items) == 1:
        return items[0] if isinstance(like, dict) else list_like(like, list(items[0]))
    return list_like(like, items)


def _span_like(model: Any, start: int, end: int, text: str) -> Any:
    if not isinstance(model, dict):
        return type(model)([start, end, *model[2:]])
    start_key, end_key = next(keys for keys in SPAN_KEYS if model.keys() >= set(keys))
    return model | {start_key: start, end_key: end} | ({"text": text[start:end]} if "text" in model else {})
