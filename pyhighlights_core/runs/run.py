"""One training run: its folder, its state and its results."""

import statistics
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, ValidationError

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.folder import is_whole, load_folder, read_frame
from pyhighlights_core.corpus.receipt import Fingerprint
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.events import Event, append_event, read_events
from pyhighlights_core.storage import read_json, replacing, write_json

State = Literal["queued", "running", "finished", "cancelled", "failed", "interrupted", "damaged"]
Scores = dict[str, dict[str, float | None]]
"""Metric values by split, or by baseline. None is a metric that cannot be measured."""

MANIFEST_FILE = "manifest.json"
ACTIVE: tuple[State, ...] = ("queued", "running")
_ENDINGS: tuple[State, ...] = ("finished", "cancelled", "failed")
# A new worker takes its lock within a second or two; until then nothing tells it from a dead one.
_SECONDS_TO_START = 60


class Manifest(BaseModel):
    """All that is needed to repeat a run."""

    name: str
    created: float
    corpus: Fingerprint
    corpus_name: str
    classes: tuple[str, ...]
    model: str
    seeds: tuple[int, ...]
    settings: dict[str, Any]
    leak_warning: str = ""
    notes: tuple[str, ...] = ()
    versions: dict[str, str] = {}


class Run:
    """A view of `runs/<name>/<started>`. It reads the disk on each call, so it follows a live worker."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def id(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    @property
    def workspace_root(self) -> Path:
        return self.folder.parents[2]

    @property
    def title(self) -> str:
        """The name as typed and the local starting time, for a list of runs."""
        try:
            return f"{self.manifest.name} · {time.strftime('%d %b, %H:%M:%S', time.localtime(self.manifest.created))}"
        except InputError:
            return self.id

    @cached_property
    def manifest(self) -> Manifest:
        try:
            return Manifest.model_validate(read_json(self.folder / MANIFEST_FILE))
        except ValidationError as error:
            raise InputError(f"{self.folder / MANIFEST_FILE} is damaged: fields are missing.") from error

    @property
    def classes(self) -> tuple[str, ...]:
        return self.manifest.classes

    @property
    def corpus_fingerprint(self) -> str:
        return self.manifest.corpus

    @property
    def seeds(self) -> tuple[int, ...]:
        return self.manifest.seeds

    @property
    def finished_seeds(self) -> tuple[int, ...]:
        return tuple(self._results())

    def corpus(self) -> Corpus:
        return load_folder(self.workspace_root / "corpora" / self.corpus_fingerprint)

    @property
    def state(self) -> State:
        return self.status()[0]

    def status(self) -> tuple[State, str]:
        """The state, and the cause of one that went wrong."""
        try:
            created = self.manifest.created
            events = self._last_events()
            had_begun, alive = bool(events), False
            if events.keys().isdisjoint(_ENDINGS):
                alive = self._worker_is_alive()
                # Again, since a worker that has just let go of its lock wrote its ending first.
                events = self._last_events()
            self._check_files(finished="finished" in events)
        except InputError as error:
            return "damaged", str(error)
        for ending in _ENDINGS:
            if ending in events:
                return ending, events[ending].get("cause", "")
        if alive or (not had_begun and time.time() - created < _SECONDS_TO_START):
            return "running" if "started" in events else "queued", ""
        return "interrupted", "Its worker stopped without a word, as when the computer shuts down. Start it again."

    def _last_events(self) -> dict[str, Event]:
        return {event["event"]: event for event in self.events()}

    def _check_files(self, finished: bool) -> None:
        if not self.folder.is_dir():
            raise InputError(f"{self.folder} has been deleted.")
        seeds = self.finished_seeds
        for path in map(self._predictions_path, seeds):
            if not is_whole(path):
                raise InputError(f"{path} is missing or cut short.")
        if finished and len(seeds) < len(self.seeds):
            raise InputError(f"{self.folder / 'results.json'} is missing or incomplete.")

    @property
    def notes(self) -> list[str]:
        """What its user should know about how it was set up."""
        return list(filter(None, [self.manifest.leak_warning, *self.manifest.notes]))

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    def wait(self) -> "Run":
        """Block until the run has finished. Raises with the cause if it ends any other way."""
        while self.is_active:
            time.sleep(0.2)
        state, cause = self.status()
        if state != "finished":
            raise InputError(f"The run {self.id} did not finish ({state}). {cause}".strip())
        return self

    def worker_lock(self) -> BaseFileLock:
        """Held by the worker for as long as it lives. The system frees it however the worker ends."""
        return FileLock(self.folder / "worker.lock")

    def _worker_is_alive(self) -> bool:
        if not (self.folder / "worker.lock").exists():
            return False
        try:
            # One look at a time: otherwise two readers would each take the other for the worker.
            with FileLock(self.folder / "looking.lock"), self.worker_lock().acquire(blocking=False):
                return False
        except Timeout:
            return True
        except OSError:
            return False  # A read-only copy of a workspace has no workers.

    def cancel(self) -> None:
        """Ask the worker to stop. Seeds that have finished are kept."""
        (self.folder / "cancel").touch()

    @property
    def cancel_requested(self) -> bool:
        return (self.folder / "cancel").exists()

    def log(self, event: str, **details: Any) -> None:
        append_event(self.folder / "events.jsonl", event, **details)

    def events(self) -> list[Event]:
        return read_events(self.folder / "events.jsonl")

    def model_path(self, seed: int) -> Path:
        return self.folder / f"model-seed={seed}.safetensors"

    def _predictions_path(self, seed: int) -> Path:
        return self.folder / f"predictions-seed={seed}.parquet"

    def stored_predictions(self, seed: int) -> pd.DataFrame:
        """`split`, `sample_id`, `predicted`, `confidence`, `selected` and `scores`, without the texts."""
        return read_frame(self._predictions_path(seed))

    def store_seed(self, seed: int, predictions: pd.DataFrame, metrics: Scores, baselines: Scores) -> None:
        with replacing(self._predictions_path(seed)) as scratch:
            predictions.to_parquet(scratch, index=False)
        seeds = {**self._results(), seed: {"metrics": metrics, "baselines": baselines}}
        write_json(self.folder / "results.json", {"name": self.manifest.name, "seeds": seeds})

    def _results(self) -> dict[int, dict[str, Scores]]:
        path = self.folder / "results.json"
        if not path.exists():
            return {}
        document = read_json(path)
        try:
            return {int(seed): result for seed, result in document["seeds"].items()}
        except (KeyError, ValueError, AttributeError) as error:
            raise InputError(f"{path} is damaged: it lists no seeds.") from error

    def metrics(self) -> dict[str, Any]:
        """`{split: {metric: {"mean", "std"}}}` over the finished seeds."""
        return _summary([result["metrics"] for result in self._results().values()])

    def baselines(self) -> dict[str, Any]:
        """`{baseline: {metric: {"mean", "std"}}}` on the test split."""
        return _summary([result["baselines"] for result in self._results().values()])


def _summary(seeds: Sequence[Scores]) -> dict[str, Any]:
    return {
        part: {metric: _spread([seed[part][metric] for seed in seeds]) for metric in metrics}
        for part, metrics in (seeds[0] if seeds else {}).items()
    }


def _spread(values: Sequence[float | None]) -> dict[str, float | None]:
    """The mean and the sample standard deviation, which one seed leaves undefined."""
    known = [value for value in values if value is not None]
    return {
        "mean": statistics.fmean(known) if known else None,
        "std": statistics.stdev(known) if len(known) > 1 else None,
    }
