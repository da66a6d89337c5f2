"""What the commands that deal with Label Studio share."""

import signal
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from pyhighlights_core.cli.output import stderr
from pyhighlights_core.errors import InputError
from pyhighlights_core.hosting.app_files import app_folder
from pyhighlights_core.services import SERVICES, configured_address

Merge = Annotated[bool, typer.Option("--merge", help="Make one span of adjacent selected words.")]
_INTERRUPTED = 130


def address_and_key() -> tuple[str, str]:
    """Of the Label Studio that the app's secrets.toml names, unless the environment names one. Else both are empty."""
    address, key = SERVICES["label-studio"]
    # Streamlit's own places, the one that wins first. A key goes only to the address in its own file.
    for folder in () if configured_address("label-studio") else (app_folder(), Path.cwd(), Path.home()):
        if (path := folder / ".streamlit" / "secrets.toml").is_file():
            try:
                settings = tomllib.loads(path.read_text(encoding="utf-8"))
            except ValueError:
                # Without the parser's words, which may quote a key.
                raise InputError(f"{path} cannot be read: it must be valid TOML.", code="server-config") from None
            if address in settings:
                return str(settings[address]), str(settings.get(key, ""))
    return "", ""


@contextmanager
def cancellable_progress(doing: str) -> Iterator[Callable[[int, int], None]]:
    """A progress bar. Ctrl+C lets the request under way end, so that what the server holds is known."""
    from pyhighlights_core.handoff.client import TransferCancelled

    cancelled = False

    def cancel(*_: object) -> None:
        nonlocal cancelled
        cancelled = True
        signal.signal(signal.SIGINT, usual)
        stderr.print("Stopping after this request. Ctrl+C again stops at once.")

    def report(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if cancelled and done < total:
            raise TransferCancelled("Cancelled.", code="cancelled")

    usual = signal.signal(signal.SIGINT, cancel)
    try:
        with Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
            task = bar.add_task(doing, total=None)
            yield report
    except TransferCancelled as error:
        stderr.print(str(error))
        raise typer.Exit(_INTERRUPTED) from error
    finally:
        signal.signal(signal.SIGINT, usual)
