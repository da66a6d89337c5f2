"""Where a text holds personal data, and the text without it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pyhighlights_core.corpus.personal_data import banking, cues, emails, numbers

Kind = Literal["email", "phone", "card", "account"]
KINDS: dict[Kind, tuple[str, str]] = {
    "email": ("an e-mail address", "e-mail address"),
    "phone": ("a phone number", "phone number"),
    "card": ("a card number", "card number"),
    "account": ("an account number", "account number"),
}

# One character for one, so that offsets hold: full-width forms, other scripts' digits, and spaces and dashes.
_PLAIN = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_PLAIN |= {code: str(unicodedata.decimal(chr(code))) for code in range(0x80, 0x1000) if chr(code).isdecimal()}
_PLAIN |= dict.fromkeys([0x9, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000], " ")
_PLAIN |= dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")
_NOT_PLAIN = re.compile(f"[{''.join(map(chr, _PLAIN))}]")


def _any_of(plain: str) -> str:
    """A character class for these characters in all their forms."""
    return f"[{re.escape(plain)}{''.join(chr(code) for code, form in _PLAIN.items() if form in plain)}]"


_GAP, _SPACE = _any_of("()./- "), _any_of(" >")
_DIGIT = rf"{_any_of('0123456789')}{_GAP}{{0,3}}(?:{_SPACE}*\r?\n{_SPACE}*)?"
# Inside a number, with the indent or the quoting of an e-mail.
_LINE_BREAK = re.compile(r"(?<=[\dA-Z)-]) ?\r?\n[ >]{0,8}(?=[\dA-Z])")
_AROUND_BREAK = 80
_MAY_HOLD_NUMBER = re.compile(r"\d(?:\W{0,3}\d){5}")
# For Arrow: ten digits that do not run into a time, eight after a plus, or an IBAN with letters in its middle.
_LONG_NUMBER = (
    rf"(?:{_DIGIT}){{9}}{_any_of('0123456789')}(?:$|[^:]|:\D|:$)|{_any_of('+')}.?(?:{_DIGIT}){{8}}"
    r"|[a-z]{2} ?\d\d(?:[ .-]?\w{4}){2}[ .-]?\w{3}"
)
_Search = Callable[[str], Iterator[tuple[int, int]]]
# The surest first. What one finds is blanked out for the next; what has no kind is only that.
_SEARCHES: list[tuple[Kind | None, _Search]] = [
    ("account", banking.ibans),
    ("card", banking.cards),
    ("phone", numbers.international),
    (None, numbers.other_numbers),
    ("phone", numbers.national),
    ("phone", numbers.with_trunk_zero),
]


class Found(NamedTuple):
    start: int
    end: int
    kind: Kind

    @property
    def placeholder(self) -> str:
        return f"[{self.kind}]"


def find(text: str) -> list[Found]:
    """In the order of the text, and none overlapping."""
    text = text.translate(_PLAIN) if _NOT_PLAIN.search(text) else text
    found = [Found(start, end, "email") for start, end in emails.emails(text)]
    text = replaced(text, found, _blank)
    # Twice: a number may stand alone only once its neighbour is gone.
    for kind, search in _SEARCHES * 2:
        if not _MAY_HOLD_NUMBER.search(text):
            return sorted(found)
        spans = [Found(start, end, kind or "phone") for start, end in search(text)]
        text = replaced(text, spans, _blank)
        if kind:
            wrapped = [Found(start, end, kind) for start, end in _wrapped(text, search)]
            found, text = found + spans + wrapped, replaced(text, wrapped, _blank)
    return sorted(found + [Found(start, end, cue) for start, end, cue in numbers.named(text) if cue != "other"])


def _wrapped(text: str, search: _Search) -> Iterator[tuple[int, int]]:
    """What `search` finds over two lines."""
    done = 0
    for gap in _LINE_BREAK.finditer(text) if "\n" in text else ():
        first = max(gap.start() - _AROUND_BREAK, done)
        before, after = text[first : gap.start()], text[gap.end() : gap.end() + _AROUND_BREAK]
        # Two lines of a list must not pass for one long number.
        joins = [""] if before.endswith("-") else [" ", ""] if "card" in before.lower() else [" "]
        spans = (
            (first + start, end - len(before + join) + gap.end())
            for join in joins
            for start, end in search(before + join + after)
            if start < len(before) and end > len(before + join)
        )
        if span := next(spans, None):
            done = span[1]
            yield span


def _blank(found: Found) -> str:
    return "\0" * (found.end - found.start)


def masked(text: str) -> str:
    """`text` with [email], [phone], [card] and [account] in the place of such personal data."""
    return replaced(text, find(text))


def column_kind(header: str) -> Kind | None:
    """What a header such as "account_no" or "customerPhone" says that the numbers under it are."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", header) + " "
    cue = cues.cue_before(words, len(words))
    return None if cue == "other" else cue


def replaced(text: str, found: Iterable[Found], by: Callable[[Found], str] = lambda one: one.placeholder) -> str:
    parts, at = [], 0
    for one in found:
        parts += [text[at : one.start], by(one)]
        at = one.end
    return "".join([*parts, text[at:]])


def find_in(texts: "pd.Series | Sequence[str]") -> dict[int, list[Found]]:
    """By position, for the texts that hold any. Arrow rules out most texts, at a small part of the cost."""
    column = pa.array(texts, pa.large_string())

    def holding(pattern: str, among: np.ndarray) -> np.ndarray:
        some = column if len(among) == len(column) else column.take(among)
        return among[np.flatnonzero(pc.match_substring_regex(some, pattern, ignore_case=True).fill_null(False))]

    numbered = holding(rf"(?:{_DIGIT}){{6}}", np.arange(len(column)))
    addressed = holding(emails.HINT, np.arange(len(column)))
    positions = np.unique(np.concatenate([addressed, holding(_LONG_NUMBER, numbered), holding(cues.HINT, numbered)]))
    candidates: list[str] = column.take(positions).to_pylist()
    by_text = {text: find(text) for text in set(candidates)}
    return {at: by_text[text] for at, text in zip(positions.tolist(), candidates, strict=True) if by_text[text]}
