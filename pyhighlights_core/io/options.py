"""What a user can say about how their files are read."""

from pydantic import BaseModel, ConfigDict

from pyhighlights_core.corpus.text import Tokenizer


class ReadOptions(BaseModel):
    """How to read a user's files. None leaves a choice to the reader.

    Name a column by its header or its position from 1; "" means none.

    Attributes:
        text: The column of texts.
        label: The column of classes.
        split: The column that says train, val or test.
        highlights: The column of 0/1 lists, character spans or phrases.
        group: The column that names a row's author, document or patient.
        annotator: The column that names who labelled a row, where a text has one row per annotator.
        id: The column of the user's own ids, by which rows are named and found again in a later version.
        one_label: Where a text has several labels, the one to ask about as yes or no.
        tokens: The tokenizer: "whitespace", "punctuation" or "characters".
        sheet: The sheet of a workbook.
        header: Whether the first row names the columns.
        separator: One character, "tab", or "none" for one column.
        encoding: As Python names it, such as "cp1252".
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str | None = None
    label: str | None = None
    split: str | None = None
    highlights: str | None = None
    group: str | None = None
    annotator: str | None = None
    id: str | None = None
    one_label: str | None = None
    tokens: Tokenizer | None = None
    sheet: str | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None


def given_options(options: ReadOptions) -> list[str]:
    """The names of the options that were set."""
    return list(options.model_dump(exclude_none=True))
