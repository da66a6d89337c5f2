import codecs
import io
import json
import shutil
import time
from pathlib import Path

import pandas as pd
from typer.testing import CliRunner

from pyhighlights_core.cli.main import cli
from pyhighlights_core.io.formats.spreadsheet_cells import as_csv
from pyhighlights_core.results.entries import by_corpus, read_entries
from pyhighlights_core.results.pairing import rivals
from pyhighlights_core.results.table import as_frame, headline, lines, remarks
from pyhighlights_core.results.yes_or_no import label_table
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.store import Workspace
from tests.helpers import corpus_of
from tests.results.runs import reviews, scored_run, wrong_on

BASELINES = {"whole_text": {"f1": 0.9}, "random_words": {"f1": 0.5, "highlight_f1": 0.2}}


def test_corpora_kinds_and_supervised_runs_stay_apart(workspace):
    scored_run(workspace, reviews(4), name="elsewhere")
    scored_run(workspace, reviews(), BASELINES, name="weak", predicted=wrong_on(0, 1, 2, 3))
    scored_run(workspace, reviews(), BASELINES, name="good", predicted=wrong_on(0, 1), selected=lambda *_: [2])
    scored_run(workspace, reviews(), BASELINES, {"settings": {"supervised": True}}, name="helped")
    scored_run(workspace, reviews(), None, {"kind": "zero-shot"}, name="nli")
    group, other = by_corpus(read_entries(workspace.runs())[0])
    assert [entry.manifest.name for entry in other.entries] == ["elsewhere"]
    names = [[entry.manifest.name for entry in section.entries] for section in group.sections]
    assert names == [["good", "weak"], ["helped"], ["nli"]]
    assert [line.name.split(",")[0] for line in lines(group.sections[0])] == (
        ["good", "Random words", "weak", "Random words", "Baseline: Simple model"]
    )
    assert headline(group).startswith('"good" has the highest F1 of 2 runs of its kind, 0.900')
    assert list(map(remarks, group.sections[0].entries)) == [[], ["highlights no better than random"]]


def test_the_yes_or_no_runs_of_a_corpus_share_one_table_and_are_no_rivals(workspace, highlights):
    runs = []
    for label, every in ("joy", 2), ("fear", 4):
        corpus = corpus_of(test=[(f"text {n}", "no" if n % every else "yes") for n in range(20)])
        about = {"inputs": {"yes_or_no": {"label": label, "of": "0" * 16, "corpus_name": "moods"}}}
        simple = {"whole_text": {"f1": 0.9, "f1/yes": 0.5}}
        runs.append(scored_run(workspace, corpus, simple, about, name=f"is {label}", predicted=wrong_on(0, 1, 3)))
    assert label_table(runs).to_numpy().tolist() == [
        ["joy", "0.857", "0.818", "0.900", "10", "0.500"],
        ["fear", "0.727", "0.667", "0.800", "5", "0.500"],
    ]
    (group,) = by_corpus(entries := read_entries(runs)[0])
    assert headline(group).startswith('The mean F1 of 2 labels is 0.792. It is highest for "joy"')
    assert "moods · 000000 · label by label" in highlights("results").stdout
    assert [record["label"] for record in json.loads(highlights("results", "--json").stdout)] == ["joy", "fear"]
    assert not rivals(entries[0], entries)
    assert highlights("results", "is joy", "is fear", "--compare").exit_code == 2


def test_naming_many_runs_lists_the_workspace_once(workspace, highlights, monkeypatch):
    names = [scored_run(workspace, reviews(2), name=name).manifest.name for name in "abc"]
    listings, runs = [], Workspace.runs
    monkeypatch.setattr(Workspace, "runs", lambda self: listings.append(1) or runs(self))
    assert len(json.loads(highlights("results", *names, "--json").stdout)) == 3
    assert len(listings) == 1


def test_a_tie_for_the_highest_f1_is_said(workspace):
    for name in ("one", "two"):
        scored_run(workspace, reviews(), name=name)
    (group,) = by_corpus(read_entries(workspace.runs())[0])
    assert "(as does 1 other)" in headline(group)


def test_a_run_without_a_corpus_is_listed_with_its_own_metrics(workspace, highlights):
    about = {"corpus": None, "corpus_name": "papers", "classes": (), "model": "m", "seeds": (0,), "settings": {}}
    run = workspace.create_run(Manifest(name="dense", created=time.time(), kind="retrieval", **about))
    run.store_seed(0, None, {"dev": {"nDCG@10": 0.4}}, {"bm25": {"nDCG@10": 0.35}})
    words = " ".join(highlights("results").stdout.split())
    assert "nDCG@10 dense 1 0.400 Baseline: BM25 0.350" in words


def test_runs_on_other_rows_of_the_same_data_stay_apart(workspace):
    for sample in (None, 5):
        scored_run(workspace, reviews(), manifest={"kind": "zero-shot", "settings": {"sample": sample}})
    for settings in ({"rows": 100, "shots": 0}, {"rows": 100, "shots": 5}, {"rows": 200}):
        scored_run(workspace, reviews(), manifest={"kind": "risk", "corpus": None, "settings": settings})
    assert [len(group.entries) for group in by_corpus(read_entries(workspace.runs())[0])] == [1, 2, 1, 1]


def test_every_format_holds_the_same_numbers(workspace, highlights):
    scored_run(workspace, reviews(), BASELINES, name="=1+1")
    run = scored_run(workspace, reviews(), BASELINES, name="=1+1", seeds=(0, 1), predicted=wrong_on(0, 1))
    printed = highlights("results")
    assert "0.900 ± 0.000" in printed.stdout
    assert "1 older run" in printed.stderr
    (record,) = json.loads(highlights("results", "--format", "json").stdout)
    assert (record["run"], record["metrics"]["f1"]) == (run.id, {"mean": 0.9, "std": 0, "values": [0.9, 0.9]})
    assert len(json.loads(highlights("results", "--json", "--all").stdout)) == 2
    table = pd.read_csv(io.StringIO(highlights("results", "--format", "csv", "--metrics", "f1").stdout))
    assert table["f1_mean"].tolist() == [0.9, 0.9, 0.5]
    assert table["name"][0] == "'=1+1"
    assert "6 cells" in highlights("results", "--format", "csv").stderr


def test_files_are_utf8_whatever_the_terminal_and_wide_letters_keep_columns_level(workspace, highlights):
    for name in ("模型", "four"):
        scored_run(workspace, reviews(), name=name)
    for form in ("csv", "latex"):
        assert "模".encode() in CliRunner(charset="cp1252").invoke(cli, ["results", "--format", form]).stdout_bytes
    assert as_csv(as_frame(by_corpus(read_entries(workspace.runs())[0]))).startswith(codecs.BOM_UTF8)
    first, second = highlights("results").stdout.splitlines()[2:4]
    assert first.removeprefix("four") == second.removeprefix("模型")


def test_bad_input_and_an_empty_workspace(workspace, highlights):
    assert json.loads(highlights("results", "--json").stdout) == []
    for form in ("text", "csv", "latex"):
        assert "No run has results" in highlights("results", "--format", form).stderr
    scored_run(workspace, reviews())
    for arguments, cause in ((["--metrics", "f2"], "no run has the metric"), (["fr", "--compare"], "two runs")):
        result = highlights("results", *arguments)
        assert result.exit_code == 2
        assert cause in result.stderr.lower()


def test_the_runs_of_the_first_release_are_listed(workspace, highlights):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "release-1", workspace.root, dirs_exist_ok=True)
    records = json.loads(highlights("results", "--json", "--all").stdout)
    assert {record["run"]: record["metrics"]["f1"]["mean"] for record in records} == {
        run.id: run.metrics()["test"]["f1"]["mean"] for run in workspace.runs()
    }
