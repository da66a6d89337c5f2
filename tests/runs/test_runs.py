import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.results.predictions import filter_predictions, read_predictions
from pyhighlights_core.results.summary import headline, tally
from pyhighlights_core.runs.progress import Progress, progress
from tests.helpers import codes, corpus_of, refused, stored_run


@pytest.fixture
def corpus():
    test = [("Fine (really)", "pos"), ("dull  AND slow", "neg"), ("who knows", None)]
    return corpus_of(train=[("good", "pos"), ("bad", "neg")], test=test)


@pytest.mark.parametrize("name", ["../../up", "a/b\\c", "..", "CON", "x" * 500, "评论 1"])
def test_any_name_is_one_folder_and_finds_its_run(workspace, corpus, name):
    run = stored_run(workspace, corpus, name=name)
    assert run.folder.resolve().parent.parent == workspace.root.resolve() / "runs"
    assert workspace.run(name).id == workspace.run(run.id).id == run.id
    assert run.manifest.name == name


def test_runs_of_one_second_stay_apart_and_a_name_means_the_newest(workspace, corpus):
    runs = [stored_run(workspace, corpus) for _ in range(3)]
    assert len({run.id for run in runs}) == 3
    assert workspace.run("fr").id == runs[-1].id


@pytest.mark.parametrize("file", ["manifest.json", "results.json", "predictions-seed=0.parquet"])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:20])])
def test_a_damaged_run_is_shown_as_damaged_and_hides_no_other(workspace, corpus, highlights, file, damage):
    broken, whole = stored_run(workspace, corpus, name="broken"), stored_run(workspace, corpus)
    damage(broken.folder / file)
    listed = {row["run"]: row["state"] for row in json.loads(highlights("runs", "--json").stdout)}
    assert listed == {broken.id: "damaged", whole.id: "finished"}
    result = highlights("predictions", broken.id)
    assert result.exit_code == 2
    assert file in result.stderr


def test_warnings_come_back_as_notes_with_their_seeds(workspace, corpus):
    run, hint = stored_run(workspace, corpus, seeds=(0, 1)), Hint("Keep more words.", "sparsity")
    run.store_result(None, {}, {}, warnings=[Note("It collapsed.", hint, code="collapsed"), "Of both."])
    run.store_seed(1, None, {}, {}, warnings=["Of both."])
    assert run.warnings() == ["Seed 0: It collapsed. Keep more words (--sparsity).", "Of both."]
    assert (codes(run.warnings()), run.warnings()[0].hints) == (["collapsed", "other"], (hint,))
    assert set(run.seed_results()[0]) == {"metrics", "baselines", "cost", "warnings"}


def test_a_half_written_event_is_passed_over(workspace, corpus):
    run = stored_run(workspace, corpus)
    with (run.folder / "events.jsonl").open("a") as log:
        log.write('{"event": "fai')
    assert run.state == "finished"


def test_predictions_as_json_name_their_classes(workspace, corpus, highlights):
    run = stored_run(workspace, corpus, selected=lambda tokens, seed: [seed], seeds=(0, 1))
    rows = json.loads(highlights("predictions", run.id, "--json").stdout)
    assert [(row["seed"], row["label"], row["predicted"], row["selected"]) for row in rows[2:4]] == [
        (0, None, "neg", [0]),
        (1, "pos", "pos", [1]),
    ]
    assert "dull ⟦AND⟧ slow" in highlights("predictions", "fr", "--seeds", "1").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["nope"], "no run"), (["fr", "--seeds", "7"], "no finished seed 7"), (["fr", "--seeds", "x"], "whole numbers"),
     (["fr", "--split", "val"], "no split")],
)  # fmt: skip
def test_bad_arguments_exit_with_2(workspace, corpus, highlights, arguments, message):
    stored_run(workspace, corpus)
    result = highlights("predictions", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_filters(workspace, corpus):
    rows = read_predictions(stored_run(workspace, corpus, predicted=lambda row, seed: 1))
    ids = lambda **wanted: filter_predictions(rows, **wanted)["sample_id"].tolist()  # noqa: E731
    assert (ids(outcome="right"), ids(outcome="wrong")) == ([0], [1])
    assert (ids(search="dull and"), ids(search="(re"), ids(label=0, predicted=1)) == ([1], [0], [1])
    assert ids(predicted=0, outcome="wrong", search="x") == []


def test_a_run_with_no_finished_seed_says_so(workspace, corpus):
    with refused("run-not-finished"):
        read_predictions(stored_run(workspace, corpus, seeds=()))


def test_readers_never_take_each_other_for_the_worker(workspace, corpus):
    run = stored_run(workspace, corpus)
    (run.folder / "events.jsonl").unlink()
    with run.worker_lock():
        run.log("started")
        assert run.state == "running"
    with ThreadPoolExecutor(4) as readers:
        assert set(readers.map(lambda _: run.state, range(200))) == {"interrupted"}
    shutil.rmtree(run.folder)
    assert (run.is_active, workspace.runs()) == (False, [])


def test_the_summary_says_what_it_counts(workspace, corpus):
    run = stored_run(workspace, corpus, seeds=(0, 1), predicted=lambda row, seed: 1)
    assert headline(run).startswith("Averaged over 2 seeds")
    assert tally(read_predictions(run, seeds=[0])) == "3 texts: 1 right, 1 wrong, 1 without a label"
    assert tally(read_predictions(run).head(0)) == "0 texts"


def test_time_left_leaves_the_slow_first_step_out(workspace, corpus):
    run = stored_run(workspace, corpus)
    report = {"event": "progress", "total": 10, "doing": "Training", "detail": "Epoch 3"}
    steps = [{**report, "time": 60 + 5 * epochs, "done": epochs} for epochs in (1, 1.5, 2)]
    events = [{"event": "started", "time": 0}, {**report, "time": 0, "done": 0}, *steps]
    (run.folder / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
    assert progress(run) == Progress(0.2, "Epoch 3 · about 40 seconds left")
