"""Unpacking zip, tar and gzip: only plain files, only into the given folder, and only so much."""

import errno
import gzip
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Generator
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits
from pyhighlights_core.wording import quoted

_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, UnicodeError)
_NOT_THE_ARCHIVES_FAULT = {errno.ENOSPC, errno.EACCES, errno.EROFS, errno.ENOENT}
# Windows refuses or drops these, and takes the "D:" of notes/D:/a.txt for another drive.
_UNFIT = re.compile(r'[<>:"|?*\x00-\x1f]|[. ]$')
_ON_WINDOWS = os.name == "nt"


def is_archive(path: Path) -> bool:
    """Judged by content. A spreadsheet is a zip file too, but no archive."""
    with path.open("rb") as file:
        start = file.read(262)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return path.suffix.lower() not in {".xlsx", ".xlsm", ".xlsb", ".ods"} and not _is_office_file(path)
    return start.startswith(b"\x1f\x8b") or (start[257:] == b"ustar" and b"\0" in start)


def unpack(archive: Path, folder: Path) -> None:
    """Write the files of `archive` under `folder`. Links and devices are left out."""
    written = 0
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # Closed on a refusal too, or Windows could not delete the archive.
        with closing(_members(archive)) as members:
            for number, (name, size, content) in enumerate(members, 1):
                limits.FILES.check(number, archive.name)
                limits.UNPACKED_SIZE.check((written + size) / limits.MEGABYTE, archive.name)
                target = folder.joinpath(*entry_parts(name, archive))
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    # Counted as it arrives: gzip declares no size, and others may declare a wrong one.
                    while block := content.read(limits.MEGABYTE):
                        written += file.write(block)
                        limits.UNPACKED_SIZE.check(written / limits.MEGABYTE, archive.name)
    except (*_DAMAGED, OSError) as error:
        if getattr(error, "errno", None) in _NOT_THE_ARCHIVES_FAULT:
            raise
        raise InputError(
            f"{archive.name} is damaged, cut short or no archive. Copy or download it again.", code="damaged-file"
        ) from error
    except RuntimeError as error:
        raise InputError(
            f"{archive.name} has a password or an unusual compression. Unpack it yourself and load its files.",
            code="unsupported-format",
        ) from error


def _is_office_file(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def _members(archive: Path) -> Generator[tuple[str, int, IO[bytes] | gzip.GzipFile], None, None]:
    with archive.open("rb") as file:
        zipped = file.read(2) == b"PK"
    if zipped:
        with zipfile.ZipFile(archive) as bundle:
            entries = [entry for entry in bundle.infolist() if not entry.filename.endswith(("/", "\\"))]
            limits.UNPACKED_SIZE.check(sum(entry.file_size for entry in entries) / limits.MEGABYTE, archive.name)
            for entry in entries:
                with bundle.open(entry) as unzipped:
                    yield entry.filename, entry.file_size, unzipped
    elif _is_tar(archive):
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, member.size, content
    else:
        with gzip.open(archive) as packed:
            yield archive.stem if archive.suffix.lower() in {".gz", ".gzip"} else archive.name, 0, packed


def _is_tar(archive: Path) -> bool:
    try:
        with tarfile.open(archive) as tar:
            # Any run of zeros passes for an empty tar.
            return tar.next() is not None
    except tarfile.ReadError:
        return False


def entry_parts(name: str, archive: Path) -> tuple[str, ...]:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or PureWindowsPath(name).drive or ".." in path.parts:
        raise InputError(
            f"{archive.name} holds {quoted(name)}, which points outside the archive. It was refused.",
            code="unsafe-path",
        )
    if _ON_WINDOWS:
        return tuple(_UNFIT.sub(lambda sign: f"%{ord(sign[0]):02X}", part) for part in path.parts)
    return path.parts
