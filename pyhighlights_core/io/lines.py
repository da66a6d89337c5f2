"""Files of texts without labels."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pyhighlights_core.corpus.parts import PART_BREAK
from pyhighlights_core.corpus.provenance import text_columns
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits
from pyhighlights_core.io.columns.roles import ROLES, Proposal, propose, settled
from pyhighlights_core.io.columns.texts import read_parts
from pyhighlights_core.io.formats.decoding import decode
from pyhighlights_core.io.opening import open_source
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import Table
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import listing, quoted

_PLAIN_SUFFIXES = ("", ".txt", ".md")


class Lines(NamedTuple):
    texts: list[str]
    notes: list[Note]
    """What the reader noticed."""
    columns: dict[str, list[Any]]
    """The whole file as a table, with the texts among its columns."""


def read_lines(
    path: Path, options: ReadOptions | None = None, *, parts: Sequence[str] = (), is_pair: bool = False
) -> Lines:
    """The lines of a text file that are not blank, or a table's texts. `parts` and `is_pair` are a model's corpus's."""
    options = options or ReadOptions()
    return lines_of(open_lines(path, options), options, parts=parts, is_pair=is_pair)


def texts_only(options: ReadOptions) -> ReadOptions:
    """With no column sought but the text's."""
    others = {role: "" for role in ROLES if role != "text"}
    return options.model_copy(update=others | {"pair": options.pair or ""})


def propose_texts(
    source: Source, options: ReadOptions, *, parts: Sequence[str] = (), is_pair: bool = False
) -> Proposal:
    """The columns that a model was trained on, where the table has them and `options` name no others."""
    chosen: dict[str, Any] = {"pair": options.pair} if is_pair else {}
    if parts and options.text is None and options.pair is None and all(map(source.named, parts)):
        chosen = {"text": list(parts[:-1]), "pair": parts[-1]} if is_pair else {"text": list(parts)}
    return propose(source, texts_only(options).model_copy(update=chosen))


def open_lines(path: Path, options: ReadOptions) -> Source:
    """A text file is one column, unless `options` name a column or a separator."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.", code="missing-file")
    is_table = options.text is not None or options.separator is not None or options.pair
    if path.suffix.lower() in _PLAIN_SUFFIXES and not is_table:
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


def lines_of(source: Source, options: ReadOptions, *, parts: Sequence[str] = (), is_pair: bool = False) -> Lines:
    proposal = settled(source, propose_texts(source, options, parts=parts, is_pair=is_pair))
    titles, notes = text_columns(proposal.columns), source.all_notes + proposal.notes
    texts = read_parts(source, titles, proposal.tokens)[0]
    # Our own exports hold the parts in one column.
    if len(titles) < len(parts) and not any(PART_BREAK in text for text in texts):
        text = f"The model reads {listing(map(quoted, parts))}, but only {listing(map(quoted, titles))} was found."
        if is_pair and not titles[1:]:
            raise InputError(text, Hint("Name the column of the second text.", "pair"), code="missing-column")
        notes.append(Note(text, Hint("Name each column.", "text"), code="parts-missing", severity="warning"))
    return Lines(texts, notes, source.columns)


def _one_column(name: str, texts: list[str], notes: list[Note]) -> Source:
    return Source(name, [Table(name, {"text": list(texts)}, range(1, len(texts) + 1), "text")], {}, notes)
