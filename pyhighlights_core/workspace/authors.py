"""Whose a verdict or an edit is."""

import re
import unicodedata
from functools import lru_cache

_ADDRESS = re.compile(r"\(([^\s()]+@[^\s()]+)\)$")


def normalize_name(name: str) -> str:
    return " ".join(name.split())


@lru_cache(maxsize=1024)
def reviewer_id(name: str) -> str:
    """Equal for all of one reviewer's names: the address of "Name (address)", else the name, in any letter case."""
    folded = unicodedata.normalize("NFKC", normalize_name(name)).casefold()
    return address[1] if (address := _ADDRESS.search(folded)) else folded
