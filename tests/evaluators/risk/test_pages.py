import pytest
from streamlit.testing.v1 import AppTest

from pyhighlights_core.evaluators.risk.plan import plan_risk
from tests.evaluators.risk.helpers import TASK, finished, people
from tests.helpers import corpus_of, stored_run
from tests.pages.choices import choice

pytestmark = pytest.mark.slow


def section():
    from pages.evaluate.risk.section import render

    render()


def results(name):
    from pages.results.calibration import render
    from pyhighlights_core.runs.store import Workspace

    render(Workspace().run(name))


def field(fields, label):
    return next(each for each in fields if each.label.startswith(label))


def test_a_task_is_built_previewed_and_run(server, tmp_path, worker_in_this_process):
    people().to_csv(tmp_path / "people.csv", index=False)
    app = AppTest.from_function(section, default_timeout=120).run()
    app.text_input("risk-path").set_value(str(tmp_path / "people.csv")).run()
    field(app.text_input, "Counts as yes").set_value(">50000")
    field(app.selectbox, "Compare groups").set_value("sex")
    field(app.radio, "Where the model").set_value("At an OpenAI-compatible address").run()
    field(app.text_input, "Address").set_value(server.address)
    field(app.text_input, "Model's name").set_value("served")
    app.run()
    app.number_input("risk-requests_per_minute").set_value(10**6).run()
    assert "Question: Is the income >50000?" in app.code[0].value and not server.requests
    assert any("Up to 120 requests" in text.value for text in app.markdown)
    app.text_input("risk-name").set_value("first try")
    app.button("risk-start").click().run()
    (title,) = choice(app, "evaluation").options
    assert title.startswith("first try") and title.endswith("served, multiple choice, up to 200 rows")
    assert not app.exception and [metric.label for metric in app.metric] == ["ECE", "Brier score", "ROC AUC"]
    assert app.table[0].value.iloc[:, 0].tolist()[2:] == ["Logistic regression", "Gradient boosting"]


def test_a_saved_task_whose_filter_keeps_nothing_can_be_mended_in_the_form(tmp_path):
    people().to_csv(tmp_path / "people.csv", index=False)
    task = TASK.model_copy(update={"population": {"age": (">200",)}})
    app = AppTest.from_function(section, default_timeout=120).run()
    app.text_input("risk-path").set_value(str(tmp_path / "people.csv")).run()
    app.file_uploader("risk-task-file").set_value(("task.toml", task.to_toml().encode(), "text/plain")).run()
    assert "keeps no rows" in app.error[0].value
    assert any(">200" in table.value.to_numpy().ravel().tolist() for table in app.dataframe)


@pytest.mark.parametrize("name", ["evaluation", "run"])
def test_a_link_opens_its_run_whichever_source_was_chosen_last_and_a_damaged_one_says_so(server, name):
    plan = plan_risk(people(), TASK, "m", endpoint=server.address, requests_per_minute=10**6, rows=6, fit_rows=0)
    damaged, _ = finished(plan), finished(plan)
    (damaged.folder / "results.json").unlink()
    app = AppTest.from_function(section, default_timeout=120).run()
    app.radio("scores-choice").set_value("table").run()
    app.query_params = {name: damaged.id}
    assert choice(app.run(), "evaluation").value == damaged.id
    assert "missing or incomplete" in app.error[0].value


def test_a_stored_corpus_is_offered_as_a_task(workspace):
    workspace.store(corpus_of(train=[(f"text {n}", "spam" if n % 2 else "ham") for n in range(60)]))
    app = AppTest.from_function(section, default_timeout=120).run()
    app.radio("risk-kind").set_value("A corpus of texts").run()
    assert 'Is the label "spam"?' in app.code[0].value


@pytest.mark.parametrize("label", ["spam", None])
def test_results_shows_a_runs_calibration_or_why_not(workspace, label):
    corpus = corpus_of(train=[("a", "ham"), ("b", "spam")], test=[(f"text {n}", label) for n in range(30)])
    app = AppTest.from_function(results, args=(stored_run(workspace, corpus, seeds=(0, 1)).id,), default_timeout=120)
    app.run()
    assert not app.exception
    assert [it.value for it in app.metric] == ["0.100", "0.010", "-"] if label else "has a label" in app.info[0].value


def test_an_uploaded_column_of_scores_is_measured():
    app = AppTest.from_function(section, default_timeout=120)
    app.query_params["scores"] = "table"
    scores = b"id,risk,outcome\n1,.15,0\n2,.15,1\n3,.85,1\n4,.85,1\n"
    app.run().file_uploader("risk-file").set_value(("scores.csv", scores, "text/csv")).run()
    assert not app.exception and app.metric[0].value == "0.250"


def test_the_smallest_group_is_a_control_beside_the_groups():
    app = AppTest.from_function(section, default_timeout=120)
    app.query_params["scores"] = "table"
    lines = [f"{'north' if n < 15 else 'south'},.{n % 9 + 1},{n % 2}\n" for n in range(500)]
    app.run().file_uploader("risk-file").set_value(("s.csv", "".join(["site,risk,y\n", *lines]).encode(), "text/csv"))
    field(app.run().selectbox, "Compare groups").set_value("site").run()
    assert app.table[0].value["Group"].tolist() == ["south"]
    field(app.number_input, "Smallest group").set_value(15).run()
    assert app.table[0].value["Group"].tolist() == ["south", "north"]
