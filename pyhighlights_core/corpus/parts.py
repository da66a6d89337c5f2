"""A text that was read from several columns: a title and its body, or the two sides of a pair."""

from collections.abc import Iterable

# Whitespace, so it is no token, and a blank line wherever it is shown. The hair space tells it from a user's own.
PART_BREAK = "\n\u200a\n"


def join_parts(cells: Iterable[str]) -> str:
    """One text, in which every cell keeps its length. `split_parts` gives as many cells back."""
    return PART_BREAK.join(cell.replace("\n\u200a", "\n ").replace("\u200a\n", " \n") for cell in cells)


def split_parts(text: str) -> list[str]:
    return text.split(PART_BREAK)


def part_spans(text: str) -> list[tuple[int, int]]:
    """Where each part stands in the text, with the end excluded."""
    spans, start = [], 0
    for part in split_parts(text):
        spans.append((start, start + len(part)))
        start += len(part) + len(PART_BREAK)
    return spans
