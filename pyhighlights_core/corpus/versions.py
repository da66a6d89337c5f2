"""Which rows of a corpus's next version are which of the one before: by the user's id, or else by text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.matching import match_on
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.once import cached_property
from pyhighlights_core.wording import count

CELLS: tuple[Literal["text", "label", "split"], ...] = ("text", "label", "split")
# The share of their words that two wordings of one text have in common.
_RELATED = 0.6
# Two rows that traded texts are no sign of new numbers.
_MOST_TRADED_IDS = 2


def cells_of(corpus: Corpus) -> pd.DataFrame:
    """Each row's `key`, own `id` or "", `text`, `label` and `split`. In the source's order, and indexed by row."""
    provenance, frames = corpus.provenance, list(corpus.splits.values())
    names = np.array([*corpus.classes, ""], object)
    cells = {
        "key": provenance.keys,
        "id": provenance.source.rows["id"].array.take(provenance.positions),
        "text": pd.concat([frame["text"] for frame in frames], ignore_index=True).fillna(""),
        "label": names[np.concatenate([frame["label"].to_numpy(np.int64) for frame in frames])],
        "split": np.repeat(np.array(list(corpus.splits), object), list(corpus.sizes.values())),
    }
    table = pd.DataFrame(cells).astype(dict.fromkeys(("id", *CELLS), "str"))
    return table.iloc[np.argsort(provenance.positions, kind="stable")]


@dataclass(frozen=True, eq=False)
class VersionMatch:
    """All numbers are positions in two tables of `cells_of`."""

    earlier: np.ndarray
    """For each later row its earlier one, or `ABSENT`."""
    is_doubtful: np.ndarray
    """Whether the two may well be different rows, so that no decision should pass from one to the other."""
    differs: pd.DataFrame
    """For each later row and each of `CELLS`, whether the user changed it."""
    removed: np.ndarray
    """The earlier rows that the user took out."""

    @cached_property
    def added(self) -> np.ndarray:
        return np.flatnonzero(self.earlier == ABSENT)

    @cached_property
    def changed(self) -> np.ndarray:
        return np.flatnonzero(self.differs.any(axis="columns"))

    @property
    def since(self) -> dict[str, int]:
        return {"added": len(self.added), "removed": len(self.removed), "changed": len(self.changed)}


def since_phrase(since: Mapping[str, int]) -> str:
    """'12 rows added, 3 removed, 0 changed'."""
    return f"{count(since['added'], 'row')} added, {since['removed']:,} removed, {since['changed']:,} changed"


def match_versions(
    earlier: pd.DataFrame,
    later: pd.DataFrame,
    edited: pd.DataFrame | None = None,
    wording: Callable[[str], str] | None = None,
    taken: tuple[np.ndarray, np.ndarray] | None = None,
) -> VersionMatch:
    """Pair the rows of two tables of `cells_of`.

    `edited` is what was made of `earlier` here, and `wording` what rules do to any text. The later file may have begun
    as a download of that, which is no change by the user. `taken` marks the earlier and later rows to leave unpaired.
    """
    forms, is_dropped = [earlier], np.zeros(len(earlier), bool)
    if edited is not None:
        at = pd.Index(edited["key"]).get_indexer(pd.Index(earlier["key"]))
        is_dropped = at == ABSENT
        both = pd.concat([edited, earlier]).iloc[np.where(is_dropped, len(edited) + np.arange(len(earlier)), at)]
        forms.append(both.assign(id=earlier["id"].array))
    *olds, new = _coded([*forms, later], wording)
    # A file without splits says nothing about them.
    if later["split"].nunique() == 1 or all(form["split"].nunique() == 1 for form in forms):
        new, olds = new.assign(split=0), [old.assign(split=0) for old in olds]
    olds.sort(key=lambda old: -_equal_rows(old, new))
    ids = _Ids(olds, new, later["id"])

    pairs = _Pairs(olds, new, is_dropped, taken)
    if ids.are_names:
        pairs.add(["id", "text", "split"], ["id", "folded"], ["id"])
    elif not ids.were_moved:
        pairs.add(["id", "text", "split"])
    pairs.add(["text", "split", "label"], ["text", "split"], ["folded", "split"])
    if not (ids.are_names or ids.were_moved):
        pairs.add(["id", "folded"])
    by_text_alone = pairs.add(["folded"])
    is_doubtful = np.zeros(len(later), bool)
    # Where a copy has left one split and another stands in a second, nothing says that it is the same one.
    is_doubtful[by_text_alone] = ~np.isin(by_text_alone, ids.anchors)
    if not ids.are_names:
        by_id_alone = pairs.add(["id"], among=ids.is_in_place)
        texts = earlier["text"].iloc[pairs.earlier[by_id_alone]].tolist(), later["text"].iloc[by_id_alone].tolist()
        unrelated = by_id_alone[~np.fromiter(map(are_related, *texts), bool, len(by_id_alone))]
        if ids.are_confirmed:
            is_doubtful[unrelated] = True
        else:
            pairs.earlier[unrelated] = ABSENT

    matched = pairs.earlier
    rows = np.flatnonzero(matched != ABSENT)
    differs = pd.DataFrame(False, pd.RangeIndex(len(later)), list(CELLS))
    for cell in CELLS:
        unequal = [old[cell].to_numpy()[matched[rows]] != new[cell].to_numpy()[rows] for old in olds]
        differs.loc[rows, cell] = np.all(unequal, axis=0)
    is_gone = ~is_dropped
    is_gone[matched[rows]] = False
    return VersionMatch(matched, is_doubtful, differs, np.flatnonzero(is_gone))


def are_related(one: str, other: str, least: float = _RELATED) -> bool:
    """Whether one text has all the other's words, or they share `least` of them."""
    first, second = (set(text.lower().split()) for text in (one, other))
    shared = len(first & second)
    return bool(shared) and (shared == min(len(first), len(second)) or shared >= least * len(first | second))


def _coded(tables: list[pd.DataFrame], wording: Callable[[str], str] | None) -> list[pd.DataFrame]:
    """With a number for each value, and `folded` for the text in any case and spacing. A blank id is missing."""
    both = pd.concat(tables, ignore_index=True)
    coded = {column: pd.factorize(both[column])[0] for column in ("id", "label", "split")}
    codes, distinct = pd.factorize(both["text"])
    texts = np.array(list(map(wording, distinct.tolist())) if wording else distinct.tolist(), object)
    coded["text"] = pd.factorize(texts)[0][codes] if wording else codes
    coded["folded"] = pd.factorize(np.array(list(map(normalize, texts)), object))[0][codes]
    frame = pd.DataFrame(coded).assign(id=lambda frame: frame["id"].mask(both["id"] == ""))
    ends = np.cumsum([len(table) for table in tables])
    return [frame.iloc[end - len(table) : end] for table, end in zip(tables, ends, strict=True)]


def _equal_rows(old: pd.DataFrame, new: pd.DataFrame) -> int:
    return int((match_on(old, new, list(CELLS)) != ABSENT).sum())


class _Ids:
    """How far the ids can be trusted. The witnesses are the "anchors": texts that stand once in each version."""

    def __init__(self, olds: list[pd.DataFrame], new: pd.DataFrame, written: pd.Series) -> None:
        found = np.full(len(new), ABSENT)
        for old in olds:
            single = [side[["folded"]].mask(side["folded"].duplicated(keep=False), axis="index") for side in (old, new)]
            found = np.where(found == ABSENT, match_on(single[0], single[1], ["folded"]), found)
        self.anchors = np.flatnonzero(found != ABSENT)
        all_before, all_now = olds[0]["id"].to_numpy(float), new["id"].to_numpy(float)
        before, now = all_before[found[self.anchors]], all_now[self.anchors]
        is_kept = before == now
        is_moved = ~is_kept & (np.isin(now, all_before) | np.isin(before, all_now))
        self.were_moved = bool(is_moved.any())
        """Whether an id has passed from one text to another."""
        self.are_confirmed = bool(is_kept.any())
        self.are_names = self.are_confirmed and is_moved.sum() <= _MOST_TRADED_IDS and not _count_rows(written)
        """Whether an id stays with its row, whatever happens to the text."""
        if not (self.are_confirmed or self.were_moved):
            # Every text changed. Only numbers could be equal by chance.
            self.are_names = not written.str.fullmatch(r"\d*").all() and not _count_rows(written)
        steady = pd.Series(np.nan, pd.RangeIndex(len(new)))
        steady.iloc[self.anchors] = ~is_moved * 1.0
        self.is_in_place = ((steady.ffill() != 0) & (steady.bfill() != 0)).to_numpy()
        """Whether the anchors on both sides of a later row kept their ids."""


def _count_rows(ids: pd.Series) -> bool:
    """Whether the ids end in numbers without a gap, as they do when they only say where a row stands."""
    ids = ids[ids != ""]
    if ids.empty or not ids.str.contains(r"[0-9]$").all():
        return False
    numbers = np.unique(ids.str.replace(r"(?s)^.*[^0-9]", "", regex=True).str[-15:].astype("int64"))
    return int(numbers[-1] - numbers[0]) == len(numbers) - 1


class _Pairs:
    """The pairs so far. An earlier row has one or two forms, and is paired once."""

    def __init__(
        self,
        olds: list[pd.DataFrame],
        new: pd.DataFrame,
        is_dropped: np.ndarray,
        taken: tuple[np.ndarray, np.ndarray] | None,
    ) -> None:
        self._olds, self._new, self._is_dropped = olds, new, is_dropped
        self._is_free = ~taken[0] if taken else np.ones(len(is_dropped), bool)
        self._is_wanted = ~taken[1] if taken else np.ones(len(new), bool)
        self.earlier = np.full(len(new), ABSENT, np.int64)

    def add(self, *attempts: list[str], among: np.ndarray | bool = True) -> np.ndarray:
        """Returns the later rows that it paired."""
        was_open = self.earlier == ABSENT
        for columns in attempts:
            for old in self._olds:
                ours = np.flatnonzero((self.earlier == ABSENT) & self._is_wanted & among)
                theirs = np.flatnonzero(self._is_free)
                found = match_on(old.iloc[theirs], self._new.iloc[ours], columns, spare=self._is_dropped[theirs])
                paired = found != ABSENT
                self.earlier[ours[paired]] = theirs[found[paired]]
                self._is_free[theirs[found[paired]]] = False
        return np.flatnonzero(was_open & (self.earlier != ABSENT))
