"""What would lower or raise the scores in silence."""

import json

import pytest

from pyhighlights_core.evaluators.retrieval.audit import audit_collection
from pyhighlights_core.evaluators.retrieval.launch import start_retrieval
from pyhighlights_core.evaluators.retrieval.reading import read_collection
from pyhighlights_core.evaluators.retrieval.result import RetrievalResult
from tests.helpers import codes, refused

ARGUMENTS = {"a": "ban cars from towns", "b": "towns need cars", "c": "cars are loud", "d": "zoos are cruel"}


@pytest.mark.parametrize("title", ["", "Transport and its many discontents"])
def test_a_query_does_not_find_itself(beir, title):
    folder = beir(documents=ARGUMENTS, queries={"a": ARGUMENTS["a"]}, test=[("a", "b", 1)])
    lines = (json.dumps({"_id": key, "title": title, "text": text}) for key, text in ARGUMENTS.items())
    (folder / "corpus.jsonl").write_text("\n".join(lines))
    collection = read_collection(folder)
    result = RetrievalResult(start_retrieval(collection, model="bm25", k=1, depth=1).wait())
    assert result.metrics["nDCG@1"] == 1 and result.hard_negatives(1)[0]["docid"] == ["c"]
    assert audit_collection(collection).to_json()["queries_in_documents"] == 1


@pytest.mark.parametrize(
    ("queries", "relevant"),
    [({"a": "cars from towns"}, "b"), ({"q": ARGUMENTS["a"]}, "b"), ({"a": ARGUMENTS["a"]}, "a")],
)
def test_a_document_stays_if_only_its_id_or_text_is_the_querys_or_it_is_judged_relevant(beir, queries, relevant):
    collection = read_collection(beir(documents=ARGUMENTS, queries=queries, test=[(*queries, relevant, 1)]))
    assert RetrievalResult(start_retrieval(collection, model="bm25").wait()).ranking()["docid"][0] == "a"


def judged(beir, header, *rows):
    folder = beir()
    lines = [f"qid,docid,{header}", *(f"1,{docid},{row}" for docid, row in enumerate(rows, 1))]
    (folder / "qrels" / "test.tsv").write_text("\n".join(lines).replace(",", "\t"))
    return read_collection(folder)


@pytest.mark.parametrize("title", ["relevance_score", "Relevance Grade", "is_relevant", "qrel", "Bewertung"])
def test_a_grade_column_is_found_under_any_name(beir, title):
    collection = judged(beir, f"iteration,{title},assessor", "0,2,7", "1,0,8")
    assert collection.judgements["grade"].tolist() == [2, 0] and "grades-guessed" in codes(collection.notes)


def test_other_columns_are_not_taken_for_grades_and_a_doubt_is_refused(beir):
    assert "no-grades" in codes(judged(beir, "index,assessor", "0,1", "1,2").notes)
    with refused("ambiguous-column", "rating_ann", "rating_bob"):
        judged(lambda: beir("other"), "rating_ann,rating_bob", "0,1", "1,1")


@pytest.mark.parametrize("cells", [("Relevant", "Irrelevant"), ("relevant", "Not relevant"), ("Y", "non-relevant")])
def test_grades_may_be_words(beir, cells):
    assert judged(beir, "verdict", *cells).judgements["grade"].tolist() == [1, 0]


def test_a_column_that_may_hold_grades_of_an_unknown_scale_is_named_in_a_warning(beir):
    (note,) = (note for note in judged(beir, "rank,match", "1,Exact", "2,Off topic").notes if note.code == "no-grades")
    assert note.severity == "warning" and '"match"' in note and '"rank"' not in note
