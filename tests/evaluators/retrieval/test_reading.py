import gzip
import shutil
from pathlib import PureWindowsPath

import pandas as pd
import pytest

from pyhighlights_core.evaluators.retrieval.audit import audit_collection
from pyhighlights_core.evaluators.retrieval.reading import _short_name, read_collection
from tests.helpers import codes, refused


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("qrels.txt", "1 0 2 2\n1 0 3 0\n2 0 4 1\n"),
        ("qrels.test", "\ufeff\n1  Q0\t2 2 \r\n\r\n1 Q0 3 0\r\n2 Q0 4 1"),
        ("qrels/test.tsv", "1\t0\t2\t2\n1\t0\t3\t0\n2\t0\t4\t1\n"),
        ("qrels/test.tsv", "1\t2\t2\n1\t3\t0\n2\t4\t1\n"),
        ("test.csv", "Score,Doc ID,Query ID\n2.0, 2,1\n0,3,1\n1,4,2\n"),
        (
            "Judgements.csv",
            "\ufeffJudged in May;;\n;;\nQID;DocID;Relevance\n1;2;2\n\n1;3;no\nQID;DocID;Relevance\n2;4;Yes\n",
        ),
        ("qrels.json", '[{"qid":1,"docid":2,"rel":2},{"qid":1,"docid":3,"rel":0},{"qid":2,"docid":4,"rel":1}]'),
    ],
)
def test_judgements_as_people_save_them(beir, name, content):
    folder = beir()
    clean = read_collection(folder)
    (folder / "qrels" / "test.tsv").unlink()
    (folder / name).write_bytes(content.encode())
    assert read_collection(folder).fingerprint == clean.fingerprint


def test_workbooks_archives_and_single_files(beir, tmp_path):
    folder = beir()
    clean = read_collection(folder)
    assert (clean.name, clean.summary, clean.notes) == ("pets", "5 documents, 3 queries and 3 judgements", ())
    zipped = read_collection(shutil.make_archive(tmp_path / "pets", "zip", tmp_path, "pets"))
    assert (zipped.name, zipped.fingerprint) == ("pets", clean.fingerprint)
    (folder / "corpus.jsonl.gz").write_bytes(gzip.compress((folder / "corpus.jsonl").read_bytes()))
    pd.DataFrame({"ID": [1, 2, 3], "Question": clean.queries["text"]}).to_excel(folder / "Questions.xlsx", index=False)
    files = [folder / "corpus.jsonl.gz", folder / "Questions.xlsx"]
    assert read_collection(files, qrels=folder / "qrels" / "test.tsv").fingerprint == clean.fingerprint


@pytest.mark.parametrize(("other", "names"), [(r"C:\data\b", ["a", "b"]), (r"D:\data\a", ["C:/data/a", "D:/data/a"])])
def test_pooled_folders_are_named_apart_on_any_drives(other, names):
    folders = [PureWindowsPath(r"C:\data\a"), PureWindowsPath(other)]
    assert [str(_short_name(folder, folders)) for folder in folders] == names


def test_texts_and_ids_stay_as_typed(beir):
    folder = beir(test=[("1", "007", 1)])
    (folder / "corpus.jsonl").unlink()
    (folder / "docs.csv").write_text("id,title,text\n007,Cats,null\n7,,N/A\nNA,Only a title,\n7,,N/A\n")
    collection = read_collection(folder)
    assert collection.documents.to_numpy().tolist() == [["007", "Cats null"], ["7", "N/A"], ["NA", "Only a title"]]
    assert codes(collection.notes) == ["duplicate-rows"] and "1 row" in collection.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "code", "facts"),
    [
        ("corpus.jsonl", "", "no-rows", ['corpus.jsonl is empty. A file of documents has the columns "id" and "text"']),
        ("corpus.jsonl", '{"_id":"1","text":"a"}\n{"_id":"1","text":"b"}', "duplicate-id", ["line 2", '"1"']),
        ("corpus.jsonl", '{"_id":"1","text":"a"}\n{"text":"b"}', "invalid-cell", ["line 2", "the id is empty"]),
        ("queries.jsonl", '{"_id":"1","words":"a"}', "missing-column", ['"_id" and "words"']),
        ("queries.jsonl", '{"_id":"1","text":"a"}\n{"_id"', "invalid-json", ["line 2"]),
        ("queries.jsonl", None, "missing-file", ["no queries", "queries.jsonl"]),
        ("qrels/test.tsv", "", "no-rows", ["test.tsv is empty"]),
        ("qrels/test.tsv", "query-id\tcorpus-id\tscore\n", "no-rows", ["test.tsv has a header"]),
        ("qrels/test.tsv", "query-id\tcorpus-id\tscore\n1\t2\t0.5\n", "invalid-cell", ["row 2", '"0.5" is no grade']),
        ("qrels/test.tsv", "1 0 2 1\n1 0 3\n", "wrong-layout", ["line 2"]),
        ("qrels/test.tsv", "1 0 D2 1\n", "ids-do-not-match", ['"D2"', 'document ids are "1"']),
        ("qrels/test.tsv", "Q1 0 2 1\n", "ids-do-not-match", ['"Q1"', 'query ids are "1"']),
        ("qrels/test.tsv", "1 0 2 0\n", "no-relevant-documents", ["test", "pets"]),
    ],
)
def test_bad_files_name_their_cause(beir, name, content, code, facts):
    folder = beir()
    (folder / name).unlink() if content is None else (folder / name).write_text(content)
    with refused(code, *facts):
        read_collection(folder).choose_split(None)


def test_each_splits_queries_may_be_numbered_from_one(beir):
    folder = beir(train=[("1", "5", 1)])
    (folder / "queries.jsonl").rename(folder / "queries-test.jsonl")
    (folder / "queries-train.tsv").write_text("1\twho sells fish\n")
    collection = read_collection(folder)
    assert collection.judged_queries("train")["text"].tolist() == ["who sells fish"]
    assert collection.judged_queries("test")["text"].tolist() == ["cat and mouse", "stock market"]


def test_an_id_that_could_mean_two_documents_must_be_spelt_out(beir):
    folder = beir()
    (folder / "corpus-more.jsonl").write_text('{"_id": "2", "text": "another text"}')
    with refused("ambiguous-id", '"2"', "corpus-more.jsonl and corpus.jsonl"):
        read_collection(folder)
    (folder / "qrels" / "test.tsv").write_text("1 0 corpus.jsonl:2 1\n2 0 4 1\n")
    assert read_collection(folder).judgements["docid"].tolist() == ["corpus.jsonl:2", "corpus.jsonl:4"]


def test_the_audit_finds_what_was_planted(beir):
    assert audit_collection(read_collection(beir("clean"))).verdict == "No faults in the collection"
    folder = beir(
        documents={"a": "Same text", "b": "same  TEXT", "c": "other", "d": "", "e": " "},
        queries={"1": "first", "2": "second", "3": "SECOND ", "4": "unjudged", "5": "hopeless"},
        test=[("1", "a", 1), ("1", "a", 2), ("2", "gone", 1), ("9", "c", 1), ("5", "c", 0)],
        train=[("1", "c", 1), ("3", "c", 1)],
    )
    audit = audit_collection(read_collection(folder))
    assert audit.to_json() == {
        "queries_in_documents": 0,
        "shared_queries": 2,
        "duplicate_documents": 1,
        "missing_documents": 1,
        "missing_queries": 1,
        "conflicting_judgements": 1,
        "empty_texts": 2,
        "unanswerable_queries": 1,
        "unjudged_queries": 1,
    }
    assert audit.evidence["shared_queries"][["qid", "as_qid"]].to_numpy().tolist() == [["1", "1"], ["2", "3"]]
    assert audit.evidence["duplicate_documents"][["docid", "copy_of"]].to_numpy().tolist() == [["b", "a"]]
    assert audit.findings[0].sentence == "2 queries are also in an earlier split, by id or by text."
