"""All checks of one corpus, and the verdict that they add up to."""

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from pyhighlights_core.audit.blind_spots import in_brief
from pyhighlights_core.audit.conflicts import Conflicts, check_conflicts
from pyhighlights_core.audit.cost import LeakCost, check_cost
from pyhighlights_core.audit.dismissals import Dismissals
from pyhighlights_core.audit.drift import Drift, check_drift
from pyhighlights_core.audit.finding import SEVERITIES, Finding
from pyhighlights_core.audit.groups import GroupLeakage, check_groups
from pyhighlights_core.audit.issues_table import issues_table
from pyhighlights_core.audit.label_errors import LabelErrors, check_label_errors
from pyhighlights_core.audit.labels.pred_probs import PredProbs
from pyhighlights_core.audit.leakage import Leakage, check_leakage
from pyhighlights_core.audit.near.check import NearDuplicates, NearSettings, check_near_duplicates
from pyhighlights_core.audit.overview import Overview, check_overview
from pyhighlights_core.audit.parallel import cores, side_by_side, start
from pyhighlights_core.audit.personal_data import PersonalData, check_personal_data
from pyhighlights_core.audit.shortcuts import Judgements, ShortcutResult, check_shortcuts
from pyhighlights_core.audit.sides import Sides, check_sides
from pyhighlights_core.cache import Cache
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.display import Displayed
from pyhighlights_core.io import read_corpus
from pyhighlights_core.io.frames import Frames
from pyhighlights_core.wording import count, listing, quoted

# In the order they start: the quick ones, so that a page has something to show at once, then the longest.
CHECKS = {
    "overview": "Counting texts and classes",
    "leakage": "Looking for copies",
    "conflicts": "Looking for conflicting labels",
    "groups": "Looking for shared groups",
    "personal_data": "Looking for personal data",
    "shortcuts": "Looking for shortcuts",
    "near": "Looking for near-duplicates",
    "label_errors": "Looking for doubtful labels",
    "sides": "Reading each side of a pair alone",
    "drift": "Comparing the splits",
    "cost": "Measuring what the leak costs",
}
_NEEDS = {"label_errors": ("near",), "cost": ("leakage", "near")}
# A check's memory grows with its rows. Those of a very large corpus take turns, and each spreads over the cores.
_ROWS_AT_ONCE = 1_000_000
# Each `--fail-on` name, and the checks whose findings can fail it.
GATES = {
    "leakage": ("leakage", "groups"),
    "near-duplicates": ("near-duplicates",),
    "conflicts": ("conflicts",),
    "shortcuts": ("shortcuts",),
    "labels": ("label-errors",),
    "drift": ("drift",),
}
DEFAULT_GATES = ("leakage", "near-duplicates", "conflicts", "shortcuts")
# The verdict is not "Yes" while one of these could not look.
MAIN_CHECKS = ("leakage", "groups", "near-duplicates", "conflicts", "label-errors", "shortcuts")
_REPAIRABLE_CHECKS = ("leakage", "groups", "near-duplicates", "repeats", "conflicts")


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Displayed):
    """A check that has not run yet is None. `audit_corpus` gives an audit with all of them."""

    corpus: Corpus
    near_settings: NearSettings = field(default_factory=NearSettings)
    marks: Judgements = field(default_factory=dict)
    """The user's judgements of predictive features. Changing them runs no check again."""
    overview: Overview | None = None
    leakage: Leakage | None = None
    conflicts: Conflicts | None = None
    groups: GroupLeakage | None = None
    shortcuts: ShortcutResult | None = None
    near: NearDuplicates | None = None
    drift: Drift | None = None
    label_errors: LabelErrors | None = None
    cost: LeakCost | None = None
    dismissed: Dismissals = field(default_factory=Dismissals, kw_only=True)
    """The rows and findings that the user decided are no fault. Changing them runs no check again."""
    personal_data: PersonalData | None = field(default=None, kw_only=True)
    sides: Sides | None = field(default=None, kw_only=True)
    encoder: str | None = field(default=None, kw_only=True)
    """The sentence encoder that helps to score the labels."""
    pred_probs: PredProbs | None = field(default=None, kw_only=True)
    """The user's own out-of-sample probabilities, which score the labels in place of our models."""
    vectors: Cache | None = field(default=None, kw_only=True)
    """Where the encoder's vectors are kept for the next audit."""

    @property
    def pending(self) -> list[str]:
        return [check for check in CHECKS if getattr(self, check) is None]

    def run_next_check(self) -> "Audit":
        """This audit with its next check done."""
        with side_by_side():
            return replace(self, **{self.pending[0]: self._run(self.pending[0])})

    def run_checks(self, is_stopped: Callable[[], bool] = lambda: False) -> Iterator["Audit"]:
        """This audit again as each check ends. They run side by side. Once `is_stopped`, no other one starts."""
        audit, running, failure = self, dict[Future[Any], str](), None
        most = min(cores(), _ROWS_AT_ONCE // (sum(self.corpus.sizes.values()) + 1)) or 1
        with side_by_side():
            while True:
                waiting = [check for check in audit.pending if check not in running.values()]
                ready = [check for check in waiting if not set(_NEEDS.get(check, ())) & set(audit.pending)]
                for check in [] if failure or is_stopped() else ready[: most - len(running)]:
                    running[start(audit._run, check)] = check
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    check = running.pop(future)
                    if error := future.exception():
                        failure = failure or error
                    else:
                        audit = replace(audit, **{check: future.result()})
                        yield audit
        if failure:
            raise failure

    def _run(self, check: str) -> Any:
        if check == "near":
            return check_near_duplicates(self.corpus, self.near_settings)
        if check == "label_errors":
            return check_label_errors(self.corpus, self.encoder, self.pred_probs, self.vectors)
        if check == "cost":
            assert self.leakage and self.near
            return check_cost(self.corpus, self.leakage, self.near)
        return _INDEPENDENT_CHECKS[check](self.corpus)

    def with_near_settings(self, settings: NearSettings) -> "Audit":
        return replace(self, near_settings=settings, near=None, cost=None)

    def with_encoder(self, name: str | None) -> "Audit":
        return self if name == self.encoder else replace(self, encoder=name, label_errors=None)

    @property
    def findings(self) -> list[Finding]:
        """The most severe first, and of those the most harmful."""
        first = ("leakage", "groups", "near", "cost", "conflicts", "label_errors")
        others = (check for check in CHECKS if check not in (*first, "overview", "shortcuts"))
        results = [getattr(self, check) for check in (*first, *others)]
        found = [finding for result in results if result for finding in result.findings()]
        found = [*self.as_decided(found), *self._shortcut_findings()]
        # Those that share their advice stay together, so that it is given once.
        kinds: dict[tuple[str, ...], list[Finding]] = {}
        for one in sorted(found, key=lambda one: (SEVERITIES.index(one.severity), -one.harm, one.check == "drift")):
            kinds.setdefault((one.severity, one.code, one.advice), []).append(one)
        return [one for together in kinds.values() for one in together]

    def _shortcut_findings(self) -> list[Finding]:
        if not self.shortcuts:
            return []
        found, unknown = self.as_decided(self.shortcuts.findings(self.marks)), self.shortcuts.unknown
        # An alarm is answer enough. Once it is dismissed, it matters again that the scan saw little else.
        is_answered = unknown in found or any(finding.is_fault for finding in found)
        return [*found, unknown] if unknown and not is_answered else found

    def as_decided(self, findings: Iterable[Finding]) -> list[Finding]:
        """One check's own findings, with the dismissals applied."""
        return [self.dismissed.applied_to(finding, self.corpus) for finding in findings]

    def rows(self) -> pd.DataFrame:
        """The issues table: one line for each row of the source that no step has removed, in the source's order.

        Its columns are `id`, `file`, `row`, `split`, `label`, `text`, `issues`, `twin`, `label_score` and
        `suggested_label`. For a corpus that was read from a DataFrame, it has that frame's index.
        """
        return issues_table(self)

    @property
    def verdict(self) -> str:
        """The findings in one sentence."""
        findings = self.findings
        severities = [finding.severity for finding in findings]
        faults = listing(count(n, kind) for kind in ("problem", "warning") if (n := severities.count(kind)))
        if self.pending:
            return f"So far: {faults or 'no fault found'}."
        unknown = {finding.check for finding in findings if finding.severity == "unknown"}
        blind = f"{count(len(unknown), 'check')} could not look" if unknown.intersection(MAIN_CHECKS) else ""
        if not faults:
            return f"Cannot tell: {blind}." if blind else "Yes, as far as these checks can tell."
        answer = "Not as it is" if "problem" in severities else "With care"
        return f"{answer}: {faults}; {blind}." if blind else f"{answer}: {faults}."

    @property
    def repairable(self) -> bool:
        found = (finding for finding in self.findings if finding.rows and not finding.dismissed)
        return any(finding.check in _REPAIRABLE_CHECKS for finding in found)

    @property
    def needs_repair(self) -> bool:
        return any(finding.check in _REPAIRABLE_CHECKS and finding.is_fault for finding in self.findings)

    def failed_gates(self, gates: Collection[str] = DEFAULT_GATES) -> list[str]:
        return gates_of((finding for finding in self.findings if finding.fails_gate), gates)

    def to_json(self) -> dict[str, Any]:
        """What `highlights audit --json` prints."""
        document: dict[str, Any] = {
            "corpus": {"name": self.corpus.name, "fingerprint": self.corpus.fingerprint},
            "notes": list(self.corpus.receipt.notes),
            "verdict": self.verdict,
            "findings": [finding.to_json() for finding in self.findings],
        }
        for check in CHECKS:
            if result := getattr(self, check):
                document |= result.to_json(self.marks) if check == "shortcuts" else result.to_json()
        return document

    def _summary(self) -> tuple[str, pd.DataFrame]:
        lines = [(one.heading, one.sentence) for one in in_brief(self.findings) if one.severity != "passed"]
        return f"Can {quoted(self.corpus.name)} be trusted? {self.verdict}", pd.DataFrame(
            lines, columns=["severity", "finding"]
        )


def gates_of(findings: Iterable[Finding], gates: Collection[str]) -> list[str]:
    """Those of `gates` that any of `findings` belongs to."""
    checks = {finding.check for finding in findings}
    return [gate for gate in gates if checks.intersection(GATES[gate])]


_INDEPENDENT_CHECKS: dict[str, Any] = {
    "overview": check_overview,
    "leakage": check_leakage,
    "conflicts": check_conflicts,
    "groups": check_groups,
    "personal_data": check_personal_data,
    "shortcuts": check_shortcuts,
    "sides": check_sides,
    "drift": check_drift,
}


def audit_corpus(
    corpus: Corpus | Frames,
    near: NearSettings | None = None,
    marks: Judgements | None = None,
    *,
    encoder: str | None = None,
    pred_probs: PredProbs | None = None,
) -> Audit:
    """Check a corpus for leakage, conflicting and doubtful labels, drift and shortcuts.

    Args:
        corpus: What to audit. It is not changed. A DataFrame, a Hugging Face dataset or a dict of either by split is
            read as `open_corpus` reads it.
        near: The settings of the search for near-duplicates. By default `NearSettings()`.
        marks: The user's judgements of predictive features: "evidence" or "artefact" by the feature's key, such as
            `{"words:sent via": "artefact"}`. They overrule the gold highlights.
        encoder: A sentence encoder, by name or folder, that helps to find wrong labels. By default none is loaded.
        pred_probs: Your own out-of-sample probabilities, one line a row and one column a class, to score the labels
            with. Where a text may have several labels, one column a label.

    Returns:
        The audit, to be read through `verdict`, `findings` and `to_json()`.

    Raises:
        InputError: If a sentence encoder cannot be loaded, there are too many texts for one, or `pred_probs` does not
            fit the corpus.
    """
    corpus = corpus if isinstance(corpus, Corpus) else read_corpus(corpus)
    audit = Audit(corpus, near or NearSettings(), marks or {}, encoder=encoder, pred_probs=pred_probs)
    *_, audit = audit.run_checks()
    return audit
