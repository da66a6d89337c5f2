"""Find features that another feature explains, as a URL explains slashes.

Such a confounded feature stops predicting once its cause is removed, and is reported as a "side effect".
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import regex

from pyhighlights_core.audit.shortcuts.numeric import NumericFeature, best_threshold
from pyhighlights_core.audit.shortcuts.sample import Sample, phrase_feature
from pyhighlights_core.audit.shortcuts.shortcut import MIN_STRENGTH, ContingencyTable, Feature, Shortcut
from pyhighlights_core.audit.shortcuts.surface import FORMAT_FEATURES
from pyhighlights_core.once import cached_property

_ROWS_READ, _CARRIERS_READ = 20_000, 200
_PHRASES_TRIED, _CARRIERS_TRIED, _ENDINGS_TRIED = 5, 8, 3
_MIN_G = 15.0
_COMMON, _LEFT_BY_LENGTH = 0.05, 0.6
_WORDING = regex.compile(r"[\p{L}\p{N}]")


def attach_confounders(
    shortcuts: list[Shortcut],
    sample: Sample,
    surface_features: Mapping[str, NumericFeature],
    separator: str,
    critical_g: float,
) -> list[Shortcut]:
    """`shortcuts`, which come strongest first, each naming the feature that accounts for it, if one does."""
    test, causes = _RemovalTest(sample, separator, critical_g), dict[Shortcut, Feature | None]()
    significant = [shortcut for shortcut in shortcuts if shortcut.significant]
    phrases = [shortcut for shortcut in significant if shortcut.feature.kind == "words"]
    formats = [each for each in significant if each.feature.key in FORMAT_FEATURES and each.standing({}) == "alarm"]
    artefacts: list[Shortcut] = []
    for shortcut in significant:
        if shortcut.standing({}) in ("alarm", "weak") and shortcut.feature.kind in ("words", "surface"):
            # A URL or an emoji at the end of some texts takes the place of their last words.
            rivals = artefacts + (formats if shortcut.feature.edge else [])
            causes[shortcut] = next((each.feature for each in rivals if test.explains(each, shortcut)), None)
            if shortcut.feature.edge and not causes[shortcut]:
                causes[shortcut] = test.find_edge_phrase(shortcut)
        if shortcut in phrases and shortcut.standing({}) == "alarm" and not causes[shortcut]:
            artefacts.append(shortcut)

    confounders = list(dict.fromkeys([*artefacts[:_PHRASES_TRIED], *phrases[:_PHRASES_TRIED]]))
    by_key = {shortcut.feature.key: shortcut for shortcut in significant}
    for key, surface in surface_features.items():
        if (effect := by_key.get(key)) and effect.standing({}) != "evidence" and not causes.get(effect):
            causes[effect] = test.find_cause(effect, surface, confounders)
            confounders += [effect] if surface.pattern and not causes[effect] else []

    if (length := by_key.get("length")) and not causes.get(length):
        signs = [each for each in significant if each.feature.pattern and not (each.strong or causes.get(each))]
        length_driven = (
            each for each in phrases + signs if each.standing({}) != "evidence" and test.explained_by_length(each)
        )
        causes |= dict.fromkeys(length_driven, length.feature)
    return [replace(shortcut, explained_by=causes.get(shortcut)) for shortcut in shortcuts]


class _RemovalTest:
    """Removes a possible cause from the scanned texts, or from a sample of very many, and tests a feature again."""

    def __init__(self, sample: Sample, separator: str, critical_g: float) -> None:
        self.sample, self.separator, self.critical_g = sample, separator, critical_g
        self.rows = np.arange(sample.scanned)
        if sample.scanned > _ROWS_READ:
            self.rows = np.sort(np.random.default_rng(0).choice(sample.scanned, _ROWS_READ, replace=False))

    @cached_property
    def texts(self) -> np.ndarray:
        return np.asarray(self.sample.rows["text"].iloc[self.rows], object)

    def explains(self, artefact: Shortcut, effect: Shortcut) -> bool:
        # Beside an artefact that nearly all its class has, too few rows are left to tell. But it does
        # leave the first and last places to the common words of the other classes.
        if artefact.tested.hits > 0.9 * artefact.tested.size:
            return effect.feature.edge is not None and effect.label != artefact.label
        rest, holds, in_class = ~self._mask(artefact), self._mask(effect), self._in_class(effect)
        return ContingencyTable.of(holds[rest], in_class[rest]).g < min(
            self.critical_g, ContingencyTable.of(holds, in_class).g / 4
        )

    def find_cause(self, effect: Shortcut, surface: NumericFeature, confounders: list[Shortcut]) -> Feature | None:
        holds, in_class, values = self._mask(effect), self._in_class(effect), surface.values[self.rows]
        if not holds.any():
            return None
        before, sign = ContingencyTable.of(holds, in_class), 1 if values[holds].mean() > values.mean() else -1
        for feature, pattern, rows in self._removals(effect, confounders):
            rows = rows & (values > 0)
            # A cause must be in a good part of the texts that make the feature predict.
            if sign > 0 and np.count_nonzero(rows & holds & in_class) < before.hits / 4:
                continue
            assert surface.compute
            strip, left = regex.compile(pattern).sub, values.copy()
            left[rows] = surface.compute(pa.array([strip("", text) for text in self.texts[rows]], pa.large_string()))
            if self._vanishes(
                before, ContingencyTable.of(sign * left >= best_threshold(sign * left, in_class), in_class)
            ):
                return feature
        return None

    def find_edge_phrase(self, effect: Shortcut) -> Feature | None:
        """The phrase that a first or last word owes its place to, as "from" does to "come from"."""
        words, holds, in_class = self.sample.words, self._mask(effect), self._in_class(effect)
        rows = self.rows[holds & in_class & (words.lengths[self.rows] > 1)]
        starts = words.starts[rows] + (words.lengths[rows] - 2 if effect.feature.edge == "last" else 0)
        pairs = Counter(zip(words.ids[starts].tolist(), words.ids[starts + 1].tolist(), strict=True))
        found = self._predictive([list(pair) for pair, _ in pairs.most_common(_ENDINGS_TRIED)], effect)
        if found and self._vanishes(
            ContingencyTable.of(holds, in_class), ContingencyTable.of(holds & ~found[1], in_class)
        ):
            return found[0][0]
        return None

    def explained_by_length(self, phrase: Shortcut) -> bool:
        """Whether a common word or sign predicts mostly because long texts have more of it."""
        if phrase.tested.support < _COMMON * phrase.tested.rows or phrase.feature.boilerplate:
            return False
        holds, in_class = self._mask(phrase), self._in_class(phrase)
        lengths = self.sample.words.lengths[self.rows] - len(phrase.feature.words) * holds
        band = np.unique((4 * np.log2(lengths + 1)).astype(int), return_inverse=True)[1]
        excess = in_class - (np.bincount(band, in_class) / np.bincount(band))[band]
        return bool(excess[holds].sum() < (in_class - in_class.mean())[holds].sum() * _LEFT_BY_LENGTH)

    def _removals(self, effect: Shortcut, confounders: list[Shortcut]) -> Iterator[tuple[Feature, str, np.ndarray]]:
        """Each possible cause, the pattern that takes it out of a text, and the rows that have it."""
        is_format = effect.feature.key in FORMAT_FEATURES
        for confounder in confounders:
            feature = confounder.feature
            if confounder.tested.g < effect.tested.g / 2:
                continue
            # What is too weak for an alarm anyway is worth a test only against one.
            if not (effect.strong or confounder.feature.boilerplate or confounder.standing({}) == "alarm"):
                continue
            if feature.pattern:
                yield feature, feature.pattern, self._mask(confounder)
            elif feature.boilerplate or confounder.standing({}) == "alarm":
                yield feature, rf"\s*{self._pattern(feature)}\p{{P}}*", self._mask(confounder)
            elif not is_format and (not effect.feature.pattern or _WORDING.search(feature.name)):
                yield feature, self._pattern(feature), self._mask(confounder)
        if (
            effect.strong
            and effect.feature.pattern
            and not is_format
            and (found := self._predictive(self._words_containing(effect), effect))
        ):
            yield found[0][0], "|".join(map(self._pattern, found[0])), found[1]

    def _words_containing(self, effect: Shortcut) -> list[list[int]]:
        """The words that most often hold the feature's characters, in its class."""
        words, search = self.sample.words, regex.compile(effect.feature.pattern or "").search
        rows = self.rows[self._mask(effect) & self._in_class(effect)]
        rows = rows[:: len(rows) // _CARRIERS_READ + 1]
        carriers = Counter(
            int(words.ids[start + at])
            for start, tokens in zip(words.starts[rows], self.sample.rows["tokens"].iloc[rows], strict=True)
            for at, token in enumerate(tokens)
            if search(token) and _WORDING.search(token)
        )
        return [[word] for word, _ in carriers.most_common(_CARRIERS_TRIED)]

    def _predictive(self, phrases: list[list[int]], effect: Shortcut) -> tuple[list[Feature], np.ndarray] | None:
        """Those that predict the class however they are written, best first, and their rows. None if too weak."""
        words, in_class = self.sample.words, self._in_class(effect)
        masks = [words.rows_at(words.find(phrase))[self.rows] for phrase in phrases]
        g = np.array([ContingencyTable.of(mask, in_class).g for mask in masks])
        kept = [at for at in np.argsort(-g) if g[at] > _MIN_G]
        if not kept or g[kept].sum() < ContingencyTable.of(self._mask(effect), in_class).g / 2:
            return None
        features = [phrase_feature(words.decode(phrases[at]), self.separator) for at in kept]
        return features, np.any([masks[at] for at in kept], axis=0)

    def _pattern(self, phrase: Feature) -> str:
        pattern = r"[\s\p{P}]*".join(map(regex.escape, phrase.words))
        return rf"(?i:(?<!\w){pattern}(?!\w))" if self.separator else f"(?i:{pattern})"

    def _vanishes(self, before: ContingencyTable, after: ContingencyTable) -> bool:
        return after.g < before.g / 2 and (after.g <= self.critical_g or after.strength < MIN_STRENGTH)

    def _in_class(self, shortcut: Shortcut) -> np.ndarray:
        return self.sample.has(shortcut.label, self.rows)

    def _mask(self, shortcut: Shortcut) -> np.ndarray:
        mask = np.zeros(len(self.sample.rows), bool)
        mask[shortcut.holders] = True
        return mask[self.rows]
