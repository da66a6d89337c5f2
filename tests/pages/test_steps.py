import pytest
from streamlit.testing.v1 import AppTest

from tests.helpers import corpus_of

SCRIPT = """
import streamlit as st
from pages.audit import labels, steps
from pyhighlights_core.runs.store import Workspace

corpus = Workspace().corpus(st.session_state["corpus"])
labels.render_agreement(corpus)
steps.render(corpus)
"""


def opened(workspace, corpus):
    app = AppTest.from_string(SCRIPT, default_timeout=60)
    app.session_state["corpus"] = workspace.store(corpus)
    return app.run()


def press(app, label):
    next(button for button in app.button if button.label == label and not button.disabled).click().run()
    assert not app.exception


@pytest.mark.slow
def test_steps_run_in_the_order_shown_and_are_saved_with_a_receipt(workspace):
    app = opened(workspace, corpus_of(train=[("a b c", "x"), ("A b c", "x"), ("d", "y"), ("e", "x")]))
    press(app, "Remove copies")
    press(app, "Remove long texts")
    app.number_input[0].set_value(2).run()
    assert [table.value["text"].tolist() for table in app.dataframe] == [["A b c"], ["a b c"]]
    press(app, "Up")
    assert [table.value["text"].tolist() for table in app.dataframe] == [["a b c", "A b c"]]
    press(app, "Cut validation and test splits")
    assert "too few texts" in app.error[0].value
    assert "Save as a new corpus" not in [button.label for button in app.button]
    [button for button in app.button if button.label == "Delete"][-1].click().run()
    press(app, "Save as a new corpus")
    saved = workspace.corpus(app.session_state["corpus"])
    assert [step.step for step in saved.receipt.steps] == ["LengthFilter", "LeakageRemover"]
    assert saved.sizes == {"train": 2} and len(workspace.corpora()) == 2


def test_annotators_get_their_agreement_and_their_step(workspace):
    votes = (["a", "a"], ["a", "a"], ["a", "b"], ["b", "b"])
    rows = [(f"text {row}", cast[0], {"annotator_labels": cast}) for row, cast in enumerate(votes)]
    app = opened(workspace, corpus_of(train=rows))
    assert app.metric[0].value == "0.53"
    press(app, "Combine the annotators")
    assert app.dataframe[0].value[["text", "reason"]].values.tolist() == [["text 2", "no majority"]]
