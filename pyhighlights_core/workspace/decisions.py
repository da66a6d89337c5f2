"""The entries of an edit log, and the decisions that they add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pyhighlights_core.once import cached_property
from pyhighlights_core.workspace.authors import reviewer_id

Field = Literal["label", "text", "split", "highlights", "removed", "keep", "phrase", "dismiss"]
Place = Literal["audit", "review", "label studio"]
CELLS: tuple[Field, ...] = ("label", "text", "split", "highlights")


class Edit(NamedTuple):
    """One decision of one person.

    | `field` | `row` | `subject` | `before`, `after` |
    |---|---|---|---|
    | label | a key | | a class name, or "" |
    | text, split | a key | | the text; train, val or test |
    | highlights | a key | | `{"text", "spans"}`: a text and one character span a word. None if nobody was asked |
    | removed | a key | | False, True |
    | keep | a key | the issue that does not apply, such as "leak" | False, True |
    | phrase | None | what is removed from every text | False, True |
    | dismiss | None | a finding that names no rows | False, True |
    """

    row: int | None
    field: Field
    after: Any = True
    before: Any = False
    subject: str = ""
    reason: str = ""
    row_id: str = ""
    """What the row was called then, since a later version may lack it."""
    details: Mapping[str, Any] | None = None
    """What else its place records. With "suggested", the highlights began as a model's."""


class Entry(NamedTuple):
    id: int
    action: int
    """The id of the first entry that was written with it."""
    time: float
    author: str
    place: Place
    seen: int
    """The last entry that its author had before them. It replaces those up to there, and clashes with later ones."""
    undoes: int | None
    edit: Edit

    def replaces(self, other: "Entry") -> bool:
        """Reviewers and annotators judge alone, so each replaces only their own."""
        # One that came late, in an archive, names those that were made after it.
        if self.id in (other.edit.details or {}).get("precedes", ()):
            return True
        if other.id in (self.edit.details or {}).get("precedes", ()):
            return False
        is_own = self.place != "audit" and reviewer_id(self.author) == reviewer_id(other.author)
        return other.id <= self.seen or (is_own and other.id < self.id)


class Decision(NamedTuple):
    """The state of one field of one row."""

    entries: Sequence[Entry]
    """All that are about it, oldest first, with those that were undone and their undoing."""
    standing: Sequence[Entry]
    """Those that are neither undone nor replaced."""
    winner: Entry | None
    """The last of those that more than half of `standing` agree with. Without one, the row stays as it is."""

    @property
    def is_clash(self) -> bool:
        return bool(self.standing) and self.winner is None


RowDecisions = Mapping[tuple[Field, str], Decision]
"""By field and subject."""


@dataclass(frozen=True, eq=False)
class Decisions:
    """An edit log at one moment."""

    entries: Sequence[Entry] = ()
    rows: Mapping[int | None, RowDecisions] = field(default_factory=dict)
    """By key. Under None are the decisions about the whole corpus."""

    @property
    def seen(self) -> int:
        """The id of the last entry. Keep it with what is shown, and give it back to `EditLog.append`."""
        return self.entries[-1].id if self.entries else 0

    def followed_by(self, entries: Sequence[Entry]) -> "Decisions":
        """Only the rows that `entries` name are worked out again."""
        touched: dict[int | None, list[Entry]] = defaultdict(list)
        for entry in entries:
            touched[entry.edit.row].append(entry)
        rows = dict(self.rows)
        for row, new in touched.items():
            earlier = [entry for decision in rows.get(row, {}).values() for entry in decision.entries]
            rows[row] = _decide_row([*sorted(earlier, key=lambda entry: entry.id), *new])
        return Decisions([*self.entries, *entries], rows)

    def winner(self, row: int | None, field: Field, subject: str = "") -> Entry | None:
        decision = self.rows.get(row, {}).get((field, subject))
        return decision.winner if decision else None

    def value(self, row: int | None, field: Field, otherwise: Any = None, subject: str = "") -> Any:
        winner = self.winner(row, field, subject)
        return winner.edit.after if winner else otherwise

    def winners(self, field: Field) -> Iterator[Entry]:
        for decided in self.rows.values():
            yield from (one.winner for (name, _), one in decided.items() if name == field and one.winner)

    @cached_property
    def phrases(self) -> list[Entry]:
        """The rules that remove a phrase, oldest first."""
        decided = self.rows.get(None, {}).items()
        rules = [one.winner for (name, _), one in decided if name == "phrase" and one.winner and one.winner.edit.after]
        return sorted(rules, key=lambda entry: entry.id)

    @cached_property
    def clashes(self) -> list[int]:
        """The keys of the rows on which people disagree."""
        return [
            row
            for row, decided in self.rows.items()
            if row is not None and any(one.is_clash for one in decided.values())
        ]

    @cached_property
    def undone(self) -> set[int]:
        return _undone(self.entries)


def _undone(entries: Sequence[Entry]) -> set[int]:
    """Newest first, since an undoing can be undone."""
    undone: set[int] = set()
    for entry in reversed(entries):
        if entry.undoes and entry.id not in undone:
            undone.add(entry.undoes)
    return undone


def _decide_row(entries: Sequence[Entry]) -> RowDecisions:
    undone, by_field = _undone(entries), defaultdict(list)
    for entry in entries:
        by_field[entry.edit.field, entry.edit.subject].append(entry)
    decided = {}
    for key, about in by_field.items():
        live = [entry for entry in about if not entry.undoes and entry.id not in undone]
        standing = [entry for entry in live if not any(later.replaces(entry) for later in live)]
        decided[key] = Decision(about, standing, _majority(standing))
    removal = decided.get(("removed", ""))
    if removal and (winner := removal.winner) and winner.edit.after:
        # One person removed a row while another, not knowing, worked on it or kept it.
        unaware = [
            entry
            for decision in decided.values()
            for entry in decision.standing
            if entry.edit.field != "removed"
            and entry.place == "audit"
            and entry.action != winner.action
            and entry.id > winner.seen
            and winner.id > entry.seen
        ]
        if unaware:
            decided["removed", ""] = Decision(removal.entries, [*removal.standing, *unaware], None)
    return decided


def _majority(standing: Sequence[Entry]) -> Entry | None:
    if len(standing) == 1:
        return standing[0]
    votes = Counter(repr(entry.edit.after) for entry in standing)
    # Votes that never saw a ruling do not outvote it.
    rulings = {
        repr(one.edit.after) for one in standing if one.place == "audit" or "settles" in (one.edit.details or {})
    }
    ahead = (entry for entry in reversed(standing) if 2 * votes[repr(entry.edit.after)] > len(standing))
    return next((entry for entry in ahead if rulings <= {repr(entry.edit.after)}), None)
