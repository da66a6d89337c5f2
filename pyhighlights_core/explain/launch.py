"""Starting a run of a user's own model."""

import dataclasses
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.receipt import Step
from pyhighlights_core.errors import InputError, message
from pyhighlights_core.explain.classes import map_classes
from pyhighlights_core.explain.classifier_config import output_names
from pyhighlights_core.explain.function import Function
from pyhighlights_core.explain.own_model import Method, OwnModel, same_as_stored
from pyhighlights_core.explain.predictor import ATTACHED, is_of_function
from pyhighlights_core.models.pretrained import resolve_model_path, short_name
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare.tracking import tracked
from pyhighlights_core.runs.launch import start_worker
from pyhighlights_core.runs.manifest import Manifest, versions_of
from pyhighlights_core.runs.run import RESUMABLE, Cancelled, Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, listing, quoted, split_name

DEFAULT_METHOD: Method = "occlusion"
_LIBRARIES = {"occlusion": ("torch", "transformers"), "integrated-gradients": ("torch", "transformers", "captum")}
_TEXTS_TRIED = 3


class Explaining(NamedTuple):
    """What a run would do. Making one stores nothing, and reads no weights."""

    corpus: Corpus
    """With a test split, and the run's classes."""
    manifest: Manifest
    function: Function | None


def explain_model(
    corpus: Corpus,
    model: Any,
    *,
    classes: Mapping[Any, Any] | Sequence[Any] | None = None,
    method: Method = DEFAULT_METHOD,
    name: str | None = None,
    workspace: Workspace | None = None,
) -> Run:
    """Run your own model over a corpus's test texts, and score each word for or against its answer.

    Args:
        corpus: Its test split is explained, else its validation split, else every row.
        model: A Hugging Face sequence classifier, by its name or folder. Or a function from a list of texts to one
            row of probabilities a text, or anything with `predict_proba`, such as a scikit-learn pipeline.
        classes: `{the model's name for an output: the corpus's class}`, where the names differ. Or a list with the
            class of each output in order, which a function that returns a bare array needs.
        method: "occlusion", or for a Hugging Face name or folder "integrated-gradients".
        name: The run's name. By default the corpus's and the model's.
        workspace: Where the corpus and the run are stored. By default the usual one.

    Returns:
        The run. A name or a folder is queued, and `run.wait()` blocks until it has finished. A Python object runs in
        this process, so its run has finished. The object is never stored: `attach_model` gives it to a later process.

    Raises:
        InputError: The model cannot be loaded or gives no probabilities, or an output has no class.
    """
    return start_explaining(plan_explaining(corpus, model, classes, method, name), workspace or Workspace())


def plan_explaining(
    corpus: Corpus,
    model: Any,
    classes: Mapping[Any, Any] | Sequence[Any] | None = None,
    method: Method = DEFAULT_METHOD,
    name: str | None = None,
) -> Explaining:
    is_named = isinstance(model, str | Path)
    _check_options(corpus, classes, method, is_named)
    split = explained_split(corpus)
    listed = None if classes is None or isinstance(classes, Mapping) else [str(one) for one in classes]
    function = columns = None
    if is_named:
        model = resolve_model_path(str(model).strip())
        outputs = output_names(model)
    else:
        sample = corpus.splits[split]["text"][:_TEXTS_TRIED].tolist()
        # Outputs that have no names are known by their places.
        columns = None if listed is None else [str(place) for place in range(len(listed))]
        function = Function(model, sample, columns, corpus.is_pair)
        model, outputs = function.name, function.outputs
    if listed is not None and len(listed) != len(outputs):
        named = count(len(listed), "class is", "classes are")
        raise InputError(
            f"The model has {count(len(outputs), 'output')}, but {named} given.",
            Hint("Give one for each.", "classes"),
            code="invalid-option",
        )
    given = classes if isinstance(classes, Mapping) else dict(zip(outputs, listed or (), strict=False))
    found = map_classes(outputs, corpus.classes, given)
    explained, notes = _as_test_split(corpus, split, found.classes)
    manifest = Manifest(
        name=(name or "").strip() or f"{corpus.name} · {short_name(model)}",
        created=time.time(),
        kind="explained",
        corpus=explained.fingerprint,
        corpus_name=corpus.name,
        classes=found.classes,
        model=model,
        settings={
            "method": method,
            "function": not is_named,
            "classes": dict(zip(outputs, found.targets, strict=True)),
            "columns": columns,
            "pair": corpus.is_pair,
            "tokenizer": corpus.tokenizer,
        },
        notes=(*notes, *found.notes),
        versions=versions_of(*(_LIBRARIES[method] if is_named else ())),
    )
    return Explaining(explained, manifest, function)


def start_explaining(plan: Explaining, workspace: Workspace) -> Run:
    workspace.store_unless_renamed(plan.corpus)
    run = workspace.create_run(plan.manifest.model_copy(update={"created": time.time()}))
    if plan.function is None:
        start_worker([run])
    else:
        ATTACHED[run.folder] = OwnModel.of(run, plan.function)
        _execute_here(run)
    return run


def attach_model(run: Run, model: Any) -> Run:
    """Give a run its Python model again, as after a notebook was restarted. A run that was stopped is then finished.

    Args:
        run: A run that `explain_model` made of a function or a pipeline.
        model: That function or pipeline.

    Returns:
        `run`, which this process can now probe and apply to new texts.

    Raises:
        InputError: The run is of another kind, or `model` does not give the answers that the run stored.
    """
    if not is_of_function(run):
        raise InputError(f"The run {run.id} was not made of a Python object, so it takes none.", code="wrong-run-kind")
    sample, settings = run.corpus().splits["test"]["text"][:_TEXTS_TRIED].tolist(), run.manifest.settings
    ATTACHED[run.folder] = same_as_stored(run, Function(model, sample, settings["columns"], settings["pair"]))
    if run.state in RESUMABLE:
        run.reopen()
        _execute_here(run)
    return run


def _execute_here(run: Run) -> None:
    """As the worker would, but an error in the user's function reaches them with its traceback."""
    from pyhighlights_core.explain.job import execute_run

    with run.worker_lock():
        run.log("started")
        try:
            execute_run(run)
        except Cancelled as cancelled:
            run.end("cancelled", cancelled.cause)
        except KeyboardInterrupt:
            run.end("cancelled")
            raise
        except Exception as error:
            stopped = Note(f"It stopped on {type(error).__name__}: {error}.", code="unexpected-error", severity="error")
            run.end("failed", message(error) if isinstance(error, InputError) else stopped)
            raise
        else:
            run.end("finished")


def _check_options(corpus: Corpus, classes: object, method: str, is_named: bool) -> None:
    if not isinstance(corpus, Corpus):
        raise InputError(
            f"The texts must be a Corpus, not a {type(corpus).__name__}. open_corpus() gives one.", code="wrong-type"
        )
    if corpus.multi_label:
        raise InputError(
            f"A text of {quoted(corpus.name)} may have several labels, and a model is explained on one class a text.",
            Hint("Choose one label, to be answered with yes or no.", "one_label"),
            code="multi-label",
        )
    if isinstance(classes, str | set | frozenset):
        raise InputError("The classes are a list in the order of the model's outputs, or a dict.", code="wrong-type")
    if method not in get_args(Method):
        hint = Hint(f"Choose {listing(get_args(Method), last='or')}.", "method")
        raise InputError(f"There is no method {quoted(method)}.", hint, code="invalid-option")
    if method != "occlusion" and not is_named:
        raise InputError(
            "Gradients need the model's weights, which a Python object does not show.",
            Hint("Give the model's name or folder, or use occlusion.", "method", "occlusion"),
            code="conflicting-options",
        )


def explained_split(corpus: Corpus) -> str:
    """The test split, else the validation split, else all that there is."""
    split = next((name for name, rows in reversed(corpus.sizes.items()) if rows), None)
    if split is None:
        raise InputError(f"{quoted(corpus.name)} has no texts.", code="no-texts")
    return split


def _as_test_split(corpus: Corpus, split: str, classes: tuple[str, ...]) -> tuple[Corpus, list[Note]]:
    """The corpus that the run names, with every row. Review and Results read its test split and its classes."""
    if split == "test" and classes == corpus.classes:
        return corpus, []
    splits = {"test" if name == split else name: frame for name, frame in corpus.splits.items() if len(frame)}
    rows = "every row" if len(splits) == 1 else f"its {split_name(split)} split"
    missing = Note(f"{quoted(corpus.name)} has no test split, so {rows} stands in for one.", code="missing-split")
    notes = [] if split == "test" else [missing]
    step = Step(
        step="Explain",
        settings={},
        parent=corpus.fingerprint,
        rows_before=corpus.sizes,
        rows_after={name: len(frame) for name, frame in splits.items()},
        notes=(Note("The rows and classes that a model is explained on.", code="explained-rows"), *notes),
    )
    copy = dataclasses.replace(
        corpus,
        name=f"{corpus.name} (explained)",
        splits=splits,
        classes=classes,
        receipt=corpus.receipt.followed_by(step),
    )
    return tracked(corpus, copy, np.arange(sum(corpus.sizes.values()))), notes
