"""What an annotator left as it came overrules nobody, and undoes nothing."""

import dataclasses

import pytest

from pyhighlights_core.corpus.corpus import SUGGESTED
from pyhighlights_core.handoff import feedback_report
from pyhighlights_core.handoff.disagreements import settle
from pyhighlights_core.review.verdicts import Verdicts
from tests.handoff.annotations import export_tasks, highlighted_words, pull_tasks, result
from tests.helpers import corpus_of, stored_run

CORPUS = corpus_of(train=[("a very dull plot", "neg"), ("a good film", "pos", {"highlights": [0, 1, 0]})])
MODELS_WORD = (0, 1)


@pytest.fixture
def run(workspace):
    return stored_run(workspace, CORPUS)


def submitted(address, label="neg", origin="prediction"):
    """With the model's word untouched, and later than anything saved in Review."""
    return {
        "result": result(MODELS_WORD, origin="prediction") + result(label=label, origin=origin),
        "completed_by": {"id": 1, "email": address},
        "updated_at": "2100-01-01T00:00:00Z",
    }


def changes(feedback):
    return [(one.sample_id, one.after, one.annotators) for one in feedback.label_changes]


def test_classes_left_as_ticked_outvote_no_correction_and_count_for_agreement(run, workspace):
    Verdicts(workspace).correct_label(run, 0, "train", 0, "Ann", 1)
    feedback = pull_tasks(run, export_tasks(run, [submitted("bob@x.org"), submitted("cy@x.org")]))
    assert changes(feedback) == [(0, "pos", ["Ann"])]
    assert (feedback.agreement.labelled_texts, feedback.agreement.unanimous_texts) == (1, 0)
    assert (feedback.left_ticked, feedback.notes) == (0, [])
    assert changes(dataclasses.replace(feedback, accept_ticked=True)) == []


def test_a_class_that_one_changed_and_another_left_is_a_disagreement(run, workspace):
    tasks = export_tasks(run, [submitted("ann@x.org", "pos", "prediction-changed"), submitted("bob@x.org")])
    (disagreement,) = pull_tasks(run, tasks).disagreements
    assert disagreement.responses == [("ann@x.org", "pos", False), ("bob@x.org", "neg", True)]
    assert (disagreement.outcome, changes(pull_tasks(run, tasks))) == ("pos", [(0, "pos", ["ann@x.org"])])
    settle(workspace, disagreement, "neg")
    assert changes(pull_tasks(run, tasks)) == []


def test_a_scripts_own_answer_is_a_vote_even_if_it_names_the_label(run):
    said = [{"result": result((7, 11), label=label, origin=None)} for label in ("neg", "pos")]
    feedback = pull_tasks(run, export_tasks(run, [said[0], said[1] | {"completed_by": 2}]))
    assert ([one.outcome for one in feedback.disagreements], changes(feedback)) == ([None], [])


@pytest.mark.parametrize("accept_ticked", [False, True])
def test_submitting_a_text_untouched_undoes_none_of_ones_own_corrections(run, workspace, accept_ticked):
    Verdicts(workspace).correct_label(run, 0, "train", 0, "ann@x.org", 1)
    Verdicts(workspace).correct_words(run, 0, "train", 0, "ann@x.org", [2])
    feedback = dataclasses.replace(
        pull_tasks(run, export_tasks(run, [submitted("ann@x.org")])), accept_ticked=accept_ticked
    )
    assert (changes(feedback), highlighted_words(feedback.corpus, "train")[0]) == (
        [(0, "pos", ["ann@x.org"])],
        ["dull"],
    )
    assert feedback.disagreements == []


def test_a_later_label_keeps_ones_earlier_words(run, workspace):
    Verdicts(workspace).correct_label(run, 0, "train", 0, "Annotator 1", 1)
    feedback = pull_tasks(run, export_tasks(run, [{"result": result((7, 11), label="neg")}]))
    assert (changes(feedback), highlighted_words(feedback.corpus, "train")[0]) == (
        [(0, "pos", ["Annotator 1"])],
        ["dull"],
    )


def test_one_person_in_review_and_in_label_studio_is_one_annotator(run, workspace):
    Verdicts(workspace).correct_label(run, 0, "train", 0, "Ann (Ann@x.org)", 1)
    feedback = pull_tasks(run, export_tasks(run, [submitted("ann@x.org")], [submitted("ann@x.org", "pos")]))
    assert [(one["annotator"], one["annotations"]) for one in feedback_report.annotators(feedback)] == [
        ("Ann (Ann@x.org)", 2)
    ]
    assert (feedback.disagreements, feedback.agreement) == ([], None)
    assert changes(feedback) == [(0, "pos", ["Ann (Ann@x.org)"])]


@pytest.mark.parametrize(("parent", "accepted"), [(2, 1.0), (99, None)], ids=["known", "not in the file"])
def test_changing_only_the_class_keeps_the_gold_words(run, parent, accepted):
    said = submitted("ann@x.org", "neg", "prediction-changed") | {"parent_prediction": parent}
    feedback = pull_tasks(run, export_tasks(run, [], [said]))
    assert (changes(feedback), highlighted_words(feedback.corpus, "train")[1]) == (
        [(1, "neg", ["ann@x.org"])],
        ["good"],
    )
    assert feedback.corpus.splits["train"][SUGGESTED].tolist() == ["", ""]
    assert feedback_report.to_json(feedback)["accepted"] == feedback_report.to_json(feedback)["words_kept"] == accepted


def test_an_untouched_text_with_gold_words_makes_no_corpus(run):
    assert pull_tasks(run, export_tasks(run, [], [submitted("ann@x.org", "pos")])).corpus is None


@pytest.mark.parametrize(
    ("flag", "span", "origin", "words"),
    [
        ("yes", MODELS_WORD, "prediction", ["good"]),
        ("", MODELS_WORD, "manual", ["a"]),
        ("", (0, 6), "prediction-changed", ["a", "good"]),
    ],
    ids=["an earlier correction stays", "drawn without pre-filling", "resized"],
)
def test_highlights_are_replaced_only_by_words_that_were_chosen(workspace, flag, span, origin, words):
    run = stored_run(workspace, corpus_of(train=[("a good film", "pos", {"highlights": [0, 1, 0], SUGGESTED: flag})]))
    pulled = pull_tasks(run, export_tasks(run, [{"result": result(span, origin=origin)}]))
    assert highlighted_words(pulled.corpus or run.corpus(), "train") == [words]


@pytest.mark.parametrize("parent", [1, 99], ids=["known", "not in the file"])
def test_a_label_that_a_script_copied_from_a_prediction_is_no_vote(run, parent):
    copied = {"result": result(MODELS_WORD, label="neg", origin=None), "parent_prediction": parent}
    assert [one.label for one in pull_tasks(run, export_tasks(run, [copied])).corrections] == [None]
