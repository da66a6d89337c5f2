"""The ways to cut a run's texts into slices. None of them looks at the answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Literal, get_args

import numpy as np
import pandas as pd

from pyhighlights_core.audit.shortcuts import Judgements, ShortcutResult, check_shortcuts
from pyhighlights_core.audit.shortcuts.sample import fold
from pyhighlights_core.corpus.corpus import SUGGESTED, Corpus, labelled
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.results.leaks import leaked_texts
from pyhighlights_core.results.predictions import OWN_COLUMN, joined_predictions
from pyhighlights_core.results.shortcuts import row_refs, suspects
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import quoted
from pyhighlights_core.workspace.shortcut_judgements import load_judgements
from pyhighlights_core.workspace.store import CorpusStore

Computed = Literal["class", "length", "shortcut", "leak", "word"]
Members = dict[str, np.ndarray]
"""For each value, the positions of its rows."""

EMPTY = "(empty)"
_FEW_VALUES, _BINS, _MOSTLY = 12, 4, 0.9


@dataclass(frozen=True, eq=False)
class Slicing:
    """One seed's labelled texts of one split. `scan` and `leaks` let a caller hand in what it has audited already."""

    run: Run
    corpus: Corpus
    split: str
    seed: int
    scan: Callable[[Corpus], ShortcutResult] = check_shortcuts
    leaks: Callable[[Corpus, str], Mapping[int, str]] = leaked_texts

    @cached_property
    def rows(self) -> pd.DataFrame:
        return labelled(joined_predictions(self.run, self.corpus, self.split, [self.seed])).reset_index(drop=True)

    @cached_property
    def judgements(self) -> Judgements:
        return load_judgements(CorpusStore(self.run.workspace_root), self.corpus)

    @cached_property
    def own_columns(self) -> dict[str, pd.Series]:
        """The corpus's, and those that came with imported predictions."""
        corpus, frame = self.corpus, self.corpus.splits[self.split].iloc[self.rows["sample_id"]]
        skipped = (SUGGESTED, corpus.provenance.source.columns.get("id"), *corpus.annotation_columns)
        found = {name: frame[name] for name in corpus.other_columns if name in frame and name not in skipped}
        found |= {name.removeprefix(OWN_COLUMN): self.rows[name] for name in self.rows if name.startswith(OWN_COLUMN)}
        return {name: cells.astype("str").fillna("").str.strip() for name, cells in found.items()}

    @cached_property
    def kinds(self) -> dict[str, str]:
        """What each column of the result is: "column" for the user's own, which keep their names."""
        computed = {f"{kind} (computed)" if kind in self.own_columns else kind: kind for kind in get_args(Computed)}
        return dict.fromkeys(self.own_columns, "column") | computed

    def members(self, column: str, words: Sequence[str] = ()) -> Members:
        match self.kinds[column]:
            case "class":
                return _grouped(np.array(self.run.classes, object)[self.rows["label"]])
            case "length":
                lengths = self.rows["tokens"].map(len).to_numpy(float)
                return _binned(lengths, "{:.0f}".format, f" {self.corpus.unit}")
            case "shortcut":
                return self._by_shortcut()
            case "leak":
                leaked = self.leaks(self.corpus, self.split)
                return _grouped(np.where(self.rows["sample_id"].isin(leaked), "leaked", "clean")) if leaked else {}
            case "word":
                return {wording: self._holding(wording) for wording in words}
        return _by_cell(self.own_columns[column])

    @cached_property
    def words(self) -> list[list[str]]:
        return [list(map(folded, tokens)) for folded in [cache(fold)] for tokens in self.rows["tokens"]]

    def words_and_pairs(self, words: list[str]) -> list[str]:
        return words + list(map(self.corpus.separator.join, pairwise(words)))

    def _holding(self, wording: str) -> np.ndarray:
        # A corpus may bring tokens of its own, which the tokenizer would cut again.
        cuts = (tokenize(wording, self.corpus.tokenizer), wording.split())
        phrases = {f"\0{chr(0).join(map(fold, tokens))}\0" for tokens in cuts}
        texts = (f"\0{chr(0).join(words)}\0" for words in self.words)
        return np.flatnonzero([any(phrase in text for phrase in phrases) for text in texts])

    def _by_shortcut(self) -> Members:
        """A model that leans on a shortcut fails where that misleads, and where it is missing."""
        refs, labels, found = row_refs(self.rows), self.rows["label"].to_numpy(), {}
        for shortcut, holders in suspects(self.scan(self.corpus), self.judgements).items():
            holds, name = np.array([ref in holders for ref in refs], bool), quoted(shortcut.feature.title, 200)
            in_class, label = labels == shortcut.label, quoted(shortcut.class_name)
            found[f"with {name}"] = holds
            found[f"with {name}, but not {label}"] = holds & ~in_class
            found[f"{label} without {name}"] = in_class & ~holds
        return {value: np.flatnonzero(mask) for value, mask in found.items()}


def _grouped(values: np.ndarray) -> Members:
    return {str(value): rows for value, rows in pd.Series(values).groupby(values).indices.items()}


def _by_cell(cells: pd.Series) -> Members:
    """By value. A column of many numbers or dates is cut into quarters."""
    cells = cells.reset_index(drop=True)
    filled = cells[cells != ""]
    if filled.nunique() > _FEW_VALUES:
        numbers = pd.to_numeric(filled.str.replace(r"^(-?\d+),(\d{1,2})$", r"\1.\2", regex=True), errors="coerce")
        scales: list[tuple[pd.Series, Callable[[float], str]]] = [
            (numbers.astype(float), "{:.12g}".format),
            (_days(filled), lambda day: str(np.datetime64(int(day), "D"))),
        ]
        for values, spell in scales:
            if np.isfinite(values).mean() > _MOSTLY:
                scaled = values.where(np.isfinite(values)).reindex(cells.index).to_numpy(float)
                others = np.flatnonzero(np.isnan(scaled))
                named = _grouped(cells.replace("", EMPTY).to_numpy(object)[others])
                return _binned(scaled, spell) | {value: others[rows] for value, rows in named.items()}
    return _grouped(cells.replace("", EMPTY).to_numpy(object))


def _days(cells: pd.Series) -> pd.Series:
    """Since 1970, in the usual spelling that reads most of them."""
    days = cells.str.extract(r"^([\d./-]{8,10})(?:[ T]|$)", expand=False)
    forms = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y")
    dates = max((pd.to_datetime(days, format=form, errors="coerce") for form in forms), key=pd.Series.count)
    return (dates - pd.Timestamp(0, unit="s")).dt.days.astype(float)


def _binned(numbers: np.ndarray, spell: Callable[[float], str], unit: str = "") -> Members:
    known = np.flatnonzero(~np.isnan(numbers))
    if not len(known):
        return {}
    cuts = np.unique(np.quantile(numbers[known], np.arange(1, _BINS) / _BINS, method="lower"))
    found = {}
    for rows in _grouped(np.searchsorted(cuts, numbers[known])).values():
        ends = dict.fromkeys(map(spell, (numbers[known[rows]].min(), numbers[known[rows]].max())))
        found[" to ".join(ends) + unit] = known[rows]
    return found
