"""Gathers the commands, and turns bad input into a message and exit status 2."""

import ast
import functools
import importlib
import keyword
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from pyhighlights_core.cli.output import stderr, write_utf8
from pyhighlights_core.errors import InputError, message
from pyhighlights_core.version import __version__
from pyhighlights_core.wording import did_you_mean, quoted

# Each is the function `command` in the module of that name.
COMMANDS = (
    *("app", "audit", "fix", "prepare"),
    *("train", "grid", "runs", "resume", "repeat", "predictions", "predict"),
    *("explain", "probe", "slices", "report"),
    *("results", "archive", "import"),
    *("export", "push", "pull"),
    "space",
)
EVALUATIONS = ("zero-shot", "risk", "retrieval")


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except BrokenPipeError:
            raise  # `| head` closed the pipe; Typer ends quietly.
        except (InputError, OSError) as error:
            stderr.print(message(error))
            raise typer.Exit(2) from error

    return run


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"highlights-workbench {__version__}")
        raise typer.Exit


def _before_any_command(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    """Can I trust this corpus, and is the model right for the right words?"""
    write_utf8()


def _docstring(module: str) -> str | None:
    """Of a command, read without importing it: the list in `--help` would load every command's libraries."""
    body = ast.parse(Path(__file__).with_name(f"{module}.py").read_bytes()).body
    return next(
        ast.get_docstring(node) for node in body if isinstance(node, ast.FunctionDef) and node.name == "command"
    )


def _group(names: tuple[str, ...], prefix: str) -> typer.Typer:
    """Commands whose modules are imported when called for, so that one does not wait for another's libraries."""

    class Lazy(TyperGroup):
        is_listing = False

        def format_help(self, ctx: Any, formatter: Any) -> None:
            self.is_listing = True
            super().format_help(ctx, formatter)

        def list_commands(self, ctx: Any) -> list[str]:
            return [*names, *self.commands]

        def get_command(self, ctx: Any, cmd_name: str) -> Any:
            if cmd_name not in names:
                if cmd_name not in self.commands and (hint := did_you_mean(cmd_name, self.list_commands(ctx))):
                    ctx.fail(f"There is no command {quoted(cmd_name)}.{hint}")
                return super().get_command(ctx, cmd_name)
            module = prefix + cmd_name.replace("-", "_") + ("_" if keyword.iskeyword(cmd_name) else "")
            if self.is_listing:
                return TyperCommand(cmd_name, help=_docstring(module))
            alone = typer.Typer(add_completion=False)
            alone.command(cmd_name)(_guarded(importlib.import_module(f"pyhighlights_core.cli.{module}").command))
            return typer.main.get_command(alone)

    # No pretty exceptions: a traceback with its local variables could print a key.
    return typer.Typer(
        cls=Lazy, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, suggest_commands=False
    )


cli = _group(COMMANDS, "")
cli.callback()(_before_any_command)
cli.add_typer(_group(EVALUATIONS, "evaluate_"), name="evaluate", help="Question a corpus with a pretrained model.")
