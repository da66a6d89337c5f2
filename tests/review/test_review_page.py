"""The Review page, as far as it needs no browser."""

import json
import shutil
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from pages.widgets import visitor
from pyhighlights_core import open_corpus
from pyhighlights_core.corpus.label_sets import yes_or_no
from pyhighlights_core.prepare.edits import Edits, RowEdit
from pyhighlights_core.review.in_progress import Address, Drafts
from pyhighlights_core.review.queues import QUEUES
from pyhighlights_core.review.verdicts import VERDICTS, Verdicts
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.edit_log import EditLog
from tests.helpers import corpus_of, stored_run

pytestmark = pytest.mark.slow

CORPUS = corpus_of(train=[("x", "a"), ("y", "b")], test=[(f"text {at}", "ab"[at % 2]) for at in range(5)])


def opened(name=None, **query):
    app = AppTest.from_file(Path(__file__).parents[2] / "pages/review/page.py", default_timeout=120)
    app.query_params.update(query)
    app.session_state["reviewer"] = name or ""
    assert not app.run().exception
    return app


def widget(widgets, label):
    return next(one for one in widgets if label in one.label)


def click(app, *labels):
    for label in labels:
        assert not widget(app.button, label).click().run().exception


def example(app):
    return "".join(app.query_params["example"])


def cards(app):
    return "".join(one.proto.body for one in app.get("html"))


def rewritten(run, kind, **columns):
    """`run` as another kind stores it: one split, and other columns."""
    stored = run.stored_predictions(0).query("split == 'test'")
    run.store_seed(0, stored.assign(**columns), {"test": {"f1": 1.0}}, {})
    manifest = run.folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"kind": kind}))
    return run


def test_a_name_is_asked_for_then_each_verdict_is_saved_and_goes_on(workspace):
    run = stored_run(workspace, CORPUS)
    app = opened()
    click(app, "Judge them")
    assert widget(app.button, "Right words").disabled
    widget(app.text_input, "your name").input("first").run()
    widget(app.text_input, "Note").input("a note").run()
    click(app, "Right words", "Partly", "Wrong label")
    assert example(app) == "2"
    widget(app.selectbox, "Which label is right").select(1).run()
    assert example(app) == "3"
    store = Verdicts(workspace)
    assert store.of(run)[["sample_id", "reviewer", "verdict", "note"]].to_numpy().tolist() == [
        [0, "first", "right", "a note"],
        [1, "first", "partly", ""],
        [2, "first", "wrong label", ""],
    ]
    click(app, "Previous")
    assert widget(app.selectbox, "Corrected label").options == ["b"]
    click(app, "Partly")
    assert store.corrections(run)["label"].tolist() == [1]

    later = opened("first")
    click(later, "Judge them")
    assert example(later) == "3"


def test_two_tabs_that_show_one_draft_both_save_it(workspace):
    run = stored_run(workspace, CORPUS)
    Drafts(run, "Ann", "browser").save_draft(Address(0, "test", 0), [1])
    for tab in [opened("Ann", example="0") for _ in range(2)]:
        click(tab, "Save as the right words")
        assert Verdicts(workspace).corrections(run)["selected"].tolist() == [[1]]


@pytest.mark.parametrize(("clicked_text", "saved"), [(0, [0, 1]), (3, [0])])
def test_a_click_that_arrives_with_save_counts_for_its_own_text(workspace, clicked_text, saved):
    run = stored_run(workspace, CORPUS)
    app = opened("Ann", example="0")
    Drafts(run, "Ann", "another browser").save_draft(Address(0, "test", 0), [1])
    clicked = {"run": run.id, "address": [0, "test", clicked_text], "selected": [0, 1], "time": 1.0}
    app.session_state["review-words"] = {"clicked": clicked}
    click(app, "Save as the right words")
    assert Verdicts(workspace).corrections(run)["selected"].tolist() == [saved]


def test_judging_test_texts_leads_to_those_that_teach(workspace):
    stored_run(workspace, CORPUS)
    app = opened("first", example="4")
    assert "Corrections to test texts teach the model nothing." in [line.value for line in app.caption]
    click(app, "Switch to training texts", "Judge them")
    assert widget(app.selectbox, "Split").value == "train"
    assert not any("teach" in line.value for line in app.caption)


def test_a_login_gives_the_name(workspace, monkeypatch):
    run = stored_run(workspace, CORPUS)
    monkeypatch.setattr(visitor, "reviewer_name", lambda: "logged in")
    app = opened("typed", example="1", split="train")
    assert not [field for field in app.text_input if "name" in field.label]
    click(app, "Partly")
    assert Verdicts(workspace).of(run)[["split", "reviewer"]].to_numpy().tolist() == [["train", "logged in"]]


def test_two_reviewers_share_out_the_unreviewed(workspace):
    stored_run(workspace, CORPUS)
    first, second = (opened(name, queue="Not yet reviewed", example="0") for name in ("first", "second"))
    click(first, "Right words", "Right words")
    click(second, "Partly")
    assert (example(first), example(second)) == ("2", "3")
    click(first, "Previous")
    assert example(first) == "1"


@pytest.mark.parametrize("names", [("first", "second"), (None, None)])
def test_people_who_start_together_get_different_texts(workspace, names):
    stored_run(workspace, CORPUS)
    first, second = (opened(name, queue="Not yet reviewed") for name in names)
    for app in first, second:
        click(app, "Judge them")
    assert (example(first), example(second)) == ("0", "1")
    for app in first, second:
        click(app, "Partly" if names[0] else "Next")
    assert (example(first), example(second)) == ("2", "3")


def test_going_back_skips_a_text_that_a_colleague_has_taken_since(workspace):
    stored_run(workspace, CORPUS)
    first = opened("first", queue="Not yet reviewed")
    click(first, "Judge them", "Next", "Next")
    second = opened("second", queue="Not yet reviewed", example="1")
    click(first, "Previous")
    assert (example(first), example(second)) == ("0", "1")


def test_the_verdicts_tab_tallies_every_queue_and_shows_who_disagrees(workspace):
    run, store = stored_run(workspace, CORPUS), Verdicts(workspace)
    for sample_id, verdicts in enumerate([("right", "wrong"), ("partly", "partly"), ("right",)]):
        for name, verdict in zip(("Ann", "Bob"), verdicts, strict=False):
            store.judge(run, 0, "test", sample_id, name, verdict)
    app = opened(tab="Verdicts")
    tallies = {one.label: one.value for one in app.metric if one.label in VERDICTS.values()}
    assert tallies == {"Right words": "2", "Partly": "2", "Wrong words": "1", "Wrong label": "0"}
    assert any("agree on 1 of 2 texts" in text.value for text in app.markdown)
    disputed = app.dataframe[0].value
    assert disputed[["Verdicts", "Text"]].to_numpy().tolist() == [["Ann: Right words; Bob: Wrong words", "text 0"]]


def test_another_spelling_of_a_name_finds_its_own_work(workspace):
    run = stored_run(workspace, CORPUS)
    Verdicts(workspace).judge(run, 0, "test", 0, "Ann (ann@example.org)", "right")
    Verdicts(workspace).note(run, 0, "test", 0, "Ann (ann@example.org)", "mine")
    app = opened("Ann Lee (ANN@example.org)")
    click(app, "Judge them")
    assert example(app) == "1"
    click(app, "Previous")
    assert widget(app.text_input, "Note").value == "mine"


def test_only_the_unfiltered_random_queue_makes_the_share(workspace):
    stored_run(workspace, CORPUS)
    click(opened("first", example="0"), "Wrong words")
    app = opened("first", queue="Random sample", label="a")
    assert "**5 texts: 5 right**" in [text.value for text in app.markdown]
    click(app, "Judge them", "Right words", "Right words")
    app = opened("first", tab="Verdicts")
    assert any("100% of 2 random texts" in text.value.replace("\\", "") for text in app.markdown)
    assert set(app.dataframe[0].value["Random sample"]) >= {"yes"}


def test_a_verdict_that_cannot_be_saved_says_so_and_stays(workspace):
    stored_run(workspace, CORPUS)
    app = opened("first", example="0")
    Verdicts(workspace).path.write_bytes(b"not a database" * 20)
    click(app, "Right words")
    assert "cannot be used" in app.error[0].value
    assert example(app) == "0"


def test_a_cell_of_the_confusion_matrix_opens_its_texts(workspace):
    run = stored_run(workspace, CORPUS, predicted=lambda row, seed: int(row.sample_id > 2))
    app = opened(run=run.id, split="test", seed="0", label="a", predicted="b")
    click(app, "Judge them")
    assert example(app) == "4"


def test_another_corpus_is_matched_by_text(workspace):
    other = stored_run(
        workspace, corpus_of(train=[("text 1", "c")], test=[("text 0", "c")]), lambda *_: [1], name="two"
    )
    run = stored_run(workspace, CORPUS)
    shown = cards(opened(run=run.id, comparison=f"{other.id}:0"))
    assert shown.count("hw-card hw-pair") == 2
    assert shown.count("has no prediction on this text") == 3


def test_a_typed_text_is_read_by_both_seeds(workspace):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "release-1", workspace.root, dirs_exist_ok=True)
    app = opened(tab="Try a text", comparison=f"{workspace.runs()[0].id}:1")
    app.text_area[0].input("<b>quite</b> new words")
    click(app, "See what is selected")
    assert cards(app).count("&lt;b&gt;quite&lt;/b&gt;") == 2
    assert cards(app).count("<mark") >= 2


@pytest.mark.parametrize("kind", ["imported", "zero-shot"])
def test_a_run_without_words_or_a_model_is_served(workspace, highlights, kind):
    confidence = 1.0 if kind == "zero-shot" else float("nan")
    run = rewritten(stored_run(workspace, CORPUS), kind, selected=[[]] * 5, scores=[[]] * 5, confidence=confidence)
    app = opened("first")
    assert widget(app.selectbox, "Split").options == ["Test"]
    assert "selects no words" in cards(app)
    assert ("Which words does the answer rest on?" in cards(app)) == (kind == "zero-shot")
    assert ("Confidence" in cards(app)) == (kind == "zero-shot")
    for title, *_ in QUEUES.values():
        app = widget(app.selectbox, "Queue").select(title).run()
        assert not app.exception and not app.error
    click(app, "Judge them", "Save as the right words")
    assert "Switch to training texts" not in [button.label for button in app.button]
    assert Verdicts(workspace).corrections(run)["selected"].tolist() == [[]]
    assert any("not here" in info.value for info in opened(tab="Try a text").info) == (kind == "imported")
    assert json.loads(highlights("predictions", run.id, "--json").stdout)[0]["selected"] == []


def test_a_run_without_predictions_on_texts_is_left_out(workspace):
    run = stored_run(workspace, CORPUS)
    rewritten(stored_run(workspace, CORPUS, name="risk"), "risk")
    assert widget(opened().selectbox, "Run").options == [run.title]


def test_it_opens_on_a_whole_run_and_an_older_damaged_one_says_so(workspace):
    older, whole, newest = (stored_run(workspace, CORPUS, name=name) for name in "abc")
    for run in older, newest:
        (run.folder / "predictions-seed=0.parquet").write_bytes(b"")
    assert widget(opened().selectbox, "Run").value == whole.id
    assert "damaged" in opened(run=older.id).error[0].value


@pytest.mark.parametrize("number", ["99", "-1", "x", pytest.param("9" * 5000, id="huge")])
def test_a_link_to_no_text_says_so(workspace, number):
    stored_run(workspace, CORPUS)
    assert "no text of that number" in opened(example=number).info[0].value


def test_another_run_shows_what_was_decided_by_the_rows_id_and_does_not_ask_again(workspace, tmp_path):
    (file := tmp_path / "a.csv").write_text("id,text,label\nC-1,so so,a\nC-2,a dull plot,a\nC-3,good,b\n")
    corpus = workspace.corpus(workspace.store(open_corpus(file)))
    log, key = EditLog.of(workspace, corpus), corpus.provenance.key("train", 1)
    Verdicts(workspace).correct_words(stored_run(workspace, corpus), 0, "train", 1, "Ann", [1])
    log.append([Edit(key, "label", "b", "a")], "Lead")
    copy = Edits([RowEdit("train", row, to_split="test") for row in (1, 2)]).apply(corpus)
    run = stored_run(workspace, copy, name="later")
    listed = cards(opened(run=run.id, search="c-2"))
    assert "C-2 (row 3)" in listed and "Label corrected to b" in listed and "C-3" not in listed

    app = opened("Bob", run=run.id, example="0")
    assert widget(app.selectbox, "Corrected label").value == 1
    assert any("by Ann in another run" in line.value for line in app.caption)
    click(app, "Wrong label")
    assert example(app) == "1"
    click(app, "Previous", "Save as the right words")
    assert Verdicts(workspace).corrections(run)["selected"].tolist() == [[1]]
    widget(app.selectbox, "Corrected label").set_value(None).run()
    assert (log.decisions().value(key, "label"), log.decisions().clashes) == ("a", [])


def test_a_corrected_yes_or_no_says_that_it_does_not_reach_the_file(workspace):
    app = opened("Ann", run=stored_run(workspace, yes_or_no(CORPUS, "b")).id, example="0")
    click(app, "Save as the right words")
    assert not any("fix the text in Audit" in line.value for line in app.caption)
    widget(app.selectbox, "Corrected label").select(1).run()
    assert any("fix the text in Audit" in line.value for line in app.caption)
