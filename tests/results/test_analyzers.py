import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.results.analyzers import HighlightPositionAnalyzer, MetricsAnalyzer, PredictionAnalyzer
from pyhighlights_core.results.latex import latex_table
from pyhighlights_core.results.selections import random_position_shares, readability, span_count
from tests.helpers import corpus_of, refused
from tests.results.runs import reviews, scored_run, wrong_on

SHORT_AND_LONG = corpus_of(test=[("a b", "x"), ("a b c d e f g h i j", "y"), ("", "y")])


def test_metrics_are_mean_and_std_and_a_dash_where_unmeasured(workspace):
    scored_run(workspace, reviews(), seeds=(0, 1), predicted=lambda row, seed: row.label if seed else 0)
    scored_run(workspace, SHORT_AND_LONG, name="plain")
    table = MetricsAnalyzer(metrics=["accuracy", "highlight_f1"]).analyze().set_index("name")
    assert list(table.columns[-2:]) == ["accuracy", "highlight_f1"]
    assert table["accuracy"].tolist() == ["0.7500 ± 0.3536", "1.0000"]
    assert table.loc["plain", "highlight_f1"] == "-"
    assert MetricsAnalyzer(pairs=True).analyze()["accuracy"].tolist() == [pytest.approx((0.75, 0.125**0.5)), (1, None)]
    assert MetricsAnalyzer(metrics=["f1"], split="val").analyze()["f1"].tolist() == ["-", "-"]


def test_runs_group_by_the_name_they_report_and_the_newest_wins(workspace):
    old = scored_run(workspace, reviews(), name="zebra")
    new = scored_run(workspace, reviews(), name="ant")
    old.revise(name="ant")
    for analyzer in (MetricsAnalyzer, PredictionAnalyzer, HighlightPositionAnalyzer):
        assert set(analyzer(workspace.root).analyze()["run"]) == {new.id}
        assert list(analyzer(latest=False).analyze()["run"].unique()) == [old.id, new.id]
    assert [report["run"] for report in MetricsAnalyzer(old.folder.parent).reports()] == [old.id]


def test_an_empty_folder_gives_empty_frames_and_a_missing_one_an_error(tmp_path):
    assert MetricsAnalyzer(tmp_path).analyze().empty
    assert HighlightPositionAnalyzer(tmp_path).analyze().empty
    assert readability(PredictionAnalyzer(tmp_path).analyze()).empty
    with refused("missing-file"):
        MetricsAnalyzer(tmp_path / "typo")


def test_a_damaged_run_hides_no_other(workspace, caplog):
    good, bad = (scored_run(workspace, reviews(), name=name) for name in ("good", "bad"))
    (bad.folder / "results.json").write_text('{"format": 1, "seeds": {"0": {"metrics": {"test": {"f1": "high"}}}}}')
    assert MetricsAnalyzer().analyze()["run"].tolist() == [good.id]
    assert "damaged" in caplog.text


def test_positions_are_shares_or_word_numbers_and_the_rate_is_a_mean_over_texts(workspace):
    scored_run(workspace, SHORT_AND_LONG, selected=lambda tokens, seed: [len(tokens) - 1])
    row = HighlightPositionAnalyzer().analyze().iloc[0]
    assert row["selection_rate"] == pytest.approx((1 / 2 + 1 / 10) / 2)
    assert row.filter(like="bin_").tolist() == [0, 0, 0, 0, 0, 0.5, 0, 0, 0, 0.5]
    row = HighlightPositionAnalyzer(bins=3, absolute=True).analyze().iloc[0]
    assert row.filter(like="position_").tolist() == [0, 0.5, 0]
    assert random_position_shares(PredictionAnalyzer().analyze(), 3, absolute=True) == pytest.approx([0.3, 0.3, 0.05])


def test_predictions_are_spelt_in_words_or_characters(workspace):
    scored_run(workspace, corpus_of(test=[("very clean room", "x")]), selected=lambda *_: [0, 2], seeds=(3, 4))
    scored_run(workspace, corpus_of("characters", test=[("aab", "x")]), selected=lambda *_: [1, 2], name="toy")
    rows = PredictionAnalyzer().analyze()
    assert rows["highlight"].tolist() == ["very room", "very room", "ab"]
    assert rows["selected_words"][0] == ["very", "room"]
    assert PredictionAnalyzer(pattern="predictions-seed=4.*").analyze()["seed"].tolist() == [4]


def test_rows_that_the_corpus_no_longer_holds_are_counted_and_left_out(workspace, caplog):
    run = scored_run(workspace, reviews(4))
    changed = run.corpus().splits["test"].iloc[:3].copy()
    changed.at[0, "tokens"] = ["room"]
    changed.to_parquet(workspace.root / "corpora" / run.corpus_fingerprint / "test.parquet")
    analyzer = PredictionAnalyzer()
    assert analyzer.analyze()["sample_id"].tolist() == [1, 2]
    assert list(analyzer.skipped.values()) == [{"missing": 1, "misaligned": 1}]
    assert "2 texts" in caplog.text
    assert list(analyzer.corpus(run.folder)) == [0, 1, 2]


def test_readability_is_per_class(workspace):
    selected = lambda tokens, seed: [0, 1, 4] if "lovely" in tokens else [2]  # noqa: E731
    scored_run(workspace, reviews(4), selected=selected, predicted=wrong_on(1))
    rows = PredictionAnalyzer().analyze()
    assert readability(rows).drop(columns="run").to_numpy().tolist() == [[0, 2, 1, 1 / 6, 1], [1, 2, 3, 0.5, 2]]
    assert readability(rows, "predicted")["samples"].tolist() == [1, 3]


@given(st.lists(st.booleans()))
def test_span_count_counts_unbroken_stretches(marks):
    positions = [position for position, mark in enumerate(marks) if mark]
    assert span_count(positions[::-1]) == len("".join("x" if mark else " " for mark in marks).split())


def test_latex_rows():
    frame = pd.DataFrame({"name": ["a_b"], "f1": [(0.1234, 0.0056)], "gold_f1": ["-"], "selection_size": [(3.0, None)]})
    assert latex_table(frame).splitlines() == [
        r"name & f1 & gold\_f1 & selection\_size \\",
        r"a\_b & $12.34_{\pm 0.56}$ & - & $3.00$ \\",
    ]
    assert r"$0.1_{\pm 0.0}$" in latex_table(frame, precision=1, percentage=False)
