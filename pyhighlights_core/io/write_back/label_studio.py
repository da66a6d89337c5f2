"""A Label Studio export: choices and spans change in their annotation, and all else in the task's `data`."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, cast

from pyhighlights_core.io import names
from pyhighlights_core.io.formats.label_studio import result_title
from pyhighlights_core.io.formats.placement import JsonPart
from pyhighlights_core.io.table import Table, as_list
from pyhighlights_core.io.write_back.encoding import TextFile
from pyhighlights_core.io.write_back.json_files import within
from pyhighlights_core.io.write_back.json_text import Container
from pyhighlights_core.io.write_back.patch import File, TablePatch, Written

_Object = dict[str, Any]
# The reader numbers a field of `data` whose name a column of the annotation has.
_NUMBERED = re.compile(r" \(\d+\)$")


def agree(one: Table, other: Table) -> bool:
    """A task has a row for each annotation, so rows do not move one by one."""
    return False


def write(file: File, patches: Sequence[TablePatch]) -> Written:
    opened = TextFile(file)
    text = opened.text
    for patch in patches:
        text = within(text, cast(JsonPart, patch.table.placement).keys, _Export(patch, opened.is_unicode).changed)
    return opened.saved(text)


class _Export:
    def __init__(self, patch: TablePatch, is_unicode: bool) -> None:
        self._patch, self._is_unicode = patch, is_unicode
        self._models: dict[str, _Object] = {}
        """A result for each column of the annotation, for the tasks that have none."""

    def changed(self, text: str) -> str:
        patch = self._patch
        items = Container(text, bare=cast(JsonPart, patch.table.placement).shape == "lines")
        tasks = [json.loads(typed, strict=False) for typed in items.values]
        rows = [(at, annotation) for at, task in enumerate(tasks) for annotation in _annotations(task)]
        for at, annotation in reversed(rows):
            self._models |= dict(_results(annotation or {}, tasks[at]))
        questions = [title for title, result in self._models.items() if "start" not in result["value"]]
        called = {"label": questions[0]} if len(questions) == 1 else {}
        changed = set()
        # The spans come last, as they quote the text.
        for title, values in sorted((patch.cells | patch.added).items(), key=lambda pair: pair[0] in self._models):
            for row, value in values.items():
                at, annotation = rows[row]
                if title in patch.added:
                    tasks[at]["data"][title] = value
                elif (own := called.get(title, title)) not in self._models:
                    _set_field(tasks[at]["data"], title, value)
                elif annotation is not None or value is not None:
                    if annotation is None:
                        rows[row] = at, (annotation := {"result": []})
                        tasks[at]["annotations"] = [*(tasks[at].get("annotations") or ()), annotation]
                    self._annotate(annotation, tasks[at], own, value)
                changed.add(at)
        for at in changed:
            items.values[at] = self._typed_like(items.values[at], tasks[at])
        items.remove({rows[row][0] for row in patch.removed})
        return str(items)

    def _annotate(self, annotation: _Object, task: _Object, title: str, value: Any) -> None:
        old = [result for own, result in _results(annotation, task) if own == title]
        model = {key: one for key, one in self._models[title].items() if key != "id"}
        if "start" in model["value"]:
            new = _spans(old, model, as_list(value) or [], task["data"].get(model.get("to_name")))
        elif value is None:
            new = []
        else:
            like = old[-1] if old else model
            answer = (
                {"choices": [value] if as_list(value) is None else as_list(value)}
                if "choices" in like["value"]
                else {"rating": value}
            )
            new = [like | {"value": like["value"] | answer}]
        results = annotation.get("result") or []
        first = results.index(old[0]) if old else len(results)
        annotation["result"] = [*results[:first], *new, *(one for one in results[first:] if one not in old)]

    def _typed_like(self, old: str, task: _Object) -> str:
        inner, outer = re.match(r"\{\r?\n([ \t]*)", old), re.search(r"(\r?\n)([ \t]*)\}$", old)
        if not (inner and outer):
            separators = (", ", ": ") if re.match(r'\{"\w+": ', old) else (",", ":")
            return json.dumps(task, ensure_ascii=not self._is_unicode, separators=separators)
        typed = json.dumps(task, ensure_ascii=not self._is_unicode, indent=inner[1].removeprefix(outer[2]))
        return typed.replace("\n", outer[1] + outer[2])


def _annotations(task: _Object) -> list[_Object | None]:
    """One for each of its rows. A task that nobody annotated has a row too."""
    return [one for one in task.get("annotations") or [] if not one.get("was_cancelled")] or [None]


def _results(annotation: _Object, task: _Object) -> Iterator[tuple[str, _Object]]:
    """Each with the title of its column."""
    for result in annotation.get("result") or []:
        if title := result_title(result, task["data"]):
            yield title, result


def _spans(old: list[_Object], model: _Object, spans: list[Any], text: Any) -> list[_Object]:
    """One that was only moved keeps its id and its label."""
    unused, new = list(old), []
    for start, end in ((span["start"], span["end"]) if isinstance(span, dict) else span for span in spans):
        words = text[start:end] if isinstance(text, str) else None
        same = [one for one in unused if words and one["value"].get("text", "").split() == words.split()]
        same += [one for one in unused if one["value"]["start"] < end and start < one["value"]["end"]]
        result = same[0] if same else model | {"value": (old or [model])[0]["value"]}
        unused = [one for one in unused if one is not result]
        quoted = {"text": words} if words is not None and "text" in result["value"] else {}
        new.append(result | {"value": result["value"] | {"start": start, "end": end} | quoted})
    return new


def _set_field(data: _Object, title: str, value: Any) -> None:
    """The column meta.author is in {"meta": {"author": ...}}."""
    for wanted in (title, _NUMBERED.sub("", title)):
        for key, cell in data.items():
            if names.key(key) == names.key(wanted):
                data[key] = value
                return
            if isinstance(cell, dict) and wanted.startswith(f"{key}."):
                _set_field(cell, wanted[len(key) + 1 :], value)
                return
    data[title] = value
