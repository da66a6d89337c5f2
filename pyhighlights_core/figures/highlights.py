"""HTML for a text with highlighted spans, shared by the pages and the report."""

from collections.abc import Collection, Iterable, Sequence
from html import escape
from operator import add
from typing import NamedTuple

import pandas as pd

from pyhighlights_core.corpus.parts import split_parts

# Translucent fills and inherited ink read on light and dark; weight and underline carry the meaning without colour.
STYLE = """
.hw-text { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 1.9; }
.hw-text .marked { background: rgba(255, 193, 7, .38); color: inherit; font-weight: 700;
  border-radius: 3px; padding: 1px 0; }
.hw-text .gold { text-decoration: underline 3px #2f8fe0; text-underline-offset: 6px; text-decoration-skip-ink: none; }
.hw-text .against { font-style: italic; border: 1.5px dashed #d55e00; border-radius: 3px; padding: 0 2px; }
.hw-text .part { font-size: .75rem; font-weight: 600; opacity: .7; margin-inline-end: .6rem; user-select: none; }
.hw-text .word:hover { outline: 1px solid currentColor; border-radius: 3px; cursor: help; }
/* A touch screen shows no title, so a tapped word's stands at the foot of the screen. */
@media (hover: none) { .hw-text .word[title]:hover::after { content: attr(title); position: fixed; z-index: 1;
  inset: auto 1rem 1rem; padding: .3rem .8rem; border-radius: .5rem; background: #22262e; color: #fff;
  font-weight: 400; -webkit-text-stroke: 0; pointer-events: none; } }
.hw-legend { font-size: .9rem; }
@media (max-width: 640px) { .hw-legend { font-size: .8rem; line-height: 1.6; }
  .hw-legend .gold { text-underline-offset: 3px; } }
.hw-card { border: 1px solid rgba(128, 128, 128, .35); border-radius: .5rem; padding: .7rem 1rem; margin: 0 0 .7rem; }
.hw-facts { display: flex; flex-wrap: wrap; align-items: baseline; gap: .2rem 1.4rem; font-size: .875rem;
  margin-bottom: .3rem; overflow-wrap: anywhere; }
.hw-facts a { margin-left: auto; color: inherit; opacity: .8; }
.hw-facts .outcome { font-weight: 600; border-radius: 1rem; padding: 0 .6rem; background: rgba(128, 128, 128, .2); }
.hw-facts .right { background: rgba(0, 158, 115, .22); }
.hw-facts .wrong { background: rgba(230, 60, 40, .25); }
.hw-facts .title { flex-basis: 100%; }
.hw-sides { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 2rem; }
/* Thickened, not bold: a word keeps its width, so the lines of two sides stay level. */
.hw-pair .hw-text .marked { font-weight: inherit; -webkit-text-stroke: .7px; }
.hw-long { max-height: min(45vh, 26rem); overflow-y: auto; }
.hw-long .hw-text { max-width: 95ch; }
.hw-map { display: flex; align-items: center; gap: .8rem; font-size: .8rem; margin-bottom: .4rem; }
.hw-map span { position: relative; flex: 1; height: .55rem; background: rgba(128, 128, 128, .18); }
.hw-map i { position: absolute; width: .5%; height: 100%; background: #d99a00; }
.hw-text details, .hw-text details[open]::details-content { display: inline; }
.hw-text summary { display: inline-block; cursor: pointer; font-size: .8rem; line-height: 1.6; padding: 0 .6rem;
  border-radius: 1rem; background: rgba(128, 128, 128, .2); }
.hw-text details[open] summary { display: none; }
"""


class Span(NamedTuple):
    start: int
    end: int
    style: str = "marked"
    hint: str = ""


def highlighted_html(
    text: str, spans: Iterable[Span] = (), folds: Iterable[range] = (), parts: Sequence[str] = ()
) -> str:
    """`text`, escaped, with each span wrapped. Spans come in order and do not overlap.

    Each of `folds` numbers some spans, which are hidden behind their count until that is clicked. `parts`
    names the columns that the text was joined from.
    """
    gaps, wrapped, position = [], [], 0
    for start, end, style, hint in spans:
        tag = "mark" if "marked" in style else "span"
        title = f' title="{escape(hint)}"' if hint else ""
        gaps.append(escape(text[position:start]))
        wrapped.append(f'<{tag} class="{style}"{title}>{escape(text[start:end])}</{tag}>')
        position = end
    for fold in folds:
        wrapped[fold[0]] = f"<details><summary>… {len(fold):,} words …</summary>{wrapped[fold[0]]}"
        wrapped[fold[-1]] += "</details>"
    body = "".join(map(add, gaps, wrapped)) + escape(text[position:])
    if len(pieces := split_parts(body)) == len(parts):
        names = (f'<bdi class="part">{escape(name)}</bdi>' for name in parts)
        body = "\n".join(map(add, names, pieces))
    return f'<div class="hw-text" dir="auto">{body}</div>'


_LEGEND = (
    '<div class="hw-text hw-legend"><mark class="marked">For</mark> the class: the score falls without it.&emsp;'
    '<span class="against">Against</span> it: the score rises.&emsp;'
    "Point at or tap a word for the score without it.</div>"
)


def occlusion_html(text: str, words: pd.DataFrame, marked: Collection[int]) -> str:
    """`words` has `start`, `end`, `effect` and `score_without`; `marked` picks from its index."""
    spans = []
    for word in words.itertuples():
        side = (" marked" if word.effect > 0 else " against") if word.Index in marked else ""
        spans.append(Span(word.start, word.end, f"word{side}", f"Without it: {word.score_without:.1%}"))
    return highlighted_html(text, spans) + _LEGEND
