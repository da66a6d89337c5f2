"""The file readers advise as if each table were a corpus, and name flags that only a corpus has."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.preview import without_flags

_ON_CONTENT = re.compile(r"Give one \w+ per text, with its label\.")
_ON_FLAGS = re.compile(r",? or name (its|another) \w+ \(--\w+\)| If letters look wrong, .*\(--encoding\)\.")


def unflagged(sentence: str) -> str:
    return without_flags(_ON_FLAGS.sub("", sentence))


@contextmanager
def expecting(content: str) -> Iterator[None]:
    """Around the reading of another kind of table. The sentence `content` says what it should hold."""
    try:
        yield
    except InputError as error:
        raise InputError(_ON_CONTENT.sub(content, unflagged(str(error)))) from error
