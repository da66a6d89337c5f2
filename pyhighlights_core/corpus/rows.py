"""What the steps share when they read columns and take rows out, also in frames that a user built."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, Splits
from pyhighlights_core.corpus.receipt import Removal
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count, listing, quoted, split_name

CONFLICT = "conflicting label"
LARGE_LOSS = 0.1


def require_column(splits: Splits, column: str) -> None:
    for name, frame in splits.items():
        if column not in frame:
            found = listing(map(quoted, frame.columns), most=12)
            raise InputError(
                f"The {split_name(name)} split has no column {quoted(column)}. It has {found}.", code="missing-column"
            )


def sample_ids(frame: pd.DataFrame) -> np.ndarray:
    numbered = "sample_id" in frame and pd.api.types.is_integer_dtype(frame["sample_id"])
    return frame["sample_id"].to_numpy() if numbered else np.arange(len(frame))


def is_list(value: Any) -> bool:
    """Parquet gives arrays where JSON gives lists."""
    return isinstance(value, list | tuple | np.ndarray)


def removals_of(split: str, frame: pd.DataFrame, gone: np.ndarray, reason: str) -> list[Removal]:
    texts = frame["text"].fillna("")[gone] if "text" in frame else [""] * int(gone.sum())
    return [
        Removal(split=split, sample_id=sample_id, text=str(text), reason=reason)
        for sample_id, text in zip(sample_ids(frame)[gone].tolist(), texts, strict=True)
    ]


def loss_warnings(before: Splits, after: Splits) -> list[Note]:
    """A note for each split of which a repair takes a large share."""
    warnings = []
    for name, frame in before.items():
        split, lost = split_name(name), len(frame) - len(after[name])
        if lost and lost == len(frame):
            remedy = " Training will cut a new one." if name in ("val", "test") else ""
            warnings.append(
                Note(f"Warning: no row of the {split} split is left.{remedy}", code="split-emptied", severity="warning")
            )
        elif lost and lost >= LARGE_LOSS * len(frame):
            warnings.append(
                Note(
                    f"Warning: this takes {lost / len(frame):.0%} of the {split} split, and leaves "
                    f"{count(len(after[name]), 'row')}. Read some of the removed rows before you rely on the result.",
                    code="large-loss",
                    severity="warning",
                )
            )
    return warnings


def with_splits(corpus: Corpus, splits: Splits) -> Corpus:
    """`corpus` holding `splits`, less those that a step has emptied."""
    left = {name: frame for name, frame in splits.items() if len(frame)}
    if "train" in corpus.splits and "train" not in left:
        raise InputError(
            "This step would remove every training row, so it was not applied. Change its settings.",
            code="empty-result",
        )
    if not left:
        raise InputError(
            "This step would remove every row, so it was not applied. Change its settings.", code="empty-result"
        )
    return dataclasses.replace(corpus, splits=left)
