"""Checking what a retrieval run is asked to do, and queueing it."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, ValidationError

from pyhighlights_core.errors import DamagedFile, InputError
from pyhighlights_core.evaluators.retrieval.audit import audit_collection
from pyhighlights_core.evaluators.retrieval.bm25 import BM25, check_language
from pyhighlights_core.evaluators.retrieval.collection import Collection
from pyhighlights_core.evaluators.retrieval.encoder import DEFAULT_MODEL, SentenceEncoder
from pyhighlights_core.extras import require
from pyhighlights_core.models.model_files import Device, check_device
from pyhighlights_core.models.pretrained import short_name
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.runs.executors import Executor, require_executor
from pyhighlights_core.runs.launch import start_worker
from pyhighlights_core.runs.manifest import Manifest, versions_of
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import quoted

DEPTH = 100
MAX_DEPTH = 10_000
_LIBRARIES: tuple[str, ...] = ("ir-measures", "bm25s")


class RetrievalSettings(BaseModel):
    split: str
    k: tuple[int, ...] = (10,)
    depth: int = DEPTH
    """How many results a query keeps, and how many hard negatives it can give."""
    query_prefix: str | None = None
    passage_prefix: str | None = None
    language: str = "english"
    executor: Executor = "local"
    device: Device = "auto"

    @classmethod
    def of(cls, run: Run) -> "RetrievalSettings":
        try:
            return cls.model_validate(run.manifest.settings)
        except ValidationError as error:
            raise DamagedFile(
                f"The manifest of the run {run.id} is damaged: settings are missing.", code="damaged-file"
            ) from error


def require_libraries() -> None:
    require("Retrieval", "ir_measures", "bm25s", "Stemmer")


def start_retrieval(
    collection: Collection,
    *,
    model: str | Path = DEFAULT_MODEL,
    k: int | Sequence[int] = 10,
    split: str | None = None,
    depth: int = DEPTH,
    query_prefix: str | None = None,
    passage_prefix: str | None = None,
    language: str = "english",
    executor: Executor = "local",
    name: str | None = None,
    workspace: Workspace | None = None,
    device: Device = "auto",
) -> Run:
    """Queue a search of `collection`, scored beside BM25, and return at once.

    Args:
        collection: From `read_collection`.
        model: A sentence-transformers model's hub name or folder, or "bm25".
        k: The metrics' cut-off, or several.
        split: Whose judgements are scored. By default test, else validation, else train.
        depth: How many results a query keeps; never fewer than `k`.
        query_prefix: Put before each query. None is the model's own.
        passage_prefix: Likewise for each document.
        language: Of BM25's stemmer and stop words, or "none".
        executor: Where texts are encoded: "local" or "ray".
        name: The run's. By default the collection's and the model's.
        workspace: Where the run is stored. By default the usual workspace.
        device: "auto" takes a GPU if there is one; "cpu" never does.

    Returns:
        The queued run. `RetrievalResult(run.wait())` reads it.

    Raises:
        InputError: An option is invalid, the judgements match no text, or the model or a library is missing.
    """
    require_libraries()
    cutoffs = tuple(dict.fromkeys([k] if isinstance(k, int) else k))
    for option, numbers in ("k", cutoffs), ("depth", (depth,)):
        if not numbers or not all(isinstance(number, int) and 1 <= number <= MAX_DEPTH for number in numbers):
            raise InputError(
                f"k, the depth and the number of negatives are whole numbers from 1 to {MAX_DEPTH:,}.",
                Hint("Choose one in that range.", option),
                code="invalid-option",
            )
    if executor not in get_args(Executor):
        raise InputError(
            f"There is no executor {quoted(executor)}.", Hint("Choose local or ray.", "executor"), code="invalid-option"
        )
    require_executor(executor)
    check_device(device)
    check_language(language := language.strip().lower())
    settings = RetrievalSettings(
        split=collection.choose_split(split),
        k=cutoffs,
        depth=max(depth, *cutoffs),
        query_prefix=query_prefix,
        passage_prefix=passage_prefix,
        language=language,
        executor=executor,
        device=device,
    )
    run = create_run(collection, str(model), settings, name, workspace or Workspace())
    start_worker([run])
    return run


def create_run(
    collection: Collection, model: str, settings: RetrievalSettings, name: str | None, workspace: Workspace
) -> Run:
    """A run that holds its own copy of the collection, so that it outlasts the user's files."""
    inputs = {"collection": collection.fingerprint}
    if model.strip().lower() == BM25:
        model, libraries = BM25, _LIBRARIES
        given = {
            "query_prefix": settings.query_prefix,
            "passage_prefix": settings.passage_prefix,
            "executor": settings.executor != "local",
        }
        if option := next(filter(given.get, given), None):
            raise InputError(
                "Prefixes and the executor are for a model that encodes.",
                Hint("Leave them out with bm25.", option),
                code="option-without-effect",
            )
    elif not model.strip():
        raise InputError(
            "No model is named.",
            Hint(f"Name a sentence-transformers model, such as {DEFAULT_MODEL}, or bm25.", "model"),
            code="missing-option",
        )
    else:
        encoder = SentenceEncoder(model, workspace=workspace)
        model, libraries, inputs["model"] = encoder.name, (*_LIBRARIES, "sentence-transformers"), encoder.identity
    faults = {finding.check: finding.sentence for finding in audit_collection(collection).findings if finding.is_fault}
    run = workspace.create_run(
        Manifest(
            name=(name or "").strip() or f"{collection.name}-{method_name(model)}",
            created=time.time(),
            kind="retrieval",
            corpus=None,
            corpus_name=collection.name,
            classes=(),
            model=model,
            settings=settings.model_dump(),
            inputs=inputs,
            leak_warning=faults.pop("shared_queries", ""),
            notes=(
                *(Note(sentence, code=check.replace("_", "-")) for check, sentence in faults.items()),
                *collection.notes,
            ),
            versions=versions_of(*libraries),
        )
    )
    collection.save(run.folder)
    return run


def method_name(model: str) -> str:
    return "BM25" if model == BM25 else short_name(model)
