"""highlights train"""

from pathlib import Path
from typing import Annotated

import typer

from pyhighlights_core.cli.options import parse_seeds
from pyhighlights_core.cli.output import AsJson
from pyhighlights_core.cli.source import takes_corpus
from pyhighlights_core.cli.trained import report_runs, report_training
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.models.registry import DEFAULT_METHOD, METHODS
from pyhighlights_core.models.settings import Settings
from pyhighlights_core.training.grid import Grid
from pyhighlights_core.training.launch import start_cells
from pyhighlights_core.wording import listing, quoted

_MODEL_HELP = "\n\n".join(f"{name}: {card.idea}" for name, card in METHODS.items())
_SET_HELP = f"Change a setting; may be repeated. Keys: {listing(Settings.model_fields, most=99)}."


@takes_corpus
def command(
    corpus: Corpus,
    model: Annotated[str, typer.Option(help=_MODEL_HELP)] = DEFAULT_METHOD,
    seeds: Annotated[str, typer.Option(help="One model is trained for each, such as 0,1,2.")] = "0",
    name: Annotated[str | None, typer.Option(help="By default the corpus's name and the model's.")] = None,
    changes: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help=_SET_HELP)] = None,
    knowledge: Annotated[Path | None, typer.Option(help="For grounded: a file with one entry a line.")] = None,
    links: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="For grounded: the column with each text's entry numbers.")
    ] = None,
    for_label: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LABEL",
            help="Where a text has several labels: one to train a yes-or-no run for. Repeat it, or all.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Train a select-then-predict model, and wait for its scores."""
    settings = {key: [value] for key, value in map(_key_and_value, changes or ())}
    runs = start_cells(
        corpus, Grid([model], parse_seeds(seeds) or (), settings, name, knowledge, links, for_label or ())
    )
    if for_label:
        report_runs(runs, as_json)
    else:
        report_training(runs[0], as_json)


def _key_and_value(change: str) -> tuple[str, str]:
    key, equals, value = change.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, such as epochs=10, not {quoted(change)}.", code="invalid-option")
    return key.strip().replace("-", "_"), value.strip()
