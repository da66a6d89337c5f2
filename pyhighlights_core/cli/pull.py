"""`highlights pull`: corrections from Label Studio and from Review, as a new corpus."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pyhighlights_core.cli.options import OneRun
from pyhighlights_core.cli.output import AsJson, print_json, print_table, stderr, stdout
from pyhighlights_core.cli.transfer import cancellable_progress
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.workspace import Workspace

if TYPE_CHECKING:
    from pyhighlights_core.review.feedback import Feedback
    from pyhighlights_core.runs.run import Run


def command(
    run: OneRun,
    project: Annotated[
        str, typer.Option(metavar="TITLE", help="The project to read. By default every one that holds the run.")
    ] = "",
    file: Annotated[
        Path | None, typer.Option(metavar="JSON", help="Read Label Studio's JSON export in place of a server.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Store the corrections made in Label Studio and on the Review page as a new corpus.

    The server is at LABEL_STUDIO_URL, with the key in LABEL_STUDIO_API_KEY. Nothing there is changed.
    """
    workspace = Workspace()
    feedback = _gather(workspace.run(run), project, file)
    if corpus := feedback.corpus:
        workspace.store(corpus)
    for note in feedback.studio.notes:
        stderr.print(note)
    if as_json:
        print_json(feedback.to_json())
        return
    stdout.print("\n".join([*feedback.progress_sentences, *feedback.finding_sentences]))
    for table in feedback.tables():
        print_table(table)
    if corpus is None:
        stdout.print(feedback.why_no_corpus)
        return
    stdout.print("\n".join(corpus.receipt.steps[-1].notes))
    stdout.print(f"Stored as {corpus.name}, with the fingerprint {corpus.fingerprint}.")
    if any(one.split == "train" and one.selected is not None for one in feedback.corrections):
        stdout.print(f"To learn from its highlights: highlights train {corpus.fingerprint} --set supervised=true")


def _gather(run: "Run", project: str, file: Path | None) -> "Feedback":
    from pyhighlights_core.corpus.limits import FILE_SIZE, MEGABYTE
    from pyhighlights_core.review.client import URL_VARIABLE, Server
    from pyhighlights_core.review.feedback import Feedback, review_corrections
    from pyhighlights_core.review.pull import NoProject, pull, pull_file
    from pyhighlights_core.services import configured_address

    if file and project:
        raise InputError("--project names a project on a server, and --file reads no server. Give one of them.")
    if file:
        FILE_SIZE.check(file.stat().st_size / MEGABYTE, str(file))
        return pull_file(run, file.name, file.read_bytes())
    try:
        if not configured_address("label-studio") and not project:
            raise NoProject(f"Label Studio was not read: its address is missing ({URL_VARIABLE}).")
        with cancellable_progress("Reading") as progress:
            return pull(run, Server.at(), project, progress)
    except NoProject as error:
        if not review_corrections(run):
            raise InputError(f"{error} Nothing was corrected in Review either.") from None
        stderr.print(str(error))
        return Feedback.from_review(run)
