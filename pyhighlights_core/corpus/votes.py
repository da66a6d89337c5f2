"""Several annotators' votes on a text, and what they add up to."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, UNLABELLED, Corpus, Splits
from pyhighlights_core.corpus.label_sets import NO_LABELS, labels_in, set_name
from pyhighlights_core.corpus.rows import is_list
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count, listing, quoted

HighlightRule = Literal["majority", "union", "intersection"]
# "label", "highlights" or both, where a person's correction stands beside the votes. No count of those overrules it.
OVERRULED = "votes_overruled"


def with_overruled(cell: object, field: str) -> str:
    return " ".join(sorted({*(cell.split() if isinstance(cell, str) else ()), field}))


def is_overruled(frame: pd.DataFrame, field: str) -> np.ndarray:
    if OVERRULED not in frame or field not in frame:
        return np.zeros(len(frame), bool)
    marked = frame[OVERRULED].astype("str").str.contains(field, regex=False, na=False)
    is_given = frame[field].notna() & (frame[field] != UNLABELLED if field == "label" else True)
    return (marked & is_given).to_numpy(bool)


def has_annotators(corpus: Corpus) -> bool:
    return all("annotator_labels" in frame for frame in corpus.splits.values())


def valid_votes(votes: Any) -> list[Any]:
    """The votes of those annotators who gave one."""
    return [vote for vote in votes if vote is not None and vote != ""] if is_list(votes) else []


def valid_masks(masks: Any, width: int) -> list[Sequence[int]]:
    """The annotators' 0/1 lists that have one value per token."""
    return [row for row in masks if is_list(row) and len(row) == width] if is_list(masks) else []


def class_ids(splits: Splits, classes: Sequence[str], column: str = ANNOTATOR_COLUMNS[0]) -> dict[Any, int]:
    columns = (frame[column] for frame in splits.values())
    seen = {vote for cells in columns for votes in cells for vote in valid_votes(votes)}
    if all(isinstance(vote, int | np.integer) for vote in seen):
        return {vote: int(vote) for vote in seen}
    ids = {name: label for label, name in enumerate(classes or sorted(seen, key=str))}
    if unknown := sorted(map(quoted, seen - ids.keys())):
        raise InputError(
            f"Annotators chose {listing(unknown)}, but the classes are {listing(map(quoted, ids), 12)}.",
            code="unknown-class",
        )
    return ids


def majority_set(votes: Sequence[str]) -> str:
    """The set of the labels that most of the votes hold. Empty if there is none, unless most votes are for none."""
    uses = Counter(label for vote in votes for label in labels_in(vote) or [NO_LABELS])
    agreed = [label for label, times in uses.items() if 2 * times > len(votes)]
    return set_name(agreed) if agreed else ""


def count_votes(
    frame: pd.DataFrame,
    ids: dict[Any, int],
    rule: HighlightRule = "majority",
    columns: Sequence[str] = ANNOTATOR_COLUMNS,
    keep_labels: bool = True,
    multi_label: bool = False,
) -> tuple[pd.DataFrame, np.ndarray]:
    """`frame` with every row decided, and which rows were ties."""
    label_column, highlight_column = columns
    # most_common keeps equal counts in the order first met, which is the annotators' order.
    leaders = [Counter(valid_votes(votes)).most_common(2) for votes in frame[label_column]]
    for row, votes in enumerate(frame[label_column] if multi_label else ()):
        if (agreed := majority_set(valid_votes(votes))) in ids:
            leaders[row] = [(agreed, 1)]
        elif leaders[row]:
            leaders[row] = leaders[row][:1] * 2
    # A row that nobody voted on keeps its label, unless the ids are about to mean other classes.
    given = frame["label"].fillna(UNLABELLED) if "label" in frame and keep_labels else repeat(UNLABELLED)
    labels = np.array([ids[top[0][0]] if top else own for top, own in zip(leaders, given, strict=False)], np.int64)
    tied = np.array([len(top) == 2 and top[0][1] == top[1][1] for top in leaders], dtype=bool)
    if (corrected := is_overruled(frame, "label")).any():
        labels[corrected], tied[corrected] = frame["label"].to_numpy()[corrected], False
    voted = frame.assign(label=labels)
    if highlight_column in frame:
        present = frame["highlights"] if "highlights" in frame else repeat(None)
        cast = frame[highlight_column].mask(is_overruled(frame, "highlights"), None)
        masks = map(_vote_highlights, cast, map(len, frame["tokens"]), present, repeat(rule))
        voted["highlights"] = pd.Series(list(masks), index=frame.index, dtype=object)
    return voted, tied


def _vote_highlights(masks: Any, width: int, present: list[int] | None, rule: HighlightRule) -> list[int] | None:
    # An empty list says that nothing was highlighted; None says that nobody was asked.
    if not is_list(masks) or (len(masks) and not any(map(is_list, masks))):
        return present
    usable = valid_masks(masks, width)
    if not usable:
        return [0] * width
    needed = {"majority": len(usable) // 2 + 1, "union": 1, "intersection": len(usable)}[rule]
    return [int(sum(word) >= needed) for word in zip(*usable, strict=True)]


def with_majority(corpus: Corpus) -> Corpus:
    """`corpus` with labels and highlights by majority. A tie is left unlabelled: no row goes, and no vote."""
    if not has_annotators(corpus):
        return corpus
    ids = class_ids(corpus.splits, corpus.classes)
    splits, ties = {}, 0
    for name, frame in corpus.splits.items():
        voted, tied = count_votes(frame, ids, multi_label=corpus.multi_label)
        splits[name] = voted.assign(label=np.where(tied, UNLABELLED, voted["label"]))
        ties += int(tied.sum())
    note = "Several annotators judged these texts. Labels and highlights follow their majority."
    if ties:
        note += f" {count(ties, 'text has', 'texts have')} no majority, and so no label."
    receipt = corpus.receipt.model_copy(update={"notes": (*corpus.receipt.notes, Note(note, code="majority-vote"))})
    return dataclasses.replace(corpus, splits=splits, receipt=receipt)
