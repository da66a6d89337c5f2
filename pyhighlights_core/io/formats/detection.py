"""Which format a file is in, judged by its content first and its name second."""

import re
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits
from pyhighlights_core.io.files import PICKLE_SUFFIXES, refuse_pickle
from pyhighlights_core.io.formats.arrow import read_arrow, read_parquet
from pyhighlights_core.io.formats.decoding import decode
from pyhighlights_core.io.formats.delimited import read_delimited
from pyhighlights_core.io.formats.fasttext import PREFIX, is_fasttext, read_fasttext
from pyhighlights_core.io.formats.json_files import read_json_tables
from pyhighlights_core.io.formats.label_first import SPACE, first_word_labels, read_label_first, refuse_if_sentences
from pyhighlights_core.io.formats.one_column import cells_in
from pyhighlights_core.io.formats.placement import Delimited
from pyhighlights_core.io.formats.plain_lines import are_plain_lines, read_plain_lines
from pyhighlights_core.io.formats.spreadsheet_cells import DOWNLOAD_COLUMNS, unescape_formula
from pyhighlights_core.io.formats.text_lines import filled, lines_in
from pyhighlights_core.io.formats.workbooks import read_workbook
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.table import Table

_JSON = {".json", ".jsonl", ".ndjson"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".parquet", *_WORKBOOKS, *_JSON, *PICKLE_SUFFIXES}

ARROW_SUFFIXES = (".arrow", ".arrows", ".feather")

_OTHER_FORMATS = re.compile(rb"%PDF|\x89PNG|\xff\xd8\xff|SQLite format|7z\xbc|Rar!|BZh\d1AY|\xfd7zXZ|<\?xml|<!DOC")
_ARROW = re.compile(rb"ARROW1|\xff\xff\xff\xff")
BINARY = re.compile(rb"PAR1|PK\x03\x04|\xd0\xcf\x11\xe0|\x1f\x8b|%s|%s" % (_ARROW.pattern, _OTHER_FORMATS.pattern))
"""How a file starts that is not text."""


def read_tables(path: Path, name: str, options: ReadOptions) -> list[Table]:
    size = path.stat().st_size
    limits.FILE_SIZE.check(size / limits.MEGABYTE, name)
    tables = _read_by_format(path, name, options)
    for table in tables:
        table.file, table.file_size = name, size
    return tables


def _read_by_format(path: Path, name: str, options: ReadOptions) -> list[Table]:
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(16)
    refuse_pickle(name, start)
    if start.startswith(b"PAR1"):
        return [read_parquet(path, name)]
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(path, name, options)
    if _ARROW.match(start) or suffix in ARROW_SUFFIXES:
        return [read_arrow(path, name)]
    if _OTHER_FORMATS.match(start):
        raise InputError(
            f"{name} is not a table. Save the texts and labels as CSV, Excel, JSON or Parquet.",
            code="unsupported-format",
        )
    text, notes = decode(path.read_bytes(), name, options.encoding)
    looks_like_json = re.match(r'\s*(\[\s*)?\{\s*"', text) and suffix not in {".csv", ".tsv"}
    if suffix in _JSON or looks_like_json:
        tables = read_json_tables(text, name, options)
    else:
        tables = [_by_line(text, name, suffix, options) or _unescape_download(read_delimited(text, name, options))]
    tables[0].notes += notes
    return tables


def _by_line(text: str, name: str, suffix: str, options: ReadOptions) -> Table | None:
    """Unless an option says that it is a table."""
    if (options.separator or "").lower() == SPACE:
        return read_label_first(filled(lines_in(text, name)), name)
    if options.separator or options.header or options.header_row:
        return None
    if suffix in TABLE_SUFFIXES:
        return _fasttext_named_as_table(text, name)
    lines = filled(lines_in(text, name))
    if PREFIX in text and is_fasttext(lines):
        return read_fasttext(lines, name)
    if options.label != "" and first_word_labels(lines):
        refuse_if_sentences(lines, name)
        return read_label_first(lines, name)
    names_columns = options.labels or options.pair or options.texts not in ([], ["text"], ["1"])
    return read_plain_lines(lines, name) if not names_columns and are_plain_lines(lines) else None


def _fasttext_named_as_table(text: str, name: str) -> Table | None:
    if PREFIX not in text or PREFIX not in text.lstrip().partition("\n")[0]:
        return None
    lines = lines_in(text, name)
    if is_quoted := any(line.startswith(f'"{PREFIX}') for line in lines):
        lines = cells_in(text, name)[0]
    if not is_fasttext(filled(lines), is_named_table=True):
        return None
    table = read_fasttext(filled(lines), name)
    table.placement = None if is_quoted else table.placement
    return table


def _unescape_download(table: Table) -> Table:
    grid, placement = table.grid, table.placement
    if list(table.columns)[: len(DOWNLOAD_COLUMNS)] == DOWNLOAD_COLUMNS and grid and isinstance(placement, Delimited):
        table.grid = grid._replace(places={unescape_formula(title): place for title, place in grid.places.items()})
        table.placement = placement._replace(dialect=placement.dialect._replace(escaped=True))
        table.columns = {
            unescape_formula(title): list(map(unescape_formula, cells)) for title, cells in table.columns.items()
        }
    return table
