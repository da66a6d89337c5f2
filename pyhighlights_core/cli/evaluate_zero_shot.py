"""highlights evaluate zero-shot"""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from pyhighlights_core.cli.output import AsJson, print_json, print_table, stderr, stdout
from pyhighlights_core.cli.source import takes_corpus
from pyhighlights_core.cli.waiting import wait_for
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.evaluators.zero_shot import report
from pyhighlights_core.evaluators.zero_shot.launch import Scoring, start_zero_shot
from pyhighlights_core.evaluators.zero_shot.model_config import DEFAULT_MODEL
from pyhighlights_core.evaluators.zero_shot.queries import QuerySet
from pyhighlights_core.evaluators.zero_shot.result import ZeroShotResult, all_metrics, comparison
from pyhighlights_core.evaluators.zero_shot.strategies import METRICS, parse_strategies
from pyhighlights_core.models.model_files import DEVICE_HELP, Device
from pyhighlights_core.storage import replacing

_HELP = {
    "model": f"An NLI model's hub name or folder; may be repeated. By default {DEFAULT_MODEL}.",
    "queries": "A table with the columns query and label_ids; may be repeated. By default the class names.",
    "class": "For a corpus with no labels, a class to choose from; may be repeated.",
    "prompt": 'Goes before each query, or around it if it holds {}; may be repeated. "" for none, the default.',
    "strategy": "argmax, threshold:0.5 or topk:3; may be repeated. By default argmax.",
    "scoring": "pair: entailment against contradiction, for each class alone. softmax: across the classes.",
    "sample": "Score only a sample of this many texts, stratified by class.",
    "out": "A folder for the metrics and the scores as CSV, and the plots as HTML.",
}


@takes_corpus
def command(
    corpus: Corpus,
    model: Annotated[list[str] | None, typer.Option(help=_HELP["model"])] = None,
    queries: Annotated[list[str] | None, typer.Option(metavar="FILE", help=_HELP["queries"])] = None,
    classes: Annotated[list[str] | None, typer.Option("--class", metavar="NAME", help=_HELP["class"])] = None,
    prompt: Annotated[list[str] | None, typer.Option(help=_HELP["prompt"])] = None,
    strategy: Annotated[list[str] | None, typer.Option(help=_HELP["strategy"])] = None,
    scoring: Annotated[Scoring, typer.Option(help=_HELP["scoring"])] = "pair",
    sample: Annotated[int | None, typer.Option(metavar="N", help=_HELP["sample"])] = None,
    device: Annotated[Device, typer.Option(help=DEVICE_HELP)] = "auto",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help=_HELP["out"])] = None,
    as_json: AsJson = False,
) -> None:
    """Classify texts with an NLI model and no training, and compare models, queries and prompts."""
    strategies = list(map(str, parse_strategies(strategy or ())))
    if out:
        out.mkdir(parents=True, exist_ok=True)
    named = [QuerySet("class names", tuple((name, name) for name in classes))] if classes else []
    runs = start_zero_shot(
        corpus,
        models=model or DEFAULT_MODEL,
        queries=[*named, *(queries or ())],
        prompts=prompt or "",
        scoring=scoring,
        sample=sample,
        device=device,
    )
    for note in dict.fromkeys(note for run in runs for note in run.notes):
        stderr.print(note)
    wait_for(*runs)
    for warning in dict.fromkeys(warning for run in runs for warning in run.warnings()):
        stderr.print(warning)
    results = list(map(ZeroShotResult, runs))
    compared = comparison(results, strategies)
    if out:
        _write(out, results, compared, strategies)
    if as_json:
        documents = [result.to_json(strategies) for result in results]
        print_json({**documents[0], "runs": documents})
    else:
        _print(results, compared)


def _print(results: list[ZeroShotResult], compared: pd.DataFrame) -> None:
    best, strategy = report.best_result(results, compared)
    stdout.print(*report.headline(best, strategy, compared))
    if compared["macro_f1"].notna().any():
        if len(compared) > 1:
            named = compared.assign(run=compared["run"].map(report.titles(results)))
            _print_rounded(named[["run", "strategy", "macro_f1", "micro_f1", "micro_accuracy"]])
        table = best.metrics(strategy)
        table["class"] = table["class"].map(report.class_titles(best)).fillna(table["level"] + " average")
        _print_rounded(table[["class", *METRICS]])
    stdout.print(f"Read its predictions: highlights predictions {best.run.id}")


def _print_rounded(table: pd.DataFrame) -> None:
    print_table(table.map(lambda cell: cell if isinstance(cell, str) else "-" if pd.isna(cell) else f"{cell:.3f}"))


def _write(out: Path, results: list[ZeroShotResult], compared: pd.DataFrame, strategies: list[str]) -> None:
    from pyhighlights_core.figures.zero_shot import class_figure, strategy_figure
    from pyhighlights_core.io.formats.spreadsheet_cells import apostrophe_note, as_csv

    best, strategy = report.best_result(results, compared)
    by_class = class_figure(best.metrics(strategy).query("level == 'class'"), report.class_titles(best))
    plots = [
        strategy_figure(compared, report.titles(results), strategies).to_html(full_html=False, include_plotlyjs=True),
        "<h2>The best one, by class</h2>",
        by_class.to_html(full_html=False, include_plotlyjs=False),
    ]
    tables = {
        "comparison.csv": compared,
        "metrics.csv": all_metrics(results, strategies),
        "scores.csv": report.all_scores(results, "class"),
        "query-scores.csv": report.all_scores(results, "query"),
    }
    files = {name: as_csv(table) for name, table in tables.items()}
    files["plots.html"] = "".join(['<!doctype html><meta charset="utf-8"><title>Zero-shot</title>', *plots]).encode()
    for name, content in files.items():
        with replacing(out / f"zero-shot-{name}") as scratch:
            scratch.write_bytes(content)
    stderr.print(f"Wrote {len(files)} files to {out}.")
    for name, table in tables.items():
        if note := apostrophe_note(table):
            stderr.print(f"zero-shot-{name}: {note}")
