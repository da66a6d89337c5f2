"""One section of the results as an HTML table, which has room for each seed's value below the mean."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from pyhighlights_core.results.columns import number, title
from pyhighlights_core.results.entries import LINEAR_WORDS, Section, mean
from pyhighlights_core.results.table import Line, cell, lines

_STYLE = """
.hw-results { max-height: 34rem; overflow: auto; }
.hw-results table { border-collapse: collapse; width: 100%; font-size: .9rem; font-variant-numeric: tabular-nums; }
.hw-results th, .hw-results td { border: 0; padding: .35rem .6rem; text-align: right; vertical-align: top; }
.hw-results td { white-space: nowrap; }
.hw-results tr > :first-child { text-align: left; width: 28%; min-width: 12rem; overflow-wrap: anywhere; }
.hw-results thead th { position: sticky; top: 0; z-index: 1; background: rgba(128, 128, 128, .15);
  backdrop-filter: blur(24px); }
.hw-results .run, .hw-results .shared { border-top: 1px solid rgba(128, 128, 128, .3); }
.hw-results tbody tr:not(.run) > * { font-style: italic; font-weight: 400; opacity: .75; }
.hw-results .own > :first-child { padding-left: 1.6rem; }
.hw-results small { display: block; font-weight: 400; opacity: .75; white-space: normal; }
"""


def draw(section: Section, metrics: Sequence[str]) -> None:
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in (section.title, *map(title, metrics)))
    # A line of its own for each run would crowd the table, so this baseline stands in the run's cells.
    found = [line for line in lines(section) if line.baseline != LINEAR_WORDS]
    own = len(found) - len(section.baselines)
    body = "".join(_row(line, metrics, "own" if place < own else "shared") for place, line in enumerate(found))
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    st.html(f'<style>{_STYLE}</style><div class="hw-results" tabindex="0">{table}</div>')


def _row(line: Line, metrics: Sequence[str], baseline_style: str) -> str:
    notes = [line.entry.manifest.comment, *(f"⚠ {remark}" for remark in line.remarks)] if line.entry else []
    cells = [f'<th scope="row"><bdi>{escape(line.name)}</bdi>{"".join(map(_small, notes))}</th>']
    for metric in metrics:
        values = line.values.get(metric, [])
        in_view = line.entry and len(values) > 1 and set(values) != {None} and not metric.startswith("texts/")
        seeds = " · ".join(number(metric, value) for value in values) if in_view else ""
        simple = mean(line.entry.baselines.get(LINEAR_WORDS, {}), metric) if line.entry else None
        beside = f"simple model {number(metric, simple)}" if simple is not None and metric != "selection_rate" else ""
        cells.append(f"<td>{cell(line, metric)}{_small(seeds)}{_small(beside)}</td>")
    return f'<tr class="{"run" if line.entry else baseline_style}">{"".join(cells)}</tr>'


def _small(text: str) -> str:
    return f"<small>{escape(text)}</small>" if text else ""
