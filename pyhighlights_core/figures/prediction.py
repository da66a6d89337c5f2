"""Predictions as HTML: how each came out, and its text word by word."""

import math
from collections.abc import Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple

import pandas as pd

from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.corpus.prediction import Prediction
from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.figures.highlights import Span, highlighted_html

LONG = 150
"""From this many words, a text scrolls in a box and passages with no selected word fold away."""
_CONTEXT, _SHORTEST_FOLD = 12, 25
_MAP_CELLS = 200
# A word is drawn as against the answer from this share of the strongest word's score.
_AGAINST_FROM = 0.2
# Where no word has this share of the answer's log-odds, the signs of the scores are noise.
_MATTERS_FROM = 0.05


class Shown(NamedTuple):
    """One side of a card."""

    row: Prediction
    classes: Sequence[str]
    title: str = ""
    parts: Sequence[str] = ()
    """The columns that the text was joined from."""
    signed: bool = False
    """Whether a word's score is positive for the answer and negative against it."""


def prediction_card(*sides: Shown, link: str = "", badge: str = "", folded: bool = True, name: str = "") -> str:
    """One prediction, or two on the same text side by side. `name`, that of its row, is the text of `link`."""
    first = sides[0].row
    is_long = len(first.tokens) >= LONG
    # The same folds on both sides keep their lines level. That takes the same words, which another corpus may not cut.
    alike = [side for side in sides if list(side.row.tokens) == list(first.tokens)]
    wanted = {position for side in alike for position in (*side.row.selected, *_gold(side.row), *_against(side))}
    folds = _folds(wanted, len(first.tokens)) if is_long and folded and len(alike) == len(sides) else []

    extras = f'<span class="outcome">{escape(badge)}</span>' if badge else ""
    if link:
        shown = escape(name or f"Text {first.sample_id}")
        extras += f'<a href="{escape(link)}" title="Open this text alone, to judge it">{shown}</a>'
    heads = [
        f'<div><div class="hw-facts">{facts_html(side)}{extras * (not place)}</div>{_map(side.row) * is_long}</div>'
        for place, side in enumerate(sides)
    ]
    texts = "".join(highlighted_html(side.row.text, word_spans(side), folds, side.parts) for side in sides)
    scrolling = ' hw-long" tabindex="0' if is_long else ""
    return (
        f'<div class="hw-card{" hw-pair" * (len(sides) > 1)}"><div class="hw-sides">{"".join(heads)}</div>'
        f'<div class="hw-sides{scrolling}">{texts}</div></div>'
    )


def legend(rows: Sequence[Prediction], trained: bool = True, signed: bool = False) -> str:
    """Of what `rows` show. Only a model `trained` here is known to have read nothing but its selected words."""
    entries = ["The model selected no words here." if trained else "This run selects no words."]
    if signed:
        entries = ['<mark class="marked">For</mark> the answer.', '<span class="against">Against</span> it.']
    elif any(len(row.selected) for row in rows):
        entries = [f'<mark class="marked">Selected</mark> by the model{": all that its predictor read" * trained}.']
    if any(row.highlights is not None for row in rows):
        entries.append('<span class="gold">Gold</span> words are those that the corpus gives as the evidence.')
    if any(len(row.scores) for row in rows):
        entries.append("Point at or tap a word for its score.")
    return f'<div class="hw-text hw-legend">{"&emsp;".join(entries)}</div>'


def facts_html(side: Shown) -> str:
    row, label = side.row, side.row.label
    facts = [f'<b class="title"><bdi>{escape(side.title)}</bdi></b>'] if side.title else []
    if label == UNLABELLED:
        facts.append('<span class="outcome">No label</span>')
    elif label is not None:
        outcome = '"outcome right">✓ Right' if label == row.predicted else '"outcome wrong">✗ Wrong'
        facts += [f"<span class={outcome}</span>", _fact("Label", side.classes[label])]
    facts.append(_fact("Predicted", side.classes[row.predicted] if row.predicted >= 0 else "no answer"))
    if pd.notna(row.confidence):
        facts.append(_fact("Confidence", f"{row.confidence:.0%}"))
    if _is_flat(side):
        facts.append("<span>No single word counts for much</span>")
    return "".join(facts)


def _fact(name: str, value: str) -> str:
    return f"<span>{name} <b><bdi>{escape(value)}</bdi></b></span>"


def _gold(row: Prediction) -> set[int]:
    return {position for position, mark in enumerate(row.highlights or ()) if mark}


def _is_flat(side: Shown) -> bool:
    """As when several words each suffice, so that none is missed."""
    row = side.row
    if not (side.signed and len(row.scores) and pd.notna(row.confidence) and 0.5 < row.confidence < 1):
        return False
    return max(map(abs, row.scores)) < _MATTERS_FROM * math.log(row.confidence / (1 - row.confidence))


def _against(side: Shown) -> set[int]:
    """The positions of the words that speak clearly against the answer."""
    if not side.signed or _is_flat(side):
        return set()
    least = _AGAINST_FROM * max(map(abs, side.row.scores), default=0)
    return {position for position, score in enumerate(side.row.scores) if score < -least}


def word_spans(side: Shown) -> list[Span]:
    row = side.row
    styles = {"marked": set(row.selected), "against": _against(side), "gold": _gold(row)}
    return [
        Span(
            *span,
            " ".join(["word", *(style for style, positions in styles.items() if position in positions)]),
            _hint(row.scores[position], side.signed) if len(row.scores) else "",
        )
        for position, span in enumerate(offsets(row.tokens, row.text))
    ]


def _hint(score: float, signed: bool) -> str:
    if not signed:
        return f"Score {score:.2f}: how much the model wants it"
    return f"Score {score:+.2g}: {'for' if score > 0 else 'against'} the answer" if score else "Score 0: no effect"


def _folds(wanted: set[int], length: int) -> list[range]:
    """The long runs of words that are far from any `wanted` one. With none wanted, all of the text is to be read."""
    edges = [-_CONTEXT - 1, *sorted(wanted), length + _CONTEXT] if wanted else []
    gaps = (range(left + _CONTEXT + 1, right - _CONTEXT) for left, right in pairwise(edges))
    return [gap for gap in gaps if len(gap) >= _SHORTEST_FOLD]


def _map(row: Prediction) -> str:
    """A strip that shows where in a long text the selected words are."""
    if not len(row.selected):
        return ""
    cells = sorted({position * _MAP_CELLS // len(row.tokens) for position in row.selected})
    ticks = "".join(f'<i style="left:{cell / _MAP_CELLS:.1%}"></i>' for cell in cells)
    return f'<div class="hw-map">{len(row.selected):,} of {len(row.tokens):,} words selected<span>{ticks}</span></div>'
