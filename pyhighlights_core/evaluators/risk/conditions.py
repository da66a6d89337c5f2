"""Which rows meet a condition such as "female" or ">=30"."""

import operator
from collections.abc import Mapping, Sequence

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.cells import MISSING, comparable, no_such_value, texts
from pyhighlights_core.evaluators.risk.numbers import all_numbers, either, readings, strict_numbers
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


def compared(source: Source, title: str, condition: str, advice: str) -> tuple[pd.Series, str]:
    """Each row's 1, 0 or NaN, and the comparison as it was read."""
    sign, written = _parts(condition)
    point, comma, hint = readings(pd.Series([written], dtype="str"))
    amounts, marks = strict_numbers(source, title, advice, hint)
    bound = (comma.fillna(point) if marks == "," else point.fillna(comma))[0]
    # "50.000" is fifty only beside cells that have decimals and stay under a thousand.
    if abs(bound) < max(abs(point[0]), abs(comma[0])) and not hint and (not marks or amounts.abs().max() >= 1000):
        raise InputError(
            f"In {quoted(condition)}, {written} may mean {either(point, comma, 0)}. "
            "Write it without a thousands mark, or with more or fewer than three decimals."
        )
    return _OPERATORS[sign](amounts, bound).astype(float).where(amounts.notna()), f"{sign} {bound:.15g}"


def _meeting(source: Source, title: str, conditions: Sequence[str]) -> pd.Series:
    """The rows whose cell is one of the values among `conditions`, and meets all the comparisons among them."""
    cells = texts(source, title).map(comparable)
    present, meets, values = set(cells), pd.Series(True, cells.index), []
    for condition in conditions:
        sign, value = ("", condition) if comparable(condition) in present else _parts(condition)
        by_size = sign not in ("==", "!=")
        if sign and is_comparison(condition) and (by_size or all_numbers(cells[~cells.isin(MISSING)])):
            meets &= compared(source, title, condition, f"So it cannot be compared with {quoted(condition)}.")[0] == 1
        elif (sign and by_size) or comparable(value) not in present:
            raise no_such_value(source, title, condition if by_size else value)
        elif sign == "!=":
            meets &= ~cells.isin(["", comparable(value)])
        else:
            values.append(comparable(value))
    return meets & cells.isin(values) if values else meets


def population_rows(source: Source, population: Mapping[str, Sequence[str]]) -> pd.Series:
    """Those that meet each column's conditions. There is at least one."""
    met = [_meeting(source, title, conditions) for title, conditions in population.items()]
    kept = pd.concat(met, axis="columns").all(axis="columns")
    if not kept.any():
        asked = listing(f"{quoted(title)} {listing(map(quoted, it))}" for title, it in population.items())
        raise InputError(f"The population filter keeps no rows of {source.name}: none has {asked}. Loosen it.")
    return kept
