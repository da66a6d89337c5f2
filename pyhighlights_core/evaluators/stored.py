"""An evaluation's own tables, and whether a run has them."""

from pathlib import Path

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.manifest import Kind
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import replacing


def write_frame(path: Path, frame: pd.DataFrame) -> None:
    with replacing(path) as scratch:
        frame.to_parquet(scratch, index=False)


def require_scores(run: Run, kind: Kind) -> None:
    if run.manifest.kind != kind:
        raise InputError(f"The run {run.id} is a {run.manifest.kind} run, not a {kind} run.")
    if not run.finished_seeds:
        raise InputError(f"The run {run.id} has no scores: it is {run.state}.")
