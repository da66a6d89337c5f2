"""Reading annotations, from files in the form that Label Studio exports."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.corpus.corpus import SUGGESTED
from pyhighlights_core.handoff.annotations import AnnotationReader
from pyhighlights_core.handoff.label_config import find_controls, labelling_config
from pyhighlights_core.handoff.pull import pull_file
from pyhighlights_core.handoff.tasks import highlight_spans, shown_text, task_keys
from pyhighlights_core.review.verdicts import Verdicts
from tests.handoff.annotations import export_tasks, highlighted_words, pull_tasks, result
from tests.helpers import codes, corpus_of, refused, stored_run

pytestmark = pytest.mark.slow

TEXTS = [("a good film", "pos"), ("a dull plot", "neg"), ("a good film", "pos")]


@pytest.fixture
def run(workspace):
    return stored_run(workspace, corpus_of(train=TEXTS, test=[("so so", "neg")]), lambda tokens, seed: [0, 1])


@pytest.mark.parametrize(
    ("annotation", "flag"),
    [
        ({"result": result((2, 6)), "parent_prediction": 1}, "yes"),
        ({"result": result((2, 6), origin="prediction-changed")}, "yes"),
        ({"result": result((0, 6), origin=None)}, "yes"),
        ({"result": result((0, 6))}, ""),
        ({"result": result((2, 6), origin=None)}, ""),
    ],
    ids=["redrawn", "resized", "copied by a script", "the same by hand", "a script's own"],
)
def test_what_began_as_a_suggestion(run, annotation, flag):
    assert pull_tasks(run, export_tasks(run, [annotation])).corpus.splits["train"][SUGGESTED].tolist() == [flag, "", ""]


def test_equal_texts_keep_their_own_corrections_and_a_later_annotation_wins(run):
    later = {"result": result((8, 9)), "updated_at": "2026-01-02T00:00:00Z"}
    earlier = {"result": result((2, 6)), "updated_at": "2026-01-01T00:00:00Z"}
    feedback = pull_tasks(run, export_tasks(run, [{"result": result(label="neg")}], [], [later, earlier]))
    assert highlighted_words(feedback.corpus, "train") == [[], None, ["film"]]
    assert feedback.corpus.splits["train"]["label"].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("parts", "code"),
    [
        (result((2, 60)), "span-outside-text"),
        (result((6, 2)), "span-outside-text"),
        (result((2, 6), label="meh"), "unknown-class"),
        (result(label="pos") + result(label="neg"), "several-classes"),
        (result((2, 6), label="pos", kind="Name"), "other-spans"),
        ([], "empty-annotation"),
        ([{"value": 3}], "malformed-annotation"),
    ],
)
def test_an_unusable_annotation_is_named_and_hides_no_other(run, parts, code):
    feedback = pull_tasks(run, export_tasks(run, [{"result": result((2, 6))}], [{"result": parts}]))
    assert highlighted_words(feedback.corpus, "train") == [["good"], None, None]
    (note,) = feedback.studio.notes
    assert note.code == code
    assert "task 2" in note


def test_an_edited_text_is_left_out_and_an_edited_split_moves_nothing(run):
    tasks = export_tasks(run, [{"result": result((2, 6))}], [{"result": result((2, 6))}])
    tasks[0]["data"]["text"] = "such a good film"
    tasks[1]["data"] |= {"split": "test", "sample_id": 0}
    feedback = pull_tasks(run, tasks)
    assert (highlighted_words(feedback.corpus, "train"), highlighted_words(feedback.corpus, "test")) == (
        [None, ["dull"], None],
        [None],
    )
    assert codes(feedback.studio.notes) == ["unknown-task"]
    assert "1 annotated task" in feedback.studio.notes[0]


def test_the_command_joins_a_file_with_corrections_from_review(highlights, workspace, run, tmp_path):
    Verdicts(workspace).correct_words(run, 0, "train", 1, "Reviewer", [1, 2])
    Verdicts(workspace).correct_label(run, 0, "test", 0, "Reviewer", 1)
    (tmp_path / "a.json").write_text(json.dumps(export_tasks(run, [{"result": result((0, 6))}])), encoding="utf-8-sig")
    document = json.loads(highlights("pull", "fr", "--file", tmp_path / "a.json", "--json").stdout)
    corpus = workspace.corpus(document["corpus"])
    assert highlighted_words(corpus, "train") == [["a", "good"], ["dull", "plot"], None]
    assert corpus.splits["train"][SUGGESTED].tolist() == ["", "yes", ""]
    assert (corpus.splits["test"]["label"].tolist(), highlighted_words(corpus, "test")) == ([1], [None])
    assert (document["tasks"], document["review_corrections"], document["accepted"]) == (1, 2, 1.0)
    assert corpus.receipt.steps[-1].settings["sources"] == [f"run {run.id}", 'the file "a.json"', "Review"]


def test_without_a_server_review_alone_makes_a_corpus_once(highlights, workspace, run):
    nothing = highlights("pull", "fr")
    assert (nothing.exit_code, "LABEL_STUDIO_URL" in nothing.stderr) == (2, True)
    Verdicts(workspace).correct_words(run, 0, "train", 1, "Reviewer", [1])
    printed = highlights("pull", "fr")
    assert "Label Studio was not read" in printed.stderr
    (fingerprint,) = set(workspace.fingerprints()) - {run.corpus_fingerprint}
    assert f"highlights train {fingerprint} --set supervised=true" in printed.stdout

    second = stored_run(workspace, workspace.corpus(fingerprint), name="second")
    Verdicts(workspace).correct_words(second, 0, "train", 1, "Reviewer", [1])
    assert "holds all of these corrections already" in highlights("pull", "second").stdout
    assert len(workspace.fingerprints()) == 2


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("[]", "no-rows"),
        ("text,label\n", "invalid-json"),
        ('[{"text": "a good film", "annotator": 1}]', "wrong-layout"),
        ('[{"data": {"text": "a"}, "annotations": [3]}]', "wrong-layout"),
        ('[{"data": {"text": "a"}, "annotations": []}]', "wrong-run"),
    ],
)
def test_other_files_are_refused(highlights, run, tmp_path, content, code):
    (tmp_path / "a.json").write_text(content)
    with refused(code, "a.json") as raised:
        pull_file(run, "a.json", content.encode())
    printed = highlights("pull", "fr", "--file", tmp_path / "a.json")
    assert (printed.exit_code, str(raised.value) in printed.stderr) == (2, True)


@given(
    st.text("ab. \r\n\0é👩\u200d🔬", min_size=1).filter(str.strip),
    st.sampled_from(["whitespace", "punctuation", "characters"]),
    st.booleans(),
    st.data(),
)
def test_the_words_that_are_sent_are_the_words_that_return(text, tokenizer, merge, data):
    corpus = corpus_of(tokenizer, test=[(text, "x")])
    frame = corpus.splits["test"]
    selected = data.draw(st.sets(st.sampled_from(range(len(frame["tokens"][0])))))
    spans = [(span["start"], span["end"]) for span in highlight_spans(frame["tokens"][0], text, selected, merge)]
    task = {
        "data": {"text": shown_text(text), "key": task_keys("test", frame)[0]},
        "annotations": [{"result": result(*spans, label="x")}],
    }
    annotations = AnnotationReader(corpus, "run")
    annotations.add([task], find_controls(labelling_config(["x"]), ["x"]), {})
    assert annotations.found[0].correction.selected == tuple(sorted(selected))
