"""A text of several parts, back in the cells that it was joined from."""

from collections.abc import Callable, Sequence

from pyhighlights_core.corpus.parts import split_parts
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import listing, quoted


def cells_of_text(text: str, parts: Sequence[str], row_name: Callable[[], str]) -> list[str]:
    """One for each of `parts`. Where the breaks are lost, any guess could put words into the wrong cell."""
    if len(cells := split_parts(text)) == len(parts):
        return cells
    if not text.strip():
        return [""] * len(parts)
    raise InputError(
        f"{row_name()}: the text {quoted(text)} cannot be parted into {listing(map(quoted, parts))}. "
        "Give each of them on its own. Nothing was changed.",
        code="text-not-parted",
    )
