"""A reviewer's work by keyboard and mouse, on a model that the first release trained."""

import re
import shutil
from pathlib import Path

from playwright.sync_api import expect

from pyhighlights_core.results.predictions import read_predictions
from pyhighlights_core.review.verdicts import Verdicts
from pyhighlights_core.runs.deletion import delete_run
from tests.app_server import running_app
from tests.helpers import stored_run, wait_until
from tests.results.runs import reviews

expect.set_options(timeout=120_000)


def test_judge_ask_the_predictor_correct_and_edit(page, workspace, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "release-1", workspace.root, dirs_exist_ok=True)
    (run,), store = workspace.runs(), Verdicts(workspace)
    row = read_predictions(run, seeds=[0]).iloc[1]
    on, off = row["selected"][0], next(at for at in range(len(row["tokens"])) if at not in row["selected"])
    corrected = sorted({*row["selected"]} ^ {on, off})
    words, press = page.locator(".editable .word"), page.keyboard.press

    with running_app(tmp_path / "app.log") as url:
        page.goto(f"{url}/review?run={run.id}&example=0")
        expect(words).not_to_have_count(0)
        page.get_by_label("Type your name").fill("first; ü")
        press("Enter")
        expect(page.get_by_role("button", name="Right words").filter(has_not_text="Save")).to_be_enabled()
        expect(page.get_by_label("Your name")).not_to_be_focused()
        press("2")
        expect(page.get_by_text("Saved for test text 0: partly.")).to_be_visible()
        expect(words).to_have_text(row["tokens"])

        words.nth(on).click()
        page.get_by_role("button", name="Undo my clicks").click()
        expect(words.nth(on)).to_have_class(re.compile("marked"))
        words.nth(on).click()
        press("w")
        for _ in range(abs(off - on)):
            press("ArrowRight" if off > on else "ArrowLeft")
        press("Space")
        press("Escape")
        expect(page.get_by_text(re.compile(rf"From your {len(corrected)} words?, the predictor"))).to_be_visible()
        press("s")
        expect(page.get_by_role("button", name="Remove my correction")).to_be_visible()
        press("n")
        page.keyboard.type("see 3 and 4")
        press("Enter")
        expect(page.get_by_label("Note (N)")).not_to_be_focused()
        press("4")
        expect(page.get_by_text("Which label is right?")).to_be_visible()
        press("l")
        page.keyboard.type(run.classes[1 - row["label"]])
        press("Enter")
        wait_until(lambda: store.corrections(run)["label"].notna().any(), 60)
        expect(page).to_have_url(re.compile("example=2"))

        # A verdict does not leave clicked words behind.
        expect(words).to_have_text(read_predictions(run, seeds=[0])["tokens"][2])
        words.first.click()
        expect(page.get_by_text("Not saved yet")).to_be_visible()
        press("3")
        expect(page.get_by_text("To go on, save the words that you clicked")).to_be_visible()
        press("ArrowRight")
        page.get_by_role("button", name="Go to it").click()
        expect(page).to_have_url(re.compile("example=2"))
        page.get_by_role("button", name="Undo my clicks").click()
        expect(page).to_have_url(re.compile("example=3"))
        expect(page.get_by_role("button", name="Go to it")).to_have_count(0)

        # A new tab knows the reviewer, and so shows their words.
        tab = page.context.new_page()
        tab.goto(f"{url}/review?run={run.id}&example=1")
        expect(tab.locator(".editable .marked")).to_have_text([row["tokens"][at] for at in corrected])
        tab.get_by_text("Edit this text").click()
        tab.get_by_label("Change the text").fill("<b>quite</b> new words")
        tab.get_by_role("button", name="See what is selected").click()
        edited = tab.locator(".hw-card", has_text="<b>quite</b> new words")
        expect(edited.locator("mark")).not_to_have_count(0)

    assert store.of(run)[["sample_id", "reviewer", "verdict", "note"]].to_numpy().tolist() == [
        [0, "first; ü", "partly", ""],
        [1, "first; ü", "wrong label", "see 3 and 4"],
        [2, "first; ü", "wrong", ""],
    ]
    assert store.corrections(run)[["selected", "label"]].to_numpy().tolist() == [[corrected, 1 - row["label"]]]


def test_keys_and_clicks_stay_with_their_text_until_the_run_is_deleted(page, workspace, tmp_path):
    run, store = stored_run(workspace, reviews()), Verdicts(workspace)
    words, marked, press = page.locator(".editable .word"), page.locator(".editable .marked"), page.keyboard.press
    note = "see 2 words, less so"

    def on_text(number):
        expect(words.nth(1)).to_have_text(str(number))
        page.locator("[data-test-script-state=notRunning]").wait_for()

    with running_app(tmp_path / "app.log") as url:
        page.context.add_cookies([{"name": "highlights-reviewer", "value": "first", "url": url}])
        page.goto(f"{url}/review?run={run.id}&example=0")
        on_text(0)
        page.keyboard.type(f"1n{note}", delay=70)
        on_text(1)
        expect(page.get_by_label("Note on test text 0")).to_have_value(note)
        press("Enter")
        wait_until(lambda: store.of(run)["note"].tolist() == [note], 60)
        # The label's field goes with its text too, and what is typed after that is no shortcut.
        page.keyboard.type("2lthis has 3 s", delay=70)
        expect(page.get_by_text("Not saved: the next text had opened")).to_be_visible()
        press("Escape")
        on_text(2)

        words.nth(2).click()
        expect(page.get_by_text("Not saved yet")).to_be_visible()
        page.reload()
        expect(marked).to_have_text(["room", "lovely"])
        page.goto(f"{url}/review?run={run.id}&example=5")
        page.get_by_role("button", name="Go to it").click()
        on_text(2)
        expect(marked).to_have_text(["room", "lovely"])
        assert store.of(run)[["verdict", "note"]].to_numpy().tolist() == [["right", note], ["partly", ""]]
        assert store.corrections(run).empty

        delete_run(run)
        page.get_by_role("button", name="Wrong words").click()
        expect(page.get_by_text("This run was deleted")).to_be_visible()
    assert store.of(run).empty and not workspace.runs()
