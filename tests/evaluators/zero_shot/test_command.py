"""Files in, figures out."""

import json

import pandas as pd
import pytest

from pyhighlights_core.evaluators.zero_shot.queries import match_classes, parse_typed, query_set, read_queries
from pyhighlights_core.evaluators.zero_shot.rows import Rows
from pyhighlights_core.workspace.sources import open_corpus
from tests.evaluators.helpers import error_code
from tests.evaluators.zero_shot.models import dictate
from tests.helpers import codes, corpus_of

pytestmark = pytest.mark.slow

JUDGED = "title,label_ids,nli_label\nfirst text,0,0\nsecond text,0,2\nthird text,1,0\n=fourth text,1,2\n"
QUERIES = "query,label_ids\nalpha,0\nbeta,1\n"
SCORES = {"first": (0.9, 0.2), "second": (0.6, 0.7), "third": (0.8, 0.4), "=fourth": (0.1, 0.3)}


@pytest.fixture
def evaluate(highlights, model, tmp_path, monkeypatch):
    dictate(monkeypatch, lambda text, query: 0.95 if "gamma" in query else SCORES[text.split()[0]]["beta" in query])

    def run(*flags, texts=JUDGED, queries=QUERIES):
        (tmp_path / "texts.csv").write_text(texts, encoding="utf-8")
        (tmp_path / "queries.csv").write_text(queries or "", encoding="utf-8")
        given = [] if queries is None else ["--queries", tmp_path / "queries.csv"]
        return highlights("evaluate", "zero-shot", tmp_path / "texts.csv", "--model", model, *given, *flags)

    return run


def strategies(outcome):
    assert outcome.exit_code == 0, outcome.stderr
    return json.loads(outcome.stdout)["strategies"]


@pytest.mark.parametrize(
    ("texts", "queries", "flags"),
    [
        (JUDGED, QUERIES, ()),
        (JUDGED, QUERIES, ("--label", "label_ids")),
        (JUDGED, "\ufeffOur goals\n\nLabel IDs;Query\n0.0;alpha\n\n1.0;beta\n", ()),
        ("\ufeffJudged in May\n\n" + JUDGED.replace(",", ";").replace("nli_label", "NLI_Label"), QUERIES, ()),
        (JUDGED.replace("text,0", "text,A").replace("text,1", "text,B"), "class\tquery\na\talpha\nb\tbeta\n", ()),
    ],
)
def test_the_hand_check(evaluate, texts, queries, flags):
    asked = ["--strategy", "argmax", "--strategy", "threshold:0.5", "--strategy", "topk:2", "--json", *flags]
    found = strategies(evaluate(*asked, texts=texts, queries=queries))
    assert {name: one["macro"]["f1"] for name, one in found.items()} == pytest.approx(
        {"argmax": 1 / 2, "threshold:0.5": 1 / 3, "topk:2": 2 / 3}
    )
    first, second = found["threshold:0.5"]["classes"].values()
    assert first == {"precision": 0.5, "recall": 1, "f1": 2 / 3, "accuracy": 0.5, "tp": 1, "fp": 1, "fn": 0, "tn": 0}
    assert (second["f1"], second["accuracy"], found["argmax"]["micro"]["f1"]) == (0, 0.5, 0.5)


def test_a_class_that_no_row_names_competes_but_is_not_averaged(evaluate):
    outcome = evaluate("--strategy", "topk:2", "--json", queries=QUERIES + "gamma,2\n")
    found = strategies(outcome)["topk:2"]
    assert found["macro"]["f1"] == 0.5 and found["classes"]["2"]["f1"] is None
    assert 'No row names "2"' in outcome.stderr


def test_a_judged_run_opens_as_predictions_and_its_stored_corpus_gives_the_same_figures(
    evaluate, highlights, workspace, model, tmp_path
):
    first = strategies(evaluate("--json"))
    (run,) = workspace.runs()
    rows = json.loads(highlights("predictions", run.id, "--json").stdout)
    assert [(row["label"], row["predicted"]) for row in rows] == [("0", "0"), (None, "1"), ("1", "0"), (None, "1")]
    flags = ["--model", model, "--queries", tmp_path / "queries.csv", "--json"]
    assert strategies(highlights("evaluate", "zero-shot", run.corpus_fingerprint, *flags)) == first


def test_several_prompts_print_one_table_and_write_files(evaluate, tmp_path):
    outcome = evaluate("--prompt", "", "--prompt", "This is", "--out", tmp_path / "out")
    assert "macro F1 of 0.500 on 4 texts" in outcome.stdout and "would reach 0.667" in outcome.stdout
    assert "no prompt" in outcome.stdout and "0 · alpha" in outcome.stdout
    metrics, scores = (pd.read_csv(tmp_path / "out" / f"zero-shot-{name}.csv") for name in ("metrics", "scores"))
    assert metrics["level"].tolist() == ["class", "class", "micro", "macro"] * 2
    assert scores["score 1"].tolist() == pytest.approx([0.2, 0.7, 0.4, 0.3] * 2)
    assert scores["text"][3] == "'=fourth text"
    assert "Macro F1" in (tmp_path / "out" / "zero-shot-plots.html").read_text(encoding="utf-8")


def test_numbers_as_queries_draw_a_warning(evaluate, workspace):
    said = evaluate(queries=None).stderr
    note = workspace.runs()[0].notes[0]
    assert (note.code, note.option) == ("numeric-queries", "queries") and note in said


@pytest.mark.parametrize(
    ("given", "code", "facts"),
    [
        ({"queries": ""}, "no-rows", ["queries.csv is empty"]),
        ({"queries": "query,label_ids\n"}, "no-rows", ["queries.csv"]),
        ({"queries": "words,goal\nalpha,0\n"}, "missing-column", ['"query"']),
        ({"queries": "query,label_ids\nalpha,0\ngamma,0\n"}, "missing-query", ['"1"']),
        ({"queries": "query,label_ids\nalpha,1\nbeta,2\n"}, "missing-query", ['"0"', '"2"']),
        ({"queries": QUERIES + ",1\n"}, "invalid-cell", ["queries.csv, row 4", "no query"]),
        ({"texts": ""}, "no-rows", ["texts.csv is empty"]),
        ({"texts": JUDGED + "fifth text,1,1\n"}, "invalid-label", ['"1"', '"fifth text"']),
        ({"texts": "text,label\nfirst,x\nsecond,y\n", "queries": "query,label\na,x\nb,z\n"}, "unknown-class", ['"z"']),
    ],
)
def test_bad_input_names_its_cause_and_starts_nothing(evaluate, workspace, given, code, facts):
    outcome = evaluate(**given)
    assert error_code(outcome) == code and all(fact in outcome.stderr for fact in facts)
    assert not workspace.runs()


@pytest.mark.parametrize(
    ("flags", "code", "facts"),
    [
        (("--model", "./no/such/folder"), "model-unavailable", ['"./no/such/folder"']),
        (("--queries", "absent.csv"), "missing-file", ["absent.csv", "--queries"]),
        (("--strategy", "top"), "invalid-option", ['"top"', "--strategy"]),
        (("--sample", "0"), "invalid-option", ["--sample"]),
    ],
)
def test_bad_flags_name_their_cause(evaluate, workspace, flags, code, facts):
    outcome = evaluate(*flags)
    assert error_code(outcome) == code and all(fact in outcome.stderr for fact in facts)
    assert not workspace.runs()


def test_only_the_test_split_is_scored_and_unlabelled_texts_have_no_figures(evaluate):
    texts = "text,label,split\nunscored one,alpha,train\nunscored two,beta,train\nfirst text,,test\n"
    assert strategies(evaluate("--json", texts=texts, queries=None))["argmax"]["macro"]["f1"] is None
    assert "sorted 1 text into" in evaluate(texts=texts, queries=None).stdout


def test_ids_stand_for_named_classes_with_a_note():
    rows = Rows.of(corpus_of(test=[("a", "ham"), ("b", "spam")]))
    (found,), _, notes = match_classes([query_set({"1": "junk", "0": "a letter"}, rows.classes)], rows)
    assert found.entries == (("spam", "junk"), ("ham", "a letter"))
    assert codes(notes) == ["read-as-positions"] and '0 as "ham" and 1 as "spam"' in notes[0]


def test_typed_classes_and_queries_may_hold_colons():
    found = parse_typed("a:b: note: this\n\nA : that", ["a", "a:b"])
    assert found.entries == (("a:b", "note: this"), ("A", "that"))


def test_the_sdg_files_are_read_as_true_and_false_rows(real_data):
    rows = Rows.of(open_corpus(real_data / "sdg"))
    (queries,), classes, notes = match_classes([read_queries(real_data / "sdg" / "queries.csv")], rows)
    assert (len(classes), queries.entries[16], notes) == (17, ("16", "Partnerships for the goals"), [])
    assert (rows.as_test_split(classes).splits["test"]["label"] >= 0).value_counts().to_dict() == {
        True: 616,
        False: 635,
    }
