"""What a check tells its reader."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

# problem: scores on this corpus cannot be trusted until it is mended.  warning: real, but may be harmless.
# note: something to look at.  passed: the check ran and found nothing.
Severity = Literal["problem", "warning", "note", "passed"]
SEVERITIES: tuple[Severity, ...] = ("problem", "warning", "note", "passed")


class RowRef(NamedTuple):
    """One row of a corpus."""

    split: str
    sample_id: int


@dataclass(frozen=True)
class Finding:
    """Plain text throughout: a sentence may quote a user's words."""

    check: str
    """The check that found it; also the `--fail-on` name, where it has one."""
    severity: Severity
    sentence: str
    advice: str = ""
    """Why it matters and what to do, in one sentence."""
    code: str = field(kw_only=True)
    """Names the kind of finding, such as "exact-leak", whatever the wording."""
    rows: tuple[RowRef, ...] = field(default=(), kw_only=True)
    """The rows that it is about. Empty where the check does not list them."""

    @property
    def is_fault(self) -> bool:
        return self.severity in ("problem", "warning")

    def to_json(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in ("check", "severity", "sentence", "advice", "code")}
        return record | ({"rows": [row._asdict() for row in self.rows]} if self.rows else {})
