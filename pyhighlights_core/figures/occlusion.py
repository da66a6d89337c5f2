"""A text with the words that speak for a class, and against it."""

from collections.abc import Collection

import pandas as pd

from pyhighlights_core.figures.marked import Stretch, marked_text

_STYLE = ".hw-text .against { text-decoration: underline wavy 2px #d55e00; text-underline-offset: 5px; }"
_LEGEND = (
    '<div class="hw-text hw-legend"><mark class="marked">For</mark> the class: the score falls without it.&emsp;'
    '<span class="against">Against</span> it: the score rises.&emsp;'
    "Point at or tap a word for the score without it.</div>"
)


def occlusion_html(text: str, words: pd.DataFrame, marked: Collection[int]) -> str:
    """`words` has `start`, `end`, `effect` and `score_without`; `marked` picks from its index."""
    stretches = []
    for word in words.itertuples():
        side = (" marked" if word.effect > 0 else " against") if word.Index in marked else ""
        stretches.append(Stretch(word.start, word.end, f"word{side}", f"Without it: {word.score_without:.1%}"))
    return f"<style>{_STYLE}</style>{marked_text(text, stretches)}{_LEGEND}"
