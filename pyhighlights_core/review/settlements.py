"""How disagreements were settled, in the workspace's `settlements/`. They belong to no run, and outlive each."""

import dataclasses
from contextlib import suppress
from pathlib import Path

from pyhighlights_core.errors import DamagedFile, InputError
from pyhighlights_core.review.corrections import Answer, Settlement
from pyhighlights_core.review.disagreements import Disagreement
from pyhighlights_core.runs.workspace import Workspace
from pyhighlights_core.storage import read_json, write_json


def settle(workspace: Workspace, disagreement: Disagreement, answer: Answer | None, by: str = "") -> None:
    """`answer` is that of one of its options. It replaces an earlier settlement."""
    if answer not in [option.answer for option in disagreement.options]:
        raise InputError(f"{disagreement.title} cannot be settled with an answer that is not among its options.")
    write_json(_path(workspace, disagreement), {"answer": answer, "by": by})


def with_settlement(workspace: Workspace, disagreement: Disagreement) -> Disagreement:
    """A damaged record settles nothing, so the question is asked again."""
    if (path := _path(workspace, disagreement)).is_file():
        with suppress(DamagedFile, KeyError):
            record = read_json(path)
            answer = tuple(record["answer"]) if isinstance(record["answer"], list) else record["answer"]
            if answer in [option.answer for option in disagreement.options]:
                place = disagreement.split, disagreement.sample_id, disagreement.subject
                return dataclasses.replace(disagreement, settlement=Settlement(*place, answer, str(record["by"])))
    return disagreement


def _path(workspace: Workspace, disagreement: Disagreement) -> Path:
    # A file each, so two people who settle at once cannot overwrite each other's other decisions.
    return workspace.root / "settlements" / f"{disagreement.key}.json"
