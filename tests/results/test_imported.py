import json

import pytest

from pyhighlights_core.results.calibration import run_calibration
from pyhighlights_core.results.comparison import compare_runs
from pyhighlights_core.results.entries import Entry
from pyhighlights_core.results.imported.importing import import_predictions
from pyhighlights_core.results.predictions import read_predictions
from tests.helpers import refused
from tests.results.runs import reviews, scored_run, wrong_on

TEXT = "The room was filthy, sadly"


@pytest.fixture
def saved(tmp_path):
    def save(*rows):
        path = tmp_path / ("llm.csv" if isinstance(rows[0], str) else "llm.jsonl")
        path.write_text("\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows), encoding="utf-8")
        return path

    return save


@pytest.mark.slow
@pytest.mark.parametrize(
    "explanation",
    [
        {"selected": [1, 3]},
        {"selected": "3, 1"},
        {"selected": [0, 1, 0, 1, 0]},
        {"selected": [[4, 8], [13, 19]]},
        {"selected_words": ["Room", "filthy"]},
        {"rationale": "room; filthy"},
        {"rationale": "room, filthy"},
        {"rationale": '"filthy", "room"'},
        {"rationale": ["room, filthy"]},
        {"highlights": ["room", "filthy"]},
        {"scores": [0, 0.2, -0.9, 0.7, 0.1]},
        {"shap_values": "[ 0.   2.e-01 -0.9  0.7  0.1]"},
        {"scores": [["filthy", 0.7], ["room", 0.2]]},
        {"scores": {"filthy": 0.7, "room": 0.2}},
        {"scores": '{"filthy": 0.7, "room": 0.2}'},
        {"tokens": ["", "The ", "room ", "was ", "filthy, ", "sadly", ""], "scores": [9, 0, 1, 0, 2, 0, 0]},
    ],
)
def test_every_way_to_write_an_explanation_selects_the_same_words(saved, explanation):
    keep = 0.4 if {"scores", "shap_values"} & set(explanation) else None
    run = import_predictions(saved({"text": TEXT, "prediction": "neg", **explanation}), keep=keep)
    (row,) = read_predictions(run).itertuples()
    assert (row.text, row.tokens, row.selected, len(row.scores)) == (TEXT, TEXT.split(), [1, 3], 5)


def test_a_phrase_keeps_its_own_comma_and_a_missing_part_is_named(saved):
    row = {"text": "sadly it was filthy, sadly", "predicted": "neg"}
    run = import_predictions(saved(row | {"selected": "filthy, sadly; it, was"}))
    assert read_predictions(run)["selected"].tolist() == [[1, 2, 3, 4]]
    with refused("invalid-highlights", '"dirty"'):
        import_predictions(saved(row | {"selected": "filthy, dirty"}))


@pytest.mark.parametrize(("second", "noted"), [("A solid 2 for this", True), ("A solid two", False)])
def test_numbers_that_could_be_words_get_a_note(saved, second, noted):
    run = import_predictions(saved("text,predicted,selected", "I give it 1 star,bad,1", f"{second},good,2"))
    assert read_predictions(run)["selected"].tolist() == [[1], [2]]
    assert any("read as word positions" in note for note in run.notes) == noted


@pytest.mark.parametrize("unusable", [[0.1, 0.2, 0.7], {"neg": 0.7, "other": 0.3}, [-3.5], None])
def test_unusable_probabilities_are_left_out_with_a_note(saved, unusable):
    row = {"text": TEXT, "predicted": "neg", "selected": [1], "confidence": 0.7, "probabilities": unusable}
    run = import_predictions(saved(row, row | {"probabilities": [1]}))
    rows = read_predictions(run)
    assert "probabilities" not in rows and rows["confidence"].tolist() == [0.7, 0.7]
    assert "left out" in run.notes[-1]


def test_importing_twice_changes_nothing_unless_the_file_is_read_another_way(workspace, saved, highlights):
    path = saved({"text": TEXT, "predicted": "neg", "scores": [1, 2, 3, 4, 5]})
    assert "Imported as" in highlights("import", path).stdout
    assert "Nothing was changed" in " ".join(highlights("import", path, "--name", "other").stdout.split())
    assert [run.manifest.name for run in workspace.runs()] == ["llm"]
    assert "Imported as" in highlights("import", path, "--keep", "0.5").stdout


def test_a_csv_as_a_spreadsheet_saves_it(saved, highlights):
    lines = [
        "\ufeffMy results;;;;",
        "Text;Label;Predicted;Selected Words;Confidence",
        "null;None;none;null;0,9",
        ";;;;",
    ]
    path = saved(*lines, "A fine stay;mild;None;;55%", "Fine again;;Mild;fine;")
    printed = json.loads(highlights("import", path, "--name", "LLM", "--json").stdout)
    assert printed["metrics"]["test"]["accuracy"]["mean"] == 0.5
    rows = json.loads(highlights("predictions", "LLM", "--json").stdout)
    assert [(row["text"], row["label"], row["predicted"], row["confidence"], row["selected"]) for row in rows] == [
        ("null", "None", "None", 0.9, [0]),
        ("A fine stay", "mild", "None", 0.55, []),
        ("Fine again", None, "mild", None, [0]),
    ]
    assert json.loads(highlights("results", "--json").stdout)[0]["kind"] == "imported"


@pytest.mark.parametrize("confidence", [0.9, None])
def test_an_imported_run_goes_to_label_studio(saved, highlights, tmp_path, confidence):
    import_predictions(saved({"text": TEXT, "predicted": "neg", "selected": [1], "confidence": confidence}))
    assert highlights("export", "llm", "--out", tmp_path).exit_code == 0
    (task,) = json.loads((tmp_path / "label-studio-seed=0.json").read_text())
    assert task["predictions"][0].get("score") == confidence
    assert task["predictions"][0]["result"][0]["value"]["text"] == "room"


@pytest.mark.parametrize("with_corpus", [False, True])
def test_our_own_predictions_come_back_with_their_seeds_and_scores(workspace, highlights, tmp_path, with_corpus):
    run = scored_run(workspace, reviews(), seeds=(1, 7), selected=lambda _, seed: [0, seed % 5], predicted=wrong_on(3))
    (path := tmp_path / "again.json").write_text(highlights("predictions", run.id, "--json").stdout)
    again = import_predictions(path, corpus=run.corpus() if with_corpus else None)
    assert (again.seeds, again.metrics()) == (run.seeds, run.metrics())
    assert read_predictions(again).drop(columns="run").equals(read_predictions(run).drop(columns="run"))
    if with_corpus:
        assert compare_runs(run, again)["difference"].tolist() == [0, 0, 0]


def test_part_of_a_corpus_has_its_own_table_and_pieces_become_its_words(saved):
    corpus = reviews()
    row = {"text": "room 3 filthy and then some", "predicted": 0, "probabilities": {"pos": 0.2, "neg": 0.8}}
    pieces = {"tokens": ["room", "3", "fil", "thy", "and then", "some"], "selected": [3]}
    run = import_predictions(saved(row | pieces), corpus=corpus)
    assert run.corpus_fingerprint == corpus.fingerprint != Entry.of(run).corpus_key
    assert run.notes[1].code == "partial-corpus"
    assert "1 of 20 test texts" in run.notes[1]
    (row,) = read_predictions(run).itertuples()
    assert (row.selected, row.confidence, row.probabilities) == ([2], 0.8, [0.8, 0.2])
    assert run.metrics()["test"]["highlight_f1"]["mean"] == 1


@pytest.mark.parametrize(
    ("change", "code", "facts"),
    [
        ({"selected": [5]}, "invalid-highlights", ["line 2", "word 5", "5 words"]),
        ({"selected": [-1]}, "invalid-highlights", ["line 2", "word -1"]),
        ({"scores": [1, 2]}, "invalid-score", ["line 2", "5 words", "2 scores"]),
        ({"scores": [1, 2, 3, 4, float("nan")]}, "invalid-score", ["line 2"]),
        ({"scores": [["dirty", 1]]}, "invalid-score", ["line 2", '"dirty"']),
        ({"predicted": ""}, "unknown-class", ["line 2", '"predicted"']),
        ({"confidence": 93}, "invalid-score", ["line 2", "93"]),
        ({"label": "1"}, "no-common-class", []),
        ({"split": "later"}, "unknown-split", ["line 2", '"later"']),
        ({"seed": 1, "text": "Other words here"}, "uneven-seeds", []),
    ],
)
def test_bad_input_names_its_row_and_stores_nothing(workspace, saved, change, code, facts):
    good = {"text": TEXT, "predicted": "neg", "selected": [2], "confidence": 1, "label": "0" * ("label" in change)}
    with refused(code, *facts):
        import_predictions(saved(good, good | change))
    assert not workspace.runs()
    assert not workspace.fingerprints()


def test_what_cannot_be_found_is_named(saved, highlights):
    path = saved("body,verdict,why", "A dull film,neg,dull", "A fine film,pos,splendid")
    assert "the predicted class (--predicted)" in highlights("import", path).stderr
    result = highlights("import", path, "--predicted", "verdict", "--selected", "why")
    assert result.exit_code == 2
    assert 'row 3: "why" holds "splendid", which is not in the text' in result.stderr
    with refused("unknown-text", "row 2", "A dull film"):
        import_predictions(path, corpus=reviews(), columns={"predicted": "verdict", "selected": "why"})


def test_calibration_is_measured_on_the_only_split(saved):
    rows = ["text,label,predicted,selected,confidence,split", "a b,neg,neg,a,0.75,val", "c d,pos,pos,c,0.75,val"]
    assert run_calibration(import_predictions(saved(*rows))).metrics["ece"] == 0.25
