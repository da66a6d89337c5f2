"""highlights grid"""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from pyhighlights_core.cli.output import AsJson, print_json, print_table, stderr
from pyhighlights_core.cli.source import takes_corpus
from pyhighlights_core.cli.trained import run_document
from pyhighlights_core.cli.waiting import follow
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.results.summary import cautions, score_table
from pyhighlights_core.training.grid import read_grid
from pyhighlights_core.training.launch import start_cells


@takes_corpus
def command(
    corpus: Corpus,
    file: Annotated[Path, typer.Option("--from", help="A TOML file with models, seeds and a table of settings.")],
    as_json: AsJson = False,
) -> None:
    """Train every method of a TOML file with every combination of its settings."""
    grid = read_grid(file.read_bytes(), file.name).resolve_paths(file.parent)
    runs = start_cells(corpus, grid)
    for note in dict.fromkeys(note for run in runs for note in run.notes):
        stderr.print(note)
    follow(*runs)
    finished = [run for run in runs if run.state == "finished"]
    for run in runs:
        for problem in cautions(run) if run in finished else [" ".join(run.status())]:
            stderr.print(f"{run.manifest.name}: {problem}")
    if as_json:
        print_json([{**run_document(run), "state": run.state} for run in runs])
    elif finished:
        own_lines = [score_table(run).head(1).assign(**{"On the test split": run.manifest.name}) for run in finished]
        print_table(pd.concat(own_lines))
    if len(finished) < len(runs):
        raise typer.Exit(2)
