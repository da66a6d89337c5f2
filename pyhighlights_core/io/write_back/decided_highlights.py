"""The cells that changed highlights come to, and those that must follow a changed text."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from pyhighlights_core.corpus.parts import join_parts, part_spans, split_parts
from pyhighlights_core.corpus.provenance import columns_for, text_columns
from pyhighlights_core.corpus.text import offsets, tokenize
from pyhighlights_core.io.columns.annotators import HIGHLIGHTS
from pyhighlights_core.io.columns.edges import end_column, joined
from pyhighlights_core.io.columns.prodigy import ACCEPT
from pyhighlights_core.io.formats.placement import Delimited
from pyhighlights_core.io.table import as_list, as_text, is_blank
from pyhighlights_core.io.write_back.ledger import Ledger
from pyhighlights_core.io.write_back.notation import HighlightCells, edge_cells, spans_of
from pyhighlights_core.io.write_back.spelling import list_like
from pyhighlights_core.io.write_back.tables import gets_apostrophe
from pyhighlights_core.io.write_back.token_objects import with_token_numbers

_Loaded = tuple[str, list[str], list[int] | None]
_Masks = Mapping[int, Any]


class DecidedHighlights:
    """A column is about one `part` of the text, by its index, or with None about all of it."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._source, self._difference = ledger, ledger.source, ledger.difference
        self._cells, self._texts = ledger.cells, text_columns(ledger.roles)
        given = columns_for(ledger.roles, "highlights")
        self._columns = {number - 1 if number else None: title for number, title in given.items()}

    def decide(self) -> None:
        difference = self._difference
        retyped, marked = difference.positions["text"], difference.positions["highlights"]
        if HIGHLIGHTS in self._source.columns:
            for position in retyped:
                if as_list(old := self._cells.get(HIGHLIGHTS, position)):
                    masks = [self._as_loaded(position, mask)[2] for mask in difference.new(HIGHLIGHTS, position) or ()]
                    self._ledger.write("highlights", HIGHLIGHTS, position, list_like(old, masks))
        if self._ledger.roles["annotator"]:
            self._beside_votes()
            return
        for part, title in self._columns.items():
            self._rewrite(title, part, self._masks(sorted({*retyped, *marked})))
        if marked and None not in self._columns:
            self._in_new_columns(marked)

    def _masks(self, positions: list[int]) -> _Masks:
        return {position: self._difference.new("highlights", position) for position in positions}

    def _in_new_columns(self, marked: list[int]) -> None:
        """One for each part that has highlights and no column. Without a header, no column could name its part."""
        ledger, columns = self._ledger, dict(self._columns)
        has_titles = all(not table.grid or table.grid.header_rows for table in self._source.tables)
        if self._texts[1:] and (columns or has_titles):
            for part, text in enumerate(self._texts):
                flags = (self._as_loaded(at, mask, part)[2] or () for at, mask in self._masks(marked).items())
                if part not in columns and (not self._columns or any(map(any, flags))):
                    columns[part] = ledger.new_column("highlights", f"{text} highlights", f"{text} spans")
                    ledger.options["highlights"] = [columns[at] for at in range(len(self._texts)) if at in columns]
        else:
            columns[None] = ledger.new_column("highlights", "highlights", "highlight", "spans")
        for at in (at for at in columns if at not in self._columns):
            self._rewrite(columns[at], at, self._masks(self._difference.kept.tolist()), set(marked))

    def _beside_votes(self) -> None:
        """Each annotator's own follow the text. What was decided goes beside them."""
        difference = self._difference
        seen: Counter[int] = Counter()
        own = {}
        for position in difference.positions["text"]:
            if not all(is_blank(self._cells.get(title, position)) for title in self._columns.values()):
                masks, turn = difference.new(HIGHLIGHTS, position) or (), seen[difference.row(position)]
                own[position] = masks[turn] if turn < len(masks) else None
                seen[difference.row(position)] += 1
        for part, title in self._columns.items():
            self._rewrite(title, part, own)
        if marked := [p for p in difference.positions["highlights"] if self._differs_from_votes(p)]:
            beside, is_new = self._ledger.column_beside("highlights")
            self._rewrite(beside, None, self._masks(difference.kept.tolist() if is_new else marked), set(marked))

    def _differs_from_votes(self, position: int) -> bool:
        """A text edit alone moves the majority's marks with everyone's."""
        mask, votes = (self._difference.new(name, position) for name in ("highlights", HIGHLIGHTS))
        majority = [int(2 * sum(word) > len(votes)) for word in zip(*votes, strict=False)] if votes else None
        return bool(mask != majority)

    def _rewrite(self, title: str, part: int | None, masks: _Masks, listed: set[int] | None = None) -> None:
        """Only where the cell no longer says the same. `listed` are those that go into the list of changes."""
        ledger = self._ledger
        if end := end_column(self._source, title):
            self._rewrite_edges(title, end, part, masks)
            return
        notation = HighlightCells(self._source.filled(title, self._texts if part is None else self._texts[part]))
        for position, mask in masks.items():
            old, old_text = self._cells.get(title, position), self._old_text(position, part)
            loaded = self._as_loaded(position, mask, part)
            fits = notation.still_fits(old, old_text, *loaded) or self._may_stay_blank(old, position, loaded, part)
            cell = old if fits else notation.cell(old, old_text, *loaded)
            if ledger.tasks:
                cell = with_token_numbers(cell, ledger.token_cell(position))
                if not ledger.tasks.label and title in self._columns.values() and mask is not None:
                    ledger.answer("highlights", position, ACCEPT)
            if cell is old:
                continue
            if listed is None or position in listed:
                ledger.write("highlights", title, position, cell)
            else:
                self._cells.set(title, position, cell)

    def _may_stay_blank(self, cell: Any, position: int, loaded: _Loaded, part: int | None) -> bool:
        """Where another part's cell shows that the row was looked at."""
        others = (self._cells.get(title, position) for title in self._columns.values())
        return part in self._columns and is_blank(cell) and not any(loaded[2] or ()) and not all(map(is_blank, others))

    def _rewrite_edges(self, start: str, end: str, part: int | None, masks: _Masks) -> None:
        """A text with several rows gets a span in each, and the rest in its last."""
        ledger, column, notation = self._ledger, self._source.columns[start], HighlightCells([])
        like = next((cell for cell in column if not is_blank(cell)), None)
        nothing = -1 if "-1" in map(as_text, column) else 0
        for positions in [[position] for position in masks] if ledger.roles["annotator"] else ledger.by_text(masks):
            old = [joined(self._cells.get(start, position), self._cells.get(end, position)) for position in positions]
            every = [span for cell in old for span in cell or ()] if old != [None] * len(old) else None
            text, tokens, mask = loaded = self._as_loaded(positions[0], masks[positions[0]], part)
            fits = notation.still_fits(every, self._old_text(positions[0], part), *loaded)
            if fits or self._may_stay_blank(every, positions[0], loaded, part):
                continue
            spans = spans_of(mask, tokens, text) if mask else []
            for turn, position in enumerate(positions):
                own = spans[turn:] if position == positions[-1] else spans[turn : turn + 1]
                cells = edge_cells(like, None if mask is None else own, nothing)
                for title, cell in zip((start, end), cells, strict=True):
                    if as_text(self._cells.get(title, position)) != as_text(cell):
                        ledger.write("highlights", title, position, cell)

    def _old_text(self, position: int, part: int | None) -> str:
        text: str = self._difference.old("text", position)
        return text if part is None else split_parts(text)[part]

    def _as_loaded(self, position: int, mask: Any, part: int | None = None) -> _Loaded:
        """The text, tokens and mask that the file will give."""
        text, tokens = (self._difference.new(name, position) for name in ("text", "tokens"))
        old, mask = self._difference.old("text", position), None if mask is None else list(map(int, mask))
        if not self._texts[1:]:
            return self._cell_as_loaded(position, old, (text, tokens, mask))
        starts = [start for start, _ in offsets(tokens, text)]
        # A blank text may lack the breaks.
        spans = [*part_spans(text), *[(0, 0)] * len(self._texts)]
        parts = []
        for was, (start, end) in zip(split_parts(old), spans, strict=False):
            own = [at for at, offset in enumerate(starts) if start <= offset < end]
            cell = text[start:end], [tokens[at] for at in own], None if mask is None else [mask[at] for at in own]
            parts.append(self._cell_as_loaded(position, was, cell))
        if part is not None:
            return parts[part]
        flags = None if mask is None else [flag for _, _, own_flags in parts for flag in own_flags or ()]
        return join_parts(cell for cell, _, _ in parts), [word for _, words, _ in parts for word in words], flags

    def _cell_as_loaded(self, position: int, old: str, new: _Loaded) -> _Loaded:
        """An apostrophe in front moves every character."""
        (text, tokens, mask), table, given = new, self._cells.table(position), self._ledger.tokens
        is_taken_off = isinstance(table.placement, Delimited) and table.placement.dialect.escaped
        if text == old or is_taken_off or not gets_apostrophe(table, text):
            return new
        if given and as_list(self._cells.get(given, position)):
            return f"'{text}", tokens, mask
        spans = spans_of(mask, tokens, text) if mask else []
        words = tokenize(f"'{text}", self._difference.after.corpus.tokenizer)
        flags = [int(any(start < end - 1 <= stop for start, stop in spans)) for _, end in offsets(words, f"'{text}")]
        return f"'{text}", words, None if mask is None else flags
