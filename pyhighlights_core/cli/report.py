"""`highlights report`: one page about a run, to hand on."""

from pathlib import Path
from typing import Annotated

import typer

from pyhighlights_core.cli.options import OneRun
from pyhighlights_core.cli.output import AsJson, print_json, stderr, stdout
from pyhighlights_core.errors import InputError
from pyhighlights_core.report.html import run_report
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.storage import replacing


def command(
    run: OneRun,
    html: Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="Where to write it.")],
    seed: Annotated[int | None, typer.Option(help="Whose answers are sliced and shown. By default the first.")] = None,
    unmasked: Annotated[
        bool, typer.Option("--unmasked", help="Leave e-mail addresses and other personal data in the report.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write one offline page for whoever signs a model off: its data, scores, weak slices, probes and verdicts."""
    stored, path = Workspace().run(run), html.expanduser()
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} exists, and is no web page. Name a file that ends in .html.", code="would-overwrite")
    with stderr.status("Auditing the corpus, and slicing the answers"):
        page = run_report(stored, seed=seed, masked=not unmasked)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
    if as_json:
        print_json({"run": stored.id, "html": str(path)})
    else:
        stdout.print(f"Wrote {path}.")
