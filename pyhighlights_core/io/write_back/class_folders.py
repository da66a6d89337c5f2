"""A folder per class: a text is a file, and its label and split are the folders that it lies in."""

import re
from pathlib import PurePosixPath

from pyhighlights_core.io import names
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.write_back.difference import Difference
from pyhighlights_core.io.write_back.encoding import TextFile
from pyhighlights_core.io.write_back.packing import Bundle, Entry
from pyhighlights_core.io.write_back.patch import File
from pyhighlights_core.notes import Note

_UNLABELLED = ("unlabelled", "unlabeled", "unsup")
_UNFIT = re.compile(r'[\0-\x1f<>:"/\\|?*]|^[.~]|[. ]$')


def patch_class_folders(source: Source, difference: Difference, bundle: Bundle, encoding: str | None) -> list[Note]:
    """Changes `bundle`."""
    trails = [next(bundle.find(name)) for name in source.columns["file"]]
    outer = {table.part for table in source.tables}
    places = [_Place(trail[-1], label, outer) for trail, label in zip(trails, source.columns["label"], strict=True)]
    class_folders = {difference.old("label", p): place.class_folder for p, place in enumerate(places)}
    split_folders = {difference.old("split", p): place.split_folder for p, place in enumerate(places)}
    changed = difference.positions
    notes: list[Note] = []
    # Without folders for the splits, every file goes into one.
    needs_splits = bool(changed["split"]) and not any(table.split for table in source.tables)
    taken, retyped = {(*trail[:-1], trail[-1].lower()) for trail in trails}, set(changed["text"])
    for position in (
        difference.kept.tolist() if needs_splits else sorted({*retyped, *changed["label"], *changed["split"]})
    ):
        trail, place, data = trails[position], places[position], bundle.read(trails[position])
        if position in retyped:
            data, more, _ = TextFile(File(trail[-1], data, encoding)).saved(difference.new("text", position))
            notes += more
        label, split = difference.new("label", position), difference.new("split", position)
        if label != difference.old("label", position):
            place.class_folder = class_folders.get(label) or _UNFIT.sub("_", label or _UNLABELLED[0])
        if needs_splits or split != difference.old("split", position):
            place.split_folder = split_folders.get(split) or split
        name, number = str(place), 1
        while name != trail[-1] and (*trail[:-1], name.lower()) in taken:
            number += 1
            name = str(PurePosixPath(str(place)).with_stem(f"{PurePosixPath(trail[-1]).stem}-{number}"))
        taken.add((*trail[:-1], name.lower()))
        bundle.change(trail, Entry(name, data))
    for position in difference.removed:
        bundle.change(trails[position], None)
    return notes


class _Place:
    """A file's path, with the folders of its class and its split apart."""

    def __init__(self, path: str, label: str, split_folders: set[str]) -> None:
        self._parts = parts = path.split("/")
        folders = range(len(parts) - 1)
        self._class = next(
            at for at in reversed(folders) if parts[at] == label or (not label and parts[at].lower() in _UNLABELLED)
        )
        outer = [at for at in folders[self._class - 1 : self._class] if parts[at] in split_folders]
        inner = [at for at in folders[self._class + 1 :][-1:] if names.parse_split(parts[at])]
        self._split = next(iter(outer + inner), None)
        self.class_folder = parts[self._class]
        self.split_folder = None if self._split is None else parts[self._split]

    def __str__(self) -> str:
        parts = list(self._parts)
        parts[self._class] = self.class_folder
        if self.split_folder and self._split is None:
            parts.insert(self._class, self.split_folder)
        elif self.split_folder and self._split is not None:
            parts[self._split] = self.split_folder
        return "/".join(parts)
