"""Flags that several commands share."""

from typing import Annotated, Literal

import typer

from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import quoted

Runs = Annotated[list[str], typer.Argument(metavar="RUN", help="name/started, or a name for its newest run.")]
OneRun = Annotated[str, typer.Argument(help="name/started, or a name for its newest run.")]
Only = Annotated[str | None, typer.Option(metavar="CLASS", help="Keep the texts of one class.")]
Column = Annotated[
    Literal["label", "predicted"], typer.Option(help="Whether --only goes by a text's label or by the prediction.")
]
Seeds = Annotated[str | None, typer.Option(help="Seeds, such as 0,1. By default every finished one.")]
Split = Annotated[str, typer.Option(help="train, val or test.")]


def parse_seeds(seeds: str | None) -> list[int] | None:
    if seeds is None:
        return None
    words = seeds.replace(",", " ").split()
    if not words or not all(word.isdecimal() and len(word) < 20 for word in words):
        raise InputError(
            f"--seeds takes whole numbers from 0 up, such as 0,1,2, not {quoted(seeds)}.", code="invalid-option"
        )
    return list(dict.fromkeys(map(int, words)))
