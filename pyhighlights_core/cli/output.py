"""What every command prints: one JSON document or plain text, with progress on standard error."""

import json
from typing import Annotated

import typer
from rich.console import Console

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document on standard output.")]

# Markup off: a class or a text that holds [brackets] is the user's, not a style.
stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_json(document: object) -> None:
    typer.echo(json.dumps(document, allow_nan=False, indent=2))
