"""Drift: how validation and test differ from training in classes, lengths and words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit import blind_spots
from pyhighlights_core.audit.blind_spots import BlindSpot
from pyhighlights_core.audit.finding import Finding, Severity
from pyhighlights_core.audit.index import EXAMPLES, MISSING, RowIndex, index_of
from pyhighlights_core.audit.overview import class_counts, labelled_sizes
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.wording import count, listing, quoted, split_name

# A difference is reported only if it is both unlikely by chance and large enough to matter.
ALPHA = 0.001
CLASS_SHIFT, CLASS_FACTOR, LENGTH_SHIFT = 0.1, 2.0, 0.15
UNSEEN_FACTOR, UNSEEN_EXCESS = 1.5, 0.03
# From here a score on one split says little about the other: a warning.
LARGE_SHIFT = 0.3
# With fewer, the tests miss even a length distribution that has moved by a third.
MIN_TEXTS = 30
_SYMBOLS, _BLOCK = 0x110000, 50_000
_MEASURES = ["split", "median_length", "training_median_length", "unseen_words", "expected_unseen_words"]
# Public, so that a new field of SplitDrift does not become so by accident.
_JSON_KEYS = [
    *_MEASURES,
    *("class_shift", "only_here", "only_in_training", "classes_drift", "length_drifts", "words_drift"),
]


@dataclass(frozen=True)
class SplitDrift:
    """One split beside training. Each `_drifts` says whether that difference is reported."""

    split: str
    class_shift: float | None
    """The share of rows that would have to change class for the two splits to match, or any one label."""
    classes_drift: bool
    only_here: tuple[str, ...]
    only_in_training: tuple[str, ...]
    median_length: float
    training_median_length: float
    length_drifts: bool
    unseen_words: float
    expected_unseen_words: float
    words_drift: bool
    texts: int
    """Distinct ones, here or in training, whichever has fewer."""


@dataclass(frozen=True, eq=False)
class Drift:
    counts: pd.DataFrame
    """Labelled rows, with one line a single label and one column a split."""
    labelled: pd.Series
    splits: tuple[SplitDrift, ...]
    blind_spot: BlindSpot | None = None

    def findings(self) -> list[Finding]:
        """Empty for a corpus of one split."""
        findings = [finding for drift in self.splits for finding in self._findings(drift)]
        if self.blind_spot:
            return [*findings, self.blind_spot.finding("drift", "Drift", "drift-not-checked")]
        large = [drift.split for drift in self.splits if drift.texts >= MIN_TEXTS]
        unlabelled = [name for name in ("train", *large) if large and self.labelled[name] < MIN_TEXTS]
        if large and not findings:
            aspects = "lengths and words" if unlabelled else "classes, lengths and words"
            sentence = f"The {blind_spots.named(large)} texts resemble the training texts in {aspects}."
            findings.append(Finding("drift", "passed", sentence, code="no-drift"))
        if small := [drift.split for drift in self.splits if drift.split not in large]:
            cause = f"it takes {MIN_TEXTS} different texts there and in training"
            subject = f"Drift in {blind_spots.named(small)}"
            findings.append(BlindSpot("too-few-texts", cause, "").finding("drift", subject, "drift-not-checked"))
        # Without any label, the other checks say so.
        if unlabelled and self.labelled.any():
            amount = "too few" if self.labelled[unlabelled].any() else "no"
            cause = f"{amount} {blind_spots.named(unlabelled, 'or')} texts have a label"
            findings.append(BlindSpot("no-labels", cause, "").finding("drift", "Drift in classes", "drift-not-checked"))
        return findings

    def _findings(self, drift: SplitDrift) -> list[Finding]:
        name, findings, shares = split_name(drift.split), [], self.shares()
        if drift.only_here:
            sentence = f"The {name} split has texts of {_classes(drift.only_here)}, but training has none."
            advice = "A model cannot predict a class that it has never seen. Check the spelling, or move some texts."
            about = tuple(f"{each} in {drift.split}" for each in drift.only_here)
            harm = float(shares[drift.split][list(drift.only_here)].sum())
            findings.append(
                Finding("drift", "problem", sentence, advice, code="class-not-in-training", about=about, harm=harm)
            )
        if drift.only_in_training:
            sentence = f"The {name} split has no text of {_classes(drift.only_in_training)}."
            advice = "Its scores say nothing about what it lacks."
            about = tuple(f"{each} in {drift.split}" for each in drift.only_in_training)
            harm = float(shares["train"][list(drift.only_in_training)].sum())
            findings.append(Finding("drift", "warning", sentence, advice, code="class-missing", about=about, harm=harm))

        def shift(code: str, sentence: str, advice: str, size: float = 0.0) -> Finding:
            severity: Severity = "warning" if size >= LARGE_SHIFT else "note"
            return Finding("drift", severity, sentence, advice, code=code, about=(drift.split,), harm=size / 10)

        if drift.classes_drift:
            here, there = shares[drift.split], shares["train"]
            most = ((here - there).abs() / np.sqrt(here + there)).idxmax()
            sentence = (
                f"The classes are mixed differently in {name}: "
                f"{quoted(most)} is {here[most]:.1%} of it, and {there[most]:.1%} of training."
            )
            advice = "Read macro F1 rather than accuracy."
            findings.append(shift("class-shift", sentence, advice, drift.class_shift or 0.0))
        advice = "The splits may come from different sources, so a score on one may not hold for the other."
        if drift.length_drifts:
            sentence = (
                f"Lengths differ: a typical {name} text has {count(round(drift.median_length), 'token')}, "
                f"a training text {drift.training_median_length:,.0f}."
            )
            findings.append(shift("length-shift", sentence, advice))
        if drift.words_drift:
            sentence = (
                f"{drift.unseen_words:.0%} of the words in {name} never occur in training; "
                f"about {drift.expected_unseen_words:.0%} would be usual."
            )
            excess = drift.unseen_words - drift.expected_unseen_words
            findings.append(shift("vocabulary-shift", sentence, advice, excess))
        return findings

    def to_json(self) -> dict[str, Any]:
        return {"drift": [{key: getattr(drift, key) for key in _JSON_KEYS} for drift in self.splits]}

    def comparison(self) -> pd.DataFrame:
        """One line a split: its median length beside training's, and its share of unseen words beside the usual."""
        return pd.DataFrame(self.to_json()["drift"], columns=_MEASURES)

    def shares(self) -> pd.DataFrame:
        """`counts` as shares of each split that has labels."""
        return (self.counts / self.labelled).dropna(axis="columns")

    def examples(self, most: int = EXAMPLES) -> pd.DataFrame:
        """Each `class` with its share of each split, those that differ most first."""
        shares = self.shares()
        order = np.argsort((shares.min(axis=1) - shares.max(axis=1)).to_numpy(), kind="stable")
        return shares.iloc[order[:most]].reset_index(names="class")


def _classes(names: tuple[str, ...]) -> str:
    return f"the {'class' if len(names) == 1 else 'classes'} {listing(map(quoted, names))}"


def _class_drift(here: np.ndarray, training: np.ndarray) -> tuple[float | None, bool]:
    from scipy.stats import chi2_contingency

    if not here.any() or not training.any():
        return None, False
    shares, training_shares = here / here.sum(), training / training.sum()
    shift = round(float(np.abs(shares - training_shares).sum() / 2), 4)
    # A class that one split lacks has its own finding.
    both = (here > 0) & (training > 0)
    if both.sum() < 2:
        return shift, False
    # A rare class can double without moving many rows.
    factor = np.exp(np.abs(np.log(shares[both] / training_shares[both])).max())
    large = shift >= CLASS_SHIFT or factor >= CLASS_FACTOR
    return shift, bool(large and chi2_contingency([here[both], training[both]]).pvalue < ALPHA)


def _label_drift(here: np.ndarray, training: np.ndarray, rows: int, training_rows: int) -> tuple[float | None, bool]:
    """For several labels a text: the largest change in any label's share. Each is tested, with Bonferroni's bound."""
    from scipy.stats import hypergeom

    if not rows or not training_rows:
        return None, False
    shares, training_shares = here / rows, training / training_rows
    low, high = np.minimum(shares, training_shares), np.maximum(shares, training_shares)
    large = (low > 0) & ((high - low >= CLASS_SHIFT) | (high >= CLASS_FACTOR * low))
    chance = hypergeom(rows + training_rows, (here + training)[large], rows)
    p_values = 2 * np.minimum(chance.cdf(here[large]), chance.sf(here[large] - 1))
    return round(float((high - low).max(initial=0)), 4), bool((p_values * len(here) < ALPHA).any())


def _length_drifts(here: np.ndarray, training: np.ndarray) -> bool:
    from scipy.stats import ks_2samp

    if min(len(here), len(training)) < 2:
        return False
    test = ks_2samp(here, training, method="asymp")
    return bool(test.statistic >= LENGTH_SHIFT and test.pvalue < ALPHA)


def _word_counts(index: RowIndex, keys: np.ndarray) -> np.ndarray:
    """For each word, how many of these distinct texts hold it."""
    counts = np.zeros(_SYMBOLS, np.int64)
    for block in np.split(keys, range(_BLOCK, len(keys), _BLOCK)):
        symbols, starts = index.symbols(block)
        held = np.sort(np.repeat(np.arange(len(block)) * _SYMBOLS, np.diff(starts)) + symbols)
        counts += np.bincount(held[np.diff(held, prepend=-1) != 0] % _SYMBOLS, minlength=_SYMBOLS)
    return counts


def check_drift(corpus: Corpus) -> Drift:
    """Lengths and words are compared over distinct texts, as copies are no further evidence."""
    index = index_of(corpus)
    counts, labelled = class_counts(corpus), labelled_sizes(corpus)
    keys = {name: np.setdiff1d(index.keys[index.rows(name)], [MISSING]) for name in index.names}
    others = [name for name in index.names if name != "train" and len(keys[name])]
    blind_spot = blind_spots.in_splits(corpus)
    if not others or not len(keys.get("train", ())):
        if len(others) > 1 and not blind_spot:
            blind_spot = BlindSpot("no-training", "there are no training texts to compare with", "Load them too.")
        return Drift(counts, labelled, (), blind_spot)
    from scipy.stats import binomtest

    lengths = index.lengths[index.first]
    training, known = counts["train"], _word_counts(index, keys["train"])
    # The Good-Turing estimate: a new text has as many unknown words as one left out of training would.
    expected = float((known == 1).sum() / max(known.sum(), 1))
    drifts = []
    for name in others:
        here, words = counts[name], _word_counts(index, keys[name])
        comparable = bool(labelled[name] and labelled["train"])
        shift, classes_drift = (
            _label_drift(here.to_numpy(), training.to_numpy(), labelled[name], labelled["train"])
            if corpus.multi_label
            else _class_drift(here.to_numpy(), training.to_numpy())
        )
        unseen, total = int(words[known == 0].sum()), max(int(words.sum()), 1)
        many_unseen = unseen / total >= max(UNSEEN_FACTOR * expected, expected + UNSEEN_EXCESS)
        drifts.append(
            SplitDrift(
                split=name,
                class_shift=shift,
                classes_drift=classes_drift,
                only_here=tuple(counts.index[(here > 0) & (training == 0) & comparable]),
                only_in_training=tuple(counts.index[(here == 0) & (training > 0) & comparable]),
                median_length=float(np.median(lengths[keys[name]])),
                training_median_length=float(np.median(lengths[keys["train"]])),
                length_drifts=_length_drifts(lengths[keys[name]], lengths[keys["train"]]),
                unseen_words=round(unseen / total, 4),
                expected_unseen_words=round(expected, 4),
                words_drift=many_unseen and bool(binomtest(unseen, total, expected, "greater").pvalue < ALPHA),
                texts=min(len(keys[name]), len(keys["train"])),
            )
        )
    return Drift(counts, labelled, tuple(drifts), blind_spot)
