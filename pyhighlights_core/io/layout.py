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
from pyhighlights_core.io.formats.detection import TABLE_SUFFIXES
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted

PACKED_SUFFIXES = {".gz", ".tgz", ".zip", ".tar"}
_PLAIN_SUFFIXES = {"", ".txt", ".text", ".eml"}
_SHARD = re.compile(r"(part|shard|chunk)[\W_]?\d+|(?<!\d)0\d{3,4}(?!\d)", re.I)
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


def class_files(members: Sequence[Member]) -> dict[Member, tuple[str | None, str]]:
    """The texts of a corpus kept as a folder per class, each with its split and class; none for any other layout."""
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
    placed: dict[Member, tuple[str | None, str]]
    if 2 * sum(bool(parts[1:] and names.split_in(parts[0])) for parts in folders.values()) > len(folders):
        placed = {
            file: (split, parts[1])
            for file, parts in folders.items()
            if len(parts) > 1 and (split := names.split_in(parts[0]))
        }
    else:
        placed = {
            file: (names.parse_split(parts[-1]) if parts[1:] else None, parts[0]) for file, parts in folders.items()
        }
    # "training" can be a class, but train/ and test/ with a file each hold tables.
    sizes = Counter(label for file, (_, label) in placed.items() if not _STRAY.match(file.name.name))
    as_splits = [size for label, size in sizes.items() if names.parse_split(label)]
    if len(sizes) <= max(1, len(as_splits)) or 1 in as_splits:
        return {}
    return {file: place for file, place in placed.items() if place[1] in sizes}


def unread_note(members: Sequence[Member], used: Iterable[Member]) -> list[Note]:
    """Names every file that was left out, but for a README and its kin beside the data."""
    left = {file.name for file in members} - {file.name for file in used}
    unread = sorted(name for name in left if name.parent.name or not _STRAY.match(name.name))
    return [Note(f"Not read: {listing(unread)}.", code="files-not-read")] if unread else []


def unnamed_tables(members: Sequence[Member]) -> list[Member]:
    """The files that could be a table, and whose name is no split's."""
    return [file for file in _readable(members) if not file.split]


def _readable(members: Sequence[Member]) -> list[Member]:
    suffixes = TABLE_SUFFIXES | PACKED_SUFFIXES | _PLAIN_SUFFIXES
    return [file for file in members if not _STRAY.match(file.name.name) and file.name.suffix.lower() in suffixes]


def table_files(members: Sequence[Member], name: str) -> list[Member]:
    """The split files among `members`, else the only table."""
    files = _readable(members)
    if len(members) == 1:
        return list(members)
    if not files:
        raise InputError(f"{name} holds no table of texts: no CSV, TSV, Excel, JSON or Parquet file.", code="no-table")
    if named := [file for file in files if file.split]:
        depth = min(len(file.name.parts) for file in named)
        nearest = [file for file in named if len(file.name.parts) == depth]
        splits = dict.fromkeys(file.split for file in nearest)
        return [file for split in splits for file in _one_set([f for f in nearest if f.split == split], name)]
    return _one_set([file for file in files if file.name.suffix.lower() not in _PLAIN_SUFFIXES] or files, name)


def _one_set(files: list[Member], name: str) -> list[Member]:
    """train.csv wins over train_old.csv. Shards are one table, but other numbers may be versions or folds."""
    files = [file for file in files if names.parse_split(file.name.name.partition(".")[0])] or files
    if len({_SHARD.sub("", file.name.name) for file in files}) > 1 or len({file.name.parent for file in files}) > 1:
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
