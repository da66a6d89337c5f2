"""Files that appear whole or not at all, and JSON that carries a format version."""

import json
import os
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_data_path

from pyhighlights_core.errors import DamagedFile, InputError

FORMAT = 2
_SECONDS_FOR_A_BUSY_FILE = 5 if sys.platform == "win32" else 0

Result = TypeVar("Result")


def default_home() -> Path:
    """`HIGHLIGHTS_HOME`, else the user's data folder."""
    chosen = os.environ.get("HIGHLIGHTS_HOME") or user_data_path("highlights-workbench", appauthor=False)
    return Path(chosen).expanduser()


def retry_while_locked(use_file: Callable[[], Result]) -> Result:
    """Windows refuses to move a file that a page or a virus scanner is reading, and to open one that is being moved."""
    deadline = time.monotonic() + _SECONDS_FOR_A_BUSY_FILE
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return use_file()
        time.sleep(0.01)
    return use_file()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` once the block has written it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        retry_while_locked(lambda: scratch.replace(path))
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, document: Mapping[str, Any]) -> None:
    with replacing(path) as scratch:
        text = json.dumps({"format": FORMAT, **document}, ensure_ascii=False, allow_nan=False, indent=1)
        scratch.write_text(text + "\n", encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """A document that `write_json` wrote, without its format version."""
    try:
        document = json.loads(retry_while_locked(path.read_bytes))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", code="unreadable-file") from error
    except (ValueError, RecursionError) as error:
        raise DamagedFile(f"{path} is damaged: it is not valid JSON.", code="damaged-file") from error
    version = document.pop("format", None) if isinstance(document, dict) else None
    if not isinstance(version, int):
        raise InputError(
            f"{path} was not written by Highlights Workbench: it has no format version.", code="foreign-file"
        )
    check_format(version, path)
    return dict(document)


def check_format(version: int, source: object) -> None:
    if version > FORMAT:
        raise InputError(
            f"{source} comes from a newer Highlights Workbench (format {version}). Upgrade to open it.",
            code="newer-format",
        )
