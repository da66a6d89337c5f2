"""Prompts and templates: long wording that many texts share around words of their own, and what remains without it."""

import re
from collections import Counter
from dataclasses import dataclass
from math import ceil
from statistics import median

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import RowIndex
from pyhighlights_core.audit.near.frames import FEWEST_TEXTS, GAP, OWN_WORDS, Frame, find_frames
from pyhighlights_core.audit.near.similarity import WordSequences, words_only
from pyhighlights_core.audit.words import FIRST_WORD, concat_symbols, cut_at_words, encode_words, ngram_hashes
from pyhighlights_core.once import once

# A template has this many words in a row, and stands in a quarter of the texts, or in 20 of every 1,000.
_WORDS, _SHARE, _ENOUGH_TEXTS, _SAMPLE = 8, 0.25, 20, 1_000
_MOST_TEMPLATES = _SAMPLE // _ENOUGH_TEXTS
# Wording that fewer of its texts have, such as a usual first word, is their own.
_AGREEMENT = 0.9
# Two gaps stand at either end of a text, so that a first or last word is a trigram.
_ENDS = 2 * GAP
_RUN = re.compile(f"[^{GAP}]+")


@dataclass(frozen=True, eq=False)
class Remainders:
    """Each distinct text of an index without its template, by key."""

    texts: pd.Series
    words: list[str]
    """As `words_only` gives them."""
    templated: np.ndarray
    """The keys that had one."""
    templates: tuple[str, ...] = ()
    """As typed, with "…" for a text's own words. The most frequent first."""

    @classmethod
    def whole(cls, index: RowIndex) -> "Remainders":
        """With nothing taken out."""
        return cls(index.texts.iloc[index.first], list(map(words_only, index.encoded_texts)), np.empty(0, np.int64))


class _Template:
    def __init__(self, seed: str, stretches: list[str]) -> None:
        # Short stretches first: they are tied to a gap, and the long ones make new gaps.
        self._stretches = sorted(stretches, key=len)
        self._long = [stretch for stretch in stretches if len(stretch) >= len(seed) and GAP not in stretch] or [seed]
        starts = ((one, at) for one in self._long for at in range(0, len(one) - len(seed) + 1, len(seed)))
        self._marks = [seed, *(one[at : at + len(seed)] for one, at in starts)]
        self._trigrams = set().union(*map(_trigrams, self._long))

    def blank(self, text: str) -> str:
        """`text` with a gap for each of the template's words."""
        if not any(mark in text for mark in self._marks):
            return text
        is_reworded = not all(stretch in text for stretch in self._long)
        for stretch in self._stretches:
            text = text.replace(stretch, GAP * len(stretch))
        return _blanked(text, self._trigrams) if is_reworded or not self._stretches else text


@once
def remainders_of(index: RowIndex) -> Remainders:
    """Kept for as long as the index is, so that the audit, Repair and the label check compare the same words."""
    whole = Remainders.whole(index)
    # Sampled by hash, so that neither the order of the rows nor their splits matter.
    hashes = pd.util.hash_array(np.array(whole.words, object), categorize=False)
    keys = np.unique(hashes, return_index=True)[1][:_SAMPLE]
    if not (templates := _find([whole.words[key] for key in keys.tolist()])):
        return whole
    texts, words, templated = whole.texts.tolist(), list(whole.words), []
    uses: Counter[tuple[int, ...]] = Counter()
    names: dict[tuple[int, ...], str] = {}
    cut = cut_at_words()
    for key, text in enumerate(texts):
        blanked, used = _ENDS + words[key] + _ENDS, []
        for number, template in enumerate(templates):
            if blanked != (blanked := template.blank(blanked)):
                used.append(number)
        if not used:
            continue
        runs = list(re.finditer(f"{GAP}+|[^{GAP}]+", blanked[len(_ENDS) : -len(_ENDS)]))
        parts = list(zip(cut(text, [run.start() for run in runs[1:]]), (GAP in run[0] for run in runs), strict=True))
        texts[key] = " ".join(part for part, is_shared in parts if not is_shared)
        templated.append(key)
        uses[tuple(used)] += 1
        if tuple(used) not in names:
            names[tuple(used)] = " ".join(part if is_shared else "…" for part, is_shared in parts)
    for key, encoded in zip(templated, encode_words(texts[key] for key in templated), strict=True):
        words[key] = words_only(encoded)
    ranked = tuple(names[used] for used, _ in uses.most_common())
    return Remainders(pd.Series(texts, dtype=object), words, np.array(templated, np.int64), ranked)


def _find(texts: list[str]) -> list[_Template | Frame]:
    sample = [_ENDS + text + _ENDS for text in texts]
    fewest = max(FEWEST_TEXTS, min(ceil(_SHARE * len(sample)), _ENOUGH_TEXTS))
    templates: list[_Template | Frame] = [*find_frames(texts, _WORDS)]
    for frame in templates:
        sample = list(map(frame.blank, sample))
    for _ in range(_MOST_TEMPLATES):
        if not (seed := _commonest_ngram(sample, fewest)):
            break
        members = [text for text in sample if seed in text]
        counts = Counter(trigram for text in members for trigram in _trigrams(text))
        usual = {trigram for trigram, found in counts.items() if found > len(members) / 2}
        own = [max(_RUN.findall(_blanked(text, usual)), key=len, default="") for text in members]
        if sum(map(bool, own)) < FEWEST_TEXTS or median(WordSequences.of(own).words) < OWN_WORDS:
            sample = [text for text in sample if seed not in text]
            continue
        shared = {trigram for trigram in usual if counts[trigram] >= _AGREEMENT * len(members)}
        stretches = Counter(stretch for text in members for stretch in _stretches(text, shared, len(seed)))
        templates.append(_Template(seed, sorted(one for one, found in stretches.items() if found > len(members) / 2)))
        sample = list(map(templates[-1].blank, sample))
    return templates


def _commonest_ngram(texts: list[str], fewest: int) -> str:
    """The `_WORDS` words in a row that most texts have, if `fewest` do."""
    symbols, starts = concat_symbols(texts)
    gaps, positions = np.flatnonzero(symbols == ord(GAP)), np.flatnonzero(symbols != ord(GAP))
    # In a script without spaces, two characters count as a word.
    sizes = np.where(symbols[positions] >= FIRST_WORD, _WORDS, 2 * _WORDS)
    fits = positions + sizes <= gaps[np.searchsorted(gaps, positions)]
    positions, sizes = positions[fits], sizes[fits]
    if not len(positions):
        return ""
    hashes = np.empty(len(positions), np.uint64)
    for size in (_WORDS, 2 * _WORDS):
        hashes[sizes == size] = ngram_hashes(symbols, positions[sizes == size], size)
    ngrams, _ = pd.factorize(hashes)
    in_texts = pd.unique(ngrams * len(starts) + np.searchsorted(starts, positions, "right") - 1)
    frequencies = np.bincount(in_texts // len(starts))
    best = frequencies[ngrams].argmax()
    found = symbols[positions[best] : positions[best] + sizes[best]]
    return "".join(map(chr, found)) if frequencies.max() >= fewest else ""


def _trigrams(text: str) -> set[str]:
    return {text[at : at + 3] for at in range(len(text) - 2)}


def _blanked(text: str, trigrams: set[str]) -> str:
    symbols = list(text)
    for at in range(len(text) - 2):
        if text[at : at + 3] in trigrams:
            symbols[at : at + 3] = 3 * GAP
    return "".join(symbols)


def _stretches(text: str, trigrams: set[str], long: int) -> set[str]:
    """The runs of words that `trigrams` cover. A short one, such as a closing "Answer", keeps the gap beside it."""
    covered = "".join(word if left == GAP else GAP for word, left in zip(text, _blanked(text, trigrams), strict=True))
    spans = (run.span() for run in _RUN.finditer(covered))
    return {
        text[start:end] if end - start >= long else text[start - (text[start - 1] == GAP) : end + (text[end] == GAP)]
        for start, end in spans
    }
