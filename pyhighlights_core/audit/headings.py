"""The checks' frames of examples as a person reads them, on the page and in the report."""

import pandas as pd

from pyhighlights_core.wording import split_name

_HEADINGS = {
    "sample_id": "Text no.",
    "twin_split": "Also in",
    "twin_sample_id": "Its no.",
    "twin_label": "Its label",
    "kept_split": "Kept in its place",
    "kept_sample_id": "Its no.",
}
NUMBERING = "Texts are numbered from 0 in each split. To find one in your file, search for its words."


def heading(column: str) -> str:
    return _HEADINGS.get(column, split_name(column).replace("_", " ").capitalize())


def readable(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with its splits named in full."""
    return frame.assign(**{name: frame[name].map(split_name) for name in frame if name.endswith("split")})
