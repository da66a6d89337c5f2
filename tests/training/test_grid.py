import pytest

from pyhighlights_core.training.grid import Grid, read_grid
from pyhighlights_core.training.knowledge import Knowledge
from tests.helpers import corpus_of, refused
from tests.training.reviews import queued


def names(toml):
    return [cell.name for cell in read_grid(toml.encode("utf-8-sig"), "grid.toml").cells("reviews")]


def test_runs_are_named_after_what_varies():
    toml = 'models = ["FR", "G-RAT"]\n[settings]\nsparsity = [0.1, 0.2]\nepochs = 4'
    assert names(toml) == [f"reviews-{model}-sparsity={share}" for model in ("fr", "grat") for share in (0.1, 0.2)]
    assert names('name = "mine"\nmodels = "dr"') == ["mine"]


def test_a_cell_that_cannot_run_or_repeats_another_is_left_out():
    toml = 'models = ["genspp", "mgr"]\n[settings]\nsupervised = [false, true]\nselectors = [2, 3]'
    assert names(toml) == [
        "reviews-genspp",
        *(f"reviews-mgr{taught}-selectors={count}" for taught in ("", "-supervised") for count in (2, 3)),
    ]


def test_a_setting_that_has_no_effect_is_named(workspace):
    notes = queued(workspace, model="genspp", dropout=0.5).manifest.notes
    (note,) = (note for note in notes if note.code == "option-without-effect")
    assert "GenSPP run: dropout." in note


def test_paths_start_at_the_files_folder(tmp_path):
    (tmp_path / "glove.txt").touch()
    grid = Grid(settings={"embeddings": ["", "glove.txt", "org/model"]}).resolve_paths(tmp_path)
    assert grid.settings["embeddings"] == ["", str(tmp_path / "glove.txt"), "org/model"]


@pytest.mark.parametrize(
    ("toml", "code", "facts"),
    [
        ("models = [fr]", "malformed-file", ["grid.toml", "line 1"]),
        ("epochs = 3", "malformed-file", ['"epochs"', "[settings]"]),
        ("seeds = 3", "malformed-file", ['"seeds"']),
        ('models = ["lstm"]', "invalid-option", ['"lstm"']),
        ("[settings]\nsparsity = [0.1, 20]", "invalid-option", ["sparsity", '"20"']),
        ("[settings]\nsparsity = []", "over-limit", ["make 0"]),
        (f"[settings]\nepochs = {list(range(1, 102))}", "over-limit", ["make 101"]),
        ('knowledge = "reasons.txt"', "conflicting-options", ["--model grounded"]),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(toml, code, facts):
    with refused(code, *facts):
        names(toml)


def linked(*cells):
    return corpus_of(train=[("a clause", "x", {"Why": cell}) for cell in cells])


@pytest.mark.parametrize(
    "cells", [("[0, 2]", "", "1"), ("2;0", "[]", "1.0"), ("1 3", " ", "['2']"), ("[1, 0, 1]", "0 0 0", "[0,1,0]")]
)
def test_links_as_users_type_them(tmp_path, cells):
    (path := tmp_path / "reasons.txt").write_bytes("first, with a comma\r\n\r\nsecond\r\nthird\r\n".encode("utf-16"))
    corpus = linked(*cells)
    knowledge = Knowledge.of(corpus, path, "why")
    assert knowledge.entries == ["first, with a comma", "second", "third"]
    assert knowledge.links(corpus.splits["train"]) == [[0, 2], [], [1]]


@pytest.mark.parametrize(
    ("cells", "entries", "column", "code", "facts"),
    [
        (("0",), None, "why", "missing-option", ["--knowledge"]),
        (("0",), ["a"], None, "missing-column", ["--links", '"Why"']),
        (("0", "2"), ["a", "b"], "why", "invalid-links", ["entry 2", "from 0", "last is 1"]),
        (("0", "0.5"), ["a"], "why", "invalid-links", ["row 2", '"0.5"']),
        (("1 0 1",), ["a", "b"], "why", "invalid-links", ["a 0 or 1 for each of the 2"]),
        (("-1",), ["a"], "why", "invalid-links", ['holds "-1"']),
        (("",), ["a"], "why", "invalid-links", ["links no text"]),
        (("0",), ["a"] * 201, "why", "over-limit", ["201", "200"]),
    ],
)
def test_links_that_cannot_be_followed_are_refused(cells, entries, column, code, facts):
    with refused(code, *facts):
        Knowledge.of(linked(*cells), entries, column)
