import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from pyhighlights_core.runs.store import Workspace
from tests.app_server import running_app
from tests.helpers import corpus_of
from tests.pages.choices import choice
from tests.results.runs import corrected, reviews, scored_run, wrong_on

pytestmark = pytest.mark.slow


def opened(**query):
    app = AppTest.from_file(Path(__file__).parents[2] / "app.py", default_timeout=120).run()
    app.switch_page("pages/results/page.py")
    app.query_params.update(query)
    app.run()
    assert not app.exception
    return app


def words(app):
    shown = [element.value for element in (*app.markdown, *app.info, *app.warning, *app.error)]
    return " ".join([*(text.replace("\\", "") for text in shown), *(html.proto.body for html in app.get("html"))])


def test_an_empty_page_says_what_to_do():
    assert "no results yet" in opened().info[0].value


def test_the_table_shows_one_corpus_with_each_seed_and_names_as_text(workspace):
    scored_run(workspace, reviews(4), name="on another corpus")
    scored_run(workspace, reviews(), name="<b>x</b>", seeds=(0, 1), predicted=lambda row, seed: row.label * seed)
    shown = words(opened())
    assert "0.750 ± 0.354<small>0.500 · 1.000</small>" in shown
    assert "<bdi>&lt;b&gt;x&lt;/b&gt;</bdi>" in shown
    assert "on another corpus" not in shown


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ({"evidence": "Mistakes"}, "It gets 1 of 20 labelled texts wrong"),
        ({"evidence": "Words"}, "Cannot tell whether it leans on a shortcut"),
        ({"evidence": "Slices"}, "No weak slice shows"),
        ({"evidence": "Seeds"}, "same class to 100% of the texts"),
        ({"view": "Compare two"}, "No real difference"),
    ],
)
def test_each_section_opens_with_its_answer(workspace, query, answer):
    scored_run(workspace, reviews(), name="other")
    run = scored_run(workspace, reviews(), seeds=(0, 1), predicted=wrong_on(3))
    assert answer in words(opened(**{"run": run.id, "view": "One run"} | query))


@pytest.mark.parametrize(
    ("tab", "fold", "answer"),
    [
        ("Words", "positions-and-spans", "100% of its words lie 0% to 10% into their text"),
        ("Slices", "leaks-and-artefacts", "None of these texts has a copy"),
    ],
)
def test_details_are_folded_away(workspace, tab, fold, answer):
    scored_run(workspace, reviews())
    app = opened(view="One run", evidence=tab)
    assert answer not in words(app)
    app.session_state[fold] = True
    assert answer in words(app.run())
    from_an_old_link = opened(view="One run", evidence=fold.replace("-", " ").capitalize())
    assert answer in words(from_an_old_link)
    from_an_old_link.session_state["evidence"] = "Mistakes"
    assert answer not in words(from_an_old_link.run())


def test_the_table_leads_to_the_run_before_the_corrections(workspace):
    old = scored_run(workspace, reviews(), name="old")
    scored_run(workspace, corrected(reviews()), name="new")
    scored_run(workspace, reviews(4), name="other texts")
    app = opened(run=old.id)
    assert not next(button for button in app.button if "get better" in button.label).click().run().exception
    assert choice(app, "against").options == [old.title]
    assert app.dataframe[0].value.set_index("Score").loc["Accuracy", "Gap"] == "+0.050"
    assert "Both runs are scored against" in words(app)


@pytest.mark.parametrize(("table", "against"), [("second", "first"), ("first", "first"), ("original", "original")])
def test_after_two_rounds_of_corrections_the_newest_run_meets_the_one_that_it_improves_on(workspace, table, against):
    once = corrected(reviews())
    corpora = {"original": reviews(), "first": once, "second": corrected(once, text=2)}
    runs = {
        step: scored_run(workspace, corpus, manifest={"corpus_name": step}, name="fr")
        for step, corpus in corpora.items()
    }
    # Newer, but of another method, and on earlier versions.
    for corpus in reviews(), once:
        scored_run(workspace, corpus, manifest={"model": "mcd"}, name="mcd")
    app = opened(run=runs[table].id)
    assert not next(button for button in app.button if "get better" in button.label).click().run().exception
    assert (app.session_state["run"], app.session_state["against"]) == (runs["second"].id, runs[against].id)
    assert list(app.dataframe[0].value)[1:3] == ['"fr" on "second"', f'"fr" on "{against}"']


def test_a_lead_in_highlight_f1_comes_with_the_words_kept_and_the_distance_from_random_words(workspace):
    def narrow_words(tokens, seed):
        return [2] if tokens[1] in map(str, range(0, 400, 4)) else [0]

    baselines = {"random_words": {"highlight_f1": 0.39}}
    wide = scored_run(workspace, reviews(400), baselines, name="wide", selected=lambda *_: range(4), seeds=(0, 1))
    scored_run(workspace, reviews(400), name="narrow", selected=narrow_words, seeds=(0, 1))
    shown = words(opened(run=wide.id, view="Compare two"))
    assert '"wide" is really ahead in Highlight F1' in shown
    assert (
        '"wide" keeps 67% of the words and scores 0.400, hardly better than the 0.390 of as many random words '
        '(+0.010). "narrow" keeps 17% of the words and scores 0.250, above the 0.167 of as many random words (+0.083). '
        "So the lead comes from keeping more words"
    ) in shown


def test_the_page_says_how_many_cells_of_its_csv_get_an_apostrophe(workspace):
    scored_run(workspace, reviews(), name="-1")
    assert not [caption for caption in opened().caption if "apostrophe" in caption.value]
    scored_run(workspace, reviews(), name="=1+1")
    assert [caption for caption in opened().caption if "2 cells that" in caption.value]


def test_a_link_may_name_a_corpus_or_the_one_that_it_was_cut_from(workspace):
    own, copy = scored_run(workspace, reviews(4)), scored_run(workspace, corrected(reviews(6)))
    newest = scored_run(workspace, reviews())
    for corpus, run in (reviews(4), own), (reviews(6), copy), (reviews(8), newest):
        app = opened(corpus=corpus.fingerprint)
        assert (app.session_state["run"], bool(app.toast)) == (run.id, run is newest)
    assert opened(corpus=reviews(4).fingerprint, run=copy.id).session_state["run"] == copy.id


def test_a_collapse_is_flagged_in_the_table_and_told_in_the_run(workspace):
    run = scored_run(workspace, reviews())
    run.store_seed(0, None, run.seed_results()[0]["metrics"], {}, warnings=["It always keeps the first word"])
    assert "has a warning" in words(opened())
    assert "It always keeps the first word" in words(opened(view="One run"))


def test_unlabelled_and_damaged_runs_say_so(workspace):
    run = scored_run(workspace, corpus_of(train=[("a", "x"), ("b", "y")], test=[("c d", None)]))
    assert "1 run on" in words(opened())
    assert "no labels" in words(opened(view="One run"))
    (run.folder / "predictions-seed=0.parquet").write_bytes(b"")
    assert "cut short" in words(opened(view="One run"))


def test_import_read_rename_export_delete_and_import_again(page, tmp_path):
    table = tmp_path / "llm.csv"
    table.write_text("text,label,predicted,selected\nA dull film,bad,good,dull\nA fine film,good,good,fine\n")

    def button(name):
        return page.get_by_role("button", name=re.compile(f"{name}$"))

    def upload(path):
        page.locator("input[type=file]").set_input_files(path)
        button("Import").click()
        page.get_by_text("It gets 1 of 2 labelled texts wrong").wait_for()

    with running_app(tmp_path / "app.log") as address:
        page.goto(f"{address}/results")
        upload(table)
        button("Name and note").click()
        page.get_by_role("textbox", name="Name").fill("My LLM")
        page.get_by_role("textbox", name="Note").fill("First prompt")
        button("Save").click()
        page.get_by_role("dialog").wait_for(state="detached")
        button("Hand it on").click()
        button("Write the report").click()
        with page.expect_download() as download:
            button("Download the report").click()
        assert "First prompt" in download.value.path().read_text("utf-8")
        with page.expect_download() as download:
            button("Export").click()
        download.value.save_as(tmp_path / "run.zip")
        button("Close").click()
        button("Delete").click()
        button("Delete for good").wait_for()
        assert Workspace().runs()
        button("Delete for good").click()
        page.get_by_text("There are no results yet").wait_for()
        assert not Workspace().runs()

        upload(tmp_path / "run.zip")
        assert Workspace().run("My LLM").manifest.comment == "First prompt"
        expect(page.get_by_text("is here already")).to_have_count(0)
        page.get_by_role("tab", name="Import").click()
        upload(tmp_path / "run.zip")
        expect(page.get_by_text(re.compile('run.zip is here already as .*, named "My LLM"'))).to_be_visible()
        page.locator(".st-key-cell-0-1 a").click()
        page.wait_for_url(re.compile(r"/review\?.*label=bad"))
        expect(page.locator(".hw-text", has_text="A dull film").first).to_be_visible(timeout=60_000)
        expect(page.get_by_text("A fine film")).to_have_count(0)
