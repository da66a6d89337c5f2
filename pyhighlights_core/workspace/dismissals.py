"""The dismissals in a corpus's edit log."""

from collections import defaultdict

import numpy as np

from pyhighlights_core.audit.dismissals import Dismissals, dismissed_as, kept_as
from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.workspace.decisions import Decisions, Edit
from pyhighlights_core.workspace.edit_log import EditLog


def dismissals_in(decisions: Decisions) -> Dismissals:
    kept = defaultdict(list)
    for entry in decisions.winners("keep"):
        if entry.edit.after:
            kept[entry.edit.subject].append(entry.edit.row)
    findings = frozenset(entry.edit.subject for entry in decisions.winners("dismiss") if entry.edit.after)
    return Dismissals({subject: np.array(keys, np.int64) for subject, keys in kept.items()}, findings)


def dismiss_finding(log: EditLog, corpus: Corpus, finding: Finding, author: str, seen: int | None = None) -> int | None:
    """Keep each of its rows, or else dismiss it by name. Returns the action, or None if nothing was left to do."""
    known = dismissals_in(log.decisions())
    if finding.rows:
        subject, rows = kept_as(finding), finding.rows.numbers
        rows = rows[~known.are_kept(corpus, rows, subject)]
        named = zip(corpus.provenance.keys[rows].tolist(), corpus.provenance.table(rows)["id"].tolist(), strict=True)
        edits = [Edit(key, "keep", subject=subject, reason="dismissed", row_id=name) for key, name in named]
    else:
        keys = [key for key in dismissed_as(finding) if key not in known.findings]
        edits = [Edit(None, "dismiss", subject=key, reason=finding.sentence) for key in keys]
    return log.append(edits, author, "audit", seen) if edits else None
