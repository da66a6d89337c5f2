"""doccano's export of a project: a file for each annotator, or in early versions one file with everyone's work."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from pyhighlights_core.io import names
from pyhighlights_core.io.table import Table, as_list, as_text, is_blank
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing

_ANNOTATIONS = ("label", "labels", "cats", "entities")
ANNOTATOR = "annotator"


def is_early_export(items: Sequence[dict[str, Any]]) -> bool:
    """Until version 1.2, a text listed its "annotations", each with a label's number and its user's."""
    if not all("text" in item and isinstance(item.get("annotations"), list) for item in items):
        return False
    marks = [mark for item in items for mark in item["annotations"]]
    has_label = any(names.key(title) in names.USUAL["label"] for title in items[0]) if items else False
    return bool(marks) and not has_label and all(isinstance(m, dict) and {"label", "user"} <= m.keys() for m in marks)


def early_rows(items: Sequence[dict[str, Any]], numbers: Sequence[int]) -> tuple[list[dict[str, Any]], list[int]]:
    """One row for each user of each text, and each row's place in the file."""
    rows, places = [], []
    has_users = len({as_text(mark["user"]) for item in items for mark in item["annotations"]}) > 1
    for number, item in zip(numbers, items, strict=True):
        by_user: dict[str, dict[str, list[Any]]] = {}
        for mark in item["annotations"]:
            cells = by_user.setdefault(as_text(mark["user"]), {})
            if "start_offset" in mark:
                cells.setdefault("highlights", []).append([mark["start_offset"], mark.get("end_offset")])
            else:
                cells.setdefault("label", []).append(mark["label"])
        own = {title: cell for title, cell in item.items() if title not in ("annotations", "annotation_approver")}
        for user, cells in (by_user or {"": {}}).items():
            rows.append(own | cells | ({ANNOTATOR: user} if has_users else {}))
            places.append(number)
    return rows, places


def are_annotator_files(tables: Sequence[Table]) -> bool:
    """Splits and shards hold other texts, and two versions of a plain table lack doccano's marks."""
    if len(tables) < 2 or len(set(map(_annotator, tables))) < len(tables):
        return False
    if all(table.split for table in tables) or not all(map(_is_export, tables)):
        return False
    texts = [set(zip(map(as_text, t.columns["id"]), map(as_text, t.columns[_text(t)]), strict=True)) for t in tables]
    every = set().union(*texts)
    return len(dict(every)) == len(every) and sum(map(len, texts)) >= 1.5 * len(every)


def as_annotators(tables: Sequence[Table]) -> list[Table]:
    """The same tables, each with its file's name in a column for the annotator."""
    idle = []
    for table in tables:
        table.columns[ANNOTATOR] = [_annotator(table)] * len(table.rows)
        table.annotator, table.split, table.part = ANNOTATOR, None, ""
        titles = [title for title in _ANNOTATIONS if title in table.columns]
        if all(is_blank(cell) or as_list(cell) == [] for title in titles for cell in table.columns[title]):
            # Its empty lists would count as votes for no label and no highlight.
            table.columns |= {title: [None] * len(table.rows) for title in titles}
            idle.append(table.name)
    text = f"Each file was read as one annotator's: {listing(map(_annotator, tables))}."
    unused = f" No vote comes from {listing(idle)}, where nothing is annotated." if idle else ""
    tables[0].notes.append(Note(text + unused, code="file-per-annotator"))
    return list(tables)


def _annotator(table: Table) -> str:
    return PurePosixPath((table.file or table.name).removesuffix(".gz")).stem


def _text(table: Table) -> str:
    """It was "data" in earlier versions."""
    return "text" if "text" in table.columns else "data"


def _is_export(table: Table) -> bool:
    columns = table.columns
    annotations = [columns[title] for title in _ANNOTATIONS if title in columns]
    if not (annotations and "id" in columns and _text(table) in columns) or names.annotators(columns):
        return False
    return "Comments" in columns or _text(table) == "data" or all(isinstance(cell, list) for cell in annotations[0])
