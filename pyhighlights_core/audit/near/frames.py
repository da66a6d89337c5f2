"""Prompts at either end of the texts that are short, or whose wording varies a little from text to text."""

from collections import Counter
from collections.abc import Iterator
from math import ceil
from statistics import median
from typing import NamedTuple

from pyhighlights_core.audit.near.similarity import WordSequences

GAP = "\0"
"""Stands for a word that was taken out."""
FEWEST_TEXTS = 6
# With fewer words of their own in a row, the texts are one letter with its blanks filled in: true near-duplicates.
OWN_WORDS = 3
# Three words in a row, so near the edge and in this share of the texts, are tried as a piece of a prompt.
_HEAD, _SHARE, _TRIES, _MISSES = 12, 0.02, 30, 3
# Fewer texts than this share may just open or close alike, as questions do.
_PROMPTED = 0.4
# A prompt that is less than this part of even its shortest texts makes none of them look alike.
_PART, _SHORTEST = 0.3, 0.05
# A prompt has so many words, each of which follows within a few words in most of its texts.
_WORDS, _WINDOW, _MOST, _NEARLY_ALL = 5, 5, 0.7, 0.9
# Between and after those, wording is the prompt's if this share of the texts has it, or if there are few choices.
_VARIANT, _CHOICES = 0.04, 4


class Frame(NamedTuple):
    """Read from the edge inwards, so a closing one is backwards."""

    closes: bool
    words: str
    variants: frozenset[str]
    endings: frozenset[str]

    def blank(self, text: str) -> str:
        """`text` with a gap for each of the prompt's words."""
        inwards = text[:: -1 if self.closes else 1]
        start = len(inwards) - len(inwards.lstrip(GAP))
        if not (end := _end_of(self.words, inwards, start)):
            return text
        end += inwards[end : end + 1] in self.endings
        head = "".join(GAP if word in self.variants else word for word in inwards[: end - 1]) + GAP
        return (head + inwards[end:])[:: -1 if self.closes else 1]


def _end_of(words: str, text: str, start: int = 0) -> int:
    """Where the prompt `words` ends in `text`, or 0 if it lacks too many of them."""
    end, missed, spare = start, 0, (1 - _MOST) * len(words)
    for word in words:
        if (at := text.find(word, end, end + _WINDOW)) >= 0:
            end = at + 1
        elif (missed := missed + 1) > spare:
            return 0
    return end


def find_frames(sample: list[str], fixed_words: int) -> Iterator[Frame]:
    """Of texts as `words_only` gives them. A prompt of `fixed_words` or more that does not vary is left out."""
    for closes in (False, True):
        prompts = list(_prompts([text[:: -1 if closes else 1] for text in sample]))
        if sum(len(members) for _, members in prompts) >= _PROMPTED * len(sample):
            for words, members in prompts:
                if len(words) < 2 * fixed_words or not all(text.startswith(words) for text in members):
                    yield _frame(closes, words, members)


def _prompts(texts: list[str]) -> Iterator[tuple[str, dict[str, int]]]:
    """Each one's words, and where it ends in each of its texts."""
    fewest, misses = max(FEWEST_TEXTS, ceil(_SHARE * len(texts))), 0
    for _ in range(_TRIES):
        seeds = Counter(seed for text in texts for seed in sorted({text[at : at + 3] for at in _places(text)}))
        seed, size = next(iter(seeds.most_common(1)), ("", 0))
        if size < fewest or misses == _MISSES:
            return
        words = _usual_words([text for text in texts if seed in text[:_HEAD]])
        is_long = WordSequences.of([words]).words[0] >= _WORDS
        members = {text: end for text in texts if is_long and (end := _end_of(words, text))}
        texts = [text for text in texts if text not in members and seed not in text[:_HEAD]]
        if len(members) >= fewest and _have_words_of_their_own(members) and _matters(members):
            yield words, members
        else:
            misses += 1


def _places(text: str) -> range:
    return range(min(len(text), _HEAD) - 2)


def _usual_words(texts: list[str]) -> str:
    """Walks through all texts at once, to the nearest word that most of them have ahead."""
    ends, words, sure = [0] * len(texts), "", 0
    while True:
        windows = [text[end : end + _WINDOW] for text, end in zip(texts, ends, strict=True)]
        counts = Counter(word for window in windows for word in dict.fromkeys(window))
        if not (usual := [word for word, found in counts.items() if found >= _MOST * len(texts)]):
            # A usual first word of the texts' own is no part of it.
            return words[:sure]
        word = min(usual, key=lambda word: sum(max(window.find(word), 0) for window in windows) / counts[word])
        ends = [end + window.find(word) + 1 for end, window in zip(ends, windows, strict=True)]
        words += word
        sure = len(words) if counts[word] >= _NEARLY_ALL * len(texts) else sure


def _have_words_of_their_own(members: dict[str, int]) -> bool:
    own = WordSequences.of([text[end:] for text, end in members.items()]).words
    return bool((own > 0).sum() >= FEWEST_TEXTS and median(own) >= OWN_WORDS)


def _matters(members: dict[str, int]) -> bool:
    parts = sorted(end / len(text) for text, end in members.items())
    return parts[-1 - int(_SHORTEST * len(parts))] >= _PART


def _frame(closes: bool, words: str, members: dict[str, int]) -> Frame:
    counts = Counter(word for text, end in members.items() for word in set(text[:end]))
    variants = frozenset(word for word, found in counts.items() if found >= max(2, _VARIANT * len(members)))
    following = dict(Counter(text[end : end + 1] for text, end in members.items()).most_common(_CHOICES))
    endings = {word: found for word, found in following.items() if word and found > 2}
    is_a_choice = sum(endings.values()) >= _NEARLY_ALL * len(members)
    return Frame(closes, words, variants, frozenset(endings if is_a_choice else ()))
