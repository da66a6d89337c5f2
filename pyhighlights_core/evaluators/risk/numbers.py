"""Cells as numbers, whichever decimal and thousands marks they are written with."""

import numpy as np
import pandas as pd

from pyhighlights_core.evaluators.risk.cells import MISSING, refusal, texts
from pyhighlights_core.io import names
from pyhighlights_core.io.source import Source
from pyhighlights_core.wording import quoted


def _read(cells: pd.Series, decimal: str) -> pd.Series:
    """NaN where a cell is no number with this decimal mark."""
    other = "," if decimal == "." else "."
    between = f"[{other}' \xa0\u202f]"
    bare = cells.str.replace(r"^[$€£]\s*|\s*[%€]$", "", regex=True)
    grouped = bare.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:{between}\d{{3}})+(?:[{decimal}]\d+)?")
    bare = bare.mask(grouped, bare.str.replace(between, "", regex=True))
    values = pd.to_numeric(bare.str.replace(other, "?").str.replace(",", "."), errors="coerce").astype(float)
    return values.where(~cells.str.endswith("%"), values / 100).where(np.isfinite(values))


def readings(cells: pd.Series) -> tuple[pd.Series, pd.Series, str]:
    """With a decimal point, with a decimal comma, and those of the two marks that some cell leaves no doubt of."""
    point, comma = _read(cells, "."), _read(cells, ",")
    shown = {".": point.notna() & comma.isna(), ",": comma.notna() & point.isna()}
    return point, comma, "".join(mark for mark, rows in shown.items() if rows.any())


def numbers(cells: pd.Series) -> pd.Series:
    """NaN where a cell is none. "1,500" and "1.500" have a decimal point unless other cells show a comma."""
    point, comma, marks = readings(cells)
    return comma if marks == "," else point.fillna(comma)


def strict_numbers(source: Source, title: str, advice: str, hint: str = "") -> tuple[pd.Series, str]:
    """NaN only where a cell says that it has no number, and the decimal mark: `hint` if the column shows none."""
    cells = texts(source, title)
    point, comma, marks = readings(cells)
    marks = marks or ("." if any(isinstance(cell, float) and cell % 1 > 0 for cell in source.columns[title]) else hint)
    values = comma.fillna(point) if marks == "," else point.fillna(comma)
    if odd := [int(row) for row, cell in cells[values.isna()].items() if names.folded(cell) not in MISSING]:
        raise refusal(source, odd, f"{quoted(title)} holds {quoted(cells[odd[0]])}, which is no number. {advice}")
    doubtful = (point - comma).abs().gt(0) & (cells.str.contains(".", regex=False) | bool(marks))
    if len(marks) != 1 and (odd := np.flatnonzero(doubtful).tolist()):
        problem = f"{quoted(title)} holds {quoted(cells[odd[0]])}, which may mean {either(point, comma, odd[0])}. "
        way_out = "" if marks else ', or show its decimal mark in the comparison, as in ">25.0" or ">25000,0"'
        raise refusal(source, odd, f"{problem}Save the column with one decimal mark and no thousands marks{way_out}.")
    return values, marks


def either(point: pd.Series, comma: pd.Series, row: int) -> str:
    return f"{point[row]:.15g} or {comma[row]:.15g}"


def all_numbers(cells: pd.Series) -> bool:
    return bool(numbers(cells).notna().all())
