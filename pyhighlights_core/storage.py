"""Files that appear whole or not at all, and JSON that carries a format version."""

import json
import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from platformdirs import user_data_path

from pyhighlights_core.errors import DamagedFile, InputError

FORMAT = 2
_SECONDS_FOR_A_BUSY_FILE = 5 if sys.platform == "win32" else 0
# Also as earlier releases named them, which took no lock.
_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.(partial|lock)|\.\w{8}\.partial|\.(deleting|importing)-\w{8}")
_SECONDS_UNTIL_ABANDONED = 24 * 3600
_UNFINISHED = ".unfinished-write"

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
def _scratch_path(folder: Path) -> Iterator[Path]:
    """Its lock tells `sweep` that the writer is alive: the system lets go of it when a process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    sweep(folder)
    scratch = folder / f".{uuid.uuid4().hex}.partial"
    lock = FileLock(lock_file := scratch.with_suffix(".lock"))
    try:
        lock.acquire(timeout=0)
    except (OSError, NotImplementedError):  # Without locks, its age will tell.
        _discard(lock_file)
    try:
        yield scratch
    finally:
        _discard(scratch)
        lock.release()
        _discard(lock_file)


def _discard(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def sweep(folder: Path, deep: bool = False) -> None:
    """Deletes the scratch files of killed writers, with `deep` also in the folders below."""
    for parent, folders, files in os.walk(folder):
        for name in filter(_SCRATCH.fullmatch, [*folders, *files]):
            path = Path(parent, name)
            with suppress(OSError, NotImplementedError):
                if (lock_file := path.with_suffix(".lock")).exists():
                    with FileLock(lock_file, timeout=0):
                        _discard(path.with_suffix(".partial"))
                    _discard(lock_file)
                elif time.time() - path.stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                    _discard(path)
        folders[:] = [name for name in folders if deep and not name.startswith(".")]


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden one, which goes when the block ends, or with a later `sweep` if the process is killed."""
    with _scratch_path(parent) as scratch:
        scratch.mkdir()
        yield scratch


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` once the block has written it."""
    with _scratch_path(path.parent) as scratch:
        yield scratch
        retry_while_locked(lambda: scratch.replace(path))


@contextmanager
def replacing_together(folder: Path, obsolete: Iterable[str] = ()) -> Iterator[Path]:
    """A scratch folder whose files go into `folder` once the block has written them all. Other files there stay.

    All old files, `obsolete` ones too, leave before a new one comes, so the two sets are never mixed. An error on the
    way puts them back, and a kill leaves the folder `is_unfinished` until it is written again.
    """
    if not folder.exists():
        with replacing(folder) as new:
            new.mkdir()
            yield new
        return
    with scratch_folder(folder) as scratch:
        (new := scratch / "new").mkdir()
        yield new
        names = sorted(str(path.relative_to(new)) for path in new.rglob("*") if path.is_file())
        old = [folder / name for name in dict.fromkeys([*names, *obsolete]) if (folder / name).is_file()]
        moves = [(path, scratch / str(number)) for number, path in enumerate(old)]
        moves += [(new / name, folder / name) for name in names]
        was_unfinished, begun = is_unfinished(folder), []
        try:
            (folder / _UNFINISHED).touch()
            for origin, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                begun.append((origin, target))
                retry_while_locked(partial(origin.replace, target))
        except BaseException:
            for origin, target in reversed(begun):
                if not origin.exists():
                    retry_while_locked(partial(target.replace, origin))
            if not was_unfinished:
                _discard(folder / _UNFINISHED)
            raise
        _discard(folder / _UNFINISHED)


def is_unfinished(folder: Path) -> bool:
    return (folder / _UNFINISHED).exists()


def refuse_unfinished(folder: Path) -> None:
    if folder.is_dir() and is_unfinished(folder):
        raise InputError(
            f"Writing {folder} was cut short, so some of its files are missing. Run the command that wrote it again.",
            code="unfinished-write",
        )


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
