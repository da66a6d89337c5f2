import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

from pyhighlights_core.runs import launch, turns, worker
from pyhighlights_core.runs.store import Workspace
from scripts.browser import installed_chromium

pytest_plugins = ["tests.label_studio_server", "tests.oidc_provider"]

# The default recipe then downloads nothing, here or in a process that a test starts.
os.environ["HIGHLIGHTS_WORD_ENCODER"] = ""

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Whatever needs a browser, a server, a download or the real corpora is slow without saying so.
SLOW_FIXTURES = {"browser", "label_studio", "provider", "hub_model", "real_data"}


def pytest_ignore_collect(collection_path, config):
    """A file of slow tests is not even imported for a quick run: it may load torch."""
    if config.option.markexpr == "not slow" and collection_path.suffix == ".py":
        return bool(re.search(r"^pytestmark = .*mark\.slow", collection_path.read_text("utf-8"), re.MULTILINE)) or None
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        # A browser that shares two cores with the app now and then loses a race. The summary counts each rerun.
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.fixture(autouse=True)
def workspace(tmp_path_factory, monkeypatch):
    """Every test gets an empty workspace, never the user's."""
    monkeypatch.setenv("HIGHLIGHTS_HOME", str(tmp_path_factory.mktemp("workspace")))
    return Workspace()


@pytest.fixture(autouse=True)
def seeds_in_turn(monkeypatch):
    """A worker in a test's own process starts no other, which a test's patches would not reach."""
    monkeypatch.setattr(turns, "usable_cores", lambda: 1)


@pytest.fixture
def real_data():
    """The folder of real corpora, which is no part of the repository."""
    folder = Path(os.environ.get("HIGHLIGHTS_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set HIGHLIGHTS_TEST_DATA to a folder of the real corpora")
    return folder


@pytest.fixture
def worker_in_this_process(monkeypatch):
    """A started run has ended when the call returns, and no new process loads torch for it."""
    monkeypatch.setattr(launch, "_detach", lambda arguments, environment, log: worker.main(*arguments))
    monkeypatch.setattr(turns, "POLL_SECONDS", 0.05)


@pytest.fixture(scope="session")
def hub_model():
    """hub_model("org/name") is that name, once the hub is known to serve it."""
    from huggingface_hub import hf_hub_download

    def reachable(name):
        try:
            hf_hub_download(name, "config.json")
        except OSError:
            pytest.skip(f"{name} cannot be downloaded")
        return name

    return reachable


@pytest.fixture
def highlights():
    """Run the command line in this process: highlights("audit", "demo", "--json")."""
    from typer.testing import CliRunner

    from pyhighlights_core.cli.main import cli

    return lambda *arguments: CliRunner().invoke(cli, [str(word) for word in arguments], catch_exceptions=False)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    from tests.browsing import PATIENCE

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=installed_chromium())
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    from tests.browsing import patient_context

    context = patient_context(browser, viewport={"width": 1360, "height": 1000})
    yield context.new_page()
    context.close()
