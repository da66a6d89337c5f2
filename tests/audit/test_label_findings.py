import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pyhighlights_core.audit import linear
from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.dismissals import Dismissals
from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.label_errors import check_label_errors
from pyhighlights_core.audit.labels.annotators import annotator_column, compare_annotators
from pyhighlights_core.audit.labels.cards import card_html
from pyhighlights_core.audit.labels.estimate import Estimate
from pyhighlights_core.audit.labels.findings import _limit
from pyhighlights_core.audit.labels.pred_probs import read_pred_probs
from pyhighlights_core.audit.labels.reasons import reason_for
from pyhighlights_core.audit.labels.splits import bad_splits
from pyhighlights_core.audit.labels.swaps import find_swaps
from pyhighlights_core.workspace.sources import open_corpus
from tests.audit.noisy import flipped, noisy, probabilities, texts
from tests.helpers import corpus_of, refused


def checked(corpus):
    return check_label_errors(corpus, pred_probs=probabilities(corpus))


def audited(corpus, errors):
    return Audit(corpus, label_errors=errors)


@pytest.mark.parametrize(("wrong", "severity"), [(0, "passed"), (9, "note"), (135, "warning")])
def test_the_severity_follows_the_share_of_wrong_labels(wrong, severity):
    corpus = corpus_of(train=noisy(900, wrong))
    errors = checked(corpus)
    (finding,) = errors.findings()
    assert finding.severity == severity
    assert sorted(errors.rows) == list(range(wrong))
    assert audited(corpus, errors).failed_gates(["labels"]) == ["labels"] * (severity == "warning")
    found = json.loads(json.dumps(errors.to_json(), allow_nan=False))["label_errors"]
    assert (found["count"], len(found["suggestions"])) == (wrong, min(wrong, 20))
    assert found["estimated_share"] == pytest.approx(wrong / 900, abs=0.02)


def test_a_sure_or_a_high_estimate_warns_and_a_wide_one_never_passes():
    errors = checked(corpus_of(train=texts(300)))

    def severity(*estimate):
        return replace(errors, scored=replace(errors.scored, estimate=Estimate(*estimate))).findings()[0].severity

    assert {severity(0.06, 0.03, 0.1), severity(0.19, 0.02, 0.3)} == {"warning"}
    assert {severity(0.08, 0.02, 0.2), severity(0.04, 0.03, 0.06), severity(0.01, 0, 0.06)} == {"note"}


@pytest.mark.parametrize("wrong", [0, 6])
def test_an_interval_that_rules_nothing_out_cannot_tell_even_once_dismissed(wrong):
    corpus = corpus_of(train=noisy(300, wrong))
    errors = checked(corpus)
    kept = Dismissals({"label": corpus.provenance.keys}, frozenset(["label-errors"]))
    for estimate, code, severity in (
        (Estimate(0.07, 0, 0.45), "labels-uncertain", "unknown"),
        (Estimate(0.12, 0, 0.3), "labels-uncertain", "unknown"),
        (Estimate(0.15, 0.01, 0.45), "label-errors", "warning"),
    ):
        audit = audited(corpus, replace(errors, scored=replace(errors.scored, estimate=estimate)))
        assert [(one.code, one.severity, len(one.rows)) for one in audit.findings] == [(code, severity, wrong)]
        assert [(one.severity, one.fails_gate) for one in replace(audit, dismissed=kept).findings] == [
            ("unknown", False)
        ]


def test_a_small_split_of_wrong_labels_is_named_and_one_like_the_others_is_not():
    for test, named in ((noisy(40, 20, 1), [("test",)]), (noisy(40, 2, 1), [])):
        errors = checked(corpus_of(train=noisy(900, 9), test=test))
        faults = [one for one in errors.findings() if one.is_fault]
        assert [one.about for one in faults] == named
        assert all(one.code == "split-labels-wrong" and len(one.rows) == 20 for one in faults)


def test_on_a_hard_task_a_split_that_the_texts_do_not_predict_is_named():
    draw = np.random.default_rng(0)
    index = index_of(corpus_of(train=texts(900), test=texts(200, 1)))
    rows, doubts = np.arange(1100), np.full(1100, 0.03)
    for skill, named in ((0, ["test"]), (0.35, [])):
        is_seen = draw.random(1100) < np.where(index.split, skill, 0.45)
        predicted = np.where(is_seen, index.labels, draw.integers(3, size=1100))
        assert [one.name for one in bad_splits(index, rows, rows, doubts, predicted, 0.05)] == named


def test_a_split_of_only_the_hardest_class_does_not_stand_apart():
    index = index_of(corpus_of(train=texts(900), test=texts(200, 1, "a")))
    rows, is_hard = np.arange(1100), index.labels == 0
    predicted = np.where(is_hard, rows % 3, index.labels)
    assert list(bad_splits(index, rows, rows, 0.1 * is_hard, predicted, 0.05)) == []


def test_own_probabilities_of_a_few_rows_or_that_repeat_the_labels_cannot_tell():
    corpus = corpus_of(train=noisy(120, 10))
    repeated = check_label_errors(corpus, pred_probs=np.eye(3)[index_of(corpus).labels])
    assert [one.not_scored.code for one in (checked(corpus_of(train=texts(20))), repeated)] == [
        "too-few-texts",
        "in-sample",
    ]


def test_a_label_that_is_likelier_right_gets_no_suggestion_and_confused_classes_are_named():
    corpus = corpus_of(train=texts(600))
    given, is_hard = probabilities(corpus), index_of(corpus).labels < 2
    given[is_hard] = np.random.default_rng(0).dirichlet([50, 50, 0.1], is_hard.sum())
    errors = check_label_errors(corpus, pred_probs=given)
    table = audited(corpus, errors).rows()
    assert set(table.loc[table["label_score"] > 0.7, "suggested_label"]) == {""}
    assert all(name in _limit(errors) for name in ('"a"', '"b"'))


def test_columns_in_another_sort_order_are_refused_and_rounded_ones_are_read():
    corpus = replace(corpus_of(train=texts(30)), classes=("apple", "Pear", "Quince"))
    given = np.eye(3)[index_of(corpus).labels]
    with refused("pred-probs-columns"):
        read_pred_probs(corpus, given[:, [1, 2, 0]])
    assert read_pred_probs(corpus, given) == pytest.approx(given)
    corpus = corpus_of(train=[(name, name) for name in "abcdefghij"])
    assert read_pred_probs(corpus, (np.eye(10) * 0.96 + 0.004).round(2)) == pytest.approx(np.eye(10))


def test_shuffled_labels_are_a_warning_and_get_no_suggestion():
    rows = texts(400)
    corpus = corpus_of(train=[(text, label) for (text, _), (_, label) in zip(rows, texts(400, 1), strict=True)])
    audit = audited(corpus, check_label_errors(corpus))
    assert [(one.code, one.severity) for one in audit.findings] == [("labels-unpredictable", "warning")]
    assert set(audit.rows()["suggested_label"]) == {""}
    assert audit.label_errors.to_json()["label_errors"]["estimated_share"] is None
    dismissed = replace(audit, dismissed=Dismissals(findings=frozenset(["labels-unpredictable"])))
    assert ([one.severity for one in dismissed.findings], dismissed.failed_gates(["labels"])) == (["unknown"], [])


@pytest.mark.parametrize(
    "rows", [texts(20), texts(200, classes="a"), [(text, None) for text, _ in texts(200)]], ids=["few", "one", "none"]
)
def test_what_cannot_be_scored_is_unknown_with_its_cause(rows):
    corpus = corpus_of(train=rows)
    errors = check_label_errors(corpus)
    (finding,) = errors.findings()
    assert (finding.severity, finding.code) == ("unknown", "labels-not-checked")
    assert (errors.not_scored.cause if corpus.classes else "no text has a label") in finding.sentence
    assert json.loads(json.dumps(errors.to_json()))["label_errors"]["not_checked"] == errors.not_scored.code
    assert audited(corpus, errors).rows()["label_score"].isna().all()


def test_every_labelled_row_has_a_score_and_confusions_are_counted():
    rows = noisy(300, 12)
    corpus = corpus_of(train=rows[6:], test=[*rows[:6], ("cuea new", None)])
    errors = check_label_errors(corpus)
    table = audited(corpus, errors).rows().set_index("text")
    assert table.index[table["label_score"].isna()].tolist() == ["cuea new"]
    assert table.loc[table["suggested_label"] != "", "suggested_label"].to_dict() == dict(texts(300)[:12])
    confused = errors.confusions()
    expected = pd.Series([(label, text[3]) for text, label in rows[:12]]).value_counts()
    assert confused.set_index(["label", "suggested"])["rows"].to_dict() == expected.to_dict()
    assert confused["rows"].is_monotonic_decreasing


def test_the_reason_marks_the_words_and_never_cites_copies_or_the_group():
    own = "Cuea, <b>rare</b> odd tale"
    family = [(own, "b", {"by": "x"}), (own.upper(), "a"), ("cuea <b>rare</b> odd tale too", "a", {"by": "x"})]
    corpus = corpus_of(train=[*family, ("rare odd tale", "c"), *texts(200)], group="by")
    index = index_of(corpus)
    spans, nearest = reason_for(index, 0, 0)
    assert [own[span.start : span.end] for span in spans] == ["Cuea"]
    assert nearest[0] == 3
    assert index.class_names(index.labels[nearest[1:]]) == ["a", "a"]
    assert not {0, 1, 2}.intersection(nearest)
    assert "<b>rare" not in card_html(index, 0, "a")
    assert reason_for(index, 0, 0, "") == ([], [])


def test_the_reason_cites_no_near_duplicate_and_of_others_one_each():
    index = index_of(corpus_of(train=[(text + end, label) for end in ("", " ok", " so") for text, label in texts(40)]))
    nearest = {row % 40 for row in reason_for(index, 0, 0).nearest}
    assert len(nearest - {0}) == 3


def test_the_reason_marks_characters_where_a_script_has_no_spaces():
    rows = [(f"{word}吃{chr(0x5000 + at)}", label) for at in range(30) for word, label in (("好", "a"), ("难", "b"))]
    index = index_of(corpus_of(train=[("很 难吃", "a"), *rows], tokenizer="characters"))
    assert [span[:2] for span in reason_for(index, 0, 1).spans] == [(2, 3)]


def swapped(rows):
    return [(text, {"a": "b", "b": "a"}.get(label, label)) for text, label in rows]


@pytest.mark.parametrize(
    ("splits", "odd"),
    [
        ({"train": texts(300), "test": swapped(texts(90, 1))}, "test"),
        ({"train": texts(200, 0, "ab"), "test": swapped(texts(199, 1, "ab"))}, "test"),
        ({"train": swapped(texts(300)), "val": texts(90, 1), "test": texts(90, 2)}, "train"),
        ({"train": texts(300), "val": swapped(texts(90, 1)), "test": texts(90, 2)}, "val"),
    ],
)
def test_two_classes_swapped_in_one_split_are_one_finding(splits, odd):
    errors = check_label_errors(corpus_of(**splits))
    (finding,) = (one for one in errors.findings() if one.code == "classes-swapped")
    assert finding.about == (odd, "a", "b")
    assert list(finding.rows) == [(odd, at) for at, (_, label) in enumerate(splits[odd]) if label != "c"]
    assert (errors.index.labels[errors.rows] == 2).all() or (errors.suggested == 2).all()


@pytest.mark.parametrize("odd", ["train", "test"])
def test_a_swap_hides_no_error_in_the_other_splits(odd):
    splits = {"train": texts(300), "val": noisy(90, 6, 1), "test": texts(90, 2)}
    errors = check_label_errors(corpus_of(**splits | {odd: swapped(splits[odd])}))
    assert errors.rows.tolist() == check_label_errors(corpus_of(**splits)).rows.tolist()
    assert len(set(errors.rows) & set(range(300, 306))) >= 5
    assert errors.scores[errors.swaps[0].rows].max() < 0.5
    assert [one.code for one in errors.findings() if one.is_fault] == ["classes-swapped"]


@pytest.mark.parametrize("odd", ["train", "test"])
@pytest.mark.parametrize("most_for_an_svm", [2, 200])
def test_rotated_classes_are_one_cycle_however_many_classes_there_are(odd, most_for_an_svm, monkeypatch):
    monkeypatch.setattr(linear, "MAX_CLASSES", most_for_an_svm)
    splits = {"train": texts(300), "val": texts(90, 1), "test": texts(90, 2)}
    index = index_of(corpus_of(**splits | {odd: flipped(splits[odd])}))
    (swap,) = find_swaps(index)
    assert swap.split == odd
    assert index.class_names(swap.mended(index.labels[swap.rows])) == [label for _, label in splits[odd]]


@pytest.mark.parametrize("seed", range(3))
def test_noise_other_class_sizes_and_a_merged_class_are_no_swap(seed):
    def without_cues(rows):
        return [(text[10:], label) for text, label in rows]

    for train, test in (
        (noisy(300, 90, seed), noisy(100, 30, seed + 9)),
        (without_cues(texts(300, seed, "aaaab")), without_cues(texts(300, seed + 9, "abbbb"))),
        (texts(300, seed), [(text, label.replace("a", "b")) for text, label in texts(100, seed + 9)]),
    ):
        assert find_swaps(index_of(corpus_of(train=train, test=test))) == []


@pytest.mark.parametrize("column", ["Labelled by", "annotator", "WorkerId", "coder_name", "Annotated-By"])
def test_an_annotator_column_is_found_by_its_name(column):
    assert annotator_column(corpus_of(train=[("x", "a", {"reviewer": "", "rating": "", column: ""})])) == column


def test_a_careless_annotator_stands_apart_with_their_rows():
    names = ["Ada", "Bo", "bo ", "Cy", "Di", ""]
    rows = [(*row, {"Labelled by": names[at % 6]}) for at, row in enumerate(texts(600))]
    rows[1:180:6] = flipped(rows[1:180:6])
    errors = checked(corpus_of(train=rows))
    (finding,) = (one for one in errors.findings() if one.code == "annotator-apart")
    assert (finding.severity, finding.about) == ("warning", ("Bo",))
    assert finding.rows.numbers.tolist() == list(range(1, 180, 6))
    assert json.loads(json.dumps(errors.to_json()))["label_errors"]["annotators"][0] == {
        "annotator": "Bo",
        "labels": 200,
        "differing": 0.15,
        "others_differing": 0,
        "stands_apart": True,
    }


def test_nobody_stands_apart_by_chance_or_for_a_hard_class():
    draw = random.Random(0)
    for _ in range(10):
        rows = [flipped([row])[0] if draw.random() < (0.4 if row[1] == "a" else 0.05) else row for row in texts(600)]
        who = ["hard" if text[3] == "a" and draw.random() < 0.6 else f"n{draw.randrange(20)}" for text, _ in rows]
        corpus = corpus_of(train=[(*row, {"annotator": name}) for row, name in zip(rows, who, strict=True)])
        assert compare_annotators(corpus, probabilities(corpus).argmax(axis=1)).outliers == []


def test_with_votes_the_outvoted_annotator_is_named_from_the_file(tmp_path):
    draw, lines = random.Random(0), []
    for row in texts(80):
        for name in draw.sample(["Ada", "Bo", "Cy", "Di"], 3):
            lines.append((*(flipped([row])[0] if name == "Cy" and draw.random() < 0.6 else row), name))
    lines.insert(0, (lines[0][0], "", "Ed"))
    pd.DataFrame(lines, columns=["text", "label", "annotator"]).to_csv(tmp_path / "votes.csv", index=False)
    findings = check_label_errors(open_corpus(tmp_path / "votes.csv")).findings()
    assert [(one.severity, one.about) for one in findings if one.code == "annotator-apart"] == [("note", ("Cy",))]


@pytest.fixture
def mixed(tmp_path):
    """A file whose splits alternate, and its probabilities in the file's order."""
    frame = pd.DataFrame([*noisy(299, 5), ("cuea late", "")], columns=["text", "label"])
    frame["split"] = ["test", "train", "train"] * 100
    frame.to_csv(tmp_path / "mixed.csv", index=False)
    given = pd.get_dummies(frame["text"].str[3]) * 0.97 + 0.01
    given.iloc[-1] = np.nan
    return open_corpus(tmp_path / "mixed.csv"), given, frame["split"]


def test_probabilities_are_read_in_the_callers_order_in_every_form(mixed):
    corpus, given, split = mixed
    by_split = {"Training": given[split == "train"], "test": given[split == "test"].to_numpy()}
    for form in (given.to_numpy(), given.to_numpy().tolist(), given[["c", "a", "b"]].assign(id="x"), by_split):
        table = audited(corpus, check_label_errors(corpus, pred_probs=form)).rows()
        assert np.flatnonzero(table["issues"] == "label").tolist() == list(range(5))


def test_a_frame_with_the_callers_index_is_aligned_to_it():
    corpus = corpus_of(train=texts(5))
    source = replace(corpus.provenance.source, index=pd.Index([4, 2, 0, 1, 3]))
    corpus = corpus.with_provenance(replace(corpus.provenance, source=source))
    given = pd.DataFrame(expected := probabilities(corpus), source.index, corpus.classes)
    for form in (given, given.iloc[::-1], given.reset_index(drop=True)):
        assert read_pred_probs(corpus, form) == pytest.approx(expected)


def test_probabilities_that_do_not_fit_are_refused_with_the_cause(mixed):
    corpus, given, split = mixed
    holed = given.copy()
    holed.iloc[7, 1] = np.nan
    for form, code, facts in (
        (given.to_numpy()[1:], "pred-probs-shape", ["299", "300"]),
        (given["a"], "pred-probs-shape", ['"c"']),
        (given.rename(columns={"b": "LABEL_1"}), "pred-probs-columns", ['"b"', "LABEL_1"]),
        (holed, "pred-probs-missing", ["row 9"]),
        (np.log(given), "not-probabilities", []),
        (given / 2, "not-probabilities", []),
        ("probabilities.npy", "not-probabilities", []),
        ({"train": given[split == "train"]}, "pred-probs-splits", ['"test"']),
        ({"train": given, "test": given}, "pred-probs-shape", ['"train"', "200"]),
    ):
        with refused(code, *facts):
            check_label_errors(corpus, pred_probs=form)
    with refused("invalid-option"):
        check_label_errors(corpus, "some/encoder", given)
