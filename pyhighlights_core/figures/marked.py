"""HTML for a text with marked stretches, shared by the pages and the report."""

from collections.abc import Iterable
from html import escape
from typing import NamedTuple

# Translucent fills and inherited ink read on light and dark; weight and underline carry the meaning without colour.
STYLE = """
.hw-text { white-space: pre-wrap; overflow-wrap: anywhere; line-height: 1.9; }
.hw-text .marked { background: rgba(255, 193, 7, .38); color: inherit; font-weight: 700;
  border-radius: 3px; padding: 1px 0; }
.hw-text .gold { text-decoration: underline 3px #2f8fe0; text-underline-offset: 6px; text-decoration-skip-ink: none; }
"""


class Stretch(NamedTuple):
    start: int
    end: int
    style: str = "marked"
    hint: str = ""


def marked_text(text: str, stretches: Iterable[Stretch] = ()) -> str:
    """`text`, escaped, with each stretch wrapped. Stretches come in order and do not overlap."""
    pieces, position = [], 0
    for start, end, style, hint in stretches:
        tag = "mark" if "marked" in style else "span"
        title = f' title="{escape(hint)}"' if hint else ""
        pieces += [escape(text[position:start]), f'<{tag} class="{style}"{title}>{escape(text[start:end])}</{tag}>']
        position = end
    return f'<div class="hw-text" dir="auto">{"".join(pieces)}{escape(text[position:])}</div>'
