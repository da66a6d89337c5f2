"""A table's columns as text, and refusals that point at their cells."""

import re
from collections.abc import Sequence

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


def column_called(source: Source, wanted: str, role: str) -> str:
    if title := source.find(wanted):
        return title
    raise InputError(
        f"{source.name} has no column {quoted(wanted)} for the {role}. "
        f"Its columns are {listing(map(quoted, source.columns), 20)}."
    )


def texts(source: Source, title: str) -> pd.Series:
    return pd.Series([as_text(cell).strip() for cell in source.columns[title]], dtype="str")


def comparable(cell: str) -> str:
    """One spelling for "Yes" and "yes", and for "01", "+1", "1" and "1.0"."""
    whole = re.fullmatch(r"\+?(-?)0*(\d+)(?:[.,]00?)?", cell.strip())
    return whole[1] + whole[2] if whole else names.folded(cell)


def spelt_alike(cells: pd.Series) -> pd.Series:
    """Each cell under the commonest spelling of its value."""
    ways = cells.value_counts().index
    commonest = {comparable(way): way for way in reversed(ways)}
    return cells.map({way: commonest[comparable(way)] for way in ways})


def refusal(source: Source, rows: Sequence[int], problem: str) -> InputError:
    others = f"\nThe same problem is in {listing(source.places(rows[1:]))}." if len(rows) > 1 else ""
    return InputError(f"{source.where(rows[0])}: {problem}{others}")


def no_such_value(source: Source, title: str, value: str) -> InputError:
    known = listing(map(quoted, texts(source, title).value_counts().index), 10)
    return InputError(f"No row of {source.name} has {quoted(value)} in {quoted(title)}. It holds {known}.")
