"""Selected words and word scores as other tools write them, turned into positions and one score per token."""

import dataclasses
import math
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pyhighlights_core.audit.shortcuts.sample import fold
from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.columns.highlights import fits, parse_mask, read_highlights
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text, is_blank
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, quoted

T = TypeVar("T")

_POSITIONS = re.compile(r"[\[(]?(?:\s*-?\d{1,9}(?:\.0)?(?![\d.])[\s,;]*)*[\])]?")


def each_row(source: Source, read: Callable[[int], T], advice: str, *hints: Hint) -> list[T]:
    """`read` of every row, or one refusal that names all the rows where it raised."""
    values, problems = [], {}
    for row in range(len(source)):
        try:
            values.append(read(row))
        except InputError as problem:
            problems[row] = problem
    if problems:
        first = next(iter(problems.values()))
        raise source.refusal(list(problems), str(first), advice, *hints, code=first.code)
    return values


def number(value: Any, title: str) -> float:
    """Also as a spreadsheet shows it: 0,93 or 93%."""
    text = as_text(value).strip().replace(",", ".")
    try:
        found = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        found = math.nan
    if not math.isfinite(found):
        raise InputError(
            f"{quoted(title)} holds {quoted(as_text(value))}, which is not a number.", code="invalid-score"
        )
    return found


def items(cell: Any) -> list[Any]:
    """A list, or numbers that a program set apart by spaces, commas or semicolons."""
    text = "" if isinstance(cell, list) else as_text(cell).strip()
    if text.startswith("{"):
        objects = as_list(f"[{text}]") or [None]
        return list(objects[0].items()) if isinstance(objects[0], dict) else [text]
    listed = as_list(cell)
    apart = r"[\s;]+" if ";" in text else r"[\s,]+"
    return list(filter(None, re.split(apart, text.strip("[]")))) if listed is None else listed


def read_selected(
    source: Source, roles: dict[str, str], texts: list[str], tokens: list[list[str]], notes: list[Note]
) -> list[list[int]]:
    """Word positions, one 0 or 1 per word, character spans or the words themselves, judged over the whole column."""
    title = roles["selected"]
    cells = source.columns[title]
    filled = [row for row, cell in enumerate(cells) if not is_blank(cell) and as_list(cell) != []]
    numeric = all(_POSITIONS.fullmatch(as_text(cells[row]).strip()) for row in filled)
    if numeric and not _is_binary_mask([(cells[row], len(tokens[row])) for row in filled]):
        if filled and all(_numbers(cells[row]) <= _numbers(texts[row]) for row in filled):
            notes.append(
                Note(
                    f"The numbers in {quoted(title)} were read as word positions, counting from 0, though they also "
                    "stand in their texts. If they are the words themselves, give character spans, as [[start, end]].",
                    code="read-as-positions",
                )
            )
        advice = "Give the positions of the selected words, counting from 0."
        return each_row(source, lambda row: _positions(cells[row], len(tokens[row]), title), advice)
    listed = dataclasses.replace(source)
    listed.columns = {**source.columns, title: list(map(_split_at_commas, cells, texts))}
    mask = read_highlights(listed, title, roles["text"], texts, tokens, notes)
    return [[position for position, mark in enumerate(row or ()) if mark] for row in mask]


def _numbers(cell: Any) -> set[str]:
    return set(re.findall(r"\b\d+\b", as_text(cell)))


def _split_at_commas(cell: Any, text: str) -> Any:
    """Language models list words with commas. A phrase that stands in the text with its comma stays whole."""
    if "," not in as_text(cell) or fits(cell, text):
        return cell
    phrases = map(as_text, as_list(cell) or re.split(r"[;|\n]", as_text(cell)))
    parts = (part for phrase in phrases for part in ([phrase] if fits([phrase], text) else phrase.split(",")))
    return [part.strip().strip('"“”') for part in parts]


def _is_binary_mask(cells: Sequence[tuple[Any, int]]) -> bool:
    """[0, 1] could be either. Positions never repeat, and a mask is as long as the text."""
    lists = [(parse_mask(cell), length) for cell, length in cells]
    found = [(mask, length) for mask, length in lists if mask is not None]
    telling = any(len(set(mask)) < len(mask) for mask, _ in found)
    return len(found) == len(lists) and (telling or all(len(mask) == length for mask, length in found))


def _positions(cell: Any, length: int, title: str) -> list[int]:
    positions = sorted({int(float(item)) for item in re.findall(r"-?[\d.]+", as_text(cell))})
    if outside := [position for position in positions if not 0 <= position < length]:
        raise InputError(
            f"{quoted(title)} names word {outside[0]}, but the text has {count(length, 'word')}.",
            code="invalid-highlights",
        )
    return positions


def read_scores(source: Source, title: str, cells: list[Any], tokens: list[list[str]]) -> list[list[float]]:
    advice = 'Give one number per word, or pairs such as [["refund", 0.8]]. A column "tokens" can list your own words.'
    return each_row(source, lambda row: _scores(items(cells[row]), tokens[row], title), advice)


def _scores(listed: list[Any], tokens: list[str], title: str) -> list[float]:
    if listed and all(isinstance(item, list | tuple) and len(item) == 2 for item in listed):
        pairs = [(as_text(word).strip(), number(score, title)) for word, score in listed]
        return _by_word(pairs, tokens, title)
    if listed and len(listed) != len(tokens):
        raise InputError(
            f"the text has {count(len(tokens), 'word')}, but {quoted(title)} has {count(len(listed), 'score')}.",
            code="invalid-score",
        )
    return [number(score, title) for score in listed] or [0.0] * len(tokens)


def _by_word(pairs: list[tuple[str, float]], tokens: list[str], title: str) -> list[float]:
    """A pair for each word in order, or for some words only, as LIME lists them. LIME cuts "don't" in two."""
    if [word for word, _ in pairs] == tokens:
        return [score for _, score in pairs]
    given = {fold(word): score for word, score in pairs}
    forms = [{fold(token), *re.findall(r"\w+", token.lower())} for token in tokens]
    if missing := sorted(given.keys() - set().union(*forms)):
        raise InputError(
            f"{quoted(title)} scores {quoted(missing[0])}, which is no word of the text.", code="invalid-score"
        )
    return [max((given[form] for form in sorted(each) if form in given), key=abs, default=0.0) for each in forms]


def top_positions(scores: list[float], keep: float) -> list[int]:
    """The share `keep` of the words, and at least one. A word that scores 0 or less speaks for nothing."""
    ranked = sorted(range(len(scores)), key=lambda position: -scores[position])
    return sorted(position for position in ranked[: max(1, round(keep * len(scores)))] if scores[position] > 0)


def align_pieces(text: str, pieces: list[str], words: list[str]) -> list[list[int]]:
    """For each of the file's `pieces` of a text, the positions of the `words` that it overlaps."""
    if pieces == words:
        return [[position] for position in range(len(words))]
    spans = offsets(words, text)
    ends, found = [end for _, end in spans], []
    for start, end in offsets(pieces, text):
        first = last = bisect_right(ends, start)
        while start < end and last < len(spans) and spans[last][0] < end:
            last += 1
        found.append(list(range(first, last)))
    return found


def pool_scores(scores: list[float], covered: list[list[int]], words: int) -> list[float]:
    """A word takes the score of its strongest piece."""
    found = [0.0] * words
    for score, positions in zip(scores, covered, strict=True):
        for position in positions:
            found[position] = max(found[position], score, key=abs)
    return found
