"""A training run in its worker: hands out the seeds, and stores what comes back."""

import statistics
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.files import digest
from pyhighlights_core.models.linear_baseline import linear_baselines
from pyhighlights_core.models.settings import parse_stored_settings
from pyhighlights_core.models.subwords import SubwordVocabulary
from pyhighlights_core.models.word_encoder import is_within_reach
from pyhighlights_core.models.word_table import WordTable
from pyhighlights_core.models.word_vectors import read_vectors
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.executors import execute
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import replacing
from pyhighlights_core.training.inputs import TrainingInputs
from pyhighlights_core.training.knowledge import Knowledge
from pyhighlights_core.training.loop import Status
from pyhighlights_core.training.recipe import (
    DOWNLOAD,
    WORD_VECTORS,
    download_note,
    offline_note,
    out_of_reach,
    vectors_note,
)
from pyhighlights_core.training.seed import SavedCheckpoint, SeedResult, train_seed
from pyhighlights_core.version import __version__


def execute_run(run: Run) -> None:
    inputs = load_inputs(run)
    settings = inputs.settings
    finished = run.finished_seeds
    seeds = [seed for seed in run.seeds if seed not in finished]
    statuses: dict[int, Status] = {}

    def task(seed: int) -> Callable[[], Iterator[Status | SavedCheckpoint | SeedResult]]:
        path = _checkpoint_path(run, seed)
        return partial(train_seed, inputs, seed, path.read_bytes() if path.exists() else None)

    for seed, message in execute(seeds, task, settings.executor, run.stop_if_cancelled, settings.device != "cpu"):
        if isinstance(message, Status):
            statuses[seed] = message
            _report(run, seed, statuses, len(seeds))
        elif isinstance(message, SavedCheckpoint):
            # In this order, a kill in between repeats an epoch and leaves no gap in the curves.
            if message.epoch:
                run.log("epoch", seed=seed, **asdict(message.epoch))
            _write(_checkpoint_path(run, seed), message.checkpoint)
        else:
            _write(run.model_path(seed), message.model)
            # Only now, so that the first epoch need not wait for it.
            test = message.predictions[message.predictions["split"] == "test"]
            linear = linear_baselines(inputs.corpus, test) if settings.baselines else {}
            scores = message.metrics, linear | message.baselines
            run.store_seed(
                seed, message.predictions, *scores, message.cost, [*message.warnings, *_version_warning(run)]
            )
            _checkpoint_path(run, seed).unlink(missing_ok=True)


def load_inputs(run: Run) -> TrainingInputs:
    if run.manifest.settings.get("word_encoder"):
        with suppress(_OutOfReach):
            return _with_word_vectors(run)
        planned = run.manifest.settings
        notes = [note for note in run.manifest.notes if note.code not in (DOWNLOAD, WORD_VECTORS, "sparsity-target")]
        notes.append(offline_note(planned["word_encoder"]))
        run.replan(planned | run.manifest.inputs["if_offline"], notes)
    settings, recorded = parse_stored_settings(run.manifest.settings), run.manifest.inputs
    knowledge = Knowledge(**recorded["knowledge"]) if "knowledge" in recorded else None
    inputs = TrainingInputs(run.corpus(), run.manifest.model, settings, knowledge)
    if "vectors_file" in recorded:
        run.report(0, 1, "Reading the word vectors")
        path = Path(settings.embeddings)
        if not path.is_file():
            raise InputError(
                f"The word vectors are no longer at {path}. Put them back, then resume the run.", code="missing-file"
            )
        if run.pin_input("vectors_sha256", found := digest(path)) != found:
            raise InputError(
                f"{path} has changed since this run was first started. Start a new run.", code="changed-file"
            )
        words = {word for frame in inputs.corpus.splits.values() for tokens in frame["tokens"] for word in tokens}
        inputs.vectors = read_vectors(path, words, settings.vocabulary_size)
    elif settings.hub_model:
        run.report(0, 1, "Fetching the pretrained model")
        inputs.revision = run.pin_input(
            "revision", recorded.get("revision") or SubwordVocabulary(settings.hub_model).revision
        )
    return inputs


class _OutOfReach(Exception):
    """The word encoder cannot be had, and the run can do without it."""


def _with_word_vectors(run: Run) -> TrainingInputs:
    settings, recorded = parse_stored_settings(run.manifest.settings), run.manifest.inputs
    inputs = TrainingInputs(run.corpus(), run.manifest.model, settings, revision=recorded.get("revision"))
    # A run that has had its vectors, or a repeat of one, must not turn into another model.
    is_optional = "if_offline" in recorded and "revision" not in recorded
    if needed := download_note(settings):
        run.report(0, 1, "Fetching the pretrained model", detail=needed.text)
        if not is_within_reach(settings.word_encoder):
            raise _OutOfReach if is_optional else out_of_reach(settings.word_encoder)
    try:
        inputs.encode_words(lambda done, total: run.report(done, total, "Encoding new words"))
    except InputError as error:
        if is_optional and error.code == "model-unavailable":
            raise _OutOfReach from error
        raise
    if needed:
        notes = [note for note in run.manifest.notes if note.code != DOWNLOAD]
        run.replan(run.manifest.settings, [*notes, vectors_note(settings.word_encoder)])
    assert isinstance(inputs.vocabulary, WordTable)
    run.pin_input("revision", inputs.vocabulary.revision)
    return inputs


def _version_warning(run: Run) -> list[Note]:
    begun = run.manifest.versions.get("highlights-workbench", __version__)
    if begun == __version__:
        return []
    text = f"Version {__version__} trained this, in a run that {begun} began. For seeds that compare, repeat the run."
    return [Note(text, code="mixed-versions", severity="warning")]


def _report(run: Run, seed: int, statuses: dict[int, Status], seeds: int) -> None:
    """Seeds that have not begun are taken to need as many epochs as the others."""
    expected = statistics.fmean(status.expected for status in statuses.values()) * seeds
    stage = statuses[seed].stage
    detail = f"Seed {run.seeds.index(seed) + 1} of {len(run.seeds)} · {stage}" if len(run.seeds) > 1 else stage
    run.report(sum(status.done for status in statuses.values()), expected, "Training", detail=detail)


def _checkpoint_path(run: Run, seed: int) -> Path:
    return run.folder / f"checkpoint-seed={seed}.safetensors"


def _write(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)
