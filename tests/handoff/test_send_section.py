import threading

import pytest
from streamlit.testing.v1 import AppTest

from pages.frame import guard
from pages.review import send, studio
from pyhighlights_core.handoff import push as pushing
from tests.handoff.stub_server import forward, stub_server
from tests.helpers import corpus_of, stored_run, wait_until

pytestmark = pytest.mark.slow


def section():
    from unittest.mock import patch

    import numpy as np
    import streamlit as st

    from pages.frame import guard
    from pages.review import queues, send
    from pages.review.scope import Scope
    from pyhighlights_core.runs.store import Workspace

    guard.settle()
    scope = Scope(Workspace().run("fr"), st.session_state.get("shown-seed", 0), "test")
    queue = queues.ChosenQueue("all", np.array(st.session_state.get("listed", [0, 1]), int), "")
    # A test's run draws the whole script, where a browser's draws the open dialog alone.
    with patch.object(send.studio, "clear_finished"):
        send.open_dialog(scope, queue, Workspace().runs())
    guard.drawn()


@pytest.fixture
def app(workspace):
    corpus = corpus_of(train=[("fine", "pos"), ("poor", "neg")], test=[("good film", "pos"), ("great cast", "pos")])
    stored_run(workspace, corpus, seeds=(0, 1))
    stored_run(workspace, corpus, name="other")
    return AppTest.from_function(section, default_timeout=120)


def test_sending_two_runs_with_the_environments_key(app, sdk, label_studio, title, workspace):
    app.run()
    address, key, project = app.text_input
    assert address.value == label_studio.url
    assert label_studio.key not in str(key.proto) + key.value
    app.multiselect[0].select(workspace.run("other").id)
    project.set_value(title)
    app.button[0].click().run()
    wait_until(lambda: app.run().success or app.error)
    assert "Added 2 texts and 6 predictions" in app.success[0].value
    (created,) = sdk.projects.list(title=title)
    assert app.get("link_button")[0].proto.url == f"{label_studio.url}/projects/{created.id}/data"


def test_the_environments_key_is_not_sent_to_a_typed_address(app, monkeypatch):
    seen = []
    with stub_server(seen.append) as own, stub_server(seen.append) as typed:
        monkeypatch.setenv("LABEL_STUDIO_URL", own)
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", "secret")
        app.run().text_input[0].set_value(typed)
        app.button[0].click().run()
    assert "Give the key" in app.error[0].value
    assert seen == []


def test_cancel_stops_after_the_batch_under_way(app, sdk, label_studio, title, monkeypatch):
    sending, pressed = threading.Event(), threading.Event()

    def slow(request):
        if "/import" in request.path:
            sending.set()
            pressed.wait(120)
        return forward(request, label_studio)

    monkeypatch.setattr(pushing, "BATCH_TEXTS", 1)
    monkeypatch.setattr(studio, "_SECONDS_TO_WAIT", 0)
    with stub_server(slow) as url:
        monkeypatch.setenv("LABEL_STUDIO_URL", url)
        app.run().text_input[2].set_value(title)
        app.button[0].click().run()
        assert sending.wait(120)
        app.button[1].click().run()
        pressed.set()
        wait_until(lambda: app.run().info or app.error or app.success)
    assert "1 of 2 texts had been sent" in app.info[0].value
    (project,) = sdk.projects.list(title=title)
    assert project.task_number == 1


def test_the_demo_offers_only_the_download_or_its_owners_address(app, monkeypatch):
    monkeypatch.setenv("HIGHLIGHTS_DEMO", "1")
    assert (len(app.run().text_input), len(app.button), len(app.get("download_button"))) == (0, 0, 1)
    seen = []
    with stub_server(seen.append) as own:
        monkeypatch.setenv("LABEL_STUDIO_URL", own)
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", "owners-secret")
        assert [field.label for field in app.run().text_input] == ["Project title"]
        app.button[0].click().run()
        wait_until(lambda: app.run().error)
    assert [request.headers["Authorization"] for request in seen] == ["Token owners-secret"]
    assert not any("owners-secret" in str(getattr(element, "proto", "")) for element in app)


def test_the_first_of_what_the_page_lists_is_sent_in_its_order(app, sdk, title, workspace):
    stored_run(workspace, corpus_of(test=[(f"text {number}", "pos") for number in range(5)]), seeds=(0, 1))
    app.session_state["listed"], app.session_state["shown-seed"] = [3, 0, 4], 1
    app.run().number_input[0].set_value(2).run()
    app.text_input[2].set_value(title)
    assert app.button[0].label == "Send 2 test texts"
    app.button[0].click().run()
    wait_until(lambda: app.run().success or app.error)
    (project,) = sdk.projects.list(title=title)
    tasks = sorted(sdk.tasks.list(project=project.id), key=lambda task: task.id)
    assert [task.data["text"] for task in tasks] == ["text 3", "text 0"]
    assert project.model_version.endswith("seed=1")


def test_a_second_press_during_a_push_starts_none_and_is_no_error(app, monkeypatch):
    pushes, released = [], threading.Event()
    monkeypatch.setattr(send, "push", lambda *arguments: (pushes.append(arguments), released.wait(120)))
    monkeypatch.setattr(studio, "_SECONDS_TO_WAIT", 0)
    monkeypatch.setattr(guard, "_REPEAT_SECONDS", 0)
    with stub_server(pushes.append) as url:
        monkeypatch.setenv("LABEL_STUDIO_URL", url)
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", "secret")
        app.run().button[0].click().run().button[0].click().run()
    released.set()
    assert (len(pushes), list(app.error), list(app.exception)) == (1, [], [])


def test_an_empty_list_says_so_and_offers_nothing(app):
    app.session_state["listed"] = []
    assert "nothing to send" in app.run().info[0].value
    assert not app.button
    assert not app.exception
