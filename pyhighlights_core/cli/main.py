"""Gathers the commands, and turns bad input into a message and exit status 2."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import typer

from pyhighlights_core.cli.output import stderr
from pyhighlights_core.errors import InputError

# Each is the function `command` in the module of that name.
COMMANDS = ("app", "audit", "prepare", "train", "runs", "predictions", "export", "push")

cli = typer.Typer(
    help="Can I trust this corpus, and is the model right for the right words?",
    no_args_is_help=True,
    add_completion=False,
    # A traceback with its local variables could print a key.
    pretty_exceptions_enable=False,
)


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except BrokenPipeError:
            raise  # `| head` closed the pipe; Typer ends quietly.
        except (InputError, OSError) as error:
            stderr.print(str(error))
            raise typer.Exit(2) from error

    return run


for _name in COMMANDS:
    cli.command(_name)(_guarded(importlib.import_module(f"pyhighlights_core.cli.{_name}").command))
