"""Where two similar texts differ, for a reader."""

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from pyhighlights_core.audit.words import PIECE
from pyhighlights_core.figures.highlights import Span


def diff_spans(text: str, twin: str) -> tuple[list[Span], list[Span]]:
    """The spans of each text that the other lacks. Letter case and spacing are no difference."""
    if len(text) > len(twin):
        return diff_spans(twin, text)[::-1]
    pieces = list(PIECE.finditer(text)), list(PIECE.finditer(twin))
    numbers: dict[str, int] = {}
    short, long = ([numbers.setdefault(piece[0].lower(), len(numbers)) for piece in side] for side in pieces)
    start, end = 0, len(long)
    # Aligned against all of a much longer text, common words would match far from the stretch that is the copy.
    if len(long) > 2 * len(short) and (fit := fuzz.partial_ratio_alignment(short, long)):
        start, end = fit.dest_start, fit.dest_end
    differs = [True] * len(short), [True] * len(long)
    for here, there, size in Levenshtein.opcodes(short, long[start:end]).as_matching_blocks():
        differs[0][here : here + size] = differs[1][start + there : start + there + size] = [False] * size
    first, second = (
        _merge_adjacent([piece.span() for piece in side], flags) for side, flags in zip(pieces, differs, strict=True)
    )
    return first, second


def _merge_adjacent(words: list[tuple[int, int]], differs: list[bool]) -> list[Span]:
    spans: list[Span] = []
    for place, (start, end) in enumerate(words):
        if differs[place]:
            joins = place > 0 and differs[place - 1]
            spans.append(Span(spans.pop().start if joins else start, end))
    return spans
