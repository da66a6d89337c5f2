"""Highlights as people store them, turned into one 0 or 1 per token."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise
from typing import Any, Literal

from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text, is_blank
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count, listing, quoted

Span = tuple[int, int]
HighlightFormat = Literal["mask", "spans", "offsets", "phrases"]

_CELLS_JUDGED = 1000
_MARKS = re.compile(r"[01](?:[\s,;]*[01])*")
_RANGES = re.compile(r"\d{1,9}\s*[-:–]\s*\d{1,9}(?:[\s,;|]+\d{1,9}\s*[-:–]\s*\d{1,9})*")
SPAN_KEYS = (("start", "end"), ("start_offset", "end_offset"), ("start_char", "end_char"), ("begin", "end"))
_ADVICE: dict[HighlightFormat, str] = {
    "mask": "Give one 0 or 1 per word",
    "spans": "Give spans as [start, end], counting characters from 0 with the end excluded",
    "offsets": "List the highlighted characters, counting from 0",
    "phrases": "Copy the highlighted words exactly as they stand in the text",
}


class AlignmentError(Exception):
    """Why one cell does not fit its text."""


@dataclass
class Alignment:
    mask: list[int] | None
    cuts_a_word: bool = False
    found_twice: bool = False
    only_space: bool = False


def parse_mask(cell: Any) -> list[int] | None:
    """The 0/1 list that `cell` holds, else None."""
    listed = as_list(cell)
    if listed is None:
        text = as_text(cell).strip()
        return [int(sign) for sign in text if sign in "01"] if _MARKS.fullmatch(text) else None
    return [int(flag) for flag in listed] if all(flag in (0, 1, "0", "1") for flag in listed) else None


def parse_spans(cell: Any) -> list[Span] | None:
    """The character spans that `cell` holds, else None."""
    listed = [cell] if isinstance(cell, dict) else as_list(cell)
    if listed is None:
        text = as_text(cell).strip()
        numbers = [int(number) for number in re.findall(r"\d+", text)] if _RANGES.fullmatch(text) else []
        return list(zip(numbers[::2], numbers[1::2], strict=True)) or None
    if len(listed) == 2 and _span(listed):
        listed = [listed]
    spans = [span for item in listed if (span := _span(item))]
    return spans if len(spans) == len(listed) else None


def _span(item: Any) -> Span | None:
    if isinstance(item, dict):
        item = next(([item[start], item[end]] for start, end in SPAN_KEYS if start in item and end in item), None)
    # A third item is the span's label, as doccano and spaCy write it.
    if isinstance(item, list | tuple) and (len(item) == 2 or (len(item) == 3 and isinstance(item[2], str))):
        start, end = item[:2]
        if all(isinstance(edge, int | float) and edge % 1 == 0 for edge in (start, end)):
            return int(start), int(end)
    return None


def are_spans(cells: Sequence[Any]) -> bool:
    """Whether they can be nothing else, under any header: each span names its start, or has a label."""
    lists = [listed for cell in cells if (listed := as_list(cell))]
    return bool(lists) and all(
        parse_spans(listed) and all(isinstance(s, dict) or (isinstance(s, list | tuple) and s[2:]) for s in listed)
        for listed in lists
    )


def parse_offsets(cell: Any) -> list[Span] | None:
    """The spans of a list that names every highlighted character, else None."""
    listed = as_list(cell)
    if listed is None or not all(type(offset) in (int, float) and offset % 1 == 0 for offset in listed):
        return None
    if len(set(listed)) < len(listed):
        return None
    numbered = enumerate(sorted(map(int, listed)))
    runs = [[offset for _, offset in run] for _, run in groupby(numbered, key=lambda pair: pair[1] - pair[0])]
    return [(run[0], run[-1] + 1) for run in runs]


def are_offsets(cells: Sequence[Any]) -> bool:
    """Whether the lists count up one by one. [4, 10] is a span, and [4, 5] may be either."""
    lists = [listed for cell in cells if (listed := as_list(cell))]
    if 2 * len(numbers := [listed for listed in lists if parse_offsets(listed)]) <= len(lists):
        return False
    steps = [after - before == 1 for listed in numbers for before, after in pairwise(sorted(listed))]
    return any(len(listed) > 2 for listed in numbers) and 2 * sum(steps) > len(steps)


def detect_format(filled: Sequence[tuple[Any, str]]) -> HighlightFormat:
    """Judged over a column, since "1" or "10-12" alone could be a mask, a span or a phrase."""
    if are_offsets([cell for cell, _ in filled]):
        return "offsets"
    votes: dict[HighlightFormat, int] = {"phrases": 0, "mask": 0, "spans": 0}
    for cell, text in filled:
        listed = as_list(cell)
        if listed == []:
            continue
        in_text = listed is None and as_text(cell).strip() in text
        if not in_text and parse_mask(cell) is not None:
            votes["mask"] += 1
        elif not in_text and parse_spans(cell) is not None:
            votes["spans"] += 1
        else:
            votes["mask" if listed and not isinstance(listed[0], str) else "phrases"] += 1
    return max(votes, key=votes.__getitem__)


def fits(cell: Any, text: str) -> bool:
    """Whether `cell` could be a highlight of `text` at all, unlike a comment in free words."""
    try:
        is_parsed = any(parse(cell) is not None for parse in (parse_mask, parse_spans, parse_offsets))
        return is_parsed or bool(_phrase_spans(cell, text))
    except AlignmentError:
        return False


def read_highlights(
    source: Source,
    title: str,
    text_title: str | Sequence[str],
    texts: list[str],
    tokens: list[list[str]],
    notes: list[Note],
    cells: list[Any] | None = None,
) -> list[list[int] | None]:
    """`cells` stand in for those of column `title`."""
    cells = cells or source.columns[title]
    pairs = zip(cells, source.texts(text_title), strict=False)
    filled = (pair for pair in pairs if not is_blank(pair[0]) and as_list(pair[0]) != [])
    kind = detect_format(list(islice(filled, _CELLS_JUDGED)))
    highlights, cut, twice, empty, problems = [], [], [], [], {}
    for row, (cell, text, words) in enumerate(zip(cells, texts, tokens, strict=True)):
        try:
            alignment = align(cell, kind, text, words)
        except (AlignmentError, InputError) as problem:
            problems[row] = str(problem)
            continue
        highlights.append(alignment.mask)
        cut += [row] * alignment.cuts_a_word
        twice += [row] * alignment.found_twice
        empty += [row] * alignment.only_space
    if problems:
        raise source.refusal(
            list(problems),
            next(iter(problems.values())).replace("{column}", quoted(title), 1),
            f"{_ADVICE[kind]}, or leave the cell empty if nobody highlighted this text.",
            code="invalid-highlights",
        )
    if kind in ("spans", "offsets") and (cut or empty):
        spans = [_parse(cell, kind) for cell in cells]
        _refuse_word_positions(source, title, spans, tokens, sorted({*cut, *empty}))
    for code, rows, what in (
        ("blank-spans", empty, "a span covers only spaces, and highlights no word"),
        ("partial-words", cut, "a highlight starts or ends inside a word, so that whole word is highlighted"),
        ("repeated-phrases", twice, "a phrase occurs more than once, and only the first is highlighted"),
    ):
        if rows:
            notes.append(
                Note(f"In {count(len(rows), 'row')}, {what} ({listing(source.places(rows, 3), 3)}).", code=code)
            )
    return highlights


def _refuse_word_positions(
    source: Source, title: str, spans: list[list[Span] | None], tokens: list[list[str]], misfits: list[int]
) -> None:
    """Numbers that mostly miss the words' edges, and never pass the count of words, do not count characters."""
    spanned = {row: found for row, found in enumerate(spans) if found}
    if 2 * len(misfits) > len(spanned) and all(end <= len(tokens[row]) for row in spanned for _, end in spanned[row]):
        cell = as_text(source.columns[title][misfits[0]])
        raise source.refusal(
            misfits,
            f"{quoted(title)} holds {quoted(cell)}, which seems to count words, not characters.",
            f"{_ADVICE['spans']}, or one 0 or 1 per word.",
            code="word-position-spans",
        )


def align(cell: Any, kind: HighlightFormat, text: str, tokens: Sequence[str]) -> Alignment:
    if is_blank(cell):
        return Alignment(None)
    if kind == "mask":
        mask = parse_mask(cell)
        if mask is None:
            raise AlignmentError(f"{{column}} holds {quoted(as_text(cell))}, which is not a list of 0s and 1s.")
        if mask and len(mask) != len(tokens):
            raise AlignmentError(
                f"the text has {count(len(tokens), 'word')}, but {{column}} has {count(len(mask), 'value')}."
            )
        return Alignment(mask or [0] * len(tokens))
    places = _phrase_spans(cell, text) if kind == "phrases" else [[span] for span in _valid_spans(cell, kind, text)]
    spans = [found[0] for found in places]
    covered = bytearray(len(text))
    for start, end in spans:
        covered[start:end] = b"\1" * (end - start)
    mask = [int(1 in covered[start:end]) for start, end in offsets(tokens, text)]
    edges = {edge for span in spans for edge in span if _inside_a_word(text, edge)}
    cuts = bool(edges) and not edges <= {start for start, _ in offsets(tokens, text)}
    only_space = any(text[start:end].isspace() for start, end in spans)
    return Alignment(mask, cuts, any(len(found) > 1 for found in places), only_space)


def _inside_a_word(text: str, edge: int) -> bool:
    return 0 < edge < len(text) and text[edge - 1 : edge + 1].isalnum()


def is_on_words(span: Span, text: str) -> bool:
    start, end = span
    return text[start:end] == text[start:end].strip() and not any(_inside_a_word(text, edge) for edge in span)


def _parse(cell: Any, kind: HighlightFormat) -> list[Span] | None:
    return parse_offsets(cell) if kind == "offsets" else parse_spans(cell)


def _valid_spans(cell: Any, kind: HighlightFormat, text: str) -> list[Span]:
    spans = _parse(cell, kind)
    if spans is None:
        raise AlignmentError(f"{{column}} holds {quoted(as_text(cell))}, which is not a list of {kind}.")
    for start, end in spans:
        if not 0 <= start < end <= len(text):
            raise AlignmentError(f"{{column}} has the span {start}–{end}, but the text runs from 0 to {len(text)}.")
    return spans


def _phrase_spans(cell: Any, text: str) -> list[list[Span]]:
    """Where each phrase of `cell` occurs. A cell is one phrase, a list of them, or several set apart by ; or |."""
    whole = as_text(cell)
    if found := _occurrences(whole, text):
        return [found]
    listed = as_list(cell)
    phrases = [as_text(phrase) for phrase in (re.split(r"[;|\n]", whole) if listed is None else listed)]
    places = {phrase: _occurrences(phrase, text) for phrase in phrases if phrase.strip()}
    for phrase, found in places.items():
        if not found:
            raise AlignmentError(f"{{column}} holds {quoted(phrase)}, which is not in the text {quoted(text)}.")
    return list(places.values())


def _occurrences(phrase: str, text: str) -> list[Span]:
    """As typed, else in any letter case and spacing. Whole words win: "bad" is not looked for in "badge"."""
    phrase, spans = phrase.strip(), []
    start = text.find(phrase) if phrase else -1
    while start >= 0:
        spans.append((start, start + len(phrase)))
        start = text.find(phrase, start + len(phrase))
    if phrase and not _whole_words(spans, text):
        pattern = r"\s+".join(map(re.escape, phrase.split()))
        loose = [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]
        return _whole_words(loose, text) or spans or loose
    return _whole_words(spans, text)


def _whole_words(spans: list[Span], text: str) -> list[Span]:
    return [span for span in spans if not any(_inside_a_word(text, edge) for edge in span)]
