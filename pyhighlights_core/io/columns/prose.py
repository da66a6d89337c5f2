"""Columns of prose beside the text, which no check reads as text."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from pyhighlights_core.io import names
from pyhighlights_core.io.columns.kinds import instead_of_labels, kind_of_codes, length_in_words
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import listing, quoted

_PROSE_HEADS = {*names.USUAL["text"], "title", "headline", "subject", "summary", "abstract", "description", "context"}
_PROSE_HEADS |= {"premise", "hypothesis", "question", "answer", "query", "prompt", "response", "reply", "claim"}
_NAME_HEADS = {"name", "author", "user", "address", "location", "place", "city", "agent", "keywords", "tags"}
# An object, or a parse tree.
_STRUCTURE = re.compile(r"\{|\( |\([A-Z]+ ?\(")
_LEAST_WORDS, _LONGEST_NAME, _MOST_CATEGORIES, _SEEN = 2.5, 6, 20, 500


def unread_prose_notes(source: Source, read: Sequence[str], others: Iterable[str]) -> list[Note]:
    texts = [" ".join(map(as_text, row)) for row in zip(*(source.sample[title] for title in read), strict=True)]
    prose = [title for title in others if _is_prose(title, list(map(as_text, source.sample[title])), texts)]
    if not prose:
        return []
    return [
        Note(
            f"Only {listing(map(quoted, read))} {'were' if read[1:] else 'was'} read as the text. There is prose in "
            f"{listing(map(quoted, prose), 10)} too, so rows that differ only there count as copies or conflicts, and "
            "Repair may remove them.",
            Hint("If it is part of the text, name each column.", "text"),
            Hint("If it is the second text of a pair, say so.", "pair"),
            code="prose-not-read",
            severity="warning",
        )
    ]


def _is_prose(title: str, cells: list[str], texts: list[str]) -> bool:
    # Words from the text itself are a highlight or a copy, and add nothing to it.
    rows = zip(map(_sentences, cells), texts, strict=True)
    own = [" ".join(pieces)[:_SEEN] for pieces, text in rows if not all(piece in text for piece in pieces)]
    own = [cell for cell in own if as_list(cell) is None and not _STRUCTURE.match(cell)]
    head = "".join([word for word in names.words(title) if len(word) > 1][-1:])
    is_called_prose = head in _PROSE_HEADS
    # Remarks on a few rows are about those rows.
    if len(set(own)) < 2 or len(own) < len(cells) / (10 if is_called_prose else 2):
        return False
    if head in _NAME_HEADS or kind_of_codes(own) or instead_of_labels(title, own):
        return False
    words = fmean(length_in_words(re.sub(r"\d+", "", cell)) for cell in own)
    is_varied = len(set(own)) > min(_MOST_CATEGORIES, len(own) / 3)
    if is_called_prose:
        return words > (1.5 if is_varied else _LONGEST_NAME)
    are_names = words < _LONGEST_NAME and fmean(map(_is_capitalised, own)) > 0.8
    return is_varied and words >= _LEAST_WORDS and not are_names


def _sentences(cell: str) -> list[str]:
    """A list of them, such as a claim's evidence, is prose too."""
    listed = as_list(cell) or []
    is_prose = all(isinstance(item, str) for item in listed) and any(len(item.split()) > 3 for item in listed)
    return [item.strip() for item in (listed if is_prose else [cell])]


def _is_capitalised(cell: str) -> bool:
    """As "Bank of New York" is, and a sentence is not."""
    initials = [word[0] for word in cell.split() if len(word) > 3 and word[0].isalpha()]
    return all(map(str.isupper, initials))
