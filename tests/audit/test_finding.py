from pyhighlights_core.audit.audit import Audit, audit_corpus
from pyhighlights_core.audit.finding import RowRef
from pyhighlights_core.audit.issues import flagged_rows
from pyhighlights_core.audit.leakage import check_leakage
from tests.helpers import corpus_of

LONG = "the lease ends on the first day of the month after notice was given in writing"


def faulty():
    return corpus_of(
        group="author",
        train=[
            ("a copy", "x", {"author": "ann"}),
            ("twice", "x"),
            ("Twice", "y"),
            ("", "x"),
            (LONG, "x"),
            ("clean", "y"),
        ],
        test=[("A  copy", "x"), (f"{LONG} today", "x"), ("by ann", "y", {"author": "Ann"})],
    )


def test_every_issue_has_its_rows_and_sets():
    flagged = flagged_rows(audit_corpus(faulty()))
    assert {issue: (flags.rows.tolist(), flags.sets.tolist()) for issue, flags in flagged.items()} == {
        "leak": ([0, 6], [0, 0]),
        "near-leak": ([4, 7], [4, 4]),
        "group-leak": ([0, 8], [0, 0]),
        "repeat": ([2], [1]),
        "conflict": ([1, 2], [1, 1]),
        "label": ([], []),
        "blank": ([3], [3]),
        "personal-data": ([], []),
    }
    assert flagged_rows(Audit(faulty())) == {}


def test_findings_name_the_rows_that_are_flagged():
    audit = audit_corpus(faulty())
    found = {finding.issue: sorted(finding.rows.numbers) for finding in audit.findings if finding.issue}
    assert found == {issue: flags.rows.tolist() for issue, flags in flagged_rows(audit).items() if len(flags.rows)}
    assert len({finding.key for finding in audit.findings}) == len(audit.findings)


def test_an_audit_shows_itself_as_its_verdict_and_findings():
    audit = Audit(faulty(), leakage=check_leakage(faulty()))
    assert audit.verdict in repr(audit) and len(repr(audit).splitlines()) == 2 + len(audit.findings)


def test_the_json_counts_the_rows_and_lists_only_the_first():
    corpus = corpus_of(train=[("same", "x")] * 500, test=[("same", "x")])
    leak = check_leakage(corpus).findings()[0]
    record = leak.to_json()
    assert (leak.rows[0], record["row_count"], len(record["rows"])) == (RowRef("test", 0), 501, 10)
    assert record["rows"][0] == {"split": "test", "sample_id": 0, "id": "test:0", "file": "test", "row": 0}
    passed = check_leakage(corpus_of(train=[("one", "x")])).findings()[0]
    assert list(passed.to_json()) == ["check", "severity", "sentence", "advice", "code"]
