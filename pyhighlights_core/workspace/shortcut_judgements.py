"""What an expert decided about each predictive feature: evidence, or artefact."""

import re
from pathlib import Path
from typing import get_args

from filelock import FileLock

from pyhighlights_core.audit.shortcuts.shortcut import Judgement, Shortcut
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.receipt import FINGERPRINT_PATTERN
from pyhighlights_core.errors import InputError
from pyhighlights_core.storage import read_json, write_json
from pyhighlights_core.workspace.store import CorpusStore


def load_judgements(workspace: CorpusStore, corpus: Corpus) -> dict[str, Judgement]:
    """The judgements of `corpus`, which it shares with its copies and versions."""
    path = judgements_path(workspace, corpus)
    if not path.exists():
        return {}
    judgements = read_json(path).get("marks")
    if not isinstance(judgements, dict) or any(
        judgement not in get_args(Judgement) for judgement in judgements.values()
    ):
        raise InputError(
            f'{path} is damaged: "marks" must give "evidence" or "artefact" for each feature.', code="damaged-file"
        )
    return judgements


def set_judgement(workspace: CorpusStore, corpus: Corpus, shortcut: Shortcut, judgement: Judgement | None) -> None:
    """Judge one feature, or with None take that back. Judgements that another tab made meanwhile stay."""
    path = judgements_path(workspace, corpus)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        judgements = load_judgements(workspace, corpus)
        for feature in (shortcut.feature, *shortcut.variants):
            judgements.pop(feature.key, None)
        write_json(path, {"marks": judgements | ({shortcut.feature.key: judgement} if judgement else {})})


def erase_judgements(workspace: CorpusStore, lineage: str) -> None:
    """Only with the last corpus of the lineage."""
    _path(workspace, lineage).unlink(missing_ok=True)


def judgements_path(workspace: CorpusStore, corpus: Corpus) -> Path:
    """A yes-or-no corpus has that of the corpus whose label it asks about."""
    parent = str(corpus.receipt.source.get("lineage"))
    # A receipt may come from anybody's archive.
    return _path(workspace, parent if re.fullmatch(FINGERPRINT_PATTERN, parent) else workspace.lineage(corpus))


def _path(workspace: CorpusStore, lineage: str) -> Path:
    return workspace.root / "marks" / f"{lineage}.json"
