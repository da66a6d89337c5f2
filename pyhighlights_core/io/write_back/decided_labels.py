"""The cells that changed labels come to."""

import re
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import zip_longest
from typing import Any

from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.corpus.provenance import columns_for
from pyhighlights_core.io import names
from pyhighlights_core.io.columns.labels import spelling
from pyhighlights_core.io.columns.name_columns import hold_names
from pyhighlights_core.io.columns.prodigy import ACCEPT, IGNORE, REJECT, YES_OR_NO, Tasks
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.table import as_text, is_blank
from pyhighlights_core.io.write_back.changes import Change
from pyhighlights_core.io.write_back.label_cells import FlagColumns, LabelColumn
from pyhighlights_core.io.write_back.ledger import Ledger
from pyhighlights_core.io.write_back.spelling import ClassCells
from pyhighlights_core.io.write_back.tables import TableFiles, can_move_rows


def _key(cell: Any) -> str:
    return names.fold_value(spelling(cell))


def _next_title(titles: Sequence[str]) -> str:
    numbered = re.fullmatch(r"(.*?)(\d{1,3})", titles[-1])
    return f"{numbered[1]}{int(numbered[2]) + 1}" if numbered else f"{titles[0]} {len(titles) + 1}"


class DecidedLabels:
    """`numbers` gives what stands for each label in its cells, where that is not its name."""

    def __init__(self, ledger: Ledger, options: ReadOptions, numbers: Mapping[str, str]) -> None:
        self._ledger, self._source, self._difference = ledger, ledger.source, ledger.difference
        self._titles, self._title = list(columns_for(ledger.roles, "label").values()), ledger.roles["label"]
        is_own_column = options.one_label and self._source.named(options.one_label) == self._title
        self._options = options.model_copy(update={"one_label": None}) if is_own_column else options
        self._cells, self._numbers = self._source.columns.get(self._title, []), numbers
        self._column = LabelColumn(self._title, self._cells, self._difference, self._options, numbers)
        self._wanted = {at: self._difference.new("label", at) for at in self._difference.positions["label"]}
        self._is_set = self._difference.before.corpus.multi_label

    def decide(self, files: TableFiles) -> None:
        ledger = self._ledger
        tasks = ledger.tasks if ledger.tasks and self._title == ledger.tasks.label else None
        subject = tasks.subject(self._options.one_label) if tasks else None
        if not self._title or ledger.roles["annotator"]:
            self._beside()
        elif self._titles[1:]:
            self._in_several_columns()
        elif not tasks and self._has_row_per_label():
            self._in_rows(files)
        elif tasks and tasks.asked and self._is_set and all(can_move_rows(one, one) for one in self._source.tables):
            self._answers_to_sets(tasks, files)
        elif tasks and tasks.asked:
            has_no_place = self._is_set or (subject and set(self._wanted.values()) - {"yes", "no", None})
            if has_no_place:
                self._beside()
            else:
                self._answers(tasks, subject)
        elif self._column.has_place:
            self._in_one_column()
            for position, name in self._wanted.items() if tasks else ():
                ledger.answer("label", position, ACCEPT if name else IGNORE)
        else:
            self._beside()

    def _in_one_column(self) -> None:
        ledger, difference, starts = self._ledger, self._difference, self._ledger.cells.starts
        is_plain = not (self._is_set or self._options.one_label or self._numbers)

        @cache
        def spellings(table: int) -> Mapping[str | None, Any]:
            """Each file may have its own."""
            cells, classes = self._cells[starts[table] : starts[table + 1]], difference.before.corpus.classes
            return ClassCells(self._title, cells, classes, self._options.multi_label).known

        for position, name in self._wanted.items():
            own = spellings(ledger.cells.table_number(position)) if is_plain and starts[2:] else {}
            cell = own[name] if name in own else self._column.cell(position)
            if self._numbers and as_text(cell) == as_text(self._cells[position]):
                old = difference.old("label", position)
                ledger.changes.append(Change(position, "label", self._title, old or "", name or ""))
            else:
                ledger.write("label", self._title, position, cell)

    def _in_several_columns(self) -> None:
        if self._options.one_label:
            self._beside()
        elif not hold_names(self._source, self._titles):
            self._flags()
        elif self._is_set and self._has_numbers():
            self._names()
        else:
            self._beside()

    def _has_numbers(self) -> bool:
        """For every label, if the cells hold numbers."""
        return not self._numbers or self._numbers.keys() >= set(label_names(self._difference.after.corpus))

    def _single_labels(self, cells: Sequence[Any]) -> ClassCells:
        called = [self._numbers.get(label, label) for label in label_names(self._difference.before.corpus)]
        return ClassCells(self._title, cells, called, False)

    def _wanted_labels(self, position: int) -> dict[str, str]:
        """As the cells have them, by `_key`."""
        spelt = [self._numbers.get(label, label) for label in self._difference.labels("new", position)]
        return {_key(label): label for label in spelt}

    def _names(self) -> None:
        """Those that stay keep their order and move up. A text with more labels than columns gets another."""
        ledger, titles = self._ledger, list(self._titles)
        spelt = self._single_labels([cell for title in titles for cell in self._source.columns[title]])
        for position in self._wanted:
            wanted = self._wanted_labels(position)
            kept = {_key(cell): cell for title in titles if _key(cell := ledger.cells.get(title, position)) in wanted}
            cells = [*kept.values(), *(spelt.cell(label) for key, label in wanted.items() if key not in kept)]
            cells = cells or [self._wanted[position]]
            while len(titles) < len(cells):
                titles.append(ledger.new_column("label", _next_title(titles)))
                ledger.options["label"] = titles
            for title, cell in zip_longest(titles, cells):
                if as_text(cell) != as_text(ledger.cells.get(title, position)):
                    ledger.write("label", title, position, cell)

    def _has_row_per_label(self) -> bool:
        by_text = self._ledger.by_text(self._difference.kept.tolist()) if self._options.multi_label else []
        return any(len({_key(self._cells[position]) for position in positions}) > 1 for positions in by_text)

    def _in_rows(self, files: TableFiles) -> None:
        """A row whose label goes takes a new one, or goes too. Any further label gets a copy of the row."""
        if not (self._is_set and self._has_numbers() and all(can_move_rows(one, one) for one in self._source.tables)):
            self._beside()
            return
        ledger, spelt, copies = self._ledger, self._single_labels(self._cells), []
        for positions in ledger.by_text(self._wanted):
            name = self._wanted[positions[0]]
            wanted = self._wanted_labels(positions[0]) or {_key(name): name or ""}
            free = [position for position in positions if _key(self._cells[position]) not in wanted]
            present = {_key(self._cells[position]) for position in positions}
            added = [spelt.cell(label or None) for key, label in wanted.items() if key not in present]
            for position, cell in zip(free, added, strict=False):
                ledger.write("label", self._title, position, cell)
            for position in free[len(added) :]:
                if not is_blank(old := self._cells[position]):
                    ledger.cells.remove(position)
                    ledger.changes.append(Change(position, "label", "(row removed)", as_text(old), ""))
            copies += [(positions[0], cell) for cell in added[len(free) :]]
        ledger.cells.copy([position for position, _ in copies], [{self._title: cell} for _, cell in copies], files)
        ledger.changes += [Change(position, "label", "(row added)", "", as_text(cell)) for position, cell in copies]

    def _flags(self) -> None:
        ledger, difference = self._ledger, self._difference
        flags = FlagColumns({title: self._source.columns[title] for title in self._titles})
        titles = {names.fold_value(label): title for label, title in flags.titles.items()}
        first, first_title = next(iter(flags.titles.items()))
        for label in dict.fromkeys(label for at in self._wanted for label in difference.labels("new", at)):
            if names.fold_value(label) not in titles:
                title = ledger.new_column(
                    "label", first_title.removesuffix(first) * first_title.endswith(first) + label
                )
                titles[names.fold_value(label)] = title
                ledger.options["label"] = list(titles.values())
                for position in difference.kept.tolist():
                    if difference.new("label", position):
                        ledger.cells.set(title, position, flags.cell(title, False))
        for position, name in self._wanted.items():
            sides = difference.labels("old", position), difference.labels("new", position)
            old, new = ({titles[names.fold_value(label)] for label in labels} for labels in sides)
            is_whole = not (name and difference.old("label", position))
            for title in (title for title in titles.values() if is_whole or title in old ^ new):
                cell = flags.cell(title, title in new) if name else None
                if as_text(cell) != as_text(ledger.cells.get(title, position)):
                    ledger.write("label", title, position, cell)

    def _answers(self, tasks: Tasks, subject: str | None) -> None:
        """Prodigy asked about one label a task. A text's tasks are answered anew, and one may get another label."""
        spelt = ClassCells(tasks.label, self._cells, [*set(tasks.asked)], False)
        for positions in self._ledger.by_text(self._wanted):
            name = self._wanted[positions[0]]
            accepted = [] if subject else [p for p in positions if tasks.answers[p] == ACCEPT]
            about = [p for p in positions if tasks.asked[p].casefold() == (subject or name or "").casefold()]
            if name and not about:
                about = (accepted or positions)[:1]
                self._ledger.write("label", tasks.label, about[0], spelt.cell(subject or name))
            answer = IGNORE if not name else REJECT if subject and name == YES_OR_NO[REJECT] else ACCEPT
            answers = dict.fromkeys(accepted, REJECT if name else IGNORE) | dict.fromkeys(about, answer)
            for position, said in answers.items():
                self._ledger.answer("label", position, said)

    def _answers_to_sets(self, tasks: Tasks, files: TableFiles) -> None:
        """A label that no task asked about gets a task of its own. Having none takes a rejection of each."""
        ledger, every = (
            self._ledger,
            [*filter(None, dict.fromkeys(tasks.asked)), *label_names(self._difference.after.corpus)],
        )
        spelt, new_tasks = ClassCells(tasks.label, self._cells, every, False), []
        for positions in ledger.by_text(self._wanted):
            name, labels = self._wanted[positions[0]], self._difference.labels("new", positions[0])
            wanted = {names.fold_value(label): (label, ACCEPT) for label in labels}
            if name and not labels:
                wanted = {names.fold_value(label): (label, REJECT) for label in every}
            asked = {position: names.fold_value(tasks.asked[position]) for position in positions}
            for position, label in asked.items():
                if not name or label in wanted or tasks.answers[position] == ACCEPT:
                    ledger.answer("label", position, wanted.get(label, ("", REJECT))[1] if name else IGNORE)
            new_tasks += [(positions[0], *task) for label, task in wanted.items() if label not in asked.values()]
        cells = [self._new_task(tasks, position, spelt.cell(label), answer) for position, label, answer in new_tasks]
        ledger.cells.copy([position for position, _, _ in new_tasks], cells, files)
        ledger.changes += [Change(at, "label", "(row added)", "", f"{label}: {said}") for at, label, said in new_tasks]

    def _new_task(self, tasks: Tasks, like: int, label: Any, answer: str) -> dict[str, Any]:
        cells = {tasks.label: label, tasks.answer: answer}
        if title := self._source.named("_task_hash"):
            # Prodigy takes two tasks with one hash for the same question.
            cells[title] = zlib.crc32(f"{self._ledger.cells.get(title, like)} {label}".encode()) - 2**31
        return cells

    def _beside(self) -> None:
        """Every row of a new column is filled, so that it can be loaded as the label."""
        ledger, difference, column = self._ledger, self._difference, self._column
        is_spelt_alike = len(self._titles) == 1 and not self._options.one_label and column.has_place

        def cell(position: int) -> Any:
            name = difference.new("label", position)
            if name and self._is_set:
                labels: Sequence[str] = difference.labels("new", position)
                is_listed = is_spelt_alike and not (ledger.tasks and ledger.tasks.asked)
                return column.set_cell(labels) if is_listed else list(labels)
            return column.class_cell(name) if is_spelt_alike else name

        title, is_new = ledger.column_beside("label")
        for position in difference.kept.tolist() if is_new else ():
            ledger.cells.set(title, position, cell(position))
        for position in self._wanted:
            ledger.write("label", title, position, cell(position), difference.old("label", position))
