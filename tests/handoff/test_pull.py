"""Reading annotations back from a real Label Studio."""

import json
import uuid

import httpx
import pytest

from pyhighlights_core.corpus.corpus import SUGGESTED
from pyhighlights_core.handoff import feedback_report
from pyhighlights_core.handoff import pull as pulling
from pyhighlights_core.handoff.client import Server
from pyhighlights_core.handoff.label_config import labelling_config
from pyhighlights_core.handoff.push import push
from pyhighlights_core.handoff.tasks import RowSelection
from tests.handoff.annotations import highlighted_words, result
from tests.helpers import corpus_of, stored_run

TEXTS = [
    ("👩\u200d🔬 says refund denied", "US$5"),
    ("Dear team,\r\n\r\nrefund  denied", "US$5"),
    *((f"lovely stay number {number}", "other") for number in range(4)),
]


@pytest.fixture
def run(workspace, title):
    corpus = corpus_of(train=TEXTS, test=[("good film 1", "other")])
    return stored_run(workspace, corpus, lambda tokens, seed: [seed, seed + 1], seeds=(0, 1), name=title)


@pytest.fixture
def pull(highlights, sdk, run):
    def run_pull(*arguments):
        pulled = highlights("pull", run.id, *arguments, "--json")
        assert pulled.exit_code == 0, pulled.output
        return json.loads(pulled.stdout)

    return run_pull


@pytest.fixture
def api(label_studio):
    """For what the editor sends and the SDK cannot."""
    headers = {"Authorization": f"Token {label_studio.key}"}
    with httpx.Client(base_url=f"{label_studio.url}/api", headers=headers, trust_env=False, timeout=120) as client:
        yield client


def tasks_of(sdk, project):
    return sorted(sdk.tasks.list(project=project), key=lambda task: task.id)


def test_every_page_comes_back_without_skips_and_with_annotators_apart(
    pull, sdk, api, label_studio, run, title, workspace, monkeypatch
):
    monkeypatch.setattr(pulling, "PAGE_TASKS", 2)
    project = push([run], title, Server.at(), RowSelection("train")).project
    tasks = tasks_of(sdk, project)
    name = uuid.uuid4().hex
    second = sdk.users.create(email=f"second-{name}@example.com", username=name)
    sdk.annotations.create(id=tasks[0].id, result=result((9, 15), label="US$5"))
    sdk.annotations.create(id=tasks[0].id, result=result((9, 22), label="US$5"), completed_by=second.id)
    sdk.annotations.create(id=tasks[1].id, result=result((14, 28), label="other"))
    sdk.annotations.create(id=tasks[2].id, result=result((0, 6), label="US$5"), was_cancelled=True)
    offered = next(one for one in tasks[5].predictions if one.model_version.endswith("seed=1"))
    api.post(f"/tasks/{tasks[5].id}/annotations/", json={"result": offered.result, "parent_prediction": offered.id})

    pulled = pull()

    assert [pulled[key] for key in ("project", "tasks", "total_tasks", "skipped")] == [project, 3, 6, 1]
    assert (pulled["annotations"], pulled["accepted"], pulled["words_kept"]) == (4, 1 / 4, 2 / 8)
    counts = {one["annotator"]: one["annotations"] for one in pulled["annotators"]}
    assert counts == {label_studio.login: 3, second.email: 1}
    assert [(one["model_version"][-6:], one["accepted"]) for one in pulled["model_versions"]] == [
        ("seed=0", 0),
        ("seed=1", 1),
    ]
    # Four words, two annotators, three highlights in eight judgements, and one word on which they differ.
    assert pulled["agreement"]["words"] == pytest.approx(1 - 7 * 2 / (2 * 3 * 5))
    corpus = workspace.corpus(pulled["corpus"])
    train = corpus.splits["train"]
    assert highlighted_words(corpus, "train") == [None, ["refund", "denied"], None, None, None, ["stay", "number"]]
    assert train[SUGGESTED].tolist() == ["", "", "", "", "", "yes"]
    assert train["label"].tolist() == [0, 1, 1, 1, 1, 1]
    assert train["annotator_highlights"][0] == [[0, 0, 1, 0], [0, 0, 1, 1]]

    exported = pulling.pull_file(run, "a.json", api.get(f"/projects/{project}/export?exportType=JSON").content)
    assert exported.corpus.fingerprint == corpus.fingerprint
    assert feedback_report.model_versions(exported) == pulled["model_versions"][:1]


def test_every_project_of_the_run_is_read_unless_one_is_named(pull, highlights, sdk, run, title, workspace):
    assert "Send the run there first" in highlights("pull", run.id).stderr
    assert "has no project" in highlights("pull", run.id, "--project", title).stderr
    ids = [push([run], f"{title} {split}", Server.at(), RowSelection(split)).project for split in ("train", "test")]
    assert (pull()["tasks"], pull()["corpus"], len(workspace.fingerprints())) == (0, None, 1)
    for project in ids:
        sdk.annotations.create(id=tasks_of(sdk, project)[0].id, result=result((0, 1)))
    only_test = workspace.corpus(pull("--project", f"{title} test")["corpus"])
    assert (highlighted_words(only_test, "train"), highlighted_words(only_test, "test")) == ([None] * 6, [["good"]])
    assert (pull()["projects"], pull()["tasks"]) == (ids[::-1], 2)


def test_a_project_that_the_first_release_pushed_with_its_own_names(pull, sdk, run, title, workspace):
    config = labelling_config(run.classes).replace('"words"', '"spans"').replace('"other"', '"other" alias="c1"')
    project = sdk.projects.create(title=title, label_config=config)
    data = {"text": "good film 1", "label": "x", "corpus": "0" * 16, "split": "test", "sample_id": 1}
    predictions = [{"model_version": f"{run.id} seed=0", "score": 0.9, "result": result((0, 4), words="spans")}]
    task = {"data": data | {"key": "3c8c3201dc1afdd5"}, "predictions": predictions}
    sdk.projects.import_tasks(id=project.id, request=[task, {"text": "somebody else's"}])
    sdk.annotations.create(id=tasks_of(sdk, project.id)[0].id, result=result((5, 9), label="c1", words="spans"))
    pulled = pull()
    assert (pulled["total_tasks"], highlighted_words(workspace.corpus(pulled["corpus"]), "test")) == (1, [["film"]])
