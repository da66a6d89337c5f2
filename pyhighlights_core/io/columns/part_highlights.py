"""Highlights of a text that was read from several columns: which part each column of them is about."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from pyhighlights_core.corpus.parts import split_parts
from pyhighlights_core.corpus.provenance import columns_for, text_columns
from pyhighlights_core.corpus.text import Tokenizer, tokenize
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.columns.edges import end_column, spans_in
from pyhighlights_core.io.columns.highlights import AlignmentError, align, detect_format, fits, read_highlights
from pyhighlights_core.io.columns.pairs import header_words, side_of
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, is_blank
from pyhighlights_core.notes import Hint, Note

_WORDS = {"highlight", "highlights", "highlighted", "rationale", "rationales", "span", "spans", "mask", "selected"}
_CELLS_JUDGED = 100
_Masks = list[list[int] | None]


def highlight_cells(source: Source, title: str) -> list[Any]:
    return spans_in(source, title, end) if (end := end_column(source, title)) else source.columns[title]


def named_after_parts(source: Source, parts: Sequence[str], free: Iterable[str]) -> list[str]:
    """Such as "premise_highlights" or "spans 2", at most one for each part."""
    found: dict[int, str] = {}
    for title in free:
        if _WORDS.intersection(header_words(title)) and (part := _named_part(title, parts)) is not None:
            pairs = source.filled(title, parts[part])
            if 2 * sum(fits(*pair) for pair in pairs) >= len(pairs):
                found.setdefault(part, title)
    return [found[part] for part in sorted(found)]


def _named_part(title: str, parts: Sequence[str]) -> int | None:
    words = header_words(title)
    if named := [at for at, part in enumerate(parts) if set(header_words(part)) <= set(words)]:
        return max(named, key=lambda at: len(parts[at]))
    return side_of(words) if len(parts) == 2 and not title.startswith(names.HIGHLIGHTS_OF) else None


def highlight_roles(source: Source, titles: Sequence[str], parts: Sequence[str]) -> dict[str, str]:
    """ "highlights" for a column about the whole text, or "highlights 2" for one about its second part."""
    if len(titles) > max(len(parts), 1):
        hint = Hint("Name one column of highlights for each column of text.", "highlights")
        raise InputError(
            f"{source.name}: there are more columns of highlights than of text.", hint, code="invalid-option"
        )
    if len(parts) < 2 or not titles:
        return {"highlights": "".join(titles)}
    places = [_named_part(title, parts) for title in titles]
    if None in places or len(set(places)) < len(places):
        places = list(range(len(titles))) if titles[1:] else [_fitting_part(source, titles[0], parts)]
    roles = {"highlights" if at is None else f"highlights {at + 1}": t for at, t in zip(places, titles, strict=True)}
    return {"highlights": ""} | roles


def _fitting_part(source: Source, title: str, parts: Sequence[str]) -> int | None:
    """None for the whole text, unless the cells fit one part better."""
    rows = zip(highlight_cells(source, title), source.texts(parts), strict=True)
    filled = list(islice((row for row in rows if not is_blank(row[0]) and as_list(row[0]) != []), _CELLS_JUDGED))
    kind = detect_format(filled)

    def clean(part: int | None) -> int:
        found = 0
        for cell, whole in filled:
            text = whole if part is None else split_parts(whole)[part]
            with suppress(AlignmentError):
                alignment = align(cell, kind, text, text.split())
                found += 3 - (alignment.cuts_a_word or alignment.only_space) - alignment.found_twice
        return found

    return max([None, *range(len(parts))], key=clean)


def read_part_highlights(
    source: Source, roles: Mapping[str, str], texts: Sequence[str], tokenizer: Tokenizer, notes: list[Note]
) -> _Masks:
    """One mask a text. A part without highlights of its own has none, where another part has been looked at."""
    titles, given = text_columns(roles), columns_for(roles, "highlights")
    masks: list[list[int]] = [[] for _ in texts]
    is_marked = [False] * len(texts)
    for number, cells in enumerate(zip(*map(split_parts, texts), strict=True), 1):
        tokens = [tokenize(cell, tokenizer) for cell in cells]
        found: _Masks = [None] * len(texts)
        if title := given.get(number):
            own = highlight_cells(source, title)
            found = read_highlights(source, title, titles[number - 1], list(cells), tokens, notes, own)
        for row, mask in enumerate(found):
            masks[row] += mask or [0] * len(tokens[row])
            is_marked[row] |= mask is not None
    return [mask if marked else None for mask, marked in zip(masks, is_marked, strict=True)]
