"""A Label Studio JSON export as one row per annotation."""

from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count


def is_export(items: list[Any]) -> bool:
    return bool(items) and all(
        isinstance(item.get("data"), dict) and ("annotations" in item or "predictions" in item) for item in items
    )


def annotation_rows(name: str, tasks: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], list[int], list[Note]]:
    """The rows, each row's task, and notes. A model's predictions are no annotation, nor is a skipped task."""
    annotated = []
    for position, task in enumerate(tasks, 1):
        number = task["id"] if isinstance(task.get("id"), int) else position
        try:
            done = [
                _annotation_cells(each, task["data"])
                for each in task.get("annotations") or []
                if not each.get("was_cancelled")
            ]
        except (AttributeError, KeyError, TypeError) as error:
            raise InputError(
                f"{name}, task {number}: its annotations are damaged. Export the project again.", code="damaged-file"
            ) from error
        annotated += [(number, task["data"], cells) for cells in done or [{}]]
    asked = list(dict.fromkeys(title for _, _, cells in annotated for title in cells))
    span_columns = [title for title in asked if title == "highlights" or title.startswith(names.HIGHLIGHTS_OF)]
    questions = [title for title in asked if title not in ("annotator", *span_columns)]
    titles = {title: "label" if questions == [title] else title for title in asked}
    rows = []
    for number, data, cells in annotated:
        for title in span_columns if cells else ():
            cells.setdefault(title, [])
        row = {"task_id": number} | {titles[title]: cells.get(title) for title in asked}
        taken = set(map(names.key, row))
        rows.append(row | {names.unused(title, taken): cell for title, cell in data.items()})
    waiting = sum(not cells for _, _, cells in annotated)
    notes = (
        [Note(f"{name}: nobody has annotated {count(waiting, 'task')} of {len(tasks):,}.", code="unannotated-tasks")]
        if waiting
        else []
    )
    return rows, [number for number, _, _ in annotated], notes


def _annotation_cells(annotation: dict[str, Any], data: dict[str, Any]) -> dict[str, Any]:
    who = annotation.get("completed_by")
    cells: dict[str, Any] = {"annotator": who.get("id") if isinstance(who, dict) else who}
    for result in annotation.get("result") or []:
        value = result.get("value") or {}
        if (title := result_title(result, data)) is None:
            continue
        if "start" in value and "end" in value:
            # The saved text loses double spaces; the offsets are what counts.
            cells.setdefault(title, []).append([value["start"], value["end"]])
        else:
            cells[title] = value.get("choices", value.get("rating"))
    return cells


def result_title(result: dict[str, Any], data: dict[str, Any]) -> str | None:
    """The column that a result is read into, if any."""
    value = result.get("value") or {}
    if "start" in value and "end" in value:
        return names.HIGHLIGHTS_OF + result["to_name"] if result.get("to_name") in data else "highlights"
    return result.get("from_name", "label") if "choices" in value or "rating" in value else None
