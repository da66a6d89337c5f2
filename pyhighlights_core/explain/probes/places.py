"""Where something stands in the texts that hold it, and putting it at that place in another."""

from itertools import islice
from random import Random
from typing import NamedTuple

import pandas as pd
import regex

from pyhighlights_core.corpus.parts import PART_BREAK, split_parts

_HOLDERS = 300
_WORD = regex.compile(r"\w")
_SENTENCE_BREAK = regex.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_WORD_BREAK, _CHARACTER = regex.compile(r"\s+"), regex.compile(r"\X")


class Place(NamedTuple):
    written: str
    """As one text spells it."""
    part: int = -1
    """Of a pair, or of a title and body."""
    share: float = 1.0
    """How much of the rest of that part comes before it."""
    starts_sentence: bool = False

    def put(self, addition: str, text: str, separator: str) -> str:
        parts = split_parts(text)
        index = min(self.part, len(parts) - 1)
        part = parts[index]
        breaks = _SENTENCE_BREAK if self.starts_sentence else _WORD_BREAK if separator else _CHARACTER
        options = [0, len(part), *(found.end() for found in breaks.finditer(part))]
        at = min(options, key=lambda at: abs(at - self.share * len(part)))
        before, after = part[:at], part[at:]
        if addition.isspace():
            parts[index] = before.removesuffix(" ") + addition + after
        else:
            # A closing sign stands against its word, as it does where it was found.
            gap = "" if not before or before[-1].isspace() or addition[0] in ".,;:!?" else separator
            parts[index] = before + gap + addition + separator * bool(after) + after
        return PART_BREAK.join(parts)


def places_of(pattern: "regex.Pattern[str]", texts: pd.Series, side: int | None = None) -> list[Place]:
    """Of the first match in each of some texts, on one `side` of a pair if that is given."""
    places = (_first_place(pattern, text, side) for text in texts.sample(frac=1, random_state=0).tolist())
    return list(islice(filter(None, places), _HOLDERS))


def _first_place(pattern: "regex.Pattern[str]", text: str, side: int | None) -> Place | None:
    parts = split_parts(text)
    for index, part in enumerate(parts):
        if side in (None, int(index == len(parts) - 1)) and (found := pattern.search(part)):
            before, after = part[: found.start()], part[found.end() :]
            rest = len(before) + len(after) if _WORD.search(after) else 0
            share = 1.0 if not rest else len(before) / rest if _WORD.search(before) else 0.0
            starts_sentence = any(one.end() == len(before) for one in _SENTENCE_BREAK.finditer(before))
            return Place(found[0], index, share, starts_sentence)
    return None


def any_place(places: list[Place], generator: Random) -> Place:
    """Where no text holds it, a phrase goes at the end, as a sign-off does."""
    return generator.choice(places) if places else Place("")
