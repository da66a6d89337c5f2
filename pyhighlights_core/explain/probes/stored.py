"""A run's probes, kept in its folder."""

from collections.abc import Sequence

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from pyhighlights_core.errors import DamagedFile
from pyhighlights_core.explain.probes.result import Probe
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import read_json, write_json

_FILE = "probes.json"


def read_probes(run: Run) -> list[Probe]:
    """The one that was asked last comes last. Empty if the run was never probed."""
    if not (path := run.folder / _FILE).exists():
        return []
    try:
        return TypeAdapter(list[Probe]).validate_python(read_json(path).get("probes"))
    except ValidationError as error:
        raise DamagedFile(f"{path} is damaged. Probe the run again.", code="damaged-file") from error


def store_probes(run: Run, probes: Sequence[Probe]) -> None:
    """Each takes the place of an earlier one of the same feature. What another tab stored meanwhile stays."""
    run.require_exists()  # Taking the lock would make its folder again.
    with FileLock(run.folder / "probes.lock"):
        try:
            earlier = read_probes(run)
        except DamagedFile:
            earlier = []
        new = {probe.key: probe for probe in probes}
        latest = {probe.key: probe for probe in earlier if probe.key not in new} | new
        write_json(run.folder / _FILE, {"probes": [probe.model_dump(mode="json") for probe in latest.values()]})
