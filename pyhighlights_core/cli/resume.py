"""highlights resume"""

from pyhighlights_core.cli.options import OneRun
from pyhighlights_core.cli.output import AsJson, print_json, stdout
from pyhighlights_core.cli.trained import report_training
from pyhighlights_core.cli.waiting import wait_for
from pyhighlights_core.runs.launch import resume_run
from pyhighlights_core.runs.store import Workspace


def command(run: OneRun, as_json: AsJson = False) -> None:
    """Go on with a run that was cancelled, failed or interrupted, from where it stopped."""
    stopped = Workspace().run(run)
    if stopped.state not in ("queued", "running", "finished"):
        resume_run(stopped)
    if stopped.capabilities.has_model or stopped.capabilities.has_signed_scores:
        report_training(stopped, as_json)
        return
    wait_for(stopped)
    if as_json:
        print_json({"run": stopped.id, "metrics": stopped.metrics()})
    else:
        stdout.print(f"{stopped.id} has finished. See its scores: highlights results")
