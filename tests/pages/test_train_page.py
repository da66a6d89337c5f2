from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from pyhighlights_core.models.registry import METHODS
from tests.training.reviews import queued, reviews, stop_after, trained

pytestmark = pytest.mark.slow

APP = str(Path(__file__).parents[2] / "app.py")


def labelled(widgets, start):
    return next(widget for widget in widgets if widget.label.startswith(start))


@pytest.fixture
def train(workspace, worker_in_this_process):
    workspace.store(reviews())
    app = AppTest.from_file(APP, default_timeout=120).run().switch_page("pages/train/page.py").run()
    app.number_input("set-epochs").set_value(1)
    return app


def start(app):
    labelled(app.run().button, "Start").click().run()
    assert not app.exception and not app.error


def test_each_method_starts_from_the_page(train, workspace):
    for name in METHODS:
        labelled(train.selectbox, "Method").set_value(name).run()
        if name == "grounded":
            assert not [button for button in train.button if button.label.startswith("Start")]
            labelled(train.text_area, "Explanations").set_value("it was awful\nit was dirty")
            labelled(train.selectbox, "Column with").set_value("why")
        start(train)
        run = workspace.runs()[0]
        assert (run.manifest.model, run.state, run.manifest.settings["epochs"]) == (name, "finished", 1)


def test_a_grid_starts_from_the_page(train, workspace):
    labelled(train.segmented_control, "What to train").set_value("Compare several").run()
    labelled(train.multiselect, "Methods").set_value(["fr", "dr"])
    labelled(train.multiselect, "Settings to vary").set_value(["sparsity"]).run()
    labelled(train.text_input, "Share of words").set_value("0.1; 0.3")
    start(train)
    started = {(run.manifest.model, run.manifest.settings["sparsity"], run.state) for run in workspace.runs()}
    assert started == {(model, share, "finished") for model in ("fr", "dr") for share in (0.1, 0.3)}


def test_a_stopped_run_resumes_from_the_page(train, workspace, monkeypatch):
    stop_after(run := queued(workspace), monkeypatch, writes=1)
    run.end("cancelled")
    labelled(train.run().button, "Resume").click().run()
    assert run.state == "finished"
    assert [event["epoch"] for event in run.events() if event["event"] == "epoch"] == [1, 2, 3]


def test_new_texts_are_answered_and_offered_for_download(train, workspace):
    run = trained(workspace)
    sheet = "No.;Clause;Predicted\n007;the pool was great;x\n8;;y\n"
    train.session_state[f"apply-{run.id}"] = True
    labelled(train.run().file_uploader, "A table with").set_value(("new.csv", sheet.encode(), "text/csv"))
    train.session_state[f"apply-{run.id}"] = True
    assert any("answers for 2 texts" in part.value and "1 blank" in part.value for part in train.run().markdown)
    assert labelled(train.get("download_button"), "Download your table")
