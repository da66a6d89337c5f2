"""One prediction as HTML: the verdict on it, and its text word by word."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.figures.marked import Stretch, marked_text


def prediction_card(row: Any, classes: Sequence[str], link: str) -> str:
    """`row` is a row of `read_predictions`; `link` is the address that opens it alone."""
    if row.label == UNLABELLED:
        facts = ['<span class="outcome">No label</span>']
    else:
        outcome = '"outcome right">✓ Right' if row.label == row.predicted else '"outcome wrong">✗ Wrong'
        facts = [f"<span class={outcome}</span>", _fact("Label", classes[row.label])]
    facts += [_fact("Predicted", classes[row.predicted]), _fact("Confidence", f"{row.confidence:.0%}")]
    facts.append(f'<a href="{escape(link)}" title="A link to this text alone">Text {row.sample_id}</a>')
    text = marked_text(row.text, _words(row))
    return f'<div class="hw-card"><div class="hw-facts">{"".join(facts)}</div>{text}</div>'


def legend(with_gold: bool) -> str:
    entries = ['<mark class="marked">Selected</mark> by the model: all that its predictor read.']
    if with_gold:
        entries.append('<span class="gold">Gold</span> words are those that the corpus marks as the evidence.')
    return f'<div class="hw-text hw-legend">{"&emsp;".join([*entries, "Hover over a word for its score."])}</div>'


def _fact(name: str, value: str) -> str:
    return f"<span>{name} <b><bdi>{escape(value)}</bdi></b></span>"


def _words(row: Any) -> Iterator[Stretch]:
    selected = set(row.selected)
    for position, (start, end) in enumerate(offsets(row.tokens, row.text)):
        is_gold = row.highlights is not None and row.highlights[position]
        style = ["word"] + ["marked"] * (position in selected) + ["gold"] * bool(is_gold)
        yield Stretch(start, end, " ".join(style), f"Score {row.scores[position]:.2f}: how much the selector wants it")
