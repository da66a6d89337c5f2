from dataclasses import replace

from pyhighlights_core.audit.finding import Finding, RowRef


def test_rows_are_in_the_json_only_if_there_are_any():
    finding = Finding("leakage", "warning", "1 of 2 test texts is also in training.", code="exact-leak")
    assert list(finding.to_json()) == ["check", "severity", "sentence", "advice", "code"]
    assert replace(finding, rows=(RowRef("test", 7),)).to_json()["rows"] == [{"split": "test", "sample_id": 7}]
