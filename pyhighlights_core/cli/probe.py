"""highlights probe"""

from typing import Annotated

import typer
from rich.progress import BarColumn, Progress, TextColumn

from pyhighlights_core.cli.options import OneRun
from pyhighlights_core.cli.output import AsJson, print_json, stderr, stdout
from pyhighlights_core.explain.probes.probing import probe_run
from pyhighlights_core.explain.probes.result import overall_sentence
from pyhighlights_core.explain.probes.trials import TEXTS
from pyhighlights_core.runs.store import Workspace


def command(
    run: OneRun,
    phrase: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Probe this in place of the audit's suspects. May be repeated."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Whose model to ask. By default the first finished one.")] = None,
    texts: Annotated[int, typer.Option(help="The most texts that one change is tried on.")] = TEXTS,
    as_json: AsJson = False,
) -> None:
    """Test whether a run's model uses a shortcut, by putting it into held-out texts and taking it out."""
    stored = Workspace().run(run)
    with Progress(BarColumn(), TextColumn("{task.description}", markup=False), console=stderr, transient=True) as bar:
        task = bar.add_task("Loading the model", total=1)
        probes = probe_run(
            stored,
            phrase or (),
            seed=seed,
            texts=texts,
            progress=lambda done, feature: bar.update(task, completed=done, description=feature),
        )
    if as_json:
        print_json([probe.to_json() for probe in probes])
        return
    stdout.print(
        overall_sentence(probes) or "The audit names no suspect. Probe any wording with --phrase.", style="bold"
    )
    for probe in probes:
        stdout.print(f"\n{probe.verdict}: {probe.feature}", style="bold")
        stdout.print(f"  {probe.sentence} {probe.details}".rstrip())
        for example in probe.examples if probe.relies else ():
            stdout.print(f"    {example.line()}", style="dim")
