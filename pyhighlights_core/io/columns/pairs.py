"""The two columns of a text pair, by their usual names."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from pyhighlights_core.io import names
from pyhighlights_core.io.columns.kinds import kind_of_codes, length_in_words
from pyhighlights_core.io.table import as_list, as_text

# The likeliest first, each with the second texts that go with it.
_NAMED = {
    "premise": "hypothesis",
    "premisse": "hypothese",
    "pramisse": "hypothese",
    "premisa": "hipotesis",
    "text": "pair hypothesis",
    "sentence": "pair hypothesis paraphrase",
    "claim": "evidence passage context document abstract",
    "question": "sentence answer response passage paragraph context document candidate",
    "frage": "antwort",
    "pregunta": "respuesta",
    "query": "passage document doc answer response context paragraph candidate",
    "prompt": "response completion answer reply",
    "instruction": "response output",
    "context": "hypothesis response reply",
    "original": "paraphrase",
    "source": "paraphrase",
}
_STEMS = {*names.USUAL["text"], "s", "sent", "question", "q", "query", "string", "phrase", "doc", "document", "t"}
_STEMS |= {"title", "headline", "statement", "paragraph", "input", "seq", "sequence", "satz", "frase", "句子", "文本"}
_MARKS = (("1", "2"), ("a", "b"), ("0", "1"), ("first", "second"), ("left", "right"), ("one", "two"))
_FILLERS = {"text", "data", "str"}
_WHOSE = {"student", "user", "customer", "bot", "assistant"}
_OUTER = re.compile(r"^(inputs?|fields)\.(?=.)", re.I)
_MOST_CLASSES, _LONGEST_CLASS = 20, 3


def header_words(title: str) -> list[str]:
    """With its numbers, which `names.words` leaves out: "#1 String" has "string" and "1"."""
    return [*names.words(title), *(number.lstrip("0") or "0" for number in re.findall(r"\d+", title))]


def side_of(words: Sequence[str]) -> int | None:
    """0 or 1, if a word such as "2" or "b" says so."""
    return next((side for marks in _MARKS for side, mark in enumerate(marks) if mark in words), None)


def usual_pairs(columns: Mapping[str, list[Any]]) -> list[tuple[str, str]]:
    """The likeliest first. The answers "yes" and "no" are labels, and evidence from the claim itself is a highlight."""
    heads = {_head(title): title for title in sorted(columns, key=len)[::-1]}
    stems = dict.fromkeys(stem for title in columns for stem in header_words(title) if stem in _STEMS)
    named = [({first}, {second}) for first, seconds in _NAMED.items() for second in seconds.split()]
    marked = [({stem, first}, {stem, second}) for stem in stems for first, second in _MARKS]
    wanted = [tuple(map(_without_fillers, pair)) for pair in (*named[:1], *marked, *named[1:])]
    found = [(heads[first], heads[second]) for first, second in wanted if first in heads and second in heads]
    has_labels = any({"label", "labels"} & head for head in heads)

    def is_pair(first: str, second: str) -> bool:
        firsts, seconds = (list(map(as_text, columns[title])) for title in (first, second))
        # A few short phrases are a template's hypotheses or a quiz's answers, if the labels stand elsewhere.
        may_be_labels = not has_labels and "hypothesis" not in _head(second)
        return _are_texts(firsts, seconds) and not (may_be_labels and _are_classes(seconds))

    return [pair for pair in found if is_pair(*pair)]


def _head(title: str) -> frozenset[str]:
    # Mechanical Turk writes "Input.premise", and nested objects give such names too.
    words = header_words(_OUTER.sub("", title))
    words = [word for word in words if word not in _WHOSE] or words
    # "texta" and "SENTENCEB" have nothing between the two.
    joined = re.fullmatch(r"(text|sentence|sent|question)([ab]|pair)", "".join(words))
    return _without_fillers(set(joined.groups() if joined else words))


def _without_fillers(words: set[str]) -> frozenset[str]:
    """ "question_text" is the question. In "text_a", the word is all that says what it holds."""
    rest = words - _FILLERS
    return frozenset(rest if rest and (side_of(list(rest)) is None or len(rest) > 1) else words - {"data"})


def _are_texts(firsts: list[str], seconds: list[str]) -> bool:
    sides = [[cell for cell in cells if cell.strip()] for cells in (firsts, seconds)]
    if not all(sides) or any(kind_of_codes(cells) or all(map(as_list, cells)) for cells in sides):
        return False
    # Remarks on a few rows make no pairs.
    if 2 * min(map(len, sides)) < max(map(len, sides)):
        return False
    excerpts = sum(
        len(second) < len(first) and second.strip() in first
        for first, second in zip(firsts, seconds, strict=True)
        if second.strip()
    )
    return 2 * excerpts <= len(sides[1])


def _are_classes(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    classes = set(filled)
    return (
        len(classes) <= min(_MOST_CLASSES, len(filled) / 2) and fmean(map(length_in_words, classes)) <= _LONGEST_CLASS
    )
