"""Findings and flagged rows that a person has decided are no fault."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from pyhighlights_core.audit.finding import Finding, Severity
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.wording import count


class Inconclusive(Finding):
    """A warning by a check that could rule nothing out. Dismissing it ends the alarm, and leaves "cannot tell"."""


@dataclass(frozen=True, eq=False)
class Dismissals:
    kept: Mapping[str, np.ndarray] = field(default_factory=dict)
    """By `kept_as`, the permanent keys of the rows that were kept."""
    findings: frozenset[str] = frozenset()
    """The `dismissed_as` of findings that have no rows."""

    def are_kept(self, corpus: Corpus, rows: np.ndarray, subject: str) -> np.ndarray:
        if subject not in self.kept:
            return np.zeros(len(rows), bool)
        return np.asarray(pd.Index(corpus.provenance.keys[rows]).isin(self.kept[subject]))

    def applied_to(self, finding: Finding, corpus: Corpus) -> Finding:
        # What nobody has looked at cannot be declared harmless.
        if finding.severity in ("passed", "unknown"):
            return finding
        if not finding.rows:
            is_dismissed = self.findings.issuperset(dismissed_as(finding))
            return _dismissed(finding, "Dismissed.") if is_dismissed else finding
        kept, rows = int(self.are_kept(corpus, finding.rows.numbers, kept_as(finding)).sum()), len(finding.rows)
        if kept == rows:
            return _dismissed(finding, f"Dismissed: {'its row was' if rows == 1 else 'its rows were'} kept on purpose.")
        remark = f"Of the {count(rows, 'row')} involved, {count(kept, 'was', 'were')} kept on purpose."
        return replace(finding, sentence=f"{finding.sentence} {remark}") if kept else finding


def kept_as(finding: Finding) -> str:
    """What a row of `finding` is kept in spite of."""
    return finding.issue or finding.code


def dismissed_as(finding: Finding) -> list[str]:
    """One key for each class or feature that it names, so that a new one revives it, and one fewer does not."""
    return [replace(finding, about=(one,)).key for one in finding.about] or [finding.key]


def _dismissed(finding: Finding, remark: str) -> Finding:
    severity: Severity = "unknown" if isinstance(finding, Inconclusive) else "note"
    return replace(finding, severity=severity, sentence=f"{finding.sentence} {remark}", advice="", dismissed=True)
