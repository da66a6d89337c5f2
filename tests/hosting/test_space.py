"""The Space's folder, and its Dockerfile's own steps, run with no container engine."""

import http.server
import json
import os
import re
import shlex
import shutil
import threading
from contextlib import contextmanager
from string import Template

import pytest
from playwright.sync_api import expect

from pyhighlights_core.runs.store import Workspace
from tests.app_server import running_app
from tests.browsing import patient_context
from tests.evaluators.helpers import error_code
from tests.hosting.installing import FULL, lend_dependencies, stranger

PATIENCE = {"timeout": 120_000}
QUICK_TRAINING = "epochs=1 baselines=false hidden_size=8 embedding_size=8"


def test_the_folder_holds_a_card_and_no_secrets(highlights, tmp_path):
    out = tmp_path / "space"
    for _ in range(2):
        assert highlights("space", "--out", out).exit_code == 0
    card = dict(re.findall(r"^(\w+): (.*)$", (out / "README.md").read_text("utf-8").split("---")[1], re.MULTILINE))
    assert card["sdk"] == "docker"
    assert len(card["short_description"]) <= 60
    assert f"--server.port={card['app_port']}" in (out / "Dockerfile").read_text()
    assert [path.name for path in (out / ".streamlit").iterdir()] == ["config.toml"]
    assert "Apache License" in (out / "LICENSE").read_text()
    assert "pytest" not in (out / "requirements.txt").read_text()


def test_a_folder_with_other_files_is_left_alone(highlights, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    result = highlights("space", "--out", tmp_path)
    assert (result.exit_code, [path.read_text() for path in tmp_path.iterdir()]) == (2, ["mine"])
    assert error_code(result) == "would-overwrite"


def build(context, user):
    """Follow the Dockerfile with the user's home for /home/user. Returns its command and working folder."""
    text = (context / "Dockerfile").read_text().replace("\\\n", "").replace("/home/user", str(user.home))
    # What the base image brings: a `python`.
    (base := user.home / "base").mkdir()
    (base / "python").symlink_to(user.python)
    user.environment["PATH"] = f"{base}:{os.defpath}"
    folder, as_root = user.home, True
    for instruction, rest in re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE):
        match instruction:
            case "RUN" if as_root:
                assert re.fullmatch(r"useradd .*--uid 1000 user", rest), "only the user is made as root"
            case "RUN":
                user.run("sh", "-c", rest, cwd=folder)
                lend_dependencies(user.home / "venv")
            case "USER":
                as_root = rest != "user"
            case "ENV" | "ARG":
                pairs = shlex.split(Template(rest).substitute(user.environment))
                user.environment |= dict(pair.split("=", 1) for pair in pairs)
                user.environment["SETTINGS"] = "" if FULL else QUICK_TRAINING
            case "WORKDIR":
                folder = user.home / rest
            case "COPY":
                source = context / rest.split()[1]
                shutil.copytree(source, folder, dirs_exist_ok=True) if source.is_dir() else shutil.copy(source, folder)
                user.own(folder)
            case "CMD":
                assert not as_root
                return json.loads(rest), folder
            case _:
                assert instruction in ("FROM", "EXPOSE")
    raise AssertionError("the Dockerfile has no CMD")


@contextmanager
def page_that_frames(address):
    """On localhost, which to a browser is another site than 127.0.0.1."""

    class Framing(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{address}" width="1300" height="950"></iframe>'.encode())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Framing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://localhost:{server.server_port}"
        server.shutdown()


@pytest.mark.skipif(os.name != "posix", reason="the Dockerfile's steps need a POSIX shell")
def test_the_built_space_opens_on_finished_work_and_takes_uploads_in_a_frame(highlights, page, browser, tmp_path):
    highlights("space", "--out", tmp_path / "space")
    with stranger() as user:
        command, folder = build(tmp_path / "space", user)
        assert "+cpu" in user.run("python", "-m", "pip", "show", "torch")
        runs = Workspace(user.home / "workspace" / "showcase").runs()
        assert [(run.state, run.model_path(0).exists()) for run in runs] == [("finished", True)] * 2

        on_loopback = [*command[:-2], "--server.address=127.0.0.1", "--server.port"]
        options = user.options | {"cwd": folder}
        with running_app(tmp_path / "app.log", on_loopback, **options) as address, page_that_frames(address) as outer:
            page.goto(outer)
            frame = page.frame_locator("iframe")
            expect(frame.get_by_role("heading", name="Not as it is")).to_be_visible(**PATIENCE)
            frame.get_by_role("button", name="Read a model's highlights").click()
            expect(frame.locator("mark").first).to_be_visible(**PATIENCE)

            frame.get_by_role("link", name="Audit").click()
            frame.get_by_role("button", name="Load another corpus").click()
            expect(frame.get_by_text("10MB per file").first).to_be_visible(**PATIENCE)
            file = {"name": "private.csv", "mimeType": "text/csv", "buffer": b"text,label\ngood film,a\ndull film,b\n"}
            frame.locator("[class*=st-key-loading-files] input").set_input_files(file)
            frame.get_by_role("button", name=re.compile(r"(^| )Load$")).click()
            frame.get_by_role("button", name="Train on this corpus").wait_for()
            page.reload()
            expect(frame.get_by_role("combobox").first).to_have_value(re.compile("private"), **PATIENCE)

            with patient_context(browser) as context:
                other = context.new_page()
                other.goto(address)
                expect(other.get_by_role("combobox").first).to_have_value(re.compile("demo"), **PATIENCE)
