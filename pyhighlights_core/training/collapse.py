"""Warnings about a degenerate model, each with what to try."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import labelled
from pyhighlights_core.metrics.scores import highlight_f1
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted

_NEARLY_ALWAYS = 0.8
_MIN_TEXTS = 10
# Below this, Cohen's kappa is commonly read as slight agreement.
_MIN_KAPPA = 0.2


def collapse_warnings(predictions: pd.DataFrame, classes: Sequence[str], target: float | None) -> list[Note]:
    """`target` is the share of words that the selector was asked to keep, if any."""
    rows = predictions[predictions["tokens"].map(len) > 0]
    if len(rows) < _MIN_TEXTS:
        return []
    found = [
        _check_selection_rate(rows, target) or _check_positions(rows) or _check_empty_classes(rows, classes),
        _check_constant_prediction(rows, classes),
    ]
    return [warning for warning in found if warning]


def guessing_warnings(test: pd.DataFrame, classes: Sequence[str]) -> list[Note]:
    """By Cohen's kappa, since with a rare class even a good model may be right less often than a constant one."""
    rows = labelled(test)
    if len(rows) < _MIN_TEXTS or min(rows["label"].nunique(), rows["predicted"].nunique()) < 2:
        return []
    from sklearn.metrics import cohen_kappa_score  # Late, so that training starts without it.

    if cohen_kappa_score(rows["label"], rows["predicted"]) >= _MIN_KAPPA:
        return []
    shares = rows["label"].value_counts(normalize=True)
    return [
        _warning(
            "no-better-than-chance",
            f"Its answers on the {len(rows):,} test texts are little or no better than guesses: always answering "
            f"{quoted(classes[shares.index[0]])} gets {shares.iloc[0]:.0%} right. "
            "Train on more texts, or keep more words.",
        )
    ]


def _warning(code: str, text: str) -> Note:
    return Note(text, code=code, severity="warning")


def _check_selection_rate(rows: pd.DataFrame, target: float | None) -> Note | None:
    lengths, sizes = rows["tokens"].map(len).to_numpy(), rows["selected"].map(len).to_numpy()
    rate = np.mean(sizes / lengths)
    # A short text's one word can be far more than the share that was asked for.
    expected = np.mean(np.maximum(1, (target or 0) * lengths) / lengths)
    if rate > 0.9 and expected < _NEARLY_ALWAYS:
        return _warning(
            "keeps-all-words",
            "The selector keeps nearly every word, so its selection explains nothing. "
            "Raise the sparsity weight, or train for more epochs.",
        )
    if np.mean(sizes == 0) > _NEARLY_ALWAYS:
        return _warning(
            "keeps-no-words",
            "The selector keeps no word of most texts, so the predictor can only guess. "
            "Lower the contiguity weight, raise the sparsity weight, or use the workbench recipe.",
        )
    if target and not target / 3 < rate < max(2 * expected, expected + 0.2):
        return _warning(
            "wrong-selection-rate",
            f"The selector keeps far {'fewer' if rate < target else 'more'} words than the {target:.0%} it was asked "
            "for. Raise the sparsity weight, or train for more epochs.",
        )
    return None


def _check_positions(rows: pd.DataFrame) -> Note | None:
    chosen = [
        (tuple(s), len(t)) for s, t in zip(rows["selected"], rows["tokens"], strict=True) if 0 < len(s) <= len(t) / 1.5
    ]
    # Where the gold words stand there too, the place is the corpus's doing.
    if len(chosen) < max(_MIN_TEXTS, len(rows) / 2) or (highlight_f1(rows) or 0) >= _NEARLY_ALWAYS:
        return None
    places = {
        "the first words": sum(kept[-1] == len(kept) - 1 for kept, _ in chosen),
        "the last words": sum(kept[0] == length - len(kept) for kept, length in chosen),
        "the same positions": Counter(kept for kept, _ in chosen).most_common(1)[0][1],
    }
    place = max(places, key=places.__getitem__)
    if places[place] < _NEARLY_ALWAYS * len(chosen):
        return None
    return _warning(
        "fixed-positions",
        f"The selector keeps {place} of nearly every text. Unless the evidence always stands there, it is not "
        "reading them. Lower the contiguity weight, or try another method or seed.",
    )


def _check_empty_classes(rows: pd.DataFrame, classes: Sequence[str]) -> Note | None:
    empty = (rows["selected"].map(len) == 0).groupby(rows["label"].where(rows["label"] >= 0)).mean()
    silent = [quoted(classes[int(label)]) for label in empty.index[empty > 0.5]]
    if not silent or empty.min() > 0.2:
        return None
    return _warning(
        "empty-for-one-class",
        f"For most texts of {listing(silent)} the selector keeps nothing, and so signals the class without showing "
        "a reason. The workbench recipe always keeps a word.",
    )


def _check_constant_prediction(rows: pd.DataFrame, classes: Sequence[str]) -> Note | None:
    if rows["predicted"].nunique() > 1:
        return None
    return _warning(
        "constant-prediction",
        f"The predictor answers {quoted(classes[rows['predicted'].iloc[0]])} for every text. "
        "Train for more epochs, keep more words, or add examples of the other classes.",
    )
