"""A team server, against a real OIDC provider on loopback."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.app_server import HIGHLIGHTS_APP, STREAMLIT_RUN, free_port, running_app
from tests.browsing import at_rest
from tests.helpers import corpus_of, stored_run, wait_until
from tests.team import log_in, login_secrets, write_secrets

pytestmark = pytest.mark.slow

PATIENCE = {"timeout": 60_000}
BOTH_WAYS = pytest.mark.parametrize("command", [HIGHLIGHTS_APP, STREAMLIT_RUN], ids=["highlights app", "streamlit run"])


@BOTH_WAYS
def test_a_direct_link_on_a_cold_server_asks_for_the_login(command, provider, workspace, page, tmp_path):
    corpus = corpus_of(train=[("x", "a"), ("y", "b")], test=[("confidential words", "a")])
    run, port = stored_run(workspace, corpus), free_port()
    write_secrets(tmp_path, login_secrets(provider, port))
    # The provider's form asks for a style sheet from outside.
    page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
    with running_app(tmp_path / "app.log", command, port=port) as address:
        link = f"{address}/review?run={run.id}"
        page.goto(link)
        expect(page.get_by_role("button", name="Log in")).to_be_visible(**PATIENCE)
        assert "confidential" not in page.content()
        assert "Page not found" not in page.content()

        log_in(page, "member")
        expect(page.get_by_text("confidential").first).to_be_visible(**PATIENCE)
        expect(page.get_by_text("Logged in as Team Member")).to_be_visible()

        secrets = tmp_path / ".streamlit" / "secrets.toml"
        secrets.write_text(secrets.read_text().replace("@example.org", "@example.net"))
        shut_out, tries = page.get_by_text("is not on this server's list"), iter(range(10))
        # Streamlit notices the change within a moment.
        while not shut_out.count():
            assert next(tries, None) is not None, "a member who is taken off the list stays in"
            page.reload()
            page.get_by_role("button", name="Log out").wait_for()
            at_rest(page)

        page.context.clear_cookies()
        page.goto(link)
        log_in(page, "outsider")
        expect(page.get_by_text("is not on this server's list")).to_be_visible(**PATIENCE)
        assert "confidential" not in page.content()

        page.get_by_role("button", name="Log out").click()
        wait_until(lambda: page.wait_for_timeout(100) or not cookies(page) & {"_streamlit_user"})


def cookies(page):
    return {cookie["name"] for cookie in page.context.cookies()}


def test_a_provider_that_does_not_answer_leads_back_to_the_link_with_a_message(page, tmp_path):
    port = free_port()
    # This very server, which has no such document.
    write_secrets(tmp_path, login_secrets(f"http://127.0.0.1:{port}/_stcore/absent", port))
    with running_app(tmp_path / "app.log", port=port, logs_faults=True) as address:
        page.goto(f"{address}/results")
        page.get_by_role("button", name="Log in").click()
        page.get_by_text("The last login did not finish").wait_for()
        expect(page).to_have_url(f"{address}/results")
        page.goto(f"http://localhost:{port}")
        expect(page.get_by_text("works only under the name 127.0.0.1")).to_be_visible(**PATIENCE)


@pytest.mark.parametrize(
    ("command", "secrets", "flags", "message"),
    [
        (HIGHLIGHTS_APP, "", ["--address", "0.0.0.0"], "--no-login"),
        (STREAMLIT_RUN, "", ["--server.address", "0.0.0.0"], "HIGHLIGHTS_NO_LOGIN=1"),
        (HIGHLIGHTS_APP, "[auth", [], "(at end of document)"),
    ],
    ids=["highlights app beyond loopback", "streamlit run beyond loopback", "a typing mistake in the secrets"],
)
def test_an_unguarded_server_does_not_start(command, secrets, flags, message, tmp_path):
    write_secrets(tmp_path, secrets)
    # Told its address, Streamlit asks no outside service for it.
    environment = os.environ | {"STREAMLIT_BROWSER_SERVER_ADDRESS": "127.0.0.1", "STREAMLIT_SERVER_HEADLESS": "true"}
    words = [*command, str(free_port()), *flags]
    ended = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 2
    assert message in ended.stderr
    assert "Traceback" not in ended.stderr
    assert "http://" not in ended.stdout, "a server that refuses must not announce itself first"
