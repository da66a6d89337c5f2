"""Real runs, in real worker processes."""

import json
import multiprocessing
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from pyhighlights_core import InputError, read_predictions, start_grid, start_training
from pyhighlights_core.datasets import builtin
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.runs import launch, turns, worker
from pyhighlights_core.runs.launch import WORKER_FOLDER, start_worker
from pyhighlights_core.runs.progress import curves, progress
from pyhighlights_core.training import job
from tests.helpers import refused, wait_until
from tests.training.reviews import QUICK, queued, reviews, trained

pytestmark = pytest.mark.slow

ENDLESS = {**QUICK, "epochs": 10_000, "patience": 10_000, "baselines": False}
LONG = {"epochs": 60, "patience": 60, "baselines": False}


def worker_of(run):
    return next(child for child in psutil.Process().children() if run.id in child.cmdline())


def test_toy_is_solved_for_the_right_reasons_at_default_settings(highlights, worker_in_this_process):
    result = highlights("train", "toy", "--json")
    assert result.exit_code == 0, result.stderr
    document = json.loads(result.stdout)
    test = document["metrics"]["test"]
    assert test["f1"]["mean"] >= 0.95
    assert test["highlight_f1"]["mean"] >= 0.8
    assert document["baselines"]["random_words"]["highlight_f1"]["mean"] < 0.3
    assert document["warnings"] == []
    assert json.loads(highlights("runs", "--json").stdout) == [
        {"run": document["run"], "state": "finished", "cause": None}
    ]


def test_one_command_repeats_a_run(workspace, highlights):
    first = trained(workspace, reviews(test=[("the pool was great", None), ("", None)]), seeds=(0, 1))
    result = highlights("repeat", first.id, "--json")
    assert f"The scores are those of {first.id}" in result.stderr
    again = workspace.run(json.loads(result.stdout)["run"])
    assert again.id != first.id
    assert again.metrics() == first.metrics()
    assert again.metrics()["test"]["f1"] == {"mean": None, "std": None}
    assert read_predictions(again)["scores"].tolist() == read_predictions(first)["scores"].tolist()


def test_a_grid_from_a_file_runs_every_cell(workspace, highlights, tmp_path, worker_in_this_process):
    (tmp_path / "reasons.txt").write_text("it was awful\nit was dirty\n")
    (path := tmp_path / "grid.toml").write_text(
        'models = ["dr", "grounded"]\nseeds = [0, 1]\nknowledge = "reasons.txt"\nlinks = "why"\n'
        "[settings]\nepochs = 1\nsupervised = [false, true]"
    )
    runs = json.loads(highlights("grid", workspace.store(reviews()), "--from", path, "--json").stdout)
    expected = [f"sample-{model}{taught}" for model in ("dr", "grounded") for taught in ("", "-supervised")]
    assert [run["run"].split("/")[0] for run in runs] == expected
    assert all(run["metrics"]["val"]["f1"]["std"] is not None for run in runs)


def test_runs_queue_and_can_be_cancelled_or_killed(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    first, second = start_grid(reviews(), settings={**ENDLESS, "sparsity": [0.2, 0.3]})
    third = start_training(reviews(), settings=ENDLESS)
    try:
        wait_until(lambda: len(curves(first)) > 1 and second.events() and third.events())
        assert [run.state for run in (first, second, third)] == ["running", "queued", "queued"]
        wait_until(lambda: "left" in progress(first).sentence)

        second.cancel()
        wait_until(lambda: second.state == "cancelled")
        assert third.state == "queued"

        worker_of(first).kill()
        wait_until(lambda: third.state == "running")
        assert first.state == "interrupted"
    finally:
        for run in (first, second, third):
            run.cancel()
    with refused("run-not-finished", "cancelled"):
        third.wait()


def test_seeds_and_cells_share_idle_cores_and_give_what_they_give_alone(workspace, monkeypatch):
    monkeypatch.setattr(turns, "usable_cores", lambda: 2)
    endless, seeds, after = queued(workspace, **ENDLESS), queued(workspace, seeds=(0, 1)), queued(workspace, **ENDLESS)
    with ThreadPoolExecutor() as threads:
        try:
            threads.submit(worker.work, [endless, seeds, after])
            wait_until(lambda: seeds.has_ended and len(curves(after)))
            assert [run.state for run in (endless, seeds, after)] == ["running", "finished", "running"]
            started = next(event["time"] for event in after.events() if event["event"] == "started")
            assert started > max(event["time"] for event in seeds.events() if event["event"] == "epoch")
            endless.cancel()
            wait_until(lambda: endless.state == "cancelled")
            (process,) = multiprocessing.active_children()
            process.kill()
            with refused("worker-died"):
                after.wait()
        finally:
            for run in (endless, seeds, after):
                run.cancel()
    alone = trained(workspace, seeds=(0, 1))
    assert all(seeds.stored_predictions(seed).equals(alone.stored_predictions(seed)) for seed in (0, 1))


def test_beside_a_graphics_card_only_seeds_over_word_vectors_share_the_cores(workspace, monkeypatch):
    gru, default = queued(workspace, device="auto"), queued(workspace, device="auto")
    default.replan({**default.manifest.settings, "word_encoder": "some/encoder"}, default.manifest.notes)
    monkeypatch.setattr(turns.shutil, "which", lambda program: program)
    assert [turns._takes_one_core_a_seed(run) for run in (gru, default)] == [False, True]


def test_a_worker_of_several_runs_holds_no_file_of_theirs_open(workspace, monkeypatch):
    logs = []
    monkeypatch.setattr(launch, "_detach", lambda arguments, environment, log: logs.append(log))
    runs = start_grid(reviews(), settings={"sparsity": [0.2, 0.3]})
    assert logs == [workspace.root / "worker.log"]
    assert len(runs) == 2


def test_training_starts_without_the_libraries_that_only_scoring_needs(workspace):
    queued(workspace)
    script = """
import sys
from pyhighlights_core import Workspace
from pyhighlights_core.training import job
next(one for one in job.train_seed(job.load_inputs(Workspace().runs()[0]), 0) if getattr(one, "epoch", None))
print(sorted({"sklearn", "transformers", "torch._dynamo", "clevercsv"} & set(sys.modules)))"""
    printed = subprocess.run([sys.executable, "-c", script], cwd=WORKER_FOLDER, capture_output=True, text=True)
    assert printed.stdout.strip() == "[]", printed.stderr


def test_a_ray_client_address_is_refused_before_anything_is_queued(workspace, monkeypatch):
    pytest.importorskip("ray")
    monkeypatch.setenv("RAY_ADDRESS", "ray://127.0.0.1:10001")
    with refused("ray-client"):
        start_training(reviews(), settings={"executor": "ray"})
    assert workspace.runs() == []


def test_a_resumed_run_goes_to_the_back_of_the_queue_and_blocks_nobody(workspace, monkeypatch):
    runs, begun, go_on = [queued(workspace) for _ in range(3)], [], threading.Event()

    def execute_run(run):
        begun.append(run.id)
        while not go_on.wait(0.05):
            run.stop_if_cancelled()

    monkeypatch.setattr(job, "execute_run", execute_run)
    with ThreadPoolExecutor() as workers:
        try:
            workers.submit(worker.work, runs)
            wait_until(lambda: begun)
            runs[0].cancel()
            wait_until(lambda: len(begun) == 2)
            runs[0].reopen()
            for _tab in range(2):
                workers.submit(worker.work, runs[:1])
            go_on.set()
            wait_until(lambda: all(run.has_ended for run in runs), seconds=60)
        finally:
            for run in runs:
                run.cancel()
    assert begun == [runs[position].id for position in (0, 1, 2, 0)]


def test_a_killed_worker_resumes_from_its_last_epoch(workspace, highlights):
    start_worker([run := queued(workspace, **LONG)])
    wait_until(lambda: len(curves(run)) > 2)
    worker_of(run).kill()
    wait_until(lambda: run.state == "interrupted")
    assert highlights("resume", run.id).exit_code == 0
    epochs = [event["epoch"] for event in run.events() if event["event"] == "epoch"]
    assert epochs == sorted(epochs)
    assert LONG["epochs"] == len(set(epochs)) >= len(epochs) - 1
    assert run.stored_predictions(0).equals(trained(workspace, **LONG).stored_predictions(0))


def test_a_worker_killed_before_it_has_begun_leaves_no_run_waiting_for_ever(workspace, monkeypatch):
    start_worker([run := queued(workspace)])
    worker_of(run).kill()
    monkeypatch.setattr("pyhighlights_core.runs.run._SECONDS_TO_START", 0)
    wait_until(lambda: run.state == "interrupted")


def test_on_ray_a_seed_outlives_its_worker_and_needs_no_shared_folder(workspace, monkeypatch):
    pytest.importorskip("ray")
    monkeypatch.setenv("RAY_ADDRESS", "local")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    (run,) = start_grid(reviews(), settings={**QUICK, **LONG, "executor": "ray"})
    try:
        wait_until(lambda: len(curves(run)) > 2 or not run.is_active)
        (busy,) = [p for p in worker_of(run).children(recursive=True) if "ray::_call" in " ".join(p.cmdline())]
        assert not [file for file in busy.open_files() if str(workspace.root) in file.path]
        busy.kill()
        assert run.state == "running"
        run.wait()
    finally:
        run.cancel()
    epochs = [event["epoch"] for event in run.events() if event["event"] == "epoch"]
    assert epochs == list(range(1, LONG["epochs"] + 1))
    assert run.stored_predictions(0).equals(trained(workspace, **LONG).stored_predictions(0))


def test_a_run_that_version_0_3_0_queued_and_never_began_is_executed(workspace):
    # Until its worker begins, a run's folder holds its manifest alone.
    results = shutil.ignore_patterns("events.jsonl", "results.json", "*-seed=*", "reviews.sqlite")
    stored = Path(__file__).parents[1] / "stored" / "release-3"
    shutil.copytree(stored, workspace.root, ignore=results, dirs_exist_ok=True)
    (run,) = workspace.runs()
    assert [path.name for path in run.folder.iterdir()] == ["manifest.json"]
    command = [sys.executable, "-m", "pyhighlights_core.runs.worker", workspace.root, run.id]
    subprocess.run(command, cwd=WORKER_FOLDER, check=True)
    assert (run.status(), run.finished_seeds) == (("finished", ""), (0, 1))


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_a_cause_keeps_its_code_and_hints(workspace, monkeypatch, ending):
    run, hint = queued(workspace), Hint("Train for less long.", "epochs")

    def execute_run(run):
        if ending == "failed":
            raise InputError("Too long.", hint, code="over-limit")
        run.cancel(Note("Too long.", hint, code="over-limit"))
        run.stop_if_cancelled()

    monkeypatch.setattr(job, "execute_run", execute_run)
    worker.work([run])
    state, cause = run.status()
    assert (state, cause.code, cause.text, cause.hints) == (ending, "over-limit", "Too long.", (hint,))
    assert run.events()[-1]["cause"] == "Too long. Train for less long (--epochs)."


def test_a_failure_ends_the_run_with_its_cause(workspace):
    corpus = builtin("toy")
    with FileLock(workspace.root / "queue.lock"):
        run = start_training(corpus)
        (workspace.root / "corpora" / corpus.fingerprint / "val.parquet").write_bytes(b"cut short")
    with refused("damaged-file", "failed", "val.parquet"):
        run.wait()
