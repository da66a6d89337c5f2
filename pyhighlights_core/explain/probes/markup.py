"""A probe's example as HTML, in the style of `figures/highlights.py`."""

from html import escape

from pyhighlights_core.explain.probes.result import Example


def example_html(example: Example) -> str:
    """What went is struck out, and what came is marked."""
    old = f"<del>{escape(example.old)}</del>" if example.old else ""
    new = f'<mark class="marked">{escape(example.new)}</mark>' if example.new else ""
    answers = f"Its answer was <b>{escape(example.was)}</b>, and becomes <b>{escape(example.now)}</b>"
    return (
        f'<div class="hw-card"><div class="hw-facts"><span>{answers}</span></div>'
        f'<div class="hw-text" dir="auto">{escape(example.lead)}{old}{new}{escape(example.tail)}</div></div>'
    )
