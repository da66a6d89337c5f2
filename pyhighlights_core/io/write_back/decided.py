"""Which cells a difference between two corpora comes to, and what goes into each."""

from collections.abc import Mapping
from functools import partial

from pyhighlights_core.corpus.parts import split_parts
from pyhighlights_core.corpus.provenance import text_columns
from pyhighlights_core.io.columns.splits import splits_of_values
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.io.write_back.changes import Change
from pyhighlights_core.io.write_back.decided_highlights import DecidedHighlights
from pyhighlights_core.io.write_back.decided_labels import DecidedLabels
from pyhighlights_core.io.write_back.ledger import Ledger
from pyhighlights_core.io.write_back.spelling import list_like, split_cells
from pyhighlights_core.io.write_back.tables import TableFiles, can_move_rows
from pyhighlights_core.io.write_back.text_cells import cells_of_text, items_of_text


class DecidedCells(Ledger):
    def decide(self, files: TableFiles, options: ReadOptions, numbers: Mapping[str, str]) -> None:
        """`numbers` gives what stands for each label in its cells, where that is not its name."""
        changed = self.difference.positions
        if changed["split"]:
            self._splits(files, options.split_map)
        for position in changed["text"]:
            self._text(position)
        if changed["highlights"] or changed["text"]:
            DecidedHighlights(self).decide()
        # After the others, as it may copy rows with their new cells.
        if changed["label"]:
            DecidedLabels(self, options, numbers).decide(files)
        for position in self.difference.removed:
            self.cells.remove(position)

    def _splits(self, files: TableFiles, split_map: Mapping[str, str] | None) -> None:
        difference, title = self.difference, self.roles["split"]
        moved = difference.positions["split"]
        if not title and (targets := self._tables_to_move_to()):
            self.cells.move(targets, files)
            self.changes += [
                Change(p, "split", "split", difference.old("split", p), difference.new("split", p)) for p in moved
            ]
            return
        if not title:
            title = self.new_column("split", "split", "data split", "partition")
        cells = self.source.columns.get(title, [])
        called = splits_of_values(title, cells, split_map)
        spelt = split_cells(cells, called)
        for position in moved:
            self.write(
                "split", title, position, spelt[difference.new("split", position)], difference.old("split", position)
            )
        # The column overrules the names of files, and a source's only split was read as train whatever it is called.
        is_moved = set(moved)
        for position in difference.kept.tolist():
            if position not in is_moved:
                split = difference.new("split", position)
                said = cells and (called[as_text(cells[position])] or self.cells.table(position).split or "train")
                if said != split:
                    self.cells.set(title, position, spelt[split])

    def _tables_to_move_to(self) -> dict[int, int]:
        """Empty unless each split has a file or sheet of its own that can take its rows, and none is left empty."""
        difference, tables = self.difference, self.source.tables
        splits = [difference.old("split", start) for start in self.cells.starts[:-1]]
        if len(set(splits)) < 2:
            return {}
        last = {split: number for number, split in enumerate(splits)}
        wanted = {position: difference.new("split", position) for position in difference.positions["split"]}
        if not last.keys() >= set(wanted.values()):
            return {}
        targets = {position: last[split] for position, split in wanted.items()}
        pairs = {(self.cells.table_number(position), target) for position, target in targets.items()}
        left = {targets.get(p, self.cells.table_number(p)) for p in difference.kept.tolist()}
        fits = all(origin in left and can_move_rows(tables[origin], tables[target]) for origin, target in pairs)
        return targets if fits else {}

    def _text(self, position: int) -> None:
        titles = text_columns(self.roles)
        was, text = self.difference.old("text", position), self.difference.new("text", position)
        olds, cells = [was], [text]
        if titles[1:]:
            olds, cells = split_parts(was), cells_of_text(text, titles, partial(self.source.where, position))
        for title, before, cell in zip(titles, olds, cells, strict=True):
            old = self.cells.get(title, position)
            is_list = isinstance(old, list) or (title == self.tokens and as_list(old) is not None)
            if cell != before:
                self.write("text", title, position, list_like(old, items_of_text(old, cell)) if is_list else cell)
        if self.tokens and self.tokens not in titles and as_list(self.cells.get(self.tokens, position)):
            self.write("tokens", self.tokens, position, self.token_cell(position))
