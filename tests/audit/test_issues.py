import json
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyhighlights_core.audit.audit import Audit, audit_corpus
from pyhighlights_core.audit.conflicts import check_conflicts
from pyhighlights_core.audit.leakage import check_leakage
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.audit.report import html_report
from pyhighlights_core.audit.tables import headings
from pyhighlights_core.io import ReadOptions, read_corpus
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.dismissals import dismiss_finding, dismissals_in
from pyhighlights_core.workspace.edit_log import EditLog
from tests.helpers import corpus_of

LONG = "the lease ends on the first day of the month after notice was given in writing"
CLAUSES = f"""id,text,label,split
C-1,a copy,x,test
C-2,=twice,x,train
C-3,A copy,x,train
C-4,=Twice,y,train
C-5,,x,train
C-6,{LONG},x,train
C-7,{LONG} today,x,test
C-8,clean,y,test
"""
COLUMNS = ["id", "file", "row", "split", "label", "text", "issues", "twin", "label_score", "suggested_label"]


@pytest.fixture
def clauses(tmp_path):
    (path := tmp_path / "clauses.csv").write_text(CLAUSES)
    return path


def exact_audit(corpus):
    return Audit(corpus, leakage=check_leakage(corpus), conflicts=check_conflicts(corpus))


def test_the_table_has_a_line_for_each_row_in_the_sources_order(clauses):
    table = audit_corpus(read_corpus(clauses)).rows()
    assert (list(table), set(table["file"])) == (COLUMNS, {"clauses.csv"})
    assert table[["id", "row", "split", "issues", "twin"]].values.tolist() == [
        ["C-1", 2, "test", "leak", "C-3"],
        ["C-2", 3, "train", "conflict", "C-4"],
        ["C-3", 4, "train", "leak", "C-1"],
        ["C-4", 5, "train", "repeat;conflict", "C-2"],
        ["C-5", 6, "train", "blank", ""],
        ["C-6", 7, "train", "near-leak", "C-7"],
        ["C-7", 8, "test", "near-leak", "C-6"],
        ["C-8", 9, "test", "", ""],
    ]
    assert exact_audit(Repair().apply(read_corpus(clauses))).rows()["id"].tolist() == ["C-1", "C-6", "C-7", "C-8"]


rows = st.lists(st.tuples(st.sampled_from(["a", "b", "c", ""]), st.sampled_from(["x", "y", "z", None])), max_size=9)


@settings(max_examples=15)
@given(rows, rows, rows)
def test_issues_and_twins_are_those_that_comparing_all_pairs_finds(train, val, test):
    last = [("last", "x")]
    lines = list(exact_audit(corpus_of(train=train + last, val=val + last, test=test + last)).rows().itertuples())
    for line in lines:
        copies = [other for other in lines if other.text == line.text != "" and other is not line]
        twins = {
            "leak": [other.id for other in copies if other.split != line.split],
            "repeat": [other.id for other in copies if other.split == line.split and other.Index < line.Index][:1],
            "conflict": [other.id for other in copies if other.label and line.label not in ("", other.label)],
        }
        assert line.issues == (";".join(issue for issue in twins if twins[issue]) if line.text else "blank")
        named, wanted = line.twin.split(";") if line.twin else [], set().union(*twins.values())
        assert set(named) <= wanted and len(set(named)) == len(named) == min(len(wanted), 5)
        assert all(set(named) & set(ids) for ids in twins.values() if ids)


def test_each_annotators_row_has_its_line(tmp_path):
    votes = "".join(f"{text},{name[0]},{name}\n" for name in ("ann", "bob") for text in ("one", "two", ""))
    (path := tmp_path / "votes.csv").write_text(f"text,label,annotator\n{votes}")
    table = exact_audit(read_corpus(path, ReadOptions(annotator="annotator"))).rows()
    assert table["id"].tolist() == [f"votes.csv:{row}" for row in range(2, 8)]
    assert table["text"].tolist() == ["one", "two", ""] * 2


def test_every_label_has_a_score_on_the_callers_index():
    texts = [f"{'good' if number % 2 else 'bad'} film w{number}" for number in range(150)]
    labels = ["pos" if number % 2 else "neg" for number in range(150)]
    frame = pd.DataFrame({"text": [*texts, "bad film", "bad film", "new"], "label": [*labels, "pos", "pos", None]})
    frame.index = frame.index[::-1] * 10
    table = audit_corpus(read_corpus(frame)).rows()
    assert table.index.equals(frame.index)
    assert table["label_score"].isna().tolist() == [False] * 152 + [True]
    assert sorted(table["label_score"].nsmallest(2).index) == [10, 20]
    assert table.loc[[20, 10], ["issues", "suggested_label"]].values.tolist() == [
        ["label", "neg"],
        ["repeat;label", "neg"],
    ]
    assert set(table["suggested_label"].iloc[:150]) == {""}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_the_file_has_the_format_of_its_name(highlights, clauses, suffix):
    path = clauses.with_name(f"issues{suffix}")
    assert highlights("audit", clauses, "--issues", path).exit_code == 0
    read = {".csv": pd.read_csv, ".xlsx": partial(pd.read_excel, engine="calamine"), ".parquet": pd.read_parquet}.get(
        suffix
    )
    table = read(path) if read else pd.DataFrame(map(json.loads, path.read_text().splitlines()))
    assert (list(table), table["row"].tolist()) == (COLUMNS, list(range(2, 10)))
    assert table["text"][1] == ("'=twice" if suffix == ".csv" else "=twice")


def test_no_input_is_overwritten_and_no_format_guessed(highlights, clauses, workspace):
    stored = workspace.store(read_corpus(clauses))
    for source, target in [
        (clauses, clauses),
        (stored, clauses),
        (clauses.parent, clauses.with_name("issues.csv")),
        (clauses, clauses.with_name("issues.doc")),
    ]:
        result = highlights("audit", source, "--issues", target)
        assert (result.exit_code, target.name in result.stderr.replace("\n", "")) == (2, True)
    assert (clauses.read_text(), list(clauses.parent.glob("issues.*"))) == (CLAUSES, [])


def test_a_table_shows_what_names_a_row_and_no_more(clauses):
    def shown(corpus):
        return {name for name, title in headings(check_leakage(corpus).examples()).items() if title} - {
            "text",
            "twin_text",
        }

    def both(*names):
        return {prefix + name for prefix in ("", "twin_") for name in ("split", "label", *names)}

    for name in ("train", "test"):
        clauses.with_name(f"{name}.csv").write_text("text,label\na copy,x\nanother,y\n")
    assert shown(read_corpus(clauses)) == both("id", "row")
    assert shown(read_corpus([clauses.with_name("train.csv"), clauses.with_name("test.csv")])) == both("file", "row")
    assert shown(corpus_of(train=[("a", "x")], test=[("a", "x")])) == both("row")


def test_the_report_names_rows_and_counts_those_it_leaves_out(clauses):
    clauses.write_text(CLAUSES + "".join(f"R-{number},clean,y,test\n" for number in range(25)))
    report = html_report(audit_corpus(read_corpus(clauses)))
    assert [fact for fact in (">C-1<", ">C-3<", "C-7 (row 8)", ">R-19<", ">6 more.") if fact not in report] == []


def test_a_dismissed_finding_is_no_fault_until_a_new_row_revives_it(highlights, clauses, workspace):
    corpus = workspace.corpus(workspace.store(read_corpus(clauses)))
    log, audit = EditLog.of(workspace, corpus), exact_audit(corpus)

    def decided():
        again = replace(audit, dismissed=dismissals_in(EditLog.of(workspace, corpus).decisions()))
        return again, next(finding for finding in again.findings if finding.issue == "leak")

    leak = decided()[1]
    log.append([Edit(corpus.provenance.key("test", 0), "keep", subject="leak")], "Ann")
    partly, finding = decided()
    assert finding.is_fault and finding.sentence != leak.sentence
    assert partly.rows()[["issues", "twin"]].values[[0, 2]].tolist() == [["", ""], ["leak", "C-1"]]

    action = dismiss_finding(log, corpus, leak, "Ann")
    assert dismiss_finding(log, corpus, leak, "Bob") is None
    wholly, finding = decided()
    assert (finding.severity, finding.to_json()["dismissed"], wholly.failed_gates()) == ("note", True, ["conflicts"])
    assert highlights("audit", clauses, "--fail-on", "leakage").exit_code == 0

    log.undo("Ann", action=action)
    assert decided()[1].is_fault


def test_a_finding_without_rows_is_dismissed_for_what_it_named(workspace):
    def missing(*classes):
        corpus = corpus_of(train=[(name, name) for name in "abcd"], test=[(f"other {name}", name) for name in classes])
        return corpus, next(one for one in audit_corpus(corpus).findings if one.code == "class-missing")

    corpus, finding = missing("a", "b")
    corpus = workspace.corpus(workspace.store(corpus))
    dismiss_finding(EditLog.of(workspace, corpus), corpus, finding, "Ann")
    dismissals = dismissals_in(EditLog.of(workspace, corpus).decisions())
    later = [missing(*classes)[1] for classes in ("ab", "abc", "ac")]
    assert [dismissals.applied_to(one, corpus).dismissed for one in later] == [True, True, False]
