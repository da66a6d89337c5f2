"""What a user can say about how their files are read."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from pyhighlights_core.corpus.text import Tokenizer
from pyhighlights_core.io.names import parse_split
from pyhighlights_core.io.split_names import LEAVE_OUT
from pyhighlights_core.wording import quoted

_PAIR = re.compile(r"([^=]*)=([^=,]+)(?:,|$)")


class ReadOptions(BaseModel):
    """How to read a user's files. None leaves a choice to the reader.

    Name a column by its header or its position from 1; "" means none.

    Attributes:
        text: The column of texts, or several to join, such as a title and its body.
        label: The column of classes, or several: of 0 and 1, or of labels' names. With "", the texts are unlabelled.
        split: The column that says train, val or test.
        highlights: The column of 0/1 lists, character spans or phrases, or one for each column of text.
        group: The column that names a row's author, document or patient.
        annotator: The column that names who labelled a row, where a text has one row per annotator.
        id: The column of the user's own ids, by which rows are named and found again in a later version.
        one_label: Where a text has several labels, the one to ask about as yes or no.
        tokens: The tokenizer: "whitespace", "emoji", "punctuation" or "characters".
        sheet: The sheet of a workbook.
        header: Whether the first row names the columns.
        separator: One character, "tab", "none" for one column, or "space" if a line's first word is its label.
        encoding: As Python names it, such as "cp1252".
        header_row: The row that names the columns, from 1. The rows above it are skipped.
        split_map: The split of each value, file or sheet whose name does not say it, as {"A": "train", "B": "test"}.
            "none" leaves a file or sheet out, and the name "*" stands for all that are not understood.
        pair: The column of each pair's second text, such as the hypothesis.
        multi_label: Whether a cell such as "a, b" holds several labels, or one class of that name. True also
            joins the rows of a text that has one for each label.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str | list[str] | None = None
    label: str | list[str] | None = None
    split: str | None = None
    highlights: str | list[str] | None = None
    group: str | None = None
    annotator: str | None = None
    id: str | None = None
    one_label: str | None = None
    tokens: Tokenizer | None = None
    sheet: str | None = None
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    header_row: int | None = Field(default=None, ge=1)
    split_map: dict[str, str] | None = None
    pair: str | None = None
    multi_label: bool | None = None

    @property
    def texts(self) -> list[str]:
        """The columns that `text` names."""
        return as_titles(self.text)

    @property
    def labels(self) -> list[str]:
        """The columns that `label` names."""
        return as_titles(self.label)

    @field_validator("text", "label", "highlights")
    @classmethod
    def _alone_if_one(cls, given: str | list[str] | None) -> str | list[str] | None:
        """An empty list is a flag that was not given."""
        return (as_option(given) if given else None) if isinstance(given, list) else given

    @field_validator("split_map", mode="before")
    @classmethod
    def _as_splits(cls, given: Any) -> Any:
        """Also from "A=train,B=test", or a list of such, as the command line has it."""
        if isinstance(given, str | list | tuple):
            typed = [given] if isinstance(given, str) else list(map(str, given))
            if wrong := [text for text in typed if _PAIR.sub("", text)]:
                raise ValueError(f"{quoted(wrong[0])} should be NAME=SPLIT, such as holdout=test")
            given = {name.strip(): split.strip() for text in typed for name, split in _PAIR.findall(text)}
        if not isinstance(given, Mapping):
            return given
        splits = {str(name): split if split == LEAVE_OUT else parse_split(split) for name, split in given.items()}
        if wrong := [split for name, split in given.items() if not splits[str(name)]]:
            raise ValueError(f"{quoted(wrong[0])} should be train, val, test or {LEAVE_OUT}")
        return splits or None


def as_titles(option: str | Sequence[str] | None) -> list[str]:
    return list(dict.fromkeys(filter(None, [option] if isinstance(option, str) else option or ())))


def as_option(titles: Sequence[str]) -> str | list[str]:
    """One column is always a string, so that equal choices are equal options."""
    return found if len(found := as_titles(titles)) > 1 else "".join(found)


def given_options(options: ReadOptions) -> list[str]:
    """The names of the options that were set."""
    return list(options.model_dump(exclude_none=True))
