import dataclasses

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyhighlights_core.corpus.agreement import agreement
from pyhighlights_core.corpus.corpus import UNLABELLED
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.corpus.votes import with_majority
from pyhighlights_core.prepare import (
    AnnotationAggregator,
    ClassWeights,
    KnowledgeWeights,
    LabelMapper,
    LeakageRemover,
    LengthFilter,
    Pipeline,
    class_weights,
    remove_leakage,
)
from tests.helpers import codes, corpus_of, refused


def voted(*rows):
    """A corpus of three-word texts. Each row is its votes, one letter each, and its annotators' masks."""
    judged = [{"annotator_labels": list(votes), "annotator_highlights": masks} for votes, masks in rows]
    corpus = corpus_of(train=[(f"text number {number}", None, row) for number, row in enumerate(judged)])
    return dataclasses.replace(corpus, classes=("a", "b", "c"))


def test_each_removed_copy_names_the_row_that_stayed():
    corpus = corpus_of(
        train=[*[("Card was declined", "a")] * 3, ("  ", "a"), ("NEW  card", "a")], test=[("x", "a"), ("new card", "b")]
    )
    remover = LeakageRemover()
    repaired = remover.apply(corpus)
    step = repaired.receipt.steps[0]
    assert [(row.sample_id, row.reason, row.kept_split, row.kept_sample_id) for row in step.removed] == [
        (1, "repeat", "train", 0),
        (2, "repeat", "train", 0),
        (3, "blank", None, None),
        (4, "conflicting label", "test", 1),
    ]
    assert remover.removed == {"train": 4, "test": 0}
    assert step.notes[0].code == "conflicting-labels" and step.notes[0].startswith("1 text ")
    assert [(note.code, note.severity) for note in step.notes[1:]] == [("large-loss", "warning")]
    assert corpus.sizes == {"train": 5, "test": 2}


def test_priority_and_exact_keys_on_bare_frames():
    splits = {"extra": pd.DataFrame({"q": ["a", "b", None]}), "train": pd.DataFrame({"q": ["A", "b"]}, index=[7, 7])}
    result = remove_leakage(splits, priority=["train"], key="q", normalize_keys=False)
    assert {name: frame["q"].tolist() for name, frame in result.items()} == {"extra": ["a"], "train": ["A", "b"]}
    assert list(result) == ["extra", "train"] and result["train"]["sample_id"].tolist() == [0, 1]
    with refused("missing-column", '"text"'):
        remove_leakage(splits)


@given(st.fixed_dictionaries(dict.fromkeys(["train", "val", "test"], st.lists(st.text("aA b", max_size=3)))))
def test_every_text_is_left_exactly_once(texts):
    result = remove_leakage({name: pd.DataFrame({"text": column}, dtype=object) for name, column in texts.items()})
    left = [normalize(text) for frame in result.values() for text in frame["text"]]
    assert sorted(left) == sorted({normalize(text) for column in texts.values() for text in column} - {""})
    assert set(map(normalize, result["test"]["text"])) == set(map(normalize, texts["test"])) - {""}


def test_length_filter_drops_whole_rows_but_never_all_of_training():
    corpus = corpus_of(train=[("a b c", "x"), ("a b", "y")], test=[("a b c d", "x")])
    short = LengthFilter(2).apply(corpus)
    assert short.sizes == {"train": 1} and short.splits["train"]["sample_id"].tolist() == [0]
    assert [row.text for row in short.receipt.steps[0].removed] == ["a b c", "a b c d"]
    with refused("empty-result", "training"):
        LengthFilter(1).apply(corpus)


def test_label_mapper_keeps_class_names_and_ids_in_step():
    corpus = corpus_of(train=[("p", "a"), ("q", "b"), ("r", "c"), ("s", None)])
    for mapping in ({"a": "c"}, {0: 2}):
        merged = LabelMapper(mapping).apply(corpus)
        assert list(map(merged.class_name, merged.splits["train"]["label"])) == ["c", "b", "c", None]
        assert merged.classes == ("c", "b") and merged.receipt.steps[0].settings["mapping"] == {"a": "c"}
    assert LabelMapper({0: 2}).process(corpus.splits)["train"]["label"].tolist() == [2, 1, 2, UNLABELLED]
    for mapping, code, fact in (
        ({"d": "a"}, "unknown-class", '"d"'),
        ({"a": "c", "b": "c"}, "too-few-classes", '"c"'),
        ({"a": " "}, "invalid-option", '"a"'),
    ):
        with refused(code, fact):
            LabelMapper(mapping).apply(corpus)


def test_merging_classes_before_the_vote_turns_a_tie_into_a_majority():
    corpus = with_majority(voted(("abc", []), ("bbb", [])))
    assert corpus.splits["train"]["label"].tolist() == [UNLABELLED, 1]
    assert codes(corpus.receipt.notes) == ["majority-vote"]
    assert "1 text has" in corpus.receipt.notes[-1] and not corpus.receipt.steps
    pipeline = Pipeline([LabelMapper({"c": "a"}, "annotator_labels"), AnnotationAggregator()])
    merged = pipeline.apply(corpus)
    assert merged.classes == ("a", "b") and merged.splits["train"]["label"].tolist() == [0, 1]
    assert [step.step for step in merged.receipt.steps] == ["LabelMapper", "AnnotationAggregator"]
    assert pipeline.process(corpus.splits)["train"]["label"].tolist() == [0, 1]


@pytest.mark.parametrize(("ties", "labels"), [("drop", [0, 1]), ("keep", [2, 1, 0, 1, 1])])
def test_ties_are_dropped_or_follow_annotator_order(ties, labels):
    splits = voted(*((votes, []) for votes in ("cab", "ba", "baa", "b", "abccb"))).splits
    assert AnnotationAggregator(ties=ties).process(splits)["train"]["label"].tolist() == labels


@pytest.mark.parametrize(
    ("rule", "masks"), [("majority", [0, 1, 1]), ("union", [1, 1, 1]), ("intersection", [0, 0, 1])]
)
def test_highlights_follow_the_rule_among_lists_of_the_right_length(rule, masks):
    corpus = voted(("aaa", [[1, 1, 1], [0, 1, 1], [0, 0, 1], [1]]), ("a", [[1]]), ("a", []), ("a", None))
    result = AnnotationAggregator(highlights=rule).apply(corpus)
    assert result.splits["train"]["highlights"].tolist() == [masks, [0, 0, 0], [0, 0, 0], None]


def test_class_weights_are_inverse_frequencies_of_the_labelled_rows():
    assert class_weights([0, 0, 0, 1, UNLABELLED]) == pytest.approx([2 / 3, 2])
    for labels, classes, code in (
        ([0, 2], None, "empty-class"),
        ([0, 1], 3, "empty-class"),
        ([0, 1, 2], 2, "invalid-label"),
        ([], None, "no-labels"),
        (["spam"], None, "invalid-label"),
        ([0.5], None, "invalid-label"),
    ):
        with refused(code):
            class_weights(labels, classes)
    corpus, step = corpus_of(train=[("p", "a"), ("q", "a"), ("r", "b")]), ClassWeights()
    assert step.apply(corpus).fingerprint == corpus.fingerprint
    assert (step.counts, step.weights) == ({0: 2, 1: 1}, [0.75, 1.5])


def test_knowledge_weights_skip_unannotated_rows():
    splits = {"train": pd.DataFrame({"knowledge": [[0], [0, 1], [], [], None]})}
    step = KnowledgeWeights(2)
    step.process(splits)
    assert (step.counts, step.weights) == ({0: 2, 1: 1}, [1, 3])
    for entries, code in ((1, "invalid-links"), (3, "unlinked-entry")):
        with refused(code):
            KnowledgeWeights(entries).process(splits)


def test_agreement_matches_a_calculation_on_paper():
    # Labels: 1 - 7·2 / (2·5·3). Words: 1 - 5·2 / (2·3·3).
    found = agreement(voted(("aa", [[1, 1, 0], [1, 0, 0]]), ("aa", [[1, 1, 1]]), ("ab", []), ("bb", []), ("c", [])))
    assert (found.labels, found.words) == pytest.approx((8 / 15, 4 / 9))
    assert "(alpha 0.53)" in found.label_sentence and "3 of 4 texts" in found.label_sentence
    assert agreement(voted(("aa", [[0, 0, 0]] * 2))).labels is None
    assert "cannot be compared" in agreement(voted(("a", None))).word_sentence
    assert agreement(corpus_of(train=[("p", "a")])) is None


@given(st.lists(st.text("abc", min_size=1, max_size=4), max_size=12))
def test_label_agreement_equals_alpha_over_all_classes_at_once(votes):
    votes = ["ab", *votes]
    counts = np.array([[row.count(name) for name in "abc"] for row in votes])
    expected = krippendorff.alpha(value_counts=counts, level_of_measurement="nominal")
    assert agreement(voted(*((row, None) for row in votes))).labels == pytest.approx(expected)


def test_a_row_that_no_annotator_judged_keeps_what_it_had():
    unjudged = {"highlights": [1], "annotator_labels": [], "annotator_highlights": None}
    judged = {"highlights": [1], "annotator_labels": ["b"], "annotator_highlights": [[0]]}
    result = AnnotationAggregator().apply(corpus_of(train=[("p", "b", unjudged), ("q", "a", judged)]))
    assert result.splits["train"][["label", "highlights"]].values.tolist() == [[1, [1]], [1, [0]]]
    assert result.receipt.steps[0].notes == ("The label of 1 text and the highlights of 1 changed.",)
