"""What the commands that deal with Label Studio share."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.progress import Progress

from pyhighlights_core.cli.output import stderr

Merge = Annotated[bool, typer.Option("--merge", help="Make one span of adjacent selected words.")]
_INTERRUPTED = 130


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
