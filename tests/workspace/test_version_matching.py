import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyhighlights_core.corpus.versions import match_versions

TEXTS = ["red fox", "blue jay", "green frog", "grey wolf", "black bear", "white owl", "pink pig"]


def table(rows):
    """Rows are (id, text), with a split and a label if they are not train and x."""
    filled = [(*row, *("train", "x")[len(row) - 2 :]) for row in rows]
    frame = pd.DataFrame(filled, columns=["id", "text", "split", "label"]).astype("str")
    return frame.assign(key=range(len(rows)))


def numbered(rows):
    return table([(f"R{number}", *([row] if isinstance(row, str) else row)) for number, row in enumerate(rows)])


def unnamed(rows):
    return numbered(rows).assign(id="")


def test_an_id_finds_a_row_whatever_changed_in_it():
    rows = [(name, text, "train") for name, text in zip("abcdefg", TEXTS, strict=True)] + [("t", "tan cat", "test")]
    later = [("h", "new"), ("a", "all other words"), ("b", TEXTS[1], "test"), ("c", TEXTS[2], "train", "y"), *rows[4:]]
    match = match_versions(table(rows), table(later))
    assert match.since == {"added": 1, "removed": 1, "changed": 3}
    assert match.differs.iloc[1:4].to_numpy().tolist() == [[1, 0, 0], [0, 0, 1], [0, 1, 0]]
    assert not match.is_doubtful.any()


def test_ids_that_repeat_or_are_blank_are_told_apart_by_text():
    earlier = table([("a", TEXTS[0]), ("a", TEXTS[1]), ("", TEXTS[2]), ("", TEXTS[3]), ("b", TEXTS[4])])
    later = table([("a", TEXTS[1]), ("", "unseen"), ("", TEXTS[3]), ("b", TEXTS[4])])
    assert match_versions(earlier, later).earlier.tolist() == [1, -1, 3, 4]


def test_new_numbers_pair_no_unrelated_texts():
    match = match_versions(numbered(TEXTS), numbered([TEXTS[0], *TEXTS[2:6], "tan cat", "old dog"]))
    assert match.earlier.tolist() == [0, 2, 3, 4, 5, -1, -1]
    assert match_versions(numbered(TEXTS[:3]), numbered(TEXTS[3:6])).since == {"added": 3, "removed": 3, "changed": 0}


def test_another_text_under_a_running_number_is_a_change_that_no_decision_follows():
    match = match_versions(numbered(TEXTS), numbered([TEXTS[0], "tan cat", "a green frog", *TEXTS[3:]]))
    assert match.since == {"added": 0, "removed": 0, "changed": 2}
    assert match.is_doubtful.nonzero()[0].tolist() == [1]


@pytest.mark.parametrize("make", [numbered, unnamed])
def test_the_test_copy_does_not_take_the_place_of_a_deleted_training_copy(make):
    earlier = make([*TEXTS[1:], (TEXTS[0], "train"), (TEXTS[0], "test")])
    assert match_versions(earlier, make([*TEXTS[1:], (TEXTS[0], "test")])).earlier[-1] == 7
    moved = match_versions(earlier, make([*TEXTS[1:], (TEXTS[0], "test"), (TEXTS[0], "val")]))
    assert moved.earlier[-2] == 7
    assert moved.is_doubtful[-1]


@pytest.mark.parametrize("make", [numbered, unnamed])
def test_a_file_that_began_as_our_download_has_no_changes_of_the_user(make):
    earlier = make([TEXTS[0], TEXTS[0], TEXTS[1], TEXTS[2], (TEXTS[3], "test")])
    kept = [TEXTS[0], "teal duck", (TEXTS[2], "test", "y"), (TEXTS[3], "test")]
    match = match_versions(earlier, make(kept), make(kept).assign(key=[1, 2, 3, 4]))
    assert match.earlier.tolist() == [1, 2, 3, 4]
    assert match.since == {"added": 0, "removed": 0, "changed": 0}


ROWS = st.lists(st.tuples(st.sampled_from(TEXTS), st.sampled_from(["train", "test"])), min_size=1, max_size=9)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(ROWS, ROWS, st.sampled_from([numbered, unnamed]), st.data())
def test_no_row_is_paired_twice_and_a_new_order_changes_nothing(rows, others, make, data):
    match = match_versions(make(rows), make(others))
    paired = match.earlier[match.earlier >= 0].tolist()
    assert sorted([*paired, *match.removed]) == list(range(len(rows)))
    shuffled = match_versions(make(rows), make(data.draw(st.permutations(rows))))
    assert shuffled.since == {"added": 0, "removed": 0, "changed": 0}
