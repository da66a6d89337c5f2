"""`highlights push`: runs into a Label Studio project."""

from dataclasses import asdict
from typing import Annotated

import typer

from pyhighlights_core.cli.options import Column, Only, Runs, Seeds, Split, parse_seeds
from pyhighlights_core.cli.output import AsJson, print_json, stderr, stdout
from pyhighlights_core.cli.transfer import Merge, address_and_key, cancellable_progress
from pyhighlights_core.runs.store import Workspace


def command(
    runs: Runs,
    project: Annotated[str, typer.Option(metavar="TITLE", help="The project to create, or to add to.")],
    only: Only = None,
    column: Column = "label",
    split: Split = "test",
    seeds: Seeds = None,
    merge: Merge = False,
    as_json: AsJson = False,
) -> None:
    """Send predictions to the Label Studio at LABEL_STUDIO_URL, with the key in LABEL_STUDIO_API_KEY.

    Both may stand in the app's secrets.toml instead. Only what the project lacks is added, so a push can be
    repeated, and annotations are never touched. Ctrl+C stops it once the batch under way has arrived.
    """
    from pyhighlights_core.handoff.client import Server
    from pyhighlights_core.handoff.push import push
    from pyhighlights_core.handoff.tasks import RowSelection

    rows = RowSelection(split, parse_seeds(seeds), only, column)
    chosen = [Workspace().run(name) for name in runs]
    with cancellable_progress("Sending") as progress:
        pushed = push(chosen, project, Server.at(*address_and_key()), rows, progress, merge)
    if pushed is None:
        stderr.print(f"Nothing to send, so no project was created or changed. {rows.why_none}")
    if as_json:
        print_json(asdict(pushed) if pushed else {"project": None, "tasks": 0})
    elif pushed:
        stdout.print(f"{pushed.summary}\n{pushed.url}")
