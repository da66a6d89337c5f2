"""Scores of a frame of predictions. None is a score that the frame cannot give."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import SUGGESTED, labelled

Metrics = dict[str, float | None]

YES_OR_NO = ("no", "yes")


def class_scores(predictions: pd.DataFrame, classes: Sequence[str] = ()) -> Metrics:
    """Accuracy, macro F1 over the classes that occur as a label or a prediction, and `f1/<class>` for `classes`."""
    rows = labelled(predictions)
    f1 = f1_by_class(rows["label"].to_numpy(), rows["predicted"].to_numpy())
    return {
        "f1": _mean(list(f1.values())),
        "accuracy": _mean(rows["label"] == rows["predicted"]),
        **{f"f1/{name}": f1.get(label) for label, name in enumerate(classes)},
        **(_scores_of_yes(rows) if tuple(classes) == YES_OR_NO else {}),
    }


def _scores_of_yes(rows: pd.DataFrame) -> Metrics:
    """Most texts lack any one label, so a yes-or-no model is judged by those that have it."""
    has, found = (int((rows[column] == 1).sum()) for column in ("label", "predicted"))
    hits = int(((rows["label"] == 1) & (rows["predicted"] == 1)).sum())
    return {"precision/yes": _ratio(hits, found), "recall/yes": _ratio(hits, has), "texts/yes": has}


def f1_by_class(labels: np.ndarray, predicted: np.ndarray) -> dict[int, float]:
    """For each class that occurs. A negative prediction, which is no answer, only ever counts as a miss."""
    both = np.concatenate([labels, predicted]).astype(np.int64)
    occurrences = np.bincount(both[both >= 0])
    hits = np.bincount(labels[labels == predicted].astype(np.int64), minlength=len(occurrences))
    return {int(label): float(2 * hits[label] / occurrences[label]) for label in np.flatnonzero(occurrences)}


def highlight_scores(predictions: pd.DataFrame) -> Metrics:
    """Pooled over the words of every annotated text. An all-zero annotation counts; a missing one does not."""
    hits = chosen = gold = 0
    for mask, selected in zip(predictions["highlights"], predictions["selected"], strict=True):
        if mask is not None:
            hits += sum(mask[position] for position in selected)
            chosen += len(selected)
            gold += sum(mask)
    return {
        "highlight_f1": _ratio(2 * hits, chosen + gold),
        "highlight_precision": _ratio(hits, chosen),
        "highlight_recall": _ratio(hits, gold),
        "highlight_iou": _ratio(hits, chosen + gold - hits),
    }


def highlight_auprc(predictions: pd.DataFrame) -> float | None:
    """The average precision of each text's word scores for its gold words, as a mean over the texts that have some."""
    pairs = zip(predictions["highlights"], predictions["scores"], strict=True)
    texts = [(mask, scores) for mask, scores in pairs if mask is not None and len(scores) == len(mask) and any(mask)]
    if not texts:
        return None
    gold, scores = map(np.concatenate, zip(*texts, strict=True))
    lengths = np.array([len(mask) for mask, _ in texts])
    owner, starts = np.repeat(np.arange(len(texts)), lengths), lengths.cumsum() - lengths
    order = np.lexsort((-scores, owner))
    gold, scores = gold[order], scores[order]
    hits = gold.cumsum()
    precision = (hits - (hits - gold)[starts][owner]) / (np.arange(len(gold)) - starts[owner] + 1)
    # Words of equal score are found together, so each gets the precision at the last of them.
    ends = np.flatnonzero(np.append((np.diff(scores) != 0) | (np.diff(owner) != 0), True))
    precision = precision[ends[np.searchsorted(ends, np.arange(len(gold)))]]
    return _mean(np.bincount(owner, gold * precision) / np.bincount(owner, gold))


def word_scores(predictions: pd.DataFrame) -> Metrics:
    """Of a baseline's words, on the gold words that a run is scored on."""
    return _gold_scores(predictions) | {"selection_rate": selection_rate(predictions)}


def random_word_scores(predictions: pd.DataFrame, seed: int) -> Metrics:
    """Of as many words of each text as were `selected`, ranked and chosen at random."""
    generator = np.random.default_rng(seed)
    scores = [generator.random(len(tokens)) for tokens in predictions["tokens"]]
    pairs = zip(scores, predictions["selected"], strict=True)
    return word_scores(predictions.assign(scores=scores, selected=[np.argsort(-s)[: len(kept)] for s, kept in pairs]))


def _gold_scores(predictions: pd.DataFrame) -> Metrics:
    rows = predictions[~is_suggested(predictions)]
    return highlight_scores(rows) | ({"highlight_auprc": highlight_auprc(rows)} if "scores" in rows else {})


def highlight_f1(predictions: pd.DataFrame) -> float | None:
    return highlight_scores(predictions)["highlight_f1"]


def chance_highlight_f1(predictions: pd.DataFrame) -> float | None:
    """The highlight F1 to expect of as many words of each text, chosen at random."""
    pairs = zip(predictions["highlights"], predictions["selected"], strict=True)
    counts = [(len(selected), sum(mask), len(mask)) for mask, selected in pairs if mask]
    hits = sum(chosen * gold / words for chosen, gold, words in counts)
    return _ratio(2 * hits, sum(chosen + gold for chosen, gold, _ in counts))


def selection_rate(predictions: pd.DataFrame) -> float | None:
    """Each text's share of selected words, averaged, so that a long text weighs no more than a short one."""
    pairs = zip(predictions["selected"], predictions["tokens"], strict=True)
    return _mean([len(selected) / len(tokens) for selected, tokens in pairs if len(tokens)])


def _selection_scores(predictions: pd.DataFrame, classes: Sequence[str]) -> Metrics:
    rows = predictions[predictions["tokens"].map(len) > 0]
    sizes = rows["selected"].map(len)
    # Where a model says so: before it was made to keep at least one word.
    empty = rows.get("empty", sizes == 0)
    return {
        "selection_rate": selection_rate(rows),
        "selection_size": _mean(sizes),
        "empty_rate": _mean(empty),
        **{f"empty_rate/{name}": _mean(empty[rows["label"] == label]) for label, name in enumerate(classes)},
    }


def _link_scores(predictions: pd.DataFrame) -> Metrics:
    """Macro F1 is over the knowledge base's entries that are linked to or predicted."""
    rows = labelled(predictions)
    pairs = [(set(gold), set(found)) for gold, found in zip(rows["gold_links"], rows["links"], strict=True)]
    hits = Counter(entry for gold, found in pairs for entry in gold & found)
    occurrences = Counter(entry for gold, found in pairs for entry in (*gold, *found))
    return {
        "link_f1": _mean([2 * hits[entry] / seen for entry, seen in occurrences.items()]),
        "link_micro_f1": _ratio(2 * hits.total(), occurrences.total()),
        "link_exact_match": _mean([gold == found for gold, found in pairs]),
    }


def is_suggested(predictions: pd.DataFrame) -> pd.Series:
    """Per row, whether its gold highlights began as a model's suggestion."""
    return predictions.get(SUGGESTED, pd.Series("", predictions.index)) == "yes"


def all_scores(predictions: pd.DataFrame, classes: Sequence[str] = ()) -> Metrics:
    """Highlights that began as a model's suggestion flatter it, so they are scored apart."""
    suggested = is_suggested(predictions)
    return {
        **class_scores(predictions, classes),
        **_gold_scores(predictions),
        **({"suggested_highlight_f1": highlight_f1(predictions[suggested])} if suggested.any() else {}),
        **_selection_scores(predictions, classes),
        **(_link_scores(predictions) if {"links", "gold_links"} <= set(predictions) else {}),
    }


def _mean(values: Sequence[float] | pd.Series | np.ndarray) -> float | None:
    return float(np.mean(values)) if len(values) else None


def _ratio(part: float, whole: int) -> float | None:
    return float(part / whole) if whole else None
