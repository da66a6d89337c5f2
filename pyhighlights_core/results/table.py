"""The results table: its rows and headline on screen, and the same as JSON, CSV and LaTeX."""

from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any, NamedTuple

import pandas as pd

from pyhighlights_core.results.columns import mean_and_std, number, title
from pyhighlights_core.results.entries import (
    OWN_BASELINES,
    RANDOM_WORDS,
    Entry,
    Group,
    Section,
    Values,
    mean,
    measured_metrics,
)
from pyhighlights_core.results.latex import escape, metric_cell, metric_title, tabular
from pyhighlights_core.runs.results import seed_statistics
from pyhighlights_core.wording import count, quoted


class Line(NamedTuple):
    name: str
    values: Values
    entry: Entry | None = None
    """None for a baseline."""
    baseline: str = ""

    @property
    def remarks(self) -> list[str]:
        return remarks(self.entry) if self.entry else []


def lines(section: Section, indented: bool = True) -> list[Line]:
    """Each run with its own baselines below it, which name it unless `indented`, then the baselines that all share."""
    if section.entries[0].yes_or_no:
        return _label_lines(section.entries)
    found, names = [], Counter(entry.manifest.name for entry in section.entries)
    for entry in section.entries:
        name = entry.manifest.name if names[entry.manifest.name] == 1 else entry.run.title
        found.append(Line(name, entry.values, entry))
        found += [
            Line(title(key) if indented else f"{name}, {title(key).lower()}", entry.baselines[key], baseline=key)
            for key in OWN_BASELINES
            if key in entry.baselines
        ]
    return found + [Line(f"Baseline: {title(name)}", values, baseline=name) for name, values in section.baselines]


def _label_lines(entries: Sequence[Entry]) -> list[Line]:
    runs = Counter(entry.yes_or_no["label"] for entry in entries)
    return [
        Line(label if runs[label] == 1 else f"{label} ({entry.run.title})", entry.values, entry)
        for entry in entries
        for label in [entry.yes_or_no["label"]]
    ]


def cell(line: Line, metric: str) -> str:
    return mean_and_std(metric, line.values.get(metric, []))


def remarks(entry: Entry) -> list[str]:
    """What a reader of the line must know before quoting it."""
    done, planned = len(entry.seeds), len(entry.manifest.seeds)
    chance, own = mean(entry.baselines.get(RANDOM_WORDS, {}), "highlight_f1"), entry.mean("highlight_f1")
    found = {
        f"{done} of {planned} seeds": done < planned,
        "its corpus leaks": entry.manifest.leak_warning,
        "leakage not checked": entry.manifest.leak_unknown,
        "scored here on the test texts alone": entry.joined,
        "has a warning": entry.has_warnings,
        "highlights no better than random": own is not None and chance is not None and own <= chance,
    }
    return [remark for remark, holds in found.items() if holds]


def best_run(group: Group) -> Entry:
    """The best run of the first section."""
    return group.sections[0].entries[0]


def whole_text_f1(entries: Sequence[Entry]) -> float | None:
    baselines = (entry.baselines["whole_text"] for entry in entries if "whole_text" in entry.baselines)
    return mean(next(baselines, {}), "f1")


def whole_text_sentence(entries: Sequence[Entry]) -> str:
    whole = whole_text_f1(entries)
    return "" if whole is None else f"A simple model that reads every word scores {whole:.3f}."


def seed_points(group: Group) -> pd.DataFrame:
    """Each seed's F1 and selection rate, for the runs that select words."""
    rows = [
        (line.name, section.title, *point)
        for section in group.sections
        for line in lines(section)
        if line.entry and line.entry.mean("selection_rate") and "f1" in line.values and not line.entry.yes_or_no
        for point in zip(line.entry.seeds, line.values["f1"], line.values["selection_rate"], strict=True)
    ]
    return pd.DataFrame(rows, columns=["name", "kind", "seed", "f1", "selection_rate"]).dropna()


def headline(group: Group) -> str:
    """About the first section alone, since runs that had gold highlights to learn from are in no fair race."""
    section, best = group.sections[0], best_run(group)
    if best.yes_or_no:
        return _labels_headline(section.entries)
    name, metric = quoted(best.manifest.name), next(iter(section.main_metrics), None)
    lone_evaluation = not best.manifest.corpus and len(section.entries) == 1
    if metric is None or not (metric == "f1" or lone_evaluation):
        return f"{count(len(group.entries), 'run')} on {quoted(best.manifest.corpus_name)}."
    score = number(metric, best.mean(metric))
    if metric != "f1":
        return f"{name} scores {score} ({title(metric)})."
    rivals = count(len(section.entries), "run") + (" of its kind" if len(group.sections) > 1 else "")
    rank = f"the highest F1 of {rivals}, {score}" if len(section.entries) > 1 else f"an F1 of {score}"
    rate = best.mean("selection_rate")
    if tied := sum(number(metric, entry.mean(metric)) == score for entry in section.entries) - 1:
        rank += f" (as {'does' if tied == 1 else 'do'} {count(tied, 'other')})"
    sentence = f"{name} has {rank}" + (f", and selects {rate:.0%} of the words." if rate else ".")
    return f"{sentence} {whole_text_sentence(group.entries)}".strip()


def _labels_headline(entries: Sequence[Entry]) -> str:
    """`entries` come best first. Of a label's several runs, the best counts."""
    scored = {entry.yes_or_no["label"]: entry.rank for entry in reversed(entries) if entry.mean("texts/yes")}
    if not scored:
        return f"{count(len(entries), 'yes-or-no run')}. No test text has any of their labels."
    best, worst = (
        f"{quoted(name)} ({scored[name]:.3f})" for pick in (max, min) for name in [pick(scored, key=scored.__getitem__)]
    )
    if len(scored) == 1:
        return f"It finds the label {quoted(next(iter(scored)))} with an F1 of {max(scored.values()):.3f}."
    average = sum(scored.values()) / len(scored)
    spread = f"It is highest for {best}, lowest for {worst}." if best != worst else "All score alike."
    return f"The mean F1 of {count(len(scored), 'label')} is {average:.3f}. {spread}"


def as_json(groups: Sequence[Group], metrics: Sequence[str] = ()) -> list[dict[str, Any]]:
    def scores(values: Values) -> dict[str, Any]:
        return {
            name: seed_statistics(values.get(name, [])) | {"values": values.get(name, [])} for name in metrics or values
        }

    return [
        _about(entry)
        | {
            "seeds": list(entry.seeds),
            "metrics": scores(entry.values if metrics else entry.scores),
            "baselines": {name: scores(values) for name, values in entry.baselines.items()},
            "cost": {name: seed_statistics(values) for name, values in entry.cost.items()},
        }
        | _caveats(entry)
        for entry in _entries(groups)
    ]


def as_frame(groups: Sequence[Group], metrics: Sequence[str] = ()) -> pd.DataFrame:
    """For CSV: a row for each run, and one for each of its baselines. What was not measured is an empty cell."""
    entries = _entries(groups)
    metrics = metrics or measured_metrics(entry.values for entry in entries)
    rows = []
    for entry in entries:
        caveats = {name: said if isinstance(said, str) else "; ".join(said) for name, said in _caveats(entry).items()}
        rows += [
            _about(entry)
            | {"baseline": baseline, "seeds": len(entry.seeds)}
            | {
                f"{name}_{part}": value
                for name in metrics
                for part, value in seed_statistics(values.get(name, [])).items()
            }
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
    manifest, scored = entry.manifest, entry.joined or entry
    return {
        "run": entry.run.id,
        "name": manifest.name,
        "kind": manifest.kind,
        "model": manifest.model,
        "supervised": entry.supervised,
        "corpus": scored.manifest.corpus,
        "corpus_name": scored.manifest.corpus_name,
        "split": scored.split,
    } | ({"label": entry.yes_or_no["label"]} if entry.yes_or_no else {})
