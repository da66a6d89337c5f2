"""Notes and errors carry a code, a severity and an option, also through a file."""

import ast
import copy
import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pages.widgets.plain import on_page
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.errors import InputError, RunDeleted
from pyhighlights_core.models.settings import SettingError
from pyhighlights_core.notes import Hint, Note
from tests.app_server import ROOT

HINTS = st.builds(Hint, st.text(min_size=1), st.sampled_from(["text", "one_label"]), st.sampled_from([None, False, ""]))
NOTES = st.builds(
    lambda text, hints, severity: Note(text, *hints, code="a-code", severity=severity),
    st.text(),
    st.lists(HINTS, max_size=2),
    st.sampled_from(["note", "warning"]),
)
SOURCE = [path for folder in ("pyhighlights_core", "pages") for path in sorted((ROOT / folder).rglob("*.py"))]


def test_the_command_line_gets_a_flag_and_a_page_its_control():
    hints = Hint("Choose another column.", "label"), Hint("Is the first row a text?", "header", False)
    error = InputError('"(--x)" has one class.', *hints, code="one-class")
    assert (error.code, error.severity, error.option) == ("one-class", "error", "label")
    assert (
        str(error) == '"(--x)" has one class. Choose another column (--label). Is the first row a text (--no-header)?'
    )
    assert (
        on_page(error.note)
        == '"(--x)" has one class. Choose another column (Label). Is the first row a text (First row)?'
    )


@pytest.mark.parametrize("error", [InputError("No.", code="a-code"), RunDeleted(), SettingError("epochs", "is 0.")])
def test_an_error_comes_back_whole_from_another_process(error):
    back = pickle.loads(pickle.dumps(error))
    assert (type(back), str(back), back.code, vars(back)) == (type(error), str(error), error.code, vars(error))


@given(NOTES)
def test_a_note_comes_back_whole_from_a_receipt_a_copy_and_another_process(note):
    document = json.loads(json.dumps(Receipt(notes=(note,)).model_dump(mode="json")))
    assert document["notes"] == [str(note)]
    for back in Receipt.model_validate(document).notes[0], copy.deepcopy(note), pickle.loads(pickle.dumps(note)):
        assert (back, vars(back)) == (note, vars(note))


@pytest.mark.parametrize("details", [{}, {"note_details": [{}]}, {"note_details": 7}])
def test_a_released_receipt_keeps_its_sentences_and_its_warnings(details):
    sentences = ["Warning: no row of the test split is left.", "Row 1 was read as names (--no-header if it is a text)."]
    notes = Receipt.model_validate({"notes": sentences} | details).notes
    assert list(notes) == sentences
    assert [note.severity for note in notes] == ["warning", "note"]
    assert on_page(notes[1]) == "Row 1 was read as names."


def test_a_released_note_that_the_positive_class_was_a_guess_keeps_its_meaning():
    sentence = '"1" was taken as yes, and "0" as no (--positive to swap).'
    assert Receipt.model_validate({"notes": [sentence]}).notes[0].code == "positive-guessed"


def source_nodes():
    return ((path, node) for path in SOURCE for node in ast.walk(ast.parse(path.read_bytes())))


def test_every_error_has_a_code():
    calls = [(path, node) for path, node in source_nodes() if isinstance(node, ast.Call)]
    errors = [(path, call) for path, call in calls if getattr(call.func, "id", "") in ("InputError", "DamagedFile")]
    bare = [f"{path.name}:{call.lineno}" for path, call in errors if "code" not in [one.arg for one in call.keywords]]
    assert errors
    assert bare == []


def test_no_message_of_the_core_spells_a_flag():
    flagged = [path for path, node in source_nodes() if isinstance(node, ast.Constant) and "(--" in str(node.value)]
    assert [path for path in flagged if "cli" not in path.parts and path.name != "notes.py"] == []
