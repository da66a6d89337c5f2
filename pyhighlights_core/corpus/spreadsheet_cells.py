"""Cells that no spreadsheet runs as a formula, and the way back."""

import io
import re
from collections.abc import Iterable, Sequence

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import quoted

# How a download's header starts. Only such a file has its apostrophes taken off again.
DOWNLOAD_COLUMNS = ["split", "text", "label", "highlights", "tokens"]

# A cell that already starts with apostrophes gets one more, so that taking one off is always right.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
_EXCEL_CHARACTERS = 32_767


def defused(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def as_csv(table: pd.DataFrame, newline: str = "\r\n") -> bytes:
    """Every text defused, titles too, after the byte order mark by which Excel knows UTF-8."""

    def safe(cell: object) -> object:
        return defused(cell) if isinstance(cell, str) else cell

    table = table.copy()
    for title in table.select_dtypes(exclude="number"):
        table[title] = table[title].map(safe)
    return table.rename(columns=safe).to_csv(index=False, lineterminator=newline).encode("utf-8-sig")


def as_excel(rows: Iterable[Sequence[str]], name: str, wide: Iterable[int]) -> bytes:
    """One sheet, whose first row is its header. The columns at the positions `wide` hold long texts."""
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"constant_memory": True, "use_zip64": True}) as workbook:
        sheet = workbook.add_worksheet(name)
        # Formatted as text, a cell does not turn into a formula or a date when someone edits it either.
        typed = workbook.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        for column in wide:
            sheet.set_column(column, column, 80)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if len(cell) > _EXCEL_CHARACTERS:
                    raise InputError(
                        f"An Excel cell holds {_EXCEL_CHARACTERS:,} characters, too few for {quoted(cell)} "
                        f"in row {row + 1:,}. Choose another format."
                    )
                if cell.startswith("<r>") and cell.endswith("</r>"):
                    # XlsxWriter would take this for its own markup and write it unescaped.
                    sheet.write_rich_string(row, column, cell[0], typed, cell[1:], typed)
                elif cell:
                    sheet.write_string(row, column, cell, typed)
    return data.getvalue()


def as_typed(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
