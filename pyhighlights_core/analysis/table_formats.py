"""The results table for other programs: JSON, CSV and LaTeX."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pyhighlights_core.analysis.latex import escape, tabular
from pyhighlights_core.analysis.table import Entry, Group, Values, measured
from pyhighlights_core.analysis.table_lines import lines
from pyhighlights_core.analysis.terms import as_pair, title
from pyhighlights_core.corpus import spreadsheet_cells
from pyhighlights_core.runs.spread import spread


def as_json(groups: Sequence[Group], metrics: Sequence[str] = ()) -> list[dict[str, Any]]:
    def scores(values: Values) -> dict[str, Any]:
        return {name: spread(values.get(name, [])) | {"values": values.get(name, [])} for name in metrics or values}

    return [
        _about(entry)
        | {
            "seeds": list(entry.seeds),
            "metrics": scores(entry.scores),
            "baselines": {name: scores(values) for name, values in entry.baselines.items()},
            "cost": {name: spread(values) for name, values in entry.cost.items()},
            "warnings": entry.run.warnings() if entry.has_warnings else [],
            "comment": entry.manifest.comment,
        }
        for entry in _entries(groups)
    ]


def as_csv(groups: Sequence[Group], metrics: Sequence[str] = ()) -> bytes:
    """A row for each run, and one for each of its baselines. A metric that was not measured is an empty cell."""
    entries = _entries(groups)
    metrics = metrics or measured(entry.scores for entry in entries)
    rows = [
        _about(entry)
        | {"baseline": baseline, "seeds": len(entry.seeds)}
        | {f"{name}_{part}": value for name in metrics for part, value in spread(values.get(name, [])).items()}
        for entry in entries
        for baseline, values in {"": entry.scores, **entry.baselines}.items()
    ]
    return spreadsheet_cells.as_csv(pd.DataFrame(rows), "\n") if rows else b""


def as_latex(groups: Sequence[Group], metrics: Sequence[str] = ()) -> str:
    """One `tabular` for each corpus and kind of run, in percent."""
    tables = []
    for group in groups:
        for section in group.sections:
            shown = metrics or section.main_metrics
            rows = [
                [line.name, *(as_pair(line.values.get(name, [])) for name in shown)]
                for line in lines(section, indented=False)
            ]
            frame = pd.DataFrame(rows, columns=[section.title, *map(title, shown)])
            tables.append(f"% {escape(group.title)}\n{tabular(frame)}\n")
    return "\n".join(tables)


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
