"""Where a run fails: its accuracy on slices of the texts, each tested against the rest."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.metrics.intervals import wilson_interval
from pyhighlights_core.metrics.slices import holm, worse_p_values, worse_within_strata
from pyhighlights_core.results.entries import Entry
from pyhighlights_core.results.slicing import Slicing
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, listing, quoted

COLUMNS = ["column", "value", "rows", "accuracy", "rest_accuracy", "significant", "low", "high", "p_value", "kind"]
FEWEST_ROWS = 10
ALPHA = 0.01
"""For the named slices together, and again for the words: at most 2% of runs without a weak slice are shown one."""
METHOD = (
    f"Texts are sliced by your columns, class, length, shortcuts, leaks and words. A slice has {FEWEST_ROWS} texts or "
    "more, and is called weak if it does worse than the rest by more than luck gives among so many slices."
)
# A word must add something to the weak slices found before it.
_ADDS_SOMETHING, _MOST_WORDS, _MOST_CANDIDATES = 0.001, 10, 300
_TITLES = {"class": "Class", "length": "Length", "shortcut": "Shortcut", "leak": "Leak", "word": "Word"}


class _Slice(NamedTuple):
    column: str
    value: str
    members: np.ndarray
    p_value: float = 1.0


def find_slices(run: Run, split: str = "test", *, seed: int | None = None, words: Sequence[str] = ()) -> pd.DataFrame:
    """Score a run by your own columns, class, length, shortcuts, leaks and words, and test where it does worse.

    Args:
        run: A run that predicts classes.
        split: The split to score. A run that has only another is scored on that.
        seed: Whose answers count. By default the first finished one's.
        words: Words or phrases to score too. All words and word pairs are searched anyway, and listed if weak.

    Returns:
        One row for each slice of ten labelled texts or more, the `significant` ones first, then the lowest `accuracy`.
        `column` and `value` name it, `kind` is "column" for one of yours, `rows` counts its texts, `low` to `high` is
        the 95% interval of its accuracy, and `p_value` is adjusted for the number of slices.

    Raises:
        InputError: If the run has no predictions on `split`, or those texts have no labels.
    """
    return score_slices(slicing_of(run, split, seed), [words] if isinstance(words, str) else words)


def slicing_of(run: Run, split: str = "test", seed: int | None = None) -> Slicing:
    corpus, finished = run.corpus(), run.require_finished(() if seed is None else [seed])
    return Slicing(run, corpus, Entry.of(run, split).split, finished[0] if seed is None else seed)


def rows_of_slice(run: Run, column: str, value: str, seed: int | None = None, split: str = "test") -> np.ndarray:
    """The `sample_id` of each of its texts, the mistakes first."""
    slicing = slicing_of(run, split, seed)
    if column not in slicing.kinds:
        known = listing(map(quoted, slicing.kinds), 20, "or")
        raise InputError(f"These texts cannot be sliced by {quoted(column)}. Choose {known}.", code="unknown-slice")
    if (members := slicing.members(column, [value]).get(value)) is None:
        raise InputError(f"{quoted(column)} has no slice {quoted(value)} in these texts.", code="unknown-slice")
    rows = slicing.rows.iloc[members]
    return np.asarray(rows["sample_id"].iloc[np.argsort(rows["label"] == rows["predicted"], kind="stable")])


def score_slices(slicing: Slicing, words: Sequence[str] = ()) -> pd.DataFrame:
    rows = slicing.rows
    if rows.empty:
        raise InputError(
            f"The run {slicing.run.id} has no answers on labelled texts of the split {quoted(slicing.split)}, so its "
            "mistakes cannot be counted.",
            code="no-labels",
        )
    is_right, counts = (rows["label"] == rows["predicted"]).to_numpy(), _independent(rows)
    named = [
        _Slice(column, value, members)
        for column in slicing.kinds
        for value, members in slicing.members(column, words).items()
        if FEWEST_ROWS <= len(members) < len(rows)
    ]
    right, sizes = (np.array([mask[one.members].sum() for one in named]) for mask in (is_right & counts, counts))
    p_values = holm(worse_p_values(right, sizes, is_right[counts].sum(), counts.sum()))
    named = [one._replace(p_value=p_value) for one, p_value in zip(named, p_values, strict=True)]
    searched = _weak_words(slicing, is_right, counts, [one for one in named if one.p_value < ALPHA])
    distinct = {(one.column, one.value): one for one in sorted([*named, *searched], key=lambda one: -one.p_value)}
    found = pd.DataFrame([_line(one, is_right, slicing.kinds) for one in distinct.values()], columns=COLUMNS)
    order = {"significant": False, "accuracy": True, "rows": False, "column": True, "value": True}
    return found.sort_values(list(order), ascending=list(order.values()), ignore_index=True).astype(
        {"significant": bool}
    )


def _independent(rows: pd.DataFrame) -> np.ndarray:
    """Which rows count in a test: copies of a text that all get one answer are one observation."""
    copies = rows.groupby([rows["text"].map(normalize), "label"])["predicted"]
    return np.asarray((copies.cumcount() == 0) | (copies.transform("nunique") > 1))


def _weak_words(slicing: Slicing, is_right: np.ndarray, counts: np.ndarray, known: list[_Slice]) -> list[_Slice]:
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(analyzer=slicing.words_and_pairs, binary=True, min_df=FEWEST_ROWS)
    try:
        holds = vectorizer.fit_transform(slicing.words).tocsc()
    except ValueError:  # No word is in so many texts.
        return []
    right, sizes = (mask.astype(np.int64) @ holds for mask in (is_right & counts, counts))
    p_values = holm(worse_p_values(right, sizes, is_right[counts].sum(), counts.sum()))
    names, column = vectorizer.get_feature_names_out(), next(n for n, kind in slicing.kinds.items() if kind == "word")
    strata = np.zeros(len(is_right), np.int64)
    for one in known:
        strata = _refined(strata, one.members)
    found: list[_Slice] = []
    for word in np.lexsort((np.array(list(map(len, names))), p_values))[:_MOST_CANDIDATES]:
        if p_values[word] >= ALPHA or len(found) == _MOST_WORDS:
            break
        members = holds.indices[holds.indptr[word] : holds.indptr[word + 1]]
        inside = np.flatnonzero(np.isin(np.flatnonzero(counts), members))
        if worse_within_strata(is_right[counts], inside, pd.factorize(strata[counts])[0]) < _ADDS_SOMETHING:
            found.append(_Slice(column, str(names[word]), members, p_values[word]))
            strata = _refined(strata, members)
    return found


def _refined(strata: np.ndarray, members: np.ndarray) -> np.ndarray:
    return np.asarray(pd.factorize(2 * strata + np.isin(np.arange(len(strata)), members))[0])


def _line(one: _Slice, is_right: np.ndarray, kinds: dict[str, str]) -> list[Any]:
    right, rows = int(is_right[one.members].sum()), len(one.members)
    rest = (int(is_right.sum()) - right) / (len(is_right) - rows)
    is_weak = bool(one.p_value < ALPHA and right / rows < rest)
    interval = map(float, wilson_interval(right, rows))
    return [one.column, one.value, rows, right / rows, rest, is_weak, *interval, float(one.p_value), kinds[one.column]]


def slice_name(line: Any) -> str:
    """Of a row of `find_slices`."""
    return f"{_TITLES.get(line.kind, line.column)}: {' '.join(line.value.split())}"


def slices_sentence(found: pd.DataFrame) -> str:
    if found.empty:
        return f"Cannot tell where it fails: no slice has {FEWEST_ROWS} labelled texts."
    weak = found[found["significant"]]
    if weak.empty:
        return f"No weak slice shows: luck could explain the gaps among {count(len(found), 'slice')} and all words."
    worst = next(weak.itertuples())
    others = f" {count(len(weak) - 1, 'other slice is', 'other slices are')} weak too." * (len(weak) > 1)
    return (
        f"It is right on {worst.accuracy:.0%} of the {count(worst.rows, 'text')} {_clause(worst)}, against "
        f"{worst.rest_accuracy:.0%} of the rest.{others}"
    )


def _clause(line: Any) -> str:
    return {
        "column": f"that have {quoted(line.value)} in {quoted(line.column)}",
        "class": f"labelled {quoted(line.value)}",
        "length": f"of {line.value}",
        "shortcut": line.value if line.value.startswith("with") else f"labelled {line.value}",
        "leak": "with a copy or near-duplicate in training" if line.value == "leaked" else "that did not leak",
        "word": f"that hold {quoted(line.value)}",
    }[line.kind]


def slices_table(found: pd.DataFrame) -> pd.DataFrame:
    """As the page, the command and the report show it."""
    lines = [
        [
            slice_name(line),
            f"{line.rows:,}",
            f"{line.accuracy:.0%} ({line.low:.0%} to {line.high:.0%})",
            f"{line.rest_accuracy:.0%}",
            "weak" if line.significant else "could be luck" if line.accuracy < line.rest_accuracy else "no worse",
        ]
        for line in found.itertuples()
    ]
    return pd.DataFrame(lines, columns=["Slice", "Texts", "Accuracy (95% interval)", "The rest", "Reading"])


def worth_showing(found: pd.DataFrame, most: int = 8) -> pd.DataFrame:
    """The first few: the weak ones, or where there are none, those that come nearest."""
    return (found[found["significant"]] if found["significant"].any() else found).head(most)
