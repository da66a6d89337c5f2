"""highlights grid"""

from pathlib import Path
from typing import Annotated

import typer

from pyhighlights_core.cli.output import AsJson
from pyhighlights_core.cli.source import takes_corpus
from pyhighlights_core.cli.trained import report_runs
from pyhighlights_core.corpus.corpus import Corpus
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
    report_runs(start_cells(corpus, grid), as_json)
