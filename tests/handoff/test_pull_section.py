import json

import pytest
from streamlit.testing.v1 import AppTest

from pyhighlights_core.handoff.disagreements import settle
from pyhighlights_core.handoff.export import task_files
from pyhighlights_core.handoff.feedback import Feedback
from pyhighlights_core.handoff.tasks import RowSelection
from pyhighlights_core.review.verdicts import Verdicts
from tests.handoff.annotations import export_tasks, highlighted_words, result
from tests.helpers import corpus_of, stored_run

pytestmark = pytest.mark.slow


def section(root):
    from pages.review import pull
    from pyhighlights_core.runs.store import Workspace

    pull.dialog(Workspace(root).run("fr"))


@pytest.fixture
def run(workspace):
    return stored_run(workspace, corpus_of(train=[("very fine", "pos"), ("very poor", "neg")]))


@pytest.fixture
def app(workspace, run):
    return AppTest.from_function(section, args=[workspace.root], default_timeout=120)


def test_corrections_from_review_and_from_a_file_are_stored_when_asked(app, run, workspace):
    Verdicts(workspace).correct_words(run, 0, "train", 1, "Reviewer", [1])
    assert not app.run().text_input
    assert "Corrected in Review" in app.markdown[0].value
    task = task_files([run], RowSelection("train"))[0].tasks[0] | {"annotations": [{"result": result((5, 9))}]}
    app.radio[0].set_value("file").run()
    app.file_uploader[0].upload("export.json", json.dumps([task]).encode(), "application/json").run()
    assert len(workspace.fingerprints()) == 1
    app.button[0].click().run()
    assert "Stored as" in app.success[0].value
    assert highlighted_words(workspace.corpus(workspace.fingerprints()[0]), "train") == [["fine"], ["poor"]]


def test_a_disagreement_is_settled_and_the_label_listed_before_storing(app, run, workspace):
    said = [{"result": result((0, 4), label="pos")}, {"result": result((5, 9), label="neg"), "completed_by": 2}]
    app.run().radio[0].set_value("file").run()
    app.file_uploader[0].upload("export.json", json.dumps(export_tasks(run, said)).encode(), "application/json").run()
    assert [len(radio.options) for radio in app.radio[1:]] == [3, 4]
    app.radio[1].set_value(1).run()
    app.radio[2].set_value(0).run()
    assert app.dataframe[-1].value.to_numpy().tolist() == [
        ["training", "training text 0", "pos", "neg", "Annotator 2", "very fine"]
    ]
    assert len(workspace.fingerprints()) == 1
    app.button[0].click().run()
    corpus = workspace.corpus(workspace.fingerprints()[0])
    assert (highlighted_words(corpus, "train"), corpus.splits["train"]["label"].tolist()) == ([["very"], None], [0, 0])


def test_the_demo_offers_no_server_unless_its_owner_has_one(app, monkeypatch):
    monkeypatch.setenv("HIGHLIGHTS_DEMO", "1")
    assert app.run().radio[0].options == ["A Label Studio export"]
    assert not app.text_input


def test_many_disagreements_open_on_the_first_that_is_not_settled(app, workspace):
    run = stored_run(workspace, corpus_of(train=[(f"text {number}", "pos") for number in range(5)]))
    for row in range(5):
        Verdicts(workspace).correct_words(run, 0, "train", row, "Ana", [0])
        Verdicts(workspace).correct_words(run, 0, "train", row, "Ben", [1])
    for one in Feedback.from_review(run).disagreements[:3]:
        settle(workspace, one, (0,))
    assert [radio.options[1].count("Ben") for radio in app.run().radio[1:]] == [1, 1]
    assert "**The words of training text 3**" in [line.value for line in app.markdown]
