"""Each row's split, by its column or by the name of its file or sheet."""

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import listing, quoted


def read_splits(source: Source, title: str, notes: list[Note]) -> list[str]:
    of_tables = _splits_of_tables(source, title, notes)
    of_files = [split for table, split in zip(source.tables, of_tables, strict=True) for _ in table.rows]
    cells = list(map(as_text, source.columns[title])) if title else [""] * len(source)
    if not title and not any(of_files):
        return ["train"] * len(source)
    called = {cell: names.parse_split(cell) for cell in set(cells)}
    splits = [called[cell] if cell.strip() else of_file for cell, of_file in zip(cells, of_files, strict=True)]
    if wrong := [row for row, split in enumerate(splits) if not split]:
        if not title:
            unnamed = next(table.name for table in source.tables if not table.split)
            raise InputError(
                f"The name of {unnamed} does not say which split it is. Put train, val or test in it.",
                code="unnamed-split",
            )
        cell = cells[wrong[0]]
        raise source.refusal(
            wrong,
            f"{quoted(title)} holds {quoted(cell)}, which is no split."
            if cell.strip()
            else f"{quoted(title)} is empty.",
            "Write train, val or test, or delete a row that is no text.",
            Hint("You can also load without a split column.", "split", ""),
            code="invalid-split",
        )
    if len(set(splits)) == 1 and splits[0] != "train":
        notes.append(
            Note(
                f"There is only a {splits[0]} split, so it is treated as a corpus that has not been split yet.",
                code="single-split",
            )
        )
        return ["train"] * len(source)
    return list(map(str, splits))


def _splits_of_tables(source: Source, title: str, notes: list[Note]) -> list[str | None]:
    splits = [table.split for table in source.tables]
    if not title and any(splits) and "train" not in splits and splits.count(None) == 1:
        notes.append(
            Note(
                f"{source.tables[splits.index(None)].name} was read as the training split.",
                code="assumed-training-split",
            )
        )
        splits = [split or "train" for split in splits]
    for split in dict.fromkeys(splits):
        joined = [table.name for table, its in zip(source.tables, splits, strict=True) if its == split]
        if len(joined) > 1:
            notes.append(Note(f"Joined end to end: {listing(joined)}.", code="tables-joined"))
    return splits
