import json
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from pyhighlights_core.handoff import client
from pyhighlights_core.handoff import push as pushing
from pyhighlights_core.handoff.client import Server
from pyhighlights_core.handoff.tasks import RowSelection
from tests.handoff.annotations import result as annotation
from tests.handoff.stub_server import forward, stub_server
from tests.helpers import corpus_of, stored_run

TRAIN = [("fine", "pos"), ("poor", "neg")]
TEXTS = [("good film", "pos"), ("dull plot", "neg"), ("great cast", "pos")]
THEIR_CONFIG = """<View><Text name="doc" value="$text"/>
<Labels name="label" toName="doc"><Label value="Name"/><Label value="Highlight" alias="h"/></Labels>
<Choices name="mood" toName="doc"><Choice value="pos" alias="c0"/><Choice value="neg" alias="c1"/></Choices></View>"""


@pytest.fixture
def run(workspace):
    return stored_run(workspace, corpus_of(train=TRAIN, test=TEXTS), lambda tokens, seed: [seed], seeds=(0, 1))


@pytest.fixture
def push(highlights, sdk, title):
    def run_push(*arguments):
        result = highlights("push", *arguments, "--project", title, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run_push


def tasks_of(sdk, project):
    return sorted(sdk.tasks.list(project=project), key=lambda task: task.id)


def versions_of(task):
    return sorted(one.model_version for one in task.predictions)


def projects_called(sdk, title):
    return [project.id for project in sdk.projects.list(title=title) if project.title == title]


def test_one_task_per_text_with_a_prediction_per_seed(push, sdk, run):
    pushed = push(run.id)
    tasks = tasks_of(sdk, pushed["project"])
    assert pushed["tasks"] == 3
    assert [(task.data["text"], task.data["label"]) for task in tasks] == TEXTS
    assert [versions_of(task) for task in tasks] == [[f"{run.id} seed=0", f"{run.id} seed=1"]] * 3
    where = {"corpus": run.corpus_fingerprint, "split": "test", "sample_id": 1}
    assert where.items() <= tasks[1].data.items()
    project = sdk.projects.get(pushed["project"])
    assert (project.model_version, project.show_collab_predictions) == (f"{run.id} seed=0", True)


def test_pushing_again_adds_nothing_and_keeps_the_annotation(push, sdk, run):
    project = push(run.id)["project"]
    result = [{"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": ["neg"]}}]
    sdk.annotations.create(id=tasks_of(sdk, project)[0].id, result=result)
    before = tasks_of(sdk, project)

    again = push(run.id, run.id)

    after = tasks_of(sdk, project)
    assert (again["project"], again["tasks"], again["new_tasks"], again["new_predictions"]) == (project, 3, 0, 0)
    assert [len(task.predictions) for task in after] == [2, 2, 2]
    assert after[0].annotations == before[0].annotations
    assert after[0].annotations[0]["result"] == result


def test_a_run_on_a_repaired_corpus_joins_the_same_tasks(push, sdk, workspace):
    first = stored_run(workspace, corpus_of(train=TRAIN, test=[*TEXTS, TEXTS[2]]))
    second = stored_run(workspace, corpus_of(train=TRAIN, test=TEXTS[1:]), name="repaired")
    project = push(first.id)["project"]
    sdk.projects.update(id=project, show_collab_predictions=False)

    pushed = push(second.id)

    assert (pushed["new_tasks"], pushed["new_predictions"], pushed["not_prefilled"]) == (0, 2, 2)
    assert [len(task.predictions) for task in tasks_of(sdk, project)] == [1, 2, 2, 1]
    settings = sdk.projects.get(project)
    assert (settings.model_version, settings.show_collab_predictions) == (f"{second.id} seed=0", True)


def test_a_text_that_one_seed_chose_brings_every_seed(push, sdk, workspace):
    corpus = corpus_of(train=TRAIN, test=[(text, None) for text, _ in TEXTS])
    run = stored_run(workspace, corpus, seeds=(0, 1), predicted=lambda row, seed: int(row.sample_id == seed))
    tasks = tasks_of(sdk, push(run.id, "--only", "pos", "--column", "predicted")["project"])
    found = [(task.data["text"], task.data["label"], len(task.predictions)) for task in tasks]
    assert found == [("good film", None, 2), ("dull plot", None, 2)]


def test_nothing_to_push_creates_no_project(push, sdk, title, workspace):
    corpus = corpus_of(train=TRAIN, test=TEXTS[:1])
    assert push(stored_run(workspace, corpus).id, "--only", "neg") == {"project": None, "tasks": 0}
    assert projects_called(sdk, title) == []


@pytest.mark.parametrize("stored", [False, True], ids=["request lost", "answer lost"])
@pytest.mark.parametrize(("ending", "cause"), [((504, {}, b""), "504"), (None, "broke off")], ids=["gateway", "gone"])
def test_label_studio_going_away_mid_push_loses_nothing_and_a_second_push_completes_it(
    push, highlights, sdk, label_studio, title, run, monkeypatch, stored, ending, cause
):
    imports = []

    def going_away(request):
        imports.extend([request.path] * ("/import" in request.path))
        if len(imports) < 2:
            return forward(request, label_studio)
        if stored:
            forward(request, label_studio)
        return ending

    monkeypatch.setattr(pushing, "BATCH_TEXTS", 1)
    with stub_server(going_away) as url:
        monkeypatch.setenv("LABEL_STUDIO_URL", url)
        failed = highlights("push", run.id, "--project", title)
    assert (failed.exit_code, len(imports)) == (2, 2)
    assert cause in failed.stderr
    assert "1 of 3 texts had been sent. Push again" in failed.stderr
    (project,) = projects_called(sdk, title)
    sdk.annotations.create(id=tasks_of(sdk, project)[0].id, result=annotation((5, 9)))

    monkeypatch.setenv("LABEL_STUDIO_URL", label_studio.url)
    assert push(run.id)["new_tasks"] == (1 if stored else 2)
    found = [(task.data["text"], len(task.predictions), len(task.annotations)) for task in tasks_of(sdk, project)]
    assert found == [("good film", 2, 1), ("dull plot", 2, 0), ("great cast", 2, 0)]


def test_ctrl_c_lets_the_batch_arrive_and_a_second_push_sends_the_rest(
    push, highlights, label_studio, title, run, monkeypatch
):
    def interrupted(request):
        if "/import" in request.path:
            signal.raise_signal(signal.SIGINT)
        return forward(request, label_studio)

    monkeypatch.setattr(pushing, "BATCH_TEXTS", 1)
    with stub_server(interrupted) as url:
        monkeypatch.setenv("LABEL_STUDIO_URL", url)
        cancelled = highlights("push", run.id, "--project", title)
    assert cancelled.exit_code == 130
    assert "Cancelled.\n1 of 3 texts had been sent." in cancelled.stderr
    monkeypatch.setenv("LABEL_STUDIO_URL", label_studio.url)
    assert push(run.id)["new_tasks"] == 2


@pytest.mark.parametrize("ending", ["completed", "failed"])
def test_an_import_that_the_server_queues_is_waited_for_and_so_is_its_rate_limit(
    highlights, sdk, label_studio, title, run, monkeypatch, ending
):
    posts, polls, waiting = [], [], []

    def cloud(request):
        """Community, behind the answers that Label Studio's docs give for Cloud and Enterprise."""
        if request.path.endswith("/import"):
            posts.append(request.path)
            if len(posts) % 2:
                return 429, {}, b'{"detail": "Request was throttled."}'
            waiting.append(request)
            return 201, {}, b'{"import": 7}'
        if "/imports/7" not in request.path:
            return forward(request, label_studio)
        polls.append(request.path)
        if len(polls) % 2:
            return 200, {}, b'{"id": 7, "status": "in_progress"}'
        if ending == "completed":
            forward(waiting.pop(), label_studio)
        return 200, {}, json.dumps({"id": 7, "status": ending, "error": "quota used up"}).encode()

    monkeypatch.setattr(pushing, "BATCH_TEXTS", 2)
    monkeypatch.setattr(client, "PAUSE_SECONDS", 0.01)
    with stub_server(cloud) as url:
        monkeypatch.setenv("LABEL_STUDIO_URL", url)
        result = highlights("push", run.id, "--project", title)
    stored = [task.data["text"] for task in tasks_of(sdk, *projects_called(sdk, title))]
    if ending == "completed":
        assert (result.exit_code, stored) == (0, [text for text, _ in TEXTS])
    else:
        assert (result.exit_code, stored, "quota used up" in result.stderr) == (2, [], True)


def test_the_commands_use_the_server_of_secrets_toml_unless_the_environment_names_one(
    push, highlights, label_studio, run, monkeypatch, tmp_path
):
    (secrets := tmp_path / ".streamlit" / "secrets.toml").parent.mkdir()
    monkeypatch.chdir(tmp_path)
    secrets.write_text("LABEL_STUDIO_URL = http")
    assert push(run.id)["new_tasks"] == 3
    for name in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY"):
        monkeypatch.delenv(name)
    assert "secrets.toml" in highlights("pull", run.id).stderr
    secrets.write_text(f'LABEL_STUDIO_URL = "{label_studio.url}"\nLABEL_STUDIO_API_KEY = "{label_studio.key}"')
    assert push(run.id)["new_tasks"] == 0
    assert json.loads(highlights("pull", run.id, "--json").stdout)["total_tasks"] == 3


def test_two_pushes_at_once_make_one_project(sdk, title, run):
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda _: pushing.push([run], title, Server.at(), RowSelection()), range(2)))
    assert projects_called(sdk, title) == [both[0].project]
    assert sorted(pushed.new_tasks for pushed in both) == [0, 3]


def test_tasks_imported_from_an_exported_file_are_recognised(push, highlights, sdk, title, run, tmp_path):
    highlights("export", run.id, "--out", tmp_path)
    project = sdk.projects.create(title=title, label_config=(tmp_path / "labelling-config.xml").read_text("utf-8"))
    sdk.projects.import_tasks(id=project.id, request=json.loads((tmp_path / "label-studio-seed=1.json").read_bytes()))
    pushed = push(run.id)
    assert (pushed["new_tasks"], pushed["new_predictions"]) == (0, 3)
    assert pushed["model_version"] == f"{run.id} seed=1"


def test_an_existing_project_keeps_its_own_names_and_aliases(push, sdk, title, run):
    sdk.projects.create(title=f"{title} too")
    project = sdk.projects.create(title=title, label_config=THEIR_CONFIG)
    sdk.projects.import_tasks(id=project.id, request=[{"text": "their own", "key": ["theirs"]}])
    assert push(run.id, "--seeds", "0")["project"] == project.id
    word, choice = tasks_of(sdk, project.id)[1].predictions[0].result
    assert (word["from_name"], word["to_name"], word["value"]["labels"]) == ("label", "doc", ["h"])
    assert (choice["from_name"], choice["value"]) == ("mood", {"choices": ["c0"]})
    assert sdk.projects.get(project.id).label_config == THEIR_CONFIG


def test_a_project_that_was_never_set_up_gets_our_config(push, sdk, title, run):
    project = sdk.projects.create(title=title)
    assert push(run.id)["project"] == project.id
    assert '<Choice value="neg"/>' in sdk.projects.get(project.id).label_config


def test_a_project_that_lacks_a_class_is_left_alone(highlights, sdk, title, run):
    project = sdk.projects.create(title=title, label_config=THEIR_CONFIG.replace("neg", "bad"))
    result = highlights("push", run.id, "--project", title)
    assert result.exit_code == 2
    assert '<Choice value="neg"/>' in result.stderr
    assert tasks_of(sdk, project.id) == []


def test_two_projects_of_one_title_are_not_guessed_between(highlights, sdk, title, run):
    ids = [sdk.projects.create(title=title).id for _ in range(2)]
    result = highlights("push", run.id, "--project", title)
    assert result.exit_code == 2
    assert f"Projects {ids[0]} and {ids[1]} are all called" in result.stderr


def test_a_personal_token_works_where_a_legacy_one_is_turned_off(
    highlights, sdk, label_studio, title, run, workspace, monkeypatch
):
    from label_studio_sdk import LabelStudio

    token = sdk.tokens.create().token
    admin = LabelStudio(
        base_url=label_studio.url, api_key=token, httpx_client=httpx.Client(trust_env=False), timeout=60
    )

    def push_with(key):
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", key)
        result = highlights("push", run.id, "--project", title)
        stored = b"".join(path.read_bytes() for path in workspace.root.rglob("*") if path.is_file())
        assert key.strip() not in result.output
        assert key.strip().encode() not in stored
        return result

    try:
        admin.jwt_settings.update(api_tokens_enabled=True, legacy_api_tokens_enabled=False, api_token_ttl_days=1)
        personal, legacy = push_with(token + "\n"), push_with(label_studio.key)
    finally:
        admin.jwt_settings.update(api_tokens_enabled=True, legacy_api_tokens_enabled=True, api_token_ttl_days=1)
        sdk.tokens.blacklist(refresh=token)

    assert personal.exit_code == 0
    assert "Added 3 texts and 6 predictions." in personal.stdout
    assert legacy.exit_code == 2
    assert "legacy token" in legacy.stderr
    assert "Personal Access Token" in legacy.stderr
    for refused in push_with(token), push_with("f" * 40):
        assert refused.exit_code == 2
        assert "does not accept the key" in refused.stderr
