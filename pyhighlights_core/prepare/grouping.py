"""Says which column holds each row's author, document or patient."""

import dataclasses
from dataclasses import dataclass

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, Splits
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.wording import listing, quoted


@dataclass
class Grouping(Preprocessor):
    """Sets a corpus's `group`. It changes no row.

    Attributes:
        column: One of the user's columns, in any letter case; "" for no groups.
    """

    column: str

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        self._record(splits, ())
        return dict(splits)

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        columns = corpus.other_columns
        named = {column.casefold(): column for column in columns}
        group = self.column if self.column in columns else named.get(self.column.casefold())
        if self.column and group is None:
            choices = (
                f"Choose {listing(map(quoted, columns), 12, 'or')}." if columns else "It has only texts and labels."
            )
            raise InputError(
                f"{corpus.name} has no column {quoted(self.column)} to group by.",
                Hint(choices, "group"),
                code="missing-column",
            )
        self.notes = [
            Note(f"Rows are grouped by {quoted(group)}." if group else "Rows are no longer grouped.", code="group-set")
        ]
        return dataclasses.replace(corpus, splits=self.process(corpus.splits), group=group)
