"""What a step in a receipt did, in words and as a table."""

from collections import Counter

import pandas as pd

from pyhighlights_core.corpus.receipt import Step
from pyhighlights_core.wording import count, listing, split_name


def sentences(step: Step) -> list[str]:
    """How many rows went from where and why, then the step's own notes."""
    if not step.removed:
        return list(step.notes) or ["No row was removed."]
    splits = Counter(removal.split for removal in step.removed)
    reasons = Counter(removal.reason for removal in step.removed).most_common()
    where = listing(
        f"{splits[name]:,} of {count(rows, f'{split_name(name)} row')}"
        for name, rows in step.rows_before.items()
        if splits[name]
    )
    why = ", ".join(f"{reason}: {rows:,}" for reason, rows in reasons) if len(reasons) > 1 else reasons[0][0]
    emptied = [f"No {split_name(name)} split is left." for name in splits if not step.rows_after.get(name)]
    return [f"Removed {where} ({why}).", *emptied, *step.notes]


def removed_rows(step: Step) -> pd.DataFrame:
    """One row per removal. Ids are those before the step."""
    table = pd.DataFrame(
        [
            (
                split_name(row.split),
                row.sample_id,
                row.reason,
                row.text,
                row.kept_split and f"{split_name(row.kept_split)}, id {row.kept_sample_id}",
            )
            for row in step.removed
        ],
        columns=["Split", "Id", "Reason", "Text", "Copy that stays"],
    )
    return table.dropna(axis="columns", how="all").fillna("")
