"""`highlights export`: files that Label Studio imports."""

from pathlib import Path
from typing import Annotated

import typer

from pyhighlights_core.cli.options import Column, Only, Runs, Seeds, Split, parse_seeds
from pyhighlights_core.cli.output import AsJson, print_json, stderr, stdout
from pyhighlights_core.cli.transfer import Merge
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count


def command(
    runs: Runs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write. Several runs get a subfolder each.")],
    only: Only = None,
    column: Column = "label",
    split: Split = "test",
    seeds: Seeds = None,
    merge: Merge = False,
    as_json: AsJson = False,
) -> None:
    """Write one Label Studio file per seed, with the selected words highlighted."""
    from pyhighlights_core.handoff.export import HOW_TO_IMPORT, task_files, write_files
    from pyhighlights_core.handoff.tasks import RowSelection

    rows = RowSelection(split, parse_seeds(seeds), only, column)
    files = task_files([Workspace().run(name) for name in runs], rows, merge)
    write_files(files, out)
    if not files:
        stderr.print(f"Nothing to export, so no file was written. {rows.why_none}")
    if as_json:
        written = [
            {"path": str(out / file.path), "run": file.run.id, "seed": file.seed, "tasks": len(file.tasks)}
            for file in files
        ]
        print_json({"files": written})
    elif files:
        for file in files:
            stdout.print(f"{out / file.path}: {count(len(file.tasks), 'text')}")
        stdout.print(HOW_TO_IMPORT)
