"""Group leakage: one author, document or patient in several splits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit import blind_spots
from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.audit.index import EXAMPLES, MISSING, RowIndex, index_of, key_codes
from pyhighlights_core.audit.issues import Flags, Issue, counterparts
from pyhighlights_core.audit.leakage import LeakKind
from pyhighlights_core.audit.overlap import (
    Overlap,
    key_overlaps,
    one_per_split_pair,
    records,
    shared_keys,
    table,
)
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.once import cached_property
from pyhighlights_core.wording import count, quoted


@dataclass(frozen=True, eq=False)
class GroupLeakage:
    index: RowIndex
    column: str | None
    groups: np.ndarray
    overlaps: tuple[Overlap, ...]
    blind_spot: blind_spots.BlindSpot | None = None

    @cached_property
    def flags(self) -> dict[Issue, Flags]:
        return {"group-leak": shared_keys(self.groups, self.overlaps)}

    def findings(self) -> list[Finding]:
        """Empty for a corpus without a group column: the check did not run."""
        if self.column is None:
            return []
        name = quoted(self.column)
        advice = "A model can learn the group instead of the task. Keep each group in one split."
        verbs = f"shares its {name} with a text", f"share their {name} with texts"
        kind = LeakKind("groups", "group-leak", "group-leak", verbs, advice)
        findings = [finding for _, finding in kind.findings(self.index, self.overlaps)]
        if self.blind_spot:
            return [*findings, self.blind_spot.finding("groups", "Shared groups", "groups-not-checked")]
        opening = f"Column {name} names {count(int(self.groups.max(initial=MISSING)) + 1, 'group')}"
        if not self.overlaps:
            sentence = f"{opening}. With one split, there is no other that could share them."
            return [Finding("groups", "note", sentence, code="groups-in-one-split")]
        sentence = f"{opening}, and none is in two splits."
        if nameless := np.count_nonzero(self.groups == MISSING):
            sentence += f" {count(int(nameless), 'text names', 'texts name')} no group, and could belong to any."
        return findings or [Finding("groups", "note" if nameless else "passed", sentence, code="no-group-leak")]

    def to_json(self) -> dict[str, Any]:
        return {"group_leakage": records(self.overlaps)}

    def report(self) -> pd.DataFrame:
        return table(self.overlaps)

    def examples(self, most: int | None = EXAMPLES) -> pd.DataFrame:
        """The largest shared groups: `group`, then its number of rows in each split."""
        if self.column is None or not one_per_split_pair(self.overlaps):
            return pd.DataFrame(columns=["group", *self.index.names])
        rows = self.flags["group-leak"].rows
        _, first, group = np.unique(self.groups[rows], return_index=True, return_inverse=True)
        counts = np.zeros((len(first), len(self.index.names)), np.int64)
        np.add.at(counts, (group, self.index.split[rows]), 1)
        top = np.argsort(-counts.sum(axis=1), kind="stable")[:most]
        names = self.index.column(self.column).iloc[rows[first[top]]].tolist()
        return pd.DataFrame({"group": names, **dict(zip(self.index.names, counts[top].T, strict=True))})

    def shared_rows(self) -> pd.DataFrame:
        """Every row of a shared `group`, group by group, beside one of it in another split."""
        rows, twins = counterparts(self.flags["group-leak"], self.index.split)
        return self.index.pairs(rows, twins).assign(group=self.index.column(self.column or "group").iloc[rows].array)


def check_groups(corpus: Corpus) -> GroupLeakage:
    """Compare the splits by the corpus's group column. Case and spacing are ignored, as in `Splitter`."""
    index = index_of(corpus)
    if corpus.group is None:
        return GroupLeakage(index, None, np.full(len(index.keys), MISSING), ())
    groups = key_codes(map(normalize, index.column(corpus.group)))
    overlaps = key_overlaps(groups, {name: index.rows(name) for name in index.names})
    blind_spot = blind_spots.in_splits(corpus)
    if not blind_spot and overlaps and (nameless := blind_spots.splits_without(index, groups != MISSING)):
        cause = f"no {blind_spots.named(nameless, 'or')} text has a value in {quoted(corpus.group)}"
        blind_spot = blind_spots.BlindSpot("no-groups", cause, "Fill that column in, or choose another group.", True)
    return GroupLeakage(index, corpus.group, groups, overlaps, blind_spot)
