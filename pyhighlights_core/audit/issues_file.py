"""The issues table as a file, in the format that its name asks for."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.formats.spreadsheet_cells import apostrophe_note, as_csv, as_excel
from pyhighlights_core.io.writing import json_line
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.storage import replacing
from pyhighlights_core.wording import listing, quoted


def _json_lines(table: pd.DataFrame) -> bytes:
    cells = [column.astype(object).where(column.notna(), None).tolist() for _, column in table.items()]
    return "".join(json_line(dict(zip(table, line, strict=True))) for line in zip(*cells, strict=True)).encode()


_WRITERS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".csv": as_csv,
    ".xlsx": lambda table: as_excel(table, "issues"),
    ".jsonl": _json_lines,
    ".parquet": lambda table: table.to_parquet(index=False),
}


def require_known_format(path: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(
            f"The name {quoted(path.name)} does not say which format the issues table should have.",
            Hint(f"End it in {listing(_WRITERS, last='or')}.", "issues"),
            code="wrong-suffix",
        )


def write_issues(table: pd.DataFrame, path: Path) -> list[Note]:
    require_known_format(path)
    data = _WRITERS[path.suffix.lower()](table)
    with replacing(path) as scratch:
        scratch.write_bytes(data)
    return [note] if path.suffix.lower() == ".csv" and (note := apostrophe_note(table)) else []
