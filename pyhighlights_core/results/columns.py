"""What each metric and baseline is called, what it means, and how its values are written."""

from collections.abc import Sequence
from dataclasses import dataclass

from pyhighlights_core.results.calibration import MEASURES
from pyhighlights_core.runs.results import seed_statistics

UNMEASURED = "-"
METRICS = {
    "f1": ("F1", "How well the classes are predicted, from 0 to 1, with rare and common classes counting alike."),
    "accuracy": ("Accuracy", "The share of texts that get the right class."),
    "highlight_f1": ("Highlight F1", "How well the selected words match the gold words, from 0 to 1."),
    "selection_rate": ("Words kept", "The share of a text that is selected. A model trained here reads no more."),
}
DETAILS = {
    "highlight_precision": ("Highlight precision", "The share of the selected words that are gold words."),
    "highlight_recall": ("Highlight recall", "The share of the gold words that are selected."),
    "highlight_auprc": ("AUPRC", "How well the word scores rank the gold words first, however many are selected."),
    "highlight_iou": ("Highlight IoU", "Words both selected and gold, over words that are either."),
    "suggested_highlight_f1": ("Highlight F1, suggested", "On gold words that began as a model's, and so flatter it."),
    "selection_size": ("Words kept per text", "On average."),
    "empty_rate": ("Empty selections", "The share of texts in which the selector, left to itself, keeps no word."),
    "sufficiency": (
        "Sufficiency",
        "How much more confident it is on the whole text than on its selection. Lower is better.",
    ),
    "comprehensiveness": (
        "Comprehensiveness",
        "How much less confident it is without its selection. Higher is better.",
    ),
    "eval_x_accuracy": (
        "EVAL-X accuracy",
        "An independent predictor's, on these words. Far lower means that the selection encodes the label.",
    ),
    "eval_x_probability": ("EVAL-X probability", "What that predictor gives the right class, on average."),
    "eval_x_agreement": ("EVAL-X agreement", "How often that predictor gives the model's answer."),
    "eval_x_whole_text_accuracy": ("EVAL-X on whole texts", "That predictor's accuracy with every word."),
    "eval_x_gold_accuracy": ("EVAL-X on gold words", "That predictor's accuracy with the gold words."),
    "link_f1": ("Link F1", "How well the explanations that apply are found, each counting alike."),
    "link_micro_f1": ("Link F1, pooled", "The same over all links together."),
    "link_exact_match": ("Links all right", "The share of texts that get exactly their explanations."),
    "seconds": ("Seconds", "To train and score one seed."),
    "peak_memory_mb": ("Peak memory, MB", "The most that its process was seen to hold."),
}
_TERMS = {
    **MEASURES,
    **DETAILS,
    "nDCG": ("nDCG", "How near the first results come to the best possible order. 1 is perfect."),
    "AP": ("MAP", "The precision at each relevant result, averaged over all relevant documents."),
    "RR": ("MRR", "1 if the first result is relevant, 1/2 if only the second is, and so on."),
    "P": ("Precision", "The share of the first results that is relevant."),
    "R": ("Recall", "The share of the relevant documents that is among the first results."),
    "whole_text": ("Simple model, whole text", "TF-IDF logistic regression on every word."),
    "random_words": ("Random words", "As many words, chosen at random, and any answers from them alone."),
    "linear_words": ("Simple model, its top words", "The words that it weighs most, at the run's share of words."),
    "precision": ("Precision", "Of the texts that it gives the label, the share that has it."),
    "recall": ("Recall", "Of the texts that have the label, the share that it finds."),
    "texts": ("Texts", "How many of the scored texts have the label."),
    "baseline_f1": ("Simple model's F1", "That of TF-IDF logistic regression on every word."),
    "bm25": ("BM25", "A search by keywords."),
    **METRICS,
}


@dataclass(frozen=True)
class Column:
    """How one metric's values are written. The screen, the command line and LaTeX all go by it."""

    format: str = "z.3f"
    is_share: bool = True
    """Whether it can be given in percent, as a paper does. A count, a time or a loss cannot."""


_COLUMNS = {
    "selection_rate": Column(".0%"),
    "empty_rate": Column(".0%"),
    "selection_size": Column(".1f", is_share=False),
    "seconds": Column(",.0f", is_share=False),
    "peak_memory_mb": Column(",.0f", is_share=False),
    "texts": Column(",.0f", is_share=False),
    "log_loss": Column(is_share=False),
}


def column(metric: str) -> Column:
    return _COLUMNS.get(metric.partition("/")[0], Column())


def title(key: str) -> str:
    """A class follows a slash, and a number of results an @."""
    stem, slash, class_name = key.partition("/")
    name, at, cutoff = stem.partition("@")
    known = _TERMS[name][0] if name in _TERMS else name.replace("_", " ").capitalize().replace("f1", "F1")
    return known + at + cutoff + (f": {class_name}" if slash else "")


def metric_help(keys: list[str]) -> dict[str, str]:
    """One line for each of them that has one, by title."""
    names = (key.partition("/")[0].partition("@")[0] for key in keys)
    return dict(_TERMS[name] for name in names if name in _TERMS)


def number(metric: str, value: float | None) -> str:
    return UNMEASURED if value is None else format(value, column(metric).format)


def written(metric: str, summary: dict[str, float | None] | None) -> str:
    """A `seed_statistics` as "mean ± std"."""
    return " ± ".join(number(metric, part) for part in (summary or {}).values() if part is not None) or UNMEASURED


def mean_and_std(metric: str, values: Sequence[float | None]) -> str:
    return written(metric, seed_statistics(values))


def as_pair(values: Sequence[float | None]) -> tuple[float, float | None] | str:
    found = seed_statistics(values)
    return UNMEASURED if found["mean"] is None else (found["mean"], found["std"])
