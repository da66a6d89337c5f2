import json

import pytest

from tests.evaluators.helpers import error_code


@pytest.fixture
def measure(highlights, tmp_path):
    def run(text, *flags):
        (path := tmp_path / "scores.csv").write_text(text, encoding="utf-8")
        return highlights("evaluate", "risk", path, "--scores", "score", "--label", "y", *flags)

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "score,y\n.15,0\n.15,1\n.85,1\n.85,1\n",
        "\ufeffScores of May\n\nScore;Y\n0,15;no\n0,15;Yes\n\n0,85;yes\n0,85;YES\n",
        "y\tscore\nFalse\t15%\nTrue\t15%\nTrue\t85%\nTrue\t85 %\n",
        "score,y\n1.5e-1,0.0\n.15,1.0\n.85,1\n.85,1\n.3,\n",
        "score,y\n.15,<=50K\n.15,>50K\n.85,>50K\n.85,>50K\n",
        "score,y\n.15,-1\n.15,+1\n.85,1\n.85,1\n",
        "score,y\n.15,-\n.15,+\n.85,+\n.85,+\n.9,NA\n",
        "score,y\n.15,False\n.15,True\n.85,True\n.85,True\n.9,None\n",
        *(
            f"score,y\n.15,{no}\n.15,fraud\n.85,fraud\n.85,fraud\n"
            for no in ("no fraud", "Not_Fraud", "non-fraud", "nonfraud", "none")
        ),
    ],
)
def test_files_as_people_save_them_give_the_same_figures(measure, text):
    found = json.loads(measure(text, "--json").stdout)["metrics"]
    assert [found[name] for name in ("ece", "brier", "roc_auc", "coverage")] == pytest.approx([0.25, 0.1975, 5 / 6, 1])


def test_a_missing_score_lowers_coverage_and_is_not_scored(measure):
    found = json.loads(measure("score,y\n.15,0\n.15,1\n,1\n.85,1\n.85,1\n", "--json").stdout)
    assert (found["metrics"]["coverage"], found["metrics"]["brier"]) == pytest.approx((0.8, 0.1975))
    assert any("row 4" in note for note in found["notes"])


@pytest.mark.parametrize("flags", [(), ("--positive", "1")])
def test_a_missing_outcome_is_left_out_with_a_note(measure, flags):
    found = json.loads(measure("score,y\n.15,0\n.15,1\n.85,1\n.85,1\n.9,NA\n.9,#N/A\n", "--json", *flags).stdout)
    assert found["metrics"]["roc_auc"] == pytest.approx(5 / 6)
    assert found["notes"] == ['Left out, since "y" is "NA" or "#N/A": 2 rows.']


def test_a_guess_that_the_scores_contradict_is_said_first(measure):
    text = "score,y\n.15,legit\n.15,fraud\n.85,fraud\n.85,fraud\n"
    assert measure(text).stdout.startswith("Too few rows")
    assert measure(text + text.removeprefix("score,y\n") * 4).stdout.startswith(
        'That yes means "y is legit" was a guess'
    )
    named = measure(text, "--positive", "fraud").stdout
    assert named.startswith("Too few rows") and "0.833" in named


def test_costs_the_positive_class_and_groups_are_honoured(measure):
    text = "score,y,g\n" + ".3,a,[red]\n.1,b,[red]\n" * 6 + ".3,a,x\n"
    flags = ("--positive", "a", "--group", "g", "--set", "false_negative_cost=3")
    found = json.loads(measure(text, *flags, "--json").stdout)
    assert (found["metrics"]["threshold"], found["metrics"]["accuracy"]) == (0.25, 1)
    assert list(found["groups"]["by_group"]) == ["[red]"] and found["groups"]["set_aside"] == {"x": 1}
    assert "[red]" in measure(text, *flags).stdout


@pytest.mark.parametrize(
    ("text", "flags", "code", "facts"),
    [
        ("score,y\n.2,0\n1.7,1\n", (), "invalid-score", ["row 3", "1.7"]),
        ("score,y\n-.2,0\n.7,1\n", (), "invalid-score", ["-0.2"]),
        ("score,y\n20,0\n70,1\n", (), "invalid-score", ["percentages"]),
        ("score,y\n.2,0\ninf,1\n", (), "not-a-number", ['"inf"']),
        ("score,y\n.2,1\n.7,1\n", (), "too-few-classes", []),
        ("score,y\n,0\n.7,1\n", (), "too-few-classes", []),
        ("score,y\n.2,a\n.7,b\n.1,c\n", (), "too-many-classes", ["(--positive)."]),
        ("score,y\n.2,NA\n.7,1\n.8,1\n", (), "too-few-classes", []),
        ("score,y\n.2,NA\n.7,1\n.8,1\n", ("--positive", "1"), "too-few-classes", []),
        ("", (), "no-rows", ["one row per case"]),
        ("score,y\n", (), "no-rows", ["one row per case"]),
        ("p,y\n.2,0\n.7,1\n", (), "missing-column", ['"score"']),
        ("score,y\n.2,0\n.7,1\n", ("--model", "m"), "option-without-effect", ["--model"]),
        ("score,y\n.2,0\n.7,1\n", ("--set", "shots=2"), "unknown-setting", ['"shots"']),
    ],
)
def test_bad_input_names_its_cause(measure, text, flags, code, facts):
    result = measure(text, *flags, "--json")
    assert (error_code(result), result.stdout) == (code, "") and all(fact in result.stderr for fact in facts)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("scores.json", "[]", "one row per case"),
        ("scores.csv", "score,y\n.2,très léger\n.7,sévère à l'été\n", "was read as"),
        ("scores.csv", "score,y\n" + ".2,0\n.7,1\n" * 9 + ".7,1,a,b\n", "separator"),
    ],
)
def test_advice_is_for_a_table_of_scores_and_names_no_flag_of_a_corpus(highlights, tmp_path, name, content, said):
    (tmp_path / name).write_text(content, encoding="cp1252")
    output = highlights("evaluate", "risk", tmp_path / name, "--scores", "score", "--label", "y").output
    assert said in output and "--encoding" not in output and "--separator" not in output
