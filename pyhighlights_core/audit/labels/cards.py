"""HTML for a doubted row and the reason for the doubt."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.labels.reasons import reason_for
from pyhighlights_core.corpus.label_sets import labels_in
from pyhighlights_core.figures.highlights import highlighted_html
from pyhighlights_core.wording import quoted, split_name

_LONGEST = 200
_STYLE = """<style>
.hw-why { font-size: .875rem; overflow-wrap: anywhere; }
.hw-why > p { font-size: inherit; margin: .2rem 0; opacity: .7; }
.hw-why .near { display: grid; grid-template-columns: fit-content(30%) 1fr; gap: .25rem .8rem; align-items: baseline; }
.hw-why b { font-weight: 600; }
.hw-why small { opacity: .7; }
</style>"""


class Neighbour(NamedTuple):
    name: str
    label: str
    text: str


def reason_html(suggested: str, has_marks: bool, nearest: Sequence[Neighbour]) -> str:
    """What stands below the marked text."""
    words = f"{'The marked words point' if has_marks else 'No single word points'} to {quoted(suggested)}."
    rows = "The most similar other texts, with their labels:" if nearest else "No other text shares a word with it."
    lines = "".join(
        f"<b dir='auto'>{escape(one.label or '(no label)')}</b>"
        f"<span><bdi>{escape(_cut(one.text))}</bdi> <small>{escape(one.name)}</small></span>"
        for one in nearest
    )
    return f"{_STYLE}<div class='hw-why'><p>{escape(words)} {rows}</p><div class='near'>{lines}</div></div>"


def card_html(index: RowIndex, row: int, suggested: str) -> str:
    spans, nearest = reason_for(index, row, suggested)
    neighbours = [Neighbour(index.name(one), index.classes[index.labels[one]], index.texts.iat[one]) for one in nearest]
    facts = (
        f"<span>Labelled <b>{escape(quoted(index.classes[index.labels[row]]))}</b>, "
        f"but looks like <b>{escape(quoted(suggested))}</b></span>"
        f"<span>{escape(index.name(row))}</span><span>{split_name(index.names[index.split[row]])}</span>"
    )
    added = set(labels_in(suggested)) - set(labels_in(index.classes[index.labels[row]])) if index.multi_label else ()
    return (
        f"<div class='hw-card'><div class='hw-facts'>{facts}</div>"
        f"<div class='hw-long'>{highlighted_html(index.texts.iat[row], spans)}</div>"
        f"{reason_html(min(added, default=suggested), bool(spans), neighbours)}</div>"
    )


def _cut(text: str) -> str:
    return f"{text[: _LONGEST - 1]}…" if len(text) > _LONGEST else text
