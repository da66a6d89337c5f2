import pytest
from streamlit.testing.v1 import AppTest

from tests.helpers import corpus_of, stored_run
from tests.review.stub_server import stub_server


def section():
    from pages.review import send
    from pyhighlights_core.runs.workspace import Workspace

    send.dialog(Workspace().run("fr"))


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


def test_no_row_chosen_says_so_and_offers_nothing(app):
    app.run().selectbox[1].select("neg").run()
    assert "No test text is labelled" in app.info[0].value
    assert not app.button
    assert not app.exception
