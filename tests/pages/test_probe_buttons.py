"""The buttons that probe a run, on Results and on Audit."""

import pytest
from streamlit.testing.v1 import AppTest

from pages.widgets.plain import plain
from pyhighlights_core.explain.probes import job
from pyhighlights_core.explain.probes.stored import read_probes
from pyhighlights_core.runs import launch
from tests.app_server import ROOT
from tests.explain.ticket_models import by_footer, explained, tickets
from tests.helpers import stored_run, wait_until

pytestmark = pytest.mark.slow


def opened(page, **query):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).run()
    app.switch_page(f"pages/{page}/page.py").query_params = query
    assert not app.run().exception
    return app


def probes_tab(run):
    return opened("results", run=run.id, view="One run", evidence="Probes")


def buttons(app, label):
    return [button for button in app.button if button.label == label]


def said(app):
    assert not app.exception
    return " ".join(line.value for line in app.markdown)


def test_results_probes_a_suspect_and_a_typed_phrase(worker_in_this_process):
    run = explained(tickets(), by_footer)
    app = probes_tab(run)
    buttons(app, "Probe it")[0].click().run()
    assert plain(read_probes(run)[0].sentence) in said(app)

    buttons(app, "Probe the phrase")[0].click().run()
    assert (len(app.error), len(read_probes(run))) == (1, 1)
    next(field for field in app.text_input if field.label == "Probe any phrase").input("**zebra**")
    buttons(app, "Probe the phrase")[0].click().run()
    assert [probe.relies for probe in read_probes(run)] == [True, False]
    assert plain("**zebra**") in said(app)


def test_a_probe_under_way_shows_its_progress_and_can_be_cancelled(monkeypatch):
    monkeypatch.setattr(launch, "_detach", lambda *given: None)
    run = explained(tickets(), by_footer)
    app = probes_tab(run)
    buttons(app, "Probe every suspect")[0].click().run()
    assert buttons(app, "Probe it")[0].disabled
    buttons(app, "Cancel")[0].click().run()
    job.execute_probe(run)
    assert not buttons(app.run(), "Probe it")[0].disabled
    assert read_probes(run) == []


def test_a_run_without_a_model_cannot_tell(workspace):
    app = probes_tab(stored_run(workspace, tickets()))
    assert "Cannot tell whether the model" in said(app)
    assert not buttons(app, "Probe it")


def test_audit_offers_the_probe_once_there_is_a_model(workspace, worker_in_this_process):
    workspace.store(corpus := tickets())
    app = opened("audit", tab="Shortcuts")
    wait_until(lambda: buttons(app.run(), "No, it is an artefact"))
    assert not buttons(app, "Probe it")
    run = explained(corpus, by_footer)
    buttons(app.run(), "Probe it")[0].click().run()
    assert plain(read_probes(run)[0].sentence) in said(app)
