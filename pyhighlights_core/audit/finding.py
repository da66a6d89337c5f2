"""What a check tells its reader."""

from dataclasses import dataclass
from typing import Literal

# problem: scores on this corpus cannot be trusted until it is mended.  warning: real, but may be harmless.
# note: something to look at.  passed: the check ran and found nothing.
Severity = Literal["problem", "warning", "note", "passed"]
SEVERITIES: tuple[Severity, ...] = ("problem", "warning", "note", "passed")


@dataclass(frozen=True)
class Finding:
    """Plain text throughout: a sentence may quote a user's words."""

    check: str
    """The check that speaks; also the `--fail-on` name, where it has one."""
    severity: Severity
    sentence: str
    advice: str = ""
    """Why it matters and what to do, in one sentence."""

    @property
    def is_fault(self) -> bool:
        return self.severity in ("problem", "warning")
