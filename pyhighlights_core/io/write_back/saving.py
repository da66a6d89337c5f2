"""Writing the user's files to disk: whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import pandas as pd

from pyhighlights_core.corpus.provenance import SourceTable
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.formats.arrow import ARROW_UNIT
from pyhighlights_core.io.formats.spreadsheet_cells import as_csv
from pyhighlights_core.io.layout import members_of
from pyhighlights_core.io.write_back.packing import content, zipped
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.storage import replacing, replacing_together
from pyhighlights_core.wording import quoted

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Names that a program would open alike.
_KINDS = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "delimited"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".gz", ".tgz"), "gzip"),
    **{suffix: suffix for suffix in (*_WORKBOOKS, ".parquet", ".zip", ".tar")},
}
_ELSEWHERE = Hint("Name another place.", "out")


class Saved(NamedTuple):
    out: Path
    changes: Path
    notes: list[Note]


def save_files(
    files: Mapping[str, bytes], changes: pd.DataFrame, source: SourceTable, out: Path, inputs: Sequence[Path]
) -> Saved:
    is_tidy = source.unit == ARROW_UNIT and not files.keys() <= source.files.keys()
    is_folder = len(files) > 1 or (source.is_folder and not is_tidy)
    whole: dict[str, bytes | Path] = {**_unread_files(source, inputs), **files} if is_folder else {**files}
    if is_folder and out.suffix.lower() == ".zip":
        whole, is_folder = {out.name: zipped({name: content(file) for name, file in whole.items()})}, False
    notes: list[Note] = []
    if not is_folder:
        out, notes = _file_path(out, next(iter(whole)), source)
    elif out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file, but this source comes back as a folder.", _ELSEWHERE, code="not-a-folder")
    full = out.resolve() if out.name in ("", "..") else out
    listed = full.with_name(f"{full.name if is_folder else full.stem}-changes.csv")
    targets = {out / name: file for name, file in whole.items()} if is_folder else {out: next(iter(whole.values()))}
    stale = _stale_files(out, whole, source) if is_folder and listed.exists() else []
    _refuse_inputs(
        [out, listed, *targets, *stale], [*inputs, *(f for f in source.files.values() if isinstance(f, Path))]
    )
    if not (inputs and was_just_read(source)):
        _refuse_originals(targets, source)
    with replacing(listed) as list_scratch:
        list_scratch.write_bytes(as_csv(changes))
        if is_folder:
            _write_folder(out, whole, stale)
        else:
            with replacing(out) as scratch:
                scratch.write_bytes(content(targets[out]))
    return Saved(out, listed, notes)


def was_just_read(source: SourceTable) -> bool:
    """From the user's files, and not from the workspace."""
    return any(isinstance(file, bytes) for file in source.files.values())


def _unread_files(source: SourceTable, inputs: Sequence[Path]) -> dict[str, Path]:
    folders = [path for path in inputs if source.is_folder and path.is_dir()][:1]
    return {str(f.name): f.path for folder in folders for f in members_of(folder) if str(f.name) not in source.files}


def _file_path(out: Path, name: str, source: SourceTable) -> tuple[Path, list[Note]]:
    """A file is never named as a format that it is not in."""
    if out.is_dir():
        return out / PurePosixPath(name).name, []
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is a pipe or a device.", _ELSEWHERE, code="not-a-file")
    asked, own = out.suffix.lower(), PurePosixPath(name).suffix.lower()
    if asked not in _KINDS or _KINDS[asked] == _KINDS.get(own, _KINDS[asked]):
        return out, []
    if {asked, own} <= set(_WORKBOOKS) or any(given.lower().endswith(asked) for given in source.files):
        out = out.with_suffix(own)
        return out, [Note(f"The file is {own}, so it is called {out.name}.", code="output-renamed")]
    raise InputError(
        f"The file comes back in its own format, {own}, so it cannot be called {quoted(out.name)}.",
        Hint(f"Give it a name that ends in {own}.", "out"),
        code="wrong-suffix",
    )


def _stale_files(out: Path, files: Mapping[str, object], source: SourceTable) -> list[Path]:
    """Those of an earlier output that this one lacks, such as a text that has since gone to another class."""
    known = {PurePosixPath(name).name for name in source.files}
    return [file.path for file in members_of(out) if str(file.name) not in files and file.name.name in known]


def _refuse_inputs(paths: Iterable[Path], inputs: Sequence[Path]) -> None:
    """By what a path leads to, so also through links."""
    folders = [path for path in inputs if path.is_dir()]
    protected = {
        _identity(path) for path in (*inputs, *(file.path for folder in folders for file in members_of(folder)))
    }
    protected.discard(None)
    seen: set[Path] = set()
    for path in paths:
        places = {real := Path(os.path.realpath(path)), *real.parents} - seen
        seen |= places
        if not protected.isdisjoint(map(_identity, places)):
            raise InputError(
                f"{path} is an input, or lies in the source's folder. Your own files are never changed.",
                _ELSEWHERE,
                code="would-overwrite",
            )


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        about = path.stat()
    except OSError:
        return None
    return about.st_dev, about.st_ino


def _refuse_originals(targets: Mapping[Path, bytes | Path], source: SourceTable) -> None:
    """A stored corpus does not know where its files lie, but it knows them by their name and content."""
    by_name: dict[str, list[bytes | Path]] = {}
    for name, file in source.files.items():
        by_name.setdefault(PurePosixPath(name).name, []).append(file)
    for path, new in targets.items():
        if path.is_file():
            present = path.read_bytes()
            if present != content(new) and present in map(content, by_name.get(path.resolve().name, ())):
                raise InputError(
                    f"{path} is, by its name and content, the file that this corpus was read from. "
                    "Your own files are never changed.",
                    _ELSEWHERE,
                    code="would-overwrite",
                )


def _write_folder(out: Path, files: Mapping[str, bytes | Path], stale: Sequence[Path]) -> None:
    with replacing_together(out.resolve(), [str(path.relative_to(out)) for path in stale]) as staged:
        for name, file in files.items():
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(file, Path):
                shutil.copyfile(file, staged / name)
            else:
                (staged / name).write_bytes(file)
