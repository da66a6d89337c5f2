"""The audit's scan: every feature against one shuffled control, then the few worth telling."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from pyhighlights_core.audit.shortcuts.collapse import collapse
from pyhighlights_core.audit.shortcuts.evidence import Evidence
from pyhighlights_core.audit.shortcuts.ngrams import count_ngrams, incidence
from pyhighlights_core.audit.shortcuts.result import ShortcutResult, chance_bar
from pyhighlights_core.audit.shortcuts.sample import Sample, draw_sample
from pyhighlights_core.audit.shortcuts.shortcut import LEVEL, Feature, Gold, Shortcut, Tally, min_strength
from pyhighlights_core.audit.shortcuts.shuffles import shuffles
from pyhighlights_core.audit.shortcuts.side_effects import with_side_effects
from pyhighlights_core.audit.shortcuts.statistics import chance_maxima, p_values, score
from pyhighlights_core.audit.shortcuts.surface import Family, families
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import quoted

Edge = Literal["first", "last"]

_MOST_CANDIDATES = 3000
_MOST_PHRASES = 150
_LONGEST_PHRASE = 12
_MOST_EDGE_WORDS = 5
_RUNNERS_UP = 10
# A word counts as a first or last word only if its place adds this much to its G.
_PLACE_MATTERS = 1.5


def check_shortcuts(
    corpus: Corpus, max_length: int = 4, min_support: int = 5, permutations: int = 99, seed: int = 0
) -> ShortcutResult:
    """Rank what predicts the label on the distinct training texts, and check each finding on the other splits."""
    if min(max_length, min_support) < 1 or permutations < 1 / LEVEL:
        raise InputError(f"max_length and min_support must be at least 1, and permutations at least {1 / LEVEL:.0f}.")
    sample = draw_sample(corpus)
    if sample is None:
        return ShortcutResult(corpus)
    result = ShortcutResult(corpus, sample.rows["sample_id"], sample.scanned, sample.echoes)
    if np.count_nonzero(sample.sizes) < 2 or sample.scanned < 2 * min_support:
        return result
    scan = _Scan(corpus, sample, max_length, min_support, permutations, seed)
    found = sorted([*scan.phrases(), *scan.edge_words(), *scan.others()], key=lambda shortcut: -shortcut.tally.g)
    # The best that chance explains stay in a short list: they show how far a clean corpus is from the bar.
    found = [shortcut for rank, shortcut in enumerate(found) if shortcut.significant or rank < _RUNNERS_UP]
    return replace(
        result,
        shortcuts=tuple(with_side_effects(found, sample, scan.bar)),
        features=scan.tried,
        chance=tuple(scan.maxima.tolist()),
    )


class _Scan:
    def __init__(
        self, corpus: Corpus, sample: Sample, max_length: int, min_support: int, permutations: int, seed: int
    ) -> None:
        self.corpus, self.sample, self.evidence = corpus, sample, Evidence(sample)
        self.max_length, words, scanned = max_length, sample.words, sample.scanned
        self.labels = sample.labels[:scanned]
        self.ngrams = count_ngrams(words.take(np.arange(len(words.lengths)) < scanned), max_length, min_support)
        self.edges: dict[Edge, np.ndarray] = {"first": words.starts, "last": words.starts + words.lengths - 1}
        self.families = list(families(corpus, sample, min_support))

        blocks: dict[str | Family, sparse.csr_array] = {"ngrams": self.ngrams.matrix}
        for edge, positions in self.edges.items():
            blocks[edge] = incidence(np.arange(scanned), words.ids[positions[:scanned]], scanned)
        blocks |= {family: family.matrix() for family in self.families}
        widths = [block.shape[1] for block in blocks.values()]
        self.columns = dict(zip(blocks, np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1]), strict=True))
        matrix = sparse.hstack(list(blocks.values()), format="csr")
        del blocks
        matrix.data = np.ones(matrix.nnz, np.float32)
        self.scores = score(matrix, self.labels)
        self.g = np.where(self.scores.support >= min_support, self.scores.g, 0)
        self.tried = int(np.count_nonzero(self.scores.support >= min_support))
        matrix = matrix[:, self.scores.support >= min_support]

        # Templates cut across groups, so each is shuffled by in turn and a feature must beat both.
        together = [sample.templates, *([_groups(sample.rows[corpus.group].iloc[:scanned])] if corpus.group else [])]
        controls = [chance_maxima(matrix, shuffles(self.labels, blocks, permutations, seed)) for blocks in together]
        self.maxima = np.sort(controls).max(axis=0)
        self.bar = chance_bar(self.maxima)

    def phrases(self) -> Iterator[Shortcut]:
        g = self.g[self.columns["ngrams"]]
        # Of n-grams on the very same rows, the longest says most.
        ranked = np.lexsort((self.ngrams.positions, -self.ngrams.widths, -g))[: np.count_nonzero(g)]
        ranked = ranked[: np.clip(np.count_nonzero(g > self.bar), 5 * _RUNNERS_UP, _MOST_CANDIDATES)]
        if not len(ranked):
            return
        words, phrases = self.sample.words, [self.ngrams.phrase(column) for column in ranked]
        classes = self.scores.label[ranked]
        leaders = collapse(self.ngrams.matrix[:, ranked], phrases, classes, self.labels, self.bar, _MOST_PHRASES)
        for leader, joined in leaders.items():
            phrase, label = phrases[leader], classes[leader]
            parts = [phrases[at] for at in joined]
            if len(phrase) == self.max_length > 1:
                phrase, parts = words.grown(phrase, _LONGEST_PHRASE), [phrase, *parts]
            feature, *variants = dict.fromkeys(map(self._phrase_feature, [phrase, *parts]))
            positions = words.find(phrase)
            gold = self.evidence.at(positions, len(phrase), label)
            shortcut = self._shortcut(feature, ranked[leader], self._rows_at(positions), gold)
            yield replace(shortcut, variants=tuple(variants))

    def edge_words(self) -> Iterator[Shortcut]:
        """First and last words whose place matters, beyond the word itself."""
        words, scanned = self.sample.words, self.sample.scanned
        for edge, positions in self.edges.items():
            columns, open_rows = self.columns[edge], np.ones(scanned, bool)
            for token in np.argsort(-self.g[columns], kind="stable")[:_MOST_EDGE_WORDS]:
                column, word = columns[token], words.vocabulary[token]
                if self.g[column] <= self.bar:
                    break
                label, holds = self.scores.label[column], words.ids[positions] == token
                in_class = self.labels == label
                anywhere = Tally.of(self._rows_at(words.find([token]))[:scanned], in_class)
                # Where a stronger word takes the place in one class, every common word seems to go with the other.
                undisplaced = Tally.of(holds[:scanned][open_rows], in_class[open_rows])
                open_rows &= ~holds[:scanned]
                if undisplaced.g > max(self.bar, _PLACE_MATTERS * anywhere.g):
                    clause = f"{'start' if edge == 'first' else 'end'} with {quoted(word)}"
                    feature = Feature(f"{edge}:{word}", "surface", f"{edge} word: {word}", clause, (word,), edge)
                    yield self._shortcut(feature, column, holds, self.evidence.at(positions[holds], 1, label))

    def others(self) -> Iterator[Shortcut]:
        """One finding at most for each measure and column."""
        for family in self.families:
            columns = self.columns[family]
            g, classes = self.g[columns], self.scores.label[columns]
            if not g.any():
                continue
            # Two ends that mirror each other tie. The one that points to the rarer class is the one to tell.
            ranked = np.lexsort((self.sample.sizes[classes], -g))
            best, label = ranked[0], classes[ranked[0]]
            agreeing = ranked[(ranked == best) | ((g[ranked] > self.bar) & (classes[ranked] == label))]
            feature, holds = family.settle(agreeing, self.labels == label)
            gold = self.evidence.matching(feature.pattern, holds, label) if feature.pattern else None
            yield self._shortcut(feature, columns[best], holds, gold)

    def _phrase_feature(self, phrase: list[int]) -> Feature:
        words = self.sample.words.spell(phrase)
        name = self.corpus.separator.join(words)
        return Feature(f"words:{' '.join(words)}", "words", name, f"contain {quoted(name)}", words)

    def _rows_at(self, positions: np.ndarray) -> np.ndarray:
        holds = np.zeros(len(self.sample.rows), bool)
        holds[self.sample.words.row_at[positions]] = True
        return holds

    def _shortcut(self, feature: Feature, column: int, holds: np.ndarray, gold: Gold | None) -> Shortcut:
        """The p-value is that of `column` as it was shuffled against, before any cut-off was tuned."""
        label = int(self.scores.label[column])
        in_class = self.sample.labels == label
        (_, tally), *held_out = ((name, Tally.of(holds[at], in_class[at])) for name, at in self.sample.spans.items())
        p_value = float(p_values(self.g[column], self.maxima))
        strong = tally.strength >= min_strength(len(self.corpus.classes))
        name, holders = self.corpus.classes[label], np.flatnonzero(holds).astype(np.int32)
        return Shortcut(feature, label, name, tally, p_value, strong, dict(held_out), gold, holders)


def _groups(names: pd.Series) -> np.ndarray:
    """A number per group. A row that names none is a group of its own."""
    codes = pd.factorize(names.mask(names == ""))[0]
    return np.asarray(np.where(codes < 0, len(codes) + np.arange(len(codes)), codes))
