"""A pull changes only what an annotator changed, and what a person settled."""

import dataclasses
import json

import pytest

from pyhighlights_core import replay_receipt
from pyhighlights_core.handoff import feedback_report
from pyhighlights_core.handoff.disagreements import settle
from pyhighlights_core.runs.deletion import delete_run
from tests.handoff.annotations import export_tasks, highlighted_words, pull_tasks, result
from tests.helpers import codes, corpus_of, refused, stored_run

CORPUS = corpus_of(train=[("a very dull plot", "neg"), ("a good film", "pos"), ("so so", None)])
VERY_DULL, DULL_PLOT = (2, 11), (7, 16)


@pytest.fixture
def run(workspace):
    """It takes every text for positive."""
    return stored_run(workspace, CORPUS, predicted=lambda row, seed: 1)


def labels(corpus):
    return [dict(enumerate(corpus.classes)).get(label) for label in corpus.splits["train"]["label"]]


def ticking_the_models_class(tasks):
    """As version 0.3.0 sent them."""
    for task in tasks:
        for annotation in task["annotations"]:
            words = [part for part in annotation["prediction"]["result"] if part["type"] == "labels"]
            ticked = words + result(label=task["data"]["predicted"], origin=None)
            annotation["prediction"] = annotation["prediction"] | {"result": ticked}
    return tasks


def two(first=VERY_DULL, second=DULL_PLOT, second_label="pos"):
    return [{"result": result(first, label="neg")}, {"result": result(second, label=second_label), "completed_by": 2}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("origin", "parent", "label"),
    [
        ("prediction", 1, "neg"),
        ("prediction", 99, "neg"),
        (None, None, "neg"),
        ("prediction-changed", 1, "pos"),
        ("manual", None, "pos"),
    ],
    ids=["left", "left, from another seed", "copied by a script", "ticked again", "without pre-filling"],
)
def test_the_models_class_in_an_older_project_counts_only_if_it_was_chosen(run, origin, parent, label):
    said = {"result": result(DULL_PLOT) + result(label="pos", origin=origin), "parent_prediction": parent}
    feedback = pull_tasks(run, ticking_the_models_class(export_tasks(run, [said])))
    assert (labels(feedback.corpus)[0], highlighted_words(feedback.corpus, "train")[0]) == (label, ["dull", "plot"])
    assert feedback.left_ticked == (label == "neg")
    assert codes(feedback.notes) == ["left-ticked"] * feedback.left_ticked


def test_the_lead_can_accept_what_was_left_ticked(run, highlights, workspace, tmp_path):
    left = [{"result": result((0, 2), label="pos", origin="prediction")}]
    (file := tmp_path / "a.json").write_text(json.dumps(ticking_the_models_class(export_tasks(run, [], left, left))))
    first = highlights("pull", "fr", "--file", file, "--json")
    assert "--accept-ticked" in first.stderr
    assert labels(workspace.corpus(json.loads(first.stdout)["corpus"])) == ["neg", "pos", None]
    second = json.loads(highlights("pull", "fr", "--file", file, "--json", "--accept-ticked").stdout)
    assert labels(workspace.corpus(second["corpus"])) == ["neg", "pos", "pos"]


def test_every_label_that_changes_is_listed_before_storing(run, highlights, workspace, tmp_path):
    said = [[{"result": result(label=label)}] for label in ("pos", "pos", "neg")]
    (file := tmp_path / "a.json").write_text(json.dumps(export_tasks(run, *said)))
    lines = [
        "2 labels change:",
        '  training text 0, "a very dull plot": neg -> pos, chosen by Annotator 1',
        '  training text 2, "so so": no label -> neg, chosen by Annotator 1',
    ]
    assert "\n".join(lines) in highlights("pull", "fr", "--file", file, "--dry-run").stdout
    assert len(workspace.fingerprints()) == 1
    assert "\n".join(lines) in highlights("pull", "fr", "--file", file).stdout.partition("Stored as")[0]
    changes = json.loads(highlights("pull", "fr", "--file", file, "--json").stdout)["label_changes"]
    assert [(one["sample_id"], one["before"], one["after"]) for one in changes] == [(0, "neg", "pos"), (2, None, "neg")]


def test_the_command_lists_a_disagreement_and_stores_no_overlap(run, highlights, workspace, tmp_path):
    (file := tmp_path / "a.json").write_text(json.dumps(export_tasks(run, two())))
    printed = highlights("pull", "fr", "--file", file).stdout
    assert "Annotators disagree on 1 text: 1 still to settle." in printed
    assert 'Annotator 1: "very dull"\n    Annotator 2: "dull plot"' in printed
    document = json.loads(highlights("pull", "fr", "--file", file, "--json").stdout)
    found = [(one["subject"], [said["answer"] for said in one["answers"]]) for one in document["disagreements"]]
    assert found == [("label", ["neg", "pos"]), ("words", [[1, 2], [2, 3]])]
    corpus = workspace.corpus(document["corpus"])
    assert (labels(corpus)[0], highlighted_words(corpus, "train")[0]) == ("neg", None)


def test_a_settlement_outlives_its_run_and_ends_when_an_annotation_changes(run, workspace):
    label, words = pull_tasks(run, export_tasks(run, two())).disagreements
    assert [option.answer for option in words.options] == [(1, 2), (2, 3), (1, 2, 3), (2,), None]
    settle(workspace, label, "pos", "Lead")
    settle(workspace, words, (2, 3), "Lead")
    corpus = pull_tasks(run, export_tasks(run, two())).corpus
    assert (labels(corpus)[0], highlighted_words(corpus, "train")[0]) == ("pos", ["dull", "plot"])
    assert replay_receipt(workspace.record(workspace.store(corpus)), CORPUS).fingerprint == corpus.fingerprint

    later = stored_run(workspace, corpus, name="later")
    delete_run(run)
    assert [one.state for one in pull_tasks(later, export_tasks(later, two())).disagreements] == [
        'Settled by Lead: "pos".',
        'Settled by Lead: "dull plot".',
    ]
    changed = pull_tasks(later, export_tasks(later, two(first=(0, 6))))
    assert [one.settlement is not None for one in changed.disagreements] == [True, False]


def test_a_majority_stands_until_the_lead_decides_otherwise(run, workspace):
    third = {"result": result(DULL_PLOT, label="pos"), "completed_by": 3}
    feedback = pull_tasks(run, export_tasks(run, [*two(), third]))
    assert (labels(feedback.corpus)[0], highlighted_words(feedback.corpus, "train")[0]) == ("pos", ["dull", "plot"])
    for one in feedback.disagreements:
        settle(workspace, one, None)
    again = dataclasses.replace(feedback)
    assert (labels(again.corpus)[0], highlighted_words(again.corpus, "train")[0]) == ("neg", None)
    assert feedback_report.disagreement_sentence(again) == "Annotators disagree on 1 text: all settled."


def test_only_an_option_settles_and_a_damaged_record_is_asked_again(run, workspace):
    _, words = pull_tasks(run, export_tasks(run, two())).disagreements
    with refused("invalid-settlement", "training text 0"):
        settle(workspace, words, (0,))
    settle(workspace, words, (2,))
    (record,) = (workspace.root / "settlements").iterdir()
    record.write_text("{")
    assert pull_tasks(run, export_tasks(run, two())).disagreements[1].settlement is None


def test_two_pulls_from_one_run_give_two_names_and_a_repeat_keeps_its_own(run, workspace):
    names = []
    for span in VERY_DULL, DULL_PLOT, VERY_DULL:
        corpus = pull_tasks(run, export_tasks(run, [{"result": result(span)}])).corpus
        workspace.store(corpus)
        names.append(corpus.name)
    assert names == ["sample-corrected", "sample-corrected-2", "sample-corrected"]


@pytest.mark.parametrize("others", [0, 1], ids=["tied", "with a majority"])
def test_the_outcome_shown_is_the_one_stored_before_and_after_each_settlement(run, workspace, others):
    tasks = export_tasks(run, two() + [{"result": result(DULL_PLOT, label="pos"), "completed_by": 3}] * others)

    def check():
        feedback = pull_tasks(run, tasks)
        label, words = feedback.disagreements
        assert labels(feedback.corpus)[0] == (label.outcome or "neg")
        assert highlighted_words(feedback.corpus, "train")[0] == (
            words.outcome and [words.tokens[at] for at in words.outcome]
        )
        return label, words

    for disagreement in check():
        for option in disagreement.options:
            settle(workspace, disagreement, option.answer)
            check()
