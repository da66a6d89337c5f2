"""From paths or a dataset id to a `Source`."""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pyhighlights_core.corpus import limits
from pyhighlights_core.corpus.annotators import with_majority
from pyhighlights_core.corpus.folder import RECEIPT_FILE, CorpusRecord
from pyhighlights_core.corpus.loaders import read_hatexplain
from pyhighlights_core.corpus.reading import layout, names
from pyhighlights_core.corpus.reading.arrow_files import read_dataset
from pyhighlights_core.corpus.reading.collector import collector_paused
from pyhighlights_core.corpus.reading.decoding import decode
from pyhighlights_core.corpus.reading.formats import TABLE_SUFFIXES, read_tables
from pyhighlights_core.corpus.reading.layout import Member
from pyhighlights_core.corpus.reading.options import ReadOptions
from pyhighlights_core.corpus.reading.prepared import restored
from pyhighlights_core.corpus.reading.source import Source, sha256
from pyhighlights_core.corpus.reading.table import Table
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import listing, quoted

SourcePaths = str | Path | Sequence[str | Path]

_MOST_LISTED_FILES = 100
_UNLABELLED_FOLDERS = {"unsup", "unlabelled", "unlabeled"}


def dataset_id(source: SourcePaths) -> str | None:
    """The Hugging Face id in `hf:ID`, or in a bare `owner/name` that cannot be a mistyped path."""
    if not isinstance(source, str):
        return None
    if source.startswith("hf:"):
        return source.removeprefix("hf:")
    path = Path(source)
    is_file_name = path.suffix.lower() in TABLE_SUFFIXES | layout.PACKED_SUFFIXES | {".txt"}
    return (
        source if re.fullmatch(r"\w[\w.-]*/[\w.-]+", source) and not path.parent.exists() and not is_file_name else None
    )


@collector_paused()
def open_source(source: SourcePaths, options: ReadOptions) -> Source:
    """Read the cells of `source`. Of `options`, only the sheet, header, separator and encoding shape them."""
    if dataset := dataset_id(source):
        tables, notes = read_dataset(dataset)
        return Source(Path(dataset).name, tables, {"dataset": dataset}, notes)
    paths = [_existing(path) for path in ([source] if isinstance(source, str | Path) else source)]
    if not paths:
        raise InputError("Name at least one file.")
    with tempfile.TemporaryDirectory(prefix="highlights-") as scratch:
        return _open_paths(paths, Path(scratch), options)


def _existing(given: str | Path) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111  (links keep their own name)
    if not str(given).strip() or not os.path.exists(path):  # noqa: PTH110  (false, not an error, for a name too long)
        raise InputError(f"There is no file or folder {quoted(given, 200)}. Check the spelling and the folder.")
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{given} is a pipe or a device. Save its content as a file and name that.")
    return path


def _open_paths(paths: list[Path], scratch: Path, options: ReadOptions) -> Source:
    name = layout.printable(listing((path.name for path in paths), 3))
    given = [] if len(paths) == 1 and paths[0].is_dir() else _given_files(paths)
    members = (
        [inner for file in given for inner in layout.unpacked(file, scratch)] if given else layout.members_of(paths[0])
    )
    source = Source(name, [], {})
    if used := layout.hatexplain_files(members):
        source.whole = with_majority(read_hatexplain(*(file.path for file in used)))
    elif used := layout.class_files(members):
        source.tables = _class_tables(used, name, options, source.notes)
    else:
        receipt = layout.receipt_among(members)
        # Files named one by one are all meant; a folder or an archive may hold strays.
        used = (
            [file for file in members if file != receipt]
            if given == members != [receipt]
            else layout.table_files(members, name)
        )
        _read_tables(source, used, _record(receipt), scratch, options)
    tables = {file.name for file in members if file.name.suffix.lower() in TABLE_SUFFIXES}
    if unread := sorted(tables - {file.name for file in used} - {PurePosixPath(RECEIPT_FILE)}):
        source.notes.append(f"Not read: {listing(unread)}.")
    source.origin = {"files": _digests(given or used, name)}
    return source


def _digests(files: list[Member], name: str) -> dict[str, str]:
    digests = {str(file.name): sha256(file.path) for file in files}
    if len(digests) <= _MOST_LISTED_FILES:
        return digests
    return {name: hashlib.sha256(json.dumps(digests).encode()).hexdigest()}


def _read_tables(
    source: Source, files: list[Member], record: CorpusRecord | None, scratch: Path, options: ReadOptions
) -> None:
    # A step may have emptied a split of ours.
    filled = [file for file in files if not record or file.path.stat().st_size] or files
    source.tables = [table for file in filled for table in _tables(file, scratch, options)]
    limits.ROWS.check(len(source), source.name)
    record = record or source.tables[0].record
    if record and options == ReadOptions():
        source.whole = restored(source, record)
        if not source.whole:
            source.notes.append("The rows no longer match their receipt, so they were read as a new corpus.")
    if len(source.tables) == 1:
        source.tables[0].split = None


def _given_files(paths: list[Path]) -> list[Member]:
    """In a fixed order, so that the order of the arguments leaves the fingerprint alone."""
    if len(set(paths)) < len(paths):
        raise InputError("The same file is named twice. Name each file once.")
    # train/data.csv and test/data.csv are told apart by their folders.
    clash = len({path.name for path in paths}) < len(paths)
    files = []
    for path in paths:
        name = PurePosixPath(layout.printable(f"{path.parent.name}/{path.name}" if clash else path.name))
        inner = [Member(name / file.name, file.path) for file in layout.members_of(path)] if path.is_dir() else None
        files += [Member(name, path)] if inner is None else inner
    return sorted(files)


def _tables(file: Member, scratch: Path, options: ReadOptions) -> list[Table]:
    inner = layout.table_files(layout.unpacked(file, scratch), str(file.name))
    tables = []
    for each in inner:
        for table in read_tables(each.path, str(each.name), options):
            table.split = table.split or each.split
            tables.append(table)
    return tables


def _class_tables(files: list[Member], name: str, options: ReadOptions, notes: list[str]) -> list[Table]:
    limits.UNPACKED_SIZE.check(sum(file.path.stat().st_size for file in files) / limits.MEGABYTE, name)
    by_split: dict[str | None, dict[str, list[str]]] = {}
    guessed = []
    for file in files:
        limits.CHARACTERS.check(file.path.stat().st_size / 4, str(file.name))
        text, guess = decode(file.path.read_bytes(), str(file.name), options.encoding)
        guessed += guess
        split = next(filter(None, map(names.split_called, file.name.parent.parts)), None)
        columns = by_split.setdefault(split, {"text": [], "label": [], "file": []})
        columns["text"].append(text)
        columns["label"].append("" if file.name.parent.name.lower() in _UNLABELLED_FOLDERS else file.name.parent.name)
        columns["file"].append(str(file.name))
    notes += ["Each file was read as one text, with its folder as its class.", *guessed[:3]]
    return [
        Table(name, dict(columns), range(len(columns["text"])), "file", split) for split, columns in by_split.items()
    ]


def _record(receipt: Member | None) -> CorpusRecord | None:
    with suppress(InputError):
        return CorpusRecord.read(receipt.path) if receipt else None
    return None
