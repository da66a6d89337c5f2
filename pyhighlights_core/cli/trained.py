"""What the commands that train print."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import typer

from pyhighlights_core.cli.output import print_json, print_table, stderr, stdout
from pyhighlights_core.cli.waiting import follow, wait_for
from pyhighlights_core.results.summary import cautions, detail_table, headline, score_table
from pyhighlights_core.results.yes_or_no import label_table
from pyhighlights_core.runs.run import Run


def run_document(run: Run) -> dict[str, Any]:
    return {
        "run": run.id,
        "metrics": run.metrics(),
        "baselines": run.baselines(),
        "cost": run.cost(),
        "notes": run.notes,
        "warnings": cautions(run),
    }


def report_training(run: Run, as_json: bool) -> None:
    """Wait for the run, then print its scores."""
    for note in run.notes:
        stderr.print(note)
    wait_for(run)
    for caution in cautions(run):
        stderr.print(f"Warning: {caution}")
    if as_json:
        print_json(run_document(run))
        return
    stdout.print(headline(run))
    print_table(score_table(run))
    print_table(detail_table(run).drop(columns="Meaning"))
    stdout.print(f"Read its words: highlights predictions {run.id}")


def report_runs(runs: Sequence[Run], as_json: bool) -> None:
    """Wait for the runs, then print one table of them. Exits with 2 unless all have finished."""
    for note in dict.fromkeys(note for run in runs for note in run.notes):
        stderr.print(note)
    follow(*runs)
    finished = [run.wait() for run in runs if run.state == "finished"]
    for run in runs:
        for problem in cautions(run) if run in finished else [" ".join(run.status())]:
            stderr.print(f"{run.manifest.name}: {problem}")
    if as_json:
        print_json([{**run_document(run), "state": run.state} for run in runs])
    elif finished and "yes_or_no" in runs[0].manifest.inputs:
        print_table(label_table(finished))
    elif finished:
        own_lines = [score_table(run).head(1).assign(**{"On the test split": run.manifest.name}) for run in finished]
        print_table(pd.concat(own_lines))
    if len(finished) < len(runs):
        raise typer.Exit(2)
