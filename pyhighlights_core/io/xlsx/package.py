"""The zip of a workbook: its parts, and the relationships between them."""

import io
import posixpath
import shutil
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote

from pyhighlights_core.io import limits
from pyhighlights_core.io.xlsx.markup import Element, local_name, parse, serialize


class Relationship(NamedTuple):
    id: str
    kind: str
    """The last word of its type, which strict and transitional files share."""
    part: str


class Package:
    """Parts go by their lower-case names. One that is not written comes out as it came in."""

    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._entries = {entry.filename.replace("\\", "/").lower(): entry for entry in self._zip.infolist()}
        self._written: dict[str, list[bytes]] = {}
        size = sum(entry.file_size for entry in self._entries.values())
        limits.UNPACKED_SIZE.check(size / limits.MEGABYTE, "The workbook")

    def workbook(self) -> str | None:
        """The main part, if it is that of a workbook in XML."""
        main = [part for part in self.parts_of("", "officeDocument") if part.endswith(".xml")]
        return main[0] if main and local_name(parse(self.read(main[0]))) == "workbook" else None

    def read(self, part: str) -> bytes:
        return b"".join(self._written[part]) if part in self._written else self._zip.read(self._entries[part])

    def write(self, part: str, *pieces: bytes) -> None:
        self._written[part] = list(pieces)

    @contextmanager
    def editing(self, part: str) -> Iterator[Element]:
        """Its root, which is written back if it changes."""
        root = parse(self.read(part))
        before = serialize(root)
        yield root
        if (after := serialize(root)) != before:
            self.write(part, after)

    def relationships(self, source: str) -> list[Relationship]:
        """From `source`, or from the package for "", to the parts that exist."""
        if _relationships_part(source) not in self._entries:
            return []
        found = []
        for link in parse(self.read(_relationships_part(source))):
            target = posixpath.join("/", posixpath.dirname(source), link.get("Target", "").replace("\\", "/"))
            target = posixpath.normpath(target).lstrip("/").lower()
            part = target if target in self._entries else unquote(target)
            if link.get("TargetMode") != "External" and part in self._entries:
                found.append(Relationship(link.get("Id", ""), link.get("Type", "").rpartition("/")[2], part))
        return found

    def parts_of(self, source: str, *kinds: str) -> list[str]:
        return list(dict.fromkeys(link.part for link in self.relationships(source) if link.kind in kinds))

    def unlink(self, source: str, ids: Collection[str | None]) -> None:
        if ids and _relationships_part(source) in self._entries:
            with self.editing(_relationships_part(source)) as links:
                links[:] = [link for link in links if link.get("Id") not in ids]

    def delete(self, source: str, link: Relationship) -> None:
        self.unlink(source, {link.id})
        del self._entries[link.part]
        with self.editing("[content_types].xml") as types:
            types[:] = [entry for entry in types if entry.get("PartName", "").lower() != f"/{link.part}"]

    def to_bytes(self) -> bytes:
        """In the order and with the dates that came in, so that the same patch gives the same bytes."""
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as out:
            for part, old in self._entries.items():
                entry = zipfile.ZipInfo(old.filename, old.date_time)
                entry.compress_type, entry.external_attr = old.compress_type, old.external_attr
                # Told the size, zipfile uses Zip64 only where it must: some spreadsheet programs refuse it.
                entry.file_size = sum(map(len, self._written[part])) if part in self._written else old.file_size
                with out.open(entry, "w") as target:
                    if part in self._written:
                        target.writelines(self._written[part])
                    else:
                        with self._zip.open(old) as source:
                            shutil.copyfileobj(source, target)
        return data.getvalue()


def _relationships_part(source: str) -> str:
    folder, name = posixpath.split(source)
    return posixpath.join(folder, "_rels", f"{name}.rels")
