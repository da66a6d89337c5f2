"""Where a table stands in its file: what a reader notes down, so that a writer can change single cells."""

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

JsonShape = Literal["lines", "items", "keyed", "columns", "split"]


class Grid(NamedTuple):
    """Of a table that was read from rows of cells. Rows count from 1, and columns from 0."""

    header_rows: Sequence[int]
    """The header and its repeats. Empty if there is none."""
    places: dict[str, int]
    width: int
    height: int


class Dialect(NamedTuple):
    separator: str
    quote: str
    padded: bool
    """Whether a space after the separator belongs to it."""
    literal_quotes: bool
    """Whether quotation marks are part of the text throughout."""
    escaped: bool = False
    """Whether the reader took the apostrophes off formulas, as in one of our own downloads."""


class Delimited(NamedTuple):
    dialect: Dialect
    starts: np.ndarray
    """The line, from 0, on which each row of the grid starts; then the number of lines."""
    strays: Collection[int]
    """The rows, from 1, whose quotation marks meant nothing."""


class Sheet(NamedTuple):
    title: str


class JsonPart(NamedTuple):
    keys: tuple[str, ...]
    """They lead from the document to the table."""
    shape: JsonShape
    """Values one after another; a list; rows by their ids; a list or an object for each column; or pandas' split."""


class LabelStudio(JsonPart):
    """Its rows are the annotations inside its items."""


class Parquet(NamedTuple):
    schema: Any
    classes: dict[str, dict[int, str | None]]


class Arrow(Parquet):
    """A stream, or a file with an index."""


class TextLines(NamedTuple):
    """A text a line. It has no room for another column."""

    kind: Literal["fasttext", "label first", "parallel", "class file"]
    gap: str = " "
    """Between the labels and the text."""
    label_file: str = ""
    label: str = ""
    """The part of the file's name that is its class."""


Placement = Delimited | Sheet | JsonPart | Parquet | TextLines
