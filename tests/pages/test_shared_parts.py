"""What the pages share: uploads, downloads, the corpus picker and the session."""

import io
from dataclasses import replace
from itertools import combinations

import pandas as pd
import pytest

from pages.widgets import visitor
from pages.widgets.uploads import on_disk
from pyhighlights_core.evaluators.retrieval.example import example_collection
from pyhighlights_core.evaluators.retrieval.launch import start_retrieval
from pyhighlights_core.evaluators.zero_shot.rows import Rows
from pyhighlights_core.io.formats.spreadsheet_cells import as_csv
from tests.helpers import corpus_of, stored_run
from tests.pages.choices import choice
from tests.pages.test_pages import audited, click, opened

pytestmark = pytest.mark.slow

PLACES = [(page, {}) for page in ("audit", "train", "review", "results")]
PLACES += [("evaluate", {"part": part}) for part in ("zero-shot", "risk", "retrieval")]


def small_corpus():
    rows = [(f"text {number} is {'good' if number % 2 else 'bad'}", "ab"[number % 2]) for number in range(40)]
    return corpus_of(train=rows[:20], val=rows[20:30], test=rows[30:])


def upload(name, content):
    file = io.BytesIO(content)
    file.name = name
    return file


@pytest.mark.parametrize(
    ("sent", "kept"),
    [("../a.csv", "a.csv"), ("C:\\b\\é?.csv", "é_.csv"), ("..", "upload"), ("é" * 300 + ".csv", "é" * 98 + ".csv")],
    ids=["folder", "windows", "dots", "long"],
)
def test_uploads_keep_a_safe_name_and_never_overwrite_each_other(sent, kept):
    with on_disk(upload(sent, b"1"), upload(sent, b"2")) as paths:
        assert [(path.name, path.read_bytes()) for path in paths] == [(kept, b"1"), (kept, b"2")]
    assert not paths[0].exists()


def test_a_download_runs_no_formula_and_keeps_its_numbers():
    table = pd.DataFrame({"=title": ["=1+1", None], "number": [-1, 2]})
    assert as_csv(table).decode() == "\ufeff'=title,number\r\n'=1+1,-1\r\n,2\r\n"


def test_the_copy_that_zero_shot_scores_comes_last_and_is_not_called_edited(workspace):
    corpus = small_corpus()
    corpus = replace(corpus, splits={"train": corpus.splits["train"]})
    workspace.store(corpus)
    workspace.store(Rows.of(corpus).as_test_split(corpus.classes))
    titles = choice(opened("evaluate", part="zero-shot"), "corpus").options
    assert [title.split(" · ")[1] for title in titles] == ["original", "copy for scoring"]


def test_both_sources_of_risk_scores_are_in_view():
    app = opened("evaluate", part="risk")
    assert app.radio("scores-choice").set_value("table").run().query_params["scores"] in ("table", ["table"])


def test_an_uploaded_collection_is_capped_as_a_whole_and_can_be_named(workspace, worker_in_this_process, monkeypatch):
    asked = []
    monkeypatch.setattr(visitor, "allow_uploads", lambda files: asked.append(len(files)))
    files = {"corpus.csv": "id,text\n1,cat food\n2,dog\n", "queries.csv": "id,text\nq,cat\n", "qrels.txt": "q 0 1 1\n"}
    app = opened("evaluate", part="retrieval")
    for field, (name, text) in zip(app.file_uploader, files.items(), strict=True):
        field.set_value([(name, text.encode(), "text/csv")])
    name = app.run().text_input[0]
    assert (asked, name.value) == ([3], "My collection")
    name.set_value("Pets")
    app.radio[1].set_value("bm25").run()
    click(app, "Start")
    assert workspace.runs()[0].manifest.name == "Pets-BM25"


def test_every_page_looks_the_same_after_every_other(workspace, worker_in_this_process):
    start_retrieval(example_collection(), model="bm25")
    audited(workspace, small_corpus())
    stored_run(workspace, small_corpus())

    def visit(app, place):
        page, query = PLACES[place]
        app.switch_page(f"pages/{page}/page.py").query_params = dict(query)
        assert not app.run().exception
        fields = [*app.text_input, *app.selectbox, *app.radio, *app.multiselect, *app.number_input]
        return [(field.label, field.value) for field in fields], [box.value for box in (*app.info, *app.error)]

    alone = [visit(opened(), place) for place in range(len(PLACES))]
    app, last = opened(), 0
    for first, second in combinations(range(len(PLACES)), 2):
        for place in (second, first) if last == first else (first, second, first):
            assert visit(app, place) == alone[place], f"{PLACES[place]} after {PLACES[last]}"
            last = place
