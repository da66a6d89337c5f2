"""Whether a run has an evaluation's scores."""

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.kinds import Kind
from pyhighlights_core.runs.run import Run


def require_scores(run: Run, kind: Kind) -> None:
    if run.manifest.kind != kind:
        raise InputError(f"The run {run.id} is a {run.manifest.kind} run, not a {kind} run.", code="wrong-run-kind")
    if not run.finished_seeds:
        raise InputError(f"The run {run.id} has no scores: it is {run.state}.", code="run-not-finished")
