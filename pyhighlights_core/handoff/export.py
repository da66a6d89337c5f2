"""Files that Label Studio imports: one per run and seed, beside their labelling config."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.handoff.label_config import find_controls, labelling_config
from pyhighlights_core.handoff.tasks import Rows, prediction, task_data
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import replacing

CONFIG_FILE = "labelling-config.xml"
HOW_TO_IMPORT = (
    f"In Label Studio, create a project, paste {CONFIG_FILE} under Labeling Setup > Custom template, "
    "and import one seed's file: a second file would add every text again."
)


@dataclass(frozen=True)
class TaskFile:
    path: Path
    """Relative to the export's folder."""
    run: Run
    seed: int
    tasks: list[dict]

    def contents(self) -> dict[Path, bytes]:
        """This file, and the config that belongs beside it."""
        return {
            self.path: json.dumps(self.tasks, ensure_ascii=False, allow_nan=False).encode(),
            self.path.with_name(CONFIG_FILE): labelling_config(self.run.classes).encode(),
        }


def task_files(runs: Sequence[Run], rows: Rows, merge: bool = False) -> list[TaskFile]:
    """A seed with no chosen row gets no file. Several runs get a folder each."""
    by_id = {run.id: run for run in runs}
    frame = rows.read(runs)
    files = []
    for (run_id, seed), part in frame[frame["chosen"]].groupby(["run", "seed"], sort=False):
        run = by_id[run_id]
        controls = find_controls(labelling_config(run.classes), run.classes)
        tasks = [
            {"data": task_data(row) | {"predicted": row.predicted}, "predictions": [prediction(row, controls, merge)]}
            for row in part.itertuples()
        ]
        path = Path(run.id if len(by_id) > 1 else "", f"label-studio-seed={seed}.json")
        files.append(TaskFile(path, run, int(seed), tasks))
    return files


def write_files(files: Sequence[TaskFile], folder: Path) -> None:
    """A run may replace its own earlier export, never another's."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder to write into.")
    for file in files:
        for earlier in (folder / file.path).parent.glob("label-studio-seed=*.json"):
            if json.dumps(f"{file.run.id} seed=", ensure_ascii=False)[:-1].encode() not in earlier.read_bytes():
                raise InputError(f"{earlier} is not from the run {file.run.id}. Name another folder, or delete it.")
    for file in files:
        for path, content in file.contents().items():
            with replacing(folder / path) as scratch:
                scratch.write_bytes(content)


def zipped(files: Sequence[TaskFile]) -> bytes:
    contents = {path: content for file in files for path, content in file.contents().items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in contents.items():
            archive.writestr(path.as_posix(), content)
    return buffer.getvalue()
