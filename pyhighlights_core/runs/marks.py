"""What an expert decided about each predictive feature: evidence, or artefact."""

from pathlib import Path
from typing import get_args

from filelock import FileLock

from pyhighlights_core.audit.shortcuts.shortcut import Mark, Shortcut
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.workspace import Workspace
from pyhighlights_core.storage import read_json, write_json


def load_marks(workspace: Workspace, corpus: Corpus) -> dict[str, Mark]:
    """The marks of `corpus`, which it shares with its repaired copies."""
    path = _path(workspace, corpus)
    if not path.exists():
        return {}
    marks = read_json(path).get("marks")
    if not isinstance(marks, dict) or any(mark not in get_args(Mark) for mark in marks.values()):
        raise InputError(f'{path} is damaged: "marks" must give "evidence" or "artefact" for each feature.')
    return marks


def set_mark(workspace: Workspace, corpus: Corpus, shortcut: Shortcut, mark: Mark | None) -> None:
    """Mark one feature, or with None take its mark off. Marks that another tab made meanwhile stay."""
    path = _path(workspace, corpus)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        marks = load_marks(workspace, corpus)
        for feature in (shortcut.feature, *shortcut.variants):
            marks.pop(feature.key, None)
        write_json(path, {"marks": marks | ({shortcut.feature.key: mark} if mark else {})})


def _path(workspace: Workspace, corpus: Corpus) -> Path:
    return workspace.root / "marks" / f"{corpus.origin}.json"
