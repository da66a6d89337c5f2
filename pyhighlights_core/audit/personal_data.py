"""The rows whose text holds personal data. It is a note: such a corpus can still be trusted."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit.finding import Finding, Rows
from pyhighlights_core.audit.index import RowIndex, index_of
from pyhighlights_core.audit.issues import Flags, Issue
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.personal_data.search import KINDS, Found, Kind, column_kind, find_in
from pyhighlights_core.corpus.personal_data.search import masked as masked
from pyhighlights_core.notes import Note
from pyhighlights_core.once import cached_property
from pyhighlights_core.wording import count, listing, quoted

NOT_FOUND = "Names and postal addresses are not found."
NOTHING_FOUND = "No e-mail address and no phone, card or account number was found in the texts."


@dataclass(frozen=True, eq=False)
class PersonalData:
    index: RowIndex
    found: Mapping[int, list[Found]]
    """By row, in ascending order."""

    @cached_property
    def rows(self) -> np.ndarray:
        return np.fromiter(self.found, np.int64)

    @cached_property
    def flags(self) -> dict[Issue, Flags]:
        return {"personal-data": Flags.of(self.rows, self.index.keys[self.rows])}

    @cached_property
    def kinds(self) -> dict[Kind, int]:
        """How many rows hold each kind."""
        counts = Counter(kind for found in self.found.values() for kind in {one.kind for one in found})
        return {kind: counts[kind] for kind in KINDS}

    def findings(self) -> list[Finding]:
        if not self.found:
            return [Finding("personal-data", "passed", f"{NOTHING_FOUND} {NOT_FOUND}", code="no-personal-data")]
        kinds = listing(f"{n:,} with {KINDS[kind][0]}" for kind, n in self.kinds.items() if n)
        if sum(map(bool, self.kinds.values())) == 1:
            kinds = next(KINDS[kind][0] for kind, n in self.kinds.items() if n)
        return [
            Finding(
                "personal-data",
                "note",
                f"{count(len(self.rows), 'text holds', 'texts hold')} personal data: {kinds}. {NOT_FOUND}",
                "Before you share the corpus or a model trained on it, mask them: under Fix, or with "
                "highlights fix --mask-personal-data.",
                code="personal-data",
                rows=Rows(self.index, self.rows),
                issue="personal-data",
            )
        ]

    def to_json(self) -> dict[str, Any]:
        return {"personal_data": {"rows": len(self.rows), "kinds": self.kinds}}

    def examples(self) -> pd.DataFrame:
        """Every row, with the kinds that it `holds`."""
        holds = [", ".join(dict.fromkeys(KINDS[one.kind][1] for one in found)) for found in self.found.values()]
        return self.index.frame(self.rows).assign(holds=holds)


def check_personal_data(corpus: Corpus) -> PersonalData:
    """Look in the texts of all splits, and in no other column."""
    index = index_of(corpus)
    return PersonalData(index, find_in(index.texts.astype("str")))


def other_column_notes(corpus: Corpus) -> list[Note]:
    """On the columns beside the text that hold personal data, which masking leaves."""
    index, source = index_of(corpus), corpus.provenance.source
    columns = {name: index.column(name) for name in corpus.other_columns if name not in corpus.annotation_columns}
    columns |= {source.columns.get("id", "id"): source.rows["id"]}
    names = [name for name, cells in columns.items() if _holds_any(name, cells)]
    text = f"Only the texts are masked. Personal data also stands in {listing(map(quoted, names))}."
    return [Note(text, code="personal-data-in-columns", severity="warning")] * bool(names)


def spared_notes(rows: int) -> list[Note]:
    text = f"Not masked: {count(rows, 'row')} that a person decided on."
    return [Note(text, code="rows-spared")] * bool(rows)


def _holds_any(name: str, cells: pd.Series) -> bool:
    values = cells.dropna().astype("str").drop_duplicates()
    if column_kind(name) and values.str.contains(r"(?:\d\W?){6}").any():
        return True
    return bool(find_in(values))
