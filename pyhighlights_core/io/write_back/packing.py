"""The files of a source, those inside its archives too: finding one, changing it, and packing all again."""

import copy
import gzip
import io
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.archives import entry_parts, is_archive
from pyhighlights_core.io.layout import Member, unpack_member

Trail = tuple[str, ...]
"""A file's name, then its path in each archive on the way to it."""

_GZIP, _LEVEL = b"\x1f\x8b", 6
# An archive may hold packed files, as in train.csv.gz inside a zip. The reader goes no deeper.
_DEEPEST = 3


class Entry(NamedTuple):
    name: str
    """Its path in the archive or folder that holds it."""
    data: bytes


class Bundle:
    """`scratch` takes what is unpacked."""

    def __init__(self, files: Mapping[str, bytes | Path], scratch: Path) -> None:
        self._files, self._scratch = files, scratch
        self._unpacked: dict[Trail, Path] = {}
        self._changes: dict[Trail, Entry | None] = {}

    def find(self, name: str, size: int | None = None) -> Iterator[Trail]:
        """The files that the reader calls `name`, in its order."""
        if name in self._files and size in (None, _size(self._files[name])):
            yield (name,)
        yield from (trail for trail in self._packed.get(name, ()) if size in (None, _size(self._unpacked[trail])))

    def read(self, trail: Trail) -> bytes:
        return content(self._unpacked[trail] if trail[1:] else self._files[trail[0]])

    def names_beside(self, trail: Trail) -> list[str]:
        """Of every file in the same archive, or outside all."""
        return [other[-1] for other in self._unpacked if other[:-1] == trail[:-1]] if trail[1:] else list(self._files)

    def change(self, trail: Trail, entry: Entry | None) -> None:
        """None takes the file out."""
        self._changes[trail] = entry

    def packed(self) -> dict[str, bytes]:
        changes = dict(self._changes)
        for depth in range(_DEEPEST, 1, -1):
            inside: dict[Trail, dict[str, Entry | None]] = {}
            for trail, entry in changes.items():
                if len(trail) == depth:
                    inside.setdefault(trail[:-1], {})[trail[-1]] = entry
            for archive, entries in inside.items():
                changes[archive] = Entry(archive[-1], _repacked(self.read(archive), entries))
        found = (changes[name,] if (name,) in changes else Entry(name, self.read((name,))) for name in self._files)
        return dict(filter(None, found))

    @cached_property
    def _packed(self) -> dict[str, list[Trail]]:
        found: dict[str, list[Trail]] = {}
        for name in sorted(self._files, key=PurePosixPath):
            if isinstance(path := self._files[name], Path) and not is_archive(path):
                continue
            if isinstance(data := self._files[name], bytes) and not (data.startswith((b"PK", _GZIP)) or _is_tar(data)):
                continue
            # Under its own name, from which a gzipped file takes that of its content.
            path = Path(tempfile.mkdtemp(dir=self._scratch), PurePosixPath(name).name)
            path.write_bytes(content(data))
            self._unpack(Member(PurePosixPath(name), path), (name,), found)
        return found

    def _unpack(self, archive: Member, trail: Trail, found: dict[str, list[Trail]]) -> None:
        if len(trail) == _DEEPEST or not is_archive(archive.path):
            return
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        # A stray archive that cannot be opened was not read either.
        with suppress(InputError):
            for member in unpack_member(archive, folder):
                inner = (*trail, "/".join(member.path.relative_to(folder).parts[1:]))
                self._unpacked[inner] = member.path
                found.setdefault(str(member.name), []).append(inner)
                self._unpack(member, inner, found)


def content(file: bytes | Path) -> bytes:
    return file if isinstance(file, bytes) else file.read_bytes()


def zipped(files: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    return data.getvalue()


def _size(file: bytes | Path) -> int:
    return len(file) if isinstance(file, bytes) else file.stat().st_size


def _is_tar(data: bytes) -> bool:
    return data[257:262] == b"ustar"


def _repacked(data: bytes, changes: Mapping[str, Entry | None]) -> bytes:
    if data.startswith(b"PK"):
        return _rezipped(data, changes)
    is_gzipped = data.startswith(_GZIP)
    inner = gzip.decompress(data) if is_gzipped else data
    inner = _retarred(inner, changes) if _is_tar(inner) else b"".join(one.data for one in changes.values() if one)
    return gzip.compress(inner, _LEVEL, mtime=0) if is_gzipped else inner


def _key(name: str) -> str:
    return "/".join(entry_parts(name, Path()))


def _rezipped(data: bytes, changes: Mapping[str, Entry | None]) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
        new.comment = old.comment
        for info in old.infolist():
            key = "" if info.is_dir() else _key(info.filename)
            if entry := changes[key] if key in changes else Entry(key, old.read(info)):
                info = copy.copy(info)
                if entry.name != key:
                    # The extra field may hold the old name again.
                    info.filename, info.extra = entry.name, b""
                new.writestr(info, entry.data)
    return packed.getvalue()


def _retarred(data: bytes, changes: Mapping[str, Entry | None]) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=io.BytesIO(data)) as old, tarfile.open(fileobj=packed, mode="w") as new:
        for info in old:
            if not info.isfile() or (key := _key(info.name)) not in changes:
                new.addfile(info, old.extractfile(info) if info.isfile() else None)
            elif entry := changes[key]:
                info = copy.copy(info)
                info.name, info.size, info.pax_headers = (
                    info.name if entry.name == key else entry.name,
                    len(entry.data),
                    {},
                )
                new.addfile(info, io.BytesIO(entry.data))
    return packed.getvalue()
