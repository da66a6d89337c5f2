"""A text with some of its words left out, and what a model answers then."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from pyhighlights_core.corpus.parts import PART_BREAK, part_spans
from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.explain.predictor import Predictor

Span = tuple[int, int]


def without_spans(text: str, spans: Iterable[Span]) -> str:
    """`spans` are in order. The text keeps its parts, and gets no double space, which a model would read as a token."""
    spans = list(spans)
    return PART_BREAK.join(
        _without(text, first, last, [(max(a, first), min(b, last)) for a, b in spans if a < last and b > first])
        for first, last in part_spans(text)
    )


def _without(text: str, first: int, last: int, spans: list[Span]) -> str:
    starts, ends = [first, *(end for _, end in spans)], [*(start for start, _ in spans), last]
    kept = [text[first : ends[0]]]
    for cut_from, start, end in zip(ends, starts[1:], ends[1:], strict=False):
        before, after = kept.pop(), text[start:end]
        if not before.strip():
            kept.append(before + after.lstrip())
        elif after[:1].isspace() or start == last:
            kept.append(before.rstrip() + after)
        elif before[-1].isalnum() and after[:1].isalnum() and not text[cut_from:start].isalnum():
            kept += [before, f" {after}"]  # Only a sign stood between two words.
        else:
            kept.append(before + after)
    return "".join(kept)


def only_words(text: str, tokens: Sequence[str], shown: Iterable[int]) -> str:
    """The text without the words at any other position."""
    kept = set(shown)
    spans: list[Span] = []
    for position, (start, end) in enumerate(offsets(tokens, text)):
        if position not in kept:
            joins = position > 0 and position - 1 not in kept
            spans.append((spans.pop()[0] if joins else start, end))
    return without_spans(text, spans)


def words_cut_off(text: str, tokens: Sequence[str], fits: Callable[[str], bool]) -> list[int]:
    """The positions past the longest start of the text that `fits` a model's input. The first word is always read."""
    if fits(text):
        return []
    every = range(len(tokens))
    read = bisect_right(every, False, key=lambda last: not fits(only_words(text, tokens, every[: last + 1])))
    return list(every[max(read, 1) :])


def selects_words(predictor: Predictor) -> bool:
    """Whether it is a select-then-predict model, whose predictor can be shown any words."""
    return hasattr(predictor, "answer")


def probabilities_given(predictor: Predictor, text: str, tokens: Sequence[str], shown: Sequence[int]) -> np.ndarray:
    """[class]: the answer when only these word positions are shown.

    A select-then-predict model is shown them in place of its own selection. Any other reads the text without the rest.
    """
    if (answer := getattr(predictor, "answer", None)) is not None:
        return answer(tokens, shown, text)
    return predictor.probabilities([only_words(text, tokens, shown)])[0]
