"""What a check tells its reader."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.issues import Issue

# problem: scores on this corpus cannot be trusted until it is mended.  warning: real, but may be harmless.
# unknown: the check could not look.  note: something to look at.  passed: the check looked and found nothing.
Severity = Literal["problem", "warning", "unknown", "note", "passed"]
SEVERITIES: tuple[Severity, ...] = ("problem", "warning", "unknown", "note", "passed")
_ROWS_IN_JSON = 10


class RowRef(NamedTuple):
    """One row of a corpus."""

    split: str
    sample_id: int


class Rows(Sequence[RowRef]):
    """Some rows of a corpus. A `RowRef` is made only when it is asked for."""

    def __init__(self, index: RowIndex, numbers: np.ndarray) -> None:
        self._index = index
        self.numbers = numbers
        """Counting the splits end to end."""

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, at: int) -> RowRef: ...
    @overload
    def __getitem__(self, at: slice) -> "Rows": ...
    def __getitem__(self, at: int | slice) -> "RowRef | Rows":
        index = self._index
        if isinstance(at, slice):
            return Rows(index, self.numbers[at])
        row = self.numbers[at]
        return RowRef(index.names[index.split[row]], int(index.sample_ids[row]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and np.array_equal(self.numbers, other.numbers)

    def __hash__(self) -> int:
        return len(self)

    def __repr__(self) -> str:
        return f"Rows({len(self):,})"

    def to_json(self) -> list[dict[str, Any]]:
        places = self._index.provenance.table(self.numbers).to_dict("records")
        return [ref._asdict() | {str(k): v for k, v in place.items()} for ref, place in zip(self, places, strict=True)]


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
    rows: Rows | tuple[()] = field(default=(), kw_only=True)
    """The rows that it is about: those that its sentence counts, then their twins."""
    issue: Issue | None = field(default=None, kw_only=True)
    """What the issues table calls its rows, if it lists them."""
    about: tuple[str, ...] = field(default=(), kw_only=True)
    """What tells it from others of its code, in any version of the corpus: splits, classes or features."""
    dismissed: bool = field(default=False, kw_only=True)
    """Whether a person decided that it is no fault. It is then a note."""
    harm: float = field(default=0.0, kw_only=True)
    """Roughly the share of the corpus, or of a score, that the fault spoils. Findings of one severity sort by it."""
    strict: bool = field(default=False, kw_only=True)
    """Whether it fails its check's gate even when it is no problem or warning."""

    @property
    def key(self) -> str:
        """Names it whatever its counts and its wording."""
        return ":".join([self.code, *sorted(self.about)])

    @property
    def is_fault(self) -> bool:
        return self.severity in ("problem", "warning")

    @property
    def fails_gate(self) -> bool:
        return (self.is_fault or self.strict) and not self.dismissed

    @property
    def heading(self) -> str:
        """The severity as a reader is shown it."""
        return "cannot tell" if self.severity == "unknown" else self.severity

    def to_json(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in ("check", "severity", "sentence", "advice", "code")}
        if self.issue:
            record["issue"] = self.issue
        if self.rows:
            record |= {"row_count": len(self.rows), "rows": self.rows[:_ROWS_IN_JSON].to_json()}
        return record | ({"dismissed": True} if self.dismissed else {})
