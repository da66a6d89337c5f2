"""The ranking and the ablation gate on a bare frame, for notebooks and tests of a corpus."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse

from pyhighlights_core.audit.shortcuts.ngrams import TokenIds, count_ngrams, encode
from pyhighlights_core.audit.shortcuts.permutations import label_permutations
from pyhighlights_core.audit.shortcuts.statistics import accuracies, p_values, score
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus, labelled
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import count, listing, quoted

FILLER = "▮"
_MAX_LENGTH_CELLS = 50_000_000
_SHOWN = 10
# Each 2 of G makes chance e times rarer, so this second test adds about a tenth to the false failures.
_G_MARGIN = 5.0


def ablated(frame: pd.DataFrame, filler: str = FILLER, separator: str = "") -> pd.DataFrame:
    """Replace each highlighted token by `filler`, so that every text keeps its length.

    Args:
        frame: With `tokens`, and `highlights` as one 0 or 1 a token. A row without highlights keeps its tokens.
        filler: What stands for a highlighted token.
        separator: Joins the tokens into the new `text`.

    Returns:
        A copy of `frame` with new `tokens` and `text`.

    Raises:
        InputError: If no row has highlights, or a row has more or fewer than it has tokens.
    """
    if "highlights" not in frame or frame["highlights"].isna().all():
        raise InputError(
            "These rows have no highlights, so there is no evidence to remove. Scan them with `report`.",
            code="no-highlights",
        )
    tokens = []
    for row, (words, highlights) in enumerate(zip(frame["tokens"], frame["highlights"], strict=True)):
        highlights = highlights if np.ndim(highlights) else [0] * len(words)
        if len(highlights) != len(words):
            raise InputError(
                f"Row {row} has {count(len(words), 'token')}, but {count(len(highlights), 'highlight value')}.",
                code="invalid-highlights",
            )
        tokens.append([filler if highlighted else word for word, highlighted in zip(words, highlights, strict=True)])
    return frame.assign(
        tokens=pd.Series(tokens, frame.index, dtype=object), text=[separator.join(words) for words in tokens]
    )


@dataclass(frozen=True, eq=False)
class Ablation:
    """What is left once the highlights are blanked out."""

    report: pd.DataFrame
    survivors: pd.DataFrame
    """The rows of `report` that beat every feature on every permutation, in accuracy by `margin`, or in G."""
    sentence: str


@dataclass(frozen=True)
class ShortcutDetector:
    """Ranks the n-grams and lengths that predict the label of one frame, with a permutation test.

    Attributes:
        max_length: The longest n-gram, in tokens.
        separator: Joins an n-gram's tokens into its name.
        tokens: The column with each row's list of tokens.
        label: The column with the labels.
        seed: Of the permutations.
        permutations: How often the labels are permuted.
        min_support: The fewest rows that an n-gram must occur in.

    Raises:
        InputError: If `max_length`, `permutations` or `min_support` is below 1.
    """

    max_length: int = 4
    separator: str = ""
    tokens: str = "tokens"
    label: str = "label"
    seed: int = 0
    permutations: int = 30
    min_support: int = 5

    def __post_init__(self) -> None:
        for setting in ("max_length", "permutations", "min_support"):
            if getattr(self, setting) < 1:
                raise InputError(f"{setting} must be at least 1, not {getattr(self, setting)}.", code="invalid-option")

    def report(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Score every n-gram that `min_support` rows hold, and every length threshold.

        Args:
            frame: Its rows are taken as they are, copies included. `audit_corpus` allows for those.

        Returns:
            One row a feature, by falling accuracy: `feature`, `support`, `accuracy`, `permuted` (its best accuracy on
            permuted labels), `mutual_information`, `baseline`, `label`, `precision`, `lift`, `g` and `p_value`.

        Raises:
            InputError: If a column is missing, the tokens are not lists of strings, or no row has a label.
        """
        return self._ranking(frame)[0]

    def check(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The ablation gate: require that nothing predicts the label once the highlighted tokens are blanked out.

        Args:
            frame: As for `report`, with `highlights`. Only the rows that have them are read.

        Returns:
            The `report` of the ablated rows.

        Raises:
            InputError: If a feature beats the best of all permutations, or as `report` and `ablated` do. It is a
                `ValueError`.
        """
        found = self.ablate(frame)
        if len(found.survivors):
            raise InputError(
                f"{found.sentence}\n{found.survivors.head(_SHOWN).to_string(index=False)}", code="shortcut-remains"
            )
        return found.report

    def ablate(self, frame: pd.DataFrame, classes: Sequence[str] = ()) -> Ablation:
        """`check`, as an answer and not an error. It reads the annotated rows only."""
        frame = self._labelled_rows(frame)
        blanked = ablated(frame.assign(tokens=frame[self.tokens])).dropna(subset="highlights")
        ranking, phrases, best_g = self._ranking(blanked.assign(**{self.tokens: blanked["tokens"]}))
        permuted_best = ranking["permuted"].max()
        # Accuracy cannot see a cue for a rare class, as always naming the common one is right so often.
        surviving = (ranking["accuracy"] > permuted_best) | (ranking["g"] > best_g + _G_MARGIN)
        survivors = ranking[surviving].assign(margin=lambda rows: rows["accuracy"] - permuted_best)
        if survivors.empty:
            sentence = f"With the highlights blanked out of {count(len(blanked), 'text')}, nothing predicts the label."
            if blanked[self.label].nunique() < 2 or len(blanked) < 2 * self.min_support:
                sentence = f"Cannot tell: it takes {2 * self.min_support} highlighted texts, of two classes or more."
            return Ablation(ranking, survivors, sentence)
        best = survivors.iloc[0]
        score = (
            f"is right on {best['accuracy']:.1%} of the texts; the permuted best is {permuted_best:.1%} "
            f"(baseline {best['baseline']:.1%}, margin {best['margin']:.1%})"
        )
        if best["margin"] <= 0:
            survivors = survivors.sort_values("g", ascending=False)
            best = survivors.iloc[0]
            score = (
                f"makes class {_class_name(best['label'], classes)} {best['lift']:.1f} times as likely, with a G of "
                f"{best['g']:.0f}; the permuted best is {best_g:.0f} (margin {best['g'] - best_g:.0f})"
            )
        names = dict(zip(phrases(survivors.index.to_numpy()), survivors["feature"], strict=True))
        causes = " ".join(_causes(names, blanked["highlights"], blanked[self.label], classes))
        opening = f"With the highlights blanked out, the label is still predicted by {count(len(survivors), 'feature')}"
        return Ablation(ranking, survivors, f"{opening}. The best {score}. {causes}")

    def _labelled_rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        for column in (self.tokens, self.label):
            if column not in frame:
                raise InputError(
                    f"There is no column {quoted(column)}, only {listing(map(quoted, frame.columns))}.",
                    code="missing-column",
                )
        labels = frame[self.label].dropna()
        # On a bare frame, -1 beside one other label is a class, as in -1 and 1.
        known = labels.unique() if labels.nunique() == 2 else labels[labels != UNLABELLED].unique()
        if not len(known):
            raise InputError("There is nothing to scan: no row has a label.", code="no-labels")
        keep = frame[self.label].isin(known)
        return frame if keep.all() else frame[keep]

    def _encode(self, frame: pd.DataFrame) -> TokenIds:
        with suppress(TypeError):
            encoded = encode(frame[self.tokens].tolist())
            if encoded.ids.min(initial=0) == 0 and infer_dtype(encoded.vocabulary) in ("string", "empty"):
                return encoded
        raise InputError(
            f"The column {quoted(self.tokens)} must hold a list of strings in every row.", code="wrong-type"
        )

    def _ranking(
        self, frame: pd.DataFrame
    ) -> tuple[pd.DataFrame, Callable[[np.ndarray], list[tuple[str, ...]]], float]:
        """The report, the tokens of any of its rows (a length has none), and the best G on any permutation."""
        frame = self._labelled_rows(frame)
        labels, classes = pd.factorize(frame[self.label], sort=True)
        encoded = self._encode(frame)
        ngrams = count_ngrams(encoded, self.max_length, self.min_support)
        cuts = _length_cuts(encoded.lengths)
        matrix = sparse.hstack([ngrams.matrix, _length_indicators(encoded.lengths, cuts)], format="csr")
        matrix.data = np.ones(matrix.nnz, np.float32)

        phrases = ngrams.phrases_as_tokens()
        joinable = self.separator or all(len(word) == 1 for word in encoded.vocabulary)
        names = list(map(self.separator.join if joinable else repr, phrases))
        scores = score(matrix, labels)
        accuracy, permuted, maxima = accuracies(
            matrix, labels, label_permutations(labels, self.permutations, self.seed)
        )
        shares, precision = np.bincount(labels) / len(labels), scores.hits / scores.support
        columns = {
            "feature": np.array(names + [f"length >= {cut}" for cut in cuts], object),
            "support": scores.support,
            "accuracy": accuracy,
            "permuted": permuted,
            "mutual_information": scores.mutual_information,
            "baseline": np.full(len(precision), shares.max()),
            "label": classes.to_numpy()[scores.label],
            "precision": precision,
            "lift": precision / shares[scores.label],
            "g": scores.g,
            "p_value": p_values(scores.g, maxima),
        }
        order = np.lexsort((-columns["mutual_information"], -columns["accuracy"]))
        ranking = pd.DataFrame({name: values[order] for name, values in columns.items()}, copy=False)

        def tokens_of(rows: np.ndarray) -> list[tuple[str, ...]]:
            return [encoded.decode(ngrams.phrase(at)) if at < len(names) else () for at in order[rows]]

        return ranking, tokens_of, float(maxima.max())


def ablation_gate(corpus: Corpus) -> Ablation:
    """The gate on the distinct texts of the first split that has highlights."""
    frames = [labelled(frame).dropna(subset="highlights") for frame in corpus.splits.values()]
    frame = next((frame for frame in frames if len(frame)), None)
    if frame is None:
        raise InputError("No labelled text has highlights, so there is no evidence to blank out.", code="no-highlights")
    distinct = frame[~frame["text"].map(normalize).duplicated()]
    return ShortcutDetector(separator=corpus.separator).ablate(distinct, corpus.classes)


def _length_cuts(lengths: np.ndarray) -> np.ndarray:
    """Every length that parts the rows; evenly fewer where rows times lengths would not fit in memory."""
    cuts = np.unique(lengths)[1:]
    return cuts[:: len(cuts) * len(lengths) // _MAX_LENGTH_CELLS + 1]


def _length_indicators(lengths: np.ndarray, cuts: np.ndarray) -> sparse.csr_array:
    """Which rows are at least as long as which cut."""
    reached = np.searchsorted(cuts, lengths, side="right")
    pointers = np.append(0, np.cumsum(reached)).astype(np.int32)
    columns = np.arange(pointers[-1], dtype=np.int32) - np.repeat(pointers[:-1], reached)
    return sparse.csr_array((np.ones(len(columns), bool), columns, pointers), shape=(len(lengths), len(cuts)))


def _causes(
    phrases: dict[tuple[str, ...], str], highlights: pd.Series, labels: pd.Series, classes: Sequence[str]
) -> list[str]:
    holes = [len(words) for words in phrases if set(words) == {FILLER}]
    beside = [quoted(name) for words, name in phrases.items() if FILLER in words and set(words) != {FILLER}]
    outside = [quoted(name) for words, name in phrases.items() if words and FILLER not in words]

    def by_class(values: pd.Series, spec: str) -> str:
        means = values.groupby(labels).mean().dropna().items()
        return listing(f"{mean:{spec}} in class {_class_name(at, classes)}" for at, mean in means)

    causes = []
    if 1 in holes:
        shares = by_class(highlights.map(any), ".0%")
        causes.append(f"Having a hole at all gives the class away: the share of texts with a highlight is {shares}.")
    elif holes:
        widths = by_class(highlights.map(_longest_highlight_span), ".3g")
        causes.append(f"The width of the hole gives the class away: in tokens, a text's widest averages {widths}.")
    elif beside and not outside:
        causes.append(f"What stands beside the hole ({FILLER}) gives the class away: {listing(beside, 3)}.")
    if outside:
        causes.append(f"Wording outside the highlights predicts it: {listing(outside, 3)}.")
    if () in phrases:
        causes.append("The length of the text predicts it.")
    return causes


def _class_name(label: Any, classes: Sequence[str]) -> str:
    return quoted(classes[label]) if classes else str(label)


def _longest_highlight_span(highlights: Sequence[int]) -> int:
    return max((len(list(run)) for highlighted, run in groupby(highlights) if highlighted), default=0)
