"""Where the selected words lie, and how they hang together. Frames are those of `read_predictions`."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.metrics.scores import selection_rate
from pyhighlights_core.wording import listing, quoted

SPAN_COUNTS = ("0", "1", "2", "3", "4", "5 or more")
_MIN_EXCESS_SHARE = 0.05


def selected_words(tokens: Sequence[str], selected: Sequence[int]) -> list[str]:
    return [tokens[position] for position in selected]


def span_count(selected: Sequence[int]) -> int:
    """Count the contiguous spans in a selection.

    Args:
        selected: Word positions, in any order.

    Returns:
        The number of spans, 0 for an empty selection.
    """
    positions = set(selected)
    return sum(position - 1 not in positions for position in positions)


def readability(frame: pd.DataFrame, by: str = "label") -> pd.DataFrame:
    """How long and how fragmented the selections are. Seeds are pooled.

    Args:
        frame: Predictions, as `read_predictions` gives them.
        by: The column to group by: "label" or "predicted".

    Returns:
        One row per run and class: its `samples`, and a text's mean `selection_size`, `selection_rate` and `spans`.

    Raises:
        InputError: If `frame` has no column `by`.
    """
    if by not in frame:
        raise InputError(
            f"The frame has no column {quoted(by)} to group by. It has {listing(frame, 20)}.", code="missing-column"
        )
    sizes, lengths = (frame[column].map(len).astype(float) for column in ("selected", "tokens"))
    # A blank text has nothing to select, and counts in no mean.
    rows = frame.assign(
        selection_size=sizes.where(lengths > 0),
        selection_rate=sizes / lengths,
        spans=frame["selected"].map(span_count).astype(float).where(lengths > 0),
    )
    groups = rows.groupby([column for column in ("run", by) if column in frame], dropna=False)
    means = groups[["selection_size", "selection_rate", "spans"]].mean()
    return pd.concat([groups.size().rename("samples"), means], axis=1).reset_index()


def span_shares(frame: pd.DataFrame, by: str = "label") -> pd.DataFrame:
    """One row per class: the share of its texts that have each of `SPAN_COUNTS`."""
    spans = frame["selected"].map(span_count).clip(upper=len(SPAN_COUNTS) - 1)
    shares = pd.crosstab(frame[by].to_numpy(), spans.to_numpy(), normalize="index")
    return shares.reindex(columns=range(len(SPAN_COUNTS)), fill_value=0.0).set_axis(SPAN_COUNTS, axis=1)


def position_shares(frame: pd.DataFrame, bins: int = 10, absolute: bool = False) -> pd.DataFrame:
    """Per run and seed, the share of the selected words in each bin. With `absolute`, later words have no column."""
    rows = [
        [run, seed, len(texts), selection_rate(texts), *_shares(texts["selected"], texts["tokens"], bins, absolute)]
        for (run, seed), texts in frame.groupby(["run", "seed"], sort=False)
    ]
    names = [f"{'position' if absolute else 'bin'}_{number}" for number in range(bins)]
    return pd.DataFrame(rows, columns=["run", "seed", "samples", "selection_rate", *names])


def random_position_shares(frame: pd.DataFrame, bins: int = 10, absolute: bool = False) -> np.ndarray:
    """What `position_shares` would give for as many words of each text chosen at random.

    It is not flat: a short text has no word in some tenths, and none at the later positions.
    """
    shares = np.zeros(bins)
    kept = frame["selected"].map(len).groupby(frame["tokens"].map(len).to_numpy()).sum()
    for length, words in kept[kept > 0].items():
        shares += words / length * _counts(np.arange(length), length, bins, absolute)
    return np.asarray(shares / max(kept.sum(), 1))


def position_sentence(shares: np.ndarray, random: np.ndarray, absolute: bool) -> str:
    """Names the bin that stands furthest above chance."""
    top, bins = int((shares - random).argmax()), len(shares)
    if shares[top] - random[top] < _MIN_EXCESS_SHARE:
        return f"It favours none of the first {bins} words." if absolute else "It selects words all over the texts."
    place = f"are word {top + 1} of" if absolute else f"lie {top / bins:.0%} to {(top + 1) / bins:.0%} into"
    return f"{shares[top]:.0%} of its words {place} their text. Chance would give {random[top]:.0%}."


def spans_sentence(means: pd.DataFrame) -> str:
    """Of a frame of `readability`."""
    means = means.dropna(subset="spans")
    words, spans = (np.average(means[name], weights=means["samples"]) for name in ("selection_size", "spans"))
    return f"On average it selects {words:.1f} words of a text, in {spans:.1f} spans."


def _shares(selected: pd.Series, tokens: pd.Series, bins: int, absolute: bool) -> np.ndarray:
    positions = np.fromiter(chain.from_iterable(selected), np.int64)
    lengths = np.repeat(tokens.map(len).to_numpy(), selected.map(len))
    return _counts(positions, lengths, bins, absolute) / max(len(positions), 1)


def _counts(positions: np.ndarray, lengths: np.ndarray | int, bins: int, absolute: bool) -> np.ndarray:
    return np.bincount(positions if absolute else positions * bins // lengths, minlength=bins)[:bins]
