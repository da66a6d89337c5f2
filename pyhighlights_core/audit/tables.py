"""How the page and the report head a table, and which of the columns that name a row they show."""

import pandas as pd

from pyhighlights_core.corpus.corpus import SPLITS
from pyhighlights_core.wording import split_name

_NAMING = ("id", "file", "row", "split", "sample_id", "label")
_HEADINGS = {"id": "ID", "sample_id": "Text no.", "kept_id": "Kept in its place", "kept_split": "Kept in"}
_HEADINGS |= {"kept_sample_id": "Its no.", "twin_id": "Twin's ID", "twin_sample_id": "Twin's no."}


def arranged(frame: pd.DataFrame) -> pd.DataFrame:
    """With splits named in full. What names a row comes before its text, and what names its twin after."""
    if "text" in frame:
        own = [name for name in _NAMING if name in frame]
        twin = [f"twin_{name}" for name in (*_NAMING, "text") if f"twin_{name}" in frame]
        frame = frame[[*own, *(name for name in frame if name not in own + twin), *twin]]
    return frame.assign(**{name: frame[name].map(split_name) for name in frame if name.endswith("split")})


def headings(frame: pd.DataFrame) -> dict[str, str | None]:
    """For each column its heading, or None if it would say nothing that another does not."""
    titles: dict[str, str | None] = {name: _heading(name) for name in frame}
    prefixes = [prefix for prefix in ("", "twin_") if {f"{prefix}{name}" for name in _NAMING[:4]} <= set(frame)]
    for prefix in prefixes:
        own, file, row, split = (frame[prefix + name] for name in _NAMING[:4])
        files = set(file.astype("category").cat.categories)
        is_numbered = files <= set(SPLITS)
        needless = {
            "id": (own == file.astype("str") + ":" + row.astype("str")).all(),
            "file": (file.astype("str") == split).all() if is_numbered else len(files) == 1,
            "sample_id": True,
        }
        if is_numbered:
            titles[f"{prefix}row"] = _HEADINGS[f"{prefix}sample_id"]
            titles[f"{prefix}file"] = "Twin first in" if prefix else "First in"
        titles |= {prefix + name: None for name, applies in needless.items() if applies and prefix + name in frame}
    if "kept_id" in frame:
        titles["kept_sample_id"] = None
    return {name: titles[name] for name in frame}


def _heading(column: str) -> str:
    return _HEADINGS.get(column, split_name(column).replace("twin_", "twin's ").replace("_", " ").capitalize())
