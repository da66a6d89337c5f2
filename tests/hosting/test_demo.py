"""Demo mode: private workspaces that expire, and caps with a message."""

import gzip
import os
import shutil
import time

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from pages.widgets.plain import plain
from pyhighlights_core.audit.shortcuts import check_shortcuts
from pyhighlights_core.explain.probes import job
from pyhighlights_core.explain.probes.probing import Request
from pyhighlights_core.hosting import caps
from pyhighlights_core.hosting.demo import Demo
from pyhighlights_core.hosting.showcase import Showcase
from pyhighlights_core.io import limits, read_corpus
from pyhighlights_core.models.settings import parse_settings
from pyhighlights_core.runs import launch, worker
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.runs.store import Workspace
from tests.app_server import ROOT
from tests.helpers import corpus_of, refused, stored_run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def showcase(tmp_path_factory):
    made = Showcase(tmp_path_factory.mktemp("home"))
    stored_run(made.workspace, corpus := next(iter(made.corpora.values())), name="before repair")
    stored_run(made.workspace, corpus, name="after repair")
    made.train()
    return made


@pytest.fixture
def demo(showcase, workspace, monkeypatch):
    monkeypatch.setenv("HIGHLIGHTS_DEMO", "1")
    shutil.copytree(showcase.workspace.root, workspace.root / "showcase")
    return Demo(workspace.root)


def visit():
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).run()
    assert not app.exception
    return app


def click(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def upload(app, name, rows):
    text = "text,label\n" + "".join(f"text number {row},{'ab'[row % 2]}\n" for row in range(rows))
    app.file_uploader[0].set_value([(name, text.encode(), "text/csv")]).run()


def queued(workspace, seeds=(0,)):
    fields = {"corpus": None, "corpus_name": "", "classes": (), "model": "fr", "settings": {}}
    return workspace.create_run(Manifest(name="waiting", created=time.time(), seeds=seeds, **fields))


def test_visitors_open_on_a_finished_audit_and_keep_their_uploads_to_themselves(demo, workspace):
    first = visit()
    assert first.subheader[0].value.startswith("Not as it is")
    assert first.button("next-fix").proto.type == "primary"

    click(first, "Load another corpus")
    assert not first.text_input
    assert "Download and open" not in [button.label for button in first.button]
    upload(first, "long.csv", caps.ROWS + 1)
    assert "takes up to 5" in first.error[0].value
    upload(first, "private.csv", 20)
    click(first, "Load")
    assert "private" in first.selectbox[0].options[0]

    second = visit()
    second.query_params["corpus"] = first.selectbox[0].value
    assert not any("private" in option for option in second.run().selectbox[0].options)
    assert not workspace.fingerprints()


def test_a_visitor_gets_the_runs_once_they_are_trained_and_only_once(demo):
    trained = demo.showcase.workspace.root / "trained"
    trained.unlink()
    assert (len(demo.workspace("a").corpora()), demo.workspace("a").runs()) == (2, [])
    trained.touch()
    runs = demo.workspace("a").runs()
    assert [run.state for run in runs] == ["finished", "finished"]
    shutil.rmtree(runs[0].folder)
    assert (len(demo.workspace("a").runs()), len(demo.workspace("b").runs())) == (1, 2)


def test_a_first_start_trains_a_model_that_is_caught_and_mended(workspace, monkeypatch):
    monkeypatch.setenv("HIGHLIGHTS_DEMO", "1")
    app = visit()
    assert app.subheader[0].value.startswith("Not as it is")
    assert "still at work" in app.switch_page("pages/review/page.py").run().info[0].value
    showcase = Showcase(workspace.root)
    showcase.train({"epochs": "3", "baselines": "false"})
    assert app.run().selectbox[0].options[0].startswith("after repair")

    story = showcase.story()
    assert (story.before.probe.relies, story.after.probe.verdict) == (True, "Does not rely on it")
    assert story.accuracy > 0.95 > story.after.accuracy_without > story.before.accuracy_without + 0.15
    assert not check_shortcuts(list(showcase.corpora.values())[1]).alarms({})
    shown = " ".join(line.value for line in app.switch_page("pages/audit/page.py").run().markdown)
    assert all(plain(step.sentence) in shown for step in story.steps())
    unmended = story.model_copy(update={"after": story.before})
    assert unmended.steps()[-1].title != story.steps()[-1].title


def test_an_earlier_releases_showcase_is_replaced(workspace):
    earlier = Workspace(workspace.root / "showcase")
    stored_run(earlier, corpus_of(train=[("good", "a"), ("bad", "b")]))
    (earlier.root / "trained").touch()
    showcase = Showcase(workspace.root)
    assert (showcase.is_trained, earlier.runs(), len(showcase.corpora)) == (False, [], 2)


def test_a_visitors_run_downloads_nothing(demo, monkeypatch):
    monkeypatch.setattr(launch, "_detach", lambda *given: None)
    click(visit().switch_page("pages/train/page.py").run(), "Start anyway")
    (folder,) = demo.home.glob("visitors/*")
    settings = parse_settings(Workspace(folder).runs()[0].manifest.settings)
    assert (settings.recipe, settings.hub_model) == ("scratch", None)


def test_a_probe_takes_a_place_in_the_queue(demo, monkeypatch):
    monkeypatch.setattr(launch, "_detach", lambda *given: None)
    monkeypatch.setattr(job, "model_at_hand", lambda *given: True)
    job.start_probe((mine := demo.workspace("mine")).runs()[0], Request())
    demo.check_room(mine, caps.RUNS_AT_ONCE - 1)
    with refused("over-limit"):
        demo.check_room(mine, caps.RUNS_AT_ONCE)


def test_the_pages_hold_a_visitor_to_the_caps(demo, monkeypatch):
    app = visit().switch_page("pages/train/page.py").run()
    app.number_input("set-epochs").set_value(caps.EPOCHS + 1)
    click(app, "Start anyway")
    assert f"up to {caps.EPOCHS} epochs" in app.error[0].value

    app.switch_page("pages/evaluate/page.py").query_params = {"part": "risk", "scores": "model"}
    upload(app.run(), "people.csv", caps.ROWS + 1)
    assert plain(f"up to {caps.ROWS:,} rows") in app.error[0].value


def test_an_idle_workspace_expires_once_its_runs_have_stopped(demo):
    idle, busy = demo.workspace("idle"), demo.workspace("../busy")
    assert idle.root.parent == busy.root.parent
    idle.store(corpus_of(train=[("mine", "a"), ("too", "b")]))
    run = queued(busy)
    demo.sweep(time.time() + 60 * caps.IDLE_MINUTES - 60)
    assert idle.root.exists()
    assert not run.cancel_requested

    later = time.time() + 60 * caps.IDLE_MINUTES + 1
    demo.sweep(later)
    assert not idle.root.exists()
    assert run.cancel_requested
    run.log("cancelled")
    demo.sweep(later)
    assert not busy.root.exists()
    assert len(demo.workspace("idle").corpora()) == 2


def test_a_run_that_has_had_its_time_is_cancelled_and_a_waiting_one_is_not(demo):
    running, waiting = queued(demo.workspace("a")), queued(demo.workspace("b"))
    with running.worker_lock():
        running.log("started")
        demo.sweep(time.time() + 60 * caps.RUN_MINUTES + 1)
    assert (running.cancel_requested, waiting.cancel_requested) == (True, False)


def test_the_queue_is_capped_for_each_visitor_and_for_all(demo):
    queued(mine := demo.workspace("mine"), seeds=range(caps.RUNS_AT_ONCE - 1))
    demo.check_room(mine, 1)
    with refused("over-limit", f"{caps.RUNS_AT_ONCE} runs"):
        demo.check_room(mine, 2)
    for other in range(caps.QUEUE - caps.RUNS_AT_ONCE):
        queued(demo.workspace(str(other)))
    demo.check_room(mine, 1)
    with refused("queue-full"):
        demo.check_room(demo.workspace("newcomer"), 2)
    queued(demo.workspace("last"))
    with refused("queue-full"):
        demo.check_room(mine, 1)
    demo.check_room(mine, 0)


def test_an_open_demo_has_one_queue_and_unpacks_little(demo, monkeypatch, tmp_path):
    # Opening changes the whole process, so all that it touches is put back afterwards.
    monkeypatch.setattr(os, "environ", dict(os.environ))
    for name in ("FILE_SIZE", "UNPACKED_SIZE", "FILES", "CELLS", "WORDS"):
        monkeypatch.setattr(limits, name, getattr(limits, name))
    for name in ("_prepare", "_sweep_forever"):
        monkeypatch.setattr(demo, name, lambda: None)
    monkeypatch.setattr(demo.showcase, "train_apart", lambda: None)
    demo.open()
    assert os.environ["HIGHLIGHTS_QUEUE_LOCK"] == str(demo.home / "queue.lock")
    (tmp_path / "small.csv.gz").write_bytes(gzip.compress(b"text,a\n" * caps.UPLOAD_MEGABYTES * 2**20, 1))
    with refused("over-limit", "once unpacked", "this demo's limit"):
        read_corpus(tmp_path / "small.csv.gz")


def test_a_full_demo_turns_newcomers_away_and_a_full_workspace_takes_no_more(demo, monkeypatch):
    monkeypatch.setattr(caps, "VISITORS", 1)
    monkeypatch.setattr(caps, "STORED_MEGABYTES", 0)
    demo.workspace("first")
    assert "demo is full" in visit().error[0].value
    with refused("workspace-full"):
        demo.check_room(demo.workspace("first"), 0)


@pytest.mark.parametrize(
    ("ask", "cap"),
    [
        (lambda: caps.check_work(caps.ROWS + 1, 1, 1), f"{caps.ROWS:,} rows"),
        (lambda: caps.check_work(1, caps.EPOCHS + 1, 1), f"{caps.EPOCHS} epochs"),
        (lambda: caps.check_upload(caps.UPLOAD_MEGABYTES * 2**20 + 1), f"{caps.UPLOAD_MEGABYTES} MB"),
    ],
)
def test_a_cap_says_what_it_is(ask, cap):
    caps.check_work(caps.ROWS, caps.EPOCHS, caps.RUNS_AT_ONCE)
    with refused("over-limit", cap):
        ask()


def test_a_server_for_others_reads_named_folders_only(monkeypatch, tmp_path):
    (tmp_path / "data").mkdir()
    for path in (tmp_path / "data" / "named.csv", tmp_path / "private.csv"):
        path.write_text("text,label\ngood film,a\ndull film,b\n")
    monkeypatch.setenv("HIGHLIGHTS_NO_LOGIN", "1")
    monkeypatch.setenv("HIGHLIGHTS_FOLDERS", str(tmp_path / "data"))
    app = visit()
    app.text_input[0].input(str(tmp_path / "private.csv")).run()
    assert "outside the folders" in app.error[0].value
    assert not app.dataframe
    assert "Ready to load" in app.text_input[0].input("named.csv").run().success[0].value


@pytest.mark.parametrize(
    ("settings", "headers", "message"),
    [
        ({}, {"X-Forwarded-For": "a proxy"}, "came through a proxy"),
        ({"HIGHLIGHTS_ALLOW": "@example.org"}, {}, "has no"),
    ],
)
def test_a_server_that_is_not_set_up_for_others_shows_them_no_page(settings, headers, message, monkeypatch):
    monkeypatch.setattr(type(st.context), "headers", headers)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    app = visit()
    assert message in app.error[0].value
    assert not app.file_uploader


def test_a_tab_whose_workspace_expired_says_so_writes_nothing_and_starts_afresh(demo):
    app = visit().switch_page("pages/review/page.py")
    app.query_params["example"] = "0"
    app.run().text_input(key="reviewer-field").set_value("Ada").run()
    demo.sweep(time.time() + 61 * caps.IDLE_MINUTES)
    click(app, "Right words")
    assert "expired" in app.info[0].value
    assert not app.error
    assert "example" not in app.query_params
    assert not list(demo.home.glob("visitors/*/reviews.sqlite"))
    assert not any("expired" in line.value for line in app.run().info)


def test_a_visitor_sees_no_path_of_the_server(demo):
    app = visit()
    (damaged,) = demo.home.glob("visitors/*/runs/before-repair/*/predictions-seed=0.parquet")
    damaged.write_bytes(b"")
    app.switch_page("pages/train/page.py").run()
    assert [error.value for error in app.error] == [plain("predictions-seed=0.parquet is missing or cut short.")]


def test_a_run_that_the_demo_cancels_says_why(demo):
    run = queued(demo.workspace("a"))
    run.log("started")
    with run.worker_lock():
        demo.sweep(time.time() + 61 * caps.RUN_MINUTES)
    worker.work([run])
    assert run.status() == ("cancelled", caps.RAN_TOO_LONG)
