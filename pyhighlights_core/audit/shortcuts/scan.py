"""The audit's scan: a max-statistic permutation test of all features together, then the few worth reporting."""

from collections.abc import Iterator
from dataclasses import replace
from math import erfc
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from pyhighlights_core.audit.index import index_of, key_codes
from pyhighlights_core.audit.shortcuts.collapse import collapse
from pyhighlights_core.audit.shortcuts.columns import CategoricalFeature, columns
from pyhighlights_core.audit.shortcuts.confounders import attach_confounders
from pyhighlights_core.audit.shortcuts.highlights import HighlightIndex
from pyhighlights_core.audit.shortcuts.ngrams import count_ngrams, incidence
from pyhighlights_core.audit.shortcuts.numeric import NumericFeature
from pyhighlights_core.audit.shortcuts.permutations import block_permutations
from pyhighlights_core.audit.shortcuts.result import ShortcutResult, critical_value
from pyhighlights_core.audit.shortcuts.sample import Sample, distinct_rows, draw_samples, label_sizes, phrase_feature
from pyhighlights_core.audit.shortcuts.shortcut import (
    ALPHA,
    MIN_STRENGTH,
    ContingencyTable,
    Feature,
    HighlightOverlap,
    Shortcut,
    are_telltale,
)
from pyhighlights_core.audit.shortcuts.sign_offs import with_additions
from pyhighlights_core.audit.shortcuts.statistics import (
    g_statistic,
    null_distribution,
    p_values,
    phi_coefficient,
    score,
)
from pyhighlights_core.audit.shortcuts.surface import row_order, surface_features
from pyhighlights_core.audit.shortcuts.templates import fixed_parts
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import quoted

Edge = Literal["first", "last"]

_MAX_CANDIDATES = 3000
_MAX_PHRASES = 150
_LONGEST_PHRASE = 400
_LARGE_TEMPLATE, _MAX_TEMPLATES = 30, 20
_MAX_EDGE_WORDS = 5
_ALWAYS_LISTED = 10
# A word counts as a first or last word only if its place adds this much to its G.
_MIN_POSITION_GAIN = 1.5


def check_shortcuts(
    corpus: Corpus, max_length: int = 4, min_support: int = 5, permutations: int = 99, seed: int = 0
) -> ShortcutResult:
    """Rank what predicts the label on the distinct training texts, and check each finding on the other splits."""
    if min(max_length, min_support) < 1 or permutations < 1 / ALPHA:
        raise InputError(
            f"max_length and min_support must be at least 1, and permutations at least {1 / ALPHA:.0f}.",
            code="invalid-option",
        )
    rows = distinct_rows(corpus)
    if rows.empty:
        return ShortcutResult(corpus)
    samples, found, scans = draw_samples(corpus, rows), [], []
    for sample in samples:
        highlights = HighlightIndex(sample)
        templates = list(_templates(corpus, sample, highlights, permutations))
        if len(np.unique(sample.labels[: sample.scanned])) > 1 and sample.scanned >= 2 * min_support:
            scans.append((_Scan(corpus, sample, highlights, max_length, min_support, permutations, seed), templates))
        else:
            found += _placed(templates, sample)
    largest = max(samples, key=lambda sample: sample.scanned)
    result = ShortcutResult(corpus, rows["sample_id"], largest.scanned, len(largest.templates) - largest.scanned)
    if not scans:
        return replace(result, shortcuts=tuple(found))
    # A feature must beat the luck of both sides of a pair. Paired at random, their maxima err on the safe side.
    random = np.random.default_rng(seed)
    maxima = np.sort(np.max([random.permutation(scan.maxima) for scan, _ in scans], axis=0))
    for scan, templates in scans:
        scan.maxima = maxima
        found += _placed(scan.findings(templates), scan.sample)
    found.sort(key=lambda each: (not each.significant, each.explained_by is not None, -each.tested.g))
    groups = scans[-1][0].groups
    return replace(
        result,
        shortcuts=tuple(found),
        features=sum(scan.tried for scan, _ in scans),
        null_maxima=tuple(maxima.tolist()),
        perfect_g=float(g_statistic(largest.sizes, largest.sizes, largest.sizes, largest.scanned).max()),
        groups=0 if groups is None else len(np.unique(groups)),
        is_cut_short=any(scan.is_cut_short for scan, _ in scans),
    )


def _placed(shortcuts: list[Shortcut], sample: Sample) -> list[Shortcut]:
    """On their side, and with their rows numbered as the result's are."""
    side = sample.side, sample.column
    return [
        replace(
            one,
            feature=one.feature.on_side(*side),
            variants=tuple(variant.on_side(*side) for variant in one.variants),
            holders=np.sort(sample.order[one.holders]).astype(np.int32),
        )
        for one in shortcuts
    ]


def _templates(corpus: Corpus, sample: Sample, highlights: HighlightIndex, permutations: int) -> Iterator[Shortcut]:
    """The large templates that go with one class. The scan cannot see them, as it counts a template once."""
    words, sizes, rows = sample.words, np.bincount(sample.templates), len(sample.templates)
    large = min(np.count_nonzero(sizes >= _LARGE_TEMPLATE), _MAX_TEMPLATES)
    for template in np.argsort(-sizes, kind="stable")[:large]:
        members = np.pad(sample.templates == template, (0, len(sample.rows) - rows))
        classes = label_sizes(sample.labels[:rows], sample.sets)
        hits = label_sizes(sample.labels[members], sample.sets, len(classes))
        label = int(g_statistic(hits, sizes[template], classes, rows).argmax())
        in_class = sample.has(label, slice(rows))
        if ContingencyTable.of(members[:rows], in_class).strength < MIN_STRENGTH or not (
            parts := fixed_parts(words.take(members))
        ):
            continue
        holds = members | np.all([words.rows_at(words.find(part)) for part in parts], axis=0)
        name, longest = " … ".join(corpus.separator.join(words.decode(part)) for part in parts), max(parts, key=len)
        clause = f"follow the template {quoted(name, 100)}"
        feature = Feature(
            f"template:{name[:100]}", "template", f"template: {name[:100]}", clause, words.decode(longest)
        )
        # No permutation that keeps the template whole can judge it, so this is Bonferroni's bound for independent rows.
        tested = ContingencyTable.of(holds[:rows], in_class)
        p_value = min(max(erfc((tested.g / 2) ** 0.5) * rows, 1 / (permutations + 1)), 1)
        if p_value < ALPHA:
            gold = highlights.at(words.find(longest), len(longest), label)
            yield _shortcut(corpus, sample, feature, label, holds, tested, p_value, gold)


def _shortcut(
    corpus: Corpus,
    sample: Sample,
    feature: Feature,
    label: int,
    holds: np.ndarray,
    tested: ContingencyTable,
    p_value: float,
    gold: HighlightOverlap | None,
) -> Shortcut:
    in_class, holders = sample.has(label), np.flatnonzero(holds).astype(np.int32)
    (_, table), *held_out = ((name, ContingencyTable.of(holds[at], in_class[at])) for name, at in sample.spans.items())
    name = index_of(corpus).label_names[label]
    return Shortcut(feature, label, name, table, tested, p_value, dict(held_out), gold, holders)


class _Scan:
    def __init__(
        self,
        corpus: Corpus,
        sample: Sample,
        highlights: HighlightIndex,
        max_length: int,
        min_support: int,
        permutations: int,
        seed: int,
    ) -> None:
        self.corpus, self.sample, self.highlights = corpus, sample, highlights
        self.max_length, words, scanned = max_length, sample.words, sample.scanned
        self.labels = sample.labels[:scanned]
        self.ngrams = count_ngrams(words.take(np.arange(len(words.lengths)) < scanned), max_length, min_support)
        self.edges: dict[Edge, np.ndarray] = {"first": words.starts, "last": words.starts + words.lengths - 1}
        self.surface_features = {surface.key: surface for surface in surface_features(corpus, sample)}
        # What belongs to a whole pair is scanned with its second side.
        of_rows = [] if sample.side == 0 else [row_order(corpus, sample), *columns(corpus, sample)]
        self.families = [*self.surface_features.values(), *of_rows]

        blocks: dict[str | NumericFeature | CategoricalFeature, sparse.csr_array] = {"ngrams": self.ngrams.matrix}
        for edge, positions in self.edges.items():
            blocks[edge] = incidence(np.arange(scanned), words.ids[positions[:scanned]], scanned)
        blocks |= {family: family.matrix() for family in self.families}
        widths = [block.shape[1] for block in blocks.values()]
        self.columns = dict(zip(blocks, np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1]), strict=True))
        matrix = sparse.hstack(list(blocks.values()), format="csr")
        del blocks
        matrix.data = np.ones(matrix.nnz, np.float32)
        self.scores = score(matrix, self.labels, sample.sets)
        self.g = np.where(self.scores.support >= min_support, self.scores.g, 0)
        self.tried = int(np.count_nonzero(self.scores.support >= min_support))
        # In order of support, the common features lie together in the processor's cache.
        matrix = matrix[:, np.argsort(self.scores.support, kind="stable")[len(self.g) - self.tried :]]

        # Templates cut across groups, so the labels are permuted by each in turn and a feature must beat both.
        self.groups = _groups(sample.rows[corpus.group].iloc[:scanned]) if corpus.group else None
        together = [sample.templates[:scanned], *([] if self.groups is None else [self.groups])]
        self.half = np.random.default_rng(seed).random(together[-1].max() + 1)[together[-1]] < 0.5
        null_distributions = [
            null_distribution(matrix, block_permutations(self.labels, blocks, permutations, seed), sample.sets)
            for blocks in together
        ]
        self.maxima = np.sort(null_distributions).max(axis=0)
        self.is_cut_short = False
        """Whether `phrases` had to leave out some that might have raised the alarm."""

    @property
    def critical_g(self) -> float:
        return critical_value(self.maxima)

    def findings(self, templates: list[Shortcut]) -> list[Shortcut]:
        found = sorted([*templates, *self.phrases(), *self.edge_words(), *self.others()], key=lambda one: -one.tested.g)
        # The best that chance explains stay in a short list: they show how far a clean corpus is from significance.
        found = [shortcut for rank, shortcut in enumerate(found) if shortcut.significant or rank < _ALWAYS_LISTED]
        sample, separator = self.sample, self.corpus.separator
        found = with_additions(found, sample, separator)
        return attach_confounders(found, sample, self.surface_features, separator, self.critical_g)

    def _in_class(self, label: int) -> np.ndarray:
        return self.sample.has(label, slice(self.sample.scanned))

    def phrases(self) -> Iterator[Shortcut]:
        g = self.g[self.columns["ngrams"]]
        # Of n-grams on the very same rows, the longest says most.
        ranked = np.lexsort((self.ngrams.positions, -self.ngrams.widths, -g))[: np.count_nonzero(g)]
        first = np.clip(np.count_nonzero(g > self.critical_g), 5 * _ALWAYS_LISTED, _MAX_CANDIDATES)
        suspect = self._suspect_ngrams()
        later = ranked[first:][suspect[ranked[first:]]]
        ranked = np.concatenate([ranked[:first], later[:_MAX_CANDIDATES]])
        if not len(ranked):
            return
        words, phrases = self.sample.words, [self.ngrams.phrase(column) for column in ranked]
        classes = self.scores.label[ranked]
        wholes: dict[int, tuple[list[int], np.ndarray]] = {}

        def whole(leader: int) -> list[int]:
            """All of the longer phrase that the n-gram is a piece of, if there is one."""
            phrase, positions = phrases[leader], words.find(phrases[leader])
            grown = words.extend_phrase(phrase, positions, _LONGEST_PHRASE)
            wholes[leader] = (grown, words.find(grown)) if len(grown) > self.max_length > 1 else (phrase, positions)
            return wholes[leader][0]

        matrix = self.ngrams.matrix[:, ranked]
        leaders, are_left = collapse(
            matrix, phrases, whole, classes, self.sample, self.critical_g, _MAX_PHRASES, suspect[ranked]
        )
        self.is_cut_short = are_left or len(later) > _MAX_CANDIDATES
        for rank, (leader, joined) in enumerate(leaders.items()):
            (phrase, positions), parts = wholes[leader], [phrases[at] for at in (leader, *joined)]
            decoded = dict.fromkeys(map(words.decode, [phrase, *parts]))
            feature, *variants = (phrase_feature(each, self.corpus.separator) for each in decoded)
            gold = self.highlights.at(positions, len(phrase), classes[leader])
            shortcut = self._shortcut(feature, ranked[leader], words.rows_at(positions), gold)
            if rank < _MAX_PHRASES or shortcut.telltale or shortcut.standing({}) == "alarm":
                yield replace(shortcut, variants=tuple(variants))

    def _suspect_ngrams(self) -> np.ndarray:
        """Those that could raise the alarm, so that stronger evidence must not crowd them out.

        Without highlights only a phrase of several words can.
        """
        at, scores = self.columns["ngrams"], self.scores
        counts = scores.hits[at], scores.support[at], self.sample.sizes[scores.label[at]], self.sample.scanned
        significant, telltale = self.g[at] > self.critical_g, are_telltale(*counts)
        strong = significant & (phi_coefficient(*counts) >= MIN_STRENGTH)
        if self.highlights.highlighted.any():
            return np.asarray(strong | (significant & telltale))
        widest = self.ngrams.widths == self.max_length
        return np.asarray((strong & widest) | (significant & telltale & (self.ngrams.widths > 1)))

    def edge_words(self) -> Iterator[Shortcut]:
        """First and last words whose place matters, beyond the word itself."""
        words, scanned = self.sample.words, self.sample.scanned
        for edge, positions in self.edges.items():
            columns, open_rows = self.columns[edge], np.ones(scanned, bool)
            for token in np.argsort(-self.g[columns], kind="stable")[:_MAX_EDGE_WORDS]:
                column, word = columns[token], words.vocabulary[token]
                if self.g[column] <= self.critical_g:
                    break
                label, holds = self.scores.label[column], words.ids[positions] == token
                in_class = self._in_class(label)
                anywhere = ContingencyTable.of(words.rows_at(words.find([token]))[:scanned], in_class)
                # Where a stronger word takes the place in one class, every common word seems to go with the other.
                undisplaced = ContingencyTable.of(holds[:scanned][open_rows], in_class[open_rows])
                open_rows &= ~holds[:scanned]
                if word.strip() and undisplaced.g > max(self.critical_g, _MIN_POSITION_GAIN * anywhere.g):
                    clause = f"{'start' if edge == 'first' else 'end'} with {quoted(word)}"
                    feature = Feature(f"{edge}:{word}", "surface", f"{edge} word: {word}", clause, (word,), edge)
                    yield self._shortcut(feature, column, holds, self.highlights.at(positions[holds], 1, label))

    def others(self) -> list[Shortcut]:
        """One finding at most for each measure and column. A later reading of a column must be clearly stronger."""
        best: dict[str, Shortcut] = {}
        for family in self.families:
            for found in (*self._best_of(family), *self._pool(family)):
                rival = best.setdefault(found.feature.key, found)
                if found.significant and (not rival.significant or found.tested.strength > 1.1 * rival.tested.strength):
                    best[found.feature.key] = found
        return list(best.values())

    def _best_of(self, family: NumericFeature | CategoricalFeature) -> Iterator[Shortcut]:
        at = self.columns[family]
        g, classes = self.g[at], self.scores.label[at]
        if not g.any():
            return
        # Two ends that mirror each other tie. Having a sign comes before lacking it, else the rarer class is told.
        signs = isinstance(family, NumericFeature) and family.pattern
        ranked = np.lexsort((np.arange(len(g)) if signs else self.sample.sizes[classes], -g))
        best, label = ranked[0], classes[ranked[0]]
        agreeing = ranked[(ranked == best) | ((g[ranked] > self.critical_g) & (classes[ranked] == label))]
        feature, holds = family.to_feature(agreeing, self._in_class(label))
        gold = (
            self.highlights.matching(feature.pattern, holds, label)
            if feature.pattern and g[best] > self.critical_g
            else None
        )
        yield self._shortcut(feature, at[best], holds, gold)

    def _pool(self, family: NumericFeature | CategoricalFeature) -> Iterator[Shortcut]:
        if isinstance(family, CategoricalFeature) and 0 < self.half.mean() < 1:
            label, values, tested = family.pool_values(self.sample, self.half)
            if tested.g > self.critical_g:
                feature, holds = family.to_feature(values, self._in_class(label))
                p_value = float(p_values(tested.g, self.maxima))
                yield _shortcut(self.corpus, self.sample, feature, label, holds, tested, p_value, None)

    def _shortcut(self, feature: Feature, column: int, holds: np.ndarray, gold: HighlightOverlap | None) -> Shortcut:
        """The p-value is that of `column` as it was tested, before any cut-off was tuned."""
        label, p_value = int(self.scores.label[column]), float(p_values(self.g[column], self.maxima))
        tested = ContingencyTable.of(holds[: len(self.labels)], self._in_class(label))
        return _shortcut(self.corpus, self.sample, feature, label, holds, tested, p_value, gold)


def _groups(names: pd.Series) -> np.ndarray:
    """A number per group. A row that names none is a group of its own."""
    codes = key_codes(map(normalize, names.tolist()))
    return np.asarray(np.where(codes < 0, len(codes) + np.arange(len(codes)), codes))
