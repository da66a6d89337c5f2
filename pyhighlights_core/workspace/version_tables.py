"""The lists that go with a version: the rows that differ, and the decisions that did not carry over."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.versions import CELLS, VersionMatch, cells_of
from pyhighlights_core.wording import quoted, split_name
from pyhighlights_core.workspace.decisions import Decisions, Entry
from pyhighlights_core.workspace.editing import Skipped

ROW_GONE = "The row is not in this version."
TAKEN_BACK = "The file has our other edits but not this one, so it was taken back there."
ROW_IN_DOUBT = "The row that took its place may be another one."


def changes_table(earlier: Corpus, later: Corpus, match: VersionMatch) -> pd.DataFrame:
    """One line a row. A changed one says what it had, and a removed one is named as the earlier file had it."""
    before, after = cells_of(earlier), cells_of(later)

    def lines(change: str, corpus: Corpus, cells: pd.DataFrame) -> pd.DataFrame:
        places = corpus.provenance.table(cells.index.to_numpy()).assign(change=change)
        return places[["change", "id", "file", "row"]].join(cells[["split", "label", "text"]].reset_index(drop=True))

    old = before.iloc[match.earlier[match.changed]].reset_index(drop=True)
    differs = match.differs.iloc[match.changed].reset_index(drop=True)
    changed = lines("changed", later, after.iloc[match.changed])
    parts = [
        changed.assign(**{f"{cell} before": old[cell].where(differs[cell]) for cell in CELLS if differs[cell].any()}),
        lines("removed", earlier, before.iloc[match.removed]),
        lines("added", later, after.iloc[match.added]),
    ]
    return pd.concat(parts, ignore_index=True)


def not_carried_table(
    earlier: Corpus, later: Corpus, match: VersionMatch, decisions: Decisions, skipped: Sequence[Skipped]
) -> pd.DataFrame:
    """A row that was removed here and is gone from the file needs no line: that decision was followed."""
    before = cells_of(earlier)
    in_doubt = set(before["key"].iloc[match.earlier[match.is_doubtful]].tolist())
    keys = np.array([key for key in decisions.rows if key is not None], np.int64)
    gone = keys[(earlier.provenance.rows(keys) != ABSENT) & (later.provenance.rows(keys) == ABSENT)]
    lost = [
        (one.winner, ROW_IN_DOUBT if key in in_doubt else ROW_GONE)
        for key in gone.tolist()
        if key in in_doubt or not decisions.value(key, "removed")
        for one in decisions.rows[key].values()
        if one.winner and one.winner.edit.after != one.winner.edit.before
    ]
    parts = [_decision_lines(earlier, lost), _decision_lines(later, skipped)]
    return pd.concat(parts, ignore_index=True)


def _decision_lines(corpus: Corpus, entries: Sequence[tuple[Entry, str]]) -> pd.DataFrame:
    rows = corpus.provenance.rows([entry.edit.row or 0 for entry, _ in entries])
    cells = {
        "decision": [_described(entry) for entry, _ in entries],
        "by": [entry.author for entry, _ in entries],
        "why not": [cause for _, cause in entries],
        "text": [corpus.splits[split]["text"].iat[at] for split, at in map(corpus.provenance.place, rows)],
    }
    return corpus.provenance.table(rows).join(pd.DataFrame(cells, dtype="str"))


def _described(entry: Entry) -> str:
    edit = entry.edit
    match edit.field:
        case "label" | "text":
            return f"Change the {edit.field} to {quoted(edit.after)}"
        case "split":
            return f"Move it to {split_name(edit.after)}"
        case "highlights":
            return "Change the highlights"
    return "Remove it" if edit.field == "removed" and edit.after else "Keep it"
