"""Which files of a folder or an archive hold the corpus, and which split or class each one stands for."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pyhighlights_core.corpus import limits
from pyhighlights_core.corpus.archives import is_archive, unpack
from pyhighlights_core.corpus.folder import RECEIPT_FILE
from pyhighlights_core.corpus.reading import names
from pyhighlights_core.corpus.reading.formats import TABLE_SUFFIXES
from pyhighlights_core.errors import InputError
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
        folders = filter(None, map(names.split_called, reversed(self.name.parent.parts)))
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


def unpacked(member: Member, scratch: Path) -> list[Member]:
    """The files in `member` if it is an archive, else `member` itself."""
    limits.FILE_SIZE.check(member.path.stat().st_size / limits.MEGABYTE, str(member.name))
    if not is_archive(member.path):
        return [member]
    folder = Path(tempfile.mkdtemp(dir=scratch))
    unpack(member.path, folder)
    # Archives inside archives multiply, so the limit is on all that this source has unpacked.
    size = sum(file.path.stat().st_size for file in members_of(scratch))
    limits.UNPACKED_SIZE.check(size / limits.MEGABYTE, str(member.name))
    inner = members_of(folder)
    while inner and len({file.name.parts[0] for file in inner}) == 1 and len(inner[0].name.parts) > 1:
        inner = [Member(PurePosixPath(*file.name.parts[1:]), file.path) for file in inner]
    # train.zip says which split its files are, if they do not.
    prefix = member.name.parent / (member.split or "")
    return [file._replace(name=member.name.parent / file.name if file.split else prefix / file.name) for file in inner]


def class_files(members: Sequence[Member]) -> list[Member]:
    """The texts of a corpus kept as a folder per class; none for any other layout."""
    if any(file.split and file.name.suffix.lower() in TABLE_SUFFIXES for file in members):
        return []
    texts = [
        file
        for file in members
        if (file.name.suffix.lower() in _PLAIN_SUFFIXES or not file.name.suffix[1:].isalpha())
        and file.name.parent.name
        and not names.split_called(file.name.parent.name)
        and not _STRAY.match(file.name.name)
    ]
    return texts if len({file.name.parent.name for file in texts}) > 1 else []


def table_files(members: Sequence[Member], name: str) -> list[Member]:
    """The split files among `members`, else the only table."""
    readable = TABLE_SUFFIXES | PACKED_SUFFIXES | _PLAIN_SUFFIXES
    files = [file for file in members if not _STRAY.match(file.name.name) and file.name.suffix.lower() in readable]
    if len(members) == 1:
        return list(members)
    if not files:
        raise InputError(f"{name} holds no table of texts: no CSV, TSV, Excel, JSON or Parquet file.")
    if named := [file for file in files if file.split]:
        depth = min(len(file.name.parts) for file in named)
        nearest = [file for file in named if len(file.name.parts) == depth]
        splits = dict.fromkeys(file.split for file in nearest)
        return [file for split in splits for file in _one_set([f for f in nearest if f.split == split], name)]
    return _one_set([file for file in files if file.name.suffix.lower() not in _PLAIN_SUFFIXES] or files, name)


def _one_set(files: list[Member], name: str) -> list[Member]:
    """train.csv wins over train_old.csv. Files that differ only in a number are the parts of one table."""
    files = [file for file in files if names.split_called(file.name.name.partition(".")[0])] or files
    if len({re.sub(r"\d+", "", file.name.name) for file in files}) > 1 or len({file.name.parent for file in files}) > 1:
        raise InputError(
            f"{name} holds several tables that could be meant: {listing(quoted(file.name) for file in files)}. "
            "Name the files to load, or call them train, val and test."
        )
    return files


def receipt_among(members: Sequence[Member]) -> Member | None:
    return next((file for file in members if str(file.name) == RECEIPT_FILE), None)


def hatexplain_files(members: Sequence[Member]) -> list[Member]:
    """The posts and their splits, if `members` are in HateXplain's published layout."""
    found = [file for name in ("dataset.json", "post_id_divisions.json") for file in members if file.name.name == name]
    return found if len({file.name.name for file in found}) == len(found) == 2 else []
