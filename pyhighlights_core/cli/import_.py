"""`highlights import`: an archived run, or the predictions of another tool."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pyhighlights_core.cli.output import AsJson, print_json, stderr, stdout
from pyhighlights_core.errors import InputError
from pyhighlights_core.results.imported.importing import KEEP, already_here, import_predictions
from pyhighlights_core.runs.archive import import_archive, is_run_archive
from pyhighlights_core.runs.store import Workspace


def _column(holds: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f'The column with {holds}. "" for none.', rich_help_panel="Columns")


def command(
    file: Annotated[Path, typer.Argument(help="An archive of a run, or predictions as JSON Lines, CSV or Excel.")],
    name: Annotated[str | None, typer.Option(help="What to call the run.")] = None,
    corpus: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="The corpus that the ids or texts come from, to compare with its runs."),
    ] = None,
    keep: Annotated[
        float | None, typer.Option(metavar="SHARE", help=f"How much of each text to select by score ({KEEP}).")
    ] = None,
    text: Annotated[str | None, _column("the texts")] = None,
    predicted: Annotated[str | None, _column("the predicted class")] = None,
    selected: Annotated[str | None, _column("the selected words, or their positions")] = None,
    scores: Annotated[str | None, _column("a score per word")] = None,
    confidence: Annotated[str | None, _column("the probability of the predicted class")] = None,
    label: Annotated[str | None, _column("the true class")] = None,
    highlights: Annotated[str | None, _column("the gold highlights")] = None,
    as_json: AsJson = False,
) -> None:
    """Add an archived run, or any model's predictions, with or without explanations, as a run."""
    roles = {"text": text, "predicted": predicted, "selected": selected, "scores": scores}
    roles |= {"confidence": confidence, "label": label, "highlights": highlights}
    columns = {role: title for role, title in roles.items() if title is not None}
    if is_run_archive(file):
        if columns or corpus or keep is not None:
            raise InputError(f"{file.name} is the archive of a run, which takes --name alone.", code="invalid-option")
        archive = import_archive(file, Workspace())
        run, is_new, outcome = archive.run, archive.is_new, archive.sentence(file.name)
        if name and is_new:
            run.revise(name=name)
    else:
        earlier = {run.id for run in Workspace().runs()}
        run = import_predictions(file, name, corpus=corpus or None, keep=keep, columns=columns)
        is_new = run.id not in earlier
        outcome = f"Imported as {run.id}." if is_new else already_here(file.name, run)
    if is_new:
        for note in run.notes:
            stderr.print(note)
    else:
        renaming = " Rename it on the Results page." * (name not in (None, run.manifest.name))
        (stderr if as_json else stdout).print(outcome + renaming)
    if as_json:
        print_json({"run": run.id, "metrics": run.metrics(), "notes": run.notes})
    elif is_new:
        stdout.print(f"{outcome} `highlights results` shows its scores.")
