"""Files with a text a line, changed in place: every other line stays as it was typed."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple, cast

from pyhighlights_core.io import names
from pyhighlights_core.io.formats.fasttext import fasttext_line
from pyhighlights_core.io.formats.one_column import as_cell, is_csv
from pyhighlights_core.io.formats.placement import TextLines
from pyhighlights_core.io.formats.spreadsheet_cells import escaped_note, is_formula
from pyhighlights_core.io.formats.text_lines import bare, typed_lines
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import Table, as_list, as_text
from pyhighlights_core.io.write_back.difference import Difference
from pyhighlights_core.io.write_back.encoding import TextFile
from pyhighlights_core.io.write_back.label_cells import LabelColumn
from pyhighlights_core.io.write_back.packing import Bundle, Entry
from pyhighlights_core.io.write_back.patch import File, NoPlace
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import quoted, split_name

_BREAKS = re.compile(r"\r\n|[\r\n]")
_FILE_NAME = re.compile(r"\w([\w +-]{0,99}\w)?")


class _Lines:
    """One file, whose rows end at line `last`. Lines count from 1."""

    def __init__(self, opened: TextFile, lines: list[str], last: int) -> None:
        self.opened, self.is_changed = opened, False
        self._lines, self._last = lines, last
        self._added: list[str] = []
        first = next(iter(typed_lines(opened.text)), "")
        self._end = first[len(first.rstrip("\r\n")) :] or "\n"

    def get(self, number: int) -> str:
        return bare(self._lines[number - 1])

    def replace(self, number: int, line: str | None) -> None:
        """None takes it out."""
        old = self._lines[number - 1]
        end = old[len(old.rstrip("\r\n")) :] or self._end * (not line)
        self._lines[number - 1], self.is_changed = "" if line is None else line + end, True

    def append(self, line: str) -> None:
        self._added.append(line + self._end)
        self.is_changed = True

    @property
    def text(self) -> str:
        """New lines come before any blank ones at the end, in which parallel files may differ."""
        rows = "".join(self._lines[: self._last])
        joint = self._end if self._added and rows and not rows.endswith(("\n", "\r")) else ""
        return rows + joint + "".join(self._added + self._lines[self._last :])


class _Part(NamedTuple):
    """A table's files."""

    placement: TextLines
    split: str
    label: str | None
    """The class that the file stands for, if it does."""
    name: str
    texts: _Lines
    labels: _Lines | None


def are_line_files(source: Source) -> bool:
    return any(isinstance(table.placement, TextLines) for table in source.tables)


class LineFiles:
    """The files of `source` in `bundle`."""

    def __init__(
        self, source: Source, difference: Difference, bundle: Bundle, options: ReadOptions, numbers: Mapping[str, str]
    ) -> None:
        self._source, self._difference, self._bundle, self._options = source, difference, bundle, options
        self._numbers = numbers
        self._read: dict[str, _Lines] = {}
        self._new: dict[str, _Lines] = {}
        self._parts: list[_Part] = []
        self._escaped = 0

    def patched(self, roles: Mapping[str, str]) -> tuple[dict[str, bytes], list[Note]]:
        """Raises `NoPlace`."""
        difference, changed = self._difference, self._difference.positions
        if changed["highlights"]:
            raise NoPlace("highlights")
        is_plain = (roles.get("text"), roles.get("label", "label")) == ("text", "label")
        if not is_plain or not all(isinstance(table.placement, TextLines) for table in self._source.tables):
            raise NoPlace("the columns that were read")
        places: list[tuple[_Part, int]] = []
        for table in self._source.tables:
            self._parts.append(part := self._part(table, len(places)))
            places += [(part, number) for number in table.rows]
        cells = self._label_cells()
        for position in sorted({*changed["text"], *changed["label"], *changed["split"]}):
            self._change(position, *places[position], cells)
        for position in difference.removed:
            _remove(*places[position])
        return self._packed()

    def _part(self, table: Table, start: int) -> _Part:
        placement, last = cast(TextLines, table.placement), table.rows[-1]
        labels = self._open(placement.label_file, None, last) if placement.label_file else None
        texts = self._open(table.file, table.file_size, last)
        label = self._as_named(self._difference.old("label", start)) if placement.kind == "class file" else None
        return _Part(placement, self._difference.old("split", start), label, table.file, texts, labels)

    def _as_named(self, label: str | None) -> str | None:
        return label and self._numbers.get(label, label)

    def _open(self, name: str, size: int | None, last: int) -> _Lines:
        if name in self._read or not (trail := next(self._bundle.find(name, size), None)):
            raise NoPlace(f"two files called {name}")
        opened = TextFile(File(name, self._bundle.read(trail), self._options.encoding))
        self._read[name] = _Lines(opened, typed_lines(opened.text), last)
        return self._read[name]

    def _label_cells(self) -> dict[int, Any]:
        """The new labels, as the files spell them."""
        difference, column, options = self._difference, self._source.columns.get("label", []), self._options
        if not (positions := difference.positions["label"]):
            return {}
        kinds = {part.placement.kind for part in self._parts}
        if kinds == {"fasttext"} and (options.one_label or difference.before.corpus.multi_label):
            column = [cell and (as_list(cell) or [cell]) for cell in column]
        spelt = LabelColumn("label", column or [None] * len(self._source), difference, options, self._numbers)
        if not spelt.has_place or (options.one_label and kinds - {"fasttext", "parallel"}):
            raise NoPlace("a decision on one label among others" if options.one_label else "a label's new name")
        return {position: spelt.cell(position) for position in positions}

    def _change(self, position: int, part: _Part, number: int, cells: Mapping[int, Any]) -> None:
        difference, line = self._difference, part.texts.get(number)
        text = _BREAKS.sub(" ", difference.new("text", position))
        is_retyped = difference.new("text", position) != difference.old("text", position)
        target = self._target(
            part, difference.new("split", position), self._as_named(difference.new("label", position))
        )
        old = self._source.columns["label"][position] if "label" in self._source.columns else None
        cell, kind = cells.get(position, old), target.placement.kind
        if kind == "fasttext" and (is_retyped or position in cells or target.placement != part.placement):
            labels = cell if isinstance(cell, list) else [cell] if cell else []
            line = fasttext_line(text, list(map(as_text, labels)), line, target.placement.gap)
        elif kind == "label first" and (is_retyped or position in cells or part.placement.kind != kind):
            if not cell:
                raise NoPlace("a text without a label")
            line = f"{'_'.join(as_text(cell).split())} {text}"
        elif is_retyped and kind in ("parallel", "class file"):
            line = self._typed(text, target.name)
        label = part.labels.get(number) if part.labels and position not in cells else as_text(cell)
        if position in cells and is_csv(target.placement.label_file):
            label = as_cell(label)
        if kind == "parallel" and label and not target.labels:
            raise NoPlace(f"the labels of {target.name}")
        if not (line.strip() or (target.labels and label)):
            raise NoPlace("a blank text")
        if target is not part:
            _remove(part, number)
        for lines, typed in (target.texts, line), (target.labels, label):
            if lines and target is not part:
                lines.append(typed)
            elif lines and typed != lines.get(number):
                lines.replace(number, typed)

    def _typed(self, text: str, name: str) -> str:
        if not is_csv(name):
            return text
        self._escaped += is_formula(text)
        return as_cell("'" * is_formula(text) + text)

    def _target(self, part: _Part, split: str, label: str | None) -> _Part:
        if not (beside := [other for other in (part, *self._parts) if other.split == split]):
            raise NoPlace(f"a new {split_name(split)} split")
        if part.placement.kind != "class file":
            return beside[0]
        return next((other for other in beside if other.label == label), None) or self._new_part(beside[0], label)

    def _new_part(self, like: _Part, label: str | None) -> _Part:
        """A file for a class that has none, named and encoded as `like` is."""
        path, called = PurePosixPath(like.name), label or "unlabelled"
        before, _, after = path.name.removesuffix(".txt").rpartition(like.placement.label)
        name = str(path.parent / (before + called + after + ".txt" * path.name.endswith(".txt")))
        is_taken = name.lower() in map(str.lower, (*self._bundle.names_beside(("",)), *self._new))
        is_packed = len(next(self._bundle.find(like.name))) > 1
        if is_taken or is_packed or not _FILE_NAME.fullmatch(called) or names.split_in(called):
            raise NoPlace(f"the class {quoted(called)}")
        self._new[name] = _Lines(like.texts.opened, [], 0)
        self._parts.append(_Part(like.placement, like.split, label, like.name, self._new[name], None))
        return self._parts[-1]

    def _packed(self) -> tuple[dict[str, bytes], list[Note]]:
        notes = [escaped_note(self._escaped)] if self._escaped else []
        added = {}
        for name, lines in (self._read | self._new).items():
            if not lines.is_changed:
                continue
            data, more, _ = lines.opened.saved(text := lines.text)
            notes += more
            if name in self._new:
                added[name] = data
            else:
                trail = next(self._bundle.find(name))
                # A class or a split that has no text left has no file.
                is_gone = not text.strip() and len(self._parts) > 1 and not any(part.labels for part in self._parts)
                self._bundle.change(trail, None if is_gone else Entry(trail[-1], data))
        return self._bundle.packed() | added, notes


def _remove(part: _Part, number: int) -> None:
    for lines in filter(None, (part.texts, part.labels)):
        lines.replace(number, None)
