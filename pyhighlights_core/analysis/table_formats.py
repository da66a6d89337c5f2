"""The results table for other programs: JSON, CSV and LaTeX."""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

import pandas as pd

from pyhighlights_core.analysis.latex import escape, metric_cell, metric_title, tabular
from pyhighlights_core.analysis.table import Entry, Group, Section, Values, measured
from pyhighlights_core.analysis.table_lines import lines, remarks
from pyhighlights_core.runs.spread import spread


def as_json(groups: Sequence[Group], metrics: Sequence[str] = ()) -> list[dict[str, Any]]:
    def scores(values: Values) -> dict[str, Any]:
        return {name: spread(values.get(name, [])) | {"values": values.get(name, [])} for name in metrics or values}

    return [
        _about(entry)
        | {
            "seeds": list(entry.seeds),
            "metrics": scores(entry.values if metrics else entry.scores),
            "baselines": {name: scores(values) for name, values in entry.baselines.items()},
            "cost": {name: spread(values) for name, values in entry.cost.items()},
        }
        | _caveats(entry)
        for entry in _entries(groups)
    ]


def as_frame(groups: Sequence[Group], metrics: Sequence[str] = ()) -> pd.DataFrame:
    """For CSV: a row for each run, and one for each of its baselines. What was not measured is an empty cell."""
    entries = _entries(groups)
    metrics = metrics or measured(entry.values for entry in entries)
    rows = []
    for entry in entries:
        caveats = {name: said if isinstance(said, str) else "; ".join(said) for name, said in _caveats(entry).items()}
        rows += [
            _about(entry)
            | {"baseline": baseline, "seeds": len(entry.seeds)}
            | {f"{name}_{part}": value for name in metrics for part, value in spread(values.get(name, [])).items()}
            | ({} if baseline else caveats)
            for baseline, values in {"": entry.values, **entry.baselines}.items()
        ]
    return pd.DataFrame(rows)


def as_latex(groups: Sequence[Group], metrics: Sequence[str] = ()) -> str:
    """One `tabular` for each corpus and kind of run."""
    return "\n".join(
        f"% {escape(group.title)}\n{_tabular(section, metrics or section.main_metrics)}\n"
        for group in groups
        for section in group.sections
    )


def _tabular(section: Section, metrics: Sequence[str]) -> str:
    """A run's remarks are notes below the table, which a reader of the paper sees too."""
    found = lines(section, indented=False)
    said = dict.fromkeys(remark for line in found for remark in line.remarks)
    marks = {remark: ascii_lowercase[place % 26] * (place // 26 + 1) for place, remark in enumerate(said)}
    rows = [[escape(section.title), *map(metric_title, metrics)]]
    for line in found:
        name = escape(line.name) + _superscript(",".join(marks[remark] for remark in line.remarks))
        rows.append([name, *(metric_cell(metric, line.values.get(metric, [])) for metric in metrics)])
    return tabular(rows, [f"{_superscript(mark)} {escape(remark)}" for remark, mark in marks.items()])


def _superscript(marks: str) -> str:
    return f"\\textsuperscript{{{marks}}}" if marks else ""


def _caveats(entry: Entry) -> dict[str, Any]:
    """What the screen shows below a run's name, and the sentences behind it."""
    return {
        "remarks": remarks(entry),
        "leak_warning": entry.manifest.leak_warning,
        "warnings": entry.run.warnings() if entry.has_warnings else [],
        "comment": entry.manifest.comment,
    }


def _entries(groups: Sequence[Group]) -> list[Entry]:
    return [entry for group in groups for section in group.sections for entry in section.entries]


def _about(entry: Entry) -> dict[str, Any]:
    manifest = entry.manifest
    return {
        "run": entry.run.id,
        "name": manifest.name,
        "kind": manifest.kind,
        "model": manifest.model,
        "supervised": entry.supervised,
        "corpus": manifest.corpus,
        "corpus_name": manifest.corpus_name,
        "split": entry.split,
    }
