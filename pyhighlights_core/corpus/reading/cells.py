"""Lists as they arrive in a cell: typed as such, or spelt out by JSON, Python or NumPy."""

import ast
import json
import re
import warnings
from typing import Any

_NUMBERS = re.compile(r"\[[\d\s.]+\]")
_QUOTED_WORDS = re.compile(r"\[\s*(?:'[^'\\]*'\s+)+'[^'\\]*'\s*\]")


def as_list(cell: Any) -> list[Any] | None:
    """The list that `cell` is or spells, else None."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else None
    cell = cell.strip()
    if not cell.startswith(("[", "(")) or not cell.endswith(("]", ")")):
        return None
    if _NUMBERS.fullmatch(cell):
        cell = f"[{','.join(cell[1:-1].split())}]"
    elif _QUOTED_WORDS.fullmatch(cell):
        return re.findall(r"'([^']*)'", cell)
    for parse in json.loads, _python_literal:
        try:
            value = parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return list(value) if isinstance(value, list | tuple) else None
    return None


def _python_literal(cell: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(cell)
