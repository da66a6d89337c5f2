"""highlights predict"""

from pathlib import Path
from typing import Annotated

import typer

from pyhighlights_core.cli.options import OneRun
from pyhighlights_core.cli.output import AsJson, print_json, stderr, stdout
from pyhighlights_core.cli.source import reading_option, reading_options
from pyhighlights_core.corpus.text import bracket_selected
from pyhighlights_core.explain.apply import predict_texts, with_class_names
from pyhighlights_core.explain.predictor import require_predictor
from pyhighlights_core.io.lines import read_lines
from pyhighlights_core.runs.store import Workspace


def command(
    run: OneRun,
    file: Annotated[Path, typer.Argument(help="A .txt file with one text a line, or a table.")],
    text: Annotated[list[str] | None, reading_option("text")] = None,
    pair: Annotated[str | None, reading_option("pair")] = None,
    seed: Annotated[int | None, typer.Option(help="Whose model. By default the first that finished.")] = None,
    words: Annotated[bool, typer.Option(help="Score the words of your own model, at one reading a word.")] = True,
    sheet: Annotated[str | None, reading_option("sheet")] = None,
    header: Annotated[bool | None, reading_option("header")] = None,
    header_row: Annotated[int | None, reading_option("header_row")] = None,
    separator: Annotated[str | None, reading_option("separator")] = None,
    encoding: Annotated[str | None, reading_option("encoding")] = None,
    as_json: AsJson = False,
) -> None:
    """Apply a run's model to new texts."""
    stored = Workspace().run(run)
    options = reading_options(
        text=text, pair=pair, sheet=sheet, header=header, header_row=header_row, separator=separator, encoding=encoding
    )
    require_predictor(stored)
    record = stored.corpus_record()
    texts, notes, _ = read_lines(file, options, parts=record.parts, is_pair=record.is_pair)
    for note in notes:
        stderr.print(note)
    answers = with_class_names(predict_texts(stored, texts, seed, words=words), stored.classes)
    if as_json:
        print_json(answers.to_dict("records"))
        return
    for row in answers.itertuples():
        answer = f"{row.predicted} ({row.confidence:.0%})" if row.tokens else "(blank)"
        stdout.print(f"{answer}: {bracket_selected(row.text, row.tokens, row.selected)}")
