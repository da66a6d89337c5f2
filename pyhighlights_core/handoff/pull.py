"""Reads annotations from a Label Studio server, or from a file that it exported. It writes nothing there."""

import dataclasses
import json
from collections.abc import Iterator
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.handoff.client import Progress, Server, connect, find_projects
from pyhighlights_core.handoff.feedback import Feedback, Project
from pyhighlights_core.handoff.label_config import ControlTags, find_controls, labelling_config
from pyhighlights_core.io.formats.decoding import decode
from pyhighlights_core.io.formats.json_files import json_values
from pyhighlights_core.notes import Hint
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import quoted

PAGE_TASKS = 500
_BARE = {"fields": "task_only", "include": "id,data"}
HOW_TO_EXPORT = "In Label Studio, open the project, press Export and choose JSON (not JSON-MIN)."


class NoProject(InputError):
    """The server answers, but this run was never sent there."""


def pull(run: Run, server: Server, title: str = "", progress: Progress = lambda done, total: None) -> Feedback:
    """From the projects called `title`, by default from every project that holds a prediction of the run."""
    feedback = Feedback.from_review(run)
    with connect(server) as client:
        projects = _projects(client, run, title.strip(), server, progress)
        names = {user.id: user.email for user in client.users.list() if user.email}
        done, total = 0, sum(_count(client, one.id) + _count(client, one.id, _ANNOTATED_OR_SKIPPED) for one in projects)
        for project in projects:
            controls, tasks = _controls(project, run), {}
            for task in _tasks(client, project.id):
                progress(done, max(total, done + 1))
                tasks[task["id"]] = task
                done += 1
            feedback.studio.add(list(tasks.values()), controls, names)
    return dataclasses.replace(feedback, projects=[Project(project.id, project.title) for project in projects])


def pull_file(run: Run, name: str, content: bytes) -> Feedback:
    """From Label Studio's JSON export of a project that uses our labelling config."""
    values, _ = json_values(decode(content, name, None)[0], name)
    tasks = [task for value in values for task in (value if isinstance(value, list) else [value])]
    if not tasks:
        raise InputError(
            f"{name} holds no task: Label Studio exports only those that have been annotated.", code="no-rows"
        )
    if not all(map(_is_task, tasks)):
        raise InputError(f"{name} is not a Label Studio export with annotations. {HOW_TO_EXPORT}", code="wrong-layout")
    feedback = Feedback.from_review(run)
    feedback.studio.add(tasks, find_controls(labelling_config(run.classes), run.classes), {})
    if not feedback.studio.texts:
        raise InputError(
            f"No task in {name} is a text of the run {run.id}. Choose the run that the project came from.",
            code="wrong-run",
        )
    return dataclasses.replace(feedback, file=name)


def _is_task(task: Any) -> bool:
    return (
        isinstance(task, dict)
        and isinstance(task.get("data"), dict)
        and isinstance(task.get("id", 0), int | str)
        and isinstance(task.get("predictions") or [], list)
        and isinstance(task.get("annotations"), list)
        and all(isinstance(one, dict) for one in task["annotations"])
    )


def _projects(client: Any, run: Run, title: str, server: Server, progress: Progress) -> list[Any]:
    """Newest first. The server is asked, so it makes no difference who sent the run there, or when, or how."""
    if title:
        if not (found := find_projects(client, title)):
            raise InputError(
                f"Label Studio at {server.url} has no project {quoted(title)}.",
                Hint("Give its exact title.", "project"),
                code="missing-project",
            )
    else:
        holding = _query(("predictions_model_versions", "contains", "List", [f"{run.id} seed="]))
        found = []
        for project in client.projects.list(page_size=100):
            progress(0, 1)  # Nothing is read yet, but a search through many projects can be cancelled.
            found += [project] if _count(client, project.id, holding) else []
        if not found:
            raise NoProject(
                f"No project at {server.url} holds predictions of the run {run.id}.",
                Hint("Send the run there first, or name the project.", "project"),
                code="missing-project",
            )
    return sorted(found, key=lambda project: -project.id)


def _controls(project: Any, run: Run) -> ControlTags:
    try:
        return find_controls(project.label_config or "<View/>", run.classes)
    except InputError as error:
        raise error.with_text(f"The project {quoted(project.title)} cannot be read back. {error.note.text}") from error


def _query(*filters: tuple[str, str, str, object]) -> str:
    """The task list's own filters, of which one must hold. Its `only_annotated` filters nothing."""
    items = [
        {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}
        for column, operator, kind, value in filters
    ]
    return json.dumps({"filters": {"conjunction": "or", "items": items}})


_ANNOTATED_OR_SKIPPED = _query(
    ("total_annotations", "greater", "Number", 0), ("cancelled_annotations", "greater", "Number", 0)
)


def _count(client: Any, project: int, query: str | None = None) -> int:
    return int(client.tasks.list(project=project, query=query, page_size=1, **_BARE).response.total)


def _tasks(client: Any, project: int) -> Iterator[dict[str, Any]]:
    """Every task bare, then in full those that somebody has handled: a full one takes several times as long."""
    for options in (_BARE, {"query": _ANNOTATED_OR_SKIPPED, "fields": "all"}):
        for task in client.tasks.list(project=project, page_size=PAGE_TASKS, resolve_uri=False, **options):
            yield task.model_dump(include={"id", "data", "annotations", "predictions"}, warnings=False)
