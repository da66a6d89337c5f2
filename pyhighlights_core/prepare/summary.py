"""What a step in a receipt did, in words and as a table."""

from collections import Counter

import pandas as pd

from pyhighlights_core.corpus.receipt import Step
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count, listing, split_name

_COLUMNS = [
    "reason",
    "split",
    "sample_id",
    "text",
    "label",
    "id",
    "file",
    "row",
    "kept_id",
    "kept_split",
    "kept_sample_id",
]


def removal_sentence(step: Step) -> str:
    """How many rows went from where, and why."""
    if not step.removed:
        return "No row was removed."
    splits = Counter(removal.split for removal in step.removed)
    reasons = Counter(removal.reason for removal in step.removed).most_common()
    where = listing(
        f"{splits[name]:,} of {count(rows, f'{split_name(name)} row')}"
        for name, rows in step.rows_before.items()
        if splits[name]
    )
    why = ", ".join(f"{reason}: {rows:,}" for reason, rows in reasons) if len(reasons) > 1 else reasons[0][0]
    return f"Removed {where} ({why})."


def sentences(step: Step) -> list[Note]:
    """What was removed, then the step's own notes."""
    removed = Note(removal_sentence(step), code="rows-removed")
    return [removed, *step.notes] if step.removed or not step.notes else list(step.notes)


def removed_rows(step: Step) -> pd.DataFrame:
    """The rows that a step removed, by reason. A `sample_id` is that before the step."""
    frame = pd.DataFrame({name: [getattr(removal, name) for removal in step.removed] for name in _COLUMNS})
    frame = frame.astype({"row": "Int64", "kept_sample_id": "Int64"})
    return frame.sort_values("reason", kind="stable", ignore_index=True).dropna(axis="columns", how="all")
