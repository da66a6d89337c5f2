from dataclasses import replace

import numpy as np
import pytest

from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.label_errors import check_label_errors
from pyhighlights_core.audit.labels.estimate import Estimate
from pyhighlights_core.audit.labels.sharpening import LATEST, LabelDecisions, sharpened
from pyhighlights_core.audit.personal_data import check_personal_data
from pyhighlights_core.fixing.bulk import accept_suggestions, write_bulk
from pyhighlights_core.fixing.doubts import reason_to_doubt
from pyhighlights_core.fixing.history import summary
from pyhighlights_core.fixing.label_decisions import with_label_decisions
from pyhighlights_core.fixing.questions import question
from pyhighlights_core.fixing.worklist import Worklist
from pyhighlights_core.workspace.dismissals import dismissals_in
from tests.audit.noisy import flipped, noisy, probabilities, texts
from tests.fixing.desk import LONG, Desk
from tests.helpers import codes, corpus_of


class LabelDesk(Desk):
    """With the real label check, on the probabilities of a model that reads the cue."""

    def __init__(self, workspace, corpus):
        super().__init__(workspace, corpus)
        corpus = self.corpus
        given = {name: probabilities(corpus)[index_of(corpus).rows(name)] for name in corpus.splits}
        self.audit = Audit(corpus, label_errors=check_label_errors(corpus, pred_probs=given))
        self._worklist = Worklist.of(self.decided, self._worklist.draft)

    @property
    def decided(self):
        decisions = self.log.decisions()
        return replace(with_label_decisions(self.audit, decisions), dismissed=dismissals_in(decisions))

    @property
    def errors(self):
        return self.decided.label_errors

    def answer(self, choice, times=1):
        """With the answer of that number, or else by keeping."""
        for _ in range(times):
            asked = question(self.draft, self.worklist.item(self.worklist.next_open()))
            action = self.log.append((asked.keep if choice is None else asked.answers[choice]).edits(), "Ada")
        return action

    def audited_again(self):
        return LabelDesk(self.workspace, self.edited())


@pytest.fixture
def desk(workspace):
    return LabelDesk(workspace, corpus_of(train=noisy(400, 60)))


def test_kept_labels_end_the_warning_and_the_list_says_when_to_stop(desk):
    before = desk.errors.estimate
    desk.answer(None, LATEST - 1)
    assert not desk.errors.decisions.is_exhausted
    desk.answer(None)
    for one in (desk, desk.audited_again()):
        assert one.errors.decisions.is_exhausted
        assert one.errors.estimate.share < before.share / 3
        assert [finding.severity for finding in one.decided.findings] == ["note"]


def test_changed_labels_are_no_longer_wrong_and_bear_the_rest_out(desk):
    desk.answer(0, 20)
    for one in (desk, desk.audited_again()):
        assert one.errors.decisions.changed.tolist() == [True] * 20
        assert one.errors.estimate.share == pytest.approx(40 / 400, abs=0.02)
        assert len(one.errors.rows) == one.worklist.rows_left == 40


def test_suggestions_accepted_at_once_are_no_evidence(desk):
    before = desk.errors.estimate
    write_bulk(desk.log, accept_suggestions(desk.worklist), "Ada")
    assert (desk.errors.estimate, len(desk.errors.decisions.asked), len(desk.errors.rows)) == (before, 0, 0)


def test_a_decided_label_is_never_doubted_again_until_that_is_undone(workspace):
    rows = noisy(300, 12)
    desk = LabelDesk(workspace, corpus_of(train=[*rows, rows[0]]))
    desk.set(0, "label", rows[0][1], place="review")
    desk.set(50, "label", flipped(rows[50:51])[0][1])
    desk.answer(None, 10)
    (last,) = desk.errors.rows
    action = desk.answer(None)
    for one in (desk, again := desk.audited_again()):
        assert {0, last} <= set(one.errors.before_decisions.rows)
        table = one.decided.rows()
        assert (one.issues, set(table["issues"]), set(table["suggested_label"])) == ([], {""}, {""})
        assert table["label_score"].iloc[[0, last, 50, 300]].tolist() == [1] * 4
        assert not any(finding.rows for finding in one.decided.findings)
    again.log.undo("Ada", action=action)
    assert (again.issues, again.errors.rows.tolist()) == (["label"], [last])


def test_each_changed_label_raises_the_estimate_of_the_rest():
    scores, asked = np.r_[np.full(100, 0.2), np.full(900, 0.98)], np.arange(30)
    found = [
        sharpened(Estimate(0.1, 0.06, 0.15), scores, LabelDecisions(asked, asked, asked, asked < changed))
        for changed in range(0, 31, 5)
    ]
    assert all(0 <= one.low <= one.share <= one.high < 0.25 for one in found)
    assert (np.diff([one.share for one in found[:-1]]) > 0).all()
    # 24 changes were expected.
    assert found[-1].share > 0.1 - 30 * 0.8 / 1000 > found[3].share


def test_more_changes_than_expected_raise_the_estimate():
    scores, asked = np.r_[np.full(60, 0.6), np.full(1940, 0.92)], np.arange(60)
    before = Estimate(0.09, 0, 0.42)
    as_expected, more = (sharpened(before, scores, LabelDecisions(asked, asked, asked, asked < n)) for n in (24, 60))
    assert as_expected.share == pytest.approx(0.078, abs=0.002)
    assert more.high >= more.share > 2 * before.share


def test_only_sure_suggestions_are_accepted_at_once(desk):
    errors = desk.audit.label_errors
    errors = replace(errors, scored=replace(errors.scored, is_sure=np.arange(400) < 25))
    preview = accept_suggestions(Worklist.of(replace(desk.audit, label_errors=errors), desk.draft))
    assert (len(preview.edits), codes(preview.notes)) == (25, ["unsure-left-out"])


@pytest.mark.parametrize("choice", [0, 1])
def test_either_press_on_rotated_classes_makes_the_splits_agree(workspace, choice):
    desk = LabelDesk(workspace, corpus_of(train=texts(200), test=flipped(texts(60, 1))))
    assert desk.issues == ["swap"]
    desk.answer(choice)
    index = index_of(desk.edited())
    assert len(set(zip(index.texts.str[3], index.labels, strict=True))) == 3


def test_the_reason_follows_the_rows_as_they_stand(desk):
    item = desk.worklist.item(0)
    row = item.rows[0]
    gone = reason_to_doubt(desk.draft, item, row).nearest[0]
    desk.set(gone, "removed", True)
    desk.set(row, "text", text := f"now {desk.draft.state(row).text}")
    spans, nearest = reason_to_doubt(desk.draft, item, row)
    assert gone not in nearest
    assert text[spans[0].start : spans[0].end] == f"cue{item.subject}"


@pytest.mark.parametrize(("choice", "wrong_now"), [(0, "nothing"), (1, "all"), (None, "test")])
def test_a_swap_is_one_question_with_an_answer_for_each_split(workspace, choice, wrong_now):
    test = flipped(texts(60, 1, "ab"), "ab")
    desk = LabelDesk(workspace, corpus_of(train=texts(200, 0, "ab"), test=test))
    assert desk.issues == ["swap"]
    assert desk.decided.rows()["suggested_label"].iloc[200:].tolist() == [text[3] for text, _ in test]
    desk.answer(choice)
    assert desk.issues == []
    again = desk.audited_again()
    index = index_of(again.corpus)
    wrong = int((index.texts.str[3] != index.class_names(index.labels)).sum())
    assert wrong == {"nothing": 0, "all": 260, "test": 60}[wrong_now]
    assert "swap" not in again.issues
    assert [one for one in again.decided.findings if one.code == "classes-swapped" and one.is_fault] == []


@pytest.mark.parametrize(("choice", "left"), [(0, 4), (1, 0)])
def test_suggestions_in_names_that_were_then_swapped_are_held_back(workspace, choice, left):
    train = flipped(texts(4, 2, "ab"), "ab") + texts(200, 0, "ab")
    desk = LabelDesk(workspace, corpus_of(train=train, test=flipped(texts(60, 1, "ab"), "ab")))
    assert not accept_suggestions(desk.worklist).edits
    action = desk.answer(choice)
    assert desk.issues == ["label"] * left
    desk.log.undo("Ada", action=action)
    assert desk.issues == ["swap"] + ["label"] * 4


def test_a_kept_label_is_told_once(desk):
    desk.answer(None)
    assert ";" not in summary(desk.draft, desk.draft.decisions.entries)


def test_a_swap_spares_a_persons_label_and_leaves_single_errors_to_be_found(workspace):
    rows = texts(60, 1, "ab")
    desk = LabelDesk(workspace, corpus_of(train=texts(200, 0, "ab"), test=[rows[0], *flipped(rows[1:], "ab")]))
    desk.set(201, "label", label := desk.draft.state(201).label)
    desk.answer(0)
    again = desk.audited_again()
    assert again.draft.state(201).label == label
    assert [again.worklist.item(at).rows for at in again.worklist.open_positions] == [[200]]


def test_personal_data_comes_last_and_is_masked_or_kept(workspace):
    rows = [("write to ann@example.org", "a"), ("or to bo@example.org", "a"), ("", "b")]
    near = [(f"{LONG} cy@example.org", "b")]
    desk = Desk(workspace, corpus_of(train=rows + near, test=[(f"{LONG} cy@example.org now", "b")]))
    desk._worklist = Worklist.of(replace(desk.audit, personal_data=check_personal_data(desk.corpus)), desk.draft)
    assert desk.issues == ["near-leak", "blank", *["personal-data"] * 4]
    desk.log.append(desk.asked("personal-data").keep.edits(), "Ada")
    for _ in range(3):
        desk.log.append(desk.asked("personal-data").answers[0].edits(), "Ada")
    assert [desk.draft.state(row).text for row in (0, 1)] == [rows[0][0], "or to [email]"]
    assert desk.issues == ["near-leak", "blank"]


def test_a_kept_conflict_is_not_asked_again_as_a_doubtful_label(workspace):
    desk = LabelDesk(workspace, corpus_of(train=noisy(200, 12) + texts(200)[:1]))
    assert desk.issues == ["label"] * 12
    desk.log.append([desk.draft.edit(row, "keep", True, subject="conflict") for row in (0, 200)], "Ada")
    assert (desk.issues, len(desk.errors.rows)) == (["label"] * 11, 11)
