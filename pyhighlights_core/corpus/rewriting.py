"""Changing a text so that its highlights stay on their words."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

import regex

from pyhighlights_core.corpus.parts import PART_BREAK, part_spans
from pyhighlights_core.corpus.personal_data.search import Found, find, replaced
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.text import EMOJI, UNSPACED

Span = tuple[int, int]

_SPACED_LETTER = rf"(?:(?!{UNSPACED})[\p{{L}}\p{{N}}\p{{M}}])"
_WORD = regex.compile(rf"{_SPACED_LETTER}+|\S")
# Beyond this, a rewritten passage is not compared letter by letter, which takes quadratic time.
_LONGEST_RESPELLING = 200
# An emoji is a token with no space beside it.
_GAP = rf"(?:(?:(?!{PART_BREAK})\s)+|(?={EMOJI})|(?<=[\p{{Extended_Pictographic}}\p{{Emoji_Component}}])(?<![#*0-9]))"


@lru_cache(maxsize=256)
def phrase_pattern(phrase: str) -> "regex.Pattern[str]":
    """Finds `phrase` in any letter case and spacing, but not inside a longer word, nor across the parts of a text."""
    body = _GAP.join(map(regex.escape, phrase.split())) or "(?!)"
    start = f"(?<!{_SPACED_LETTER})" * bool(regex.match(_SPACED_LETTER, phrase.strip()))
    end = f"(?!{_SPACED_LETTER})" * bool(regex.match(_SPACED_LETTER, phrase.strip()[-1:]))
    return regex.compile(start + body + end, regex.IGNORECASE)


def without_phrases(text: str, phrases: Sequence[str]) -> str:
    for phrase in phrases:
        if kept := _around(text, phrase):
            text = "".join(text[start:end] for start, end in kept)
    return text


def origins_without_phrases(text: str, phrases: Sequence[str]) -> list[int]:
    """For each character that `without_phrases` leaves, its offset in `text`."""
    origins = list(range(len(text)))
    for phrase in phrases:
        if kept := _around(text, phrase):
            text = "".join(text[start:end] for start, end in kept)
            origins = [origin for start, end in kept for origin in origins[start:end]]
    return origins


def _around(text: str, phrase: str) -> list[Span]:
    """What stays of a text that holds `phrase`. The space on one side goes with it, so that none is doubled."""
    if PART_BREAK in text and phrase_pattern(phrase).search(text):
        spans: list[Span] = []
        for start, end in part_spans(text):
            inner = _around(text[start:end], phrase) or [(0, end - start)]
            spans += [*((start + left, start + right) for left, right in inner), (end, end + len(PART_BREAK))]
        return spans[:-1]
    kept, last, is_leading = [], 0, True
    for match in phrase_pattern(phrase).finditer(text):
        start, end = match.span()
        before = text[last:start].rstrip()
        is_leading = is_leading and not before
        if is_leading:
            while text[end : end + 1].isspace():
                end += 1
        elif not text[end : end + 1].isalnum():
            start = last + len(before)
        kept.append((last, start))
        last = end
    return [*kept, (last, len(text))] if kept else []


def origins_after_edit(old: str, new: str) -> list[int]:
    """For each character of `new`, its offset in `old`, or `ABSENT` if it was typed anew.

    A placeholder such as [phone] stands for what it masks, and so takes over its highlight.
    """
    found = find(old) if new.count("[") > old.count("[") and not find(new) else []
    if not found:
        return _origins_by_comparison(old, new)
    origins = origins_when_masked(old, found)
    return [ABSENT if at == ABSENT else origins[at] for at in _origins_by_comparison(replaced(old, found), new)]


def origins_when_masked(text: str, found: Sequence[Found]) -> list[int]:
    """For each character of the masked text, its offset in `text`. A placeholder's is the start of what it masks."""
    origins, at = [], 0
    for one in found:
        origins += [*range(at, one.start), *[one.start] * len(one.placeholder)]
        at = one.end
    return [*origins, *range(at, len(text))]


def _origins_by_comparison(old: str, new: str) -> list[int]:
    if old == new:
        return list(range(len(new)))
    before, after = list(_WORD.finditer(old)), list(_WORD.finditer(new))
    words = [word[0].casefold() for word in before], [word[0].casefold() for word in after]
    changes = SequenceMatcher(None, *words).get_opcodes()
    unmatched: dict[str, deque[int]] = defaultdict(deque)
    for kind, start, end, _, _ in changes:
        for position in range(start, end) if kind != "equal" else ():
            unmatched[words[0][position]].append(position)
    origins = [ABSENT] * len(new)
    for kind, start, end, new_start, new_end in changes:
        if kind == "replace":
            left, right = before[start].start(), after[new_start].start()
            passages = old[left : before[end - 1].end()], new[right : after[new_end - 1].end()]
            if max(map(len, passages)) <= _LONGEST_RESPELLING:
                for at, new_at, size in SequenceMatcher(None, *passages, autojunk=False).get_matching_blocks():
                    origins[right + new_at : right + new_at + size] = range(left + at, left + at + size)
        for position in range(new_start, new_end):
            # A word that stayed, or one that was moved.
            if kind == "equal" or unmatched[words[1][position]]:
                was = before[
                    start + position - new_start if kind == "equal" else unmatched[words[1][position]].popleft()
                ]
                origins[slice(*after[position].span())] = [was.start()] * len(after[position][0])
    return origins


def word_origins(origins: Sequence[int], old_words: Sequence[Span], new_words: Sequence[Span]) -> list[int]:
    """For each new word, the old one that most of its characters came from, or `ABSENT`."""
    owners = {offset: position for position, (start, end) in enumerate(old_words) for offset in range(start, end)}
    found = []
    for start, end in new_words:
        sources = Counter(owners[origin] for origin in origins[start:end] if origin in owners).most_common(1)
        found.append(sources[0][0] if sources and 2 * sources[0][1] >= end - start else ABSENT)
    return found
