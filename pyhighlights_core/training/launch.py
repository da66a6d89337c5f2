"""Starting training runs: one, a grid, or an earlier one again."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.models.registry import DEFAULT_METHOD
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.launch import start_worker
from pyhighlights_core.runs.manifest import Manifest, versions_of
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.training.artefacts import hiding_artefacts
from pyhighlights_core.training.grid import MAX_RUNS, Grid
from pyhighlights_core.training.knowledge import Knowledge
from pyhighlights_core.training.plan import Plan, plan_training
from pyhighlights_core.training.yes_or_no import LabelQuestions
from pyhighlights_core.workspace.shortcut_judgements import load_judgements

Entries = str | Path | Sequence[str] | None
_LIBRARIES = ("torch", "numpy", "transformers")


def start_training(
    corpus: Corpus,
    *,
    model: str = DEFAULT_METHOD,
    seeds: Sequence[int] = (0,),
    name: str | None = None,
    settings: Mapping[str, Any] | None = None,
    knowledge: Entries = None,
    links: str | None = None,
    workspace: Workspace | None = None,
) -> Run:
    """Queue a training run and return at once. A missing validation or test split is cut first.

    Args:
        corpus: What to train on.
        model: The method, such as "fr" or "mcd".
        seeds: One model is trained for each.
        name: The run's name. By default the corpus's and the method's.
        settings: Changes to the defaults for this corpus, such as `{"epochs": 10, "never": ["sent from my phone"]}`.
        knowledge: For the grounded method: a file with one entry a line, or a list of entries.
        links: For the grounded method: the column with each text's entry numbers.
        workspace: Where the corpus and the run are stored. By default the usual one.

    Returns:
        The run. `run.wait()` blocks until it has finished.

    Raises:
        InputError: If the corpus cannot be trained on, or an argument or a setting is invalid. Nothing is queued.
    """
    one_each = {key: [value] for key, value in (settings or {}).items()}
    return start_cells(corpus, Grid([model], seeds, one_each, name, knowledge, links), workspace)[0]


def start_grid(
    corpus: Corpus,
    *,
    models: Sequence[str] = (DEFAULT_METHOD,),
    seeds: Sequence[int] = (0,),
    name: str | None = None,
    settings: Mapping[str, Any] | None = None,
    knowledge: Entries = None,
    links: str | None = None,
    workspace: Workspace | None = None,
    for_label: Sequence[str] = (),
) -> list[Run]:
    """Queue one run for each model and each combination of settings, and return at once.

    Args:
        corpus: What to train on.
        models: The methods to compare.
        seeds: Each run trains one model for each.
        name: How the runs' names start. They go on with what varies.
        settings: Changes to the defaults. A list holds the values to try.
        knowledge: As for `start_training`.
        links: As for `start_training`.
        workspace: Where the corpus and the runs are stored. By default the usual one.
        for_label: Where a text has several labels, those to train yes-or-no runs for, or `["all"]`.

    Returns:
        The runs, in the order of the queue.

    Raises:
        InputError: If there would be more than 100 runs, or any of them cannot start. Nothing is queued.
    """
    return start_cells(corpus, Grid(models, seeds, settings or {}, name, knowledge, links, for_label), workspace)


def start_cells(corpus: Corpus, grid: Grid, workspace: Workspace | None = None) -> list[Run]:
    """Every cell is checked before the first is queued."""
    if grid.for_label or getattr(corpus, "multi_label", False):
        workspace = workspace or Workspace()
        # A file may be a later version of a stored corpus, whose judgements then hold for its labels.
        return start_labels(LabelQuestions(workspace.identify(corpus)), grid, workspace)
    plan = plan_training(corpus)
    return start_manifests(plan.corpus, plan_manifests(plan, grid), workspace or Workspace())


def start_labels(questions: LabelQuestions, grid: Grid, workspace: Workspace) -> list[Run]:
    """The grid's runs for each of its labels."""
    labels = questions.chosen(grid.for_label)
    if (size := len(labels) * len(grid.cells(""))) > MAX_RUNS:
        raise InputError(f"At most {MAX_RUNS} runs start at once. These labels make {size:,}.", code="over-limit")
    corpora, manifests = [], []
    for label in labels:
        plan, about = questions.plan(label), {"yes_or_no": questions.record(label)}
        named = replace(grid, name=f"{name}-{label}" if (name := (grid.name or "").strip()) else None)
        manifests += [one.model_copy(update={"inputs": one.inputs | about}) for one in plan_manifests(plan, named)]
        corpora.append(plan.corpus)
    # The labels' corpora share their judgements, so any one of them serves the runs of all.
    for corpus in corpora[:-1]:
        workspace.store_unless_renamed(corpus)
    return start_manifests(corpora[-1], manifests, workspace)


def start_manifests(corpus: Corpus, manifests: Sequence[Manifest], workspace: Workspace) -> list[Run]:
    workspace.store_unless_renamed(corpus)
    judgements = load_judgements(workspace, corpus)
    runs = [workspace.create_run(hiding_artefacts(manifest, judgements)) for manifest in manifests]
    start_worker(runs)
    return runs


def plan_manifests(plan: Plan, grid: Grid) -> list[Manifest]:
    corpus, now, manifests = plan.corpus, time.time(), []
    knowledge = Knowledge.of(corpus, grid.knowledge, grid.links) if "grounded" in grid.models else None
    # Methods are compared on one kind of encoder, and all but the default have a GRU.
    plan = plan if len(grid.models) == 1 else replace(plan, word_encoder="")
    for position, cell in enumerate(grid.cells(corpus.name)):
        known = knowledge if cell.model == "grounded" else None
        settings = plan.validate_settings(cell.changes, cell.model, len(known.entries) if known else 0)
        inputs: dict[str, Any] = {"knowledge": asdict(known)} if known else {}
        if settings.vectors_file:
            inputs["vectors_file"] = settings.vectors_file.name
        if settings.word_encoder and "word_encoder" not in cell.changes:
            scratch = plan.settings({**cell.changes, "recipe": "scratch"}, cell.model)
            inputs["if_offline"] = scratch.model_dump(include={"recipe", "word_encoder", "batch_size", "sparsity"})
        manifests.append(
            Manifest(
                name=cell.name,
                # Apart, since the queue goes by it.
                created=now + position / 1000,
                corpus=corpus.fingerprint,
                corpus_name=corpus.name,
                classes=corpus.classes,
                model=cell.model,
                seeds=tuple(dict.fromkeys(grid.seeds)),
                settings=settings.model_dump(),
                inputs=inputs,
                leak_warning=plan.leak_warning,
                notes=(
                    *plan.notes,
                    *plan.settings_notes(settings, cell.model, cell.changes),
                    *([known.note] if known else []),
                ),
                versions=versions_of(*_LIBRARIES),
            )
        )
    return manifests


def repeat_run(run: Run) -> Run:
    """Queue a new run with the corpus, settings and seeds of an earlier one.

    Args:
        run: A training run.

    Returns:
        The new run, in the same workspace. A note says so if library versions have changed.

    Raises:
        InputError: If `run` is of another kind, or its corpus is no longer stored.
    """
    earlier = run.manifest
    if not run.capabilities.has_model:
        raise InputError(
            f"Only a training run can be repeated, and {run.id} is of the kind {earlier.kind}.", code="wrong-run-kind"
        )
    run.corpus()
    now = versions_of(*_LIBRARIES)
    changed = [f"{name} {was}, now {now.get(name)}" for name, was in earlier.versions.items() if now.get(name) != was]
    caution = f" That ran on other versions ({'; '.join(changed)}), so scores may differ." if changed else ""
    notes = (*earlier.notes, Note(f"A repeat of {run.id}.{caution}", code="repeated-run"))
    manifest = earlier.model_copy(update={"created": time.time(), "versions": now, "notes": notes, "comment": ""})
    again = Workspace(run.workspace_root).create_run(manifest)
    start_worker([again])
    return again
