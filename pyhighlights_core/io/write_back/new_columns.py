"""One uploaded file with more columns on the right, as when a model is applied to it."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from pyhighlights_core.io import names
from pyhighlights_core.io.formats.placement import Delimited
from pyhighlights_core.io.formats.spreadsheet_cells import apostrophe_note, as_csv
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.io.write_back.encoding import TextFile
from pyhighlights_core.io.write_back.line_files import are_line_files
from pyhighlights_core.io.write_back.packing import Bundle
from pyhighlights_core.io.write_back.patch import File, TablePatch
from pyhighlights_core.io.write_back.tables import TableFiles
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted


def with_columns(
    source: Source, file: File, columns: Callable[[bool], dict[str, list[Any]]], tag: str
) -> tuple[str, bytes, list[Note]]:
    """The new file's name, which holds `tag`, its content, and notes.

    `columns` is told whether the file can hold any character, and gives a value for each row of `source`.
    """
    if are_line_files(source) or not all(table.placement and table.unit != "task" for table in source.tables):
        given = {title: list(map(as_text, cells)) for title, cells in source.columns.items()}
        table = pd.DataFrame(given | _titled(columns(True), source), dtype=object)
        name = f"{source.title}-{tag}.csv"
        return name, as_csv(table), [note] if (note := apostrophe_note(table)) else []
    with tempfile.TemporaryDirectory(prefix="highlights-") as scratch:
        bundle = Bundle({file.name: file.data}, Path(scratch))
        files = TableFiles(source.tables, bundle, file.encoding)
        delimited = [table for table in source.tables if isinstance(table.placement, Delimited)]
        added = _titled(columns(all(TextFile(files.file(table)).is_unicode for table in delimited)), source)
        patches, start = [], 0
        for each in source.tables:
            end = start + len(each.rows)
            patches.append(TablePatch(each, added={t: dict(enumerate(cells[start:end])) for t, cells in added.items()}))
            start = end
        notes = files.patch(patches)
        ((name, data),) = bundle.packed().items()
    if any(each.grid and not each.grid.header_rows for each in source.tables):
        notes.append(Note(f"The new columns, on the right, are {listing(map(quoted, added))}.", code="columns-added"))
    return tagged(name, tag), data, notes


def tagged(name: str, tag: str) -> str:
    """reviews.csv.gz as reviews-fixed.csv.gz."""
    packed = name.lower().endswith(".gz")
    suffix = "".join(Path(name).suffixes[-2 if packed else -1 :])
    return f"{name.removesuffix(suffix)}-{tag}{suffix}"


def _titled(columns: dict[str, list[Any]], source: Source) -> dict[str, list[Any]]:
    taken = set(map(names.key, source.columns))
    return {names.unused(title, taken): cells for title, cells in columns.items()}
