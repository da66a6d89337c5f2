"""The one normaliser and the one tokeniser, and where each token sits in its text."""

import sys
from collections.abc import Callable, Sequence
from typing import Literal

import pandas as pd
import regex

from pyhighlights_core.corpus.parts import PART_BREAK, split_parts
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import quoted

Tokenizer = Literal["whitespace", "punctuation", "characters", "emoji"]

# The scripts that are written without spaces between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"

# \X is one character as a reader sees it, so an accent or a joined emoji is never cut in two.
_CHARACTER = regex.compile(r"\X")
_WORD_OR_SIGN = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u200c\u200d]*(?:['\u2019][\p{L}\p{M}]+)*|\X")
# With its skin tone or what is joined to it. A flag and a keycap count; the signs in "Acme™" do not.
EMOJI = r"(?=(?![©®™])\p{Extended_Pictographic}|\p{Regional_Indicator}|[#*0-9]\ufe0f?\u20e3)(?>\X)"
_EMOJI_OR_REST = regex.compile(rf"{EMOJI}|(?:(?!{EMOJI})\X)++")


def _around_emoji(text: str) -> list[str]:
    return [token for word in text.split() for token in ([word] if word.isascii() else _EMOJI_OR_REST.findall(word))]


def _within_words(pattern: "regex.Pattern[str]") -> Callable[[str], list[str]]:
    return lambda text: [token for word in text.split() for token in pattern.findall(word)]


# Stored highlights depend on how each of these cuts, so another way gets another name.
_TOKENIZERS: dict[Tokenizer, Callable[[str], list[str]]] = {
    "whitespace": str.split,
    "punctuation": _within_words(_WORD_OR_SIGN),
    "characters": _within_words(_CHARACTER),
    "emoji": _around_emoji,
}


def tokenize(text: str, tokenizer: Tokenizer = "whitespace") -> list[str]:
    """Tokens that cover every character of `text` except whitespace, in order."""
    # Interned: a million texts then hold each distinct word once.
    return list(map(sys.intern, _TOKENIZERS[tokenizer](text)))


def normalize(value: object) -> str:
    """The key that texts are compared by: case and spacing folded within each part. A missing value is empty."""
    if not isinstance(value, str):
        value = "" if pd.isna(value) is True else str(value)
    if PART_BREAK in value and value.strip():
        return f" {PART_BREAK} ".join(map(normalize, split_parts(value)))
    return " ".join(value.lower().split())


def offsets(tokens: Sequence[str], text: str | None = None) -> list[tuple[int, int]]:
    """Find where each token sits in its text.

    Args:
        tokens: In the order of the text.
        text: By default, the tokens joined by spaces.

    Returns:
        One (start, end) a token, in code points with the end excluded.

    Raises:
        InputError: A token does not occur in `text` after the one before it.
    """
    if text is None:
        text = " ".join(tokens)
    spans, end = [], 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0:
            raise InputError(
                f"The token {quoted(token)} does not occur, in order, in the text {quoted(text)}.",
                code="token-mismatch",
            )
        end = start + len(token)
        spans.append((start, end))
    return spans


def bracket_selected(text: str, tokens: Sequence[str], selected: Sequence[int]) -> str:
    """The text on one line, with each selected word in ⟦brackets⟧, and | between its parts."""
    spans = offsets(tokens, text)
    for start, end in (spans[position] for position in reversed(selected)):
        text = f"{text[:start]}⟦{text[start:end]}⟧{text[end:]}"
    return " | ".join(" ".join(part.split()) for part in split_parts(text))
