"""A real Label Studio for tests, and what an annotator sees in it.

To share one between test runs, keep
`python scripts/label_studio.py --data FOLDER --port PORT` running and set HIGHLIGHTS_TEST_LABEL_STUDIO=FOLDER.
"""

import os
import re
import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import TimeoutError as WaitedTooLong
from playwright.sync_api import expect

from scripts.label_studio import Server, blank_data, running

TEXT = ".lsf-htx-richtext"
MARKS = f"{TEXT} .htx-highlight"
_BOX_OF_WORD = """(element, word) => {
    const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
    while (nodes.nextNode() && !nodes.currentNode.data.includes(word));
    range.setStart(nodes.currentNode, nodes.currentNode.data.indexOf(word));
    range.setEnd(nodes.currentNode, range.startOffset + word.length);
    return range.getBoundingClientRect().toJSON();
}"""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `--dist loadgroup`, one worker then runs every test that needs the server, and starts just one."""
    for item in items:
        if "label_studio" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("label-studio"))


@pytest.fixture(scope="session")
def label_studio(tmp_path_factory):
    """`url`, `key`, `login` and `password`. Tests share it, so each needs a project title of its own."""
    if data := os.environ.get("HIGHLIGHTS_TEST_LABEL_STUDIO"):
        yield Server.of(Path(data))
    else:
        data = shutil.copytree(blank_data(), tmp_path_factory.mktemp("label-studio"), dirs_exist_ok=True)
        with running(data) as (server, _):
            yield server


def _stay_on_this_computer(page):
    """Label Studio's pages fetch tips and scripts from outside."""
    page.context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda route: route.abort())
    # A service worker's requests would pass that route by.
    page.context.add_init_script("if (navigator.serviceWorker) navigator.serviceWorker.register = async () => ({})")


def log_in(page, server):
    _stay_on_this_computer(page)
    page.goto(f"{server.url}/user/login/")
    page.fill("#email", server.login)
    page.fill("#password", server.password)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(lambda url: "/user/login" not in url, wait_until="commit")


def sign_up(page, server):
    """Logs `page` in to a new account, made through the invitation link, and gives its address."""
    _stay_on_this_computer(page)
    email, headers = f"colleague-{uuid.uuid4().hex[:8]}@example.com", {"Authorization": f"Token {server.key}"}
    token = httpx.get(f"{server.url}/api/invite", headers=headers, trust_env=False, timeout=60).json()["token"]
    page.goto(f"{server.url}/user/signup/?token={token}")
    page.fill("#email", email)
    page.fill("#password", uuid.uuid4().hex)
    page.locator("#signup-form").evaluate("form => form.submit()")
    page.wait_for_url(lambda url: "/user/signup" not in url, wait_until="commit")
    return email


def open_task(page, server, project, task):
    """Given a direct link, Label Studio loads the task twice at once, and now and then draws no marks: load again."""
    for _ in range(3):
        page.goto(f"{server.url}/projects/{project}/data?task={task}")
        page.locator(TEXT).wait_for()
        with suppress(WaitedTooLong):
            page.locator(MARKS).first.wait_for(timeout=10_000)
            return


def open_queue(page, server, project):
    page.goto(f"{server.url}/projects/{project}/data")
    page.get_by_role("button", name="Label All Tasks").click()


def marked_words(page):
    """The marked words of the open task, in reading order. Waits for the first."""
    marks = page.locator(MARKS)
    marks.first.wait_for()
    return marks.all_text_contents()


def ticked_classes(page):
    """The ticked classes of the open task, as they are displayed, less their [hotkeys]."""
    ticked = page.locator(".lsf-choices label:has(input:checked)").all_inner_texts()
    return [re.sub(r"\[\w]$", "", text) for text in ticked]


def tick(page, name):
    page.locator(".lsf-choices label", has_text=name).click()


def submit(page):
    with page.expect_response(lambda reply: reply.request.method == "POST" and "/annotations" in reply.url):
        page.get_by_test_id("bottombar-submit-button").click()


def unmark_first(page):
    marks = page.locator(MARKS)
    before = marks.count()
    marks.first.click()
    page.keyboard.press("Backspace")
    expect(marks).to_have_count(before - 1)


def mark_words(page, first, last=None):
    """Drag the mouse from the start of one unmarked word to the end of another."""
    before = page.locator(MARKS).count()
    page.locator(".lsf-label", has_text="highlight").click()
    start, end = (page.locator(TEXT).evaluate(_BOX_OF_WORD, word) for word in (first, last or first))
    page.mouse.move(start["left"] + 1, start["top"] + start["height"] / 2)
    page.mouse.down()
    page.mouse.move(end["right"] - 1, end["top"] + end["height"] / 2, steps=5)
    page.mouse.up()
    expect(page.locator(MARKS)).to_have_count(before + 1)
