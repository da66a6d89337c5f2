"""The SOURCE argument and the reading flags, shared by every command that starts from a corpus."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from pyhighlights_core.cli.output import stderr
from pyhighlights_core.io import ReadOptions
from pyhighlights_core.workspace.sources import open_corpus

_SOURCE = typer.Argument(
    metavar="SOURCE...",
    help="A file, one file per split, a folder, a stored corpus, a built-in name such as demo, or hf:DATASET.",
    show_default=False,
)
_FLAGS = {
    "text": ("COLUMN", "The column with the texts: its name, or its position from 1."),
    "label": ("COLUMN", "The column with the classes."),
    "split": ("COLUMN", 'The column that says train, val or test. "" for none.'),
    "highlights": ("COLUMN", 'The column with 0/1 lists, character spans or highlighted phrases. "" for none.'),
    "group": ("COLUMN", 'The column with each text\'s author, document or patient. "" for none.'),
    "annotator": ("COLUMN", 'The column that names the annotator, if each has a row of their own. "" for none.'),
    "id": ("COLUMN", 'The column with your own id for each row. "" for none.'),
    "one_label": ("LABEL", "Where a text has several labels, the one to ask about as yes or no."),
    "tokens": ("KIND", "How a text is cut into words: whitespace, punctuation or characters."),
    "sheet": ("NAME", "The sheet of a workbook."),
    "header": (None, "Whether the first row names the columns."),
    "separator": ("CHARACTER", 'What stands between two cells, such as ";" or tab. none for a single column.'),
    "encoding": ("NAME", "The encoding of a text file, such as cp1252."),
}


def takes_corpus(command: Callable[..., None]) -> Callable[..., None]:
    """Put SOURCE and the reading flags in place of a command's first parameter, `corpus`."""

    @functools.wraps(command)
    def run(source: list[str], **arguments: Any) -> None:
        options = ReadOptions(**{name: arguments.pop(name) for name in _FLAGS})
        corpus = open_corpus(source, options)
        for note in corpus.receipt.notes:
            stderr.print(note)
        command(corpus, **arguments)

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = list(inspect.signature(command, eval_str=True).parameters.values())[1:]
    parameters = [
        inspect.Parameter("source", keyword, annotation=Annotated[list[str], _SOURCE]),
        *(parameter.replace(kind=keyword) for parameter in own),
        *(inspect.Parameter(name, keyword, default=None, annotation=_flag(name)) for name in _FLAGS),
    ]
    # Typer reads a command's flags off these two.
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def reading_option(name: str) -> Any:
    """The flag for one field of `ReadOptions`."""
    metavar, sentence = _FLAGS[name]
    flag = "--header/--no-header" if name == "header" else f"--{name.replace('_', '-')}"
    return typer.Option(flag, metavar=metavar, help=sentence, show_default=False, rich_help_panel="Reading files")


def _flag(name: str) -> Any:
    return Annotated[ReadOptions.model_fields[name].annotation, reading_option(name)]
