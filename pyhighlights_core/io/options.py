"""What a user can say about how their files are read."""

from pydantic import BaseModel, ConfigDict

from pyhighlights_core.corpus.text import Tokenizer
from pyhighlights_core.notes import Hint


class ReadOptions(BaseModel):
    """`None` leaves a choice to the reader. Name a column by its header or its position from 1; "" means none."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str | None = None
    label: str | None = None
    split: str | None = None
    highlights: str | None = None
    group: str | None = None
    annotator: str | None = None
    """The column that names who judged a row, where a text has one row per annotator."""
    one_label: str | None = None
    """Where a text has several labels, the one to ask about as yes or no."""
    tokens: Tokenizer | None = None
    sheet: str | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None


def given_options(options: ReadOptions) -> list[str]:
    """The names of the options that were set."""
    return list(options.model_dump(exclude_none=True))


def given_flags(options: ReadOptions) -> list[str]:
    """The choices that were made, as the command line spells them."""
    return [Hint("", name).flag for name in given_options(options)]
