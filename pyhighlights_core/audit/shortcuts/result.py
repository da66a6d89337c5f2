"""What the scan found. Judgements are applied when it is read, so a new one needs no new scan."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import regex

from pyhighlights_core.audit.blind_spots import BlindSpot, in_labels
from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.audit.index import index_of, sides_of
from pyhighlights_core.audit.shortcuts import sentences
from pyhighlights_core.audit.shortcuts.judged import count_phrase
from pyhighlights_core.audit.shortcuts.sample import fold
from pyhighlights_core.audit.shortcuts.sample import in_class as has_label
from pyhighlights_core.audit.shortcuts.shortcut import ALPHA, Feature, Judgements, Shortcut
from pyhighlights_core.corpus.corpus import Corpus, labelled
from pyhighlights_core.corpus.parts import PART_BREAK
from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.figures.highlights import Span
from pyhighlights_core.wording import count, split_name

_LISTED = 50
_MAX_VARIANTS = 10
_EXCERPT = 400
# From this share of a perfect feature's G, chance hides all but the crudest shortcut.
_INCONCLUSIVE = 0.25


class Example(NamedTuple):
    """A text that has a feature, cut down to the part around it if it is long."""

    split: str
    sample_id: int
    class_name: str
    text: str
    spans: tuple[Span, ...]
    name: str
    """Its row's, such as "C-17 (row 595)"."""


def critical_value(maxima: Sequence[float] | np.ndarray) -> float:
    """The G that a feature must exceed to be significant."""
    return float(np.sort(maxima)[1 - ceil(round(ALPHA * (len(maxima) + 1), 9))]) if len(maxima) else 0.0


@dataclass(frozen=True, eq=False)
class ShortcutResult:
    corpus: Corpus = field(repr=False)
    rows: pd.Series = field(default_factory=pd.Series, repr=False)
    """The `sample_id` of each row that was read. The first level of the index names its split."""
    scanned: int = 0
    template_repeats: int = 0
    """Further rows, which only repeat a template and its label. They are counted, but not tested."""
    shortcuts: tuple[Shortcut, ...] = ()
    """Strongest first, then the side effects, then what chance explains."""
    features: int = 0
    null_maxima: tuple[float, ...] = field(default=(), repr=False)
    """The null distribution: the best G of any feature, for each permutation of the labels."""
    perfect_g: float = 0.0
    """The G of a feature that gives a class away entirely."""
    groups: int = 0
    is_cut_short: bool = False
    """Whether there were more phrases that might raise the alarm than the scan follows up."""
    _counted: dict[str, Shortcut | None] = field(default_factory=dict, init=False, repr=False)

    @property
    def split(self) -> str:
        return str(self.rows.index[0][0]) if len(self.rows) else "train"

    @property
    def critical_g(self) -> float:
        return critical_value(self.null_maxima)

    def with_judged(self, judgements: Judgements) -> list[Shortcut]:
        """`shortcuts`, then any other phrase that was judged an artefact and still predicts a class."""
        ranked = {feature.key for one in self.shortcuts for feature in (one.feature, *one.variants)}
        others = [key for key, judgement in judgements.items() if judgement == "artefact" and key not in ranked]
        for key in others:
            if key not in self._counted:
                self._counted[key] = count_phrase(self.corpus, self.rows, key, self.null_maxima)
        counted = filter(None, map(self._counted.get, others))
        return [*self.shortcuts, *(one for one in counted if one.standing(judgements) == "alarm")]

    def alarms(self, judgements: Judgements) -> list[Shortcut]:
        return [one for one in self.with_judged(judgements) if one.standing(judgements) == "alarm"]

    @property
    def unknown(self) -> Finding | None:
        """Why finding no shortcut would prove nothing, if that is so."""
        return _cannot_tell(self)

    def listed(self, judgements: Judgements, most: int = _LISTED) -> list[Shortcut]:
        """The `most` strongest, and after them any that raises the alarm or has a judgement."""
        return [
            shortcut
            for rank, shortcut in enumerate(self.with_judged(judgements))
            if rank < most or shortcut.standing(judgements) == "alarm" or shortcut.judgement(judgements)
        ]

    def findings(self, judgements: Judgements) -> list[Finding]:
        return _findings(self, judgements)

    def to_json(self, judgements: Judgements) -> dict[str, Any]:
        return {"shortcuts": [_record(shortcut, judgements) for shortcut in self.listed(judgements)]}

    def ranking(self, judgements: Judgements, most: int = _LISTED) -> pd.DataFrame:
        """`listed`, with the JSON's keys as columns, and each feature under its title."""
        listed = self.listed(judgements, most)
        return pd.DataFrame([_record(one, judgements) | {"feature": one.feature.title} for one in listed])

    def table(self, judgements: Judgements, most: int = _LISTED) -> pd.DataFrame:
        """`listed`, as a person reads it. Columns that this corpus cannot fill are left out."""
        shortcuts = self.listed(judgements, most)
        columns: dict[str, list[Any]] = {
            "Feature": [shortcut.feature.title for shortcut in shortcuts],
            "Class": [shortcut.class_name for shortcut in shortcuts],
            "Reading": [sentences.reading(shortcut, judgements) for shortcut in shortcuts],
            "Texts": [shortcut.table.support for shortcut in shortcuts],
            "Precision": [f"{shortcut.table.precision:.0%}" for shortcut in shortcuts],
            "Lift": [round(shortcut.table.lift, 1) for shortcut in shortcuts],
            "Strength": [round(shortcut.tested.strength, 2) for shortcut in shortcuts],
        }
        answers = {True: "yes", False: "no", None: "too few"}
        for split in shortcuts[0].held_out if shortcuts else ():
            columns[f"Holds on {split}"] = [answers[shortcut.holds_on(split)] for shortcut in shortcuts]
        if any(shortcut.gold for shortcut in shortcuts):
            columns["In highlights"] = [f"{shortcut.gold.share:.0%}" if shortcut.gold else "" for shortcut in shortcuts]
        return pd.DataFrame(columns)

    def examples(self, shortcut: Shortcut, most: int = 5, in_class: bool = True) -> list[Example]:
        """Texts that have the feature, from all over the corpus: those of its class, or else the exceptions."""
        holders = self.holders(shortcut, in_class)
        return self.marked(shortcut, holders.iloc[:: max(len(holders) // most, 1)].head(most))

    def holders(self, shortcut: Shortcut, in_class: bool = True) -> pd.DataFrame:
        """Each distinct text that has the feature, by its first row: those of its class, or else the exceptions."""
        index, holders = index_of(self.corpus), self.rows.iloc[shortcut.holders]
        holds = np.zeros(len(index.keys), bool)
        for split in index.names:
            rows = index.rows(split)
            holds[rows] = np.isin(index.sample_ids[rows], holders[holders.index.get_level_values(0) == split])
        return index.frame(np.flatnonzero(holds & (has_label(index.labels, shortcut.label, index.sets) == in_class)))

    def marked(self, shortcut: Shortcut, holders: pd.DataFrame) -> list[Example]:
        """Some lines of `holders`, with the feature's place in each."""
        index, examples = index_of(self.corpus), []
        for split, sample_id, label in holders[["split", "sample_id", "label"]].to_numpy().tolist():
            frame = self.corpus.splits[split]
            at = int(np.argmax(frame["sample_id"].to_numpy() == sample_id))
            whole = frame["text"].iat[at]
            text, spans = _excerpt(whole, _spans(shortcut.feature, whole, frame["tokens"].iat[at]))
            examples.append(Example(split, sample_id, label, text, spans, index.provenance.name(split, at)))
        return examples


def _findings(result: ShortcutResult, judgements: Judgements) -> list[Finding]:
    """One finding for each kind of alarm, then the notes. It passes unless something is said about the texts."""
    alarms: dict[str, list[Shortcut]] = {}
    for shortcut in result.alarms(judgements):
        alarms.setdefault("artefact" if shortcut.judgement(judgements) else shortcut.feature.kind, []).append(shortcut)
    found = [sentences.alarm_finding(kind, shortcuts, result.split) for kind, shortcuts in alarms.items()]
    found = found or list(filter(None, [result.unknown]))
    undecided = [each for each in result.shortcuts if each.standing(judgements) == "undecided"]
    found = found + sentences.wording_findings(undecided, result.split) or [_passed(result)]
    orders = [each for each in result.shortcuts if each.strong and each.standing(judgements) == "note"]
    return found + [sentences.order_finding(each, result.corpus, result.split) for each in orders]


def _cannot_tell(result: ShortcutResult) -> Finding | None:
    code, more = "shortcuts-inconclusive", "Add more texts that differ in wording."
    if not result.null_maxima:
        too_few = BlindSpot("too-few-texts", f"the scan needs more than {_texts(result)}", more)
        if len(result.rows) and labelled(result.corpus.splits[result.split])["label"].nunique() == 1:
            cause = f"the {split_name(result.split)} texts are all of one class"
            too_few = BlindSpot("one-class", cause, "Split the rows anew, so that every class is there.")
        code, blind_spot = "too-few-texts", in_labels(index_of(result.corpus)) or too_few
    elif result.critical_g >= _INCONCLUSIVE * result.perfect_g:
        groups = f" from {count(result.groups, 'group')}" if result.groups else ""
        advice = "Add more groups, or audit without the group column to see what predicts." if groups else more
        blind_spot = BlindSpot("no-power", f"on {_texts(result)}{groups}, even a strong one could be chance", advice)
    elif result.is_cut_short:
        cause = "more phrases predict a label than the scan can follow up"
        blind_spot = BlindSpot("cut-short", cause, "Audit a few of the classes at a time.")
    else:
        return None
    return blind_spot.finding(sentences.CHECK, "Shortcuts", code)


def _passed(result: ShortcutResult) -> Finding:
    scope = f"{count(result.features, 'feature')} tried on {_texts(result)}"
    if any(shortcut.significant and shortcut.feature.kind != "order" for shortcut in result.shortcuts):
        return Finding(
            sentences.CHECK,
            "passed",
            f"No shortcut: of {scope}, those that predict are evidence or weak.",
            code="no-shortcut",
        )
    return Finding(
        sentences.CHECK,
        "passed",
        f"No shortcut: of {scope}, nothing in the texts predicts better than chance would.",
        code="no-shortcut",
    )


def _texts(result: ShortcutResult) -> str:
    texts = count(result.scanned + result.template_repeats, f"distinct {split_name(result.split)} text")
    return (
        f"{texts} ({result.template_repeats:,} repeating a template and its label)"
        if result.template_repeats
        else texts
    )


def _record(shortcut: Shortcut, judgements: Judgements) -> dict[str, Any]:
    table, gold = shortcut.table, shortcut.gold
    return {
        "feature": shortcut.feature.name,
        **({"column": shortcut.feature.column} if shortcut.feature.column else {}),
        "label": shortcut.class_name,
        "support": table.support,
        "p_value": shortcut.p_value,
        "significant": shortcut.significant,
        "alarm": shortcut.standing(judgements) == "alarm",
        "standing": shortcut.standing(judgements),
        "kind": shortcut.feature.kind,
        "mark": shortcut.judgement(judgements),
        "precision": round(table.precision, 4),
        "lift": round(table.lift, 4),
        "strength": round(shortcut.tested.strength, 4),
        "g": round(shortcut.tested.g, 2),
        "holds": {split: shortcut.holds_on(split) for split in shortcut.held_out},
        "inside_highlights": round(gold.share, 4) if gold else None,
        "variants": [variant.name for variant in shortcut.variants[:_MAX_VARIANTS]],
    }


def _spans(feature: Feature, text: str, tokens: list[str]) -> list[tuple[int, int]]:
    """Where `feature` is in `text`, in order and without overlaps."""
    first, second = sides_of(text)
    left, right = {0: (0, len(first)), 1: (len(text) - len(second), len(text)), None: (0, len(text))}[feature.side]
    if feature.pattern:
        own = text[left:right].replace(PART_BREAK, "\0" * len(PART_BREAK))
        return [(left + one.start(), left + one.end()) for one in regex.finditer(f"(?:{feature.pattern})+", own)]
    if not feature.words:
        return []
    places = [place for place in offsets(tokens, text) if left <= place[0] < right]
    words, width = tuple(fold(text[start:end]) for start, end in places), len(feature.words)
    starts = {"first": [0], "last": [len(words) - 1], None: range(len(words))}[feature.edge]
    spans: list[tuple[int, int]] = []
    for start in starts:
        if words[start : start + width] == feature.words and (not spans or places[start][0] >= spans[-1][1]):
            spans.append((places[start][0], places[start + width - 1][1]))
    return [(start, end) for start, end in spans if PART_BREAK not in text[start:end]]


def _excerpt(text: str, spans: list[tuple[int, int]]) -> tuple[str, tuple[Span, ...]]:
    start = max(min(spans[0][0] - _EXCERPT // 2, len(text) - _EXCERPT), 0) if spans else 0
    end = start + _EXCERPT
    lead = "…" if start else ""
    shift = len(lead) - start
    shifted = tuple(Span(left + shift, min(right, end) + shift) for left, right in spans if left < end)
    return lead + text[start:end] + ("…" if end < len(text) else ""), shifted
