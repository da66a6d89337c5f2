"""A team server in Chromium: old tabs, Log out, two logins at once, and a proxy that adds HTTPS."""

import re
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from pyhighlights_core import Verdicts
from scripts.nginx import installed_nginx
from tests.app_server import ROOT, free_port, listens, running_app
from tests.browsing import patient_context
from tests.helpers import corpus_of, stored_run, wait_until
from tests.team import log_in, login_secrets, stay_on_loopback, write_secrets

PATIENCE = {"timeout": 60_000}


@pytest.fixture
def run(workspace):
    corpus = corpus_of(train=[("x", "a"), ("y", "b")], test=[("confidential words", "a"), ("secret words", "b")])
    return stored_run(workspace, corpus)


@pytest.fixture
def context(page):
    stay_on_loopback(page.context)
    return page.context


def opened(context, link, text):
    tab = context.new_page()
    tab.goto(link)
    tab.get_by_text(text).first.wait_for()
    return tab


def press(tab, name):
    tab.get_by_role("button", name=re.compile(name)).first.click()


def test_someone_taken_off_the_list_can_write_read_and_download_nothing_from_an_old_tab(
    provider, workspace, run, context, tmp_path
):
    port = free_port()
    write_secrets(tmp_path, login_secrets(provider, port))
    with running_app(tmp_path / "app.log", port=port, logs_faults=True) as address:
        desk, one_run = f"{address}/review?run={run.id}&example=0", f"{address}/results?run={run.id}&view=One+run"
        judging = opened(context, desk, "Log in")
        log_in(judging, "member")
        judging.get_by_text("confidential").wait_for()
        correcting, reading = (opened(context, desk, "Save as the right words") for _ in range(2))
        deleting, exporting = (opened(context, one_run, "Hand it on") for _ in range(2))
        press(exporting, "Hand it on")
        exporting.get_by_text("The whole run").wait_for()
        press(deleting, "Delete")
        deleting.get_by_text("Delete for good").wait_for()

        write_secrets(tmp_path, login_secrets(provider, port, allow="@example.net"))
        probe = context.new_page()

        def is_shut_out():
            probe.goto(address)
            probe.get_by_role("button", name="Log out").wait_for()
            return probe.get_by_text("is not on this server's list").count()

        wait_until(is_shut_out, 60)
        presses = {
            judging: "Right words",
            correcting: "Save as the right",
            reading: "Next",
            deleting: "Delete for good",
        }
        for tab, button in presses.items():
            press(tab, button)
            expect(tab.get_by_text("is not on this server's list")).to_be_visible(**PATIENCE)
            expect(tab.get_by_text("secret")).to_have_count(0)
            expect(tab.get_by_text("confidential")).to_have_count(0, **PATIENCE)
        downloads = []
        exporting.on("download", downloads.append)
        press(exporting, "Export")
        exporting.get_by_test_id("stDownloadButtonError").wait_for()
    assert downloads == []
    assert run.state == "finished"
    assert Verdicts(workspace).of(run).empty
    assert Verdicts(workspace).corrections(run).empty


def test_two_tabs_log_in_at_once_and_log_out_ends_both_and_copied_cookies(
    provider, workspace, run, browser, context, tmp_path
):
    port = free_port()
    write_secrets(tmp_path, login_secrets(provider, port))
    with running_app(tmp_path / "app.log", port=port) as address, patient_context(browser) as elsewhere:
        links = [f"{address}/review?run={run.id}&example=0", f"{address}/results"]
        first = opened(context, links[0], "Log in")
        press(first, "Log in")
        first.get_by_role("button", name="Deny").click()
        expect(first.get_by_text("The login was declined")).to_be_visible(**PATIENCE)
        assert "secrets.toml" not in first.inner_text("body")

        first.goto(links[0])
        second = opened(context, links[1], "Log in")
        for tab in first, second:
            press(tab, "Log in")
            tab.get_by_role("button", name="member", exact=True).wait_for()
        for tab, shown in (first, "confidential"), (second, "How good are the runs?"):
            tab.get_by_role("button", name="member", exact=True).click()
            expect(tab.get_by_text(shown)).to_be_visible(**PATIENCE)

        stay_on_loopback(elsewhere)
        other_computer = opened(elsewhere, links[1], "Log in")
        log_in(other_computer, "member")
        other_computer.get_by_text("Logged in as").wait_for()

        copied = context.cookies()
        press(second, "Log out")
        second.wait_for_url(lambda url: "/results" not in url)
        press(first, "Right words")
        expect(first.get_by_role("button", name="Log in")).to_be_visible(**PATIENCE)
        assert Verdicts(workspace).of(run).empty
        other_computer.reload()
        expect(other_computer.get_by_text("How good are the runs?")).to_be_visible(**PATIENCE)

    with running_app(tmp_path / "app.log", port=port), patient_context(browser) as thief:
        thief.add_cookies(copied)
        assert "confidential" not in opened(thief, links[0], "Log in to go on").content()


@contextmanager
def https_proxy(folder, port, upstream):
    """nginx, with the lines that docs/hosting.md gives."""
    nginx = installed_nginx()
    if not nginx or not shutil.which("openssl"):
        pytest.skip("nginx or openssl is not installed")
    certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out certificate.pem"
    subprocess.run(["openssl", *certificate.split()], cwd=folder, check=True, capture_output=True)
    scratch = "".join(f"{name}_temp_path {folder};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {scratch}
            server {{
                listen 127.0.0.1:{port} ssl; ssl_certificate certificate.pem; ssl_certificate_key key.pem;
                location / {{ {proxy_lines().replace("http://127.0.0.1:8501", upstream)} }}
        }} }}""")
    proxy = subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        wait_until(lambda: listens(port), 30)
        yield f"https://127.0.0.1:{port}"
    finally:
        proxy.terminate()
        proxy.wait()


def proxy_lines():
    return (ROOT / "docs" / "hosting.md").read_text("utf-8").split("```nginx")[1].split("```")[0]


def test_a_team_works_behind_a_proxy_that_adds_https(provider, workspace, run, browser, tmp_path):
    port = free_port()
    write_secrets(tmp_path, login_secrets(provider, port, "https"))
    with (
        running_app(tmp_path / "app.log") as upstream,
        https_proxy(tmp_path, port, upstream) as address,
        patient_context(browser, ignore_https_errors=True) as context,
    ):
        stay_on_loopback(context)
        tab = opened(context, f"{address}/review?run={run.id}&example=0", "Log in")
        log_in(tab, "member")
        press(tab, "Right words")
        tab.get_by_text("secret").wait_for()
        expect(tab).to_have_url(re.compile(f"^{re.escape(address)}/review"))
        assert Verdicts(workspace).of(run)["verdict"].tolist() == ["right"]

        tab.goto(f"{address}/results?run={run.id}&view=One+run")
        press(tab, "Hand it on")
        with tab.expect_download() as download:
            press(tab, "Export")
        press(tab, "Close")
        tab.get_by_role("tab", name="Import").click()
        download.value.save_as(tmp_path / "run.zip")
        tab.locator("input[type=file]").set_input_files(tmp_path / "run.zip")
        tab.get_by_text("This is the archive of a run").wait_for()

        press(tab, "Log out")
        tab.wait_for_url(lambda url: "/results" not in url)
        opened(context, address, "Log in to go on")


@pytest.mark.slow
def test_a_personal_server_answers_only_under_its_own_names(tmp_path):
    with running_app(tmp_path / "app.log") as address:
        port = int(address.rpartition(":")[2])

        def open_session(name):
            link = socket.create_connection(("127.0.0.1", port))
            with connect(f"ws://{name}:{port}/_stcore/stream", sock=link, origin=f"http://{name}:{port}") as session:
                return session.response.status_code

        assert open_session("localhost") == open_session("127.0.0.1") == 101
        with pytest.raises(InvalidStatus, match="403"):
            open_session("rebound.example")
