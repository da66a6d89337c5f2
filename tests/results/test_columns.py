"""Every column of the results table, and every warning, in every format."""

import io
import json
import re

import pandas as pd
import pytest

from pages.results import score_table
from pyhighlights_core.results.calibration import MEASURES
from pyhighlights_core.results.columns import DETAILS, METRICS
from pyhighlights_core.results.entries import by_corpus, read_entries
from tests.results.runs import COST, flawed_run, reviews, scored_run

# A value, as the screen shows it, and as LaTeX does.
SHARE, RATE = (0.6194, "0.619", "$61.94$"), (0.6194, "62%", "$61.94$")
COLUMNS = dict.fromkeys([*METRICS, *DETAILS, *MEASURES, "f1/pos", "nDCG@10"], SHARE) | {
    "selection_rate": RATE,
    "empty_rate": RATE,
    "empty_rate/pos": RATE,
    "selection_size": (1.6194, "1.6", "$1.6$"),
    "seconds": (71.19, "71", "$71$"),
    "peak_memory_mb": (1737.4, "1,737", "$1{,}737$"),
    "log_loss": (1.6194, "1.619", "$1.619$"),
}


def on_screen(workspace, metrics, monkeypatch):
    drawn = []
    monkeypatch.setattr(score_table.st, "html", drawn.append)
    score_table.draw(by_corpus(read_entries(workspace.runs())[0])[0].sections[0], metrics)
    return drawn[0]


def test_every_column_is_the_same_in_every_format(workspace, highlights, monkeypatch):
    values, shown, typeset = (dict(zip(COLUMNS, part, strict=True)) for part in zip(*COLUMNS.values(), strict=True))
    scores = {name: value for name, value in values.items() if name not in COST}
    scored_run(workspace, reviews(2)).store_seed(0, None, {"test": scores}, {}, {name: values[name] for name in COST})

    def printed(form):
        return highlights("results", "--format", form, "--metrics", ",".join(COLUMNS)).stdout

    def by_column(cells):
        return dict(zip(COLUMNS, cells, strict=True))

    assert by_column(re.findall("<td>(.*?)</td>", on_screen(workspace, list(COLUMNS), monkeypatch))) == shown
    assert by_column(printed("text").splitlines()[2].split()[2:]) == shown
    header, row = (line.removesuffix(r" \\").split(" & ")[1:] for line in printed("latex").splitlines() if "&" in line)
    assert by_column(row) == typeset
    assert by_column(r"(\%)" in title for title in header) == {name: typeset[name] == "$61.94$" for name in COLUMNS}
    assert {name: score["mean"] for name, score in json.loads(printed("json"))[0]["metrics"].items()} == values
    for text in printed("csv"), highlights("results", "--format", "csv").stdout:
        record = pd.read_csv(io.StringIO(text)).iloc[0]
        assert {name: record[f"{name}_mean"] for name in COLUMNS} == values


@pytest.mark.parametrize("form", ["screen", "text", "csv", "json", "latex"])
def test_every_format_carries_every_warning(workspace, highlights, monkeypatch, form):
    flawed_run(workspace)
    text = (
        on_screen(workspace, ["f1"], monkeypatch)
        if form == "screen"
        else highlights("results", "--format", form).stdout
    )
    for remark in "1 of 2 seeds", "its corpus leaks", "has a warning", "highlights no better than random":
        assert text.count(remark) == 1
    if form in ("csv", "json"):
        assert "3 test texts are in training" in text
        assert "It keeps the first word" in text


def test_latex_marks_only_the_runs_that_a_warning_is_about(workspace, highlights):
    scored_run(workspace, reviews(), name="clean")
    scored_run(workspace, reviews(), manifest={"leak_warning": "It leaks."}, name="leaky")
    text = highlights("results", "--format", "latex").stdout
    assert "clean & " in text
    assert r"leaky\textsuperscript{a} & " in text
    assert r"\textsuperscript{a} its corpus leaks" in text
