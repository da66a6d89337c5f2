"""Near-duplicates across and within splits."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyhighlights_core.audit import blind_spots
from pyhighlights_core.audit.finding import Finding, Rows
from pyhighlights_core.audit.index import EXAMPLES, MISSING, RowIndex, first_rows, index_of
from pyhighlights_core.audit.issues import Flags, Issue, distinct
from pyhighlights_core.audit.leakage import LeakKind, weighed
from pyhighlights_core.audit.near.difference import diff_spans
from pyhighlights_core.audit.near.graph import MAX_CONTAINING_TEXTS, build_graph
from pyhighlights_core.audit.near.links import SimilarityGraph
from pyhighlights_core.audit.near.paraphrases import find_paraphrases
from pyhighlights_core.audit.near.similarity import MIN_WORDS
from pyhighlights_core.audit.near.templates import remainders_of
from pyhighlights_core.audit.overlap import (
    Overlap,
    by_split,
    clusters,
    first_pairs,
    one_per_split_pair,
    records,
    table,
)
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint
from pyhighlights_core.once import cached_property, once
from pyhighlights_core.wording import count, quoted

PairKind = Literal["across", "within", "conflicts", "paraphrases"]
THRESHOLD, LOWEST_THRESHOLD = 0.8, 0.7
# Higher than for exact copies: some near-duplicates are different texts that happen to look alike.
SERIOUS_NEAR_LEAK = 0.2
_TEMPLATE_SHOWN = 120


@dataclass(frozen=True)
class NearSettings:
    """How `audit_corpus` searches for near-duplicates.

    Attributes:
        threshold: The share of words, from 0.7 to 1, that two texts must have in common, in the same order.
        encoder: A sentence encoder's name or folder, which turns the search for paraphrases on.

    Raises:
        InputError: If `threshold` is out of range.
    """

    threshold: float = THRESHOLD
    encoder: str | None = None

    def __post_init__(self) -> None:
        if not LOWEST_THRESHOLD <= self.threshold <= 1:
            raise InputError(
                f"The near-duplicate threshold is {self.threshold}.",
                Hint(f"Choose one from {LOWEST_THRESHOLD} to 1.", "threshold"),
                code="invalid-option",
            )


@dataclass(frozen=True, eq=False)
class NearOverlap(Overlap):
    """Its rows come most similar first. `left` and `right` may be one split."""

    similarities: np.ndarray


@dataclass(frozen=True, eq=False)
class NearDuplicates:
    index: RowIndex
    settings: NearSettings
    overlaps: tuple[NearOverlap, ...]
    """Rows with an exact copy in `left` are left out."""
    within: Mapping[str, NearOverlap]
    """In each split, the distinct texts that resemble another."""
    boilerplate: np.ndarray
    paraphrases: NearOverlap | None = None
    """Its `size` counts the texts that were long enough to be compared."""
    blind_spot: blind_spots.BlindSpot | None = None

    @cached_property
    def flags(self) -> dict[Issue, Flags]:
        return {"near-leak": clusters(self.overlaps)}

    def findings(self) -> list[Finding]:
        advice = (
            "A slightly changed copy leaks almost as much as an exact one. Read a few pairs, then keep one of each."
        )
        verbs = "has a near-duplicate", "have a near-duplicate"
        kind = LeakKind("near-duplicates", "near-leak", "near-leak", verbs, advice, SERIOUS_NEAR_LEAK)
        findings = [weighed(finding, leak, self.index) for leak, finding in kind.findings(self.index, self.overlaps)]
        if self.blind_spot:
            findings.append(self.blind_spot.finding("near-duplicates", "Near-duplicates", "near-not-checked"))
        if self.overlaps and not findings:
            findings.append(
                Finding(
                    "near-duplicates", "passed", "No text has a near-duplicate in another split.", code="no-near-leak"
                )
            )
        return findings + self._within_findings() + self._side_findings() + self._paraphrase_findings()

    @cached_property
    def _across_pairs(self) -> list[NearOverlap]:
        return one_per_split_pair(self.overlaps)

    @cached_property
    def _within_pairs(self) -> list[NearOverlap]:
        """Each pair once."""
        halves = []
        for within in self.within.values():
            twin_of = np.full(len(self.index.keys), MISSING)
            twin_of[within.rows] = within.twins
            halves.append(within.take((within.rows > within.twins) | (twin_of[within.twins] != within.rows)))
        return halves

    @cached_property
    def _conflicts(self) -> list[NearOverlap]:
        pairs = self._across_pairs + self._within_pairs
        return [found.take(self.index.disagree(found.rows, found.twins)) for found in pairs]

    def _rows(self, pairs: list[NearOverlap]) -> Rows:
        return Rows(self.index, distinct([*(found.rows for found in pairs), *(found.twins for found in pairs)]))

    def _side_findings(self) -> list[Finding]:
        findings = []
        if conflicts := _total(self._conflicts):
            pairs = count(_total(self._across_pairs + self._within_pairs), "pair")
            sentence = f"The labels differ in {conflicts:,} of {pairs} of near-duplicates."
            advice = "Where they differ, either one label is wrong or the small difference matters."
            rows = self._rows(self._conflicts)
            findings.append(Finding("near-duplicates", "note", sentence, advice, code="near-conflicts", rows=rows))
        if len(self.boilerplate):
            sentence = (
                f"{count(len(self.boilerplate), 'text stands', 'texts each stand')} inside more than "
                f"{MAX_CONTAINING_TEXTS} longer ones: {quoted(self.index.texts.iloc[self.boilerplate[0]])}"
                f"{', for one' if len(self.boilerplate) > 1 else ''}."
            )
            advice = "Such boilerplate does not make the longer texts near-duplicates."
            rows = Rows(self.index, self.boilerplate)
            findings.append(Finding("near-duplicates", "note", sentence, advice, code="boilerplate", rows=rows))
        return findings + [one for side in self.index.sides or [self.index] for one in _template_findings(side)]

    def _within_findings(self) -> list[Finding]:
        found = {name: within.rows for name, within in self.within.items() if within.overlap}
        if not found:
            return (
                []
                if self.overlaps or self.blind_spot
                else [Finding("near-duplicates", "passed", "No text has a near-duplicate.", code="no-near-duplicates")]
            )
        sentence = f"{sum(map(len, found.values())):,} of {len(self.index.keys):,} texts have a near-duplicate"
        if self.overlaps:
            sentence += f" in their own split {by_split(found)}"
            advice = "Within a split they leak nothing, but they weigh more than other texts."
        else:
            advice = "They would leak once the corpus is cut into splits, so keep one of each before training."
        rows = self._rows(list(self.within.values()))
        return [Finding("near-duplicates", "note", f"{sentence}.", advice, code="near-repeats", rows=rows)]

    def _paraphrase_findings(self) -> list[Finding]:
        if self.paraphrases is None:
            return []
        other = "a text in another split" if self.overlaps else "an earlier text"
        if not self.paraphrases.overlap:
            if self.blind_spot:
                return []
            if self.paraphrases.size < 2:
                cause = f"too few texts have {MIN_WORDS} words or more"
                too_short = blind_spots.BlindSpot("short-texts", cause, "Turn that search off.")
                return [too_short.finding("near-duplicates", "Paraphrases", "paraphrases-not-checked")]
            return [
                Finding(
                    "near-duplicates", "passed", f"No other text seems to paraphrase {other}.", code="no-paraphrases"
                )
            ]
        sentence = f"{count(self.paraphrases.overlap, 'text seems', 'texts seem')} to paraphrase {other}."
        return [
            Finding(
                "near-duplicates",
                "note",
                sentence,
                "This is a model's guess, so they are not flagged.",
                code="paraphrases",
                rows=self._rows([self.paraphrases]),
            )
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "near_leakage": records(self.overlaps),
            "near_repeats": {name: within.overlap for name, within in self.within.items()},
            "near_conflicts": _total(self._conflicts),
            "near_threshold": self.settings.threshold,
            "paraphrases": None if self.paraphrases is None else self.paraphrases.overlap,
        }

    def report(self) -> pd.DataFrame:
        return table(self.overlaps)

    def pair_counts(self) -> dict[PairKind, int]:
        return {kind: _total(overlaps) for kind, overlaps in self._by_kind.items()}

    def pairs(self, kind: PairKind) -> pd.DataFrame:
        """All pairs of a kind, from most to least alike."""
        return self._frame(self._by_kind[kind]).sort_values(
            "similarity", ascending=False, kind="stable", ignore_index=True
        )

    @property
    def _by_kind(self) -> dict[PairKind, list[NearOverlap]]:
        return {
            "across": self._across_pairs,
            "within": self._within_pairs,
            "conflicts": self._conflicts,
            "paraphrases": [] if self.paraphrases is None else [self.paraphrases],
        }

    def examples(self, most: int = EXAMPLES) -> pd.DataFrame:
        """Pairs across splits, with their `similarity` and the spans of `differences` and `twin_differences`."""
        return self._pairs(self._across_pairs, most)

    def within_examples(self, most: int = EXAMPLES) -> pd.DataFrame:
        return self._pairs(self._within_pairs, most)

    def conflict_examples(self, most: int = EXAMPLES) -> pd.DataFrame:
        """Pairs whose labels differ, across splits or within one."""
        return self._pairs(self._conflicts, most)

    def paraphrase_examples(self, most: int = EXAMPLES) -> pd.DataFrame:
        return self._pairs(self._by_kind["paraphrases"], most)

    def _pairs(self, overlaps: list[NearOverlap], most: int) -> pd.DataFrame:
        overlaps = [overlap for overlap in overlaps if overlap.overlap]
        # Evenly from the most to the least similar: the best pairs alone would flatter the threshold.
        each = max(most // max(len(overlaps), 1), 1)
        samples = [o.take(np.linspace(0, o.overlap - 1, min(each, o.overlap)).astype(int)) for o in overlaps]
        return self.marked(self._frame(samples).head(most))

    def marked(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """With each side's `name` and spans of `differences`. They take time, so add them only to what is shown."""
        differences = list(map(diff_spans, pairs["text"], pairs["twin_text"]))
        columns = {}
        for side, prefix in enumerate(("", "twin_")):
            places = zip(pairs[f"{prefix}split"], pairs[f"{prefix}sample_id"], strict=True)
            columns[f"{prefix}name"] = [self.index.provenance.name(*place) for place in places]
            columns[f"{prefix}differences"] = pd.Series([pair[side] for pair in differences], pairs.index, object)
        return pairs.assign(**columns)

    def _frame(self, overlaps: list[NearOverlap]) -> pd.DataFrame:
        similarities = np.concatenate([np.empty(0), *(overlap.similarities for overlap in overlaps)])
        return self.index.pairs(*first_pairs(overlaps, None)).assign(similarity=similarities.round(3))


def _template_findings(index: RowIndex) -> list[Finding]:
    compared = remainders_of(index)
    if not compared.templates:
        return []
    rows = int(np.isin(index.keys, compared.templated).sum())
    sentence = (
        f"{rows:,} of {len(index.keys):,} texts share a prompt or template"
        f"{', most often' if len(compared.templates) > 1 else ''}: {quoted(compared.templates[0], _TEMPLATE_SHOWN)}."
    )
    advice = "That is no leak, so only the rest of each text was compared for near-duplicates."
    # Without its rows, which would offer a repair of them.
    return [Finding("near-duplicates", "note", sentence, advice, code="template")]


def _total(overlaps: list[NearOverlap]) -> int:
    return sum(overlap.overlap for overlap in overlaps)


def _with_twins(overlap: NearOverlap) -> NearOverlap:
    """Only the rows that have a twin, the most similar first."""
    found = np.flatnonzero(overlap.twins != MISSING)
    return overlap.take(found[np.argsort(-overlap.similarities[found], kind="stable")])


def _across(index: RowIndex, graph: SimilarityGraph, left: str, right: str) -> NearOverlap:
    rows, others = index.rows(right), index.rows(left)
    inexact = rows[first_rows(index.keys, others)[index.keys[rows]] == MISSING]
    twins, similarities = graph.closest(others)
    nodes = graph.nodes[inexact]
    return _with_twins(NearOverlap(left, right, inexact, twins[nodes], len(rows), similarities[nodes]))


def _within(index: RowIndex, graph: SimilarityGraph, split: str) -> NearOverlap:
    rows = index.rows(split)
    distinct = rows[first_rows(index.keys, rows)[index.keys[rows]] == rows]
    nodes = graph.nodes[distinct]
    twins, similarities = (values[nodes] for values in graph.closest(distinct, itself=False))
    # Texts of one node are each other's twins: the first takes the last, and all others the first.
    first, last = first_rows(graph.nodes, distinct)[nodes], first_rows(graph.nodes, distinct[::-1])[nodes]
    shared = first != last
    twins[shared], similarities[shared] = np.where(distinct == first, last, first)[shared], 1.0
    return _with_twins(NearOverlap(split, split, distinct, twins, len(rows), similarities))


def check_near_duplicates(corpus: Corpus, settings: NearSettings | None = None) -> NearDuplicates:
    """Kept for as long as the corpus is: the audit, the warning before training and the results all ask."""
    return _search(corpus, settings or NearSettings())


@once
def _search(corpus: Corpus, settings: NearSettings) -> NearDuplicates:
    index, blind_spot = index_of(corpus), blind_spots.in_splits(corpus)
    graph = build_graph(index, settings.threshold)
    overlaps = tuple(_across(index, graph, left, right) for left, right in permutations(index.names, 2))
    within = {name: _within(index, graph, name) for name in index.names}
    if not blind_spot and (wordless := blind_spots.splits_without(index, graph.nodes != MISSING)):
        cause = f"no {blind_spots.named(wordless, 'or')} text has a letter"
        blind_spot = blind_spots.BlindSpot("no-words", cause, "Numbers and signs are compared only for exact copies.")
    if settings.encoder is None:
        return NearDuplicates(index, settings, overlaps, within, graph.boilerplate, blind_spot=blind_spot)

    # Paraphrases are looked for only where no copy or near-duplicate was found.
    representatives = first_rows(graph.nodes, np.arange(len(graph.nodes)))[graph.nodes]
    if overlaps:
        known = np.concatenate([overlap.rows for overlap in overlaps])
        rows = np.flatnonzero((index.split > 0) & (index.split[representatives] == index.split))
    else:
        known, rows = within[index.names[0]].rows, index.first
    long = np.where(graph.nodes < graph.long_nodes, graph.nodes, MISSING)
    rows, twins, cosines = find_paraphrases(index, long, np.setdiff1d(rows, known), settings.encoder)
    paraphrases = NearOverlap("", "", rows, twins, graph.long_nodes, cosines)
    return NearDuplicates(index, settings, overlaps, within, graph.boilerplate, paraphrases, blind_spot)
