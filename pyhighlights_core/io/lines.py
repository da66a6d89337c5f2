"""Files of texts without labels."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits
from pyhighlights_core.io.columns.roles import ROLES, propose_or_refuse
from pyhighlights_core.io.columns.texts import read_texts
from pyhighlights_core.io.formats.decoding import decode
from pyhighlights_core.io.opening import open_source
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import Table
from pyhighlights_core.notes import Note

_PLAIN_SUFFIXES = ("", ".txt", ".md")


class Lines(NamedTuple):
    texts: list[str]
    notes: list[Note]
    """What the reader noticed."""
    columns: dict[str, list[Any]]
    """The whole file as a table, with the texts among its columns."""


def read_lines(path: Path, options: ReadOptions | None = None) -> Lines:
    """The lines of a text file that are not blank, or the text column of a table."""
    options = options or ReadOptions()
    return lines_of(open_lines(path, options), options)


def texts_only(options: ReadOptions) -> ReadOptions:
    """With no column sought but the text's."""
    return options.model_copy(update={role: "" for role in ROLES if role != "text"})


def open_lines(path: Path, options: ReadOptions) -> Source:
    """A text file is one column, unless `options` name a column or a separator."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.", code="missing-file")
    if path.suffix.lower() in _PLAIN_SUFFIXES and options.text is None and options.separator is None:
        limits.FILE_SIZE.check(path.stat().st_size / limits.MEGABYTE, path.name)
        text, notes = decode(path.read_bytes(), path.name, options.encoding)
        lines = [line for line in re.split(r"\r\n?|\n", text)[(options.header_row or 1) - 1 :] if line.strip()]
        has_header = bool(options.header_row) if options.header is None else options.header
        if not (texts := lines[1:] if has_header else lines):
            raise InputError(
                f"{path.name} has a header but no texts." if lines else f"{path.name} is empty.", code="no-rows"
            )
        return _one_column(path.name, texts, notes)
    source = open_source(path, texts_only(options))
    if source.whole:
        return _one_column(path.name, [text for frame in source.whole.splits.values() for text in frame["text"]], [])
    return source


def lines_of(source: Source, options: ReadOptions) -> Lines:
    proposal = propose_or_refuse(source, texts_only(options))
    texts = read_texts(source, proposal.columns["text"], proposal.tokens, None)[0]
    return Lines(texts, source.all_notes + proposal.notes, source.columns)


def _one_column(name: str, texts: list[str], notes: list[Note]) -> Source:
    return Source(name, [Table(name, {"text": list(texts)}, range(1, len(texts) + 1), "text")], {}, notes)
