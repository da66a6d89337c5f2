"""What every command prints: one JSON document or plain text, with progress on standard error."""

import io
import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    import pandas as pd

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document on standard output.")]

# Markup off: a class or a text that holds [brackets] is the user's, not a style.
stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def write_utf8() -> None:
    """Windows gives a pipe or a file its local code page, which cannot spell most languages."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def print_json(document: object) -> None:
    typer.echo(json.dumps(document, allow_nan=False, indent=2))


def print_table(frame: "pd.DataFrame") -> None:
    table = Table(*map(str, frame.columns), box=box.SIMPLE_HEAD)
    for row in frame.itertuples(index=False):
        table.add_row(*map(str, row))
    stdout.print(table)
