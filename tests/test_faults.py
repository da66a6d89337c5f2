"""Faults lose no stored work, and leave no run shown as running for ever.

Also kept as tests: a killed worker, a full disk and a cut checkpoint in tests/training, a restart of the app in
tests/pages, two reviewers in tests/review, and a lost Label Studio in tests/handoff.
"""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from pyhighlights_core import MetricsAnalyzer, Verdicts, Workspace, audit_corpus, read_predictions, start_training
from pyhighlights_core.runs import worker
from pyhighlights_core.runs.progress import curves
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import FORMAT
from tests.helpers import refused, stored_run
from tests.training.reviews import QUICK, queued, reviews, trained

pytestmark = pytest.mark.slow

APP = str(Path(__file__).parents[1] / "app.py")
STORED = sorted(Path(__file__).parent.glob("stored/*"))
PAGES = ["audit", "train", "review", "results", "evaluate"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def opened(page):
    app = AppTest.from_file(APP, default_timeout=120).run()
    return app if page == "audit" or app.error else app.switch_page(f"pages/{page}/page.py").run()


class Killed(BaseException):
    pass


def test_a_worker_killed_before_any_of_its_writes_resumes_to_the_same_result(workspace, monkeypatch):
    settings = {"seeds": (0, 1), "epochs": 2, "baselines": False}
    whole, replace, log = trained(workspace, **settings), Path.replace, Run.log
    for survived in range(100):
        run, writes = queued(workspace, **settings), iter(range(survived))

        def unless_killed(write, writes=writes):
            def guarded(*arguments, **details):
                if "progress" not in arguments and next(writes, None) is None:
                    raise Killed
                return write(*arguments, **details)

            return guarded

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", unless_killed(replace))
            patch.setattr(Run, "log", unless_killed(log))
            patch.setattr("pyhighlights_core.runs.run._SECONDS_TO_START", 0)
            try:
                worker.work([run])
                break
            except Killed:
                assert run.state == "interrupted"
        run.reopen()
        worker.work([run])
        assert run.state == "finished"
        assert read_predictions(run).drop(columns="run").equals(read_predictions(whole).drop(columns="run"))
    assert 10 < survived < 99


def test_runs_started_at_once_stay_apart_and_take_turns(workspace, worker_in_this_process):
    with ThreadPoolExecutor(3) as tabs:
        runs = list(tabs.map(lambda _: start_training(reviews(), settings=QUICK), range(3)))
    assert len({run.id for run in runs}) == 3
    assert {run.state for run in runs} == {"finished"}
    times = sorted([event["time"] for event in run.events() if event["event"] in ("started", "epoch")] for run in runs)
    assert all(earlier[-1] <= later[0] for earlier, later in pairwise(times))


def test_any_cut_file_of_a_run_breaks_no_page_and_hides_no_other_run(workspace):
    sound, source = stored_run(workspace, reviews(test=[("fine", "pos")]), name="sound"), trained(workspace)
    for path in sorted(source.folder.iterdir()):
        if path.stat().st_size:
            copy = Path(shutil.copytree(source.folder, source.folder.with_name(f"cut-{path.name}")))
            (copy / path.name).write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert sound.state == "finished"
    assert "sound" in set(MetricsAnalyzer(latest=False).analyze()["name"])
    for page in PAGES[1:]:
        assert not opened(page).exception


def test_a_run_with_a_cut_model_is_damaged_and_is_not_archived_as_sound(workspace, highlights, tmp_path):
    path = (run := trained(workspace)).model_path(0)
    path.write_bytes(path.read_bytes()[:-1])
    assert run.state == "damaged"
    assert highlights("archive", run.id, "--out", tmp_path / "run.zip").exit_code == 2
    assert "Repeating it" in highlights("resume", run.id).stderr
    assert "Damaged" in highlights("results").stderr
    path.unlink()
    assert run.state == "finished"


@contextmanager
def no_room():
    """The system itself refuses each write past a file's first bytes."""
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_a_corpus_or_a_verdict_that_finds_no_room_is_refused_and_spoils_nothing(workspace):
    run, verdicts = stored_run(workspace, reviews(test=[("fine", "pos"), ("poor", "neg")])), Verdicts(workspace)
    verdicts.judge(run, 0, "test", 0, "first", "right")
    before = contents(workspace.root)
    with pytest.raises(OSError), no_room():
        workspace.store(reviews())
    with refused("unusable-database", "reviews.sqlite"), no_room():
        verdicts.judge(run, 0, "test", 1, "first", "wrong")
    assert verdicts.of(run)["verdict"].tolist() == ["right"]
    assert contents(workspace.root) == before
    assert workspace.corpus(workspace.store(reviews())).sizes == reviews().sizes


def test_a_workspace_of_a_newer_format_is_refused_untouched(workspace, highlights):
    run = stored_run(workspace, reviews(test=[("fine", "pos")]))
    (workspace.root / "workspace.json").write_text(f'{{"format": {FORMAT + 1}}}')
    before = contents(workspace.root)
    for command in (["runs"], ["results"], ["train", "toy"], ["predictions", run.id], ["audit", "toy"]):
        result = highlights(*command)
        assert (result.exit_code, "newer Highlights Workbench" in result.stderr) == (2, True)
    app = opened("audit")
    assert not app.exception
    assert "newer Highlights Workbench" in app.error[0].value
    assert contents(workspace.root) == before


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_the_workspace_of_every_release_opens_whole(stored, workspace, highlights, tmp_path):
    shutil.copytree(stored, workspace.root, dirs_exist_ok=True)
    assert len(workspace.corpora()) == len(list(stored.glob("corpora/*")))
    for record in workspace.corpora():
        corpus = workspace.corpus(record.fingerprint)
        assert corpus.fingerprint == record.fingerprint
        assert audit_corpus(corpus).verdict
        # Pages open on the newest corpus that they can use, so the least useful one is made the newest.
        if "train" not in record.rows:
            (workspace.root / "corpora" / record.fingerprint / "receipt.json").touch()
    assert [run.state for run in workspace.runs()] == ["finished"] * len(list(stored.glob("runs/*/*")))
    for run in workspace.runs():
        assert run.metrics()["test"]
        assert len(curves(run)) or not run.capabilities.has_model
        if run.manifest.corpus:
            texts = run.manifest.settings.get("sample") or run.corpus().sizes["test"]
            assert len(read_predictions(run)) == len(run.seeds) * texts
        assert highlights("archive", run.id, "--out", tmp_path / f"{run.manifest.name}.zip").exit_code == 0
    if (stored / "reviews.sqlite").exists():
        assert Verdicts(workspace).of(workspace.run("generated-fr"))["note"].tolist() == ["generated note"]
    assert len(MetricsAnalyzer(Workspace().root, latest=False).analyze()) == len(workspace.runs())
    for page in PAGES:
        app = opened(page)
        assert not app.exception and not app.error, page
