"""highlights train"""

import time
from typing import Annotated

import typer
from rich.progress import BarColumn, Progress, TextColumn

from pyhighlights_core.analysis.summary import headline, score_table
from pyhighlights_core.cli.options import parse_seeds
from pyhighlights_core.cli.output import AsJson, print_json, print_table, stderr, stdout
from pyhighlights_core.cli.source import takes_corpus
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.progress import progress
from pyhighlights_core.runs.run import Run
from pyhighlights_core.training.launch import start_training
from pyhighlights_core.training.settings import MODELS, Settings
from pyhighlights_core.wording import listing, quoted

_SET_HELP = f"Change a setting; may be repeated. Keys: {listing(Settings.model_fields, most=99)}."


@takes_corpus
def command(
    corpus: Corpus,
    model: Annotated[str, typer.Option(help=" ".join(MODELS.values()))] = "fr",
    seeds: Annotated[str, typer.Option(help="One model is trained for each, such as 0,1,2.")] = "0",
    name: Annotated[str | None, typer.Option(help="By default the corpus's name and the model's.")] = None,
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help=_SET_HELP)] = None,
    as_json: AsJson = False,
) -> None:
    """Train a select-then-predict model, and wait for its scores."""
    settings = dict(map(_key_and_value, changes or ()))
    run = start_training(corpus, model=model, seeds=parse_seeds(seeds) or (), name=name, settings=settings)
    for note in run.notes:
        stderr.print(note)
    _follow(run)
    run.wait()
    if as_json:
        print_json({"run": run.id, "metrics": run.metrics(), "baselines": run.baselines(), "notes": run.notes})
        return
    stdout.print(headline(run))
    print_table(score_table(run))
    stdout.print(f"Read its words: highlights predictions {run.id}")


def _key_and_value(change: str) -> tuple[str, str]:
    key, equals, value = change.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, such as epochs=10, not {quoted(change)}.")
    return key.strip().replace("-", "_"), value.strip()


def _follow(run: Run) -> None:
    with Progress(BarColumn(), TextColumn("{task.description}", markup=False), console=stderr, transient=True) as bar:
        task = bar.add_task("", total=1)
        try:
            while run.is_active:
                now = progress(run)
                bar.update(task, completed=now.share, description=now.sentence)
                time.sleep(0.5)
        except KeyboardInterrupt:
            # The worker is detached, so Ctrl+C does not reach it.
            run.cancel()
            stderr.print(f"Cancelled {run.id}. Seeds that had finished are kept.")
            raise
