import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.fixing.questions import retyped
from pyhighlights_core.fixing.worklist import Worklist
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.dismissals import dismiss_finding
from tests.fixing.desk import Desk, faulty
from tests.helpers import codes, corpus_of


@pytest.fixture
def desk(workspace):
    return Desk(workspace, faulty(), ["doubtful"])


def test_the_worst_comes_first_and_copies_are_one_item(desk):
    assert desk.issues == ["conflict", "leak", "near-leak", "label", "repeat", "blank"]
    assert [sorted(item.rows) for item in desk.worklist.items] == [[1, 2, 3], [0, 9], [7, 10], [8], [4, 5], [6]]
    assert desk.worklist.rows_left == desk.worklist.rows_flagged == 11


@pytest.mark.parametrize("keeps", [False, True])
def test_each_answer_ends_its_item_and_the_next_audit_asks_nothing(desk, keeps):
    for left in range(6, 0, -1):
        questions = desk.questions
        assert len(questions) == left
        desk.log.append((questions[0].keep if keeps else questions[0].answers[0]).edits(), "Ada")
    assert (desk.worklist.rows_left, desk.draft.is_ahead) == (0, not keeps)
    assert desk.edited().sizes == {"train": 9 if keeps else 5, "test": 3}
    again = desk.audited_again()
    assert (again.issues, again.draft.is_ahead) == ([], False)


@pytest.mark.parametrize(
    ("issue", "row", "field", "value"),
    [
        ("leak", 0, "removed", True),
        ("leak", 9, "split", "train"),
        ("leak", 0, "text", "another text"),
        ("near-leak", 7, "split", "test"),
        ("label", 8, "label", "a"),
        ("blank", 6, "text", "now a text"),
    ],
)
def test_an_item_is_done_by_a_decision_from_anywhere_and_comes_back_with_its_undo(desk, issue, row, field, value):
    before = desk.issues
    action = desk.set(row, field, value, place="review")
    assert desk.issues == [one for one in before if one != issue]
    desk.log.undo("Ada", action=action)
    assert (desk.issues, desk.draft.is_ahead) == (before, False)


def test_a_settled_conflict_that_leaks_is_still_a_leak(workspace):
    desk = Desk(workspace, corpus_of(train=[("x", "a"), ("x", "a"), ("y", "b")], test=[("x", "b")]))
    desk.log.append(desk.asked("conflict").answers[0].edits(), "Ada")
    assert (desk.issues, desk.draft.state(3).label) == (["leak"], "a")
    assert codes(desk.draft.notes_on([entry.edit for entry in desk.log.decisions().entries])) == ["held-out-changed"]
    assert desk.draft.notes_on([desk.draft.edit(2, "label", "a")]) == []


def test_a_shared_group_is_one_item_that_moves_whole(workspace):
    rows = [(f"text {at}", "ab"[at % 2], {"author": "AABC"[at % 4]}) for at in range(8)]
    desk = Desk(workspace, corpus_of(group="author", train=rows[:4], test=[rows[4], ("z", "a", {"author": "D"})]))
    assert [(item.subject, item.rows) for item in desk.worklist.items] == [("A", [0, 4, 1])]
    desk.log.append(desk.asked("group-leak").answers[0].edits(), "Ada")
    assert (desk.issues, desk.edited().sizes) == ([], {"train": 5, "test": 1})


def test_a_dismissed_finding_is_not_asked_about(workspace):
    desk = Desk(workspace, corpus_of(train=[("x", "a"), ("x", "a"), ("y", "b")], test=[("x", "a")]))
    dismiss_finding(desk.log, desk.corpus, next(one for one in desk.audit.findings if one.issue == "leak"), "Ada")
    assert "leak" not in desk.issues


def test_two_people_who_keep_different_copies_lose_neither(desk):
    first, second = desk.asked("leak").answers
    desk.log.append(first.edits(), "Ada", seen=0)
    desk.log.append(second.edits(), "Bo", seen=0)
    assert desk.issues[:2] == ["clash", "clash"] and desk.edited().sizes == desk.corpus.sizes
    assert [entry.author for entry in desk.questions[0].said] == ["Ada", "Bo"]
    desk.log.append(desk.questions[0].answers[0].edits(), "Ada")
    desk.log.append(desk.questions[0].keep.edits(), "Ada")
    assert not {"clash", "leak"} & set(desk.issues) and desk.edited().sizes == {"train": 8, "test": 3}


def test_a_clash_of_wordings_is_settled_by_choosing(desk):
    desk.set(11, "text", "one", "Ada", seen=0)
    desk.set(11, "text", "two", "Bo", seen=0)
    assert desk.draft.state(11).text == "odd"
    desk.log.append(desk.asked("clash").answers[1].edits(), "Cy")
    assert (desk.draft.state(11).text, desk.draft.clashes) == ("two", set())


def test_any_row_is_found_by_its_id_or_its_present_words(workspace):
    rows = [("a (b", "x", {"id": "C-10"}), ("two", "y", {"id": "C-1"}), ("see c-1", "x", {"id": "D-1"})]
    desk = Desk(workspace, corpus_of(train=rows))
    desk.set(1, "text", "rewritten")
    assert [desk.draft.find(query) for query in ("c-1", "(B", "two", "writ")] == [[1, 0, 2], [0], [], [1]]


def test_a_browsers_line_breaks_are_no_edit(workspace):
    draft = Desk(workspace, corpus_of(train=[("a\r\nb", "x"), ("c", "y")])).draft
    assert retyped(draft, 0, "a\nb") == [] and retyped(draft, 0, "a\nc")[0].after == "a\r\nc"


CHANGES = [("label", "a"), ("label", "b"), ("text", "torn"), ("split", "test"), ("removed", True), ("removed", False)]
STEPS = st.tuples(st.integers(0, 11), st.sampled_from([*CHANGES, "undo", "phrase", "audit"]), st.booleans())


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=3, max_size=8))
def test_following_the_log_gives_what_starting_anew_gives(workspace, steps):
    desk = Desk(workspace, faulty(), ["doubtful"])
    desk.log.erase()
    for row, step, has_seen in steps:
        entries = desk.log.decisions().entries
        if step == "audit":
            desk = desk.audited_again()
        elif step == "undo":
            desk.log.undo("Ada", entries=[entry.id for entry in entries[-1 - row % 2 :][:1]])
        elif step == "phrase":
            desk.log.append([Edit(None, "phrase", subject=["twice", "absent"][row % 2])], "Ada")
        else:
            desk.set(row, *step, seen=None if has_seen else 0)
        anew = Worklist.of(desk.audit, Draft(desk.corpus, desk.draft.base).followed_by(desk.log.decisions()))
        assert desk.worklist.open_positions.tolist() == anew.open_positions.tolist()
        assert all(desk.questions)
        assert desk.draft.is_ahead == (desk.edited().fingerprint != desk.corpus.fingerprint)
