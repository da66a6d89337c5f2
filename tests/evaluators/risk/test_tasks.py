import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.evaluators.risk.acs import QUESTIONS, acs_task
from pyhighlights_core.evaluators.risk.answers import stated_probability
from pyhighlights_core.evaluators.risk.plan import plan_risk
from pyhighlights_core.evaluators.risk.prompts import PromptBuilder
from pyhighlights_core.evaluators.risk.task import RiskTask
from tests.evaluators.helpers import error_code
from tests.evaluators.risk.helpers import TASK, people
from tests.helpers import corpus_of, refused

pytestmark = pytest.mark.slow


def test_the_prompt_word_for_word():
    table = pd.DataFrame({"Age": [30.0, 30.0], "sex": "F", "job": None, "income": ["60,000", "$9,000"]})
    plan = plan_risk(table, TASK, "m", test_size=1, val_size=0, system_prompt="Be brief.")
    assert sorted(plan.rows["label"]) == [0, 1] and plan.requests == 4
    assert plan.preview() == (
        "Be brief.\n\nInformation:\n- The Age is: 30.\n- The sex is: female.\n- The line of work is: not given.\n"
        "Question: Does this person earn more than 50,000?\nA. Yes\nB. No\nAnswer:"
    )
    assert plan.prompts[0][1].plain.endswith("A. No\nB. Yes\nAnswer:")


def test_splits_are_seeded_and_a_larger_sample_holds_the_smaller():
    def test_rows(**settings):
        return plan_risk(people(), TASK, "m", **settings).rows.query("split == 'test'")["place"].tolist()

    assert len(test_rows()) == 20 and test_rows(rows=10) == test_rows()[:10] != test_rows(rows=10, seed=1)
    assert plan_risk(people(), TASK, "m").rows["place"].is_unique


def test_a_tables_own_splits_are_kept_and_not_told():
    plan = plan_risk(people().assign(Split=["Test"] * 30 + ["train"] * 170), TASK, "m")
    assert set(plan.rows.query("split == 'test'")["place"]) == {f"The table, row {n}" for n in range(30)}
    assert "Split" not in plan.preview()


@pytest.mark.parametrize("reuse", [False, True])
def test_examples_are_other_training_rows_with_their_right_answers(reuse):
    plan = plan_risk(people(), TASK, "m", shots=4, balance_shots=True, reuse_shots=reuse)
    builder = PromptBuilder(plan.task, plan.settings, plan.rows)
    drawn = [builder.examples(row) for row in plan.rows.index[plan.rows["asked"]]]
    for examples, prompts in zip(drawn, plan.prompts, strict=True):
        rows = plan.rows.loc[examples]
        assert set(rows["split"]) == {"train"} and not rows["asked"].any() and rows["label"].sum() == 2
        blocks = prompts[0].user.split("\n\n")[:4]
        assert [f"{block[-1]}. Yes" in block for block in blocks] == rows["label"].tolist()
    assert (len(set(map(tuple, drawn))) == 1) == reuse


def test_the_command_previews_a_filter_and_a_feature_subset(highlights, tmp_path):
    table = people()
    table.to_csv(tmp_path / "people.csv", sep=";", index=False)
    (tmp_path / "task.toml").write_text(TASK.to_toml(), encoding="utf-8-sig")
    flags = ["--where", "sex=f", "--where", "age>=30", "--where", "age<80", "--feature", "sex", "--preview", "--json"]
    result = highlights("evaluate", "risk", tmp_path / "people.csv", "--task", tmp_path / "task.toml", *flags)
    found, kept = json.loads(result.stdout), len(table.query("sex == 'F' and 30 <= age < 80"))
    assert f"The population filter keeps {kept} of 200 rows." in found["notes"]
    assert "female" in found["prompt"] and "age" not in found["prompt"]


def incomes(cells, threshold):
    table, task = pd.DataFrame({"age": 30, "income": cells}), RiskTask(question="q", target="income")
    return plan_risk(table, task.model_copy(update={"threshold": threshold}), "m", test_size=1, val_size=0)


@pytest.mark.parametrize(
    ("cells", "threshold", "read"),
    [
        (["20.000,50", "60.000"], ">50.000", "50000"),
        (["20.000", "1.060.000"], ">50000", "50000"),
        (["20.000", "60.000"], ">50000,0", "50000"),
        (["20 000", "60,000.5"], ">50,000", "50000"),
        (["20,000", "60,000"], ">50,000", "50000"),
        (["20.125", "60.125"], ">50.0", "50"),
        ([20.125, 60.125], ">50", "50"),
        (["0.5", "1.700"], ">1.645", "1.645"),
        (["0,5", "1,700"], ">1.5", "1.5"),
    ],
)
def test_a_threshold_says_how_it_was_read(cells, threshold, read):
    assert (
        f'The threshold is read as "income" > {read}, which makes 1 of 2 rows yes.' in incomes(cells, threshold).notes
    )


@pytest.mark.parametrize(
    ("cells", "threshold"),
    [
        (["0", "60000"], ">50.000"),
        (["0.5", "60000.5"], ">50.000"),
        (["0,5", "60000,5"], ">50,000"),
        (["50.000", "60.000"], ">55"),
        (["50,000", "0,5", "0.5"], ">55"),
    ],
)
def test_a_number_with_two_readings_is_refused(cells, threshold):
    with refused("ambiguous-number") as caught:
        incomes(cells, threshold)
    caught.match(r"may mean (50 or 50000|50000 or 50)\.")


@pytest.mark.parametrize(
    ("where", "query"), [("sex!=m", "sex != 'M'"), ("job==Nurse", "job == 'nurse'"), ("age!=50", "age != 50")]
)
def test_equal_and_unequal_work_for_text_and_numbers(highlights, tmp_path, where, query):
    people().to_csv(tmp_path / "people.csv", index=False)
    (tmp_path / "task.toml").write_text(TASK.to_toml())
    flags = ["--task", tmp_path / "task.toml", "--where", where, "--preview"]
    said = highlights("evaluate", "risk", tmp_path / "people.csv", *flags).stderr
    assert f"keeps {len(people().query(query))} of 200 rows" in said and "> 50000" in said


def test_a_corpus_with_two_classes_is_a_task():
    rows = [(f"text {n}", "spam" if n % 2 else "ham", {"note": "hidden"}) for n in range(60)]
    plan = plan_risk(corpus_of(train=rows[:50], test=rows[50:]), None, "m")
    assert 'class "spam"' in plan.preview() and "hidden" not in plan.preview()
    assert set(plan.rows.query("split == 'test'")["feature:text"]) == {row[0] for row in rows[50:]}
    with refused("too-many-classes", "3 classes", option="positive"):
        plan_risk(corpus_of(train=[*rows, ("odd", "other")]), None, "m")


@given(st.text(min_size=1), st.text(), st.text())
def test_a_task_survives_toml(title, value, said):
    columns = {title: {"description": "x", "values": {value: said}}}
    task = RiskTask(question="q", target="t", features=(title,), columns=columns, population={title: value})
    assert RiskTask.from_toml(task.to_toml().encode("utf-8-sig"), "task.toml") == task


@pytest.mark.parametrize(
    ("changes", "settings", "code", "facts"),
    [
        ({"features": ("income",)}, {}, "column-conflict", ['"income"']),
        ({"features": ("height",)}, {}, "missing-column", ['"height"']),
        ({"threshold": ">50K"}, {}, "invalid-task", ['">50K"', '"positive"']),
        ({"threshold": ">1e9"}, {}, "too-few-classes", []),
        ({"target": "job"}, {}, "not-a-number", ['"job"']),
        ({"population": {"sex": ("X",)}}, {}, "unknown-value", ['"X" in "sex"']),
        ({"population": {"sex": ("!=X",)}}, {}, "unknown-value", ['"X" in "sex"']),
        ({"population": {"age": (">200",)}}, {}, "no-rows", ['">200"']),
        ({"population": {"age": ("<50",), "income": (">1e5",)}}, {}, "no-rows", ['">1e5"']),
        ({}, {"shots": 199}, "too-few-rows", ["199", "--shots"]),
        ({}, {"reuse_shots": True}, "option-without-effect", ["reuse_shots", "--shots"]),
        ({}, {"method": "guess"}, "invalid-setting", ["'choice'", "--method"]),
        ({}, {"endpoint": "http://me:secret@127.0.0.1/v1"}, "invalid-option", ["--endpoint"]),
    ],
)
def test_a_task_that_cannot_work_says_why(changes, settings, code, facts):
    with refused(code, *facts):
        plan_risk(people(), TASK.model_copy(update=changes), "m", **settings)


@pytest.mark.parametrize(
    ("text", "code", "facts"),
    [
        (b'question="q"\ntraget="t"', "unknown-setting", ['"traget"']),
        (b'target="t"', "missing-setting", ['"question"']),
        (b"a,b", "invalid-task", ["TOML"]),
    ],
)
def test_a_faulty_task_file_says_why(text, code, facts):
    with refused(code, *facts):
        RiskTask.from_toml(text, "task.toml")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Probability: 80%", 0.8),
        ("Half, or 50%, earn less.\n**Probability:** 0.80", 0.8),
        ("Probability: 10%. No, wait. probability = 80 percent.", 0.8),
        (r"Probability: $\boxed{12.5\%}$", 0.125),
        ("Probability: 0,8", 0.8),
        ("Aged 45, so I would say 75%.", 0.75),
        ("0.73", 0.73),
        ("1", 1),
        ("<think>Probability: 10%</think>Probability: 0.5%", 0.005),
        ("Probability: 30%\n\nInformation:\n- The age is: 4.\nProbability: 90%", 0.3),
        ("Probability: 10%</think>I cannot say.", None),
        ("<think>Probability: 10%", None),
        ("About 20% of nurses do. I cannot say.", None),
        ("Probability: 150%", None),
        ("Probability: 80", None),
        ("Probability: -0.2", None),
        ("Probability: 1/3", None),
        ("Probability: 1 in 3", None),
        ("Probability: 60%-70%", None),
        ("Between 60 and 70%", None),
        ("0.", None),
        ("", None),
    ],
)
def test_a_stated_probability_is_read_or_refused(text, expected):
    assert stated_probability(text) == expected


def test_an_answer_that_was_cut_off_needs_its_whole_probability():
    assert stated_probability("Probability: 80% and so", cut=True) == 0.8
    assert [stated_probability(text, cut=True) for text in ("Probability: 1", "Of these, 20%")] == [None, None]


@pytest.fixture
def acs_copy(tmp_path):
    """Generated answers in the layout of a local copy."""
    import folktables

    problems = [getattr(folktables, name) for name in QUESTIONS]
    titles = sorted({"PWGTP", *(title for each in problems for title in [*each.features, each.target])})
    generator = np.random.default_rng(0)
    survey = pd.DataFrame({title: generator.integers(1, 3, 300) for title in titles})
    for title, most in {"AGEP": 60, "PINCP": 90_000, "JWMNP": 40, "POVPIP": 500}.items():
        survey[title] = generator.integers(1, most, 300)
    (files := tmp_path / "2018" / "1-Year").mkdir(parents=True)
    survey.assign(COW=None, OCCP="0010", RAC1P=1).to_csv(files / "psam_p06.csv", index=False)
    lines = [f'NAME,{title},C,1,"Meaning of {title}"' for title in titles]
    lines += ['VAL,COW,C,1,b,b,"Never worked"', 'VAL,OCCP,C,4,0010,0010,"Chief"', 'VAL,RAC1P,C,1,1,1,"First"']
    (files / "definition.csv").write_text(
        "\n".join([*lines, 'VAL,AGEP,N,2,1,99,"1 to 99"', 'VAL,PINCP,N,7,0,0,"None"'])
    )
    return survey


def test_acs_tasks_come_from_a_local_copy(acs_copy, tmp_path, highlights):
    table, task = acs_task("ACSIncome", folder=tmp_path)
    assert table["outcome"].tolist() == (acs_copy.query("AGEP > 16 and PINCP > 100")["PINCP"] > 50_000).tolist()
    assert set(plan_risk(table, task, "m").rows["group"]) == {"First"}
    shown = highlights("evaluate", "risk", "acs:ACSIncome", "--acs-folder", tmp_path, "--preview").stdout
    assert "- The meaning of COW is: Never worked." in shown and "Chief" in shown and "1 to 99" not in shown
    assert acs_task("ACSPublicCoverage", folder=tmp_path)[1].columns["PINCP"].values == {"0": "None"}
    for name in QUESTIONS:
        assert acs_task(name, ["ca"], folder=tmp_path)[0]["outcome"].nunique() == 2
    with refused("missing-file", "NY"):
        acs_task("ACSIncome", ["NY"], folder=tmp_path)


def test_an_acs_download_that_fails_says_so(monkeypatch, highlights):
    def unreachable(address):
        raise OSError("no network")

    monkeypatch.setattr("requests.get", unreachable)
    result = highlights("evaluate", "risk", "acs:ACSIncome", "--states", "CA", "--preview", "--json")
    assert (error_code(result), result.stdout) == ("dataset-unavailable", "") and "census.gov" in result.stderr
