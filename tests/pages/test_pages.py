"""Every page and section draws, for empty, ordinary and odd workspaces."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from pages.audit.background import audit_job
from pyhighlights_core.audit.near.check import NearSettings
from pyhighlights_core.datasets import builtin
from pyhighlights_core.prepare.splitter import Splitter
from pyhighlights_core.workspace.edit_log import EditLog
from tests.helpers import corpus_of, stored_run, wait_until

pytestmark = pytest.mark.slow

TABS = ["Overview", "Leakage", "Labels", "Shortcuts", "Drift", "Prepare", "Download"]


def opened(page=None, **query):
    app = AppTest.from_file(Path(__file__).parents[2] / "app.py", default_timeout=120).run()
    app.query_params.update(query)
    if page:
        app.switch_page(f"pages/{page}/page.py")
    app.run()
    assert not app.exception
    return app


def click(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def audited(workspace, corpus):
    fingerprint = workspace.store(corpus)
    wait_until(lambda: not audit_job(corpus, NearSettings()).running)
    return fingerprint


@pytest.mark.parametrize(("page", "hint"), [("train", "no corpus yet"), ("review", "no predictions yet")])
def test_an_empty_page_says_what_to_do(page, hint):
    assert hint in opened(page).info[0].value


def test_the_demo_opens_on_its_verdict_and_training_offers_the_repair(workspace):
    app = opened()
    click(app, "Open the demo")
    audited(workspace, builtin("demo"))
    assert app.run().subheader[0].value.startswith("Not as it is")

    app = opened("train")
    assert "test texts are also in training" in app.warning[0].value
    assert {"Fix it first", "Start anyway"} <= {button.label for button in app.button}


@pytest.mark.parametrize(
    "make",
    [
        lambda: builtin("demo"),
        lambda: corpus_of(train=[("yes", "a"), ("no", "b")]),
        lambda: corpus_of(
            train=[("好吃", "a"), ("", "b"), ("好吃", "b")], test=[("好吃", None)], tokenizer="characters"
        ),
    ],
    ids=["demo", "two rows", "blank, conflicting and unlabelled"],
)
def test_every_audit_section_draws_and_no_click_audits_again(workspace, make):
    corpus = make()
    fingerprint = audited(workspace, corpus)
    before = audit_job(corpus, NearSettings()).audit
    for tab in TABS:
        app = opened(corpus=fingerprint, tab=tab)
        assert not app.error
        assert [shown.label for shown in app.tabs if shown.children and shown.label in TABS] == [tab]
    assert audit_job(corpus, NearSettings()).audit is before


def test_a_bulk_action_asks_about_conflicts_and_the_next_audit_is_of_its_result(workspace):
    corpus = corpus_of(train=[("x", "a"), ("x", "a"), ("x", "b"), ("y", "a"), ("z", "b")])
    app = opened(corpus=audited(workspace, corpus), tab="Fix")
    app.session_state["fix-view"] = "Many at once"
    app.run().radio[1].set_value("drop").run()
    click(app, "Apply to 3 rows")
    assert len(workspace.fingerprints()) == 1
    click(app, "Audit again")
    assert workspace.corpus(app.session_state["corpus"]).splits["train"]["text"].tolist() == ["y", "z"]


def test_another_threshold_repeats_only_the_near_duplicate_search(workspace):
    corpus = builtin("demo")
    audited(workspace, corpus)
    usual, strict = audit_job(corpus, NearSettings()), audit_job(corpus, NearSettings(1.0))
    wait_until(lambda: not strict.running)
    assert strict.audit.shortcuts is usual.audit.shortcuts
    assert strict.audit.near.report()["overlap"].sum() < usual.audit.near.report()["overlap"].sum()


def test_an_audit_starts_while_that_of_another_corpus_is_still_starting(workspace, monkeypatch):
    slow, quick = (corpus_of(train=[(text, "a"), ("no", "b")]) for text in ("slow", "quick"))
    reached, go_on, log_of = threading.Event(), threading.Event(), EditLog.of

    def held_up(store, corpus):
        if corpus is slow:
            reached.set()
            go_on.wait()
        return log_of(store, corpus)

    monkeypatch.setattr(EditLog, "of", held_up)
    with ThreadPoolExecutor() as threads:
        try:
            first = threads.submit(audited, workspace, slow)
            wait_until(reached.is_set)
            second = threads.submit(audited, workspace, quick)
            wait_until(second.done)
        finally:
            go_on.set()
    assert (first.result(), second.result()) == (slow.fingerprint, quick.fingerprint)


def test_the_train_page_describes_the_model_that_will_run(workspace, monkeypatch):
    monkeypatch.setenv("HIGHLIGHTS_WORD_ENCODER", "some/encoder")
    workspace.store(builtin("demo"))
    app = opened("train")
    assert any(text.value.startswith("Attention over") for text in app.markdown)
    next(radio for radio in app.radio if radio.label == "Recipe").set_value("scratch").run()
    assert any(text.value.startswith(r"FR\: one encoder both") for text in app.markdown)


def test_a_corpus_that_cannot_train_gets_a_message(workspace):
    workspace.store(corpus_of(train=[("yes", "a"), ("no", "b")]))
    assert "too few texts" in opened("train").error[0].value


def test_a_damaged_corpus_and_a_damaged_run_get_messages(workspace):
    run = stored_run(workspace, corpus_of(train=[("gone", "a"), ("too", "b")], test=[("x", "a")]))
    (workspace.root / "corpora" / run.corpus_fingerprint / "train.parquet").write_bytes(b"")
    for page in (None, "train", "review"):
        assert "damaged" in opened(page).error[0].value


def test_review_filters_and_counts(workspace):
    test = [(f"text {number}", "ab"[number % 2]) for number in range(25)]
    stored_run(workspace, corpus_of(train=[("x", "a"), ("y", "b")], test=test), predicted=lambda row, seed: 0)
    app = opened("review")
    counted = lambda: next(text.value for text in app.markdown if text.value.endswith("wrong**"))  # noqa: E731
    assert counted() == "**25 texts: 13 right, 12 wrong**"
    next(box for box in app.selectbox if box.label == "Label").select("b").run()
    assert counted() == "**12 texts: 12 wrong**"
    app.text_input[0].input("TEXT 2").run()
    assert counted() == "**2 texts: 2 wrong**"
    assert any(text.value.endswith("Only label **b**") for text in app.markdown)
    click(app, "Clear the filter")
    assert counted() == "**6 texts: 4 right, 2 wrong**"


def test_train_folds_its_form_once_the_corpus_has_a_run(workspace):
    rows = [(f"text {number}", "ab"[number % 2]) for number in range(40)]
    corpus, other = corpus_of(train=rows), corpus_of(train=rows[:30])
    stored_run(workspace, Splitter().apply(corpus))

    def is_folded(corpus):
        app = opened("train", corpus=workspace.store(corpus))
        assert "Start" in {button.label for button in app.button}
        return any(getattr(block, "label", None) == "New run" for block in app.main)

    assert (is_folded(corpus), is_folded(other)) == (True, False)


def test_an_upload_leaves_load_as_the_one_next_step():
    app = opened()
    app.file_uploader[0].set_value([("notes.csv", b"text,label\ngood fun,a\na dull film,b\n", "text/csv")]).run()
    assert {"Load", "Open the demo"} & {button.label for button in app.button} == {"Load"}
