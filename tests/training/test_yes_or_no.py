import json
from dataclasses import replace

import pytest

from pyhighlights_core import (
    Verdicts,
    export_run,
    import_predictions,
    import_run,
    open_corpus,
    read_predictions,
    start_grid,
    start_training,
)
from pyhighlights_core.corpus.label_sets import yes_or_no
from pyhighlights_core.handoff.client import Server
from pyhighlights_core.handoff.export import task_files
from pyhighlights_core.handoff.push import push
from pyhighlights_core.handoff.tasks import RowSelection
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.storage import write_json
from pyhighlights_core.training import launch
from pyhighlights_core.training.yes_or_no import LabelQuestions
from pyhighlights_core.workspace.editing import with_edits
from pyhighlights_core.workspace.shortcut_judgements import judgements_path, load_judgements
from tests.helpers import refused, stored_run
from tests.training.reviews import QUICK, reviews

SETS = {"late": "delay", "rude": "Staff", "late and rude": "delay|Staff", "dear": "price"}


@pytest.fixture
def tickets(tmp_path):
    rows = [
        f"T{day}-{at},it was {words} on day {day},{labels}"
        for day in range(20)
        for at, (words, labels) in enumerate(SETS.items())
    ]
    (path := tmp_path / "tickets.csv").write_text("\n".join(["id,text,labels", *rows]))
    return path


def test_labels_are_named_in_any_letter_case_and_a_corpus_of_sets_needs_one(tickets):
    questions = LabelQuestions(corpus := open_corpus(tickets))
    assert questions.chosen(["staff ", "price", "Staff"]) == ["Staff", "price"]
    assert sorted(questions.chosen(["all"])) == ["Staff", "delay", "price"]
    with refused("unknown-class", "speed", "delay", option="for_label"):
        questions.chosen(["price", "speed"])
    with refused("several-labels", "price", option="for_label"):
        start_training(corpus)
    with refused("conflicting-options", option="for_label"):
        start_grid(reviews(), for_label=["pos"])


def test_a_yes_or_no_corrected_in_review_never_replaces_a_set_of_labels(tickets, workspace):
    corpus = workspace.corpus(workspace.store(LabelQuestions(open_corpus(tickets)).corpus))
    run = stored_run(workspace, yes_or_no(corpus, "price"))
    row = read_predictions(run).iloc[0]
    assert row["id"] == corpus.provenance.table([corpus.provenance.starts["test"]])["id"][0]
    Verdicts(workspace).correct_label(run, 0, "test", 0, "Ann", 1 - int(row["label"]))
    assert with_edits(workspace, run.corpus()).corpus.splits["test"]["label"][0] == 1 - row["label"]
    assert with_edits(workspace, corpus).corpus.fingerprint == replace(corpus).fingerprint


def test_an_artefact_of_the_corpus_is_one_in_each_labels_runs_and_archives(tickets, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "start_worker", lambda runs: None)
    corpus = workspace.corpus(workspace.store(open_corpus(tickets)))
    write_json(judgements_path(workspace, corpus), {"marks": (marks := {"words:dear": "artefact"})})
    runs = start_grid(open_corpus(tickets), for_label=["delay", "price"], workspace=workspace)
    assert [list(run.manifest.settings["never"]) for run in runs] == [["dear"], ["dear"]]
    archive, other = export_run(stored_run(workspace, runs[1].corpus()), tmp_path / "a.zip"), Workspace(tmp_path / "b")
    assert load_judgements(other, import_run(archive, other).corpus()) == marks


def test_annotators_are_told_which_label_they_answer_about(tickets, workspace):
    corpus = LabelQuestions(open_corpus(tickets)).corpus
    runs = [stored_run(workspace, yes_or_no(corpus, label), name=label) for label in ("delay", "price")]
    assert ["“price”" in file.config for file in task_files(runs, RowSelection())] == [False, True]
    with refused("several-labels", "delay", "price"):
        push(runs, "tickets", Server("", ""), RowSelection())


def test_predictions_are_not_scored_against_whole_sets(tickets, tmp_path):
    (path := tmp_path / "answers.csv").write_text("id,predicted\nT0-0,delay\nT0-2,delay\n")
    with refused("multi-label", option="corpus"):
        import_predictions(path, corpus=open_corpus(tickets))


@pytest.mark.slow
def test_one_command_trains_each_chosen_label_on_the_same_splits(
    tickets, highlights, workspace, worker_in_this_process
):
    settings = [word for key, value in QUICK.items() for word in ("--set", f"{key}={value}")]
    result = highlights("train", tickets, "--for-label", "delay", "--for-label", "price", *settings, "--json")
    assert result.exit_code == 0, result.stderr
    delay, price = (read_predictions(workspace.run(one["run"])) for one in json.loads(result.stdout))
    assert delay["id"].tolist() == price["id"].tolist()
    assert delay["label"].tolist() == delay["text"].str.contains("late").tolist()
    assert price["label"].tolist() == price["text"].str.contains("dear").tolist()
