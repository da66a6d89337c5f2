"""Which rows meet a condition such as "female" or ">=30"."""

import operator
from collections.abc import Mapping, Sequence

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.cells import (
    MISSING,
    all_numbers,
    both_readings,
    column_texts,
    match_key,
    parse_both_decimals,
    to_numbers_strict,
    unknown_value_error,
)
from pyhighlights_core.io.source import Source
from pyhighlights_core.wording import listing, quoted

_OPERATORS = {
    **{">=": operator.ge, "<=": operator.le, "==": operator.eq, "!=": operator.ne},
    **{">": operator.gt, "<": operator.lt},
}


def _parts(condition: str) -> tuple[str, str]:
    sign = next((sign for sign in _OPERATORS if condition.startswith(sign)), "")
    return sign, condition.removeprefix(sign).strip()


def is_comparison(condition: str) -> bool:
    sign, bound = _parts(condition)
    return bool(sign) and all_numbers(pd.Series([bound], dtype="str"))


def compare_column(source: Source, title: str, condition: str, advice: str) -> tuple[pd.Series, str]:
    """Each row's 1, 0 or NaN, and the comparison as it was read."""
    sign, written = _parts(condition)
    point, comma, hint = parse_both_decimals(pd.Series([written], dtype="str"))
    amounts, separators = to_numbers_strict(source, title, advice, hint)
    bound = (comma.fillna(point) if separators == "," else point.fillna(comma))[0]
    # "50.000" is fifty only beside cells that have decimals and stay under a thousand.
    if abs(bound) < max(abs(point[0]), abs(comma[0])) and not hint and (not separators or amounts.abs().max() >= 1000):
        raise InputError(
            f"In {quoted(condition)}, {written} may mean {both_readings(point, comma, 0)}. "
            "Write it without a thousands separator, or with more or fewer than three decimals.",
            code="ambiguous-number",
        )
    return _OPERATORS[sign](amounts, bound).astype(float).where(amounts.notna()), f"{sign} {bound:.15g}"


def _row_mask(source: Source, title: str, conditions: Sequence[str]) -> pd.Series:
    """The rows whose cell is one of the values among `conditions`, and meets all the comparisons among them."""
    cells = column_texts(source, title).map(match_key)
    present, meets, values = set(cells), pd.Series(True, cells.index), []
    for condition in conditions:
        sign, value = ("", condition) if match_key(condition) in present else _parts(condition)
        by_size = sign not in ("==", "!=")
        if sign and is_comparison(condition) and (by_size or all_numbers(cells[~cells.isin(MISSING)])):
            meets &= (
                compare_column(source, title, condition, f"So it cannot be compared with {quoted(condition)}.")[0] == 1
            )
        elif (sign and by_size) or match_key(value) not in present:
            raise unknown_value_error(source, title, condition if by_size else value)
        elif sign == "!=":
            meets &= ~cells.isin(["", match_key(value)])
        else:
            values.append(match_key(value))
    return meets & cells.isin(values) if values else meets


def population_mask(source: Source, population: Mapping[str, Sequence[str]]) -> pd.Series:
    """Those that meet each column's conditions. There is at least one."""
    met = [_row_mask(source, title, conditions) for title, conditions in population.items()]
    kept = pd.concat(met, axis="columns").all(axis="columns")
    if not kept.any():
        asked = listing(f"{quoted(title)} {listing(map(quoted, it))}" for title, it in population.items())
        raise InputError(
            f"The population filter keeps no rows of {source.name}: none has {asked}. Loosen it.", code="no-rows"
        )
    return kept
