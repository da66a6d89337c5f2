"""What a run would do: the rows it asks about, the exact prompts, and how many."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.cache import model_identity
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk import cells, tables
from pyhighlights_core.evaluators.risk.conditions import population_mask
from pyhighlights_core.evaluators.risk.connection import key_secrets
from pyhighlights_core.evaluators.risk.inference import backend_for
from pyhighlights_core.evaluators.risk.outcomes import binary_labels
from pyhighlights_core.evaluators.risk.prompts import FEATURE, Prompt, PromptBuilder, value_names
from pyhighlights_core.evaluators.risk.settings import RiskSettings, parse_settings, setting_hint
from pyhighlights_core.evaluators.risk.task import Column, RiskTask
from pyhighlights_core.extras import require
from pyhighlights_core.io.corpus_folder import write_frame
from pyhighlights_core.metrics.calibration import NO_GROUP
from pyhighlights_core.models.pretrained import resolve_model_path, translate_load_errors
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.runs.launch import start_worker
from pyhighlights_core.runs.manifest import Manifest, versions_of
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, listing, split_name

ROWS_FILE = "rows.parquet"
MAX_TRAINING_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class RiskPlan:
    task: RiskTask
    """With its name and features filled in, and columns spelt as the table spells them."""
    model: str
    settings: RiskSettings
    rows: pd.DataFrame
    """`split`, `place` in the table, `label`, whether it is `asked` about, perhaps `group`, and the features."""
    outcome: str
    origin: Mapping[str, Any]
    notes: tuple[Note, ...]

    @cached_property
    def prompts(self) -> list[list[Prompt]]:
        """Of each row that is asked about, test rows first."""
        builder = PromptBuilder(self.task, self.settings, self.rows)
        return [builder.prompts(row) for row in self.rows.index[self.rows["asked"]]]

    @property
    def requests(self) -> int:
        """At most: a prompt that was answered before is not sent again."""
        return int(self.rows["asked"].sum()) * (
            2 if self.settings.method == "choice" and self.settings.both_orders else 1
        )

    @property
    def summary(self) -> str:
        asked = self.rows.loc[self.rows["asked"], "split"].value_counts()
        uses = {"test": "to measure on", "val": "to recalibrate", "train": "to fit the threshold"}
        parts = [f"{count(asked[it], f'{split_name(it)} row')} {use}" for it, use in uses.items() if it in asked]
        twice = ", each in both answer orders" if self.requests > asked.sum() else ""
        checks = " Long prompts take a few more, to see that they are read whole." if self.settings.endpoint else ""
        return f"Up to {count(self.requests, 'request')}: {listing(parts)}{twice}.{checks}"

    def preview(self) -> str:
        """The first prompt, exactly as the model gets it.

        Raises:
            InputError: A local model's chat template is needed and cannot be used.
        """
        prompt = PromptBuilder(self.task, self.settings, self.rows).prompts(0)[0]
        if not self.settings.uses_chat:
            return prompt.plain
        return backend_for(self.model, self.settings).render(prompt)

    def store(self, name: str | None = None, workspace: Workspace | None = None) -> Run:
        """The run with all that it will read, not yet handed to a worker."""
        if not self.model:
            raise InputError("No model is named.", Hint("Name a language model.", "model"), code="missing-option")
        # What would stop the worker at once is said here, before it has waited for its turn.
        if self.settings.endpoint:
            require("An endpoint", "openai")
        else:
            with translate_load_errors(self.model):
                model_identity(self.model)
        libraries = ["scikit-learn"] if self.settings.endpoint else ["scikit-learn", "torch", "transformers"]
        manifest = Manifest(
            name=(name or "").strip() or f"{self.task.name}-risk",
            created=time.time(),
            kind="risk",
            corpus=None,
            corpus_name=self.task.name,
            classes=(self.task.no, self.task.yes),
            model=self.model if self.settings.endpoint else resolve_model_path(self.model),
            settings=self.settings.model_dump(),
            inputs={"task": self.task.model_dump(), "outcome": self.outcome, "table": self.origin},
            notes=self.notes,
            versions=versions_of(*libraries),
        )
        run = (workspace or Workspace()).create_run(manifest)
        write_frame(run.folder / ROWS_FILE, self.rows)
        return run

    def start(self, name: str | None = None, key: str | None = None, workspace: Workspace | None = None) -> Run:
        """Queue the run, and return at once.

        Args:
            name: The run's. By default made from the task's.
            key: The endpoint's. It reaches the worker's environment and no file.
            workspace: Where the run is stored. By default the usual workspace.

        Returns:
            The queued run. `risk_report(run.wait())` reads it.

        Raises:
            InputError: No model is named, or it cannot be found.
        """
        run = self.store(name, workspace)
        start_worker([run], secrets=key_secrets(self.settings.endpoint, key))
        return run


def plan_risk(
    table: tables.AnyTable, task: RiskTask | str | Path | None, model: str | Path, **settings: Any
) -> RiskPlan:
    """Choose the rows to ask a language model about, and their prompts. Nothing is asked yet.

    Args:
        table: A path, a frame or a corpus.
        task: A `RiskTask` or its TOML file. A corpus with two classes needs none.
        model: A hub name, a folder, or the model's name at `endpoint`.
        **settings: Such as `method`, `rows`, `shots` and `endpoint`; docs/risk.md lists them.

    Returns:
        A `RiskPlan`: `requests` and `preview()` show what it would send, and `start()` queues it.

    Raises:
        InputError: The task does not fit the table, a setting is invalid or has no effect, or there is one class only.
    """
    chosen = parse_settings(settings)
    if task is None:
        if not isinstance(table, Corpus):
            raise InputError(
                "A table needs a task.",
                Hint("Say what to predict, and the question to ask.", "task"),
                code="missing-option",
            )
        task = tables.corpus_task(table)
    task = task if isinstance(task, RiskTask) else RiskTask.read(task)
    if isinstance(table, Corpus):
        table = tables.with_splits(table, chosen)
    source = tables.open_table(table, task.target, next(iter(task.features or task.columns), ""))
    task = tables.resolve_columns(source, task)
    notes = tables.reading_notes(source)
    labels, outcome = binary_labels(source, task.target, task.positive, task.threshold, notes)
    labelled = kept = labels.notna()
    if task.population:
        kept = labelled & population_mask(source, task.population)
        notes.append(
            Note(
                f"The population filter keeps {kept.sum():,} of {count(int(labelled.sum()), 'row')}.",
                code="population-filtered",
            )
        )
    if labels[kept].nunique() < 2:
        which = "The rows that the population filter keeps" if task.population else f"The rows of {source.name}"
        raise InputError(
            f"{which} hold only one class, or none, for {outcome}. Calibration needs both.", code="too-few-classes"
        )
    rows = pd.DataFrame({"split": tables.given_splits(source), "label": labels})[kept].astype({"label": int})
    rows = _sample_rows(_stratified_split(rows, chosen, notes), chosen, notes)
    rows["place"] = [source.where(row) for row in rows.index]
    if task.sensitive:
        column = task.columns.get(task.sensitive, Column())
        rows["group"] = value_names(
            cells.normalize_spelling(cells.column_texts(source, task.sensitive)), column, NO_GROUP
        )
    features = {FEATURE + title: cells.column_texts(source, title)[rows.index] for title in task.features}
    rows = pd.concat([rows, pd.DataFrame(features)], axis="columns").reset_index(drop=True)
    return RiskPlan(task, str(model).strip(), chosen, rows, outcome, source.origin, tuple(notes))


def _stratified_split(rows: pd.DataFrame, settings: RiskSettings, notes: list[Note]) -> pd.DataFrame:
    """Shuffled, with any missing split taken from the training rows, stratified by label."""
    rows = rows.sample(frac=1, random_state=settings.seed)
    present = set(rows["split"])
    test = 0 if "test" in present else settings.test_share(len(rows))
    val = 0 if "val" in present else settings.val_size
    if test > settings.test_size:
        notes.append(
            Note(
                f"With only {count(len(rows), 'row')}, {test:.0%} of them are test rows.",
                setting_hint("You may choose another share.", "test_size"),
                code="test-share-raised",
            )
        )
    classes = rows[rows["split"] == "train"].groupby("label")["label"]
    position = (classes.cumcount() + 0.5) / classes.transform("size")
    rows.loc[position.index, "split"] = np.select([position < test, position < test + val], ["test", "val"], "train")
    if present != {"train"}:
        notes.append(
            Note(f"The table's own splits are kept: {listing(sorted(map(split_name, present)))}.", code="splits-kept")
        )
    return rows


def _sample_rows(rows: pd.DataFrame, settings: RiskSettings, notes: list[Note]) -> pd.DataFrame:
    """A larger sample holds every smaller one, so asking for more rows pays only for the new ones."""
    test, val, train = (rows[rows["split"] == split] for split in ("test", "val", "train"))
    if settings.rows and settings.rows < len(test):
        notes.append(
            Note(f"A random {settings.rows:,} of the {len(test):,} test rows are asked about.", code="sampled")
        )
        test = test.head(settings.rows)
    if test["label"].nunique() < 2:
        raise InputError(
            f"There is only one class, or none, among {count(len(test), 'test row')}.",
            Hint("Ask about more rows.", "rows"),
            setting_hint("Or raise the test share.", "test_size", "0.5"),
            code="too-few-classes",
        )
    if len(train) > MAX_TRAINING_ROWS:
        notes.append(
            Note(
                f"The baselines learn from a random {MAX_TRAINING_ROWS:,} of the {len(train):,} training rows.",
                code="sampled",
            )
        )
        train = train.head(MAX_TRAINING_ROWS)
    fitting = min(settings.fit_rows, len(test))
    # Half of the training rows stay unasked, to serve as examples.
    for_threshold = min(fitting, len(train) // 2) if settings.threshold is None else 0
    _check_examples(train["label"].iloc[for_threshold:], settings)
    train = train.assign(asked=np.arange(len(train)) < for_threshold)
    return pd.concat([test.assign(asked=True), val.head(fitting).assign(asked=True), train])


def _check_examples(labels: pd.Series, settings: RiskSettings) -> None:
    yes = int(labels.sum())
    most = 2 * min(yes, len(labels) - yes) if settings.balance_shots else len(labels)
    if settings.shots > most:
        kind = "balanced examples" if settings.balance_shots else "examples"
        raise InputError(
            f"The training rows can give {most:,} {kind}, not {settings.shots}.",
            Hint("Ask for fewer.", "shots"),
            code="too-few-rows",
        )
