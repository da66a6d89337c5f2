"""A table of edits by `id`, such as the issues table after a spreadsheet has had it."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import cached_property, partial
from itertools import zip_longest
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.label_sets import NO_LABELS, label_names, labels_in, set_name
from pyhighlights_core.corpus.parts import PART_BREAK, join_parts, split_parts
from pyhighlights_core.corpus.provenance import ABSENT, SourceTable
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.columns.labels import spelling
from pyhighlights_core.io.columns.numbered import label_names_of
from pyhighlights_core.io.formats.fasttext import PREFIX
from pyhighlights_core.io.formats.placement import Delimited
from pyhighlights_core.io.formats.spreadsheet_cells import is_formula, unescape_formula
from pyhighlights_core.io.frames import frames_source
from pyhighlights_core.io.opening import open_source, reopened
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import NoRows, as_list, as_text
from pyhighlights_core.io.tidy_columns import part_titles
from pyhighlights_core.io.write_back.difference import Columns
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.edits import RowEdit
from pyhighlights_core.wording import count, did_you_mean, listing, quoted

_FIELDS = ("label", "text", "split", "remove")
RESERVED_TITLES = ("id", "file", "row", *_FIELDS, "issues", "twin", "label_score", "suggested_label")
"""Here and in the issues table, a part of the text with such a name is called "text (part)"."""
_BREAK = re.compile(PART_BREAK.replace("\n", r"(?:\r\n?|\n)"))
_REMOVE = {**dict.fromkeys(("yes", "y", "x", "1", "true"), True), **dict.fromkeys(("no", "n", "0", "false"), False)}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_LINE_END = re.compile(r"(\r\n?|\n)\ufeff?")
_REASON = "removed by hand"
_MARKS = re.compile(r"\?+")
_DIGITS_KEPT, _CHARACTERS_KEPT = 15, 32_766


def read_edits(path: Path | pd.DataFrame, corpus: Corpus, shown: Corpus) -> tuple[list[RowEdit], list[Note]]:
    """The edits to `corpus`. A cell that says what `shown`, an earlier state of it, held changes nothing."""
    if isinstance(path, pd.DataFrame):
        return _EditsTable(frames_source(path), corpus, shown).edits() if len(path) else ([], [])
    try:
        # As a wanted column, "remove" helps to find the header.
        source = open_source(path, ReadOptions(label="remove", header=True))
    except NoRows:
        return [], [Note(f"{path.name} holds no edits.", code="no-edits")]
    except InputError as error:
        # Without its hints: the reading options are the source's.
        raise InputError(error.note.text, code=error.code) from error
    return _EditsTable(source, corpus, shown).edits()


class _EditsTable:
    def __init__(self, source: Source, corpus: Corpus, shown: Corpus) -> None:
        self._source, self._corpus = source, corpus
        self._shown, self._shown_rows = Columns(shown), shown.provenance.rows_by_position
        self._ids, self._moved = _Ids(corpus.provenance.source), 0
        self._is_csv = any(
            isinstance(table.placement, Delimited) and not table.placement.dialect.escaped for table in source.tables
        )
        self._parts = part_titles(corpus.parts, RESERVED_TITLES)
        self._fields = (*_FIELDS, *self._parts)
        titles = {name: source.named(name) for name in ("id", "file", "row", *self._fields)}
        self._columns = {name: source.columns[title] for name, title in titles.items() if title}
        if "id" not in self._columns or self._columns.keys().isdisjoint(self._fields):
            raise InputError(
                f'{source.name} needs the column "id", and one of {listing(map(quoted, self._fields), last="or")}. '
                f"It has {listing(map(quoted, source.columns), 20)}.",
                code="missing-column",
            )

    def edits(self) -> tuple[list[RowEdit], list[Note]]:
        decided: dict[int, dict[str, tuple[Any, int]]] = {}
        readers: dict[str, Callable[[str, int, int], Any]] = {
            "label": self._label,
            "text": self._text,
            "split": self._split,
            "remove": self._remove,
        }
        readers |= {title: partial(self._part, at) for at, title in enumerate(self._parts)}
        gone = 0
        for line in range(len(self._source)):
            cells = [(name, cell) for name in self._fields if (cell := self._cell(name, line)).strip()]
            if not cells and not self._cell("id", line).strip():
                continue
            position = self._position(line)
            row = int(self._corpus.provenance.rows_by_position[position])
            if self._shown_rows[position] == ABSENT and row == ABSENT:
                gone += not self._remove(dict(cells).get("remove", "no"), line, position)
                continue
            for name, cell in self._parted(cells, line, position):
                if (value := readers[name](cell, line, position)) is None:
                    continue
                if row == ABSENT:
                    gone += name != "remove"
                    break
                earlier, where = decided.setdefault(row, {}).setdefault(name, (value, line))
                if earlier != value:
                    self._refuse(
                        line,
                        f"{quoted(name)} contradicts {self._source.where(where)}, which is about the same row.",
                        "contradicting-edits",
                    )
        self._refuse_another_version([new for row, fields in decided.items() if (new := self._whole(row, fields))])
        text = f"{self._source.name}: passed over {count(gone, 'line')} about rows that were removed earlier."
        edits = [self._edit(row, fields) for row, fields in decided.items()]
        moved = (
            f"{self._source.name} was made from another version: {count(self._moved, 'id stands', 'ids stand')} in "
            "another row now. Its cells overrule whatever was changed in the file since."
        )
        notes = [Note(text, code="edits-skipped", severity="warning")] * bool(gone)
        return edits, notes + [Note(moved, code="edits-of-another-version", severity="warning")] * bool(self._moved)

    def _refuse_another_version(self, texts: list[tuple[str, int]]) -> None:
        """Once a row is added or removed, `FILE:ROW` names its neighbour, whose text would be overwritten."""
        known = set(map(_with_line_feeds, self._shown["text"])) if len(texts) > 1 else set()
        shifted = [line for text, line in texts if _with_line_feeds(text) in known]
        if len(shifted) > 1 and 2 * len(shifted) > len(texts):
            problem = (
                f"this and {count(len(shifted) - 1, 'more line')} hold another row's text, so the table was made from "
                "another version of the file. Make it again from this one."
            )
            self._refuse(shifted[0], problem, "edits-of-another-version")

    def _parted(self, cells: list[tuple[str, str]], line: int, position: int) -> Iterator[tuple[str, str]]:
        """With a changed text of several parts as one cell for each."""
        own = [title for title, part in zip(self._parts, self._corpus.parts, strict=True) if names.key(part) == "text"]
        for name, cell in cells:
            if name != "text" or not self._parts:
                yield name, cell
            elif self._text(cell, line, position) is None:
                continue
            elif len(parts := _BREAK.split(cell)) == len(self._parts):
                yield from zip(self._parts, parts, strict=True)
            elif own and len(parts) == 1 and own[0] not in self._columns:
                yield own[0], cell
            else:
                titles = listing(map(quoted, self._parts))
                problem = f'"text" cannot be parted into {titles}. Edit these in columns of those names instead.'
                self._refuse(line, problem, "text-not-parted")

    def _whole(self, row: int, fields: dict[str, tuple[Any, int]]) -> tuple[str, int] | None:
        """A row's new text, and a line that asks for it."""
        if not (changed := [fields[title] for title in self._parts if title in fields]):
            return fields.get("text")
        split, sample_id = self._corpus.provenance.place(row)
        cells = zip_longest(self._parts, split_parts(self._corpus.splits[split]["text"].iat[sample_id]), fillvalue="")
        return join_parts(fields[title][0] if title in fields else cell for title, cell in cells), changed[0][1]

    def _edit(self, row: int, decided: dict[str, tuple[Any, int]]) -> RowEdit:
        fields, text = {name: value for name, (value, _) in decided.items()}, self._whole(row, decided)
        return RowEdit(
            *self._corpus.provenance.place(row),
            text=text[0] if text else None,
            label=fields.get("label"),
            to_split=fields.get("split"),
            remove=_REASON if fields.get("remove") else None,
        )

    def _cell(self, name: str, line: int) -> str:
        return as_text(self._columns[name][line]) if name in self._columns else ""

    def _held(self, name: str, position: int) -> Any:
        row = self._shown_rows[position]
        return None if row == ABSENT else self._shown[name][row]

    def _refuse(self, line: int, problem: str, code: str) -> NoReturn:
        raise InputError(f"{self._source.where(line)}: {problem} Nothing was written.", code=code)

    def _position(self, line: int) -> int:
        typed = self._cell("id", line).strip()
        place = f"{unescape_formula(self._cell('file', line).strip())}:{spelling(self._cell('row', line))}"
        found = self._ids.positions(typed, place)
        if not found:
            self._refuse(line, f"no row has the id {quoted(typed)}." if typed else "the id is empty.", "unknown-id")
        if len(found) > 1:
            places = listing(map(self._ids.place, found), last="or")
            self._refuse(
                line, f"the id {quoted(typed)} stands for several rows. Write {places} instead.", "ambiguous-id"
            )
        row = spelling(self._cell("row", line))
        self._moved += bool(row) and row not in self._ids.rows_of(found[0])
        return found[0]

    def _label(self, cell: str, line: int, position: int) -> str | None:
        held, classes = self._held("label", position), self._corpus.classes
        if cell == held:
            return None
        if not classes:
            self._refuse(line, f"the corpus has no labels, so it has no class {quoted(cell)}.", "unknown-class")
        if self._corpus.multi_label:
            return None if (name := self._label_set(cell, line)) == held else name
        found = _matching(cell, classes, _folded, _number) or _matching(self._named(cell), classes, _folded)
        if held in found or (not found and held and _matching(cell, [held], _folded, _number)):
            return None
        if len(found) != 1:
            advice = f"The classes are {listing(map(quoted, classes), 12)}.{did_you_mean(cell, classes)}"
            self._refuse(line, f"{quoted(cell)} is not {'one' if found else 'a'} class. {advice}", "unknown-class")
        return found[0]

    def _label_set(self, cell: str, line: int) -> str:
        """The labels by name or by number, as a list or with any usual sign between them."""
        cell, known = unescape_formula(cell).strip(), self._labels
        if cell == NO_LABELS or as_list(cell) == []:
            return NO_LABELS
        ways = [[cell], as_list(cell) or [cell], labels_in(" ".join(cell.split()))]
        ways += [re.split(signs, cell) for signs in (r"[;,|\n]", r"[\s;,|/+#]+")]
        unknown: list[str] = []
        for way in ways:
            typed = [label for one in way if (label := spelling(one).removeprefix(PREFIX))] or [cell]
            found = [label if label in known.values() else known.get(_folded(label)) for label in typed]
            found = [one or known.get(_folded(self._named(label))) for one, label in zip(found, typed, strict=True)]
            if all(found):
                break
            if any(found) or not unknown:
                unknown = [label for one, label in zip(found, typed, strict=True) if not one]
        else:
            labels = label_names(self._corpus)
            advice = f"The labels are {listing(map(quoted, labels), 12)}.{did_you_mean(unknown[0], labels)}"
            self._refuse(line, f"{quoted(unknown[0])} is not a label. {advice}", "unknown-class")
        return set_name(filter(None, found))

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {_folded(label): label for label in label_names(self._corpus)}

    def _named(self, label: str) -> str:
        """A number by the name that a file such as labels.txt gave it."""
        return self._names.get(spelling(label), label) if spelling(label).isdecimal() else label

    @cached_property
    def _names(self) -> dict[str, str]:
        table = self._corpus.provenance.source
        if not table.files:
            return {}
        with reopened(table) as source:
            return label_names_of(source, table.columns.get("label", ""))

    def _text(self, cell: str, line: int, position: int) -> str | None:
        return self._reworded(cell, self._held("text", position) or "")

    def _part(self, at: int, cell: str, line: int, position: int) -> str | None:
        return self._reworded(cell, "".join(split_parts(self._held("text", position) or "")[at : at + 1]))

    def _reworded(self, cell: str, held: str) -> str | None:
        if _matching(cell, [held], _with_line_feeds, _as_value) or _is_damaged(unescape_formula(cell), held):
            return None
        return unescape_formula(cell) if self._is_csv else cell

    def _split(self, cell: str, line: int, position: int) -> str | None:
        if not (split := names.parse_split(cell)):
            self._refuse(line, f"{quoted(cell)} is no split. Write train, val or test.", "invalid-split")
        return None if split == self._held("split", position) else split

    def _remove(self, cell: str, line: int, position: int) -> bool:
        if (answer := _REMOVE.get(_folded(cell))) is None:
            self._refuse(line, f'"remove" holds {quoted(cell)}. Write yes, or leave it empty.', "invalid-cell")
        return answer


class _Ids:
    """Finds rows by the user's id, also one that a spreadsheet made a number of, or by `FILE:ROW`."""

    def __init__(self, table: SourceTable) -> None:
        self._table = table
        self._own: list[str] = table.rows["id"].tolist()
        self._first: list[int] = table.rows["first"].tolist()

    def place(self, position: int) -> str:
        return f"{self._table.rows['file'].iat[position]}:{self._table.rows['row'].iat[position]}"

    def rows_of(self, position: int) -> list[str]:
        """With one row per annotator, a text has several."""
        return self._rows[position]

    @cached_property
    def _rows(self) -> dict[int, list[str]]:
        rows: dict[int, list[str]] = {}
        for first, row in zip(self._first, self._table.rows["row"].tolist(), strict=True):
            rows.setdefault(first, []).append(str(row))
        return rows

    def positions(self, typed: str, place: str) -> list[int]:
        """One for each text. `place` tells apart rows with one id."""
        named = (index.get(key) for key in (typed, unescape_formula(typed)) for index in self._indexes())
        found = next(filter(None, named), None) or self._by_number.get(_number(typed), [])
        if len(found) != 1 or self._own[found[0]] != typed:
            # A spreadsheet keeps only the first digits of a long number.
            found = [
                at for at in self._by_place.get(place, ()) if at in found or _is_rounded(typed, self._own[at])
            ] or found
        return list(dict.fromkeys(self._first[position] for position in found))

    def _indexes(self) -> Iterable[dict[Any, list[int]]]:
        yield self._by_id
        yield self._by_place

    @cached_property
    def _by_id(self) -> dict[Any, list[int]]:
        return _index(own or None for own in self._own)

    @cached_property
    def _by_number(self) -> dict[Any, list[int]]:
        return _index(map(_number, self._own))

    @cached_property
    def _by_place(self) -> dict[Any, list[int]]:
        rows = self._table.rows
        return _index(f"{file}:{row}" for file, row in zip(rows["file"].tolist(), rows["row"].tolist(), strict=True))


def _index(keys: Iterable[Any]) -> dict[Any, list[int]]:
    index: dict[Any, list[int]] = {}
    for position, key in enumerate(keys):
        if key is not None:
            index.setdefault(key, []).append(position)
    return index


def _matching(cell: str, values: Iterable[str], *keys: Callable[[str], Any]) -> list[str]:
    """Those equal to `cell`, with or without our apostrophe; else those equal by the first key that finds any."""
    for key in (str, *keys):
        wanted = {key(cell), key(unescape_formula(cell))} - {None}
        if found := [value for value in values if key(value) in wanted]:
            return found
    return []


def _folded(cell: str) -> str:
    return names.fold_value(spelling(cell))


def _number(cell: str) -> Decimal | None:
    typed = cell.strip().replace(",", ".")
    return Decimal(typed) if _NUMBER.fullmatch(typed) else None


def _as_value(cell: str) -> object:
    """What a spreadsheet makes of a text that is a number or a truth value."""
    return cell.strip().lower() if cell.strip().lower() in ("true", "false") else _number(cell)


def _is_damaged(cell: str, held: str) -> bool:
    """Whether `cell` is `held` as a spreadsheet spoils it: run as a formula, cut short, or saved in a code page."""
    if cell in ("#NAME?", "Err:509", "Err:510") or (len(cell) >= _CHARACTERS_KEPT and held.startswith(cell)):
        return is_formula(held) or len(held) > len(cell) >= _CHARACTERS_KEPT
    lost = {ord(sign): "?" for sign in set(held) - set(cell) if not sign.isascii()}
    # An emoji may become two.
    return bool(lost) and _MARKS.sub("?", _with_line_feeds(held).translate(lost)) == _MARKS.sub(
        "?", _with_line_feeds(cell)
    )


def _with_line_feeds(cell: str) -> str:
    return _LINE_END.sub("\n", cell)


def _is_rounded(typed: str, own: str) -> bool:
    short, exact = _number(typed), _number(own)
    is_long = "e" in typed.lower() or len(typed) > _DIGITS_KEPT
    return short is not None and exact is not None and is_long and math.isclose(short, exact, rel_tol=0.01)
