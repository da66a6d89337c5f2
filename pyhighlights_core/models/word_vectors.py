"""Word vectors from a GloVe or word2vec text file."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from pyhighlights_core.errors import InputError
from pyhighlights_core.models.vocabulary import normalize_token
from pyhighlights_core.wording import count, quoted

_DECIMAL = re.compile(r"-?\d+\.\d+(e-?\d+)?")
_FORM = "Each line must hold a word and then its numbers, as in GloVe's and word2vec's text files."


def read_vectors(path: Path, words: Iterable[str], most_common: int) -> dict[str, np.ndarray]:
    """By folded word: the vectors of `words`, and of the file's first `most_common`, which new texts will need."""
    wanted = set(map(normalize_token, words))
    vectors: dict[str, np.ndarray] = {}
    for number, word, numbers in _entries(path):
        key = normalize_token(word)
        # Such files list common words first, so of "the", "The" and "THE" the usual one is kept.
        if key not in vectors and (key in wanted or len(vectors) < most_common):
            vectors[key] = _vector(numbers, f"Line {number:,} of {path.name}")
    if wanted.isdisjoint(vectors):
        raise InputError(
            f"{path.name} has a vector for no word of this corpus. Is it for another language?",
            code="no-matching-vectors",
        )
    return vectors


def check_vectors(path: Path) -> None:
    """A quick look at the first line, before a run is queued."""
    for number, _, numbers in _entries(path):
        _vector(numbers, f"Line {number:,} of {path.name}")
        return
    raise InputError(f"{path.name} is empty. {_FORM}", code="empty-file")


def _entries(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    size = 0
    with path.open("rb") as file:
        if b"\0" in (start := file.read(4096)) or start.startswith(b"\x1f\x8b"):
            raise InputError(
                f"{path.name} is packed, binary or UTF-16. Unpack it, or save it as UTF-8 text. {_FORM}",
                code="unsupported-format",
            )
    # word2vec cuts long words in the middle of a character.
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            cells = line.split()
            if not size and len(cells) == 2 and all(cell.isdecimal() for cell in cells):
                size = int(cells[1])
            elif cells:
                size = size or max(1, len(cells) - 1)
                if len(cells) < size or (len(cells) > size + 1 and _DECIMAL.fullmatch(cells[-size - 1])):
                    has = count(len(cells) - 1, "number")
                    raise InputError(
                        f"Line {number:,} of {path.name} has {has} where {size} are due. {_FORM}", code="malformed-file"
                    )
                # A few of GloVe's words hold spaces, or are one.
                yield number, " ".join(cells[:-size]), cells[-size:]


def _vector(numbers: list[str], where: str) -> np.ndarray:
    try:
        vector = np.array(numbers, dtype=np.float32)
    except ValueError as error:
        raise InputError(f"{where} ends in {quoted(' '.join(numbers), 30)}. {_FORM}", code="malformed-file") from error
    if not np.isfinite(vector).all():
        raise InputError(f"{where} holds a number that is not finite.", code="malformed-file")
    return vector
