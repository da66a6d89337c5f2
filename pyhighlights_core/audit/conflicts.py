"""Conflicts: the same text under different labels."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit import blind_spots
from pyhighlights_core.audit.finding import Finding, Rows
from pyhighlights_core.audit.index import EXAMPLES, RowIndex, first_rows, index_of
from pyhighlights_core.audit.issues import Flags, Issue, counterparts, distinct
from pyhighlights_core.audit.leakage import SERIOUS_LEAK
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.once import cached_property
from pyhighlights_core.wording import count, listing

MANY_CONFLICTS = 0.02
_NAMED = 5


@dataclass(frozen=True, eq=False)
class Conflicts:
    index: RowIndex
    texts: tuple[np.ndarray, ...]
    """For each text with several labels, its labelled rows."""

    @cached_property
    def flags(self) -> dict[Issue, Flags]:
        rows = np.sort(distinct(self.texts))
        return {"conflict": Flags.of(rows, self.index.keys[rows])}

    def findings(self) -> list[Finding]:
        if blind_spot := blind_spots.in_labels(self.index):
            return [blind_spot.finding("conflicts", "Conflicting labels", "conflicts-not-checked")]
        label, labels = ("set of labels", "sets of labels") if self.index.multi_label else ("label", "labels")
        if not self.texts:
            return [Finding("conflicts", "passed", f"No text has two different {labels}.", code="no-conflicts")]
        rows = Rows(self.index, self.flags["conflict"].rows)
        serious = len(self.texts) >= MANY_CONFLICTS * len(self.index.first)
        return [
            Finding(
                "conflicts",
                "problem" if serious else "warning",
                f"{count(len(self.texts), 'text has', 'texts have')} more than one {label}, in {len(rows):,} rows.",
                f"No model can get all of these rows right. Choose one {label} for each text.",
                code="conflicting-labels",
                rows=rows,
                issue="conflict",
                harm=len(self.texts) / len(self.index.first) * SERIOUS_LEAK / MANY_CONFLICTS,
            )
        ]

    def to_json(self) -> dict[str, Any]:
        return {"conflicts": len(self.texts)}

    def examples(self, most: int = EXAMPLES) -> pd.DataFrame:
        """One line a text: `text`, its `labels` with their counts, and the `rows` that hold it."""
        index, lines = self.index, []
        for rows in self.texts[:most]:
            votes = Counter(index.class_names(index.labels[rows])).most_common()
            # The rest are only counted.
            places = [index.name(row) if place < _NAMED else "" for place, row in enumerate(rows)]
            lines.append(
                (index.texts.iloc[rows[0]], listing(f"{name} ({n:,})" for name, n in votes), listing(places, _NAMED))
            )
        return pd.DataFrame(lines, columns=["text", "labels", "rows"])

    def conflict_rows(self) -> pd.DataFrame:
        """Every row, text by text, beside a copy with another label."""
        return self.index.pairs(*counterparts(self.flags["conflict"], self.index.labels))


def check_conflicts(corpus: Corpus) -> Conflicts:
    """Look in all splits together. Unlabelled rows and blank texts take no part."""
    index = index_of(corpus)
    rows = np.flatnonzero(index.usable)
    keys = index.keys[rows]
    dissenting = index.labels[rows] != index.labels[first_rows(index.keys, rows)[keys]]
    rows = rows[np.isin(keys, keys[dissenting])]
    rows = rows[np.argsort(index.keys[rows], kind="stable")]
    starts = np.flatnonzero(np.diff(index.keys[rows], prepend=-1))
    return Conflicts(index, tuple(np.split(rows, starts)[1:]))
