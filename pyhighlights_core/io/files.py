"""What the reader and the loaders both do with a file before they open it."""

import hashlib
import re
from pathlib import Path

from pyhighlights_core.errors import InputError

PICKLE_SUFFIXES = (".pkl", ".pickle")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def refuse_pickle(name: str, start: bytes = b"") -> None:
    """By its name, or by its first bytes."""
    if name.lower().endswith(PICKLE_SUFFIXES) or re.match(rb"\x80[\x02-\x05]", start):
        raise InputError(
            f"{name} is a pickle, which can run code when opened, so it is never read here. "
            "If you trust it, convert it:\n"
            "python -c \"import sys, pandas; pandas.read_pickle(sys.argv[1]).to_parquet('corpus.parquet')\" FILE",
            code="pickle-refused",
        )
