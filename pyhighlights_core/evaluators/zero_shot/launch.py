"""Starting one run for each model, set of queries and prompt."""

import itertools
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.zero_shot.model_config import DEFAULT_MODEL, nli_outputs
from pyhighlights_core.evaluators.zero_shot.queries import (
    LENGTH,
    Queries,
    QuerySet,
    match_classes,
    only_numbers,
    query_set,
)
from pyhighlights_core.evaluators.zero_shot.rows import Rows
from pyhighlights_core.evaluators.zero_shot.scoring import Scoring
from pyhighlights_core.io.limits import Limit
from pyhighlights_core.models.model_files import Device, check_device
from pyhighlights_core.models.pretrained import resolve_model_path, short_name
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.runs.launch import start_worker
from pyhighlights_core.runs.manifest import Manifest, versions_of
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, listing, quoted

PAIRS = Limit(
    5_000_000,
    "pairs of a text and a query",
    "Give fewer queries.",
    (Hint("Or score a sample of the texts.", "sample"),),
)
RUNS = Limit(100, "runs", "Compare fewer models, query sets or prompts at once.")
NUMBERS_NOTE = Note(
    "The queries are only numbers, which tell a model nothing.",
    Hint("Describe each class in words.", "queries"),
    code="numeric-queries",
)


def start_zero_shot(
    corpus: Corpus,
    *,
    models: str | Path | Sequence[str | Path] = DEFAULT_MODEL,
    queries: Queries | Sequence[Queries] = None,
    prompts: str | Sequence[str] = "",
    scoring: Scoring = "pair",
    sample: int | None = None,
    workspace: Workspace | None = None,
    device: Device = "auto",
) -> list[Run]:
    """Queue one zero-shot run for each model, set of queries and prompt, and return at once.

    Args:
        corpus: Its test split is scored, else its validation split, else every row.
        models: One NLI model or several, each a hub name or a folder.
        queries: One set or several. A set is a file, `{class: query or queries}`, or None for the class names.
            For a corpus with no labels, the queries name the classes.
        prompts: One or several. A prompt goes before each query, or around it if it holds `{}`.
        scoring: "pair" scores each class on its own; "softmax" normalises across the classes.
        sample: The size of a seeded sample of the texts, stratified by class. None scores all.
        workspace: Where the run is stored. By default the usual workspace.
        device: "auto" takes a GPU if there is one; "cpu" never does.

    Returns:
        The queued runs. `ZeroShotResult(run.wait())` reads one.

    Raises:
        InputError: A model is no NLI model, the queries do not fit the classes, or the work is past a limit.
    """
    if scoring not in get_args(Scoring):
        raise InputError(
            f"There is no scoring {quoted(scoring)}.",
            Hint(f"Choose {listing(get_args(Scoring), last='or')}.", "scoring"),
            code="invalid-option",
        )
    if sample is not None and sample < 1:
        raise InputError(
            f"A sample needs at least one text, not {sample}.", Hint("Give 1 or more.", "sample"), code="invalid-option"
        )
    check_device(device)
    rows = Rows.of(corpus)
    sample = sample if sample and sample < len(rows) else None
    sets, classes, notes = match_classes([query_set(one, rows.classes) for one in _as_list(queries) or [None]], rows)
    names = list(dict.fromkeys(resolve_model_path(str(model).strip()) for model in _as_list(models) or [""]))
    prompts = list(dict.fromkeys(prompt.strip() for prompt in _as_list(prompts) or [""]))
    LENGTH.check(max(map(len, prompts)), "The prompt")
    RUNS.check(len(names) * len(sets) * len(prompts), "This comparison")
    PAIRS.check((sample or len(rows)) * max(len(one.entries) for one in sets), f"Scoring {corpus.name}")
    for name in names:
        nli_outputs(name)

    workspace = workspace or Workspace()
    source, scored = workspace.store_unless_renamed(corpus), workspace.store_if_new(rows.as_test_split(classes))
    if sample:
        notes.append(
            Note(f"A sample of {sample:,} of the {count(len(rows), 'text')}, stratified by class.", code="sampled")
        )
    runs = []
    for model, one, prompt in itertools.product(names, _with_unique_names(sets), prompts):
        numbers = [NUMBERS_NOTE] if only_numbers([query for _, query in one.entries]) else []
        manifest = Manifest(
            name=" · ".join(filter(None, [corpus.name, short_name(model), one.name, prompt[:40]])),
            created=time.time(),
            kind="zero-shot",
            corpus=scored,
            corpus_name=corpus.name,
            classes=classes,
            model=model,
            settings={"queries": one.name, "prompt": prompt, "scoring": scoring, "sample": sample, "device": device},
            inputs={"source": source, "queries": one.entries},
            notes=(*numbers, *rows.notes, *notes),
            versions=versions_of("torch", "transformers"),
        )
        runs.append(workspace.create_run(manifest))
    start_worker(runs)
    return runs


def _as_list(given: Any) -> list[Any]:
    return [given] if given is None or isinstance(given, str | Path | Mapping | QuerySet) else list(given)


def _with_unique_names(sets: Sequence[QuerySet]) -> list[QuerySet]:
    seen: Counter[str] = Counter()
    apart = []
    for one in dict.fromkeys(sets):
        seen[one.name] += 1
        apart.append(one if seen[one.name] == 1 else replace(one, name=f"{one.name} ({seen[one.name]})"))
    return apart
