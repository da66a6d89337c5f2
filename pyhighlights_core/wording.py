"""Small pieces of English shared by findings, notes and messages."""

import difflib
import unicodedata
from collections.abc import Iterable


def count(number: int, noun: str, plural: str | None = None) -> str:
    """'1 text', '3,080 texts'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    """'a, b and c', or 'a, b and 7 more' past `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def quoted(value: object, most: int = 60) -> str:
    """A user's value in quotation marks, on one line, cut to `most` characters."""
    text = " ".join(str(value).split())
    text = f"{text[: most - 1]}…" if len(text) > most else text
    # Isolated, or right-to-left words would pull the sentence's next number in between the marks.
    right_to_left = any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)
    return f'"\u2068{text}\u2069"' if right_to_left else f'"{text}"'


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to append, with its leading space, or nothing."""
    return "".join(f" Did you mean {quoted(name)}?" for name in difflib.get_close_matches(typed, list(known), n=1))


def validation_reason(message: str) -> str:
    """Pydantic's message about a value, to follow that value's name."""
    return message.replace("Input should", "it should")


def split_name(split: str) -> str:
    """A split as a sentence names it."""
    return {"train": "training", "val": "validation"}.get(split, split)
