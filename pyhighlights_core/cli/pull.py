"""`highlights pull`: corrections from Label Studio and from Review, as a new corpus."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pyhighlights_core.cli.options import OneRun
from pyhighlights_core.cli.output import AsJson, print_json, print_table, stderr, stdout
from pyhighlights_core.cli.transfer import address_and_key, cancellable_progress
from pyhighlights_core.errors import InputError
from pyhighlights_core.handoff import feedback_report
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, quoted

if TYPE_CHECKING:
    from pyhighlights_core.corpus.corpus import Corpus
    from pyhighlights_core.handoff.feedback import Feedback
    from pyhighlights_core.runs.run import Run


def command(
    run: OneRun,
    project: Annotated[
        str, typer.Option(metavar="TITLE", help="The project to read. By default every one that holds the run.")
    ] = "",
    file: Annotated[
        Path | None, typer.Option(metavar="JSON", help="Read Label Studio's JSON export in place of a server.")
    ] = None,
    accept_ticked: Annotated[
        bool, typer.Option("--accept-ticked", help="Take a class that came ticked and was left so as a correction.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would change, and store nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Store the corrections made in Label Studio and on the Review page in the edit log, and as a new corpus.

    The server is at LABEL_STUDIO_URL, with the key in LABEL_STUDIO_API_KEY, in the environment or in the app's
    secrets.toml. Nothing there is changed.
    """
    workspace = Workspace()
    feedback = dataclasses.replace(_read_feedback(workspace.run(run), project, file), accept_ticked=accept_ticked)
    for note in feedback.notes:
        stderr.print(note)
    if not as_json:
        _print_changes(feedback)
    if not dry_run:
        feedback.store_pull()
    if as_json:
        print_json(feedback_report.to_json(feedback))
    elif feedback.corpus is None:
        stdout.print(feedback_report.why_no_corpus(feedback))
    elif dry_run:
        stdout.print("Nothing was stored. Leave out --dry-run to store this corpus.")
    else:
        _print_stored(feedback.corpus)


def _print_changes(feedback: "Feedback") -> None:
    stdout.print(
        "\n".join([*feedback_report.progress_sentences(feedback), *feedback_report.finding_sentences(feedback)])
    )
    for table in feedback_report.tables(feedback):
        print_table(table)
    if feedback.disagreements:
        sentence = feedback_report.disagreement_sentence(feedback)
        stdout.print(f"{sentence} The Review page settles them, under Bring corrections back.")
    for one in feedback.disagreements:
        answers = [f"    {option.source}: {one.format_answer(option.answer)}" for option in one.given_options]
        stdout.print("\n".join([f"  {one.title}, {quoted(one.text)}", *answers, f"    {one.state}"]))
    if feedback.label_changes:
        stdout.print(f"{count(len(feedback.label_changes), 'label changes', 'labels change')}:")
    # Lines, not a table: a narrow terminal would cut the names of the classes.
    for _, row, before, after, names, text in feedback_report.label_table(feedback).itertuples(index=False):
        stdout.print(f"  {row}, {quoted(text)}: {before} -> {after}" + f", chosen by {names}" * bool(names))
    if feedback.corpus:
        stdout.print("\n".join(feedback.change_notes))


def _print_stored(corpus: "Corpus") -> None:
    stdout.print(f"Stored as {corpus.name}, with the fingerprint {corpus.fingerprint}.")
    if "train" in corpus.splits and corpus.splits["train"]["highlights"].notna().any():
        stdout.print(f"To learn from its highlights: highlights train {corpus.fingerprint} --set supervised=true")


def _read_feedback(run: "Run", project: str, file: Path | None) -> "Feedback":
    from pyhighlights_core.handoff.client import URL_VARIABLE, Server
    from pyhighlights_core.handoff.feedback import Feedback, review_corrections
    from pyhighlights_core.handoff.pull import NoProject, pull, pull_file
    from pyhighlights_core.io.limits import FILE_SIZE, MEGABYTE
    from pyhighlights_core.services import configured_address

    if file and project:
        raise InputError(
            "--project names a project on a server, and --file reads no server. Give one of them.",
            code="invalid-option",
        )
    if file:
        FILE_SIZE.check(file.stat().st_size / MEGABYTE, str(file))
        return pull_file(run, file.name, file.read_bytes())
    address, key = address_and_key()
    try:
        if not (address or configured_address("label-studio") or project):
            raise NoProject(
                f"Label Studio was not read: its address is missing ({URL_VARIABLE}).", code="missing-address"
            )
        with cancellable_progress("Reading") as progress:
            return pull(run, Server.at(address, key), project, progress)
    except NoProject as error:
        if not review_corrections(run):
            raise error.with_text(f"{error.note.text} Nothing was corrected in Review either.") from None
        stderr.print(str(error))
        return Feedback.from_review(run)
