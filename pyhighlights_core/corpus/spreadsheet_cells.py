"""CSV cells that no spreadsheet runs as a formula, and the way back."""

import re

# How a download's header starts. Only such a file has its apostrophes taken off again.
DOWNLOAD_COLUMNS = ["split", "text", "label", "highlights", "tokens"]

# A cell that already starts with apostrophes gets one more, so that taking one off is always right.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r])")


def defused(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def as_typed(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
