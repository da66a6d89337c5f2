"""Zero-shot results in words and as tables, for the page and the command line alike."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from pyhighlights_core.evaluators.zero_shot.queries import only_numbers
from pyhighlights_core.evaluators.zero_shot.result import ZeroShotResult
from pyhighlights_core.evaluators.zero_shot.rows import LABEL_SET
from pyhighlights_core.evaluators.zero_shot.strategies import Strategy, classification_metrics
from pyhighlights_core.models.pretrained import short_name
from pyhighlights_core.wording import count, listing, quoted

TERMS = {
    "precision": ("Precision", "Of the texts that were given a class, the share that belong to it."),
    "recall": ("Recall", "Of the texts that belong to a class, the share that were given it."),
    "f1": ("F1", "Precision and recall in one number, from 0 to 1."),
    "accuracy": ("Accuracy", "The share of texts that are decided rightly."),
}
AVERAGES = {"macro": "Every class counts alike.", "micro": "Every text counts alike."}


def titles(results: Sequence[ZeroShotResult]) -> dict[str, str]:
    """For each run, only what tells it from the others."""
    setups = [result.setup for result in results]
    same_ending = len({short_name(one["model"]) for one in setups}) < len({one["model"] for one in setups})
    parts = pd.DataFrame(
        {
            "model": one["model"] if same_ending else short_name(one["model"]),
            "queries": one["queries"],
            "prompt": quoted(one["prompt"]) if one["prompt"] else "no prompt",
            "scoring": one["scoring"],
            "texts": count(one["texts"], "text"),
        }
        for one in setups
    )
    names = parts[list(parts.columns[parts.nunique() > 1]) or ["model"]].agg(" · ".join, axis=1)
    copies = names.groupby(names).cumcount() + 1
    return dict(
        zip((one["run"] for one in setups), names.where(copies == 1, names + " #" + copies.astype(str)), strict=True)
    )


def class_titles(result: ZeroShotResult) -> dict[str, str]:
    """A class that is only a number is followed by its first query."""
    first = result.queries.drop_duplicates("class").itertuples(index=False)
    return {name: f"{name} · {query}" if only_numbers([name]) and query != name else name for name, query in first}


def best_result(results: Sequence[ZeroShotResult], comparison: pd.DataFrame) -> tuple[ZeroShotResult, str]:
    """The result and the strategy of the comparison's first row."""
    best = comparison.iloc[0]
    return next(result for result in results if result.run.id == best["run"]), best["strategy"]


def headline(result: ZeroShotResult, strategy: str, comparison: pd.DataFrame) -> tuple[str, str]:
    """The answer for one run and strategy, and how it came about. Only rows on the same texts are its rivals."""
    own = comparison[(comparison["run"] == result.run.id) & (comparison["strategy"] == strategy)].iloc[0]
    rivals = comparison[comparison["test_set"] == own["test_set"]]
    texts, best = count(own["texts"], "text"), rivals["macro_f1"].max()
    prompt = f"the prompt {quoted(own['prompt'])}" if own["prompt"] else "no prompt"
    setup = f"That is {short_name(own['model'])} with {own['queries']} and {prompt}"
    if pd.isna(own["macro_f1"]):
        given = pd.Series(np.array(result.classes)[result.probabilities().argmax(axis=1)]).value_counts()
        shares = listing((f"{quoted(name)} ({size:,})" for name, size in given.items()), 6)
        return f"The model sorted {texts} into {shares}.", f"{setup}. They have no labels to measure it by."
    is_best = own["macro_f1"] == best
    tried = f"{len(rivals):,} {'set-ups' if rivals['run'].nunique() > 1 else 'strategies'}"
    subject = "The model" if len(rivals) == 1 else f"The best of {tried}" if is_best else "This set-up"
    how = f"{setup}, giving each text {Strategy.parse(strategy).in_words}."
    if not is_best:
        how += f" The best on these texts reaches {best:.3f}."
    if result.truth.form == "true or false":
        always = classification_metrics(np.ones_like(result.truth.true), result.truth, result.classes)
        how += f" Saying yes to every row, without reading it, would reach {always['f1'].iloc[-1]:.3f}."
    return f"{subject} reaches a macro F1 of {own['macro_f1']:.3f} on {texts}.", how


def score_table(result: ZeroShotResult, by: Literal["class", "query"] = "class") -> pd.DataFrame:
    """The scores beside each text and its label."""
    names, truth, scores = np.array([*result.classes, ""]), result.truth, result.scores(by)
    belongs = np.where(truth.named < 0, "", np.where(truth.holds, "yes", "no"))
    facts = {
        **{name: column.to_numpy() for name, column in result.places.items()},
        "text": result.rows["text"].to_numpy(),
        "label": result.rows[LABEL_SET].to_numpy() if truth.form == "several labels" else names[truth.named],
        **({"belongs": belongs} if truth.form == "true or false" else {}),
        "predicted": names[result.probabilities().argmax(axis=1)],
    }
    # Prefixed, since a class may well be called "text".
    return pd.DataFrame(facts, scores.index).join(scores.add_prefix("score ")).reset_index()


def all_scores(results: Sequence[ZeroShotResult], by: Literal["class", "query"]) -> pd.DataFrame:
    tables = {result.run.id: score_table(result, by) for result in results}
    return pd.concat(tables, names=["run"]).reset_index("run")
