"""`highlights archive`: a run with its corpus and its reviews, or its model alone, as one file."""

from pathlib import Path
from typing import Annotated

import typer

from pyhighlights_core.cli.options import OneRun
from pyhighlights_core.cli.output import AsJson, print_json, stdout
from pyhighlights_core.errors import InputError
from pyhighlights_core.explain.exported import contents, export_model, model_file_name
from pyhighlights_core.notes import Hint
from pyhighlights_core.runs.archive import archive_name, export_run
from pyhighlights_core.runs.store import Workspace

_MODEL_ONLY_HELP = "Only the model, for load_model in Python. It holds no texts, but their vocabulary."


def command(
    run: OneRun,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The zip file to write, or a folder for it.")] = Path(),
    model_only: Annotated[bool, typer.Option("--model-only", help=_MODEL_ONLY_HELP)] = False,
    seed: Annotated[int | None, typer.Option(help="Whose model. By default the first that finished.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a run, its verdicts and corrections, and its corpus to one zip file, for `highlights import` elsewhere."""
    stored = Workspace().run(run)
    holds: str
    if model_only:
        path = export_model(stored, out / model_file_name(stored) if out.is_dir() else out, seed)
        holds = contents(stored, seed)
    elif seed is None:
        path = export_run(stored, out / archive_name(stored) if out.is_dir() else out)
        holds = "It holds the corpus's texts and any reviewers' names, so share it with care."
    else:
        hint = Hint("Write that seed's model alone.", "model_only")
        raise InputError("The archive of a whole run holds every seed.", hint, code="conflicting-options")
    if as_json:
        print_json({"run": stored.id, "path": str(path)} | ({"notes": [holds]} if model_only else {}))
    else:
        stdout.print(f"Wrote {path}. {holds}")
