"""The audit's scan: every feature against one shuffled control, then the few worth telling."""

from collections.abc import Iterator
from dataclasses import replace
from math import erfc
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from pyhighlights_core.audit.index import key_codes
from pyhighlights_core.audit.shortcuts.collapse import collapse
from pyhighlights_core.audit.shortcuts.columns import Categories, columns
from pyhighlights_core.audit.shortcuts.evidence import Evidence
from pyhighlights_core.audit.shortcuts.measure import Measure
from pyhighlights_core.audit.shortcuts.ngrams import count_ngrams, incidence
from pyhighlights_core.audit.shortcuts.result import ShortcutResult, chance_bar
from pyhighlights_core.audit.shortcuts.sample import Sample, draw_sample, phrase_feature
from pyhighlights_core.audit.shortcuts.shortcut import LEVEL, MIN_STRENGTH, Feature, Gold, Shortcut, Tally
from pyhighlights_core.audit.shortcuts.shuffles import shuffles
from pyhighlights_core.audit.shortcuts.side_effects import with_side_effects
from pyhighlights_core.audit.shortcuts.statistics import chance_maxima, g_statistic, p_values, score
from pyhighlights_core.audit.shortcuts.surface import looks, row_order
from pyhighlights_core.audit.shortcuts.templates import fixed_parts
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import quoted

Edge = Literal["first", "last"]

_MOST_CANDIDATES = 3000
_MOST_PHRASES = 150
_LONGEST_PHRASE = 400
_LARGE_TEMPLATE, _MOST_TEMPLATES = 30, 20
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
    evidence = Evidence(sample)
    found = list(_templates(corpus, sample, evidence, permutations))
    result = ShortcutResult(corpus, sample.rows["sample_id"], sample.scanned, len(sample.templates) - sample.scanned)
    if np.count_nonzero(sample.sizes) < 2 or sample.scanned < 2 * min_support:
        return replace(result, shortcuts=tuple(found))
    scan = _Scan(corpus, sample, evidence, max_length, min_support, permutations, seed)
    found = sorted([*found, *scan.phrases(), *scan.edge_words(), *scan.others()], key=lambda each: -each.tested.g)
    # The best that chance explains stay in a short list: they show how far a clean corpus is from the bar.
    found = [shortcut for rank, shortcut in enumerate(found) if shortcut.significant or rank < _RUNNERS_UP]
    found = with_side_effects(found, sample, scan.looks, corpus.separator, scan.bar)
    return replace(
        result,
        shortcuts=tuple(sorted(found, key=lambda each: (not each.significant, each.side_effect_of is not None))),
        features=scan.tried,
        chance=tuple(scan.maxima.tolist()),
        perfect=float(g_statistic(sample.sizes, sample.sizes, sample.sizes, sample.scanned).max()),
        groups=0 if scan.groups is None else len(np.unique(scan.groups)),
    )


def _templates(corpus: Corpus, sample: Sample, evidence: Evidence, permutations: int) -> Iterator[Shortcut]:
    """The large templates that go with one class. The scan cannot see them, as it counts a template once."""
    words, sizes, rows = sample.words, np.bincount(sample.templates), len(sample.templates)
    for template in np.argsort(-sizes, kind="stable")[
        : min(np.count_nonzero(sizes >= _LARGE_TEMPLATE), _MOST_TEMPLATES)
    ]:
        members = np.pad(sample.templates == template, (0, len(sample.rows) - rows))
        classes = np.bincount(sample.labels[:rows])
        hits = np.bincount(sample.labels[members], minlength=len(classes))
        label = int(g_statistic(hits, sizes[template], classes, rows).argmax())
        in_class = sample.labels[:rows] == label
        if Tally.of(members[:rows], in_class).strength < MIN_STRENGTH or not (
            parts := fixed_parts(words.take(members))
        ):
            continue
        holds = members | np.all([words.rows_at(words.find(part)) for part in parts], axis=0)
        name, longest = " … ".join(corpus.separator.join(words.spell(part)) for part in parts), max(parts, key=len)
        clause = f"follow the template {quoted(name, 100)}"
        feature = Feature(f"template:{name[:100]}", "template", f"template: {name[:100]}", clause, words.spell(longest))
        # No shuffle that keeps the template whole can judge it, so this is Bonferroni's bound for independent rows.
        tested = Tally.of(holds[:rows], in_class)
        p_value = min(max(erfc((tested.g / 2) ** 0.5) * rows, 1 / (permutations + 1)), 1)
        if p_value < LEVEL:
            gold = evidence.at(words.find(longest), len(longest), label)
            yield _shortcut(corpus, sample, feature, label, holds, tested, p_value, gold)


def _shortcut(
    corpus: Corpus,
    sample: Sample,
    feature: Feature,
    label: int,
    holds: np.ndarray,
    tested: Tally,
    p_value: float,
    gold: Gold | None,
) -> Shortcut:
    in_class, holders = sample.labels == label, np.flatnonzero(holds).astype(np.int32)
    (_, tally), *held_out = ((name, Tally.of(holds[at], in_class[at])) for name, at in sample.spans.items())
    return Shortcut(feature, label, corpus.classes[label], tally, tested, p_value, dict(held_out), gold, holders)


class _Scan:
    def __init__(
        self,
        corpus: Corpus,
        sample: Sample,
        evidence: Evidence,
        max_length: int,
        min_support: int,
        permutations: int,
        seed: int,
    ) -> None:
        self.corpus, self.sample, self.evidence = corpus, sample, evidence
        self.max_length, words, scanned = max_length, sample.words, sample.scanned
        self.labels = sample.labels[:scanned]
        self.ngrams = count_ngrams(words.take(np.arange(len(words.lengths)) < scanned), max_length, min_support)
        self.edges: dict[Edge, np.ndarray] = {"first": words.starts, "last": words.starts + words.lengths - 1}
        self.looks = {look.key: look for look in looks(corpus, sample)}
        self.families = [*self.looks.values(), row_order(corpus, sample), *columns(corpus, sample)]

        blocks: dict[str | Measure | Categories, sparse.csr_array] = {"ngrams": self.ngrams.matrix}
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
        self.groups = _groups(sample.rows[corpus.group].iloc[:scanned]) if corpus.group else None
        together = [sample.templates[:scanned], *([] if self.groups is None else [self.groups])]
        self.half = np.random.default_rng(seed).random(together[-1].max() + 1)[together[-1]] < 0.5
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
        wholes: dict[int, tuple[list[int], np.ndarray]] = {}

        def whole(leader: int) -> list[int]:
            """All of the longer phrase that the n-gram is a piece of, if there is one."""
            phrase, positions = phrases[leader], words.find(phrases[leader])
            grown = words.grown(phrase, positions, _LONGEST_PHRASE)
            wholes[leader] = (grown, words.find(grown)) if len(grown) > self.max_length > 1 else (phrase, positions)
            return wholes[leader][0]

        matrix = self.ngrams.matrix[:, ranked]
        for leader, joined in collapse(matrix, phrases, whole, classes, self.labels, self.bar, _MOST_PHRASES).items():
            (phrase, positions), parts = wholes[leader], [phrases[at] for at in (leader, *joined)]
            spelt = dict.fromkeys(map(words.spell, [phrase, *parts]))
            feature, *variants = (phrase_feature(each, self.corpus.separator) for each in spelt)
            gold = self.evidence.at(positions, len(phrase), classes[leader])
            shortcut = self._shortcut(feature, ranked[leader], words.rows_at(positions), gold)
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
                anywhere = Tally.of(words.rows_at(words.find([token]))[:scanned], in_class)
                # Where a stronger word takes the place in one class, every common word seems to go with the other.
                undisplaced = Tally.of(holds[:scanned][open_rows], in_class[open_rows])
                open_rows &= ~holds[:scanned]
                if undisplaced.g > max(self.bar, _PLACE_MATTERS * anywhere.g):
                    clause = f"{'start' if edge == 'first' else 'end'} with {quoted(word)}"
                    feature = Feature(f"{edge}:{word}", "surface", f"{edge} word: {word}", clause, (word,), edge)
                    yield self._shortcut(feature, column, holds, self.evidence.at(positions[holds], 1, label))

    def others(self) -> list[Shortcut]:
        """One finding at most for each measure and column. A later reading of a column must be clearly stronger."""
        best: dict[str, Shortcut] = {}
        for family in self.families:
            for found in (*self._settled(family), *self._pooled(family)):
                rival = best.setdefault(found.feature.key, found)
                if found.significant and (not rival.significant or found.tested.strength > 1.1 * rival.tested.strength):
                    best[found.feature.key] = found
        return list(best.values())

    def _settled(self, family: Measure | Categories) -> Iterator[Shortcut]:
        at = self.columns[family]
        g, classes = self.g[at], self.scores.label[at]
        if not g.any():
            return
        # Two ends that mirror each other tie. Having a sign comes before lacking it, else the rarer class is told.
        signs = isinstance(family, Measure) and family.pattern
        ranked = np.lexsort((np.arange(len(g)) if signs else self.sample.sizes[classes], -g))
        best, label = ranked[0], classes[ranked[0]]
        agreeing = ranked[(ranked == best) | ((g[ranked] > self.bar) & (classes[ranked] == label))]
        feature, holds = family.settle(agreeing, self.labels == label)
        gold = self.evidence.matching(feature.pattern, holds, label) if feature.pattern and g[best] > self.bar else None
        yield self._shortcut(feature, at[best], holds, gold)

    def _pooled(self, family: Measure | Categories) -> Iterator[Shortcut]:
        if isinstance(family, Categories) and 0 < self.half.mean() < 1:
            label, values, tested = family.pooled(self.labels, self.half)
            if tested.g > self.bar:
                feature, holds = family.settle(values, self.labels == label)
                p_value = float(p_values(tested.g, self.maxima))
                yield _shortcut(self.corpus, self.sample, feature, label, holds, tested, p_value, None)

    def _shortcut(self, feature: Feature, column: int, holds: np.ndarray, gold: Gold | None) -> Shortcut:
        """The p-value is that of `column` as it was shuffled against, before any cut-off was tuned."""
        label, p_value = int(self.scores.label[column]), float(p_values(self.g[column], self.maxima))
        tested = Tally.of(holds[: len(self.labels)], self.labels == label)
        return _shortcut(self.corpus, self.sample, feature, label, holds, tested, p_value, gold)


def _groups(names: pd.Series) -> np.ndarray:
    """A number per group. A row that names none is a group of its own."""
    codes = key_codes(map(normalize, names.tolist()))
    return np.asarray(np.where(codes < 0, len(codes) + np.arange(len(codes)), codes))
