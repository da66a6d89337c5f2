"""The results table as people read it: its lines, its numbers and its headline."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from pyhighlights_core.analysis.table import OWN_BASELINE, Entry, Group, Section, Values, mean
from pyhighlights_core.analysis.terms import mean_and_std, number, title
from pyhighlights_core.wording import count, quoted


class Line(NamedTuple):
    name: str
    values: Values
    entry: Entry | None = None
    """None for a baseline."""

    @property
    def remarks(self) -> list[str]:
        return remarks(self.entry) if self.entry else []


def lines(section: Section, indented: bool = True) -> list[Line]:
    """Each run with its own baseline below it, which names it unless `indented`, then the baselines that all share."""
    found, names = [], Counter(entry.manifest.name for entry in section.entries)
    for entry in section.entries:
        name = entry.manifest.name if names[entry.manifest.name] == 1 else entry.run.title
        found.append(Line(name, entry.values, entry))
        if OWN_BASELINE in entry.baselines:
            found.append(
                Line(title(OWN_BASELINE) if indented else f"{name}, random words", entry.baselines[OWN_BASELINE])
            )
    return found + [Line(f"Baseline: {title(name)}", values) for name, values in section.baselines]


def cell(line: Line, metric: str) -> str:
    return mean_and_std(metric, line.values.get(metric, []))


def remarks(entry: Entry) -> list[str]:
    """What a reader of the line must know before quoting it."""
    done, planned = len(entry.seeds), len(entry.manifest.seeds)
    chance, own = mean(entry.baselines.get(OWN_BASELINE, {}), "highlight_f1"), entry.mean("highlight_f1")
    found = {
        f"{done} of {planned} seeds": done < planned,
        "its corpus leaks": entry.manifest.leak_warning,
        "has a warning": entry.has_warnings,
        "highlights no better than random": own is not None and chance is not None and own <= chance,
    }
    return [remark for remark, holds in found.items() if holds]


def leader(group: Group) -> Entry:
    """The best run of the first section."""
    return group.sections[0].entries[0]


def whole_text_f1(group: Group) -> float | None:
    baselines = (entry.baselines["whole_text"] for entry in group.entries if "whole_text" in entry.baselines)
    return mean(next(baselines, {}), "f1")


def seed_points(group: Group) -> pd.DataFrame:
    """Each seed's F1 and selection rate, for the runs that select words."""
    rows = [
        (line.name, section.title, *point)
        for section in group.sections
        for line in lines(section)
        if line.entry and line.entry.mean("selection_rate") and "f1" in line.values
        for point in zip(line.entry.seeds, line.values["f1"], line.values["selection_rate"], strict=True)
    ]
    return pd.DataFrame(rows, columns=["name", "kind", "seed", "f1", "selection_rate"]).dropna()


def headline(group: Group) -> str:
    """About the first section alone, since runs that had gold highlights to learn from are in no fair race."""
    section, best = group.sections[0], leader(group)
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
    whole = whole_text_f1(group)
    return sentence if whole is None else f"{sentence} A simple model that reads every word scores {whole:.3f}."
