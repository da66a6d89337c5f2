"""A training run in its worker: hands out the seeds, and stores what comes back."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.files import digest
from pyhighlights_core.models.settings import stored_settings
from pyhighlights_core.models.subwords import Subwords
from pyhighlights_core.models.word_vectors import read_vectors
from pyhighlights_core.runs.executors import execute
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import replacing
from pyhighlights_core.training import baselines
from pyhighlights_core.training.inputs import TrainingInputs
from pyhighlights_core.training.knowledge import Knowledge
from pyhighlights_core.training.loop import Status
from pyhighlights_core.training.seed import Finished, Saved, train_seed
from pyhighlights_core.version import __version__


def execute_run(run: Run) -> None:
    materials = _materials(run)
    settings, compared = materials.settings, {}
    if settings.baselines:
        run.report(0, 1, "Scoring the whole-text baseline")
        compared["whole_text"] = baselines.whole_text(materials.corpus, run.corpus_fingerprint)
    finished = run.finished_seeds
    seeds = [seed for seed in run.seeds if seed not in finished]
    statuses: dict[int, Status] = {}

    def task(seed: int) -> Callable[[], Iterator[Status | Saved | Finished]]:
        path = _checkpoint_path(run, seed)
        return partial(train_seed, materials, seed, path.read_bytes() if path.exists() else None)

    for seed, message in execute(seeds, task, settings.executor, run.stop_if_cancelled, settings.device != "cpu"):
        if isinstance(message, Status):
            statuses[seed] = message
            _report(run, seed, statuses, len(seeds))
        elif isinstance(message, Saved):
            # In this order, a kill in between repeats an epoch and leaves no gap in the curves.
            if message.epoch:
                run.log("epoch", seed=seed, **asdict(message.epoch))
            _write(_checkpoint_path(run, seed), message.checkpoint)
        else:
            _write(run.model_path(seed), message.model)
            scores = message.metrics, compared | message.baselines
            run.store_seed(
                seed, message.predictions, *scores, message.cost, [*message.warnings, *_version_warning(run)]
            )
            _checkpoint_path(run, seed).unlink(missing_ok=True)


def _materials(run: Run) -> TrainingInputs:
    settings, inputs = stored_settings(run.manifest.settings), run.manifest.inputs
    knowledge = Knowledge(**inputs["knowledge"]) if "knowledge" in inputs else None
    materials = TrainingInputs(run.corpus(), run.manifest.model, settings, knowledge)
    if "vectors_file" in inputs:
        run.report(0, 1, "Reading the word vectors")
        path = Path(settings.embeddings)
        if not path.is_file():
            raise InputError(f"The word vectors are no longer at {path}. Put them back, then resume the run.")
        if run.pin_input("vectors_sha256", found := digest(path)) != found:
            raise InputError(f"{path} has changed since this run was first started. Start a new run.")
        words = {word for frame in materials.corpus.splits.values() for tokens in frame["tokens"] for word in tokens}
        materials.vectors = read_vectors(path, words, settings.vocabulary_size)
    elif settings.hub_model:
        run.report(0, 1, "Fetching the pretrained model")
        materials.revision = run.pin_input("revision", inputs.get("revision") or Subwords(settings.hub_model).revision)
    return materials


def _version_warning(run: Run) -> list[str]:
    begun = run.manifest.versions.get("highlights-workbench", __version__)
    if begun == __version__:
        return []
    return [f"Version {__version__} trained this, in a run that {begun} began. For seeds that compare, repeat the run."]


def _report(run: Run, seed: int, statuses: dict[int, Status], seeds: int) -> None:
    """Seeds that have not begun are taken to need as many epochs as the others."""
    expected = statistics.fmean(status.expected for status in statuses.values()) * seeds
    doing = statuses[seed].doing
    detail = f"Seed {run.seeds.index(seed) + 1} of {len(run.seeds)} · {doing}" if len(run.seeds) > 1 else doing
    run.report(sum(status.done for status in statuses.values()), expected, "Training", detail=detail)


def _checkpoint_path(run: Run, seed: int) -> Path:
    return run.folder / f"checkpoint-seed={seed}.safetensors"


def _write(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)
