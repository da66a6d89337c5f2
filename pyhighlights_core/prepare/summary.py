"""What a step in a receipt did, in words and as a table."""

from collections import Counter

import pandas as pd

from pyhighlights_core.corpus.receipt import Step
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count, listing, split_name

_SHOWN_ROWS = 200
_COLUMNS = ["reason", "split", "sample_id", "text", "label", "kept_split", "kept_sample_id"]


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


def removed_rows(step: Step, most: int = _SHOWN_ROWS) -> pd.DataFrame:
    """The first rows that a step removed, taking some of each reason. Ids are those before the step."""
    seen: Counter[str] = Counter()
    turns = []
    for removal in step.removed:
        seen[removal.reason] += 1
        turns.append((seen[removal.reason], removal))
    chosen = [removal.model_dump() for _, removal in sorted(turns, key=lambda turn: turn[0])[:most]]
    frame = pd.DataFrame(chosen, columns=_COLUMNS).astype({"kept_sample_id": "Int64"})
    return frame.sort_values("reason", kind="stable", ignore_index=True).dropna(axis="columns", how="all")
