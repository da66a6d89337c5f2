"""highlights repeat"""

from pyhighlights_core.cli.options import OneRun
from pyhighlights_core.cli.output import AsJson, stderr
from pyhighlights_core.cli.trained import report_training
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.training.launch import repeat_run


def command(run: OneRun, as_json: AsJson = False) -> None:
    """Train a run again, as a new one, with the same corpus, settings and seeds."""
    earlier = Workspace().run(run)
    report_training(again := repeat_run(earlier), as_json)
    if earlier.state == "finished":
        stderr.print(
            f"The scores {'are' if again.metrics() == earlier.metrics() else 'differ from'} those of {earlier.id}."
        )
