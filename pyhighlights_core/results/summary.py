"""A run's results in words and as a table, for the page and the command line alike."""

from typing import Any

import pandas as pd

from pyhighlights_core.notes import Note
from pyhighlights_core.results import columns
from pyhighlights_core.results.columns import DETAILS, METRICS, UNMEASURED, written
from pyhighlights_core.results.entries import RANDOM_WORDS, Entry
from pyhighlights_core.results.predictions import outcomes
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, listing, split_name

# Selected words whose highlight F1 is less than this many times that of random ones are no clear gain.
CLEAR_GAIN = 1.05
_BESIDE_RANDOM = ("highlight_", "sufficiency", "comprehensiveness")


def _held_out(run: Run) -> tuple[str, dict[str, Any]]:
    """The test split, or the one that stands in for it, and its scores."""
    split = Entry.of(run).split
    return split, run.metrics().get(split, {})


def score_table(run: Run) -> pd.DataFrame:
    """Test scores of the run and its baselines as text: the mean, with ± std over several seeds."""
    split, scores = _held_out(run)
    rows = {"This model": scores} | {columns.title(name): row for name, row in run.baselines().items()}
    return pd.DataFrame(
        {f"On the {split_name(split)} split": name}
        | {title: written(metric, row.get(metric)) for metric, (title, _) in METRICS.items()}
        for name, row in rows.items()
    )


def detail_table(run: Run) -> pd.DataFrame:
    """The other measures that the run has, as text, beside those of random words."""
    spreads, random = _held_out(run)[1] | run.cost(), run.baselines().get(RANDOM_WORDS, {})
    rows = [
        (title, value, written(metric, random.get(metric) if metric.startswith(_BESIDE_RANDOM) else None), meaning)
        for metric, (title, meaning) in DETAILS.items()
        if (value := written(metric, spreads.get(metric))) != UNMEASURED
    ]
    table = pd.DataFrame(rows, columns=["Measure", "Value", "Random words", "Meaning"])
    return table if (table["Random words"] != UNMEASURED).any() else table.drop(columns="Random words")


def class_table(run: Run) -> pd.DataFrame:
    test = _held_out(run)[1]
    return pd.DataFrame(
        (name, written("f1", test[f"f1/{name}"]), written("empty_rate", test.get(f"empty_rate/{name}")))
        for name in run.classes
        if f"f1/{name}" in test
    ).rename(columns=dict(enumerate(["Class", "F1", "Empty selections"])))


def cautions(run: Run) -> list[Note]:
    """Why the run's words may not be worth reading, and what to try."""
    test, random = _held_out(run)[1], run.baselines().get(RANDOM_WORDS, {})
    settings, found = run.manifest.settings, run.warnings()
    # It is added once the run is under way, after its notes were shown.
    found += [note for note in run.manifest.notes if note.code == "offline-recipe"]
    own, chance = (scores.get("highlight_f1", {}).get("mean") for scores in (test, random))
    if own is not None and chance is not None and own < CLEAR_GAIN * chance:
        advice = "Train for more epochs" if settings.get("supervised") else "Let it learn from the gold words"
        advice = f" {advice}, or try another method." * run.capabilities.has_model
        found.append(
            Note(
                f"Its words match the gold words {'no' if own <= chance else 'hardly'} better than random ones do "
                f"({own:.2f} against {chance:.2f}).{advice}",
                code="highlights-like-random",
                severity="warning",
            )
        )
    own, chance = (scores.get("f1", {}).get("mean") for scores in (test, random))
    if own is not None and chance is not None and own <= chance and settings.get("sparsity", 0) < 1:
        found.append(
            Note(
                f"Its predictor does no better with the selected words than with random ones (F1 {own:.2f} against "
                f"{chance:.2f}), so its highlights show little. "
                "Train for more epochs or on more texts, or keep fewer words.",
                code="selection-like-random",
                severity="warning",
            )
        )
    return found


def headline(run: Run) -> str:
    split, scores = _held_out(run)
    means = {metric: spread["mean"] for metric, spread in scores.items()}
    texts = "texts" if split == "train" else f"{split_name(split)} texts"
    finished, planned = len(run.finished_seeds), len(run.seeds)
    seeds = count(finished, "seed") if finished == planned else f"the {finished} of {planned} seeds that finished"
    subject = "The model" if planned == 1 else f"Averaged over {seeds}, the model"
    # Only a model that was trained here is known to read nothing but its selected words.
    reads = f"reads {means.get('selection_rate') or 0:.0%} of the words" * run.capabilities.has_model
    if means.get("accuracy") is None:
        return f"{subject} {reads}. " * bool(reads) + f"The {texts} have no labels, so its answers cannot be scored."
    right = f"gets {means['accuracy']:.1%} of the {texts} right (F1 {means['f1']:.3f})"
    sentence = f"{subject} {listing(filter(None, [reads, right]))}."
    if means.get("highlight_f1") is None:
        return sentence
    return f"{sentence} Its words match the gold words with a highlight F1 of {means['highlight_f1']:.2f}."


def tally(predictions: pd.DataFrame) -> str:
    """'25 texts: 13 right, 12 wrong'."""
    judged = outcomes(predictions).fillna("without a label").value_counts()
    parts = [f"{judged[kind]:,} {kind}" for kind in ("right", "wrong", "without a label") if kind in judged]
    return ": ".join(filter(None, [count(len(predictions), "text"), ", ".join(parts)]))
