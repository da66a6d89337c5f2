"""A run's predictions, joined back to the texts they were made on."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from pyhighlights_core.corpus.corpus import COLUMNS, SUGGESTED, UNLABELLED, Corpus
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import listing, quoted

Outcome = Literal["right", "wrong"]

OWN_COLUMN = "column/"
"""Starts the name of a column that came with imported predictions, and that their corpus lacks."""


def read_predictions(run: Run, split: str = "test", seeds: Sequence[int] | None = None) -> pd.DataFrame:
    """A run's predictions beside their texts.

    Args:
        run: A run that predicts classes.
        split: "train", "val" or "test".
        seeds: By default every finished one.

    Returns:
        One row per seed and text, with the corpus's five columns. `predicted` indexes `run.classes`, `confidence` is
        its probability, `selected` lists word positions, and `scores` holds each word's probability of being kept,
        or for your own model its log-odds for the predicted class.
        `id`, `file` and `row` name the text as the user's file does.

    Raises:
        InputError: If the run is damaged, has no corpus, or lacks the split or a finished seed.
    """
    require_readable(run, seeds)
    corpus = run.corpus()
    rows, provenance = joined_predictions(run, corpus, split, seeds), corpus.provenance
    return rows.join(provenance.table(provenance.starts[split] + rows["sample_id"].to_numpy()))


def require_readable(run: Run, seeds: Sequence[int] | None) -> tuple[int, ...]:
    """The finished seeds. Raises if the run is damaged, or if `seeds` are not among them."""
    state, cause = run.status()
    if state == "damaged":
        raise InputError(cause, code="damaged-run")
    return run.require_finished(seeds or ())


def joined_predictions(run: Run, corpus: Corpus | None, split: str, seeds: Sequence[int] | None = None) -> pd.DataFrame:
    """`read_predictions` without the rows' names, for a caller that may hold the run's corpus already."""
    finished = require_readable(run, seeds)
    splits = (corpus or run.corpus()).splits
    if split not in splits:
        raise InputError(
            f"The run {run.id} has no split {quoted(split)}. It has {listing(splits)}.", code="missing-split"
        )

    texts = splits[split].filter([*COLUMNS, SUGGESTED])
    frames = []
    for seed in seeds or finished:
        stored = run.stored_predictions(seed)
        frames.append(texts.merge(stored[stored["split"] == split], on="sample_id").assign(run=run.id, seed=seed))
    first = ["run", "seed", "split"]
    joined = pd.concat(frames, ignore_index=True)
    return joined[[*first, *joined.columns.drop(first)]]


def outcomes(predictions: pd.DataFrame) -> pd.Series:
    """Each row's `Outcome`; missing where the text has no label."""
    right = predictions["label"] == predictions["predicted"]
    return right.map({True: "right", False: "wrong"}).where(predictions["label"] != UNLABELLED)


def filter_predictions(
    predictions: pd.DataFrame,
    *,
    label: int | None = None,
    predicted: int | None = None,
    outcome: Outcome | None = None,
    search: str = "",
) -> pd.DataFrame:
    """The rows that meet every condition given. `search` is literal, and ignores case and spacing."""
    rows = predictions
    if label is not None:
        rows = rows[rows["label"] == label]
    if predicted is not None:
        rows = rows[rows["predicted"] == predicted]
    if outcome is not None:
        rows = rows[outcomes(rows) == outcome]
    if wanted := normalize(search):
        rows = rows.loc[[wanted in normalize(text) for text in rows["text"].tolist()]]
    return rows
