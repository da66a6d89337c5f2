"""Features other than n-grams: how a text looks, where its row stands, and the user's other columns."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex
from scipy import sparse

from pyhighlights_core.audit.shortcuts.ngrams import incidence
from pyhighlights_core.audit.shortcuts.sample import Sample
from pyhighlights_core.audit.shortcuts.shortcut import Feature, Kind
from pyhighlights_core.audit.shortcuts.statistics import g_statistic
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.wording import count, listing, quoted

# Each is read by both RE2, to count, and `regex`, to mark.
_DIGIT, _CAPITAL, _PUNCTUATION = r"\p{Nd}", r"\p{Lu}", r"\p{P}"
_URL = r"(?i)(?:https?://|www\.)\S+"
_EMOJI = "[\U0001f1e6-\U0001faff\u2600-\u27bf\u2b50]"
_ID_NAME = regex.compile(r"(?i:(?:^|[\W_])(?:id|idx|index|uuid|row|no|number)$|^unnamed)|\p{Ll}I[dD]$")
_TAILS = (0.02, 0.1, 0.25, 0.5)
_MOST_SIGNS = 16
_FEW_NUMBERS = 12


@dataclass(frozen=True, eq=False)
class Measure:
    """A number per row of the sample. Its features are its high and its low ends, at a few cut-offs."""

    key: str
    kind: Kind
    values: np.ndarray
    scanned: int
    words: Callable[[bool, float], tuple[str, str]]
    """The feature's name and clause, from whether it is the high end and from the cut-off."""
    pattern: str | None = None

    @cached_property
    def _ends(self) -> list[tuple[bool, float]]:
        values = self.values[: self.scanned]
        ends = []
        for high, signed in ((True, values), (False, -values)):
            levels, counts = np.unique(signed[~np.isnan(signed)], return_counts=True)
            shares = np.cumsum(counts[::-1]) / len(values)
            # The smaller side only: the larger one says the same about the other classes, at more cost.
            usable = np.flatnonzero((shares <= 0.5) | ((np.arange(len(shares)) == 0) & (shares < 0.6)))
            nearest = {usable[np.abs(shares[usable] - tail).argmin()] for tail in _TAILS if len(usable)}
            ends += [(high, float(levels[::-1][at])) for at in sorted(nearest)]
        return ends

    def matrix(self) -> sparse.csr_array:
        values = self.values[: self.scanned]
        masks = [(values if high else -values) >= cut for high, cut in self._ends]
        rows, columns = np.nonzero(np.reshape(masks, (len(masks), len(values))).T)
        return incidence(rows, columns, len(values))

    def settle(self, columns: np.ndarray, in_class: np.ndarray) -> tuple[Feature, np.ndarray]:
        """The end that `columns[0]` stands for, at the cut-off that suits its class best, and the rows in it."""
        high = self._ends[columns[0]][0]
        signed = self.values if high else -self.values
        known = ~np.isnan(signed[: self.scanned])
        levels, level = np.unique(signed[: self.scanned][known], return_inverse=True)
        support, hits = (np.cumsum(np.bincount(level, weights)[::-1])[::-1] for weights in (None, in_class[known]))
        cut = levels[g_statistic(hits, support, in_class.sum(), self.scanned).argmax()]
        name, clause = self.words(high, float(cut if high else -cut))
        return Feature(self.key, self.kind, name, clause, pattern=self.pattern), signed >= cut


@dataclass(frozen=True, eq=False)
class Categories:
    """A column of the user's. Each of its values is a feature."""

    column: str
    codes: np.ndarray
    values: list[str]
    scanned: int

    def matrix(self) -> sparse.csr_array:
        rows = np.flatnonzero(self.codes[: self.scanned] >= 0)
        return incidence(rows, self.codes[rows], self.scanned)

    def settle(self, columns: np.ndarray, in_class: np.ndarray) -> tuple[Feature, np.ndarray]:
        """All the values that predict one class, as one feature: forty authors can be small each and large together."""
        values = [self.values[column] for column in columns]
        name = f"{self.column} = {listing((value or '(empty)' for value in values), 3, 'or')}"
        spelt = listing((quoted(value) if value else "nothing" for value in values), 3, "or")
        clause = f"have {spelt} in the column {quoted(self.column)}"
        return Feature(f"column:{self.column}", "column", name, clause), np.isin(self.codes, columns)


Family = Measure | Categories


def families(corpus: Corpus, sample: Sample, min_support: int) -> Iterator[Family]:
    yield from _looks(sample, "character" if corpus.tokenizer == "characters" else "word")
    yield _row_order(corpus, sample)
    for column in corpus.other_columns:
        if column != corpus.group and column not in corpus.annotation_columns:
            yield from _column(column, sample, min_support)


def _looks(sample: Sample, unit: str) -> Iterator[Measure]:
    texts = pa.array(sample.rows["text"])
    characters = np.maximum(pc.utf8_length(texts).to_numpy(), 1)

    def measure(key: str, values: np.ndarray, words: Callable[..., tuple[str, str]], pattern: str | None) -> Measure:
        return Measure(key, "surface", values.astype(np.float32), sample.scanned, words, pattern)

    def found(pattern: str) -> np.ndarray:
        return np.asarray(pc.count_substring_regex(texts, pattern).to_numpy())

    yield measure("length", sample.words.lengths, partial(_counted, "length", unit), None)
    yield measure("digits", found(_DIGIT), partial(_counted, "digits", "digit"), _DIGIT)
    # Shares, since a count of capitals or commas is mostly the length again.
    for key, pattern in (("capitals", _CAPITAL), ("punctuation", _PUNCTUATION)):
        yield measure(key, np.ceil(100 * found(pattern) / characters), partial(_share, key), pattern)
    present = [("url", "a URL", _URL), ("emoji", "an emoji", _EMOJI)]
    some_texts = " ".join(text[:500] for text in sample.rows["text"].iloc[:: len(texts) // 2000 + 1])
    for sign, _ in Counter(regex.findall(_PUNCTUATION, some_texts)).most_common(_MOST_SIGNS):
        present.append((f"sign:{sign}", f"the sign {sign}", f"\\{sign}" if sign.isascii() else sign))
    for key, thing, pattern in present:
        yield measure(key, np.asarray(pc.match_substring_regex(texts, pattern)), partial(_presence, thing), pattern)


def _counted(name: str, noun: str, high: bool, cut: float) -> tuple[str, str]:
    clause = f"have at {'least' if high else 'most'} {count(int(cut), noun)}" if cut else f"have no {noun}"
    return f"{name} {'>=' if high else '<='} {int(cut)}", clause


def _share(name: str, high: bool, cut: float) -> tuple[str, str]:
    if cut == int(high):
        return (f"has {name}", f"have {name}") if high else (f"no {name}", f"have no {name}")
    if high:
        return f"{name} > {cut - 1:.0f}%", f"are more than {cut - 1:.0f}% {name}"
    return f"{name} <= {cut:.0f}%", f"are at most {cut:.0f}% {name}"


def _presence(thing: str, high: bool, cut: float) -> tuple[str, str]:
    return (f"has {thing}", f"contain {thing}") if high else (f"lacks {thing}", f"lack {thing}")


def _row_order(corpus: Corpus, sample: Sample) -> Measure:
    """A row's place as a share of its split, so that the other splits can check it."""
    places = sample.rows["sample_id"].to_numpy() + 0.5
    for split, span in sample.spans.items():
        places[span] /= corpus.sizes[split]
    rows = corpus.sizes[next(iter(sample.spans))]

    def words(high: bool, cut: float) -> tuple[str, str]:
        stretch = f"{'last' if high else 'first'} {count(round((1 - cut if high else cut) * rows + 0.5), 'row')}"
        return f"row order: {stretch}", f"stand in the {stretch}"

    return Measure("order", "order", places, sample.scanned, words)


def _column(column: str, sample: Sample, min_support: int) -> Iterator[Family]:
    codes, values = pd.factorize(sample.rows[column].astype("str").fillna("").str.strip())
    numbers = pd.to_numeric(values[:1000], errors="coerce").to_numpy(float)
    if len(values) > _FEW_NUMBERS and np.isfinite(numbers).mean() > 0.9 and not _ID_NAME.search(column):
        numbers = pd.to_numeric(values, errors="coerce").to_numpy(float)
        numbers = np.where(np.isfinite(numbers), numbers, np.nan)[codes]
        if not _counts_rows(numbers[: sample.scanned]):
            yield Measure(f"column:{column}", "column", numbers, sample.scanned, partial(_amount, column))
        return
    common = np.bincount(codes[: sample.scanned], minlength=len(values)) >= min_support
    yield Categories(column, np.where(common, np.cumsum(common) - 1, -1)[codes], list(values[common]), sample.scanned)


def _counts_rows(numbers: np.ndarray) -> bool:
    """Whether these are serial numbers: whole, all different, and mostly one apart."""
    steps = np.diff(np.sort(numbers))
    return bool((steps >= 1).all() and (numbers % 1 == 0).all() and np.median(steps) <= 2)


def _amount(column: str, high: bool, cut: float) -> tuple[str, str]:
    clause = f"have at {'least' if high else 'most'} {cut:.12g} in the column {quoted(column)}"
    return f"{column} {'>=' if high else '<='} {cut:.12g}", clause
