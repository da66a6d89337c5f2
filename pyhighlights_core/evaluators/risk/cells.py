"""A table's cells as text or as numbers in any locale, and errors that point at them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.wording import listing, quoted

# How programs and people write a value that is not there.
MISSING = (
    *("", "?", "-", "--", "na", "n/a", "n.a", "<na>", "nan", "null", "none", "missing", "unknown"),
    *("#n/a", "#na", "#nv", "#value!", "#div/0!", "#ref!", "#num!"),
)


def require_column(source: Source, wanted: str, role: str) -> str:
    if title := source.find(wanted):
        return title
    raise InputError(
        f"{source.name} has no column {quoted(wanted)} for the {role}. "
        f"Its columns are {listing(map(quoted, source.columns), 20)}.",
        code="missing-column",
    )


def column_texts(source: Source, title: str) -> pd.Series:
    return pd.Series([as_text(cell).strip() for cell in source.columns[title]], dtype="str")


def match_key(cell: str) -> str:
    """One spelling for "Yes" and "yes", and for "01", "+1", "1" and "1.0"."""
    whole = re.fullmatch(r"\+?(-?)0*(\d+)(?:[.,]00?)?", cell.strip())
    return whole[1] + whole[2] if whole else names.fold_value(cell)


def normalize_spelling(cells: pd.Series) -> pd.Series:
    """Each cell under the commonest spelling of its value."""
    ways = cells.value_counts().index
    commonest = {match_key(way): way for way in reversed(ways)}
    return cells.map({way: commonest[match_key(way)] for way in ways})


def cell_error(source: Source, rows: Sequence[int], problem: str, code: str) -> InputError:
    others = f"\nThe same problem is in {listing(source.places(rows[1:]))}." if len(rows) > 1 else ""
    return InputError(f"{source.where(rows[0])}: {problem}{others}", code=code)


def unknown_value_error(source: Source, title: str, value: str) -> InputError:
    known = listing(map(quoted, column_texts(source, title).value_counts().index), 10)
    return InputError(
        f"No row of {source.name} has {quoted(value)} in {quoted(title)}. It holds {known}.", code="unknown-value"
    )


def _parse_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """NaN where a cell is no number with this decimal separator."""
    other = "," if decimal == "." else "."
    between = f"[{other}' \xa0\u202f]"
    bare = cells.str.replace(r"^[$€£]\s*|\s*[%€]$", "", regex=True)
    grouped = bare.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(?:{between}\d{{3}})+(?:[{decimal}]\d+)?")
    bare = bare.mask(grouped, bare.str.replace(between, "", regex=True))
    values = pd.to_numeric(bare.str.replace(other, "?").str.replace(",", "."), errors="coerce").astype(float)
    return values.where(~cells.str.endswith("%"), values / 100).where(np.isfinite(values))


def parse_both_decimals(cells: pd.Series) -> tuple[pd.Series, pd.Series, str]:
    """With a decimal point, with a decimal comma, and those of the two separators that some cell leaves no doubt of."""
    point, comma = _parse_numbers(cells, "."), _parse_numbers(cells, ",")
    shown = {".": point.notna() & comma.isna(), ",": comma.notna() & point.isna()}
    return point, comma, "".join(separator for separator, rows in shown.items() if rows.any())


def to_numbers(cells: pd.Series) -> pd.Series:
    """NaN where a cell is none. "1,500" and "1.500" have a decimal point unless other cells show a comma."""
    point, comma, separators = parse_both_decimals(cells)
    return comma if separators == "," else point.fillna(comma)


def to_numbers_strict(source: Source, title: str, advice: str, hint: str = "") -> tuple[pd.Series, str]:
    """NaN only where a cell says that it has no number, and the decimal separator: `hint` if the column shows none."""
    cells = column_texts(source, title)
    point, comma, separators = parse_both_decimals(cells)
    separators = separators or (
        "." if any(isinstance(cell, float) and cell % 1 > 0 for cell in source.columns[title]) else hint
    )
    values = comma.fillna(point) if separators == "," else point.fillna(comma)
    if odd := [int(row) for row, cell in cells[values.isna()].items() if names.fold_value(cell) not in MISSING]:
        raise cell_error(
            source, odd, f"{quoted(title)} holds {quoted(cells[odd[0]])}, which is no number. {advice}", "not-a-number"
        )
    doubtful = (point - comma).abs().gt(0) & (cells.str.contains(".", regex=False) | bool(separators))
    if len(separators) != 1 and (odd := np.flatnonzero(doubtful).tolist()):
        problem = (
            f"{quoted(title)} holds {quoted(cells[odd[0]])}, which may mean {both_readings(point, comma, odd[0])}. "
        )
        way_out = "" if separators else ', or show its decimal separator in the comparison, as in ">25.0" or ">25000,0"'
        raise cell_error(
            source,
            odd,
            f"{problem}Save the column with one decimal separator and no thousands separators{way_out}.",
            "ambiguous-number",
        )
    return values, separators


def both_readings(point: pd.Series, comma: pd.Series, row: int) -> str:
    return f"{point[row]:.15g} or {comma[row]:.15g}"


def all_numbers(cells: pd.Series) -> bool:
    return bool(to_numbers(cells).notna().all())
