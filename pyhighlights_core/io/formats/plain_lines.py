"""A text file with a text a line, and no labels."""

from pyhighlights_core.io import names
from pyhighlights_core.io.formats.delimited import is_one_column
from pyhighlights_core.io.formats.placement import TextLines
from pyhighlights_core.io.formats.text_lines import Numbered, is_table, sample_of
from pyhighlights_core.io.table import NoRows, Table
from pyhighlights_core.notes import Note


def are_plain_lines(lines: Numbered) -> bool:
    """Whether the commas are those of prose."""
    return bool(lines) and not is_table(lines) and is_one_column([lines[0][1], *sample_of(lines[1:])], None)


def read_plain_lines(lines: Numbered, name: str) -> Table:
    if not (lines := lines[names.key(lines[0][1]) in names.USUAL["text"] :]):
        raise NoRows(f"{name} has a header but no texts.", "line")
    note = Note(f"{name}: each line was read as one text.", code="plain-lines")
    texts, numbers = [line.strip() for _, line in lines], [number for number, _ in lines]
    return Table(name, {"text": list(texts)}, numbers, "line", notes=[note], placement=TextLines("parallel"))
