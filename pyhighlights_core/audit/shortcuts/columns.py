"""The user's other columns, as numbers, dates or categories."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import regex
from pandas.tseries.api import guess_datetime_format
from scipy import sparse

from pyhighlights_core.audit.shortcuts.ngrams import incidence
from pyhighlights_core.audit.shortcuts.numeric import NumericFeature, best_threshold
from pyhighlights_core.audit.shortcuts.sample import Sample
from pyhighlights_core.audit.shortcuts.shortcut import ContingencyTable, Feature
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.wording import listing, quoted

_ID_NAME = regex.compile(r"(?i:(?:^|[\W_])(?:id|idx|index|uuid|row)$|^unnamed)|\p{Ll}I[dD]$")
_FEW_VALUES = 12
_TRIED = 1000


@dataclass(frozen=True, eq=False)
class CategoricalFeature:
    """A column of the user's. Each of its repeated values is a feature; the others have the code -1."""

    column: str
    codes: np.ndarray
    values: list[str]
    scanned: int

    def matrix(self) -> sparse.csr_array:
        rows = np.flatnonzero(self.codes[: self.scanned] >= 0)
        return incidence(rows, self.codes[rows], self.scanned)

    def to_feature(self, columns: np.ndarray, in_class: np.ndarray) -> tuple[Feature, np.ndarray]:
        """The values that predict one class, as one feature."""
        values = [self.values[column] for column in columns]
        name = f"{self.column} = {listing((value or '(empty)' for value in values), 3, 'or')}"
        quoted_values = listing((quoted(value) if value else "nothing" for value in values), 3, "or")
        clause = f"have {quoted_values} in the column {quoted(self.column)}"
        return Feature(f"column:{self.column}", "column", name, clause), np.isin(self.codes, columns)

    def pool_values(self, sample: Sample, half: np.ndarray) -> tuple[int, np.ndarray, ContingencyTable]:
        """A class, the values that lean to it, and their test: 300 users can be small each and large together.

        Some values always lean by chance. So the test picks them on the rows in `half`, and counts on the others.
        """
        codes, labels = self.codes[: self.scanned], sample.labels[: self.scanned]
        known = half & (codes >= 0)
        table = sparse.coo_array(
            (np.ones(known.sum()), (labels[known], codes[known])), (labels.max() + 1, len(self.values))
        )
        if sample.sets is not None:
            table = (sample.sets[: table.shape[0]].T @ table).tocoo()
        table.sum_duplicates()
        sizes, pairs = np.maximum(table.sum(axis=1), 1), table.data * (table.data - 1)
        # The class whose rows share a value most often, beyond what its size explains.
        alike = np.bincount(table.row, pairs / table.sum(axis=0)[table.col], len(sizes))
        label = int((alike / sizes - sizes / sizes.sum()).argmax())
        in_class = sample.has(label, slice(self.scanned))
        tested = ContingencyTable.of(
            np.isin(codes[~half], self._values_predicting_class(codes[half], in_class[half])), in_class[~half]
        )
        return label, self._values_predicting_class(codes, in_class), tested

    def _values_predicting_class(self, codes: np.ndarray, in_class: np.ndarray) -> np.ndarray:
        support, hits = (np.bincount(codes + 1, weights, len(self.values) + 1)[1:] for weights in (None, in_class))
        shares = (hits + in_class.mean()) / (support + 1)
        order = np.argsort(-shares, kind="stable")
        return order[shares[order] >= best_threshold(np.append(shares, 0)[codes], in_class)]


def columns(corpus: Corpus, sample: Sample) -> Iterator[NumericFeature | CategoricalFeature]:
    for column in corpus.other_columns:
        if column == corpus.group or column in corpus.annotation_columns:
            continue
        codes, values = pd.factorize(cells(sample.rows[column]))
        if len(values) > _FEW_VALUES and (scale := _scale(column, values)):
            numbers, describe = scale[0][codes], partial(scale[1], column)
            if not _is_serial(numbers[: sample.scanned]) or scale[1] is _describe_date:
                yield NumericFeature(f"column:{column}", "column", numbers, sample.scanned, describe)
        repeated = np.bincount(codes[: sample.scanned], minlength=len(values)) > 1
        if repeated.any():
            codes = np.where(repeated, np.cumsum(repeated) - 1, -1)[codes]
            yield CategoricalFeature(column, codes, values[repeated].tolist(), sample.scanned)


def cells(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip()


def _scale(column: str, values: pd.Index) -> tuple[np.ndarray, Callable[..., tuple[str, str]]] | None:
    """`values` as numbers or as seconds, with the wording of a cut-off. None if they are neither, or are ids."""
    some = values[:_TRIED][values[:_TRIED] != ""]
    if np.isfinite(pd.to_numeric(some, errors="coerce").to_numpy(float)).mean() > 0.9:
        numbers = pd.to_numeric(values, errors="coerce").to_numpy(float)
        return None if _ID_NAME.search(column) else (np.where(np.isfinite(numbers), numbers, np.nan), _describe_number)
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on a day that comes first unasked
        guesses = [guess_datetime_format(value[:64], first) for value in some[:3] for first in (False, True)]
    for form in filter(None, dict.fromkeys(["ISO8601", *guesses])):
        if pd.to_datetime(some, format=form, errors="coerce", utc=True).notna().mean() > 0.9:
            dates = pd.to_datetime(values, format=form, errors="coerce", utc=True).tz_localize(None)
            return (dates.to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s"), _describe_date
    return None


def _is_serial(numbers: np.ndarray) -> bool:
    """Whether these are serial numbers: whole, all different, and mostly one apart."""
    steps = np.diff(np.sort(numbers))
    return bool(np.isnan(numbers).all() or ((steps >= 1).all() and (numbers % 1 == 0).all() and np.median(steps) <= 2))


def _describe_number(column: str, high: bool, cut: float) -> tuple[str, str]:
    clause = f"have at {'least' if high else 'most'} {cut:.12g} in the column {quoted(column)}"
    return f"{column} {'>=' if high else '<='} {cut:.12g}", clause


def _describe_date(column: str, high: bool, cut: float) -> tuple[str, str]:
    moment = str(np.datetime64(int(cut), "s")).replace("T", " ").removesuffix(" 00:00:00")
    clause = f"have {moment} or {'later' if high else 'earlier'} in the column {quoted(column)}"
    return f"{column} {'>=' if high else '<='} {moment}", clause
