"""What the worker does for a risk run: query the model, score its answers, and fit the baselines."""

import math
import statistics
from collections.abc import Sequence

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.answers import FAILURES, Answer, score
from pyhighlights_core.evaluators.risk.baselines import baseline_scores, platt_scale
from pyhighlights_core.evaluators.risk.inference import gather_answers, is_long
from pyhighlights_core.evaluators.risk.plan import ROWS_FILE
from pyhighlights_core.evaluators.risk.prompts import FEATURE, PromptBuilder
from pyhighlights_core.evaluators.risk.report import SCORES_FILE, build_report
from pyhighlights_core.evaluators.risk.settings import RiskSettings, setting_hint
from pyhighlights_core.evaluators.risk.task import RiskTask
from pyhighlights_core.io.corpus_folder import read_frame, write_frame
from pyhighlights_core.metrics.calibration import ScoreCounts
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, split_name


def execute_run(run: Run) -> None:
    task, settings = RiskTask(**run.manifest.inputs["task"]), RiskSettings(**run.manifest.settings)
    rows = read_frame(run.folder / ROWS_FILE)
    asked = rows[rows["asked"]].copy()
    prompts = list(map(PromptBuilder(task, settings, rows).prompts, asked.index))
    answer_to = gather_answers(run, settings, prompts)
    answers = [[answer_to[prompt] for prompt in each] for each in prompts]
    scores, failures = zip(*map(score, answers), strict=True)
    asked["score"] = [math.nan if each is None else each for each in scores]
    asked["failure"] = [each or "" for each in failures]
    asked["answer"] = [each[0].text for each in answers]
    warnings = _failure_notes(asked) + _answer_warnings(list(answer_to.values()), settings)
    if unchecked := sum(answer.prompt_tokens == 0 and is_long(prompt) for prompt, answer in answer_to.items()):
        warnings.append(
            Note(
                f"Cannot tell whether {count(unchecked, 'long prompt was', 'long prompts were')} read whole: the "
                "endpoint does not say how many tokens it read.",
                code="prompts-unchecked",
                severity="warning",
            )
        )

    run.report(1, 1, "Fitting the baselines")
    test, val, train = (asked[(asked["split"] == it) & asked["score"].notna()] for it in ("test", "val", "train"))
    if test.empty:
        raise InputError(
            " ".join(["No test row got a score.", *(note.text for note in warnings)]),
            *(hint for note in warnings for hint in note.hints),
            code="no-scores",
        )
    if val["label"].nunique() == 2:
        asked.loc[test.index, "recalibrated"] = platt_scale(val, test["score"])
    elif settings.fit_rows:
        warnings.append(
            Note(
                "The model was not recalibrated, for lack of scored validation rows of both classes.",
                code="not-recalibrated",
                severity="warning",
            )
        )
    baseline_rows = rows[rows["split"] == "train"]
    if baseline_rows["label"].nunique() == 2:
        for name, values in baseline_scores(task, baseline_rows, test, settings.seed).items():
            asked.loc[test.index, name] = values
    else:
        warnings.append(
            Note(
                "There are no classic baselines, for lack of training rows of both classes.",
                code="no-baselines",
                severity="warning",
            )
        )

    stored = asked.drop(columns=["asked", *(FEATURE + title for title in task.features)])
    write_frame(run.folder / SCORES_FILE, stored)
    report = build_report(run, stored, _threshold(train, settings, warnings))
    baselines = {name: baseline.metrics for name, baseline in report.baselines.items()}
    run.store_result(None, {"test": report.calibration.metrics}, baselines, warnings=warnings)


def _threshold(train: pd.DataFrame, settings: RiskSettings, notes: list[Note]) -> float:
    if settings.threshold is not None:
        return settings.threshold
    if train["label"].nunique() == 2:
        tally = ScoreCounts.of(train["label"].to_numpy(), train["score"].to_numpy())
        return tally.cheapest_threshold(settings.false_positive_cost, settings.false_negative_cost)
    if settings.fit_rows:
        notes.append(
            Note(
                "The threshold was not fitted, for lack of scored training rows of both classes.",
                code="threshold-not-fitted",
                severity="warning",
            )
        )
    return settings.threshold_by_costs


def _failure_notes(asked: pd.DataFrame) -> list[Note]:
    failed = {cause: asked[asked["failure"] == failure] for failure, cause in FAILURES.items()}
    return [
        Note(
            f"No score for {count(len(rows), f'{split_name(str(split))} row')} "
            f"(first: {rows['place'].iloc[0]}): {cause}.",
            code="unscored-rows",
            severity="warning",
        )
        for cause, frame in failed.items()
        for split, rows in frame.groupby("split", sort=False)
    ]


def _answer_warnings(answers: Sequence[Answer], settings: RiskSettings) -> list[Note]:
    notes = []
    on_letters = [sum(answer.letters) for answer in answers if answer.letters]
    if on_letters and (share := statistics.fmean(on_letters)) < 0.5:
        notes.append(
            Note(
                f"The model puts only {share:.0%} of its probability on the two letters, so it may not have understood "
                "the question. Examples or the chat template can help.",
                code="low-answer-probability",
                severity="warning",
            )
        )
    if cut := sum(answer.cut and score([answer])[0] is None for answer in answers):
        notes.append(
            Note(
                f"{count(cut, 'answer')} ran out of room before a probability.",
                setting_hint("Allow longer reasoning.", "max_tokens")
                if settings.method == "reasoning"
                else Hint("Let the model reason first.", "method", "reasoning"),
                code="answers-truncated",
                severity="warning",
            )
        )
    return notes
