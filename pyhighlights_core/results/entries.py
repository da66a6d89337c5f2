"""The results of many runs side by side. It reads two small files a run, so hundreds are listed at once."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import ValidationError

from pyhighlights_core.corpus.corpus import SPLITS
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.results import StoredSeedScores, seed_statistics
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import listing, quoted

Values = dict[str, list[float | None]]
"""Each metric's value for each seed."""

MAIN_METRICS = ("f1", "accuracy", "highlight_f1", "selection_rate", "sufficiency", "comprehensiveness")
RANDOM_WORDS, LINEAR_WORDS = "random_words", "linear_words"
# These keep as many words as the run does. Every other baseline is the same for all runs on a corpus.
OWN_BASELINES = (RANDOM_WORDS, LINEAR_WORDS)
_SCORED_WORDS = (*MAIN_METRICS[:3], "highlight_auprc", *MAIN_METRICS[3:])
# The settings by which a risk run draws its test rows.
_SAMPLING_SETTINGS = ("rows", "test_size", "val_size", "seed")


class _SectionInfo(NamedTuple):
    title: str
    metrics: tuple[str, ...] = MAIN_METRICS
    """The columns shown at first. With none, those at 10 results."""


# In the table's order: one for each kind of run, and one each for supervised and yes-or-no training.
_SECTIONS = {
    "training": _SectionInfo("Trained on labels alone"),
    "supervised": _SectionInfo("Trained on labels and gold highlights"),
    "yes-or-no": _SectionInfo("Label", ("f1/yes", "precision/yes", "recall/yes", "texts/yes", "baseline_f1/yes")),
    "explained": _SectionInfo("Your own models", _SCORED_WORDS),
    "imported": _SectionInfo("Predictions from elsewhere", _SCORED_WORDS),
    "zero-shot": _SectionInfo("Zero-shot"),
    "risk": _SectionInfo("Risk scores", ("ece", "brier", "roc_auc", "accuracy")),
    "retrieval": _SectionInfo("Retrieval", ()),
}


@dataclass(frozen=True, eq=False)
class Entry:
    """One run's scores, baselines and cost on one split."""

    run: Run
    seeds: tuple[int, ...]
    split: str
    scores: Values
    baselines: dict[str, Values]
    cost: Values
    has_warnings: bool
    joined: "Entry | None" = None
    """The trained run on whose test texts these scores are, if they are not on the run's own `split`."""

    @classmethod
    def of(cls, run: Run, split: str = "test") -> "Entry":
        """A run that has no test scores, as on a file without splits, gives its last split for "test"."""
        try:
            results = {seed: StoredSeedScores.model_validate(result) for seed, result in run.seed_results().items()}
        except ValidationError as error:
            raise InputError(
                f"{run.folder / 'results.json'} is damaged: its scores are not numbers.", code="damaged-file"
            ) from error
        seeds = results.values()
        scored = {name for seed in seeds for name in seed.metrics}
        held_out = next((name for name in reversed(SPLITS) if name in scored), min(scored, default="test"))
        split = held_out if split == "test" else split
        names = dict.fromkeys(name for seed in seeds for name in seed.baselines if split == held_out)
        return cls(
            run,
            tuple(results),
            split,
            by_metric([seed.metrics.get(split, {}) for seed in seeds]),
            {name: by_metric([seed.baselines.get(name, {}) for seed in seeds]) for name in names},
            by_metric([seed.cost for seed in seeds]),
            any(seed.warnings for seed in seeds),
        )

    @property
    def manifest(self) -> Manifest:
        return self.run.manifest

    @property
    def values(self) -> Values:
        """Everything that can be a column of the table."""
        # One table holds many labels, so each has its baseline in a column.
        simple = self.baselines.get("whole_text", {}).get("f1/yes") if self.yes_or_no else None
        return self.scores | ({"baseline_f1/yes": simple[:1]} if simple else {}) | self.cost

    @property
    def yes_or_no(self) -> dict[str, str]:
        """Its `label`, and the corpus with several labels a text that it is one `of`. Empty for any other run."""
        return dict(self.manifest.inputs.get("yes_or_no") or {})

    @property
    def rank(self) -> float:
        return self.mean("f1/yes" if self.yes_or_no else "f1") or 0

    @property
    def supervised(self) -> bool:
        return self.manifest.settings.get("supervised") is True

    @property
    def section(self) -> str:
        """Its key in the table's sections."""
        return "yes-or-no" if self.yes_or_no else "supervised" if self.supervised else self.manifest.kind

    @property
    def sample(self) -> int | None:
        """How many texts a zero-shot run drew, or an imported file covers, if it does not score all."""
        return self.manifest.settings.get("sample")

    @cached_property
    def corpus_key(self) -> str:
        """Equal for runs that were scored on the same rows. Without a stored corpus, the run's inputs tell."""
        manifest = self.manifest
        if self.joined:
            return self.joined.corpus_key
        if self.yes_or_no:
            return f"{self.yes_or_no['of']}:labels"
        if manifest.corpus:
            return ":".join(map(str, filter(None, [manifest.corpus, self.sample, manifest.settings.get("texts")])))
        inputs = {name: value for name, value in manifest.inputs.items() if name != "model"} or manifest.corpus_name
        data = [inputs, self.split, *map(manifest.settings.get, _SAMPLING_SETTINGS)]
        return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]

    def mean(self, metric: str) -> float | None:
        return mean(self.scores, metric)


@dataclass(frozen=True, eq=False)
class Section:
    """Runs of one kind on one corpus, by F1."""

    title: str
    entries: list[Entry]

    @cached_property
    def metrics(self) -> list[str]:
        return measured_metrics(entry.values if entry.yes_or_no else entry.scores for entry in self.entries)

    @cached_property
    def main_metrics(self) -> list[str]:
        """Few enough to read across."""
        if wanted := _SECTIONS[self.entries[0].section].metrics:
            return [metric for metric in wanted if metric in self.metrics]
        return [metric for metric in self.metrics if metric.endswith("@10")] or self.metrics[: len(MAIN_METRICS)]

    @cached_property
    def baselines(self) -> list[tuple[str, Values]]:
        """Those that do not depend on a run, each distinct one once."""
        distinct = {}
        for entry in self.entries:
            for name, values in entry.baselines.items():
                values = {metric: seeds[:1] if len(set(seeds)) == 1 else seeds for metric, seeds in values.items()}
                if name not in OWN_BASELINES and not entry.yes_or_no:
                    distinct[name, tuple(tuple(values.get(metric, ())) for metric in self.main_metrics)] = values
        return [(name, values) for (name, _), values in distinct.items()]


@dataclass(frozen=True, eq=False)
class Group:
    """The runs on one corpus, which alone may be compared with each other."""

    key: str
    entries: list[Entry]

    @property
    def title(self) -> str:
        first = self.entries[0]
        return f"{first.yes_or_no.get('corpus_name', first.manifest.corpus_name)} · {self.key[:6]}{self.scope}"

    @property
    def scope(self) -> str:
        first = self.entries[0]
        return " · label by label" if first.yes_or_no else f" · sample of {first.sample}" if first.sample else ""

    @cached_property
    def sections(self) -> list[Section]:
        kinds: dict[str, list[Entry]] = {kind: [] for kind in _SECTIONS}
        for entry in self.entries:
            kinds[entry.section].append(entry)
        return [
            Section(_SECTIONS[kind].title, sorted(entries, key=lambda entry: -entry.rank))
            for kind, entries in kinds.items()
            if entries
        ]


def read_entries(runs: Iterable[Run], split: str = "test") -> tuple[list[Entry], list[Run]]:
    """The runs that have results, and the rest: a damaged one hides no other."""
    entries, rest = [], []
    for run in runs:
        try:
            entry = Entry.of(run, split) if run.manifest else None
        except InputError:
            entry = None
        if entry and entry.seeds:
            entries.append(entry)
        else:
            rest.append(run)
    return entries, rest


def newest_by_name(entries: Iterable[Entry]) -> list[Entry]:
    """By the name that a run reports, not by its folder, and by when it began. The order is kept."""
    entries = list(entries)
    newest = {entry.manifest.name: entry for entry in sorted(entries, key=lambda entry: entry.manifest.created)}
    return [entry for entry in entries if newest[entry.manifest.name] is entry]


def by_corpus(entries: Iterable[Entry]) -> list[Group]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.corpus_key, []).append(entry)
    return [Group(key, members) for key, members in groups.items()]


def by_metric(seeds: Sequence[Mapping[str, Any]]) -> Values:
    names = dict.fromkeys(name for seed in seeds for name in seed)
    return {name: [seed.get(name) for seed in seeds] for name in names}


def mean(values: Values, metric: str) -> float | None:
    return seed_statistics(values.get(metric, []))["mean"]


def measured_metrics(lines: Iterable[Values]) -> list[str]:
    """The metrics that have a value somewhere."""
    return list(dict.fromkeys(name for line in lines for name, seeds in line.items() if set(seeds) - {None}))


def check_metrics(wanted: Sequence[str], entries: Sequence[Entry]) -> None:
    known = dict.fromkeys(name for entry in entries for name in entry.values)
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(
            f"No run has the metric {quoted(unknown[0])}. They have {listing(known, 30) or 'none'}.",
            code="unknown-metric",
        )
