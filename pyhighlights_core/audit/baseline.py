"""An audit beside that of an earlier version: which faults are new, and which are gone."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit.audit import DEFAULT_GATES, Audit, gates_of
from pyhighlights_core.audit.finding import Finding, Rows
from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.issues import Issue, flagged_rows
from pyhighlights_core.audit.shortcuts import Judgements
from pyhighlights_core.audit.shortcuts.sentences import named_feature
from pyhighlights_core.audit.shortcuts.shortcut import Shortcut
from pyhighlights_core.corpus.matching import match_on
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.corpus.versions import are_related, cells_of, match_versions, since_phrase
from pyhighlights_core.wording import count, listing

# What makes a row's fault the same as before, beside its text.
_SAME: dict[Issue, list[str]] = {"conflict": ["label"], "group-leak": ["split", "group"]}
_NAMED = 3
# The estimate of wrong labels moves by less than this between samples of one source.
_MORE_WRONG_LABELS = 0.02


@dataclass(frozen=True, eq=False)
class Comparison:
    since: Mapping[str, int]
    """The numbers of rows "added", "removed" and "changed"."""
    new: list[Finding]
    """The later audit's faults, each cut down to the rows or features that were not at fault before."""
    gone: list[Finding]
    """The earlier audit's, each cut down to those that no longer are."""
    unknown: list[Finding] = field(default_factory=list)
    """Where the later audit could not look. No baseline excuses that, since a new fault would not show."""

    def failed_gates(self, gates: Collection[str] = DEFAULT_GATES) -> list[str]:
        return gates_of((finding for finding in (*self.new, *self.unknown) if finding.fails_gate), gates)

    def sentences(self) -> list[str]:
        return [f"Since the earlier version: {since_phrase(self.since)}.", *self.finding_sentences()]

    def finding_sentences(self) -> list[str]:
        nothing = f"No problem or warning is new{', where the checks could look' * bool(self.unknown)}."
        return [
            *([f"New: {finding.sentence}" for finding in self.new] or [nothing]),
            *(f"Gone, in the earlier version's terms: {finding.sentence}" for finding in self.gone),
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "since": dict(self.since),
            "new_findings": [finding.to_json() for finding in self.new],
            "gone_findings": [finding.to_json() for finding in self.gone],
        }


def compare_audits(earlier: Audit, later: Audit) -> Comparison:
    """Counts go by the two corpora as they are given. A fault is new if its row did not have it, in that wording."""
    before, after = cells_of(earlier.corpus), cells_of(later.corpus)
    match = match_versions(before, after)
    partners = np.full(len(after), ABSENT)
    partners[after.index] = np.append(before.index, ABSENT)[match.earlier]

    old_flags, new_flags = flagged_rows(earlier), flagged_rows(later)
    fresh: dict[Issue, np.ndarray] = {}
    mended: dict[Issue, np.ndarray] = {}
    for issue in old_flags.keys() | new_flags.keys():
        old, new = (flags[issue].rows if issue in flags else np.empty(0, np.int64) for flags in (old_flags, new_flags))
        found = _same_faults(issue, _described(earlier, before, old), _described(later, after, new), partners[new])
        fresh[issue], mended[issue] = new[found == ABSENT], np.delete(old, found[found != ABSENT])
    unknown = [finding for finding in later.findings if finding.severity == "unknown"]
    # A fault that could not be looked for is not gone.
    unseen = {finding.check for finding in unknown}
    gone = [finding for finding in _only_in(earlier, later, mended) if finding.check not in unseen]
    return Comparison(match.since, _only_in(later, earlier, fresh), gone, unknown)


def _described(audit: Audit, cells: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    group = audit.corpus.group
    groups = index_of(audit.corpus).column(group).iloc[rows].tolist() if group else [""] * len(rows)
    found = cells.loc[rows]
    return found.assign(text=list(map(normalize, found["text"].tolist())), group=list(map(normalize, groups)))


def _same_faults(issue: Issue, old: pd.DataFrame, new: pd.DataFrame, partners: np.ndarray) -> np.ndarray:
    """For each row of `new`, its position in `old`: itself, even if slightly reworded, or else an equal row."""
    same = _SAME.get(issue, ["split"])
    at = old.index.get_indexer(pd.Index(partners))
    itself = np.where(at == ABSENT, np.nan, at)
    if issue != "group-leak":
        known = np.flatnonzero(at != ABSENT)
        pairs = zip(old["text"].iloc[at[known]].tolist(), new["text"].iloc[known].tolist(), strict=True)
        # A copy may have gained or lost words. With other words in their place, it is a copy of something else.
        related = [a == b or (are_related(a, b) if issue == "near-leak" else are_related(a, b, 1)) for a, b in pairs]
        itself[known[~np.array(related, bool)]] = np.nan
    old, new = old.assign(itself=np.arange(len(old), dtype=float)), new.assign(itself=itself)
    return match_on(old, new, ["itself", *same], ["text", *same])


def _only_in(audit: Audit, other: Audit, rows: Mapping[Issue, np.ndarray]) -> list[Finding]:
    """The faults of `audit` that `other` lacks. `rows` are those that only `audit` flags."""
    known = {finding.key: finding for finding in other.findings if finding.is_fault or finding.dismissed}
    found = []
    for finding in (finding for finding in audit.findings if finding.fails_gate and finding.severity != "unknown"):
        if finding.check == "label-errors":
            # Its rows are a model's doubts, which change with any other row.
            if finding.key not in known or finding.harm >= known[finding.key].harm + _MORE_WRONG_LABELS:
                found.append(finding)
        elif finding.issue and finding.rows:
            numbers = finding.rows.numbers
            if len(own := numbers[np.isin(numbers, rows[finding.issue])]):
                found.append(_cut_to_rows(audit, finding, own))
        elif finding.code == "shortcut":
            if shortcuts := _shortcuts_only_in(audit, other, finding.about):
                found.append(_cut_to_shortcuts(finding, shortcuts))
        elif finding.key not in known:
            found.append(finding)
    return found


def _cut_to_rows(audit: Audit, finding: Finding, rows: np.ndarray) -> Finding:
    provenance = audit.corpus.provenance
    names = [provenance.name(*provenance.place(row)) for row in rows[:_NAMED]]
    named = listing([*names, f"{len(rows) - _NAMED:,} more"] if len(rows) > _NAMED else names)
    share = "" if len(rows) == len(finding.rows) else f"{len(rows):,} of "
    sentence = f'{share}the {count(len(finding.rows), "row")} behind "{finding.sentence.removesuffix(".")}": {named}.'
    return replace(
        finding,
        sentence=sentence if share else f"{finding.sentence} See {named}.",
        rows=Rows(index_of(audit.corpus), rows),
    )


def _shortcuts_only_in(audit: Audit, other: Audit, features: Collection[str]) -> list[Shortcut]:
    """Variants count, since with other rows another of a phrase's n-grams may lead."""
    known = {key for marks in (audit.marks, other.marks) for one in _alarms(other, marks) for key in _keys(one)}
    alarms = _alarms(audit, audit.marks)
    return [one for one in alarms if one.feature.key in features and known.isdisjoint(_keys(one))]


def _alarms(audit: Audit, marks: Judgements) -> list[Shortcut]:
    return audit.shortcuts.alarms(marks) if audit.shortcuts else []


def _keys(shortcut: Shortcut) -> list[str]:
    return [feature.key for feature in (shortcut.feature, *shortcut.variants)]


def _cut_to_shortcuts(finding: Finding, shortcuts: list[Shortcut]) -> Finding:
    if len(shortcuts) == len(finding.about):
        return finding
    named = listing((f"{named_feature(one.feature)} ({one.class_name})" for one in shortcuts), _NAMED)
    return replace(
        finding,
        sentence=f"{count(len(shortcuts), 'feature gives', 'features give')} the label away: {named}.",
        about=tuple(one.feature.key for one in shortcuts),
    )
