"""The list of changes that comes with the user's file."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pyhighlights_core.corpus.provenance import SourceTable
from pyhighlights_core.corpus.text import bracket_selected
from pyhighlights_core.io.write_back.difference import ROLES, Difference
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count

REMOVED = "(row removed)"
_NOT_COMPARABLE = "Scores before and after are not comparable."


class Change(NamedTuple):
    position: int
    role: str
    column: str
    before: str
    after: str


def changes_by_role(difference: Difference, roles: Sequence[str] = ROLES) -> list[Change]:
    """For where the corpus is not kept in cells."""

    def shown(role: str, position: int, is_new: bool) -> str:
        cell = difference.new if is_new else difference.old
        if role != "highlights" or cell(role, position) is None:
            return str(cell(role, position) or "")
        marked = [place for place, flag in enumerate(cell(role, position)) if flag]
        return bracket_selected(cell("text", position), cell("tokens", position), marked)

    return [
        Change(position, role, role, shown(role, position, False), shown(role, position, True))
        for role in roles
        for position in difference.positions[role]
    ]


def changes_table(changes: Sequence[Change], difference: Difference, source: SourceTable) -> pd.DataFrame:
    """In the source's order. Rows are numbered as they were before any was removed."""
    removed = [
        Change(position, "row", REMOVED, difference.old("text", position), "") for position in difference.removed
    ]
    listed = pd.DataFrame([*changes, *removed], columns=list(Change._fields))
    listed = listed.sort_values("position", kind="stable", ignore_index=True)
    positions = listed["position"].to_numpy("int64")
    places = source.rows[["file", "row"]].iloc[positions].reset_index(drop=True).astype({"file": "str"})
    held_out = (listed["role"] == "label") & listed["position"].isin(difference.held_out_labels)
    notes = held_out.map({True: f"A held-out label. {_NOT_COMPARABLE}", False: ""}).rename("note")
    columns = [source.ids(positions).rename("id"), places, listed[["column", "before", "after"]], notes]
    return pd.concat(columns, axis="columns")


def held_out_notes(difference: Difference) -> list[Note]:
    rows = len(difference.held_out_labels)
    text = f"The label changed in {count(rows, 'row')} of the validation or test split. {_NOT_COMPARABLE}"
    if not rows and difference.has_other_held_out_changes:
        text = f"Validation or test rows were reworded, moved or removed. {_NOT_COMPARABLE}"
    return [Note(text, code="held-out-changed", severity="warning")] * bool(
        rows or difference.has_other_held_out_changes
    )
