"""Which files of a folder or an archive hold the corpus, and which split or class each one stands for."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits, names
from pyhighlights_core.io.archives import is_archive, unpack
from pyhighlights_core.io.corpus_folder import RECEIPT_FILE
from pyhighlights_core.io.formats.detection import ARROW_SUFFIXES, TABLE_SUFFIXES
from pyhighlights_core.io.split_names import LEAVE_OUT, SplitMap, are_shards, is_held_out, mapped, resolve
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted

PACKED_SUFFIXES = {".gz", ".tgz", ".zip", ".tar"}
_PLAIN_SUFFIXES = {"", ".txt", ".text", ".eml"}
_STRAY = re.compile(r"(readme|licen[cs]e|notice|citation|changelog|dataset_infos?)\b|source\.|receipt\.json", re.I)
_HIDDEN = re.compile(r"\.|~\$|__MACOSX$|Thumbs\.db$|desktop\.ini$")


class Member(NamedTuple):
    name: PurePosixPath
    """Relative to the source, as messages and the receipt give it."""
    path: Path

    @property
    def split(self) -> str | None:
        folders = filter(None, map(names.parse_split, reversed(self.name.parent.parts)))
        return names.split_in(self.name.name) or next(folders, None)


def members_of(folder: Path) -> list[Member]:
    """The files under `folder`, less hidden ones, in an order that is the same on every machine."""
    found: list[Path] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not _HIDDEN.match(name)]
        found += [path for name in files if not _HIDDEN.match(name) and (path := Path(parent, name)).is_file()]
        limits.FILES.check(len(found), folder.name)
    return sorted(Member(PurePosixPath(printable(path.relative_to(folder).as_posix())), path) for path in found)


def printable(name: str) -> str:
    """A file name whose stray bytes no longer stop it from being stored."""
    return name.encode(errors="replace").decode()


def unpack_member(member: Member, scratch: Path) -> list[Member]:
    """The files in `member` if it is an archive, else `member` itself."""
    limits.FILE_SIZE.check(member.path.stat().st_size / limits.MEGABYTE, str(member.name))
    if not is_archive(member.path):
        return [member]
    folder = Path(tempfile.mkdtemp(dir=scratch))
    unpack(member.path, folder)
    # Archives inside archives multiply, so the limit is on the whole source.
    size = sum(file.path.stat().st_size for file in members_of(scratch))
    limits.UNPACKED_SIZE.check(size / limits.MEGABYTE, str(member.name))
    inner = members_of(folder)
    while inner and len({file.name.parts[0] for file in inner}) == 1 and len(inner[0].name.parts) > 1:
        inner = [Member(PurePosixPath(*file.name.parts[1:]), file.path) for file in inner]
    # train.zip says which split its files are, if they do not.
    prefix = member.name.parent / (member.split or "")
    return [file._replace(name=member.name.parent / file.name if file.split else prefix / file.name) for file in inner]


class ClassFile(NamedTuple):
    split: str | None
    label: str
    part: str = ""
    """The folder above its class that stands for a split. Without `split`, it is not known for which."""


def class_files(members: Sequence[Member], split_map: SplitMap = None) -> dict[Member, ClassFile]:
    """The texts of a corpus kept as a folder per class; none for any other layout."""
    if any(file.split and file.name.suffix.lower() in TABLE_SUFFIXES for file in members):
        return {}
    plain = _PLAIN_SUFFIXES | {".md"}
    texts = [
        file
        for file in members
        if file.name.parent.name and (file.name.suffix.lower() in plain or not file.name.suffix[1:].isalpha())
    ]
    paths = [file.name.parent.parts for file in texts if not _STRAY.match(file.name.name)]
    wrapper = tuple(os.path.commonprefix(paths))  # noqa: RUF071  (of tuples, so it compares whole folders)
    inside = ((file, file.name.parent.parts) for file in texts)
    folders = {file: parts[len(wrapper) :] for file, parts in inside if parts[: len(wrapper)] == wrapper != parts}
    outer = dict.fromkeys(parts[0] for parts in folders.values() if parts[1:])
    splits = resolve({folder: names.split_in(folder) for folder in outer}, split_map)
    named = {file: parts for file, parts in folders.items() if parts[1:] and splits[parts[0]]}
    classes = {parts[1] for parts in named.values()}
    # A folder of another name is a split too if it holds the same classes.
    inner = named | {file: parts for file, parts in folders.items() if parts[1:] and parts[1] in classes}
    if 2 * len(named) > len(folders) or (len(classes) > 1 and len(inner) == len(folders)):
        placed = {
            file: ClassFile(splits[parts[0]], parts[1], parts[0]) for file, parts in folders.items() if file in inner
        }
    else:
        placed = {
            file: ClassFile(names.parse_split(parts[-1]) if parts[1:] else None, parts[0])
            for file, parts in folders.items()
        }
    # "training" can be a class, but train/ and test/ with a file each hold tables.
    sizes = Counter(place.label for file, place in placed.items() if not _STRAY.match(file.name.name))
    as_splits = [size for label, size in sizes.items() if names.parse_split(label)]
    if len(sizes) <= max(1, len(as_splits)) or 1 in as_splits:
        return {}
    return {file: place for file, place in placed.items() if place.label in sizes and place.split != LEAVE_OUT}


def unread_note(members: Sequence[Member], used: Iterable[Member]) -> list[Note]:
    """Names every file that was left out, but for a README and its kin beside the data."""
    left = {file.name for file in members} - {file.name for file in used}
    unread = sorted(name for name in left if name.parent.name or not _STRAY.match(name.name))
    return [Note(f"Not read: {listing(unread)}.", code="files-not-read")] if unread else []


def other_tables(members: Sequence[Member], chosen: Sequence[Member]) -> list[Member]:
    """The files beside the `chosen` that could be a table. Loose texts may be thousands, so they need a reason."""
    suffixes = TABLE_SUFFIXES | PACKED_SUFFIXES | {file.name.suffix.lower() for file in chosen}
    lacks_training = all(file.split not in (None, "train") for file in chosen)
    return [
        file
        for file in _readable(members)
        if file not in chosen
        and (lacks_training or file.name.suffix.lower() in suffixes or is_held_out(str(file.name)))
    ]


def _readable(members: Sequence[Member]) -> list[Member]:
    files = [file for file in members if not is_stray(file)]
    found = {file.name.suffix.lower() for file in files}
    suffixes = TABLE_SUFFIXES | PACKED_SUFFIXES
    if found.isdisjoint(suffixes):
        # As in cooking.train and cooking.valid. Beside a usual table, these are what was made from it.
        suffixes = {*ARROW_SUFFIXES, ".ft", ".label", *filter(names.parse_split, found)}
    return [file for file in files if file.name.suffix.lower() in suffixes | _PLAIN_SUFFIXES]


def is_stray(file: Member) -> bool:
    """A README or its kin."""
    return bool(_STRAY.match(file.name.name))


def table_files(members: Sequence[Member], name: str, split_map: SplitMap = None) -> list[Member]:
    """The split files among `members`, else the only table."""
    files = _readable(members)
    if len(members) == 1:
        return list(members)
    if not files:
        raise InputError(f"{name} holds no table of texts: no CSV, TSV, Excel, JSON or Parquet file.", code="no-table")
    told = {file: split for file in files if (split := mapped(str(file.name), split_map))}
    chosen = [file for file, split in told.items() if split != LEAVE_OUT]
    files = [file for file in files if file not in told]
    if named := [file for file in files if file.split]:
        depth = min(len(file.name.parts) for file in named)
        nearest = [file for file in named if len(file.name.parts) == depth]
        splits = dict.fromkeys(file.split for file in nearest)
        return [file for split in splits for file in _one_set([f for f in nearest if f.split == split], name)] + chosen
    if chosen or not files:
        return chosen or list(told)
    files = [file for file in files if file.name.suffix.lower() not in _PLAIN_SUFFIXES] or files
    held_out = resolve({str(file.name): None for file in files}, None)
    return _one_set([file for file in files if not held_out[str(file.name)]] or files, name)


def _one_set(files: list[Member], name: str) -> list[Member]:
    """train.csv wins over train_old.csv. Shards are one table."""
    files = [file for file in files if names.parse_split(file.name.name.partition(".")[0])] or files
    if not are_shards([file.name.name for file in files]) or len({file.name.parent for file in files}) > 1:
        raise InputError(
            f"{name} holds several tables that could be meant: {listing(quoted(file.name) for file in files)}. "
            "Name the files to load, which joins them, or call them train, val and test.",
            code="ambiguous-table",
        )
    return files


def receipt_among(members: Sequence[Member]) -> Member | None:
    return next((file for file in members if str(file.name) == RECEIPT_FILE), None)


def hatexplain_files(members: Sequence[Member]) -> list[Member]:
    """The posts and their splits, if `members` are in HateXplain's published layout."""
    found = [file for name in ("dataset.json", "post_id_divisions.json") for file in members if file.name.name == name]
    return found if len({file.name.name for file in found}) == len(found) == 2 else []
