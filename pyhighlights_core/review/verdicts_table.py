"""Verdicts and corrections beside their texts, as a person reads them."""

from collections.abc import Sequence

import pandas as pd

from pyhighlights_core.review.verdicts import VERDICTS, reviewer_id


def review_table(
    verdicts: pd.DataFrame, corrections: pd.DataFrame, predictions: pd.DataFrame, classes: Sequence[str], separator: str
) -> pd.DataFrame:
    """One row per text and reviewer, newest first. All three frames are of one seed and split."""
    said: dict[tuple[int, str], dict] = {}
    for entry in sorted([*verdicts.to_dict("records"), *corrections.to_dict("records")], key=lambda one: one["time"]):
        key = entry["sample_id"], reviewer_id(entry["reviewer"])
        said[key] = said.pop(key, {}) | entry
    rows = predictions[predictions["sample_id"].isin([sample_id for sample_id, _ in said])]
    by_id, names = {row["sample_id"]: row for row in rows.to_dict("records")}, dict(enumerate(classes))

    def spelt(sample_id: int, selected: Sequence[int] | None) -> str:
        tokens = by_id[sample_id]["tokens"]
        return "" if selected is None else separator.join(tokens[position] for position in selected) or "(none)"

    return pd.DataFrame(
        {
            "Text number": sample_id,
            "Reviewer": entry["reviewer"],
            "Verdict": VERDICTS.get(entry.get("verdict", ""), ""),
            "Note": entry.get("note", ""),
            "Text": row["text"],
            "Label": names.get(row["label"], ""),
            "Predicted": names.get(row["predicted"], ""),
            "Selected words": spelt(sample_id, row["selected"]),
            "Corrected words": spelt(sample_id, entry.get("selected")),
            "Corrected label": names.get(entry.get("label", -1), ""),
            "Random sample": "yes" if entry.get("sampled") else "no",
            "Time (UTC)": f"{pd.Timestamp(entry['time'], unit='s'):%Y-%m-%d %H:%M}",
        }
        for (sample_id, _), entry in reversed(said.items())
        if (row := by_id.get(sample_id))
    )
