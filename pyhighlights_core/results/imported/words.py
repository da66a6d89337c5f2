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
from pyhighlights_core.results.imported import subwords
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


def is_numeric(cells: list[Any]) -> bool:
    """Whether a column holds positions or masks, and so no words or spans."""
    return all(is_blank(cell) or _POSITIONS.fullmatch(as_text(cell).strip()) for cell in cells)


def read_selected(
    source: Source, roles: dict[str, str], texts: list[str], tokens: list[list[str]], notes: list[Note]
) -> list[list[int]]:
    """Word positions, one 0 or 1 per word, character spans or the words themselves, judged over the whole column."""
    title = roles["selected"]
    cells = source.columns[title]
    filled = [row for row, cell in enumerate(cells) if not is_blank(cell) and as_list(cell) != []]
    if is_numeric(cells) and not _is_binary_mask([(cells[row], len(tokens[row])) for row in filled]):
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


def select_subwords(source: Source, title: str, pieces: list[list[str]]) -> list[list[int]] | None:
    """The positions of the selected `pieces`, or None if the column speaks of the text's own words or characters."""
    cells = source.columns[title]
    if not is_numeric(cells):
        named = [set(map(as_text, as_list(cell) or [])) for cell in cells]
        are_pieces = all(
            (some or is_blank(cell) or as_list(cell) == []) and some <= set(own)
            for some, cell, own in zip(named, cells, pieces, strict=True)
        )
        chosen = [[at for at, one in enumerate(own) if one in some] for some, own in zip(named, pieces, strict=True)]
        return chosen if are_pieces and any(named) else None
    masks = [(parse_mask(cell), len(own)) for cell, own in zip(cells, pieces, strict=True) if not is_blank(cell)]
    if _is_binary_mask([(cell, len(own)) for cell, own in zip(cells, pieces, strict=True) if not is_blank(cell)]):
        if any(len(mask or ()) != length for mask, length in masks if mask):
            return None
        return [[at for at, mark in enumerate(parse_mask(cell) or ()) if mark] for cell in cells]
    advice = "Give the positions of the selected tokens, counting from 0."
    return each_row(source, lambda row: _positions(cells[row], len(pieces[row]), title), advice)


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


def read_scores(
    source: Source,
    title: str,
    cells: list[Any],
    texts: list[str],
    pieces: list[list[str]],
    covered: list[list[list[int]]],
    tokens: list[list[str]],
) -> list[list[float]]:
    """One for each of `tokens`, from a file that counts in `pieces`, or names what it scores."""

    def read(row: int) -> list[float]:
        listed = items(cells[row])
        if listed and all(isinstance(item, list | tuple) and len(item) == 2 for item in listed):
            named, listed = [as_text(word) for word, _ in listed], [score for _, score in listed]
            if [word.strip() for word in named] != [piece.strip() for piece in pieces[row]]:
                return _by_name(named, [number(score, title) for score in listed], texts[row], tokens[row], title)
        if listed and len(listed) != len(pieces[row]):
            has = count(len(pieces[row]), "word" if pieces[row] == tokens[row] else "token")
            raise InputError(
                f"the text has {has}, but {quoted(title)} has {count(len(listed), 'score')}.", code="invalid-score"
            )
        scores = [number(score, title) for score in listed] or [0.0] * len(pieces[row])
        return pool_scores(scores, covered[row], len(tokens[row]))

    advice = (
        'Give one number per word, or pairs such as [["refund", 0.8]]. '
        'A column "tokens" can list your own words, or your model\'s tokens.'
    )
    return each_row(source, read, advice)


def _by_name(named: list[str], scores: list[float], text: str, tokens: list[str], title: str) -> list[float]:
    """Words or subwords that spell the text in order, or else some of its words in any order, as LIME lists them."""
    located = subwords.locate(named, text)
    if not (located and located.is_whole):
        try:
            return _by_word(dict(zip(map(str.strip, named), scores, strict=True)), tokens, title)
        except InputError:
            if not located:
                raise
    return pool_scores(scores, overlapped(located.spans, offsets(tokens, text)), len(tokens))


def _by_word(given: dict[str, float], tokens: list[str], title: str) -> list[float]:
    """A word takes the score of its own spelling, and else of that in another letter case. LIME cuts "don't" in two."""
    cased = {_bare(word): score for word, score in given.items()} | given
    # Lower case last, so that it wins: a lower-casing explainer means every spelling by it.
    folded = {fold(word): given[word] for word in sorted(given, key=str.islower)}
    forms = [sorted({_bare(token), *re.findall(r"\w+", token)}) for token in tokens]
    if missing := sorted(folded.keys() - {fold(form) for each in forms for form in each}):
        raise InputError(
            f"{quoted(title)} scores {quoted(missing[0])}, which is no word of the text.", code="invalid-score"
        )
    return [
        given.get(token, max((cased.get(form, folded.get(fold(form), 0.0)) for form in each), key=abs))
        for token, each in zip(tokens, forms, strict=True)
    ]


def _bare(word: str) -> str:
    return word.strip(".,;:!?\"'()…“”‘’«»") or word


def top_positions(scores: list[float], keep: float) -> list[int]:
    """The share `keep` of the words, and at least one. A word that scores 0 or less speaks for nothing."""
    ranked = sorted(range(len(scores)), key=lambda position: -scores[position])
    return sorted(position for position in ranked[: max(1, round(keep * len(scores)))] if scores[position] > 0)


def align_pieces(text: str, pieces: list[str], words: list[str]) -> list[list[int]]:
    """For each of the file's `pieces` of a text, the positions of the `words` that it overlaps."""
    if pieces == words:
        return [[position] for position in range(len(words))]
    return overlapped(offsets(pieces, text), offsets(words, text))


def overlapped(pieces: subwords.Spans, words: subwords.Spans) -> list[list[int]]:
    ends, found = [end for _, end in words], []
    for start, end in pieces:
        first = last = bisect_right(ends, start)
        while start < end and last < len(words) and words[last][0] < end:
            last += 1
        found.append(list(range(first, last)))
    return found


def pool_scores(scores: Sequence[float], covered: list[list[int]], words: int) -> list[float]:
    """A word takes the score of its strongest piece."""
    found = [0.0] * words
    for score, positions in zip(scores, covered, strict=True):
        for position in positions:
            found[position] = max(found[position], score, key=abs)
    return found
