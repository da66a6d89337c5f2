"""The texts of a source, and their tokens."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from pyhighlights_core.corpus.parts import join_parts
from pyhighlights_core.corpus.text import Tokenizer, offsets, tokenize
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text, is_blank
from pyhighlights_core.wording import quoted


def token_column(source: Source) -> str | None:
    """The column "tokens", unless it holds something else, such as a count."""
    title = source.find("tokens")
    return (
        title if title and all(is_blank(cell) or as_list(cell) is not None for cell in source.sample[title]) else None
    )


def _words(listed: list[Any]) -> list[str]:
    """Prodigy writes a token as an object, and keeps runs of spaces as tokens."""
    if all(isinstance(token, dict) and "text" in token for token in listed):
        return [word for token in listed if (word := as_text(token["text"])).strip()]
    return list(map(as_text, listed))


def read_parts(
    source: Source, titles: Sequence[str], tokenizer: Tokenizer, given: str | None = None
) -> tuple[list[str], list[list[str]]]:
    """Each row's text, joined from these columns, and its tokens. Those of column `given` fit one column only."""
    if len(titles) == 1:
        return read_texts(source, titles[0], tokenizer, given)
    cells, words = zip(*(read_texts(source, title, tokenizer, None) for title in titles), strict=True)
    tokens = [list(chain(*row)) for row in zip(*words, strict=True)]
    return list(map(join_parts, zip(*cells, strict=True))), tokens


def read_texts(
    source: Source, title: str, tokenizer: Tokenizer, given: str | None
) -> tuple[list[str], list[list[str]]]:
    """Each text as typed, with the tokens of column `given` where it has some. A list of words is joined by spaces."""
    texts, tokens, misfits = [], [], {}
    for row, cell in enumerate(source.columns[title]):
        listed = as_list(source.columns[given][row]) if given else None
        joined = isinstance(cell, list) or (title == given and listed is not None)
        text = " ".join(map(as_text, as_list(cell) or [])) if joined else as_text(cell)
        if len(text) > limits.CHARACTERS.most:
            raise limits.CHARACTERS.refusal(f"{source.where(row)},")
        words = _words(listed) if listed else tokenize(text, tokenizer)
        if len(words) > limits.WORDS.most:
            raise limits.WORDS.refusal(f"{source.where(row)},")
        try:
            offsets(words if listed else (), text)
        except InputError as error:
            misfits[row] = error.note.text
        texts.append(text)
        tokens.append(words)
    if misfits:
        advice = f"Empty that cell of {quoted(given)}, or remove the column, and the text is cut into words anew."
        problem = next(iter(misfits.values()))
        raise source.refusal(list(misfits), problem[0].lower() + problem[1:], advice, code="token-mismatch")
    return texts, tokens
