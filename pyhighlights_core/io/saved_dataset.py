"""The folder that Hugging Face's `save_to_disk` writes: Arrow files, and JSON files that describe them."""

import json
from collections.abc import Sequence
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.formats.arrow import name_classes
from pyhighlights_core.io.layout import Member
from pyhighlights_core.io.table import Table

_STATE, _INFO, _SPLITS = "state.json", "dataset_info.json", "dataset_dict.json"


def data_files(members: Sequence[Member]) -> tuple[list[Member], list[Member]]:
    """The files that may hold rows, and those that describe them. A `map` leaves its caches in the same folder."""
    states = {
        file.name.parent: listed for file in members if file.name.name == _STATE and (listed := _listed_files(file))
    }
    folders = {*states, *(file.name.parent for file in members if file.name.suffix == ".arrow")}
    described = {_STATE: set(states), _INFO: folders, _SPLITS: {folder.parent for folder in folders}}
    about = {file for file in members if file.name.parent in described.get(file.name.name, ())}
    present = {file.name for file in members}
    for folder, listed in states.items():
        if missing := [name for name in listed if folder / name not in present]:
            raise InputError(
                f"{folder / _STATE} lists {missing[0]}, which is not there. Copy the whole folder, or zip it.",
                code="missing-file",
            )
    rest = [
        file
        for file in members
        if file not in about
        and (
            file.name.parent not in states
            or (file.name.name in states[file.name.parent] and not names.is_unlabelled(file.name.parent.name))
        )
    ]
    return rest, sorted(about)


def name_saved_classes(tables: Sequence[Table], about: Sequence[Member]) -> None:
    """Where an Arrow file does not hold its class names itself."""
    infos = {file.name.parent: file for file in about if file.name.name == _INFO}
    for table in tables:
        folder = table.file.rpartition("/")[0] or "."
        if info := next((file for parent, file in infos.items() if str(parent) == folder), None):
            name_classes(table, _document(info).get("features"))


def _listed_files(state: Member) -> list[str]:
    try:
        return [str(file["filename"]) for file in _document(state)["_data_files"]]
    except (LookupError, TypeError):
        return []


def _document(file: Member) -> dict[str, Any]:
    try:
        document = json.loads(file.path.read_bytes())
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}
