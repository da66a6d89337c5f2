"""Predictions for a user's whole file, beside the runs that were trained on it."""

import json

import pandas as pd
import pytest

from pyhighlights_core import Repair, Splitter, compare_runs, find_slices, import_predictions, open_corpus
from pyhighlights_core.results.entries import Entry, by_corpus, read_entries
from pyhighlights_core.results.joining import joined
from pyhighlights_core.results.pairing import rivals
from pyhighlights_core.results.predictions import read_predictions
from tests.helpers import codes, corpus_of, refused
from tests.results.runs import reviews, scored_run


@pytest.fixture
def table():
    """Generated. The model is wrong in the north."""
    rows = pd.DataFrame({"id": [f"T-{n}" for n in range(200)], "label": ["bad", "good"] * 100})
    rows["text"] = [f"stay {n} was {['dire', 'fine'][n % 2]}" for n in range(200)]
    rows["region"] = ["north", "north", "south", "south", "east", "east", "west", "west"] * 25
    return rows.assign(
        predicted=rows["label"].mask(rows["region"] == "north", rows["label"].shift(1, fill_value="good"))
    )


@pytest.fixture
def saved(tmp_path):
    def save(rows, name="model.csv"):
        rows.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


@pytest.fixture
def corpus(table, saved):
    return open_corpus(saved(table.drop(columns="predicted"), "stays.csv"))


def accuracy_on_test(table, trained):
    rows = table[table["id"].isin(read_predictions(trained)["id"])]
    return (rows["label"] == rows["predicted"]).mean()


@pytest.mark.parametrize("columns", [["id", "predicted"], ["text", "predicted"], ["id", "text", "predicted"]])
def test_a_whole_file_joins_the_table_of_the_runs_trained_on_it(workspace, table, saved, corpus, columns):
    trained = scored_run(workspace, Splitter().apply(corpus))
    run = import_predictions(saved(table[columns][::-1]), corpus=workspace.store(corpus))
    assert len(by_corpus(read_entries(workspace.runs())[0])) == 1
    assert run.metrics()["test"]["accuracy"]["mean"] == accuracy_on_test(table, trained) < 1
    assert run.baselines()["whole_text"]["f1"]["mean"] == 1
    assert "highlight_f1" not in run.metrics()["test"]
    assert compare_runs(run, trained)["metric"].tolist() == ["f1", "accuracy"]
    assert find_slices(run, "train")["value"][0] == "north"


@pytest.mark.parametrize("with_corpus", [True, False])
def test_a_file_that_came_first_is_compared_on_the_shared_test_rows(workspace, table, saved, corpus, with_corpus):
    run = import_predictions(saved(table), corpus=corpus if with_corpus else None)
    assert (find_slices(run)["value"][0], set(read_predictions(run, Entry.of(run).split)["id"])) == (
        "north",
        set(table["id"]),
    )
    trained = scored_run(workspace, Splitter().apply(corpus))
    entries = read_entries(workspace.runs())[0]
    assert [[rival.run.id for rival in rivals(entry, entries)] for entry in entries] == [[run.id], [trained.id]]
    for runs, column in ((run, trained), "first"), ((trained, run), "second"):
        row = compare_runs(*runs).set_index("metric").loc["accuracy"]
        assert (row[column], row["texts"]) == (accuracy_on_test(table, trained), trained.corpus().sizes["test"])


def test_a_file_that_came_first_joins_the_table_as_a_later_one_would(workspace, table, saved, corpus, highlights):
    table["selected"] = "stay"
    first = import_predictions(saved(table), "first", corpus=corpus)
    part = import_predictions(saved(table[:20], "part.csv"), "part", corpus=corpus)
    trained = scored_run(workspace, Splitter().apply(corpus))
    later = import_predictions(saved(table, "later.csv"), "later", corpus=corpus)
    groups = by_corpus(joined(read_entries(workspace.runs())[0]))
    assert [{entry.run.id for entry in group.entries} for group in groups] == [
        {first.id, trained.id, later.id},
        {part.id},
    ]
    lines = {line["name"]: line for line in json.loads(highlights("results", "--json").stdout)}
    for key in "corpus", "split", "metrics":
        assert lines["first"][key] == lines["later"][key]
    assert lines["first"]["metrics"]["accuracy"]["mean"] == accuracy_on_test(table, trained)


def test_a_file_without_its_corpus_is_told_of_it(workspace, table, saved, corpus, highlights):
    trained = scored_run(workspace, Splitter().apply(corpus))
    assert f"--corpus {trained.corpus_fingerprint}" in highlights("import", saved(table)).stderr


def test_ids_that_name_other_texts_are_another_tools(table, saved, corpus):
    run = import_predictions(saved(table.assign(id=table["id"][::-1].array, predicted=table["label"])), corpus=corpus)
    assert run.metrics()["train"]["accuracy"]["mean"] == 1


def test_an_id_finds_a_reworded_text_but_its_words_cannot_be_placed(table, saved, corpus):
    table.loc[3, "text"] = "a stay that was fine"
    assert import_predictions(saved(table), corpus=corpus).state == "finished"
    with refused("unknown-text", "row 5"):
        import_predictions(saved(table.assign(selected="stay")), corpus=corpus)
    with refused("unknown-text", '"T-999"'):
        import_predictions(saved(pd.DataFrame({"id": ["T-1", "T-999"], "predicted": "bad"})), corpus=corpus)


@pytest.mark.parametrize(("texts", "split"), [(["copy", "c"], "test"), (["a", "b", "copy"], "train")])
def test_a_copy_is_taken_from_the_split_that_the_file_is_about(saved, texts, split):
    corpus = corpus_of(train=[("a", "x"), ("b", "y"), ("copy", "x")], test=[("copy", "x"), ("c", "y")])
    run = import_predictions(saved(pd.DataFrame({"text": texts, "predicted": "x"})), corpus=corpus)
    assert list(run.metrics()) == [split]


def test_rows_that_a_repair_removed_are_left_out_and_said(saved):
    corpus = corpus_of(train=[("a", "x"), ("b", "y"), ("copy", "x")], test=[("copy", "x"), ("c", "y")])
    file = saved(pd.DataFrame({"text": ["a", "b", "copy", "copy", "c"], "predicted": "x", "selected": "0"}))
    run = import_predictions(file, corpus=Repair().apply(corpus))
    assert len(run.stored_predictions(0)) == 4 and "rows-removed" in codes(run.notes)


def test_a_column_that_only_the_predictions_have_is_sliced_too(table, saved, corpus):
    file = saved(table[["id", "predicted"]].assign(prompt=(table["region"] == "north").map({True: "B", False: "A"})))
    found = find_slices(import_predictions(file, corpus=corpus))
    assert set(found.loc[found["significant"] & (found["kind"] == "column"), "value"]) == {"B", "north"}


def test_both_sides_of_a_pair_find_their_row(saved):
    rows = pd.DataFrame(
        {"premise": ["A dog runs."] * 2, "hypothesis": ["It moves.", "It sleeps."], "label": ["e", "c"]}
    )
    corpus = open_corpus(saved(rows, "pairs.csv"))
    run = import_predictions(saved(rows.rename(columns={"label": "predicted"})[::-1]), corpus=corpus)
    assert run.metrics()["train"]["accuracy"]["mean"] == 1


def test_imported_words_stand_beside_random_ones_and_the_linear_models(saved, highlights):
    corpus = reviews(200)
    corpus = type(corpus)("rooms", {"train": corpus.splits["test"], "test": corpus.splits["test"]}, corpus.classes)
    rows = corpus.splits["test"][["text"]].assign(predicted="pos", scores="0 0.9 0.5 0 0 0", split="test")
    import_predictions(saved(rows), corpus=corpus)
    (record,) = json.loads(highlights("results", "--json").stdout)
    own, linear, random = (
        [scores[name]["mean"] for name in ("highlight_f1", "highlight_auprc")]
        for scores in (record["metrics"], record["baselines"]["linear_words"], record["baselines"]["random_words"])
    )
    assert (own, linear) == ([0, 0.5], [1, 1])
    assert random == pytest.approx([1 / 6, sum(1 / rank for rank in range(1, 7)) / 6], abs=0.07)
