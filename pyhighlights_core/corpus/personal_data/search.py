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


_DIGIT = f"{_any_of('0123456789')}{_any_of('()./- ')}{{0,3}}"
_MAY_HOLD_NUMBER = re.compile(r"\d(?:\W{0,3}\d){5}")
# For Arrow: ten digits, or eight after a plus, or the start of an IBAN that has letters in its middle.
_LONG_NUMBER = rf"(?:{_DIGIT}){{10}}|[+\x{{ff0b}}].?(?:{_DIGIT}){{8}}|[a-z]{{2}}.?\d\d(?:.?[a-z0-9]){{11}}"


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
    found: list[Found] = []

    def take(text: str, kind: Kind, search: Callable[[str], Iterator[tuple[int, int]]]) -> str:
        """What one search finds is blanked out for the next."""
        new = [Found(start, end, kind) for start, end in search(text)]
        found.extend(new)
        return replaced(text, new, lambda one: "\0" * (one.end - one.start)) if new else text

    text = take(text, "email", emails.emails)
    if _MAY_HOLD_NUMBER.search(text):
        text = take(take(text, "account", banking.ibans), "card", banking.cards)
        text = numbers.without_other_numbers(take(text, "phone", numbers.international))
        text = take(take(text, "phone", numbers.national), "phone", numbers.with_trunk_zero)
        found += [Found(start, end, cue) for start, end, cue in numbers.named(text) if cue != "other"]
    return sorted(found)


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
