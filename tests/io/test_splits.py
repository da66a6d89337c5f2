"""Splits under other names are read. One that is not understood gets a warning, and can be mapped."""

import pandas as pd
import pytest
from pydantic import ValidationError

from pyhighlights_core import own_file
from pyhighlights_core.io import ReadOptions, read_corpus
from pyhighlights_core.io.building import build_corpus
from pyhighlights_core.io.opening import reopened
from tests.helpers import codes, refused
from tests.io.own_files import as_json, delimited, edited, grid, loaded, parquet, workbook, zipped
from tests.io.views import notes

ROWS = [{"Remark": f"the {n}th kettle boils", "Verdict": "ab"[n % 2]} for n in range(12)]
TWO = {"train": 8, "test": 4}


def with_column(title, train, test):
    return [row | {title: train if at < 8 else test} for at, row in enumerate(ROWS)]


def unknown(corpus):
    found = [note for note in corpus.receipt.notes if note.code == "split-unknown"]
    assert all((note.severity, note.option) == ("warning", "split_map") for note in found)
    return " ".join(note.text for note in found)


def as_files(parts, folder="d/"):
    return {f"{folder}{name}.csv": delimited(rows) for name, rows in parts.items()}


LAYOUTS = {
    "folder": as_files,
    "files": lambda parts: as_files(parts, ""),
    "zip": lambda parts: {"a.zip": zipped(as_files(parts))},
    "zip in a folder": lambda parts: {"d/a.zip": zipped(as_files(parts))},
    "sheets": lambda parts: {"a.xlsx": workbook(**{name: grid(rows) for name, rows in parts.items()})},
    "keys": lambda parts: {"a.json": as_json(parts)},
    "class folders": lambda parts: {
        f"{name}/{row['Verdict']}/{at}.txt": row["Remark"] for name in parts for at, row in enumerate(parts[name])
    },
}


@pytest.mark.parametrize(
    ("title", "train", "test"),
    [
        ("Set", "Training set", "Test set"),
        ("Which", "TRAIN_DATA", "testSet"),
        ("split", "train", "Hold-out"),
        ("Usage", "training", "evaluation"),
        ("Train/Test", "trn", "tst"),
        ("fold", "train_1", "test-b"),
        ("Menge", "Trainingsdaten", "Testdaten"),
        ("Jeu", "Entraînement", "Jeu de test"),
        ("Conjunto", "entrenamiento", "prueba"),
        ("划分", "训练集", "测试集"),
        ("is_test", "0", "1"),
        ("In training set", "yes", "no"),
        ("Holdout", "", "x"),
    ],
)
def test_a_split_column_is_read_and_a_moved_row_is_spelt_as_the_others(title, train, test):
    rows = with_column(title, train, test)
    corpus = loaded({"a.csv": delimited(rows)})
    assert (corpus.sizes, corpus.classes, unknown(corpus)) == (TWO, ("a", "b"), "")
    own = own_file(edited(corpus, {0: {"to_split": "test"}, 11: {"to_split": "train"}}))
    rows[0][title], rows[11][title] = test, train
    assert own.files["a.csv"] == delimited(rows)
    assert "download-differs" not in codes(own.notes)


def test_a_new_split_is_spelt_as_the_others():
    corpus = loaded({"a.csv": delimited(with_column("Set", "Training set", "Test set"))})
    assert own_file(edited(corpus, {0: {"to_split": "val"}})).changes["after"].tolist() == ["Val set"]


@pytest.mark.parametrize(
    ("values", "splits"),
    [
        ("train eval test", "train val test"),
        ("train dev eval", "train val test"),
        ("train eval holdout", "train val test"),
        ("train dev test eval", "train val test train"),
    ],
)
def test_a_held_out_name_takes_the_split_that_is_free(values, splits):
    values, splits = values.split(), splits.split()
    corpus = loaded({"a.csv": delimited([row | {"split": value} for row, value in zip(ROWS, values, strict=False)])})
    found = {text: split for split, frame in corpus.splits.items() for text in frame["text"]}
    assert [found[row["Remark"]] for row in ROWS[: len(values)]] == splits
    assert bool(unknown(corpus)) == (len(values) == 4)


@pytest.mark.parametrize(
    ("title", "train", "test"),
    [
        ("split", "train", "gold"),
        ("Set", "A", "B"),
        ("CV fold", 0, 1),
        ("Part", "rest", "test"),
    ],
)
def test_a_value_that_is_not_understood_is_said_and_can_be_mapped(title, train, test):
    files = {"a.parquet": parquet(with_column(title, train, test))}
    corpus = loaded(files)
    assert corpus.classes == ("a", "b")
    assert f'"{title}"' in unknown(corpus)
    corpus = loaded(files, split_map={str(test): "test", "*": "train"})
    assert (corpus.sizes, unknown(corpus)) == (TWO, "")
    own = own_file(edited(corpus, {0: {"to_split": "test"}}))
    assert own.changes["after"].tolist() == [str(test)]
    assert "download-differs" not in codes(own.notes)


def test_a_map_that_names_nothing_is_said():
    files = {"a.csv": delimited(with_column("Cohort", "A", "B"))}
    assert '"B"' in unknown(loaded(files, label="Verdict", split_map="A=train,B=test"))
    assert loaded(files, split="Cohort", split_map="A=train,B=test").sizes == TWO


def test_a_stored_corpus_loses_the_warning_once_the_file_is_left_out(workspace):
    files = as_files({"train": ROWS[:8], "more": ROWS[8:]})
    fingerprint = workspace.store(loaded(files))
    assert unknown(workspace.corpus(fingerprint))
    assert workspace.store(loaded(files, split_map="more=none")) == fingerprint
    assert not unknown(workspace.corpus(fingerprint))


def test_a_move_leaves_the_values_that_were_not_understood():
    rows = with_column("split", "train", "gold")
    own = own_file(edited(loaded({"a.csv": delimited(rows)}), {0: {"to_split": "test"}}))
    assert own.files["a.csv"] == delimited([rows[0] | {"split": "test"}, *rows[1:]])
    rows = with_column("fold", "1", "2")
    own = own_file(edited(loaded({"a.csv": delimited(rows)}), {0: {"to_split": "test"}}))
    assert own.files["a.csv"] == delimited([r | {"split": "train" if at else "test"} for at, r in enumerate(rows)])


@pytest.mark.parametrize(
    ("title", "one", "other"),
    [
        ("dataset", "imdb", "yelp"),
        ("Team", "Sales", "Training"),
        ("Arm", "control", "test"),
        ("training", "0", "1"),
        ("split", "all", "all"),
        ("phase", "Development", "Testing"),
        ("Topic", "Staff training", "Product testing"),
        ("Sample", "control", "test"),
        ("Usage", "Production", "Testing"),
        ("test", "yes", "no"),
    ],
)
def test_other_columns_raise_no_doubt(title, one, other):
    corpus = loaded({"a.csv": delimited(with_column(title, one, other))}, label="Verdict")
    assert (corpus.sizes, unknown(corpus), len(corpus.other_columns)) == ({"train": 12}, "", 1)


@pytest.mark.parametrize(
    ("title", "values", "code"),
    [
        ("department", "Training Development Sales", "possible-split"),
        ("department", "Training Testing Sales", "possible-split"),
        ("mode", "train train bus train tram train", "possible-split"),
        ("phase", "Development Testing", "possible-split"),
        ("test", "yes no", "possible-split"),
        ("phase", "Training Testing", "column-guessed"),
        ("is_test", "yes no", "column-guessed split-guessed"),
        ("Kind", "train test gold", "column-guessed split-unknown"),
        ("split", "train gold", "split-unknown"),
        ("split", "dev test", "no-training-split"),
        ("split", "train test", ""),
    ],
)
def test_a_column_is_the_split_by_its_header_or_by_all_its_values(title, values, code):
    rows = [
        {"text": row["Remark"], "label": "ab"[at < 6], title: value}
        for at, (row, value) in enumerate(zip(ROWS, values.split() * 6, strict=False))
    ]
    corpus = loaded({"a.csv": delimited(rows)})
    assert codes(corpus.receipt.notes) == code.split()
    assert (title in corpus.other_columns) == (code == "possible-split")
    if code == "possible-split":
        assert corpus.sizes == {"train": 12}
        assert codes(loaded({"a.csv": delimited(rows)}, split="").receipt.notes) == []


@pytest.mark.parametrize("content", ["", "Remark,Verdict\n"])
def test_an_empty_held_out_file_is_not_one_split_unsaid(content):
    files = as_files({"train": ROWS}) | {"d/eval.csv": content}
    corpus = loaded(files)
    assert "eval.csv" in unknown(corpus)
    assert "eval.csv" in notes(corpus, "empty-table")
    assert not unknown(loaded(files, split_map="eval=none"))


def test_the_only_label_is_no_split():
    rows = [{"text": row["Remark"], "Mode": row["Mode"]} for row in with_column("Mode", "train", "bus")]
    corpus = loaded({"a.csv": delimited(rows)})
    assert (corpus.classes, unknown(corpus)) == (("bus", "train"), "")


def test_empty_cells_can_be_mapped_and_rows_cannot_be_left_out():
    files = {"a.csv": delimited(with_column("split", "", "test"))}
    assert "empty" in unknown(loaded(files))
    assert loaded(files, split_map="=train").sizes == TWO
    with refused("invalid-option", option="split_map"):
        loaded(files, split_map="test=none")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "called", [("remarks_training", "remarks_eval"), ("TrainSet", "held-out"), ("训练集", "测试集")]
)
def test_tables_are_read_by_their_names_and_take_a_moved_row(layout, called):
    corpus = loaded(LAYOUTS[layout](dict(zip(called, (ROWS[:8], ROWS[8:]), strict=True))))
    assert (corpus.sizes, unknown(corpus)) == (TWO, "")
    own = own_file(edited(corpus, {corpus.provenance.positions[0]: {"to_split": "test"}}))
    assert {"column-added", "download-differs"}.isdisjoint(codes(own.notes))
    assert loaded(own.files).sizes == {"train": 7, "test": 5}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_table_that_is_not_understood_is_said_and_can_be_mapped(layout):
    files = LAYOUTS[layout]({"train": ROWS[:8], "Round 2": ROWS[8:]})
    corpus = loaded(files)
    assert "Round 2" in unknown(corpus)
    with reopened(corpus.provenance.source) as source:
        assert unknown(build_corpus(source, ReadOptions())) == unknown(corpus)
    corpus = loaded(files, split_map={"round 2": "test"})
    assert (corpus.sizes, unknown(corpus)) == (TWO, "")
    assert codes(own_file(edited(corpus, {corpus.provenance.positions[0]: {"text": "new words"}})).notes) == []
    corpus = loaded(files, split_map={"round 2": "none"})
    assert (corpus.sizes, unknown(corpus)) == ({"train": 8}, "")


@pytest.mark.parametrize("layout", ["files", "sheets"])
def test_tables_without_any_split_name_are_not_one_split_unsaid(layout):
    files = LAYOUTS[layout]({"first": ROWS[:8], "second": ROWS[8:]})
    assert "second" in unknown(loaded(files))
    assert loaded(files, split_map="first=train,second=test").sizes == TWO
    corpus = loaded(files, split_map="*=train")
    assert (corpus.sizes, unknown(corpus)) == ({"train": 12}, "")


def test_what_cannot_be_a_split_raises_no_doubt():
    strays = {"all": ROWS, "train_old": ROWS[:3], "eval_results": [{"f1": 1, "loss": 2}]}
    corpus = loaded(as_files({"train": ROWS[:8], "test": ROWS[8:]} | strays))
    assert (corpus.sizes, unknown(corpus)) == (TWO, "")
    assert "all.csv" in notes(corpus, "files-not-read")
    assert not unknown(loaded(as_files({"a-part1": ROWS[:8], "a-part2": ROWS[8:]}, "")))


def test_a_second_or_a_damaged_held_out_file_is_not_passed_over():
    assert "test_hard" in unknown(loaded(as_files({"train": ROWS[:8], "test": ROWS[8:10], "test_hard": ROWS[10:]})))
    assert "more.json" in unknown(loaded(as_files({"train": ROWS}) | {"d/more.json": '{"text": '}))


@pytest.mark.parametrize("name", ["train_holdout", "Training held-out", "train_eval"])
def test_a_held_out_part_of_the_training_split_is_not_joined_to_it(name):
    assert loaded(as_files({"train": ROWS[:8], name: ROWS[8:]})).sizes == TWO
    assert loaded({"a.csv": delimited(with_column("set", "train", name))}).sizes == TWO
    assert loaded(as_files({"TweetEval_train": ROWS[:8], "TweetEval_test": ROWS[8:]})).sizes == TWO


def test_frames_are_named_as_files_are():
    frames = {"train": pd.DataFrame(ROWS[:8]), "holdout": pd.DataFrame(ROWS[8:]), "unsupervised": pd.DataFrame(ROWS)}
    corpus = read_corpus(frames)
    assert (corpus.sizes, unknown(corpus)) == (TWO, "")
    assert read_corpus(frames, ReadOptions(split_map={"holdout": "dev"})).sizes == {"train": 8, "val": 4}


@pytest.mark.parametrize("given", ["A", "A=B", {"A": 1}, ["A=test", "B"]])
def test_a_map_names_splits(given):
    with pytest.raises(ValidationError, match="should be"):
        ReadOptions(split_map=given)
