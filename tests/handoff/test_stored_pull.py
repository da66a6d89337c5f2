"""A pull that is stored goes into the edit log, and its corpus agrees with that."""

import pytest

from pyhighlights_core import Verdicts, open_corpus, replay_receipt
from pyhighlights_core.handoff import feedback_report
from pyhighlights_core.handoff.feedback import Feedback
from pyhighlights_core.prepare.edits import Edits, RowEdit
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import with_edits
from tests.handoff.annotations import export_tasks, highlighted_words, pull_tasks, result
from tests.helpers import corpus_of, stored_run

CORPUS = corpus_of(train=[("a very dull plot", "neg"), ("a good film", "pos"), ("so so", "neg")])
RELABELLED = [{"result": result((7, 11), label="pos")}]
DISPUTED = [*RELABELLED, {"result": result((7, 11), label="neg"), "completed_by": 2}]


@pytest.fixture
def run(workspace):
    return stored_run(workspace, CORPUS)


@pytest.fixture
def log(workspace, run):
    return EditLog.of(workspace, CORPUS)


def labels(corpus):
    return [corpus.classes[label] for label in corpus.splits["train"]["label"]]


def key(row):
    return CORPUS.provenance.key("train", row)


def stored(run, *said):
    feedback = pull_tasks(run, export_tasks(run, *said))
    feedback.store_pull()
    return feedback.corpus and feedback.workspace.corpus(feedback.corpus.fingerprint)


def test_a_pull_is_logged_once_and_what_was_undone_stays_so(workspace, run, log):
    early = pull_tasks(run, export_tasks(run, RELABELLED))
    assert not early.is_stored and not log.decisions().entries
    corpus = stored(run, RELABELLED)
    early.store_pull()
    label, _ = log.decisions().entries
    assert (label.author, label.place, label.edit[:4]) == (
        "Annotator 1",
        "label studio",
        (key(0), "label", "pos", "neg"),
    )
    log.undo("Lead", entries=[label.id])
    assert labels(with_edits(workspace, corpus).corpus)[0] == "neg"
    again = stored(run, RELABELLED)
    assert (labels(again)[0], highlighted_words(again, "train")[0]) == ("neg", ["dull"])
    assert len(log.decisions().entries) == 3


def test_the_corpus_holds_the_worklists_decisions_and_they_can_be_undone(workspace, run, log):
    stored(run, RELABELLED)
    action = log.append([Edit(key(0), "label", "neg", "pos"), Edit(key(2), "removed")], "Lead")
    corpus = stored(run, RELABELLED)
    assert labels(corpus) == ["neg", "pos"] and with_edits(workspace, corpus).corpus is corpus
    assert replay_receipt(workspace.record(corpus.fingerprint), CORPUS).fingerprint == corpus.fingerprint
    log.undo("Lead", action=action)
    assert labels(with_edits(workspace, corpus).corpus) == ["pos", "pos", "neg"]


def test_a_clash_with_the_worklist_is_shown_and_settled_in_the_pull(run, log):
    log.append([Edit(key(0), "label", "neg", "neg")], "Lead")
    feedback = pull_tasks(run, export_tasks(run, RELABELLED))
    (clash,) = feedback.disagreements
    assert ([one.annotator for one in clash.responses], clash.outcome) == (["Annotator 1", "Lead"], None)
    feedback.settle(clash, "pos", "Lead")
    assert labels(stored(run, RELABELLED))[0] == "pos" and not log.decisions().clashes


def test_a_settlement_has_seen_the_votes_and_is_asked_again_once_undone(workspace, run, log):
    feedback = pull_tasks(run, export_tasks(run, DISPUTED))
    feedback.settle(*feedback.disagreements, "pos", "Lead")
    for _ in range(2):
        corpus = stored(run, DISPUTED)
        assert labels(corpus)[0] == labels(with_edits(workspace, CORPUS).corpus)[0] == "pos"
    *votes, settlement = log.decisions().entries
    assert (len(votes), log.decisions().winner(key(0), "label")) == (4, settlement)
    log.undo("Lead", action=settlement.action)
    assert labels(stored(run, DISPUTED))[0] == "neg"
    assert [one.settlement for one in pull_tasks(run, export_tasks(run, DISPUTED)).disagreements] == [None]


def test_a_clash_between_reviewers_is_settled_once_on_either_page(workspace, run, log):
    for row in 0, 1:
        Verdicts(workspace).correct_words(run, 0, "train", row, "Ann", [0])
        Verdicts(workspace).correct_words(run, 0, "train", row, "Bob", [1])
    feedback = Feedback.from_review(run)
    feedback.settle(feedback.disagreements[0], (1,), "Lead")
    assert log.decisions().clashes == [key(1)]
    log.append([log.decisions().rows[key(1)]["highlights", ""].standing[0].edit._replace(details=None)], "Cy")
    settled = [(one.settlement.by, one.outcome) for one in Feedback.from_review(run).disagreements]
    assert settled == [("Lead", (1,)), ("Cy", (0,))]


def test_a_task_finds_its_row_in_a_copy_that_moved_and_reworded_it(workspace, tmp_path):
    (file := tmp_path / "a.csv").write_text("id,text,label\nC-1,so so,neg\nC-2,note: a dull plot,neg\nC-3,good,pos\n")
    corpus = workspace.corpus(workspace.store(open_corpus(file)))
    tasks = export_tasks(stored_run(workspace, corpus), [], [{"result": result((8, 12), label="pos")}])
    assert [tasks[1]["data"][name] for name in ("id", "file", "row")] == ["C-2", "a.csv", 3]
    copy = Edits([RowEdit("train", 1, text="a dull plot", to_split="test")]).apply(corpus)
    feedback = pull_tasks(stored_run(workspace, copy, name="later"), tasks)
    assert highlighted_words(feedback.corpus, "test") == [["dull"]]
    assert feedback_report.label_table(feedback)["Row"].tolist() == ["C-2 (row 3)"]
