"""What the commands that train print."""

from typing import Any

from pyhighlights_core.cli.output import print_json, print_table, stderr, stdout
from pyhighlights_core.cli.waiting import wait_for
from pyhighlights_core.results.summary import cautions, detail_table, headline, score_table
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
