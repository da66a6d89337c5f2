"""How much of the model's words annotators kept."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from pyhighlights_core.handoff.annotations import Annotation

_TITLES = {
    "annotator": "Annotator",
    "model_version": "Started from",
    "annotations": "Texts",
    "accepted": "Accepted unchanged",
    "words_kept": "Model's words kept",
}


def with_prediction(annotations: Sequence[Annotation]) -> list[Annotation]:
    return [one for one in annotations if one.offered is not None]


def count_unchanged(annotations: Sequence[Annotation]) -> int:
    return sum(one.words == one.offered for one in annotations)


def acceptance(annotations: Sequence[Annotation]) -> dict[str, Any]:
    compared = with_prediction(annotations)
    offered = sum(len(one.offered or ()) for one in compared)
    kept = sum(len({*(one.offered or ())} & {*(one.words or ())}) for one in compared)
    return {
        "annotations": len(annotations),
        "accepted": count_unchanged(compared) / len(compared) if compared else None,
        "words_kept": kept / offered if offered else None,
    }


def acceptance_by(
    annotations: Sequence[Annotation], title: str, name: Callable[[Annotation], str]
) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for one in annotations:
        groups[name(one)].append(one)
    return [{title: key, **acceptance(groups[key])} for key in sorted(groups)]


def acceptance_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    for share in ("accepted", "words_kept"):
        frame[share] = ["-" if row[share] is None else f"{row[share]:.0%}" for row in rows]
    return frame.rename(columns=_TITLES)
