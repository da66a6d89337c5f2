import json

import pytest

from pyhighlights_core.evaluators.retrieval.launch import start_retrieval
from pyhighlights_core.evaluators.retrieval.reading import read_collection
from pyhighlights_core.evaluators.retrieval.result import RetrievalResult
from tests.evaluators.helpers import error_code
from tests.helpers import refused


@pytest.fixture
def bm25(highlights):
    return lambda *words: highlights("evaluate", "retrieval", "--model", "bm25", *words)


@pytest.fixture
def mined(bm25, tmp_path):
    def mine(number, *words):
        assert bm25(*words, "--negatives", number, "--out", tmp_path / "out.jsonl").exit_code == 0
        return list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))

    return mine


@pytest.mark.slow
def test_the_check_by_hand_from_files_to_the_stored_run(bm25, beir, workspace):
    documents = {"x": "cat cat cat", "a": "cat cat dog", "b": "cat dog dog", "c": "dog dog dog"}
    folder = beir(documents=documents, queries={"q": "cat"}, test=[("q", "a", 2), ("q", "b", 1), ("q", "c", 1)])
    answer = json.loads(bm25(folder, "--k", 2, "--json").stdout)
    by_hand = {"P@2": 1 / 2, "R@2": 1 / 3, "AP@2": 1 / 6, "RR@2": 1 / 2, "nDCG@2": 0.4796}
    assert answer["metrics"] == answer["per_query"]["q"] == pytest.approx(by_hand, abs=5e-5)
    result = RetrievalResult(workspace.run(answer["run"]))
    assert result.run.metrics()["test"]["P@2"]["mean"] == 0.5
    assert result.per_query(3).loc["q", "R@3"] == pytest.approx(2 / 3)
    assert [rows["docid"].tolist() for rows in result.inspect("q", 2)] == [["x", "a"], ["b", "c"]]
    with refused("over-limit", "100 results", option="depth"):
        result.hard_negatives(101)
    assert "in the top 10 for 1 of 1 query" in bm25(folder).stdout


def test_negatives_leave_out_what_is_judged_in_any_split_its_copies_and_unjudged_queries(mined, beir):
    documents = {name: "cat " + "word " * length for length, name in enumerate("abcd1e")} | {"copy": "CAT"}
    folder = beir(documents=documents, test=[("1", "a", 1), ("1", "b", 0), ("2", "a", 1)], train=[("1", "c", 1)])
    first, second = mined(2, folder, "--depth", 1, "--k", 1)
    assert (first["qid"], first["docid"]) == ("1", ["d", "1"])
    assert first["score"][0] > first["score"][1] > 0
    assert second == {"qid": "2", "docid": [], "score": []}


def test_negatives_keep_the_ids_of_different_files_apart(mined, beir):
    folders = [beir(name, {"1": f"cat {name}"}, {"1": "cat"}, [("1", "1", 1)]) for name in ("left", "right")]
    assert {row["qid"]: row["docid"] for row in mined(5, *folders)} == {
        "left/queries.jsonl:1": ["right/corpus.jsonl:1"],
        "right/queries.jsonl:1": ["left/corpus.jsonl:1"],
    }


def test_the_trec_files_give_the_same_scores_despite_ties_and_spaces(beir):
    import ir_measures

    documents = dict.fromkeys(("10", "9", "b", "A", "doc 1", "doc!"), "a cat")
    folder = beir(documents=documents, queries={"q 1": "cat"}, test=[("q 1", "9", 2), ("q 1", "doc 1", 1)])
    result = RetrievalResult(start_retrieval(read_collection(folder), model="bm25").wait())
    qrels, run = ir_measures.read_trec_qrels(result.trec_qrels()), ir_measures.read_trec_run(result.trec_run())
    again = ir_measures.calc_aggregate([ir_measures.nDCG @ 10, ir_measures.AP @ 10], qrels, run)
    assert [result.metrics[str(measure)] for measure in again] == pytest.approx(list(again.values()))
    assert result.trec_run().startswith("q%201 Q0 ")


def test_a_search_that_finds_nothing_scores_zero(bm25, beir):
    done = bm25(beir(queries={"1": "zebra"}), "--json")
    assert set(json.loads(done.stdout)["metrics"].values()) == {0}
    assert "1 judgement names a query that is missing" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "code", "facts"),
    [
        (["--negatives", 3], "missing-option", ["--out"]),
        (["--k", 0], "invalid-option", ["from 1 to 10,000", "--k"]),
        (["--split", "dev"], "missing-split", ['"dev"', "Choose test"]),
        (["--language", "klingon"], "invalid-option", ['"klingon"', "--language"]),
        (["--query-prefix", "query: "], "option-without-effect", ["--query-prefix"]),
        (["--qrels", "nowhere.txt"], "missing-file", ["nowhere.txt"]),
        (["--model", "./no/such/model"], "model-unavailable", ['"./no/such/model"']),
    ],
)
def test_bad_input_is_refused_before_a_run_starts(bm25, beir, workspace, words, code, facts):
    done = bm25(beir(), *words)
    assert (error_code(done), workspace.runs()) == (code, [])
    assert all(fact in done.stderr for fact in facts)


@pytest.mark.parametrize("name", ["pets/corpus.jsonl", "pets/qrels/../queries.jsonl", "link/qrels/test.tsv", "own.tsv"])
@pytest.mark.parametrize("flags", [("--trec",), ("--negatives", 2, "--out")])
def test_a_file_that_is_read_is_not_overwritten(bm25, beir, tmp_path, workspace, name, flags):
    (tmp_path / "link").symlink_to(folder := beir())
    (tmp_path / "own.tsv").write_text((folder / "qrels" / "test.tsv").read_text())
    before = (tmp_path / name).read_bytes()
    done = bm25(folder, "--qrels", tmp_path / "own.tsv", *flags, tmp_path / name)
    assert (done.exit_code, workspace.runs(), (tmp_path / name).read_bytes()) == (2, [], before)
    assert error_code(done) == "would-overwrite"


def test_an_earlier_output_beside_the_collection_is_replaced(bm25, beir):
    (out := beir() / "negatives.jsonl").write_text("old")
    done = bm25(out.parent, "--negatives", 1, "--out", out)
    assert "docid" in out.read_text() and "1 query has no judgement. Such a query is" in done.stderr


def test_cranfield(bm25, real_data):
    answer = json.loads(bm25(real_data / "cranfield", "--json").stdout)
    assert answer["metrics"]["nDCG@10"] == pytest.approx(0.373, abs=1e-3)
    assert (len(answer["per_query"]), answer["audit"]["empty_texts"]) == (225, 2)
