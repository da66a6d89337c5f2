"""highlights runs"""

from pyhighlights_core.cli.output import AsJson, print_json, stdout
from pyhighlights_core.runs.store import Workspace


def command(as_json: AsJson = False) -> None:
    """List the stored runs, newest first."""
    listed = [(run.id, *run.status()) for run in Workspace().runs()]
    if as_json:
        print_json([{"run": run, "state": state, "cause": cause or None} for run, state, cause in listed])
        return
    for run, state, cause in listed:
        stdout.print(f"{state:<12}{run}  {cause}".rstrip())
    if not listed:
        stdout.print("No runs yet. Try: highlights train demo")
