"""Sends runs to a Label Studio project. It only ever adds what is missing, so it can be repeated at any point."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from filelock import FileLock

from pyhighlights_core.corpus.label_sets import asked_label
from pyhighlights_core.corpus.provenance import SourceTable
from pyhighlights_core.errors import InputError
from pyhighlights_core.handoff.client import Progress, Server, connect, find_projects, import_tasks
from pyhighlights_core.handoff.label_config import ControlTags, find_controls, is_blank, labelling_config
from pyhighlights_core.handoff.tasks import (
    RowSelection,
    TaskRow,
    classes_of,
    names_row,
    task_data,
    task_prediction,
    task_rows,
)
from pyhighlights_core.notes import Hint
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, listing, quoted

TITLE_LENGTHS = range(3, 51)
# A request ends at whichever comes first. Counting spans too keeps a batch of long texts quick.
BATCH_TEXTS = 250
BATCH_SPANS = 10_000


@dataclass(frozen=True)
class PushResult:
    project: int
    url: str
    tasks: int
    """The texts of this push, all of which are now in the project."""
    new_tasks: int
    new_predictions: int
    model_version: str
    """The run and seed that pre-fill the labelling queue."""
    not_prefilled: int
    """Tasks, from this push or an earlier one, that `model_version` has no prediction for."""

    @property
    def summary(self) -> str:
        added = f"Added {count(self.new_tasks, 'text')} and {count(self.new_predictions, 'prediction')}."
        sentences = [added if self.new_predictions else "Nothing was missing."]
        if self.new_tasks < self.tasks:
            sentences.append(f"The project already held {count(self.tasks - self.new_tasks, 'text')} of this push.")
        sentences.append(f"Annotators start from the corpus's labels and the words of {self.model_version}.")
        if self.not_prefilled:
            sentences.append(f"It has none for {count(self.not_prefilled, 'other text')} in the project.")
        return " ".join(sentences)


def push(
    runs: Sequence[Run],
    title: str,
    server: Server,
    rows: RowSelection,
    progress: Progress = lambda done, total: None,
    merge: bool = False,
    prefer_seed: int | None = None,
) -> PushResult | None:
    """One task per text, with one prediction per run and seed. None, and no project, if no row is chosen.

    `prefer_seed` pre-fills a new project, in place of the first seed.
    """
    title = title.strip()
    if len(title) not in TITLE_LENGTHS:
        raise InputError(
            f"The title {quoted(title)} has {count(len(title), 'character')}.",
            Hint("A project's title needs 3 to 50 characters.", "project"),
            code="invalid-option",
        )
    frame, corpora = rows.read(runs)
    sources = [corpus.provenance.source for corpus in corpora.values()]
    if (labels := sorted(set(filter(None, map(asked_label, corpora.values())))))[1:]:
        raise InputError(
            f"These runs answer yes or no about {listing(map(quoted, labels))}, and a project asks one question. "
            "Push each label's runs to a project of its own.",
            code="several-labels",
        )
    config = labelling_config(classes_of(runs), corpora[runs[0].corpus_fingerprint].parts, "".join(labels))
    # Corpora that were loaded apart share no permanent keys.
    key = "row_key" if len({source.lineage for source in sources}) == 1 else "key"
    # A text that one seed chose comes with every seed's prediction, so whichever pre-fills has one for it.
    frame = frame[frame[key].isin(frame.loc[frame["chosen"], key])]
    texts = defaultdict(list)
    for row in task_rows(frame):
        texts[getattr(row, key), row.text].append(row)
    if not texts:
        return None
    started, done, new_predictions = False, 0, 0
    try:
        # Two pushes at once would both find the same texts missing.
        with connect(server) as client, FileLock(runs[0].workspace_root / "label-studio.lock"):
            progress(done, len(texts))
            project = _Project(client, title, classes_of(runs), config, sources)
            started, tasks_before = True, len(project.versions)
            progress(done, len(texts))
            for batch in _batches(list(texts.values())):
                new_predictions += project.add(batch, merge)
                done += len(batch)
                progress(done, len(texts))
            preferred = frame.sort_values("seed", key=lambda seeds: seeds != prefer_seed, kind="stable")
            version, not_prefilled = project.prefill(list(preferred["model_version"].unique()))
    except InputError as error:
        if not started:
            raise
        rest = f"{done:,} of {count(len(texts), 'text')} had been sent. Push again to finish: nothing is added twice."
        raise type(error)(f"{error.note.text}\n{rest}", *error.note.hints, code=error.code) from None
    url = f"{server.url}/projects/{project.id}/data"
    return PushResult(
        project.id, url, done, len(project.versions) - tasks_before, new_predictions, version, not_prefilled
    )


def _batches(texts: list[list[TaskRow]]) -> Iterator[list[list[TaskRow]]]:
    batch, spans = [], 0
    for number, rows in enumerate(texts, 1):
        batch.append(rows)
        spans += sum(len(row.prediction.selected) for row in rows)
        if len(batch) == BATCH_TEXTS or spans >= BATCH_SPANS or number == len(texts):
            yield batch
            batch, spans = [], 0


class _Project:
    """The project of that title, created if need be, and what it holds of ours. A task is its (key, text)."""

    def __init__(
        self, client: Any, title: str, classes: Sequence[str], config: str, sources: Sequence[SourceTable]
    ) -> None:
        self.client, self._sources = client, sources
        found = find_projects(client, title)
        if len(found) > 1:
            raise InputError(
                f"Projects {listing(sorted(one.id for one in found))} are all called {quoted(title)}. "
                "Nothing was sent.",
                Hint("Rename all but one in Label Studio, or choose a new title.", "project"),
                code="ambiguous-project",
            )
        project = found[0] if found else client.projects.create(title=title, label_config=config)
        self.id: int = project.id
        self.model_version: str | None = project.model_version
        self.controls = self._controls(project, classes, config)
        self.task_ids: dict[tuple[int | str, str], int] = {}
        self.versions: dict[tuple[int | str, str], set[str]] = {}
        self._read_tasks()

    def add(self, batch: list[list[TaskRow]], merge: bool) -> int:
        """Send what is missing of these texts, and say how many predictions that was."""
        tasks, additions, sent = [], [], 0
        for rows in batch:
            names: list[tuple[int | str, str]] = [(key, row.text) for row in rows for key in (row.row_key, row.key)]
            text = next((name for name in names if name in self.task_ids), names[0])
            held = self.versions.setdefault(text, set())
            missing = [task_prediction(row, self.controls, merge) for row in rows if row.model_version not in held]
            held.update(row.model_version for row in rows)
            sent += len(missing)
            if text in self.task_ids:
                additions += [one | {"task": self.task_ids[text]} for one in missing]
            else:
                tasks.append({"data": task_data(rows[0]), "predictions": missing})
        if tasks:
            import_tasks(self.client, self.id, tasks)
        if additions:
            self.client.projects.import_predictions(id=self.id, request=additions)
        return sent

    def prefill(self, versions: list[str]) -> tuple[str, int]:
        """The queue shows one model version: the one that covers most tasks, and the project's own on a tie."""
        covered = Counter(version for held in self.versions.values() for version in held)
        version = max(versions, key=lambda version: (covered[version], version == self.model_version))
        self.client.projects.update(id=self.id, model_version=version, show_collab_predictions=True)
        return version, len(self.versions) - covered[version]

    def _controls(self, project: Any, classes: Sequence[str], config: str) -> ControlTags:
        try:
            if not is_blank(project.label_config):
                return find_controls(project.label_config, classes)
        except InputError as error:
            raise InputError(
                f"The project {quoted(project.title)} cannot show these predictions. {error.note.text}\n"
                "Nothing was sent.",
                Hint(
                    "Make the change under the project's Settings > Labeling Interface, or choose a new title.",
                    "project",
                ),
                code=error.code,
            ) from error
        self.client.projects.update(id=self.id, label_config=config)
        return find_controls(config, classes)

    def _read_tasks(self) -> None:
        fields = "id,data,predictions.model_version"
        for task in self.client.tasks.list(project=self.id, page_size=500, include=fields, resolve_uri=False):
            # With the text, because offsets into a text that someone has since edited would highlight the wrong words.
            is_ours = any(names_row(task.data, source) for source in self._sources)
            text = task.data.get("row_key" if is_ours else "key"), task.data.get("text")
            if isinstance(text[0], int | str) and isinstance(text[1], str):
                self.task_ids.setdefault(text, task.id)
                self.versions.setdefault(text, set()).update(one.model_version for one in task.predictions)
