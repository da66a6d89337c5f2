"""highlights evaluate risk"""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from pyhighlights_core.cli.output import AsJson, print_json, print_table, stderr, stdout
from pyhighlights_core.cli.waiting import wait_for
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.acs import YEARS, acs_task
from pyhighlights_core.evaluators.risk.given_scores import measure_scores
from pyhighlights_core.evaluators.risk.plan import RiskPlan, plan_risk
from pyhighlights_core.evaluators.risk.report import SCORES_FILE, risk_report
from pyhighlights_core.evaluators.risk.settings import METHODS, RiskSettings, parse_decision, parse_settings
from pyhighlights_core.evaluators.risk.tables import AnyTable, corpus_task, frame_table
from pyhighlights_core.evaluators.risk.task import RiskTask
from pyhighlights_core.io import ReadOptions, dataset_id
from pyhighlights_core.models.model_files import DEVICE_HELP
from pyhighlights_core.notes import Hint
from pyhighlights_core.results import calibration as words
from pyhighlights_core.results.calibration import Calibration
from pyhighlights_core.wording import listing, quoted
from pyhighlights_core.workspace.sources import open_corpus

_TABLE = "A file or folder, a corpus with two classes, or an ACS task such as acs:ACSIncome."
_ASK, _ACS = "Asking a model", "ACS tasks"


def _flag(metavar: str, sentence: str, panel: str | None = None, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=sentence, show_default=False, rich_help_panel=panel)


def command(
    table: Annotated[str, typer.Argument(metavar="TABLE", help=_TABLE)],
    scores: Annotated[str, _flag("COLUMN", "Measure scores made elsewhere, and ask no model.")] = "",
    label: Annotated[str, _flag("COLUMN", "What came true.")] = "",
    positive: Annotated[str, _flag("VALUE", "The label that a score is the probability of.")] = "",
    group: Annotated[str, _flag("COLUMN", "Compare the groups that this column names.")] = "",
    task: Annotated[Path | None, _flag("FILE", "The task, in TOML.", _ASK)] = None,
    model: Annotated[str, _flag("NAME", "A Hugging Face model, a folder, or a name at the endpoint.", _ASK)] = "",
    endpoint: Annotated[
        str, _flag("URL", "OpenAI-compatible. Gets OPENAI_API_KEY if OPENAI_BASE_URL equals it.", _ASK)
    ] = "",
    method: Annotated[str, _flag("KIND", f"{listing(METHODS, last='or')}.", _ASK)] = "",
    rows: Annotated[int | None, _flag("N", "Ask about a random N test rows.", _ASK)] = None,
    shots: Annotated[int | None, _flag("N", "Show N solved training rows first.", _ASK)] = None,
    chat: Annotated[bool | None, _flag("", "Use the chat template.", _ASK, "--chat/--no-chat")] = None,
    device: Annotated[str, _flag("auto|cpu", DEVICE_HELP, _ASK, "--device")] = "",
    features: Annotated[
        list[str] | None, _flag("COLUMN", "Tell only these; may be repeated.", _ASK, "--feature")
    ] = None,
    where: Annotated[
        list[str] | None, _flag("COLUMN=VALUE", "Keep these rows: sex=F, 'job!=nurse', 'age>=30'.", _ASK)
    ] = None,
    name: Annotated[str, _flag("NAME", "Of the run.", _ASK, "--name")] = "",
    preview: Annotated[
        bool, _flag("", "Print a prompt and the number of requests, and stop.", _ASK, "--preview")
    ] = False,
    states: Annotated[str, _flag("CODES", "Such as CA,NY.", _ACS)] = "",
    year: Annotated[int | None, _flag("N", f"{listing(YEARS, last='or')}.", _ACS)] = None,
    acs_folder: Annotated[Path | None, _flag("FOLDER", "A local copy, in place of the download.", _ACS)] = None,
    changes: Annotated[
        list[str] | None,
        _flag("KEY=VALUE", f"May be repeated: {listing(RiskSettings.model_fields, 99)}.", None, "--set"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure whether a model's probabilities are worth believing."""
    flags = {"endpoint": endpoint, "method": method, "rows": rows, "shots": shots, "chat": chat, "device": device}
    flags = {key: value for key, value in flags.items() if value not in ("", None)}
    settings = {key.replace("-", "_"): value for key, value in _pairs("--set", changes)}
    if not table.startswith("acs:") or scores:
        _refuse({"states": states, "year": year, "acs-folder": acs_folder}, "outside the ACS tasks")
    if scores:
        asking = {"task": task, "model": model, "feature": features, "where": where, "name": name, "preview": preview}
        _refuse(asking | dict.fromkeys(flags, True), "with --scores, which asks no model")
        if not label:
            raise InputError(
                "Scores need labels.", Hint("Name the column that says what came true.", "label"), code="missing-option"
            )
        decision = parse_decision(settings, "--set, with --scores")
        calibration = measure_scores(table, scores, label, group, positive, **decision.model_dump())
        if as_json:
            print_json(calibration.to_dict())
        else:
            _describe(calibration)
        return
    if not model and not preview:
        raise InputError(
            "There is nothing to measure.",
            Hint("Name a language model to ask.", "model"),
            Hint("Or name a column of scores made elsewhere.", "scores"),
            code="missing-option",
        )

    source: AnyTable
    if table.startswith("acs:"):
        frame, chosen = acs_task(table[4:], states.replace(",", " ").split(), year or YEARS[0], acs_folder)
        source, chosen = frame_table(frame, table[4:]), RiskTask.read(task) if task else chosen
    elif task:
        is_file = os.path.exists(os.path.expanduser(table)) or dataset_id(table)  # noqa: PTH110, PTH111
        source, chosen = table if is_file else open_corpus(table), RiskTask.read(task)
    else:
        source = _corpus(table, label, group)
        chosen, label, group, positive = corpus_task(source, positive), "", "", ""
    given = {"target": label, "positive": positive, "sensitive": group, "features": tuple(features or ())}
    update: dict[str, Any] = {key: value for key, value in given.items() if value} | (
        {"threshold": ""} if positive else {}
    )
    population = dict(chosen.population)
    for column in dict(_pairs("--where", where)):
        population[column] = tuple(value for each, value in _pairs("--where", where) if each == column)
    chosen = chosen.model_copy(update=update | {"population": population})
    checked = parse_settings(settings | flags).model_dump(exclude_unset=True)
    _ask(plan_risk(source, chosen, model, **checked), name, preview, as_json)


def _pairs(flag: str, given: list[str] | None) -> list[tuple[str, str]]:
    """`age>=30` is short for `age=>=30`."""
    pairs = []
    for each in given or ():
        if not (found := re.fullmatch(r"([^=<>!]+)(?:=(?!=)|(?=[<>]|[!=]=))(.*)", each, re.DOTALL)):
            raise InputError(
                f"{flag} takes a name, = and a value, not {quoted(each)}.",
                Hint("Write it as NAME=VALUE.", flag.removeprefix("--")),
                code="invalid-option",
            )
        pairs.append((found[1].strip(), found[2].strip()))
    return pairs


def _refuse(flags: dict[str, Any], when: str) -> None:
    if given := [f"--{name}" for name, value in flags.items() if value]:
        raise InputError(f"{listing(given)} can have no effect {when}.", code="option-without-effect")


def _corpus(table: str, label: str, group: str) -> Corpus:
    options = ReadOptions(label=label or None, group=group or None)
    try:
        return open_corpus(table, options)
    except InputError as error:
        raise error.with_text(
            f"Without --task, TABLE is read as a corpus of labelled texts.\n{error.note.text}"
        ) from error


def _ask(plan: RiskPlan, name: str, preview: bool, as_json: bool) -> None:
    if preview and as_json:
        print_json({"requests": plan.requests, "prompt": plan.preview(), "notes": plan.notes})
        return
    stderr.print(plan.summary)
    if preview:
        stderr.print(*plan.notes, sep="\n")
        typer.echo(plan.preview())
        return
    run = plan.start(name)
    wait_for(run)
    report = risk_report(run)
    if as_json:
        print_json({"run": run.id, **report.to_dict()})
        return
    _describe(report.calibration)
    print_table(words.comparison_table(report.by_title))
    stdout.print(f"Every row's score is in {run.folder / SCORES_FILE}")


def _describe(calibration: Calibration) -> None:
    stdout.print(words.verdict(calibration), words.advice(calibration), sep="\n")
    stdout.print(*words.evidence(calibration), *calibration.notes, sep="\n")
    stdout.print(words.threshold_note(calibration))
    print_table(words.measure_table(calibration).drop(columns="Meaning"))
    for measures in words.GROUP_CALIBRATION, words.GROUP_RATES:
        if len(table := words.group_table(calibration, measures)):
            print_table(table)
    if note := words.small_groups_note(calibration):
        stdout.print(note)
