"""One run: its folder, its state and its results."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from filelock import BaseFileLock, FileLock, Timeout
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.display import Displayed
from pyhighlights_core.errors import InputError, RunDeleted
from pyhighlights_core.io.corpus_folder import CorpusRecord, is_complete_parquet, read_frame, write_frame
from pyhighlights_core.notes import Note, note_details, stored_notes
from pyhighlights_core.runs import results
from pyhighlights_core.runs.events import Event, append_event, read_events_backwards
from pyhighlights_core.runs.kinds import KINDS, ONLY_RESULT, UNKNOWN, Capabilities, Kind
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.results import Scores, summarize_seeds
from pyhighlights_core.runs.zero_shot_confidence import with_own_scores
from pyhighlights_core.storage import read_json, write_json
from pyhighlights_core.wording import listing
from pyhighlights_core.workspace.store import CorpusStore

State = Literal["queued", "running", "finished", "cancelled", "failed", "interrupted", "damaged"]

MANIFEST_FILE = "manifest.json"
_EVENTS_FILE = "events.jsonl"
CANCEL_FILE, CANCEL_DETAILS_FILE = "cancel", "cancel.json"
ACTIVE: tuple[State, ...] = ("queued", "running")
RESUMABLE: tuple[State, ...] = ("cancelled", "failed", "interrupted")
_ENDINGS: tuple[State, ...] = ("finished", "cancelled", "failed")
# A new worker takes its lock within a second or two; until then nothing tells it from a dead one.
_SECONDS_TO_START = 60
_SECONDS_BETWEEN_REPORTS = 1.0
_BYTES_FOR_ENDING = 64 * 1024
_SHOWN_METRICS = 10
_NO_CAUSE = Note("", code="no-cause")
_INTERRUPTED = Note(
    "Its worker stopped unexpectedly, as when the computer shuts down. Resume it to go on.", code="run-interrupted"
)


class Cancelled(Exception):
    """Raised in a worker whose run was cancelled, with the cause if one was given."""

    def __init__(self, cause: str = "") -> None:
        super().__init__(cause)
        self.cause = cause


class Run(Displayed):
    """A view of `runs/<name>/<started>`. It reads the disk on each call, so it follows a live worker.

    Attributes:
        id: `name/started`, which never changes.
        folder: Where its files are.
        state: "queued", "running", "finished", "cancelled", "failed", "interrupted" or "damaged".
        classes: The class names, which labels and predictions index.
        seeds: Those that it was asked to train. A kind without seeds has only 0.
        notes: What its user should know about how it was set up.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._reported = (0.0, "")

    @property
    def id(self) -> str:
        """`name/started`, which stays when the run is renamed."""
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

    def require_exists(self) -> None:
        """Raises `RunDeleted` if the run's folder is gone."""
        if not self.folder.is_dir():
            raise RunDeleted

    @cached_property
    def manifest(self) -> Manifest:
        self.require_exists()
        try:
            return Manifest.model_validate(read_json(self.folder / MANIFEST_FILE))
        except ValidationError as error:
            raise InputError(
                f"{self.folder / MANIFEST_FILE} is damaged: fields are missing.", code="damaged-file"
            ) from error

    def revise(self, *, name: str | None = None, comment: str | None = None) -> None:
        """Rename or annotate the run. Its `id` stays, so links to it keep working."""
        if name is not None and not name.strip():
            raise InputError("A run needs a name.", code="missing-name")
        changes = {key: text.strip() for key, text in {"name": name, "comment": comment}.items() if text is not None}
        with self._edit_manifest() as manifest:
            manifest.update(changes)

    def pin_input(self, name: str, value: Any) -> Any:
        """Record what the run found on first looking, such as a file's digest, and return what is on record."""
        with self._edit_manifest() as manifest:
            return manifest.setdefault("inputs", {}).setdefault(name, value)

    def replan(self, settings: dict[str, Any], notes: Sequence[Note]) -> None:
        """Record the settings and notes that hold, where the run found things other than they were planned."""
        changed = self.manifest.model_copy(update={"settings": settings, "notes": tuple(notes)}).model_dump(mode="json")
        with self._edit_manifest() as manifest:
            manifest.update({key: changed[key] for key in ("settings", "notes", "note_details")})

    @contextmanager
    def _edit_manifest(self) -> Iterator[dict[str, Any]]:
        self.require_exists()  # Taking the lock would make its folder again.
        with FileLock(self.folder / "looking.lock"):
            manifest = read_json(self.folder / MANIFEST_FILE)
            yield manifest
            write_json(self.folder / MANIFEST_FILE, manifest)
        vars(self).pop("manifest", None)

    @property
    def kind(self) -> Kind | None:
        """None if its manifest is damaged."""
        try:
            return self.manifest.kind
        except InputError:
            return None

    @property
    def capabilities(self) -> Capabilities:
        """What its kind can do. Nothing, if its manifest is damaged or names a kind that this version lacks."""
        return KINDS[kind] if (kind := self.kind) else UNKNOWN

    @property
    def classes(self) -> tuple[str, ...]:
        """The class names that its labels and predictions index."""
        return self.manifest.classes

    @property
    def corpus_fingerprint(self) -> str:
        if self.manifest.corpus is None:
            raise InputError(
                f"The run {self.id} is a {self.manifest.kind} run, which has no labelled corpus.", code="wrong-run-kind"
            )
        return self.manifest.corpus

    @property
    def seeds(self) -> tuple[int, ...]:
        """Those planned. A kind without seeds gives (0,), the number that its one result is stored under."""
        return self.manifest.seeds

    @property
    def finished_seeds(self) -> tuple[int, ...]:
        return tuple(self.seed_results())

    def require_finished(self, seeds: Sequence[int] = ()) -> tuple[int, ...]:
        """The finished seeds. Raises unless there is one, and `seeds` are among them."""
        if not (finished := self.finished_seeds):
            others = (Run(folder) for folder in sorted(self.folder.parent.iterdir(), reverse=True))
            hint = next((f" Of that name, {run.id} has finished." for run in others if run.state == "finished"), "")
            raise InputError(
                f"The run {self.id} has no predictions: it is {self.state}, and no seed has finished.{hint}",
                code="run-not-finished",
            )
        if unknown := [seed for seed in seeds if seed not in finished]:
            raise InputError(
                f"The run {self.id} has no finished seed {unknown[0]}. It has {listing(finished, 20)}.",
                code="unknown-seed",
            )
        return finished

    def require_scores(self, kind: Kind) -> None:
        """Raises unless it is a run of `kind` with a stored result."""
        if self.manifest.kind != kind:
            text = f"The run {self.id} is a {self.manifest.kind} run, not a {kind} run."
            raise InputError(text, code="wrong-run-kind")
        if not self.finished_seeds:
            raise InputError(f"The run {self.id} has no scores: it is {self.state}.", code="run-not-finished")

    def corpus(self) -> Corpus:
        """Load the corpus that the run was made on.

        Returns:
            The corpus, with the splits that the run used.

        Raises:
            InputError: Its kind has no labelled corpus, or the corpus is missing or damaged.
        """
        return CorpusStore(self.workspace_root).load(self.corpus_fingerprint)

    def corpus_record(self) -> CorpusRecord:
        """All about its corpus but the rows, which is quick to read."""
        return CorpusStore(self.workspace_root).record(self.corpus_fingerprint)

    @property
    def state(self) -> State:
        """queued, running, finished, cancelled, failed, interrupted or damaged."""
        return self.status()[0]

    def status(self) -> tuple[State, Note]:
        """The state, and the cause of one that went wrong, which is empty for any other."""
        try:
            events = self._last_events()
            had_begun, alive = bool(events.keys() - {"resumed"}), False
            if events.keys().isdisjoint(_ENDINGS):
                alive = self._worker_is_alive()
                # Again, since a worker that has just let go of its lock wrote its ending first.
                events = self._last_events()
            self._check_files(finished="finished" in events)
        except InputError as error:
            return "damaged", error.note
        for ending in _ENDINGS:
            if ending in events:
                return ending, _stored_cause(events[ending].get("cause"), events[ending].get("cause_details"))
        if alive or (not had_begun and time.time() - self.queued_at < _SECONDS_TO_START):
            return "running" if "started" in events else "queued", _NO_CAUSE
        return "interrupted", _INTERRUPTED

    def _last_events(self) -> dict[str, Event]:
        """Its ending alone if it has one, else the latest event of each kind since it was last resumed."""
        latest: dict[str, Event] = {}
        for event in read_events_backwards(self.folder / _EVENTS_FILE):
            latest.setdefault(event["event"], event)
            if event["event"] in ("resumed", *_ENDINGS):
                break
        return latest

    @property
    def queued_at(self) -> float:
        resumed = self._last_events().get("resumed")
        return resumed["time"] if resumed else self.manifest.created

    @property
    def has_ended(self) -> bool:
        return not self._last_events().keys().isdisjoint(_ENDINGS)

    @property
    def on_cluster(self) -> bool:
        return self.manifest.settings.get("executor") == "ray"

    def _check_files(self, finished: bool) -> None:
        self.require_exists()
        seeds = self.finished_seeds
        for path in map(self._predictions_path, seeds if self.manifest.corpus else ()):
            if not is_complete_parquet(path):
                raise InputError(f"{path} is missing or cut short.", code="damaged-file")
        for path in map(self.model_path, seeds):
            try:
                # One that cannot be opened may be busy, or have been deleted to make room.
                with suppress(OSError), safe_open(path, "np"):
                    pass
            except SafetensorError as error:
                raise InputError(
                    f"{path} is cut short. Delete it to go on without that model.", code="damaged-file"
                ) from error
        if finished and len(seeds) < len(self.seeds):
            raise InputError(f"{self.folder / 'results.json'} is missing or incomplete.", code="damaged-file")

    @property
    def notes(self) -> list[Note]:
        """What its user should know about how it was set up."""
        leak = Note(self.manifest.leak_warning, code="leak", severity="warning")
        return [note for note in (leak, *self.manifest.notes) if note]

    @property
    def is_active(self) -> bool:
        # Checking the files of a run that has ended is most of what its state costs.
        return not self.has_ended and self.state in ACTIVE

    def wait(self) -> "Run":
        """Block until the run has ended.

        Returns:
            The run, finished.

        Raises:
            InputError: It ended any other way. A failed run's error has the code of its cause.
        """
        while self.is_active:
            time.sleep(0.2)
        vars(self).pop("manifest", None)  # The worker may have replanned it.
        state, cause = self.status()
        if state != "finished":
            text = f"The run {self.id} did not finish ({state}). {cause.text}".strip()
            raise InputError(text, *cause.hints, code=cause.code if state == "failed" else "run-not-finished")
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

    def cancel(self, cause: str = "") -> None:
        """Ask the worker to stop. Seeds that have finished are kept.

        Args:
            cause: Why, for a user who did not ask for it. `status` gives it back.

        Raises:
            InputError: The run was deleted.
        """
        self.require_exists()
        if cause:
            write_json(self.folder / CANCEL_DETAILS_FILE, {"cause_details": note_details([cause])})
        else:
            (self.folder / CANCEL_DETAILS_FILE).unlink(missing_ok=True)
        (self.folder / CANCEL_FILE).write_text(cause, encoding="utf-8")

    @property
    def cancel_requested(self) -> bool:
        return (self.folder / CANCEL_FILE).exists()

    def stop_if_cancelled(self) -> None:
        if self.cancel_requested:
            details = None
            with suppress(InputError):
                details = read_json(self.folder / CANCEL_DETAILS_FILE).get("cause_details")
            raise Cancelled(_stored_cause((self.folder / CANCEL_FILE).read_text(encoding="utf-8"), details))

    def reopen(self) -> None:
        for name in CANCEL_FILE, CANCEL_DETAILS_FILE:
            (self.folder / name).unlink(missing_ok=True)
        self.log("resumed")

    def report(self, done: float, total: float, doing: str, **details: Any) -> None:
        """For the worker to call as often as it likes: records progress, and raises if the run was cancelled."""
        self.stop_if_cancelled()
        when, what = self._reported
        if doing != what or time.monotonic() - when >= _SECONDS_BETWEEN_REPORTS:
            self._reported = (time.monotonic(), doing)
            self.log("progress", done=round(done, 3), total=round(total, 3), doing=doing, **details)

    def reserve_disk_space(self) -> None:
        """So that a run which fills the disk can still say so."""
        with suppress(OSError):
            (self.folder / "room").write_bytes(bytes(_BYTES_FOR_ENDING))

    def end(self, ending: State, cause: str | None = None) -> None:
        (self.folder / "room").unlink(missing_ok=True)
        details: dict[str, Any] = {} if cause is None else {"cause": cause}
        if cause:
            details["cause_details"] = note_details([cause])
        self.log(ending, **details)

    def log(self, event: str, **details: Any) -> None:
        append_event(self.folder / _EVENTS_FILE, event, **details)

    def events(self) -> list[Event]:
        return list(read_events_backwards(self.folder / _EVENTS_FILE))[::-1]

    def model_path(self, seed: int) -> Path:
        return self.folder / f"model-seed={seed}.safetensors"

    def _predictions_path(self, seed: int) -> Path:
        return self.folder / f"predictions-seed={seed}.parquet"

    def predictions_stamp(self, seed: int) -> int:
        """For the key of a cache. It changes when they are stored again, as a run that is still scoring words does."""
        try:
            stored = self._predictions_path(seed).stat()
        except OSError:
            return 0
        return stored.st_mtime_ns + stored.st_size

    def stored_predictions(self, seed: int) -> pd.DataFrame:
        """`split`, `sample_id`, `predicted`, `confidence`, `selected` and `scores`, without the texts."""
        stored = read_frame(self._predictions_path(seed))
        return with_own_scores(stored, self.folder) if self.manifest.settings.get("scoring") == "pair" else stored

    def store_seed(
        self,
        seed: int,
        predictions: pd.DataFrame | None,
        metrics: Scores,
        baselines: Scores,
        cost: dict[str, float] | None = None,
        warnings: Sequence[str] = (),
    ) -> None:
        if predictions is not None:
            write_frame(self._predictions_path(seed), predictions)
        result = {"metrics": metrics, "baselines": baselines, "cost": cost or {}, "warnings": list(warnings)}
        stored = {**self.seed_results(), seed: result}
        # In the manifest's order, however a cluster finished them.
        seeds = {seed: stored[seed] for seed in dict.fromkeys([*self.seeds, *stored]) if seed in stored}
        results.write_results(self.folder / "results.json", self.manifest.name, seeds)

    def store_result(
        self,
        predictions: pd.DataFrame | None,
        metrics: Scores,
        baselines: Scores,
        cost: dict[str, float] | None = None,
        warnings: Sequence[str] = (),
    ) -> None:
        """`store_seed` for a kind of run that has no seeds."""
        self.store_seed(ONLY_RESULT, predictions, metrics, baselines, cost, warnings)

    def seed_results(self) -> results.BySeed:
        return results.read_results(self.folder / "results.json")

    def metrics(self) -> dict[str, Any]:
        """Average the scores of the finished seeds.

        Returns:
            `{split: {metric: {"mean", "std"}}}`. With one seed, `std` is None.
        """
        return summarize_seeds([result["metrics"] for result in self.seed_results().values()])

    def _summary(self) -> tuple[str, pd.DataFrame]:
        lines = {}
        with suppress(InputError):
            lines = {
                split: {name: f"{one['mean']:.3f}" for name, one in scores.items() if one["mean"] is not None}
                for split, scores in self.metrics().items()
            }
        return f"Run {self.id}: {self.state}", pd.DataFrame(lines).head(_SHOWN_METRICS).fillna("-").reset_index(
            names="metric"
        )

    def baselines(self) -> dict[str, Any]:
        """Average the baselines' scores on the test split.

        Returns:
            `{baseline: {metric: {"mean", "std"}}}`.
        """
        return summarize_seeds([result["baselines"] for result in self.seed_results().values()])

    def cost(self) -> dict[str, Any]:
        """Average what one seed cost.

        Returns:
            `seconds` and `peak_memory_mb`, each as `{"mean", "std"}`.
        """
        return results.cost(self.seed_results())

    def warnings(self) -> list[Note]:
        """Say what is wrong with the trained models, such as a selector that has collapsed, and what to try.

        Returns:
            Each warning once, naming its seeds unless all have it.
        """
        return results.warnings(self.seed_results())


def _stored_cause(cause: object, details: Any) -> Note:
    return stored_notes([str(cause)], details)[0] if cause else _NO_CAUSE
