"""A file's texts, their words, and the pieces that its scores and positions count in."""

import dataclasses
from dataclasses import dataclass

from pyhighlights_core.corpus.text import Tokenizer, offsets
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.columns.highlights import parse_mask
from pyhighlights_core.io.columns.roles import propose
from pyhighlights_core.io.columns.texts import read_texts, token_column
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.notes import Note
from pyhighlights_core.results.imported import subwords
from pyhighlights_core.results.imported.columns import cells
from pyhighlights_core.results.imported.words import each_row, is_numeric, items
from pyhighlights_core.wording import count, quoted


@dataclass(frozen=True)
class Pieces:
    tokenizer: Tokenizer
    texts: list[str]
    words: list[list[str]]
    """The tokens of a corpus that is made from the file."""
    listed: list[list[str]] | None = None
    """Those of the column "tokens", if there is one."""
    spans: list[subwords.Spans] | None = None
    """Of the listed ones, if they are subwords."""


def _tokenizer(source: Source, title: str) -> Tokenizer:
    others = dict.fromkeys(("label", "split", "group", "annotator", "highlights"), "")
    guessed = propose(source, ReadOptions.model_validate({"text": title, **others})).tokens
    # Other tools' word numbers and scores take a run of emoji as one word.
    return "whitespace" if guessed == "emoji" else guessed


def counted_words(
    source: Source, roles: dict[str, str], found: Pieces, tokens: list[list[str]], notes: list[Note]
) -> list[list[str]]:
    """`tokens`, unless the file has a number for each word between spaces, where the corpus cuts finer."""
    if found.tokenizer == "whitespace":
        return tokens
    spaced = [text.split() for text in found.texts]
    differing = [row for row, own in enumerate(tokens) if len(own) != len(spaced[row])]
    scores, selected = cells(source, roles["scores"]), cells(source, roles["selected"])
    counted = {row: size for row in differing if (size := len(items(scores[row]) or parse_mask(selected[row]) or ()))}
    if counted and all(size == len(spaced[row]) for row, size in counted.items()):
        return spaced
    if differing and not counted and roles["selected"] and is_numeric(selected) and found.tokenizer != "characters":
        text = (
            f"The positions in {quoted(roles['selected'])} were counted in words that are also cut at "
            f"{found.tokenizer}, which matters in {count(len(differing), 'text')}. If yours were cut at spaces, list "
            'them in a column "tokens".'
        )
        notes.append(Note(text, code="positions-in-tokens", severity="warning"))
    return tokens


def read_pieces(source: Source, title: str, chosen: Tokenizer | None, notes: list[Note]) -> Pieces:
    tokenizer = chosen or _tokenizer(source, title)
    if not (given := token_column(source)):
        return Pieces(tokenizer, *read_texts(source, title, tokenizer, None))
    listed = [list(map(as_text, as_list(cell) or [])) for cell in source.columns[given]]
    try:
        texts, words = read_texts(source, title, tokenizer, given)
        if not any(map(subwords.cuts_words, listed)) and not (title == given and any(map(subwords.is_marked, listed))):
            return Pieces(tokenizer, texts, words, words)
    except InputError as problem:
        if problem.code != "token-mismatch":
            raise
    # The texts alone: how many subwords they have says nothing of how to cut them into words.
    alone = dataclasses.replace(source)
    alone.columns = {title: list(map(subwords.spell, listed)) if title == given else source.columns[title]}
    tokenizer = chosen or _tokenizer(alone, title)
    texts, words = read_texts(alone, title, tokenizer, None)

    def locate(row: int) -> subwords.Located:
        if found := listed[row] and subwords.locate(listed[row], texts[row]):
            return found
        return subwords.Located(offsets(listed[row] or words[row], texts[row]), True)

    advice = f"Give in {quoted(given)} the words of this text alone, or its tokens as the tokenizer lists them."
    located = each_row(source, locate, advice)
    merged = "The subword tokens were merged into words. A word takes the score of its strongest token."
    notes.append(Note(merged, code="subwords-merged"))
    if short := sum(not one.is_whole for one in located):
        text = f"The tokens end early in {count(short, 'text')}, as when a model cuts long texts. Later words score 0."
        notes.append(Note(text, code="tokens-truncated"))
    listed = [own or whole for own, whole in zip(listed, words, strict=True)]
    return Pieces(tokenizer, texts, words, listed, [one.spans for one in located])
