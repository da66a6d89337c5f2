"""How to cut a file's texts into tokens, where its user does not say."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import regex

from pyhighlights_core.corpus.provenance import columns_for, text_columns
from pyhighlights_core.corpus.text import EMOJI, UNSPACED, Tokenizer, tokenize
from pyhighlights_core.io.columns.highlights import parse_mask
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import quoted

_UNSPACED = regex.compile(UNSPACED)
_EMOJI_RUN = regex.compile(EMOJI * 2)
_SHARE_WITH_RUNS = 0.05


def guess_tokenizer(source: Source, roles: Mapping[str, str], notes: list[Note]) -> Tokenizer:
    """The one that the file's own tokens or 0/1 lists follow, else one that suits the script."""
    titles = text_columns(roles)
    tokens = [] if titles[1:] else source.filled(source.find("tokens") or "", titles)[:100]
    masks = [
        pair
        for number, title in columns_for(roles, "highlights").items()
        for pair in source.filled(title, titles[number - 1] if number else titles)[:100]
    ]
    given = [(text, len(listed)) for cell, text in tokens if (listed := as_list(cell))]
    counted = given or [(text, len(listed)) for cell, text in masks if (listed := parse_mask(as_list(cell)))]
    for tokenizer in get_args(Tokenizer) if counted else ():
        if all(len(tokenize(text, tokenizer)) == length for text, length in counted):
            if tokenizer != "whitespace":
                text = f"The file's lists follow the tokens {quoted(tokenizer)}, so those are used."
                notes.append(Note(text, code="tokenizer-guessed"))
            return tokenizer
    letters = "".join(as_text(cell)[:200] for title in titles for cell in source.sample[title])
    unspaced = len(_UNSPACED.findall(letters))
    hint = Hint("You can choose another tokenizer.", "tokens")
    if not given and 2 * unspaced > sum(map(str.isalpha, letters)) and 4 * letters.count(" ") <= unspaced:
        text = "The texts are written without spaces, so each character counts as a word."
        notes.append(Note(text, hint, code="tokenizer-guessed"))
        return "characters"
    has_lists = given or any(parse_mask(cell) for cell, _ in masks)
    if not has_lists and any(_has_emoji_runs(source.sample[title]) for title in titles):
        text = "The texts have runs of emoji, so each emoji counts as a word."
        notes.append(Note(text, hint, code="tokenizer-guessed"))
        return "emoji"
    return "whitespace"


def _has_emoji_runs(cells: Sequence[Any]) -> bool:
    texts = (cell for cell in cells if isinstance(cell, str) and not cell.isascii())
    return sum(bool(_EMOJI_RUN.search(text)) for text in texts) >= _SHARE_WITH_RUNS * len(cells)
