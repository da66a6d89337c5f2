"""What the edit log says of an audit's labels: which are decided, and how often a doubt was right."""

from dataclasses import replace

import numpy as np

from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.label_errors import LabelErrors
from pyhighlights_core.audit.labels.sharpening import LATEST, LabelDecisions
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.rows import CONFLICT
from pyhighlights_core.workspace.decisions import Decisions, RowDecisions

# Stored logs hold these as an edit's reason, and are read by them.
DOUBTED, ACCEPTED, SWAPPED = "doubtful label", "accepted the model's suggestion", "swapped classes"
FOR_MANY = "changed in many rows at once"
_UNREAD = (ACCEPTED, SWAPPED, CONFLICT, FOR_MANY)


def is_label_decided(row: RowDecisions) -> bool:
    """A kept conflict is a decision on its labels. A change to many rows at once says nothing of any one."""
    label, conflict = row.get(("label", "")), row.get(("keep", "conflict"))
    is_kept = conflict and conflict.winner and conflict.winner.edit.after
    return bool(is_kept or (label and any(entry.edit.reason not in (SWAPPED, FOR_MANY) for entry in label.standing)))


def with_label_decisions(audit: Audit, decisions: Decisions) -> Audit:
    """`audit` with no doubt about a label that was decided. No check runs again."""
    if not (audit.label_errors and decisions.entries):
        return audit
    errors = decided_errors(audit.corpus, audit.label_errors.before_decisions, decisions)
    return audit if errors is audit.label_errors else replace(audit, label_errors=errors)


def decided_errors(corpus: Corpus, errors: LabelErrors, decisions: Decisions) -> LabelErrors:
    about = {key: row.get(("label", "")) for key, row in decisions.rows.items() if is_label_decided(row)}
    rows = corpus.provenance.rows([key for key in about if key is not None]).tolist()
    present = {row: one for row, one in zip(rows, about.values(), strict=True) if row != ABSENT}
    read = {row: one for row, one in present.items() if one and one.winner and one.winner.edit.reason not in _UNREAD}
    answers: dict[int, tuple[int, bool]] = {}
    for row, decision in read.items():
        # An answer is one action, however many copies it names.
        if (entry := decision.winner) and entry.edit.reason == DOUBTED:
            doubted = next(one.edit.before for one in decision.entries if one.edit.reason == DOUBTED)
            answers[entry.action] = row, entry.edit.after != doubted
    asked, changed = np.array([answers[action] for action in sorted(answers)], np.int64).reshape(-1, 2).T
    numbers = (np.fromiter(one, np.int64) for one in (present, read))
    return errors.after(LabelDecisions(next(numbers), next(numbers), asked, changed.astype(bool)))


def progress_sentence(errors: LabelErrors) -> str:
    """For the worklist: what the answers so far say of the rest. `errors` is after the decisions."""
    changed = errors.decisions.changed
    if errors.decisions.is_exhausted:
        lead = f"Going on is hardly worth it: {changed[-LATEST:].sum()} of the last {LATEST} labels needed a change."
    else:
        lead = f"So far, {changed.sum():,} of {len(changed):,} needed a change." * bool(len(changed))
    return f"{lead} {errors.estimate_sentence}".strip()
