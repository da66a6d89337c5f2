"""A file that names numbered labels, such as labels.txt, mapping.txt or id2label.json."""

import json
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits, names
from pyhighlights_core.io.formats.decoding import decode
from pyhighlights_core.io.formats.text_lines import lines_in

_LABELS = "label|class|classes|category|categories|tag|topic|intent|emotion"
_FILE_NAME = re.compile(
    rf"(all|(id|idx|index)(to)?)?({_LABELS})s?(name|list|set|map|mapping|dict|vocab|(to)?(id|idx|index))?s?|mappings?"
)
_SUFFIXES = ("", ".txt", ".csv", ".tsv", ".json", ".names")
_NUMBER_FIRST = re.compile(r"(?P<number>-?\d{1,9})(?:\s*[\t,;:=|]\s*|[.)]?\s+(?:-\s+)?)(?P<name>.+)")
_NUMBER_LAST = re.compile(r"(?P<name>.+?)(?:\s*[\t,;:=|]\s*|\s+)(?P<number>-?\d{1,9})")
_HEADERS = {*names.USUAL["label"], "name", "names", "label_name", "class_name"}
_LONGEST_LINE = 200


class LabelNames(NamedTuple):
    file: str
    names: dict[int, str]
    is_listed: bool
    """Whether the file gives only their order, and so may count from 1."""


def read_label_names(path: Path, name: PurePosixPath, encoding: str | None) -> LabelNames | None:
    """None for any other file. The labels of a parallel file repeat, and names do not."""
    if name.suffix.lower() not in _SUFFIXES or not _FILE_NAME.fullmatch("".join(names.words(name.stem))):
        return None
    if path.stat().st_size > limits.CLASSES.most * _LONGEST_LINE:
        return None
    try:
        text = decode(path.read_bytes(), str(name), encoding)[0].strip()
        found = _from_json(json.loads(text)) if text.startswith(("{", "[")) else _from_lines(lines_in(text, str(name)))
    except (InputError, ValueError, TypeError, RecursionError):
        return None
    called = dict(enumerate(found)) if isinstance(found, list) else found
    are_names = all(isinstance(label, str) and len(label) < _LONGEST_LINE for label in called.values())
    if not are_names or not 1 < len(called) == len(set(called.values())) or all(map(str.isdecimal, called.values())):
        return None
    return LabelNames(str(name), called, isinstance(found, list))


def _from_json(document: Any) -> list[Any] | dict[int, Any]:
    if not isinstance(document, dict):
        return list(document)
    if len(document) == 1 or "id2label" in document:
        inner = document.get("id2label") or next(iter(document.values()))
        return _from_json(inner) if isinstance(inner, list | dict) else []
    if all(isinstance(number, int) for number in document.values()):
        return {number: label for label, number in document.items()}
    return {int(number): label for number, label in document.items()}


def _from_lines(typed: Sequence[str]) -> list[str] | dict[int, str]:
    lines = [line.strip() for line in typed if line.strip()]
    for form in (_NUMBER_FIRST, _NUMBER_LAST):
        found = [form.fullmatch(line.replace('"', "")) for line in lines]
        # Only a header has no number.
        if len(found) > 2 and not found[0] and not re.search(r"\d", lines[0]) and re.search(r"[\t,;|]", lines[0]):
            found = found[1:]
        if all(found):
            numbered = {int(match["number"]): match["name"].strip() for match in found if match}
            return numbered if len(numbered) == len(found) else []
    if len(lines) == 1:
        lines = re.split(r"\s*[\t,;]\s*", lines[0])
    elif all(re.search(r"[\t,;]", line) for line in lines):
        return []
    return [line.strip('"') for line in lines[bool(lines) and names.key(lines[0]) in _HEADERS :]]
