"""Masks personal data in what the report quotes, also where only a piece of it is quoted.

The audit itself is of the texts as they are: masked, they would have other copies and other shortcuts.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from pyhighlights_core.audit.personal_data import PersonalData
from pyhighlights_core.audit.shortcuts.result import Example, ShortcutResult
from pyhighlights_core.audit.shortcuts.shortcut import Feature, Judgements, Shortcut
from pyhighlights_core.corpus.personal_data.search import Found, Kind, column_kind, find, find_in, masked, replaced
from pyhighlights_core.corpus.rewriting import origins_when_masked
from pyhighlights_core.figures.highlights import Span
from pyhighlights_core.once import cached_property

Marked = tuple[str, Sequence[Span]]

_NUMBER = re.compile(r"\d(?:[ ()./-]{0,3}\d){5,}")
_DIGITS = re.compile(r"\d+")
_PIECE = re.compile(r'(?:[^"…:]|:(?! ))+')
_WORD_START = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]")
_LONGEST, _SHORTEST_START, _NEVER_CUT = 80, 4, 40
# A phrase is masked if it lies in personal data in this share of the texts that hold it. So many are looked at.
_OFTEN, _SAMPLE = 0.25, 24


class NoMask:
    """Leaves all as it is."""

    def text(self, text: str) -> str:
        return text

    def phrase(self, phrase: str, holders: Sequence[str]) -> str:
        return phrase

    def named_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame

    def pairs(self, pairs: pd.DataFrame) -> pd.DataFrame:
        return pairs

    def example(self, example: Example) -> Marked:
        return example.text, example.spans

    def shortcuts(self, result: ShortcutResult, marks: Judgements) -> ShortcutResult:
        return result


class Mask(NoMask):
    def __init__(self, personal: PersonalData, group: str | None, columns: Iterable[pd.Series] = ()) -> None:
        """`columns` hold whatever else a sentence may quote, each under its header."""
        self._index, self._group_kind = personal.index, column_kind(group or "")
        source, texts = self._index.provenance.source, self._index.texts.iloc[personal.rows]
        # A number that one text calls a phone number is one in every text.
        self._known: dict[str, Kind] = {
            _bare(text[one.start : one.end]): one.kind
            for text, found in zip(texts, personal.found.values(), strict=True)
            for one in found
        }
        ids = source.rows["id"].rename(source.columns.get("id", ""))
        for cells in (ids, pd.Series(self._index.classes), *columns):
            self._known |= _in_cells(cells)
        self._in_order = sorted(self._known)

    @cached_property
    def _classes(self) -> dict[str, str]:
        """Numbered, so that they can still be told apart."""
        names = [name for name in self._index.classes if find(name)]
        return {name: f"{masked(name)} {number}" for number, name in enumerate(names, 1)}

    def text(self, text: str) -> str:
        """A whole text, a cell or a sentence."""
        return self._classes.get(text) or replaced(
            text, self._find(text), lambda one: self._classes.get(text[one.start : one.end], one.placeholder)
        )

    def named_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Bare numbers in the group column, if its header says what they are."""
        if "group" not in frame or not (kind := self._group_kind):
            return frame
        return frame.assign(group=[_NUMBER.sub(f"[{kind}]", masked(str(name))) for name in frame["group"]])

    def pairs(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Of `NearDuplicates`. Their differences stay marked."""
        lines = [{str(name): cell for name, cell in line.items()} for line in pairs.to_dict("records")]
        for line in lines:
            for side in ("", "twin_"):
                text, spans = line[f"{side}text"], line[f"{side}differences"]
                line[f"{side}text"], line[f"{side}differences"] = _with_spans(text, spans, self._find(text))
                line |= {name: self.text(line[name]) for name in (f"{side}name", f"{side}label")}
        return pd.DataFrame(lines)

    def example(self, example: Example) -> Marked:
        """It may be cut out of its text in the middle of a number, so the whole text is searched."""
        whole = self._index.texts.iat[self._rows[example.split, example.sample_id]]
        part = example.text.strip("…")
        lead, start = example.text.find(part), whole.find(part)
        inside = (one for one in self._find(whole) if one.start < start + len(part) and one.end > start)
        found = [
            Found(max(one.start - start, 0) + lead, min(one.end - start, len(part)) + lead, one.kind) for one in inside
        ]
        return _with_spans(example.text, example.spans, found)

    def shortcuts(self, result: ShortcutResult, marks: Judgements) -> ShortcutResult:
        """With the features' names masked. Their words stay, since the examples are marked by them."""
        before = result.with_judged(marks)
        shortcuts = [self._shortcut(result, shortcut) for shortcut in before]
        features = {old.feature: new.feature for old, new in zip(before, shortcuts, strict=True)}
        return replace(
            result,
            shortcuts=tuple(
                replace(one, explained_by=features.get(one.explained_by) or self._feature(one.explained_by, []))
                if one.explained_by
                else one
                for one in shortcuts
            ),
        )

    def phrase(self, phrase: str, holders: Sequence[str]) -> str:
        """Words from the texts `holders`, which alone may not look personal, such as "555 0132" or "jane . doe"."""
        return self._phrase(phrase, [self._by_character(text) for text in holders])

    def _shortcut(self, result: ShortcutResult, shortcut: Shortcut) -> Shortcut:
        holders = []
        if shortcut.feature.words and self._known:
            sample = result.rows.iloc[shortcut.holders[:: max(len(shortcut.holders) // _SAMPLE, 1)]]
            rows = [self._rows[place] for place in zip(sample.index.get_level_values(0), sample, strict=True)]
            holders = [self._by_character(text) for text in self._index.texts.iloc[rows]]
        return replace(
            shortcut,
            class_name=self.text(shortcut.class_name),
            feature=self._feature(shortcut.feature, holders),
            variants=tuple(self._feature(variant, holders) for variant in shortcut.variants),
        )

    def _feature(self, feature: Feature, holders: Sequence[tuple[str, list[Found | None]]]) -> Feature:
        kind = column_kind(feature.key.removeprefix("column:")) if feature.kind == "column" else None

        def mask(wording: str) -> str:
            wording = _PIECE.sub(lambda piece: self._phrase(piece[0], holders), wording) if holders else wording
            return _NUMBER.sub(f"[{kind}]", self.text(wording)) if kind else self.text(wording)

        return replace(feature, name=mask(feature.name), clause=mask(feature.clause))

    def _phrase(self, phrase: str, holders: Sequence[tuple[str, list[Found | None]]]) -> str:
        places, wanted = _letters(phrase), _bare(phrase)
        votes: Counter[Found] = Counter()
        for text, owners in holders if wanted else ():
            # What also stands outside personal data gives nothing away.
            starts = (match.start() for match in re.finditer(re.escape(wanted), text))
            covered = min((owners[at : at + len(wanted)] for at in starts), key=_count, default=[])
            for owner in filter(None, set(covered)):
                first, last = covered.index(owner), len(covered) - 1 - covered[::-1].index(owner)
                votes[Found(places[first], places[last] + 1, owner.kind)] += 1
        if not votes or votes.total() < _OFTEN * len(holders):
            return phrase
        return replaced(phrase, _merged([*votes, *find(phrase)]))

    def _by_character(self, text: str) -> tuple[str, list[Found | None]]:
        """`_bare`, and for each of its characters the personal data that it is part of."""
        if not (found := self._find(text)):
            return "", []
        owners = {at: one for one in found for at in range(one.start, one.end)}
        return _bare(text), [owners.get(at) for at in _letters(text)]

    @cached_property
    def _rows(self) -> pd.Series:
        """By split and sample_id."""
        places = pd.MultiIndex.from_arrays([self._index.split_names(self._index.split), self._index.sample_ids])
        return pd.Series(range(len(places)), places)

    def _find(self, text: str) -> list[Found]:
        found = find(text)
        return _merged([*found, *self._known_numbers(text), *self._cut_off(text)]) if self._known else found

    def _known_numbers(self, text: str) -> Iterator[Found]:
        for number in _NUMBER.finditer(text):
            groups = list(_DIGITS.finditer(text, *number.span()))
            for at, first in enumerate(groups):
                digits = ""
                for last in groups[at : at + 8]:
                    if kind := self._known.get(digits := digits + last[0]):
                        yield Found(first.start(), last.end(), kind)

    def _cut_off(self, text: str) -> Iterator[Found]:
        """The start of an address or a number, where a quotation ends in the middle of it."""
        for cut in re.finditer("…", text):
            for word in _WORD_START.finditer(text, max(cut.start() - _LONGEST, 0), cut.start()):
                start = _bare(text[word.start() : cut.start()])
                at = bisect_left(self._in_order, start)
                if len(start) >= _SHORTEST_START and (known := "".join(self._in_order[at : at + 1])).startswith(start):
                    yield Found(word.start(), cut.start(), self._known[known])
                    break


def _in_cells(cells: pd.Series) -> dict[str, Kind]:
    """What could not be told from a quotation alone: a bare number, and whatever is so long that it is cut."""
    values = cells.dropna().astype("str").drop_duplicates()
    long = values[values.str.len() > _NEVER_CUT]
    known = {_bare(long.iat[at][one.start : one.end]): one.kind for at, found in find_in(long).items() for one in found}
    if kind := column_kind(str(cells.name or "")):
        known |= {_bare(number): kind for value in values for number in _NUMBER.findall(value)}
    return known


def _letters(text: str) -> list[int]:
    return [at for at, character in enumerate(text) if character.isalnum()]


def _bare(text: str) -> str:
    """Only its letters and digits, in lower case: the same however it was cut into words."""
    return "".join(character.lower()[0] for character in text if character.isalnum())


def _count(owners: Sequence[Found | None]) -> int:
    return len(owners) - owners.count(None)


def _merged(found: Sequence[Found]) -> list[Found]:
    merged: list[Found] = []
    for one in sorted(found):
        if merged and one.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(one.end, merged[-1].end))
        else:
            merged.append(one)
    return merged


def _with_spans(text: str, spans: Sequence[Span], found: Sequence[Found]) -> Marked:
    """A span that touches personal data takes in its whole placeholder."""
    origins = origins_when_masked(text, found)
    moved: list[Span] = []
    for span in spans:
        start = bisect_left(origins, origins[bisect_right(origins, span.start) - 1])
        start, end = max(start, moved[-1].end if moved else 0), bisect_left(origins, span.end)
        if start < end:
            moved.append(span._replace(start=start, end=end))
    return replaced(text, found), moved
