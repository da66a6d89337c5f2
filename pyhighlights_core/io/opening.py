"""From paths or a dataset id to a `Source`."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from pyhighlights_core.corpus.corpus import COLUMNS, UNLABELLED, Corpus, make_frame
from pyhighlights_core.corpus.provenance import SourceTable
from pyhighlights_core.corpus.votes import with_majority
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import layout, limits, names
from pyhighlights_core.io.corpus_folder import CorpusRecord
from pyhighlights_core.io.formats.arrow import read_dataset
from pyhighlights_core.io.formats.decoding import decode
from pyhighlights_core.io.formats.detection import read_tables
from pyhighlights_core.io.formats.doccano import are_annotator_files, as_annotators
from pyhighlights_core.io.formats.hatexplain import read_hatexplain
from pyhighlights_core.io.formats.label_names import LabelNames, read_label_names
from pyhighlights_core.io.layout import ClassFile, Member
from pyhighlights_core.io.line_layouts import read_like_largest, read_line_layout
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.parts import gather
from pyhighlights_core.io.saved_dataset import data_files, name_saved_classes
from pyhighlights_core.io.source import Source, pause_gc
from pyhighlights_core.io.table import Table
from pyhighlights_core.io.tidy_columns import as_in_corpus
from pyhighlights_core.notes import Note
from pyhighlights_core.storage import refuse_unfinished
from pyhighlights_core.wording import count, listing, quoted

SourcePaths = str | Path | Sequence[str | Path]

HUB_HINT = "A Hugging Face dataset is named as hf:owner/name."
_MOST_LISTED_FILES = 100
_UNLABELLED_FOLDERS = {"unsup", "unlabelled", "unlabeled"}


def dataset_id(source: SourcePaths) -> str | None:
    return source.removeprefix("hf:") if isinstance(source, str) and source.startswith("hf:") else None


@pause_gc()
def open_source(source: SourcePaths, options: ReadOptions) -> Source:
    """Read the cells of `source`. The columns and the tokenizer in `options` do not shape them."""
    if dataset := dataset_id(source):
        tables, notes = read_dataset(dataset, options.split_map)
        return Source(Path(dataset).name, tables, {"dataset": dataset}, notes)
    paths = [_resolve_path(path) for path in ([source] if isinstance(source, str | Path) else source)]
    if not paths:
        raise InputError("Name at least one file.", code="missing-file")
    with tempfile.TemporaryDirectory(prefix="highlights-") as scratch:
        return _open_paths(paths, Path(scratch), options)


@contextmanager
def reopened(table: SourceTable) -> Iterator[Source]:
    """The source again, from the files that `table` keeps. Its tables' paths exist until the block ends."""
    if not table.files:
        raise InputError("This corpus was stored without the file that it came from.", code="no-source-table")
    with tempfile.TemporaryDirectory(prefix="highlights-") as scratch:
        folder, unpacked = Path(scratch, "source"), Path(scratch, "unpacked")
        unpacked.mkdir()
        for name, content in table.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.read_bytes())
        with pause_gc():
            paths = [folder] if table.is_folder else sorted(folder.iterdir())
            source = _open_paths(paths, unpacked, ReadOptions.model_validate(table.options))
        yield source


def _resolve_path(given: str | Path) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111  (links keep their own name)
    if not str(given).strip() or not os.path.exists(path):  # noqa: PTH110  (false, not an error, for a name too long)
        raise InputError(
            f"There is no file or folder {quoted(given, 200)}. Check the spelling. {HUB_HINT}", code="missing-file"
        )
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{given} is a pipe or a device. Save its content as a file and name that.", code="not-a-file")
    refuse_unfinished(path)
    return path


def _open_paths(paths: list[Path], scratch: Path, options: ReadOptions) -> Source:
    name = layout.printable(listing((path.name for path in paths), 3))
    given = [] if len(paths) == 1 and paths[0].is_dir() else _given_files(paths)
    members = (
        [inner for file in given for inner in layout.unpack_member(file, scratch)]
        if given
        else layout.members_of(paths[0])
    )
    source = Source(name, [], {}, folder=_naming_folder(paths))
    naming = _label_names(members, options)
    if used := layout.hatexplain_files(members):
        source.whole = with_majority(read_hatexplain(*(file.path for file in used)))
    elif (lines := read_line_layout(members, scratch, options))[0]:
        source.tables, used = lines
        limits.ROWS.check(len(source), source.name)
    elif placed := layout.class_files(members, options.split_map):
        used = list(placed)
        source.tables = _class_tables(placed, name, options, source.notes)
    else:
        data, about = data_files([file for file in members if file not in naming])
        used = _read_tables(source, data, given == members, scratch, options) + about
        name_saved_classes(source.tables, about)
    if naming := {file: found for file, found in naming.items() if file not in used and not source.whole}:
        source.label_names, used = list(naming.values()), [*used, *naming]
    source.notes += layout.unread_note(members, used)
    source.files, source.is_folder = {str(file.name): file.path.read_bytes() for file in given or used}, not given
    source.origin = {"files": _digests(source.files, name)}
    if source.whole and not given and (receipt := layout.receipt_among(members)):
        source.files[str(receipt.name)] = receipt.path.read_bytes()
    return source


def _label_names(members: list[Member], options: ReadOptions) -> dict[Member, LabelNames]:
    found = {file: called for file in members if (called := read_label_names(file.path, file.name, options.encoding))}
    return found if any(file not in found and not layout.is_stray(file) for file in members) else {}


def _naming_folder(paths: list[Path]) -> str:
    folder, *others = {path.parent.name for path in paths}
    only_splits = all(names.parse_split(path.name.partition(".")[0]) for path in paths)
    return layout.printable(folder) if only_splits and not others and not folder.startswith(".") else ""


def _digests(files: Mapping[str, bytes], name: str) -> dict[str, str]:
    digests = {file: hashlib.sha256(data).hexdigest() for file, data in files.items()}
    if len(digests) <= _MOST_LISTED_FILES:
        return digests
    return {name: hashlib.sha256(json.dumps(digests).encode()).hexdigest()}


def _read_tables(
    source: Source, members: list[Member], all_meant: bool, scratch: Path, options: ReadOptions
) -> list[Member]:
    """Fills `source`, and returns the files used. A folder or an archive may hold strays; named files are all meant."""
    receipt = layout.receipt_among(members)
    record = _record(receipt)
    files = [file for file in members if file != receipt] if all_meant else []
    files = files or _table_files(members, source.name, scratch, options)
    alike = read_like_largest(files, options)

    def read(file: Member) -> list[Table]:
        return alike.get(file) or _tables(file, scratch, options)

    # A step may have emptied a split of ours.
    filled = [file for file in files if not record or file.path.stat().st_size] or files
    others = [] if all_meant else layout.other_tables(members, files)
    source.tables, beside = _gather(filled, others, read, options)
    if are_annotator_files(source.tables):
        source.tables = as_annotators(source.tables)
    limits.ROWS.check(len(source), source.name)
    record = record or source.tables[0].record
    if record and options == ReadOptions():
        source.whole = _restore_corpus(source, record)
        if not source.whole:
            source.notes.append(
                Note(
                    "The rows no longer match their receipt, so they were read as a new corpus.",
                    code="receipt-mismatch",
                )
            )
    if len(source.tables) == len(members) == 1:
        source.tables[0].split = None
    return sorted(files + beside)


def _table_files(members: list[Member], name: str, scratch: Path, options: ReadOptions) -> list[Member]:
    """Several tables that name no split are all meant if each is one annotator's."""
    try:
        return layout.table_files(members, name, options.split_map)
    except InputError as error:
        files = layout.other_tables(members, []) if error.code == "ambiguous-table" else []
        with suppress(InputError):
            if are_annotator_files([table for file in files for table in _tables(file, scratch, options)]):
                return files
        raise


def _given_files(paths: list[Path]) -> list[Member]:
    """In a fixed order, so that the order of the arguments leaves the fingerprint alone."""
    if len(set(paths)) < len(paths):
        raise InputError("The same file is named twice. Name each file once.", code="duplicate-file")
    # train/data.csv and test/data.csv are told apart by their folders.
    clash = len({path.name for path in paths}) < len(paths)
    files = []
    for path in paths:
        name = PurePosixPath(layout.printable(f"{path.parent.name}/{path.name}" if clash else path.name))
        inner = [Member(name / file.name, file.path) for file in layout.members_of(path)] if path.is_dir() else None
        files += [Member(name, path)] if inner is None else inner
    return sorted(files)


def _gather(
    files: list[Member], others: list[Member], read: Callable[[Member], list[Table]], options: ReadOptions
) -> tuple[list[Table], list[Member]]:
    """The tables, and the `others` that are used or may be a split. Both are kept, so that they are found again."""
    meant = {str(file.name): read(file) for file in files}
    if len(files) == 1 and not others:
        return meant.popitem()[1], []
    tables = gather(meant, {str(file.name): partial(read, file) for file in others}, options.split_map)
    called = {name for table in tables for name in (table.part, table.file, *table.left_out)}
    paths = {table.path for table in tables}
    return tables, [file for file in others if str(file.name) in called or file.path in paths]


def _tables(file: Member, scratch: Path, options: ReadOptions) -> list[Table]:
    def read(each: Member) -> list[Table]:
        tables = read_tables(each.path, str(each.name), options)
        for table in tables:
            table.split, table.path, table.file = table.split or each.split, file.path, str(each.name)
        return tables

    members = layout.unpack_member(file, scratch)
    inner = layout.table_files(members, str(file.name), options.split_map)
    tables, beside = _gather(inner, layout.other_tables(members, inner), read, options)
    tables[0].notes += layout.unread_note(members, inner + beside)
    return tables


def _class_tables(files: dict[Member, ClassFile], name: str, options: ReadOptions, notes: list[Note]) -> list[Table]:
    limits.UNPACKED_SIZE.check(sum(file.path.stat().st_size for file in files) / limits.MEGABYTE, name)
    by_split: dict[tuple[str | None, str], dict[str, list[str]]] = {}
    guessed = []
    for file, (split, label, part) in files.items():
        limits.CHARACTERS.check(file.path.stat().st_size / 4, str(file.name))
        text, guess = decode(file.path.read_bytes(), str(file.name), options.encoding)
        guessed += guess
        columns = by_split.setdefault((split, part), {"text": [], "label": [], "file": []})
        columns["text"].append(text)
        columns["label"].append("" if label.lower() in _UNLABELLED_FOLDERS else label)
        columns["file"].append(str(file.name))
    notes += [
        Note("Each file was read as one text, with its folder as its class.", code="folder-per-class"),
        *guessed[:3],
    ]
    if inner := sorted({file.name.parent for file, at in files.items() if file.name.parent.name != at.label}):
        notes.append(
            Note(
                f"The outer folder is the class, also for {count(len(inner), 'inner folder')}: {listing(inner)}.",
                code="nested-class-folders",
            )
        )
    return [
        Table(name, dict(columns), range(len(columns["text"])), "file", split, part=part)
        for (split, part), columns in by_split.items()
    ]


def _record(receipt: Member | None) -> CorpusRecord | None:
    with suppress(InputError):
        return CorpusRecord.read(receipt.path) if receipt else None
    return None


_Columns = Mapping[str, list[Any]]


def _restore_corpus(source: Source, record: CorpusRecord) -> Corpus | None:
    """The corpus of `record`, or None if the files were changed since."""
    ids: dict[str | None, int] = {None: UNLABELLED, **{name: label for label, name in enumerate(record.classes)}}
    try:
        parts = _parts(source)
        frames = {}
        for split in record.rows:
            columns = parts.get(split) or {title: [] for title in source.columns if title != "split"}
            columns = as_in_corpus(columns, record.parts)
            other = {title: cells for title, cells in columns.items() if title not in COLUMNS}
            labels = [ids[name] for name in columns["label"]]
            frames[split] = make_frame(columns["text"], columns["tokens"], labels, columns["highlights"], other)
        corpus = record.corpus(frames)
        return corpus if corpus.fingerprint == record.fingerprint and set(parts) <= set(frames) else None
    except (KeyError, TypeError, ValueError):
        return None


def _parts(source: Source) -> dict[str, _Columns]:
    if all(table.split for table in source.tables) and not source.tables[0].record:
        return {str(table.split): table.columns for table in source.tables}
    columns = dict(source.columns)
    splits = columns.pop("split")
    rows = {split: [row for row, name in enumerate(splits) if name == split] for split in set(splits)}
    return {split: {title: [cells[row] for row in rows[split]] for title, cells in columns.items()} for split in rows}
