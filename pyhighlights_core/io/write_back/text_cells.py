"""A text of several parts, back in the cells that it was joined from."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import Any

from pyhighlights_core.corpus.parts import split_parts
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.wording import listing, quoted


def cells_of_text(text: str, parts: Sequence[str], row_name: Callable[[], str]) -> list[str]:
    """One for each of `parts`. Where the breaks are lost, any guess could put words into the wrong cell."""
    if len(cells := split_parts(text)) == len(parts):
        return cells
    if not text.strip():
        return [""] * len(parts)
    raise InputError(
        f"{row_name()}: the text {quoted(text)} cannot be parted into {listing(map(quoted, parts))}. "
        "Give each of them on its own. Nothing was changed.",
        code="text-not-parted",
    )


def items_of_text(old: Any, text: str) -> list[str]:
    """For a cell that listed its words, or its sentences. A new word joins the sentence that it stands in or after."""
    items = list(map(as_text, as_list(old) or []))
    before, words = [(word, number) for number, item in enumerate(items) for word in item.split()], text.split()
    if len(before) < 2 * len(items) or not before:
        return words
    found: dict[int, list[str]] = {}
    for kind, start, end, first, last in SequenceMatcher(None, [word for word, _ in before], words).get_opcodes():
        for step, word in enumerate(words[first:last]):
            place = max(start - 1, 0) if kind == "insert" else min(start + step, end - 1)
            found.setdefault(before[place][1], []).append(word)
    return [items[number] if own == items[number].split() else " ".join(own) for number, own in found.items()]
