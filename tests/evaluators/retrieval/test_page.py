import json

from streamlit.testing.v1 import AppTest

from tests.app_server import running_app
from tests.pages.choices import choice


def section():
    from pages.evaluate.retrieval.section import render
    from pages.frame import guard

    guard.settle()
    render()


def neighbours():
    from pages.evaluate.retrieval.neighbours import render
    from tests.helpers import corpus_of

    render(corpus_of(train=[("a late parcel", "delivery"), ("charged twice", None)]), "a double payment", "one")


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def folded_form(app):
    return next(block for block in [*app.expander, *app.status] if block.label == "New run")


def test_the_example_by_keywords_and_then_by_meaning(minilm):
    app = AppTest.from_function(section, default_timeout=120).run()
    assert "Upload all three" in app.info[0].value
    app.radio[0].set_value("example").run()
    app.radio[1].set_value("bm25").run()
    press(app, "Start")
    assert app.subheader[0].value.startswith("BM25 puts a relevant document in the top 10")
    assert not folded_form(app).proto.expanded
    press(app, "Try another model")
    assert folded_form(app).proto.expanded and app.radio[0].value == "earlier"
    app.radio[1].set_value("model").run()
    press(app, "Start")
    choice(app, "k").set_value("3").run()
    assert "MiniLM" in app.subheader[0].value
    assert "in the top 3" in app.subheader[0].value
    assert len(app.table[0].value) == 2


def test_neighbours_come_nearest_first(minilm):
    app = AppTest.from_function(neighbours, default_timeout=120).run()
    assert [text.value for text in app.text] == ["charged twice", "a late parcel"]
    assert app.markdown[0].value.startswith("**no label**")


def test_from_three_uploads_to_hard_negatives_in_a_browser(page, tmp_path):
    files = {
        "a.csv": "ID;Text\n1;<b>cat</b> food\n2;dog food\n3;birds\n",
        "b.csv": "id,question\nq,**cat** food\n",
        "c.txt": "q 0 1 1\nq 0 gone 1\n",
    }
    with running_app(tmp_path / "app.log") as address:
        page.goto(f"{address}/evaluate?part=retrieval")
        # The fields load in any order.
        page.locator("input[type=file]").nth(len(files) - 1).wait_for(state="attached")
        for number, (name, content) in enumerate(files.items()):
            (tmp_path / name).write_text(content)
            page.locator("input[type=file]").nth(number).set_input_files(tmp_path / name)
            page.get_by_text(name).wait_for()
        page.get_by_text("1 judgement names a document that is missing").wait_for()
        page.get_by_text("By keywords alone").click()
        page.get_by_label("Model", exact=True).wait_for(state="detached")
        page.get_by_role("button", name="Start").click()
        page.get_by_role("tab", name="Worst queries").click()
        page.get_by_text("<b>cat</b> food").wait_for()
        page.get_by_text("This document is missing").wait_for()
        page.get_by_role("tab", name="Downloads").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Hard negatives").click()
        assert json.loads(download.value.path().read_text())["docid"] == ["2"]
        assert "ranking=" in page.url
