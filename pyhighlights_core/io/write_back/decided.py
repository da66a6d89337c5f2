"""Which cells a difference between two corpora comes to, and what goes into each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from pyhighlights_core.corpus.text import offsets, tokenize
from pyhighlights_core.io.columns.annotators import HIGHLIGHTS
from pyhighlights_core.io.columns.edges import end_column, joined
from pyhighlights_core.io.columns.prodigy import ACCEPT, IGNORE, REJECT, YES_OR_NO, Tasks, find_tasks
from pyhighlights_core.io.columns.splits import splits_of_values
from pyhighlights_core.io.columns.texts import token_column
from pyhighlights_core.io.formats.placement import Delimited
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text, is_blank
from pyhighlights_core.io.write_back.cells import SourceCells
from pyhighlights_core.io.write_back.changes import Change
from pyhighlights_core.io.write_back.difference import Difference
from pyhighlights_core.io.write_back.notation import HighlightCells, edge_cells, spans_of
from pyhighlights_core.io.write_back.spelling import ClassCells, OneLabelCells, list_like, split_cells
from pyhighlights_core.io.write_back.tables import TableFiles, can_move_rows, gets_apostrophe
from pyhighlights_core.io.write_back.token_objects import tokens_like, with_token_numbers

CORRECTED = {"label": "corrected label", "highlights": "corrected highlights"}


class DecidedCells:
    """`roles` gives the column that was read for each role that has one.

    Attributes:
        changes: One for each cell that was decided.
        added: The new column of each role that needed one.
        beside: The roles whose own column stays as it is, with the decisions in another.
    """

    def __init__(self, source: Source, roles: Mapping[str, str], options: ReadOptions, difference: Difference) -> None:
        self.cells = SourceCells(source)
        self.changes: list[Change] = []
        self.added: dict[str, str] = {}
        self.beside: dict[str, str] = {}
        self._source, self._roles, self._difference = source, defaultdict(str, roles), difference
        one_label, self._split_map = options.one_label, options.split_map
        self._one_label = None if one_label and source.named(one_label) == self._roles["label"] else one_label
        self._tokens = token_column(source)
        self._tasks = find_tasks(source)

    def decide(self, files: TableFiles) -> None:
        changed = self._difference.positions
        if changed["split"]:
            self._splits(files)
        for position in changed["text"]:
            self._text(position)
        if changed["label"]:
            self._labels()
        if changed["highlights"] or changed["text"]:
            self._highlights()
        for position in self._difference.removed:
            self.cells.remove(position)

    def _write(self, role: str, title: str, position: int, value: Any, old: Any = None) -> None:
        """`old` is listed where the column is new."""
        old = self.cells.get(title, position) if title in self._source.columns else old
        shown = f"'{value}" if gets_apostrophe(self.cells.table(position), value) else as_text(value)
        self.cells.set(title, position, value)
        self.changes.append(Change(position, role, title, as_text(old), shown))

    def _splits(self, files: TableFiles) -> None:
        difference, title = self._difference, self._roles["split"]
        moved = difference.positions["split"]
        if not title and (targets := self._tables_to_move_to()):
            self.cells.move(targets, files)
            self.changes += [
                Change(p, "split", "split", difference.old("split", p), difference.new("split", p)) for p in moved
            ]
            return
        if not title:
            title = self.added["split"] = self.cells.new_title(["split", "data split", "partition"])
        cells = self._source.columns.get(title, [])
        called = splits_of_values(title, cells, self._split_map)
        spelt = split_cells(cells, called)
        for position in moved:
            self._write(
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
        difference, tables = self._difference, self._source.tables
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
        title, text = self._roles["text"], self._difference.new("text", position)
        old = self.cells.get(title, position)
        is_list = isinstance(old, list) or (title == self._tokens and as_list(old) is not None)
        self._write("text", title, position, list_like(old, text.split()) if is_list else text)
        if self._tokens and self._tokens != title and as_list(self.cells.get(self._tokens, position)):
            self._write("tokens", self._tokens, position, self._token_cell(position))

    def _token_cell(self, position: int) -> Any:
        """As the file will have it."""
        cell, text = self.cells.get(self._tokens or "", position), self._difference.new("text", position)
        if not as_list(cell) or text == self._difference.old("text", position):
            return cell
        return tokens_like(cell, self._difference.new("tokens", position), text)

    def _labels(self) -> None:
        difference, title = self._difference, self._roles["label"]
        wanted = {position: difference.new("label", position) for position in difference.positions["label"]}
        tasks = self._tasks if self._tasks and title == self._tasks.label else None
        subject = tasks.subject(self._one_label) if tasks else None
        has_no_place = (subject or self._one_label) and set(wanted.values()) - {"yes", "no", None}
        if not title or self._roles["annotator"] or has_no_place:
            self._labels_beside(wanted)
        elif tasks and tasks.asked:
            self._answers(tasks, subject, wanted)
        else:
            self._label_cells(title, wanted)
            for position, name in wanted.items() if tasks else ():
                self._answer("label", position, ACCEPT if name else IGNORE)

    def _answers(self, tasks: Tasks, subject: str | None, wanted: Mapping[int, str | None]) -> None:
        """Prodigy asked about one label a task. A text's tasks are answered anew, and one may get another label."""
        spelt = ClassCells(tasks.label, self._source.columns[tasks.label], [*set(tasks.asked)])
        for positions in self._by_text(wanted):
            name = wanted[positions[0]]
            accepted = [] if subject else [p for p in positions if tasks.answers[p] == ACCEPT]
            about = [p for p in positions if tasks.asked[p].casefold() == (subject or name or "").casefold()]
            if name and not about:
                about = (accepted or positions)[:1]
                self._write("label", tasks.label, about[0], spelt.cell(subject or name))
            answer = IGNORE if not name else REJECT if subject and name == YES_OR_NO[REJECT] else ACCEPT
            answers = dict.fromkeys(accepted, REJECT if name else IGNORE) | dict.fromkeys(about, answer)
            for position, said in answers.items():
                self._answer("label", position, said)

    def _answer(self, role: str, position: int, answer: str) -> None:
        if self._tasks and self._tasks.answers[position] != answer:
            self._write(role, self._tasks.answer, position, answer)

    def _label_cells(self, title: str, wanted: Mapping[int, str | None]) -> None:
        difference = self._difference
        if self._one_label:
            lists = OneLabelCells(title, self._source.columns[title], self._one_label)
            for position, name in wanted.items():
                self._write(
                    "label", title, position, name and lists.cell(self.cells.get(title, position), name == "yes")
                )
        else:
            classes, column, starts = difference.before.corpus.classes, self._source.columns[title], self.cells.starts
            anywhere = ClassCells(title, column, classes)
            own = cache(
                lambda n: ClassCells(title, column[starts[n] : starts[n + 1]], classes).known if starts[2:] else {}
            )
            for position, name in wanted.items():
                self._write(
                    "label", title, position, own(self.cells.table_number(position)).get(name, anywhere.cell(name))
                )

    def _labels_beside(self, wanted: Mapping[int, str | None]) -> None:
        """Every row of a new column is filled, so that it can be loaded as the label."""
        difference, given = self._difference, self._roles["label"]
        column = [] if self._one_label else self._source.columns.get(given, [])
        spelt = ClassCells(given, column, difference.before.corpus.classes)
        title, is_new = self._column_beside("label")
        for position in difference.kept.tolist() if is_new else ():
            self.cells.set(title, position, spelt.cell(difference.new("label", position)))
        for position, name in wanted.items():
            self._write("label", title, position, spelt.cell(name), difference.old("label", position))

    def _column_beside(self, role: str) -> tuple[str, bool]:
        """That of an earlier round is used again."""
        earlier = self._source.named(CORRECTED[role])
        self.beside[role] = earlier or self.cells.new_title([CORRECTED[role]])
        return self.beside[role], not earlier

    def _highlights(self) -> None:
        difference, title = self._difference, self._roles["highlights"]
        retyped, marked = difference.positions["text"], difference.positions["highlights"]
        if HIGHLIGHTS in self._source.columns:
            for position in retyped:
                if as_list(old := self.cells.get(HIGHLIGHTS, position)):
                    masks = [self._as_loaded(position, mask)[2] for mask in difference.new(HIGHLIGHTS, position) or ()]
                    self._write("highlights", HIGHLIGHTS, position, list_like(old, masks))
        if self._roles["annotator"]:
            self._highlights_beside_votes()
        elif title:
            self._rewrite_highlights(title, {p: difference.new("highlights", p) for p in sorted({*retyped, *marked})})
        elif marked:
            title = self.added["highlights"] = self.cells.new_title(["highlights", "highlight", "spans"])
            self._rewrite_highlights(title, {p: difference.new("highlights", p) for p in difference.kept.tolist()})

    def _highlights_beside_votes(self) -> None:
        """Each annotator's own follow the text. What was decided goes beside them."""
        difference, title = self._difference, self._roles["highlights"]
        seen: Counter[int] = Counter()
        own = {}
        for position in difference.positions["text"] if title else ():
            if not is_blank(self.cells.get(title, position)):
                masks, turn = difference.new(HIGHLIGHTS, position) or (), seen[difference.row(position)]
                own[position] = masks[turn] if turn < len(masks) else None
                seen[difference.row(position)] += 1
        self._rewrite_highlights(title, own)
        if marked := [p for p in difference.positions["highlights"] if self._differs_from_votes(p)]:
            beside, is_new = self._column_beside("highlights")
            positions = difference.kept.tolist() if is_new else marked
            self._rewrite_highlights(beside, {p: difference.new("highlights", p) for p in positions}, set(marked))

    def _differs_from_votes(self, position: int) -> bool:
        """A text edit alone moves the majority's marks with everyone's."""
        mask, votes = (self._difference.new(name, position) for name in ("highlights", HIGHLIGHTS))
        majority = [int(2 * sum(word) > len(votes)) for word in zip(*votes, strict=False)] if votes else None
        return bool(mask != majority)

    def _rewrite_highlights(self, title: str, masks: Mapping[int, Any], listed: set[int] | None = None) -> None:
        """Only where the cell no longer says the same. `listed` are those that go into the list of changes."""
        if end := end_column(self._source, title):
            self._rewrite_edges(title, end, masks)
            return
        notation = HighlightCells(self._source.filled(title, self._roles["text"]))
        for position, mask in masks.items():
            old, old_text = self.cells.get(title, position), self._difference.old("text", position)
            loaded = self._as_loaded(position, mask)
            cell = old if notation.still_fits(old, old_text, *loaded) else notation.cell(old, old_text, *loaded)
            if self._tasks:
                cell = with_token_numbers(cell, self._token_cell(position))
                if not self._tasks.label and title == self._roles["highlights"] and mask is not None:
                    self._answer("highlights", position, ACCEPT)
            if cell is old:
                continue
            if listed is None or position in listed:
                self._write("highlights", title, position, cell)
            else:
                self.cells.set(title, position, cell)

    def _rewrite_edges(self, start: str, end: str, masks: Mapping[int, Any]) -> None:
        """A text with several rows gets a span in each, and the rest in its last."""
        column, notation = self._source.columns[start], HighlightCells([])
        like = next((cell for cell in column if not is_blank(cell)), None)
        nothing = -1 if "-1" in map(as_text, column) else 0
        for positions in [[position] for position in masks] if self._roles["annotator"] else self._by_text(masks):
            old = [joined(self.cells.get(start, position), self.cells.get(end, position)) for position in positions]
            every = [span for cell in old for span in cell or ()] if old != [None] * len(old) else None
            text, tokens, mask = self._as_loaded(positions[0], masks[positions[0]])
            if notation.still_fits(every, self._difference.old("text", positions[0]), text, tokens, mask):
                continue
            spans = spans_of(mask, tokens, text) if mask else []
            for turn, position in enumerate(positions):
                own = spans[turn:] if position == positions[-1] else spans[turn : turn + 1]
                cells = edge_cells(like, None if mask is None else own, nothing)
                for title, cell in zip((start, end), cells, strict=True):
                    if as_text(self.cells.get(title, position)) != as_text(cell):
                        self._write("highlights", title, position, cell)

    def _by_text(self, positions: Iterable[int]) -> list[list[int]]:
        by_row: dict[int, list[int]] = {}
        for position in positions:
            by_row.setdefault(self._difference.row(position), []).append(position)
        return list(by_row.values())

    def _as_loaded(self, position: int, mask: Any) -> tuple[str, list[str], list[int] | None]:
        """The text, tokens and mask that the file will give. An apostrophe in front moves every character."""
        difference, table = self._difference, self.cells.table(position)
        text, tokens = difference.new("text", position), difference.new("tokens", position)
        mask = None if mask is None else list(map(int, mask))
        is_taken_off = isinstance(table.placement, Delimited) and table.placement.dialect.escaped
        if text == difference.old("text", position) or is_taken_off or not gets_apostrophe(table, text):
            return text, tokens, mask
        if self._tokens and as_list(self.cells.get(self._tokens, position)):
            return f"'{text}", tokens, mask
        spans = spans_of(mask, tokens, text) if mask else []
        words = tokenize(f"'{text}", difference.after.corpus.tokenizer)
        flags = [int(any(start < end - 1 <= stop for start, stop in spans)) for _, end in offsets(words, f"'{text}")]
        return f"'{text}", words, None if mask is None else flags
