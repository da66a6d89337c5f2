"""The issues table: one line for each row of the source, with what the checks say of it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyhighlights_core.audit.index import RowIndex, index_of
from pyhighlights_core.audit.issues import ISSUES, Flags, Issue, counterparts, flagged_rows
from pyhighlights_core.audit.labels.swaps import SWAP
from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.corpus.parts import PART_BREAK
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.io.tidy_columns import part_titles
from pyhighlights_core.prepare.edits_table import RESERVED_TITLES

if TYPE_CHECKING:
    from pyhighlights_core.audit.audit import Audit

_MOST_TWINS = 5


def issues_table(audit: "Audit") -> pd.DataFrame:
    corpus, errors = audit.corpus, audit.label_errors
    index, source = index_of(corpus), corpus.provenance.source
    has_issue = np.zeros((len(ISSUES), len(index.keys)), bool)
    pairs = [np.empty((3, 0), np.int64)]
    keeps_label = audit.dismissed.are_kept(corpus, np.arange(len(index.keys)), "label")
    for swap in errors.swaps if errors else ():
        keeps_label[swap.rows] |= audit.dismissed.are_kept(corpus, swap.rows, SWAP)
    for issue, flags in flagged_rows(audit).items():
        is_open = has_issue[ISSUES.index(issue)]
        is_kept = keeps_label[flags.rows] if issue == "label" else audit.dismissed.are_kept(corpus, flags.rows, issue)
        is_open[flags.rows[~is_kept]] = True
        for turn, (rows, twins) in enumerate(_twins(audit, index, issue, flags)):
            pairs.append(np.stack([rows, twins, np.full(len(rows), turn)])[:, is_open[rows]])
    scores = errors.scores.astype(float) if errors else np.full(len(index.keys), np.nan)
    likeliest = np.where(keeps_label, UNLABELLED, errors.likeliest if errors else UNLABELLED)
    by_row = pd.DataFrame(
        {
            "split": index.split_names(index.split),
            "label": index.class_names(index.labels),
            "text": index.texts.astype("str"),
            "issues": _joined_issues(has_issue),
            "twin": _joined_ids(np.hstack(pairs), source.ids(corpus.provenance.positions)),
            "label_score": scores.round(4),
            "suggested_label": (errors or index).class_names(likeliest),
        }
    )
    for at, title in enumerate(part_titles(corpus.parts, RESERVED_TITLES)):
        by_row[title] = by_row["text"].str.split(PART_BREAK, regex=False).str.get(at).fillna("").astype("str")
    rows = corpus.provenance.rows_by_position
    positions = np.flatnonzero(rows != ABSENT)
    places = source.rows[["file", "row"]].iloc[positions].astype({"file": "str"})
    parts = (source.ids(positions), places, by_row.iloc[rows[positions]])
    table = pd.concat([part.reset_index(drop=True) for part in parts], axis="columns")
    return table if source.index is None else table.set_axis(source.index[positions])


def _twins(audit: "Audit", index: RowIndex, issue: Issue, flags: Flags) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows with their first twins, then with their second, and so on. A group's rows are no twins."""
    if issue == "repeat":
        yield flags.rows, flags.sets
    elif issue in ("leak", "conflict"):
        sides = index.split if issue == "leak" else index.labels
        yield from (counterparts(flags, sides, turn) for turn in range(_MOST_TWINS))
    elif issue == "near-leak" and audit.near:
        yield from ((overlap.rows, overlap.twins) for overlap in audit.near.overlaps)
        yield from ((overlap.twins, overlap.rows) for overlap in audit.near.overlaps)


def _joined_issues(has_issue: np.ndarray) -> pd.Series:
    combinations = range(2 ** len(ISSUES))
    names = [";".join(issue for bit, issue in enumerate(ISSUES) if number >> bit & 1) for number in combinations]
    numbers = (1 << np.arange(len(ISSUES), dtype=np.int32)) @ has_issue
    return pd.Series(names, dtype="str").iloc[numbers].reset_index(drop=True)


def _joined_ids(pairs: np.ndarray, ids: pd.Series) -> pd.Series:
    """From columns of row, twin and turn. Taking turns, each issue of a row gets a twin in before any gets two."""
    rows, twins, _ = pairs[:, np.lexsort((pairs[2], pairs[0]))]
    is_new = ~pd.Index(rows * len(ids) + twins).duplicated()
    rows, twins = rows[is_new], twins[is_new]
    is_early = np.arange(len(rows)) - np.searchsorted(rows, rows) < _MOST_TWINS
    offsets = np.searchsorted(rows[is_early], np.arange(len(ids) + 1))
    named = pa.array(ids.iloc[twins[is_early]].to_numpy(object), pa.large_string())
    joined = pc.binary_join(pa.LargeListArray.from_arrays(offsets, named), pa.scalar(";", pa.large_string()))
    return pd.Series(joined.to_pandas(), dtype="str")
