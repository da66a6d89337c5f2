"""A calibration in sentences and tables, for the pages and the command line alike."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pyhighlights_core.analysis.calibration import ENOUGH_ROWS, GUESSED, Calibration
from pyhighlights_core.analysis.calibration_groups import FEWEST_ROWS
from pyhighlights_core.wording import count, listing, quoted

MEASURES = {
    "ece": ("ECE", "Calibration error: the average gap between a score and how often it comes true. 0 is best."),
    "brier": ("Brier score", "The squared distance from score to outcome. 0 is best; always saying 50% gives 0.25."),
    "roc_auc": ("ROC AUC", "How often a true case outscores a false one. 1 is best; guessing gives 0.5."),
    "accuracy": ("Accuracy", "The share of right answers, when a score from the threshold up is taken as yes."),
    "ece_equal_mass": ("ECE, equal-mass", "As ECE, with ten bins that hold equally many rows."),
    "log_loss": ("Log loss", "Like the Brier score, but much harder on confident mistakes."),
    "tpr": ("True positive rate", "Of the true cases, the share called yes."),
    "fnr": ("False negative rate", "Of the true cases, the share missed."),
    "fpr": ("False positive rate", "Of the false cases, the share called yes."),
    "tnr": ("True negative rate", "Of the false cases, the share called no."),
    "precision": ("Precision", "Of the cases called yes, the share that are true."),
    "positive_rate": ("Called yes", "The share of all cases called yes."),
    "base_rate": ("Came true", "The share of all cases that are true."),
    "mean_score": ("Mean score", "The share that the scores expect to be true."),
}
MAIN = ("ece", "brier", "roc_auc", "accuracy")
GROUP_CALIBRATION = ("base_rate", "mean_score", "ece", "brier", "roc_auc")
GROUP_RATES = ("accuracy", "positive_rate", "tpr", "fpr", "precision")
# An ECE up to this is called close. Where chance alone gives more than twice it, the rows are too few to say so.
_CLOSE = 0.05


def verdict(calibration: Calibration) -> str:
    """The answer in one line, after any doubt about which class the scores are for."""
    auc, guessed = calibration.metrics["roc_auc"], any(GUESSED in note for note in calibration.notes)
    if auc is None or (auc if guessed else calibration.intervals.get("roc_auc", (auc, auc))[1]) >= 0.5:
        return _judgement(calibration)
    doubt = f"That yes means {calibration.outcome} was a guess" if guessed else f"Yes means {calibration.outcome} here"
    return f"{doubt}, and the scores run the other way: they may be for the other class. {_judgement(calibration)}"


def _judgement(calibration: Calibration) -> str:
    if (rows := len(calibration.scored)) < ENOUGH_ROWS:
        return f"Too few rows to say whether these scores hold: {rows}, where a verdict needs {ENOUGH_ROWS} or more."
    ece, by_chance = calibration.tally.ece(), calibration.ece_by_chance
    if ece > max(by_chance, _CLOSE):
        return f"Do not take these scores at face value: they are off by {ece * 100:.0f} points in 100 on average."
    if by_chance > 2 * _CLOSE:
        return f"With {count(rows, 'row')}, it is too early to say whether these scores hold."
    if _cannot_rank(calibration):
        return "These scores are right on average, but do not tell true cases from false ones."
    return f"These scores can be taken at about face value: they are off by {ece * 100:.1f} points in 100 on average."


def _cannot_rank(calibration: Calibration) -> bool:
    bounds = calibration.intervals.get("roc_auc")
    return bounds[0] <= 0.5 <= bounds[1] if bounds else calibration.metrics["roc_auc"] == 0.5


def evidence(calibration: Calibration) -> list[str]:
    """The sentences behind the verdict."""
    metrics, scored = calibration.metrics, len(calibration.scored)
    sentences = [
        f"On {count(scored, 'row')}, the scores give {calibration.outcome} a chance of {metrics['mean_score']:.0%} "
        f"on average, and it comes true in {metrics['base_rate']:.0%}.",
        f"Chance alone can leave true scores {calibration.ece_by_chance * 100:.1f} points off on this many rows.",
    ]
    if _cannot_rank(calibration):
        sentences.append("These rows do not show that they rank cases any better than guessing.")
    elif (auc := metrics["roc_auc"]) is not None:
        sentences.append(f"A true case outscores a false one {auc:.0%} of the time; guessing gives 50%.")
    if scored < ENOUGH_ROWS:
        sentences.append("The figures describe these few rows alone, so they come without intervals.")
    if scored < len(calibration.rows):
        sentences.append(f"Only {scored:,} of {len(calibration.rows):,} rows have a score; the rest count nowhere.")
    return sentences


def threshold_note(calibration: Calibration) -> str:
    return f"For accuracy and the rates, a score of {calibration.threshold:.3g} or more is taken as yes."


def cell(calibration: Calibration, measure: str) -> str:
    """'0.250 (0.150 to 0.500)'."""
    value, bounds = calibration.metrics[measure], calibration.intervals.get(measure)
    return number(value) + (f" ({bounds[0]:.3f} to {bounds[1]:.3f})" if bounds else "")


def number(value: float | None) -> str:
    return "-" if pd.isna(value) else f"{value:.3f}"


def measure_table(calibration: Calibration) -> pd.DataFrame:
    return pd.DataFrame(
        {"Measure": title, "Value (95% interval)": cell(calibration, measure), "Meaning": meaning}
        for measure, (title, meaning) in MEASURES.items()
    )


def comparison_table(calibrations: Mapping[str, Calibration]) -> pd.DataFrame:
    return pd.DataFrame(
        {"On the same rows": name} | {MEASURES[measure][0]: cell(calibration, measure) for measure in MAIN}
        for name, calibration in calibrations.items()
    )


def group_table(calibration: Calibration, measures: Sequence[str]) -> pd.DataFrame:
    """Empty if no group is large enough."""
    if not (groups := calibration.groups):
        return pd.DataFrame()
    rows = [
        {"Group": name, "Rows": f"{int(row['rows']):,}"} | {MEASURES[each][0]: number(row[each]) for each in measures}
        for name, row in groups.table.iterrows()
    ]
    if len(rows) > 1 and set(measures) <= set(groups.ratios):
        ratios = {MEASURES[each][0]: number(groups.ratios[each]) for each in measures}
        rows.append({"Group": "Lowest ÷ highest", "Rows": ""} | ratios)
    return pd.DataFrame(rows)


def set_aside_note(calibration: Calibration) -> str:
    if not (groups := calibration.groups) or not groups.set_aside:
        return ""
    named = listing((f"{quoted(name)} ({rows:,})" for name, rows in groups.set_aside.items()), 12)
    return (
        f"Too small to compare, with under {calibration.smallest_group * 100:g}% of the rows or fewer than "
        f"{FEWEST_ROWS}: {named}. They still count in the overall figures."
    )
