"""How much a source may hold. Past a limit it is refused before the work is done."""

from typing import NamedTuple

from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint


class Limit(NamedTuple):
    most: int
    unit: str
    advice: str
    hints: tuple[Hint, ...] = ()

    def check(self, amount: float, where: str) -> None:
        if amount > self.most:
            raise self.refusal(where)

    def refusal(self, where: str) -> InputError:
        return InputError(
            f"{where} is past the limit of {self.most:,} {self.unit}. {self.advice}", *self.hints, code="over-limit"
        )


MEGABYTE = 2**20

_SAMPLE = "Load a sample of it, or leave out what you do not need."
FILE_SIZE = Limit(1024, "MB for one file", _SAMPLE)
UNPACKED_SIZE = Limit(2048, "MB once unpacked", _SAMPLE)
FILES = Limit(500_000, "files", "Choose the folder that holds only the corpus, or put the texts in one table.")
ROWS = Limit(5_000_000, "rows", _SAMPLE)
COLUMNS = Limit(5_000, "columns", "Give one row per text and one column per property.")
CELLS = Limit(100_000_000, "cells", "Delete stray cells far from the table, and columns that you do not need.")
JSON_DEPTH = Limit(100, "levels of nested JSON", "Give one flat object per text.")
WORDS = Limit(100_000, "words in one text", "Cut it into passages, one a row.")
CHARACTERS = Limit(2_000_000, "characters in one text", "Cut it into passages, one a row.")
CLASSES = Limit(2_000, "classes", "Merge rare ones.", (Hint("Or choose the column that holds the classes.", "label"),))
