"""The edit log as its user reads it: who, when, which row, before, after and why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd
from rapidfuzz.distance import Prefix

from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.wording import count, listing, quoted, split_name
from pyhighlights_core.workspace.decisions import Decisions, Edit, Entry, Field

COLUMNS = ["action", "when", "who", "where", "id", "file", "row", "change", "before", "after", "why", "undone"]
_LONGEST, _MOST_NAMED = 400, 2
_CHANGES = {
    "label": "Relabelled",
    "text": "Reworded",
    "split": "Moved",
    "highlights": "Set the highlights of",
    "keep": "Kept",
    "phrase": "Removed the phrase",
    "dismiss": "Dismissed",
}


class Action(NamedTuple):
    """The entries that one press wrote."""

    entries: Sequence[Entry]

    @property
    def id(self) -> int:
        return self.entries[0].action

    @property
    def is_undoing(self) -> bool:
        return self.entries[0].undoes is not None


def actions(decisions: Decisions) -> Iterator[Action]:
    """Newest first."""
    for _, entries in groupby(reversed(decisions.entries), lambda entry: entry.action):
        yield Action(list(entries)[::-1])


def undoings(decisions: Decisions, entries: Sequence[Entry]) -> list[int]:
    """The ids of the entries that have taken `entries` back. Undoing them is a redo."""
    wanted = {entry.id for entry in entries}
    return [one.id for one in decisions.entries if one.undoes in wanted and one.id not in decisions.undone]


def summary(draft: Draft, entries: Sequence[Entry]) -> str:
    """Of one action's entries, such as 'Removed C-17 (row 595); kept C-3 (row 8).'"""
    lead, edits = _as_first_made(draft.decisions, entries)
    changes: dict[str, dict[object, Edit]] = {}
    # Keeping a doubted label also confirms it, which says the same.
    labelled = {edit.row for edit in edits if edit.field == "label"}
    for edit in (one for one in edits if (one.field, one.subject) != ("keep", "label") or one.row not in labelled):
        changes.setdefault(_change(edit), {})[edit.subject if edit.row is None else edit.row] = edit
    parts = []
    for change, by_row in sorted(changes.items(), key=lambda pair: pair[0].startswith(("Kept", "Confirmed"))):
        first, values = next(iter(by_row.values())), Counter(repr(edit.after) for edit in by_row.values())
        is_few = len(by_row) <= _MOST_NAMED
        target = listing(row_name(draft, one) for one in by_row.values()) if is_few else count(len(by_row), "row")
        if first.field == "phrase":
            target = quoted(first.subject)
        elif first.field == "dismiss":
            target = quoted(first.reason, 120) if first.reason else "a finding"
        elif len(values) == 1 and first.field == "split":
            target += f" to {split_name(first.after)}"
        elif len(values) == 1 and first.field == "label" and first.after:
            target += f" as {quoted(first.after)}"
        parts.append(f"{change[0].lower()}{change[1:]} {target}")
    text = lead + "; ".join(parts)
    return f"{text[0].upper()}{text[1:]}."


def row_name(draft: Draft, edit: Edit) -> str:
    """As this version calls it, or else as it was called then."""
    source = draft.base.provenance.source
    position = ABSENT if edit.row is None else int(source.positions([edit.row])[0])
    return (edit.row_id or "a row of another version") if position == ABSENT else source.name(position)


def author_name(entry: Entry) -> str:
    return entry.author or "No name"


def when(entry: Entry) -> str:
    """In the server's time zone, which is named since its user's may be another."""
    return datetime.fromtimestamp(entry.time).astimezone().strftime("%Y-%m-%d %H:%M %Z")


def statement(entry: Entry) -> str:
    """What its author wants of the row, in full."""
    edit, value = entry.edit, cell(entry.edit.field, entry.edit.after)
    if edit.field in ("removed", "keep"):
        return "remove it" if edit.field == "removed" and edit.after else "keep it"
    return f"{edit.field} {quoted(value, _LONGEST)}"


def detail(draft: Draft, entry: Entry) -> str:
    """The row, before, after and why, on one line."""
    edit = entry.edit
    before, after = from_difference(*_before_and_after(edit))
    if edit.row is None:
        return "In every text, also of later versions." if edit.field == "phrase" else "In later versions too."
    if edit.field in ("removed", "keep"):
        row = int(draft.base.provenance.rows([edit.row])[0])
        change = _change(edit).lower() + ("" if row == ABSENT else f" {quoted(draft.state(row).text, _LONGEST // 4)}")
    elif before == after:
        change = f"{edit.field} stays {quoted(after, _LONGEST)}"
    else:
        change = f"{edit.field} from {quoted(before, _LONGEST)} to {quoted(after, _LONGEST)}"
    why = edit.subject if edit.field == "keep" and not edit.reason else edit.reason
    return f"{row_name(draft, edit)}: {change}." + f" Why: {why}." * bool(why)


def search(draft: Draft, query: str) -> list[tuple[Action, Sequence[Entry]]]:
    """The actions, newest first, each with its entries that hold `query` in their line of `history_table`."""
    if not query.strip() or not draft.decisions.entries:
        return [(action, action.entries) for action in actions(draft.decisions)]
    table = history_table(draft).drop(columns=["action", "when", "file"])
    holds = [cells.astype("str").str.contains(query.strip(), case=False, regex=False) for _, cells in table.items()]
    wanted = set(table.index[pd.concat(holds, axis="columns").any(axis="columns")])
    found = ((action, [one for one in action.entries if one.id in wanted]) for action in actions(draft.decisions))
    return [(action, entries) for action, entries in found if entries]


def cell(field: Field, value: Any) -> str:
    """A value of the log, in words."""
    if field == "highlights":
        return " ".join(value["text"][start:end] for start, end in value["spans"]) if value else ""
    if field == "removed":
        return "removed" if value else "in the corpus"
    if isinstance(value, bool):
        return ""
    return split_name(value) if field == "split" else str(value or "")


def history_table(draft: Draft) -> pd.DataFrame:
    """One line an entry, in the order of `actions`. The index holds the entries' ids."""
    decisions, source = draft.decisions, draft.base.provenance.source
    entries = [entry for action in actions(decisions) for entry in action.entries]
    undone_by = {entry.id: entry.undoes for entry in entries}
    lines = [
        (
            entry.action,
            datetime.fromtimestamp(entry.time, UTC).strftime("%Y-%m-%d %H:%M:%S UTC"),
            entry.author,
            entry.place,
            entry.edit.row_id,
            "",
            "",
            ("Redo" if _depth(entry, undone_by) % 2 == 0 else "Undo") if entry.undoes else _change(entry.edit),
            *_before_and_after(entry.edit),
            entry.edit.reason,
            "yes" * (entry.id in decisions.undone),
        )
        for entry in entries
    ]
    table = pd.DataFrame(lines, pd.Index([entry.id for entry in entries]), COLUMNS)
    positions = source.positions([ABSENT if entry.edit.row is None else entry.edit.row for entry in entries])
    found = positions != ABSENT
    table.loc[found, "id"] = source.ids(positions[found]).to_numpy()
    for column in ("file", "row"):
        table.loc[found, column] = source.rows[column].iloc[positions[found]].astype("str").to_numpy()
    return table


def _change(edit: Edit) -> str:
    if edit.field == "removed":
        return "Removed" if edit.after else "Put back" if edit.before else "Kept"
    if edit.field == "label" and edit.after == edit.before:
        return "Confirmed"
    return "Unlabelled" if edit.field == "label" and not edit.after else _CHANGES[edit.field]


def _before_and_after(edit: Edit) -> tuple[str, str]:
    if edit.field == "phrase":
        return (edit.subject, "") if edit.after else ("", edit.subject)
    return cell(edit.field, edit.before), cell(edit.field, edit.after)


def from_difference(before: str, after: str, lead: int = _LONGEST // 4) -> tuple[str, str]:
    """Long texts with only `lead` characters of their common start, which could fill the line."""
    start = Prefix.similarity(before, after) - lead
    return (f"…{before[start:]}", f"…{after[start:]}") if start > 0 else (before, after)


def _depth(entry: Entry, undoes: dict[int, int | None]) -> int:
    depth, at = 0, entry.undoes
    while at:
        depth, at = depth + 1, undoes.get(at)
    return depth


def _as_first_made(decisions: Decisions, entries: Sequence[Entry]) -> tuple[str, list[Edit]]:
    """An undoing is told by what it takes back."""
    if not entries[0].undoes:
        return "", [entry.edit for entry in entries]
    if _depth(entries[0], {entry.id: entry.undoes for entry in decisions.entries}) % 2 == 0:
        return "Redone: ", [entry.edit for entry in entries]
    return "Undone: ", [one.edit._replace(after=one.edit.before, before=one.edit.after) for one in entries]
