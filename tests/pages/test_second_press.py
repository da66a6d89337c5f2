"""A second press, an old tab and a reload, in Chromium."""

import json
import re
import zipfile
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from pyhighlights_core import Verdicts, delete_run
from tests.app_server import running_app
from tests.browsing import Line, at_rest, until
from tests.helpers import corpus_of, stored_run

PATIENCE = {"timeout": 60_000}
ROWS = [(f"{word} film number {n}", word) for n in range(30) for word in ("good", "dull")]


def twice(button):
    """As from a keyboard or a slow finger, which no browser counts as a double click: only the server can tell."""
    button.evaluate("async button => { button.click(); await new Promise(go => setTimeout(go, 60)); button.click() }")


@pytest.fixture
def address(workspace, tmp_path):
    workspace.store(corpus_of(train=ROWS[:40], val=ROWS[40:50], test=ROWS[50:]))
    with running_app(tmp_path / "app.log") as address:
        yield address


def button(page, name):
    found = page.get_by_role("button", name=re.compile(name)).first
    found.wait_for()
    return found


def confirmed(line, text, late=False):
    """With `late`, also after presses that a slow browser sends from the old page, under either URL."""
    page = line.page
    expect(page.get_by_text(text)).to_have_count(1, **PATIENCE)
    if late:
        # A timer's drawing would be taken for the answer.
        expect(page.get_by_role("progressbar")).to_have_count(0)
        at_rest(page)
        press = [one for one in line.requests if any(w.trigger_value for w in one.rerun_script.widget_states.widgets)][
            -1
        ]
        for query in press.rerun_script.query_string, urlsplit(page.url).query:
            press.rerun_script.query_string = query
            line.send_late(press)
            expect(page.get_by_text(text)).to_have_count(1)
    at_rest(page)
    expect(page.get_by_test_id("stException")).to_have_count(0)
    expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)


def upload(page, name, text):
    page.locator(":is([class*=st-key-loading-files], [class*=st-key-results-file]) input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    )


def test_each_action_happens_once_and_opens_what_it_made(address, workspace, page):
    line = Line(page)
    page.goto(address)
    button(page, "Load another corpus").click()
    upload(
        page,
        "notes.csv",
        "text,label\n" + "".join(f"{text} {'x ' * n},{label}\n" for n, (text, label) in enumerate(ROWS)),
    )
    page.get_by_text("Ready to load").wait_for()
    twice(page.locator(".st-key-loading-load button"))
    confirmed(line, "Stored and opened: notes · original")
    expect(page).to_have_url(re.compile(f"corpus={workspace.fingerprints()[0]}"))

    page.get_by_role("tab", name="Prepare").click()
    button(page, "Remove long texts").click()
    twice(button(page, "Save as a new corpus"))
    confirmed(line, "Stored and opened: notes · long texts left out", late=True)
    assert len(workspace.fingerprints()) == 3
    expect(page).to_have_url(re.compile(f"corpus={workspace.fingerprints()[0]}"))
    expect(page.get_by_role("combobox").first).to_have_value(re.compile("notes · long texts left out"))
    page.go_back()
    expect(page.get_by_role("combobox").first).to_have_value(re.compile("notes · original"))

    stored_run(workspace, workspace.corpus(workspace.fingerprints()[-1]))
    page.goto(f"{address}/results?view=Import")
    upload(page, "other.csv", "text,label,predicted,selected\nA dull film,dull,dull,dull\nGood fun,good,good,Good\n")
    page.get_by_text("Ready to import").wait_for()
    twice(button(page, "Import$"))
    confirmed(line, "Imported other", late=True)
    expect(page.get_by_role("tab", name="One run")).to_have_attribute("aria-selected", "true")
    assert len(workspace.runs()) == 2

    page.goto(f"{address}/train")
    twice(button(page, "Start"))
    confirmed(line, "Started ")
    # The run's timer next asks after the second press has been sent.
    asked = len(line.requests)
    until(page, lambda: len(line.requests) > asked)
    at_rest(page)
    assert len(workspace.runs()) == 3
    workspace.runs()[0].cancel()


def test_a_button_that_is_pushed_away_while_it_is_held_down_gets_its_click(address, page):
    page.goto(address)
    button(page, "Train on this corpus")
    held = button(page, "Load another corpus")
    held.hover()
    page.mouse.down()
    held.evaluate("button => button.style.transform = 'translateY(200px)'")
    page.mouse.up()
    button(page, "Back to the audit")


def test_steps_that_are_not_saved_outlast_a_reload(address, page):
    page.goto(f"{address}/?tab=Prepare")
    button(page, "Remove long texts").click()
    page.get_by_label("Most words in a text").fill("77")
    button(page, "Remove copies").click()
    page.get_by_text("2. Remove copies").wait_for()
    page.reload()
    expect(page.get_by_label("Most words in a text")).to_have_value("77", **PATIENCE)
    expect(page.get_by_text("2. Remove copies")).to_be_visible()


def test_an_old_tab_is_told_that_its_run_was_deleted_and_acts_on_no_other(address, workspace, page):
    corpus = workspace.corpus(workspace.fingerprints()[0])
    kept, run = stored_run(workspace, corpus, name="kept"), stored_run(workspace, corpus, name="gone")
    naming, deleting = page, page.context.new_page()
    for tab in naming, deleting:
        tab.goto(f"{address}/results?run={run.id}&view=One+run")
        button(tab, "Delete")
    button(naming, "Name and note").click()
    naming.get_by_label("Name", exact=True).fill("renamed")
    delete_run(run)

    for tab, name in (naming, "Save"), (deleting, "Delete"):
        button(tab, name).click()
        expect(tab.get_by_text("This run was deleted.")).to_be_visible(**PATIENCE)
        expect(tab.get_by_role("dialog")).to_have_count(0)
    assert [(one.id, one.title) for one in workspace.runs()] == [(kept.id, kept.title)]


@pytest.mark.parametrize("is_held", [False, True], ids=["quick", "held until the button is replaced"])
def test_a_double_click_judges_one_text_and_a_download_follows_the_field_before_it(address, workspace, page, is_held):
    run = stored_run(workspace, workspace.corpus(workspace.fingerprints()[0]))
    page.context.add_cookies([{"name": "highlights-reviewer", "value": "first", "url": address}])
    page.goto(f"{address}/review?example=0")
    button(page, "Right words").click()
    page.get_by_text("Saved for test text 0").wait_for()
    # The second click of a double click, with the next text's button under it.
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    button(page, "Show all texts").click()
    button(page, "Judge them one by one")
    assert Verdicts(workspace).of(run)["sample_id"].tolist() == [0]

    button(page, "Send to Label Studio").click()
    page.get_by_role("tab", name="Download files").click()
    page.get_by_label("Only the first").press_sequentially("3")
    with page.expect_download() as download:
        button(page, "Download 10 test texts").hover()
        page.mouse.down()
        if is_held:
            button(page, "Download 3 test texts")
        page.mouse.up()
    with zipfile.ZipFile(download.value.path()) as files:
        (tasks,) = (name for name in files.namelist() if name.endswith(".json"))
        assert len(json.loads(files.read(tasks))) == 3
