"""`highlights archive`: a run with its corpus and its reviews, as one file."""

from pathlib import Path
from typing import Annotated

import typer

from pyhighlights_core.cli.options import OneRun
from pyhighlights_core.cli.output import AsJson, print_json, stdout
from pyhighlights_core.runs.archive import archive_name, export_run
from pyhighlights_core.runs.store import Workspace


def command(
    run: OneRun,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip file to write, or a folder for it.")] = Path(),
    as_json: AsJson = False,
) -> None:
    """Write a run, its verdicts and corrections, and its corpus to one zip file, for `highlights import` elsewhere."""
    stored = Workspace().run(run)
    path = export_run(stored, out / archive_name(stored) if out.is_dir() else out)
    if as_json:
        print_json({"run": stored.id, "path": str(path)})
    else:
        stdout.print(f"Wrote {path}. It holds the corpus's texts and any reviewers' names, so share it with care.")
