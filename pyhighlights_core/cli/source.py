"""The SOURCE argument and the reading flags, shared by every command that starts from a corpus."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from pyhighlights_core.cli.output import stderr
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import ReadOptions
from pyhighlights_core.notes import Hint
from pyhighlights_core.prepare.summary import sentences
from pyhighlights_core.wording import validation_reason
from pyhighlights_core.workspace import editing
from pyhighlights_core.workspace.sources import open_corpus
from pyhighlights_core.workspace.store import CorpusStore

_SOURCE = typer.Argument(
    metavar="SOURCE...",
    help="A file, one file per split, a folder, a stored corpus, a built-in name such as demo, or hf:DATASET.",
    show_default=False,
)
WITH_EDITS = typer.Option(
    "--with-edits",
    help="First apply the fixes and corrections that were made in the app.",
    rich_help_panel="Reading files",
)
_FLAGS = {
    "text": ("COLUMN", "The column with the texts: its name, or its position from 1. Repeat it to join several."),
    "pair": ("COLUMN", 'The column with the second text of each pair, such as the hypothesis. "" for none.'),
    "label": ("COLUMN", 'The column with the classes. Repeat it for labels in several columns. "" for none.'),
    "multi_label": (None, 'Whether a text has several labels: in a cell such as "a, b", or in a row for each.'),
    "split": ("COLUMN", 'The column that says train, val or test. "" for none.'),
    "split_map": (
        "NAME=SPLIT",
        "The split that a value, file or sheet stands for: train, val, test, or none to leave a file out. "
        "Repeat it for each. The name * is all the rest.",
    ),
    "highlights": ("COLUMN", 'The column with 0/1 lists, character spans or highlighted phrases. "" for none.'),
    "group": ("COLUMN", 'The column with each text\'s author, document or patient. "" for none.'),
    "annotator": ("COLUMN", 'The column that names the annotator, if each has a row of their own. "" for none.'),
    "id": ("COLUMN", 'The column with your own id for each row. "" for none.'),
    "one_label": ("LABEL", "Where a text has several labels, the one to ask about as yes or no."),
    "tokens": ("KIND", "How a text is cut into words: whitespace, emoji, punctuation or characters."),
    "sheet": ("NAME", "The sheet of a workbook."),
    "header": (None, "Whether the first row names the columns."),
    "header_row": ("NUMBER", "The row that names the columns, from 1. The rows above it are skipped."),
    "separator": (
        "CHARACTER",
        'What stands between two cells, such as ";" or tab. none for one column, space after a leading label.',
    ),
    "encoding": ("NAME", "The encoding of a text file, such as cp1252."),
}
_REPEATED = ("text", "label", "highlights", "split_map")


def takes_corpus(command: Callable[..., None], offers_edits: bool = True) -> Callable[..., None]:
    """Put SOURCE and the reading flags in place of a command's first parameter, `corpus`."""

    @functools.wraps(command)
    def run(source: list[str], **arguments: Any) -> None:
        options = reading_options(**{name: arguments.pop(name) for name in _FLAGS})
        corpus = open_corpus(source, options)
        for note in corpus.receipt.notes:
            stderr.print(note)
        command(_edited(corpus, arguments.pop("with_edits")) if offers_edits else corpus, **arguments)

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = list(inspect.signature(command, eval_str=True).parameters.values())[1:]
    parameters = [
        inspect.Parameter("source", keyword, annotation=Annotated[list[str], _SOURCE]),
        *(parameter.replace(kind=keyword) for parameter in own),
        *[inspect.Parameter("with_edits", keyword, default=False, annotation=Annotated[bool, WITH_EDITS])]
        * offers_edits,
        *(inspect.Parameter(name, keyword, default=None, annotation=_flag(name)) for name in _FLAGS),
    ]
    # Typer reads a command's flags off these two.
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _edited(corpus: Corpus, is_wanted: bool) -> Corpus:
    """Only when asked, so that a fingerprint or a file always means the same rows."""
    if not is_wanted:
        for note in editing.unapplied_notes(CorpusStore(), corpus):
            stderr.print(note)
        return corpus
    edited = editing.with_edits(CorpusStore(), corpus)
    steps = edited.corpus.receipt.steps[-1:] if edited.corpus.fingerprint != corpus.fingerprint else ()
    for note in (*edited.notes, *(note for step in steps for note in sentences(step))):
        stderr.print(note)
    return edited.corpus


def reading_options(**flags: Any) -> ReadOptions:
    try:
        return ReadOptions(**flags)
    except ValidationError as error:
        problem = error.errors()[0]
        reason = validation_reason(problem["msg"].removeprefix("Value error, "))
        raise InputError(f"{Hint('', str(problem['loc'][0])).flag}: {reason}.", code="invalid-option") from error


def reading_option(name: str) -> Any:
    """The flag for one field of `ReadOptions`."""
    metavar, sentence = _FLAGS[name]
    word = name.replace("_", "-")
    flag = f"--{word}" if metavar else f"--{word}/--no-{word}"
    return typer.Option(flag, metavar=metavar, help=sentence, show_default=False, rich_help_panel="Reading files")


def _flag(name: str) -> Any:
    kind = list[str] | None if name in _REPEATED else ReadOptions.model_fields[name].annotation
    return Annotated[kind, reading_option(name)]
