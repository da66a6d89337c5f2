"""Files of texts without labels."""

from pathlib import Path
from typing import NamedTuple

from pyhighlights_core.corpus import limits
from pyhighlights_core.corpus.reading import names
from pyhighlights_core.corpus.reading.decoding import decode
from pyhighlights_core.corpus.reading.opening import open_source
from pyhighlights_core.corpus.reading.options import ReadOptions
from pyhighlights_core.corpus.reading.proposal import ROLES, propose_or_refuse
from pyhighlights_core.corpus.reading.table import as_text
from pyhighlights_core.corpus.reading.texts import read_texts
from pyhighlights_core.errors import InputError

_IN_NO_TEXT = "\x1f"


class Lines(NamedTuple):
    texts: list[str]
    notes: list[str]
    """What the reader noticed."""
    columns: dict[str, list[str]]
    """The whole file as a table, with the texts among its columns."""


def read_lines(path: Path, column: str | None = None, header: bool | None = None) -> Lines:
    """The lines of a text file that are not blank, or the text column of a table."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    suffix, separator = path.suffix.lower(), None
    if suffix in ("", ".txt", ".md", ".csv"):
        limits.FILE_SIZE.check(path.stat().st_size / limits.MEGABYTE, path.name)
        text, notes = decode(path.read_bytes(), path.name, None)
        lines = [line for line in text.replace("\r", "\n").split("\n") if line.strip()]
        if not lines:
            raise InputError(f"{path.name} is empty.")
        if suffix != ".csv" and column is None:
            return _alone(lines[1:] if header else lines, notes)
        # Under a header of one column, a comma belongs to its text.
        if names.key(lines[0]) in (*names.USUAL["text"], names.key(column or "text")):
            separator = _IN_NO_TEXT
    chosen = {"text": column, "header": header, "separator": separator}
    options = ReadOptions.model_validate(dict.fromkeys(ROLES, "") | chosen)
    source = open_source(path, options)
    if source.whole:
        return _alone([text for frame in source.whole.splits.values() for text in frame["text"]], [])
    proposal = propose_or_refuse(source, options)
    texts = read_texts(source, proposal.columns["text"], proposal.tokens, None)[0]
    columns = {title: list(map(as_text, cells)) for title, cells in source.columns.items()}
    return Lines(texts, source.all_notes + proposal.notes, columns)


def _alone(texts: list[str], notes: list[str]) -> Lines:
    return Lines(texts, notes, {"text": texts})
