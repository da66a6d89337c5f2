from pathlib import Path

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from pyhighlights_core.evaluators.zero_shot.launch import start_zero_shot
from pyhighlights_core.evaluators.zero_shot.result import ZeroShotResult
from pyhighlights_core.hosting.policy import SHORT_LIST
from tests.app_server import running_app
from tests.evaluators.zero_shot.models import dictate
from tests.helpers import corpus_of, wait_until
from tests.pages.choices import choice

pytestmark = pytest.mark.slow

CORPUS = corpus_of(test=[("They won the <b>cup</b>", "*sport*"), ("Shares fell", "text")])


def opened(**query):
    app = AppTest.from_file(Path(__file__).parents[3] / "pages" / "evaluate" / "page.py", default_timeout=120)
    app.query_params.update({"part": "zero-shot"} | query)
    assert not app.run().exception
    return app


def compared(app):
    return next(table.value for table in app.dataframe if "strategy" in table.value)


def test_typed_queries_are_checked_then_run_and_strategies_cost_nothing(workspace, model, computed):
    workspace.store(CORPUS)
    app = opened()
    app.text_input("zero-shot-model-0").set_value(model)
    app.pills[0].set_value(["The class names", "Typed here"]).run()
    app.text_area[0].set_value("text: prose").run()
    assert "no query for the class" in app.error[0].value and app.button("zero-shot-start").disabled
    app.text_area[0].set_value("text: prose\n*sport*: games").run()
    app.button("zero-shot-start").click().run()
    assert not app.exception and not app.error
    assert set(compared(app)["queries"]) == {"class names", "typed queries"}
    assert len(computed) == 8 and app.text_area[0].value.endswith("games")

    app.multiselect("zero-shot-strategies").set_value(["threshold:0.25"]).run()
    assert set(compared(app)["strategy"]) == {"threshold:0.25"} and len(computed) == 8
    assert set(compared(opened(strategies="topk:2"))["macro_recall"]) == {1}
    assert "not a strategy" in opened(strategies="best").error[0].value


def test_a_damaged_run_hides_no_other(model):
    broken, _ = start_zero_shot(CORPUS, models=model, prompts=["a", "b"])
    (broken.folder / "logits.parquet").write_bytes(b"cut short")
    app = opened()
    assert "damaged" in app.error[0].value and set(compared(app)["prompt"]) == {"b"}


def test_a_link_to_a_run_opens_its_corpus_and_its_result(workspace, model):
    runs = start_zero_shot(CORPUS, models=model, prompts=["a", "b"])
    workspace.store(corpus_of(train=[("a newer", "x"), ("corpus", "y")]))
    for run in runs:
        assert choice(opened(run=run.id), "result").value == run.id


def test_in_a_browser_results_lead_to_review_and_its_words(workspace, model, monkeypatch, page, tmp_path):
    dictate(monkeypatch, lambda text, query: 0.9 if ("cup" in text) == ("sport" in query) else 0.2)
    (run,) = start_zero_shot(CORPUS, models=model)
    # Fills the cache, which the server then reads in place of the model.
    ZeroShotResult(run).occlusion(0)
    with running_app(tmp_path / "app.log") as address:
        page.goto(f"{address}/evaluate?part=zero-shot")
        page.get_by_text("reaches a macro F1 of 1.000 on 2 texts").wait_for()
        page.get_by_role("button", name="Read its predictions").click()
        page.get_by_role("button", name="Judge them one by one").click()
        page.get_by_text("Which words does the answer rest on?").first.click()
        page.get_by_role("button", name="Find the words").click()
        expect(page.locator("mark[title^='Without it']")).to_have_text("<b>cup</b>", timeout=60_000)


def test_the_page_opens_with_one_text_and_needs_no_corpus(workspace, model, monkeypatch):
    dictate(monkeypatch, lambda text, query: 0.8 if query.endswith("*sport*") else 0.5)
    app = opened(part="")
    app.text_input("one-text-model").set_value(model)
    app.text_input("one-text-labels").set_value(" , ")
    assert "a label" in app.button[0].click().run().error[0].value
    app.text_input("one-text-labels").set_value("money, *sport*")
    app.button[0].click().run()
    wait_until(lambda: app.run().subheader)
    assert app.subheader[0].value.replace("\\", "") == '"*sport*" fits best, with 80%.'
    assert not workspace.runs()


def test_the_demo_offers_one_text_only_its_own_models(monkeypatch):
    monkeypatch.setenv("HIGHLIGHTS_DEMO", "1")
    assert tuple(opened(part="one-text").selectbox("one-text-model").options) == SHORT_LIST["nli"]


def test_a_second_run_is_shown_whole_and_ranked_only_on_its_own_texts(workspace, model):
    workspace.store(corpus_of(test=[(f"text {n}", "ab"[n % 2]) for n in range(6)]))
    app = opened()
    app.text_input("zero-shot-model-0").set_value(model)
    app.button("zero-shot-start").click().run()
    app.number_input[0].set_value(4)
    app.button("zero-shot-start").click().run()
    second, first = workspace.runs()
    assert choice(app, "result").value == second.id and "on 4 texts" in app.subheader[0].value
    assert app.subheader[0].value.startswith("The best of 2 strategies")
    assert "on 6 texts" in choice(app, "result").set_value(first.id).run().subheader[0].value


def test_a_corpus_without_labels_asks_for_classes(workspace, model):
    workspace.store(corpus_of(train=[("They won the cup", None), ("Shares fell", None)]))
    app = opened()
    assert app.button("zero-shot-start").disabled and not app.error
    app.text_input("zero-shot-model-0").set_value(model)
    app.text_area[0].set_value("sport\nmoney: shares and banks").run()
    app.button("zero-shot-start").click().run()
    assert not app.exception and "sorted 2 texts" in app.subheader[0].value
