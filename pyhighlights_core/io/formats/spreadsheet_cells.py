"""The rule for the cells of every CSV and Excel file that we write: no formula runs, and a number stays a number."""

import csv
import io
import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count, quoted

# How a download's header starts. Only such a file has its apostrophes taken off again.
DOWNLOAD_COLUMNS = ["split", "text", "label", "highlights", "tokens"]

# A cell that already starts with apostrophes gets one more, so that taking one off is always right.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")
# In any country's spelling: -3.5, -3,5, -1.234,50 €, +2e-3, -12%.
_NUMBER = re.compile(
    r" *[+-]?[$€£¥]?(?:(?:\d{1,3}(?:[.,' \xa0\u202f]\d{3})+|\d+)(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)? ?[%$€£¥]? *",
    re.ASCII,
)
# What a workbook shows as it was written. Twelve digits or more are an id, which Excel would show as 1.2E+11.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,10})(?:\.\d+)?|-?[1-9](?:\.\d+)?e[+-]\d\d", re.ASCII)
_ISO_FORMS: dict[type[date | time], re.Pattern[str]] = {
    date: re.compile(r"\d{4}-\d\d-\d\d"),
    datetime: re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?"),
    time: re.compile(r"\d\d:\d\d:\d\d"),
}
_TIME_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
# Excel counts days from 1900, and spreadsheet programs disagree on that year's.
_FIRST_YEAR = 1901
_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_575, 32_767
_NARROWEST, _WIDEST = 10, 80
_UNFIT_IN_A_TITLE, _TITLE_CHARACTERS = re.compile(r"[\[\]:*?/\\]|^'|'$"), 31


def as_csv(table: pd.DataFrame, newline: str = "\r\n", quote_all: bool = False) -> bytes:
    """With an apostrophe before each cell or title that would run as a formula. Show `apostrophe_note` beside it."""
    table = table.copy()
    for position in _text_columns(table):
        table.isetitem(position, pd.Series(map(_escape_formula, table.iloc[:, position]), table.index, dtype=object))
    header = list(map(_escape_formula, table.columns))
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    # Without the byte order mark, Excel takes UTF-8 for the local code page.
    return table.to_csv(index=False, header=header, lineterminator=newline, quoting=quoting).encode("utf-8-sig")


def apostrophe_note(table: pd.DataFrame) -> Note:
    """How many cells `as_csv` changes, as a sentence. Empty if it changes none."""
    columns = [table.columns, *(table.iloc[:, position] for position in _text_columns(table))]
    return escaped_note(sum(sum(map(is_formula, column.tolist())) for column in columns))


def escaped_note(cells: int) -> Note:
    text = f"In the CSV, {count(cells, 'cell')} that a spreadsheet would run as a formula got an apostrophe in front."
    return Note(text if cells else "", code="formulas-escaped")


def unescape_formula(cell: str) -> str:
    """A cell of `as_csv` as it was. Downloads of earlier versions have one before negative numbers too."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _text_columns(table: pd.DataFrame) -> list[int]:
    return [position for position, dtype in enumerate(table.dtypes) if dtype.kind not in "biuf"]


def is_formula(cell: object) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell)) and cell != "-" and not _NUMBER.fullmatch(cell)


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if is_formula(cell) else cell


def infer_types(column: Sequence[str]) -> list[Any]:
    """A column that was kept as text, with its numbers and ISO dates as such, for `as_excel`.

    One with codes stays text throughout: 007, a long id, or 1.1 beside 1.10.
    """
    numbers = set(filter(_NUMBER.fullmatch, set(column)))
    if not all(map(_PLAIN_NUMBER.fullmatch, numbers)) or len(set(map(float, numbers))) < len(numbers):
        return list(column)
    return [float(cell) if cell in numbers else _date_or_text(cell) for cell in column]


def _date_or_text(cell: str) -> date | time | str:
    for kind, form in _ISO_FORMS.items():
        if form.fullmatch(cell):
            with suppress(ValueError):
                value = kind.fromisoformat(cell)
                return cell if isinstance(value, date) and value.year < _FIRST_YEAR else value
    return cell


class SheetValues(NamedTuple):
    title: str
    rows: Sequence[Sequence[Any]]
    merged: Sequence[tuple[tuple[int, int], tuple[int, int]]] = ()
    """The first and the last cell of each range, by row and column from 0."""
    hidden: bool = False


def as_excel(table: pd.DataFrame, sheet_name: str) -> bytes:
    """One sheet, in which each cell has the type of its value. So a string is text, whatever it looks like."""
    rows = [list(table.columns), *table.to_numpy(object).tolist()]
    return as_workbook([SheetValues(sheet_name, rows)], frozen_rows=1)[0]


def as_workbook(sheets: Sequence[SheetValues], frozen_rows: int = 0) -> tuple[bytes, dict[str, str]]:
    """The file, and what each sheet is called in it: Excel allows less in a title than OpenDocument does."""
    import xlsxwriter

    data = io.BytesIO()
    titles: dict[str, str] = {}
    # Written row by row, a sheet cannot have cells that are merged downwards.
    by_row = not any(values.merged for values in sheets)
    with xlsxwriter.Workbook(data, {"constant_memory": by_row, "use_zip64": True, "remove_timezone": True}) as workbook:
        style = cache(lambda pattern: workbook.add_format({"num_format": pattern}))
        for number, values in enumerate(sheets, 1):
            title = _UNFIT_IN_A_TITLE.sub("_", values.title[:_TITLE_CHARACTERS])
            if title.lower() in map(str.lower, titles.values()):
                title = f"{title[: _TITLE_CHARACTERS - 6]} ({number})"
            titles[values.title] = title
            sheet = workbook.add_worksheet(title)
            if frozen_rows:
                sheet.freeze_panes(frozen_rows, 0)
            if values.hidden:
                sheet.hide()
            _write_sheet(sheet, values, style)
    return data.getvalue(), titles


def _write_sheet(sheet: Any, values: SheetValues, style: Callable[[str], object]) -> None:
    if (rows := len(values.rows) - 1) > _EXCEL_ROWS:
        raise InputError(
            f"An Excel sheet holds {_EXCEL_ROWS:,} rows, not {rows:,}. Choose another format.", code="over-limit"
        )
    for column, first_cells in enumerate(zip(*values.rows[:101], strict=False)):
        # A date in too narrow a column shows as ###.
        width = max(_NARROWEST, *(len(str(cell)) + 2 for cell in first_cells))
        sheet.set_column(column, column, min(width, _WIDEST))
    for first, last in values.merged:
        if first != last:
            sheet.merge_range(*first, *last, "")
    for row, cells in enumerate(values.rows):
        for column, cell in enumerate(cells):
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif isinstance(cell, int | float) and math.isfinite(cell):
                sheet.write_number(row, column, cell)
            elif type(cell) in _TIME_FORMATS:
                sheet.write_datetime(row, column, cell, style(_TIME_FORMATS[type(cell)]))
            elif pd.isna(cell) is not True and cell != "":
                # Formatted as text, a cell does not turn into a formula or a date when someone edits it either.
                _write_text(sheet, row, column, str(cell), style("@"))


def _write_text(sheet: Any, row: int, column: int, text: str, style: object) -> None:
    if len(text) > _EXCEL_CHARACTERS:
        raise InputError(
            f"An Excel cell holds {_EXCEL_CHARACTERS:,} characters, too few for {quoted(text)} "
            f"in row {row + 1:,}. Choose another format.",
            code="over-limit",
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup and write it unescaped.
        sheet.write_rich_string(row, column, text[0], style, text[1:], style)
    else:
        sheet.write_string(row, column, text, style)
