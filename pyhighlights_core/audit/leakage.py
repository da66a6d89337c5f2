"""Exact copies: texts that two splits share, texts that one split repeats, and blank texts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyhighlights_core.audit import blind_spots
from pyhighlights_core.audit.finding import Finding, Rows
from pyhighlights_core.audit.index import EXAMPLES, MISSING, RowIndex, first_rows, index_of, key_codes
from pyhighlights_core.audit.issues import Flags, Issue
from pyhighlights_core.audit.overlap import (
    Overlap,
    both_sides,
    by_split,
    first_pairs,
    key_overlaps,
    one_per_split_pair,
    records,
    shared_keys,
    table,
)
from pyhighlights_core.corpus.corpus import Corpus, Splits
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.once import cached_property
from pyhighlights_core.wording import count, listing, quoted

# One leaked row in a hundred can move a score by a point.
SERIOUS_LEAK = 0.01
MANY_REPEATS, MANY_BLANKS, _FEW_BLANKS = 0.05, 0.2, 10
VERY_SHORT = 4
# Few words can still be a long address or hold a number, and those do not match by chance.
_BY_CHANCE = r"\D{1,25}"
# Beside a leaked row, what a repeat or a match by chance does to a score.
_SLIGHT = 0.1


class LeakKind(NamedTuple):
    """What a check says of the texts, near-duplicates or groups that two splits share."""

    check: str
    code: str
    issue: Issue
    verbs: tuple[str, str]
    advice: str
    serious: float = SERIOUS_LEAK
    """The share of a split from which it is a problem. Each kind does the same harm there."""

    def findings(self, index: RowIndex, overlaps: Sequence[Overlap]) -> Iterator[tuple[Overlap, Finding]]:
        for leak in one_per_split_pair(overlaps):
            finding = Finding(
                self.check,
                leak.severity(self.serious),
                leak.sentence(*self.verbs),
                self.advice,
                code=self.code,
                rows=Rows(index, both_sides(leak, overlaps)),
                issue=self.issue,
                about=(leak.splits,),
                harm=leak.ratio * (SERIOUS_LEAK / self.serious),
            )
            yield leak, finding


def weighed(finding: Finding, leak: Overlap, index: RowIndex) -> Finding:
    """Any leak fails its gate. But very short texts, such as "thank you", do little harm, and a few are a note."""
    is_plain = index.texts.iloc[leak.rows].str.strip().str.fullmatch(_BY_CHANCE).to_numpy(bool)
    short = float((is_plain & (index.lengths[leak.rows] < VERY_SHORT)).mean())
    remark = f" Texts of fewer than {VERY_SHORT} words, as here, often match by chance." * (short > 0.5)
    return replace(
        finding,
        severity="note" if short == 1 and leak.ratio < SERIOUS_LEAK else finding.severity,
        advice=finding.advice + remark,
        harm=finding.harm * (1 - short + _SLIGHT * short),
        strict=True,
    )


def _repeats(keys: np.ndarray, rows: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """In each split, the rows whose key an earlier row has."""
    twins = {name: first_rows(keys, among)[keys[among]] for name, among in rows.items()}
    return {name: among[(twins[name] != among) & (twins[name] != MISSING)] for name, among in rows.items()}


@dataclass(frozen=True)
class LeakageDetector:
    """Finds exact copies in any mapping of split names to frames.

    Attributes:
        key: The column to compare. A blank key matches nothing.
        normalize_keys: Whether to ignore letter case and spacing.
    """

    key: str = "text"
    normalize_keys: bool = True

    def report(self, splits: Splits) -> pd.DataFrame:
        """Count the rows that splits share.

        Args:
            splits: A frame for each split's name.

        Returns:
            One row for each ordered pair of splits: `overlap` rows of `right` are found in `left`, which is a `ratio`
            of its `size`.

        Raises:
            InputError: If a frame lacks the column `key`.
        """
        return table(key_overlaps(*self._keys(splits)))

    def check(self, splits: Splits) -> pd.DataFrame:
        """Require that no two splits share a row. Repeats within a split pass.

        Args:
            splits: A frame for each split's name.

        Returns:
            The `report`.

        Raises:
            InputError: If two splits share a row, or a frame lacks the column `key`. It is a `ValueError`.
        """
        overlaps = key_overlaps(*self._keys(splits))
        if leaks := one_per_split_pair(overlaps):
            found = " ".join(leak.sentence("is also", "are also") for leak in leaks)
            raise InputError(f"The splits overlap. {found} LeakageRemover takes the copies out.", code="leakage")
        return table(overlaps)

    def repeats(self, splits: Splits) -> dict[str, int]:
        """Count the rows that repeat an earlier row of their own split.

        Args:
            splits: A frame for each split's name.

        Returns:
            The count for each split.

        Raises:
            InputError: If a frame lacks the column `key`.
        """
        return {name: len(rows) for name, rows in _repeats(*self._keys(splits)).items()}

    def _keys(self, splits: Splits) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        rows, start = {}, 0
        for name, frame in splits.items():
            if self.key not in frame:
                raise InputError(
                    f"Split {quoted(name)} has no column {quoted(self.key)}, only {listing(frame)}.",
                    code="missing-column",
                )
            rows[name] = np.arange(start, start + len(frame))
            start += len(frame)
        to_key = normalize if self.normalize_keys else lambda value: normalize(value) and str(value)
        return key_codes(to_key(value) for frame in splits.values() for value in frame[self.key]), rows


@dataclass(frozen=True, eq=False)
class Leakage:
    index: RowIndex
    overlaps: tuple[Overlap, ...]
    repeats: Mapping[str, np.ndarray]
    blanks: Mapping[str, np.ndarray]
    blind_spot: blind_spots.BlindSpot | None = None

    @cached_property
    def flags(self) -> dict[Issue, Flags]:
        keys = self.index.keys
        repeats, blanks = (np.concatenate(list(rows.values())) for rows in (self.repeats, self.blanks))
        firsts = [first_rows(keys, self.index.rows(name))[keys[rows]] for name, rows in self.repeats.items()]
        return {
            "leak": shared_keys(keys, self.overlaps),
            "repeat": Flags(repeats, np.concatenate(firsts)),
            "blank": Flags(blanks, blanks),
        }

    def findings(self) -> list[Finding]:
        return self.leak_findings() + self.repeat_findings()

    def leak_findings(self) -> list[Finding]:
        advice = "A model can remember such a text instead of understanding it. Keep one copy of each."
        kind = LeakKind("leakage", "exact-leak", "leak", ("is also", "are also"), advice)
        findings = [weighed(finding, leak, self.index) for leak, finding in kind.findings(self.index, self.overlaps)]
        if self.blind_spot:
            return [*findings, self.blind_spot.finding("leakage", "Leakage", "leakage-not-checked")]
        if not self.overlaps:
            sentence = "There is one split, so leakage was not checked."
            advice = "If you keep test texts elsewhere, load them too. Splits that training cuts keep copies together."
            return [Finding("leakage", "note", sentence, advice, code="single-split")]
        return findings or [Finding("leakage", "passed", "No text occurs in two splits.", code="no-exact-leak")]

    def repeat_findings(self) -> list[Finding]:
        findings, total = [], len(self.index.keys)
        if repeats := sum(map(len, self.repeats.values())):
            verb = "repeats" if repeats == 1 else "repeat"
            where = f" of the same split {by_split(self.repeats)}" if self.overlaps else ""
            findings.append(
                Finding(
                    "repeats",
                    "warning" if repeats >= MANY_REPEATS * total else "note",
                    f"{repeats:,} of {total:,} texts {verb} an earlier text{where}.",
                    "A repeated text counts several times, in training and in scores. One copy is enough.",
                    code="repeated-texts",
                    rows=Rows(self.index, self.flags["repeat"].rows),
                    issue="repeat",
                    harm=_SLIGHT * repeats / total,
                )
            )
        if blanks := sum(map(len, self.blanks.values())):
            where = f" {by_split(self.blanks)}" if self.overlaps else ""
            sentence = f"{count(blanks, 'text is', 'texts are')} blank{where}."
            findings.append(
                Finding(
                    "repeats",
                    "warning" if blanks >= max(MANY_BLANKS * total, _FEW_BLANKS) else "note",
                    sentence,
                    "No check can read a blank text. Fill it in, or remove its row.",
                    code="blank-texts",
                    rows=Rows(self.index, self.flags["blank"].rows),
                    issue="blank",
                    harm=_SLIGHT * blanks / total,
                )
            )
        if not findings and (blind_spot := blind_spots.in_texts(self.index)):
            return [blind_spot.finding("repeats", "Repeats", "repeats-not-checked")]
        return findings or [
            Finding("repeats", "passed", "No split repeats a text, and no text is blank.", code="no-repeats")
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "leakage": records(self.overlaps),
            "repeats": {name: len(rows) for name, rows in self.repeats.items()},
            "blanks": {name: len(rows) for name, rows in self.blanks.items()},
        }

    def report(self) -> pd.DataFrame:
        return table(self.overlaps)

    def examples(self, most: int | None = EXAMPLES) -> pd.DataFrame:
        """Leaked rows, each beside its first copy in the other split. The longest say most, and come first."""
        leaks = [
            leak.take(np.argsort(-self.index.lengths[leak.rows], kind="stable"))
            for leak in one_per_split_pair(self.overlaps)
        ]
        return self.index.pairs(*first_pairs(leaks, most))

    def repeat_examples(self, most: int = EXAMPLES) -> pd.DataFrame:
        """The texts that a split repeats most, with their number of `copies`. Very short ones come last."""
        rows, firsts, copies = self._ranked_repeats()
        top = np.flatnonzero(np.diff(firsts, prepend=MISSING))[:most]
        return self.index.frame(rows[top]).assign(copies=copies[top])

    def repeat_rows(self) -> pd.DataFrame:
        """Every repeat beside its first copy, in the order of `repeat_examples`."""
        rows, firsts, copies = self._ranked_repeats()
        return self.index.pairs(rows, firsts).assign(copies=copies)

    def blank_rows(self) -> pd.DataFrame:
        return self.index.frame(self.flags["blank"].rows)

    def _ranked_repeats(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows, firsts = self.flags["repeat"]
        copies = np.bincount(firsts)[firsts] + 1
        order = np.lexsort((firsts, -copies, self.index.lengths[firsts] < VERY_SHORT))
        return rows[order], firsts[order], copies[order]


def check_leakage(corpus: Corpus) -> Leakage:
    """Compare all texts, ignoring letter case and spacing."""
    index = index_of(corpus)
    rows = {name: index.rows(name) for name in index.names}
    blanks = {name: among[index.keys[among] == MISSING] for name, among in rows.items()}
    return Leakage(
        index, key_overlaps(index.keys, rows), _repeats(index.keys, rows), blanks, blind_spots.in_splits(corpus)
    )
