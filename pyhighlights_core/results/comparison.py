"""Whether two runs really differ."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import labelled
from pyhighlights_core.metrics import intervals
from pyhighlights_core.metrics.scores import chance_highlight_f1, is_suggested, selection_rate
from pyhighlights_core.notes import Note
from pyhighlights_core.results.columns import title
from pyhighlights_core.results.entries import RANDOM_WORDS, Entry, mean
from pyhighlights_core.results.pairing import paired_predictions
from pyhighlights_core.results.summary import CLEAR_GAIN
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import listing, quoted

COLUMNS = ["metric", "first", "second", "difference", "low", "high", "differs", "texts"]
# Resampling a handful of texts gives an interval that is far too narrow, and for one text a point.
FEWEST_TEXTS = 10
_SIDES = ("first", "second")
_SUGGESTED = "suggested_highlight_f1"
_NO_GOLD = Note(
    "None of these texts has gold words, so only the answers are compared. "
    "To compare the words, judge each run's random sample on the Review page.",
    code="no-gold-highlights",
)


def compare_runs(first: Run, second: Run, split: str = "test") -> pd.DataFrame:
    """Whether two runs differ in F1, accuracy and highlight F1, by a paired bootstrap over texts and seeds.

    Args:
        first: A run that predicts classes.
        second: Another, whose corpus has the same classes and the same texts in `split`. Both are scored against the
            later corpus's labels and gold highlights. A model from elsewhere need only share some of those texts.
        split: The split to compare on.

    Returns:
        One row per metric: both means, their `difference` (`first` less `second`), its 95% interval `low` to `high`,
        and `differs`, true where that leaves 0 out on ten texts or more. Highlight F1 grows with the words kept, so
        its row also has each run's `_selection_rate`, and as `_random_words` the score of as many random words.

    Raises:
        InputError: If the texts or classes differ, or a run has no predictions.
    """
    return compare_with_cautions(first, second, split)[0]


def compare_with_cautions(first: Run, second: Run, split: str) -> tuple[pd.DataFrame, list[Note]]:
    frames, scored_against = paired_predictions(first, second, split)
    no_gold = all(frame["selected"].map(len).any() and frame["highlights"].isna().all() for frame in frames)
    cautions = [Note(scored_against, code="other-corpus"), *_cautions(first, second), *[_NO_GOLD] * no_gold]
    found = compare_predictions(*frames)
    on_words = found["metric"] == "highlight_f1"
    for side, run, frame in zip(_SIDES, (first, second), frames, strict=True):
        # The table's own figure where that holds, so that the two never differ.
        stored = None if scored_against else mean(Entry.of(run, split).baselines.get(RANDOM_WORDS, {}), "highlight_f1")
        chance = chance_highlight_f1(frame[~is_suggested(frame)]) if stored is None else stored
        for name, value in ("selection_rate", selection_rate(frame)), (RANDOM_WORDS, chance):
            found[f"{side}_{name}"] = pd.Series(value, found.index, dtype=float).where(on_words)
    return found, list(filter(None, cautions))


def compare_predictions(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Of two frames of `read_predictions`, on the texts that every seed of both has."""
    seeds = [[rows for _, rows in frame.groupby("seed")] for frame in (first, second)]
    every = seeds[0] + seeds[1]
    shared = set.intersection(*(set(rows["sample_id"]) for rows in every))
    every = [rows[rows["sample_id"].isin(shared)].sort_values("sample_id") for rows in every]
    answers = [labelled(rows)[["label", "predicted"]].to_numpy(np.int64) for rows in every]
    measures = {"f1": (intervals.weighted_f1, answers), "accuracy": (intervals.weighted_accuracy, answers)}
    if all(frame["selected"].map(len).any() for frame in (first, second)):
        for metric, suggested in ("highlight_f1", False), (_SUGGESTED, True):
            measures[metric] = (intervals.weighted_highlight_f1, [_word_counts(rows, suggested) for rows in every])
    rows = [
        [metric, *intervals.bootstrap_difference(scorer, outcomes, len(seeds[0])), len(outcomes[0])]
        for metric, (scorer, outcomes) in measures.items()
        if len(outcomes[0])
    ]
    found = pd.DataFrame(rows, columns=COLUMNS)
    return found.assign(differs=found["differs"] & (found["texts"] >= FEWEST_TEXTS))


def _word_counts(rows: pd.DataFrame, suggested: bool) -> np.ndarray:
    """For each text whose gold highlights were `suggested`, or were not: the hits, and selected plus gold words."""
    rows = rows[is_suggested(rows) == suggested]
    counts = [
        (sum(mask[position] for position in selected), len(selected) + sum(mask))
        for mask, selected in zip(rows["highlights"], rows["selected"], strict=True)
        if mask is not None
    ]
    return np.array(counts, np.int64).reshape(-1, 2)


def verdict(comparison: pd.DataFrame, first: Run, second: Run) -> str:
    if comparison.empty:
        return "These texts have no labels and no gold highlights, so there is nothing to compare the runs by."
    runs, names = (first, second), distinct_names(first, second)
    apart = comparison["metric"] == _SUGGESTED
    comparison = comparison[~apart]
    sure, gap = comparison["differs"], comparison["difference"]
    ahead = {names[0]: sure & (gap > 0), names[1]: sure & (gap < 0)}
    claim = "is ahead, if not by the luck of one seed," if any(map(_is_single_seed, runs)) else "is really ahead"
    sentences = [
        f"{name} {claim} in {listing(map(title, comparison.loc[where, 'metric']))}."
        for name, where in ahead.items()
        if where.any()
    ]
    if not sure.all():
        metrics = listing(map(title, comparison.loc[~sure, "metric"]))
        sentences.append(f"No real difference shows in {metrics}: chance could explain the gap.")
    if apart.any():
        sentences.append("Highlights that began as a model's suggestion flatter it, and decide nothing here.")
    return " ".join(sentences)


def words_kept(comparison: pd.DataFrame, first: Run, second: Run) -> str:
    """What must be said beside a lead in highlight F1, which keeping more words can buy. Empty if neither leads."""
    leads = comparison[(comparison["metric"] == "highlight_f1") & comparison["differs"]]
    if leads.empty:
        return ""
    row, sentences, rates, gains = leads.iloc[0], [], [], []
    sides = list(zip(_SIDES, distinct_names(first, second), strict=True))
    for side, name in sides if row["difference"] > 0 else reversed(sides):
        score, rate, chance = row[[side, f"{side}_selection_rate", f"{side}_{RANDOM_WORDS}"]]
        how = "no better than" if score <= chance else "hardly better than" if score < CLEAR_GAIN * chance else "above"
        sentences.append(
            f"{name} keeps {rate:.0%} of the words and scores {score:.3f}, {how} the {chance:.3f} of as many random "
            f"words ({score - chance:+z.3f})."
        )
        rates.append(rate)
        gains.append(score - chance)
    if rates[0] > rates[1] and gains[0] <= gains[1]:
        sentences.append("So the lead comes from keeping more words, not from choosing them better.")
    return " ".join(sentences)


def distinct_names(first: Run, second: Run) -> list[str]:
    """Quoted, with the corpus or the starting time where the runs have one name."""
    ways: list[Callable[[Run], str]] = [
        lambda run: quoted(run.manifest.name),
        lambda run: f"{quoted(run.manifest.name)} on {quoted(run.manifest.corpus_name)}",
        lambda run: quoted(run.title),
    ]
    return next(([way(first), way(second)] for way in ways if way(first) != way(second)), ["The first", "The second"])


def _is_single_seed(run: Run) -> bool:
    return run.capabilities.has_seeds and len(run.finished_seeds) == 1


def _cautions(first: Run, second: Run) -> list[Note]:
    found, names = [], distinct_names(first, second)
    if once := [name for name, run in zip(names, (first, second), strict=True) if _is_single_seed(run)]:
        who = f"{once[0]} has" if len(once) == 1 else "Each run has"
        text = f"{who} one seed, so the luck of training is not counted. Three seeds each would count it."
        found.append(Note(text, code="single-seed"))
    # Across corrections, learning from them is the very thing that is being tried.
    same_corpus = first.corpus_fingerprint == second.corpus_fingerprint
    if same_corpus and Entry.of(first).supervised != Entry.of(second).supervised:
        text = "Only one of the two learnt from gold highlights, so the gap is not that of two methods alone."
        found.append(Note(text, code="supervision-differs"))
    if bool(first.manifest.leak_warning) != bool(second.manifest.leak_warning):
        text = f"The corpus of {names[0 if first.manifest.leak_warning else 1]} leaks, which flatters that run."
        found.append(Note(text, code="leak", severity="warning"))
    return found


def _interpretation(metric: str, differs: bool, texts: int) -> str:
    if texts < FEWEST_TEXTS:
        return "too few texts"
    reading = "beyond chance" if differs else "could be chance"
    return f"{reading}, but favours the model that suggested them" if metric == _SUGGESTED and differs else reading


def readable(comparison: pd.DataFrame, first: Run, second: Run) -> pd.DataFrame:
    first_name, second_name = distinct_names(first, second)
    rows = [
        {
            "Score": title(row.metric),
            first_name: f"{row.first:.3f}",
            second_name: f"{row.second:.3f}",
            "Gap": f"{row.difference:+.3f}",
            "95% interval": f"{row.low:+.3f} to {row.high:+.3f}",
            "Reading": _interpretation(row.metric, row.differs, row.texts),
            "Texts": f"{row.texts:,}",
        }
        for row in comparison.itertuples()
    ]
    return pd.DataFrame(rows)
