"""The whole loop in a real browser, against a real Label Studio."""

import random
import re

from playwright.sync_api import expect

from pyhighlights_core.corpus.corpus import SUGGESTED
from tests.app_server import running_app
from tests.handoff.annotations import highlighted_words
from tests.helpers import corpus_of, stored_run, wait_until
from tests.label_studio_server import TEXT, log_in, mark_words, marked_words, open_queue, unmark_first

AWKWARD = "👩\u200d🔬 says\r\n\r\nthe  <b>shop</b>  refund  denied"
FILLER = "the shop says my order came on a monday with one box and two bags for our small office near town".split()  # noqa: SIM905


def complaints():
    """Generated: two words decide the class."""
    generator, rows = random.Random(0), [(AWKWARD, "complaint")]
    for number in range(59):
        label, cue = [("complaint", "refund denied"), ("praise", "really lovely")][number % 2]
        rows.append((" ".join([*generator.sample(FILLER, 6), cue]), label))
    return corpus_of(train=rows[:40], val=rows[40:50], test=rows[50:])


def press(page, name):
    page.get_by_role("button", name=re.compile(rf"(^| ){re.escape(name)}$")).click()


def test_push_correct_pull_and_retrain_with_supervision(page, workspace, label_studio, title, tmp_path):
    original = complaints()
    first = stored_run(workspace, original, lambda tokens, seed: [1, 2])
    owner = {"LABEL_STUDIO_URL": label_studio.url, "LABEL_STUDIO_API_KEY": label_studio.key}
    with running_app(tmp_path / "app.log", environment=owner) as url:
        page.goto(f"{url}/review?run={first.id}&split=train")
        press(page, "Send to Label Studio")
        page.get_by_label("Project title", exact=True).fill(title)
        press(page, "Send 40 training texts")
        link = page.get_by_role("link", name="Open the project in Label Studio").get_attribute("href")
        assert label_studio.key not in page.content()

        editor = page.context.new_page()
        log_in(editor, label_studio)
        open_queue(editor, label_studio, int(re.search(r"/projects/(\d+)", link)[1]))
        editor.locator(TEXT, has_text="<b>shop</b>").wait_for()
        for _ in marked_words(editor):
            unmark_first(editor)
        mark_words(editor, "says")
        mark_words(editor, "refund", "denied")
        with editor.expect_response(lambda reply: reply.request.method == "POST" and "/annotations" in reply.url):
            editor.get_by_test_id("bottombar-submit-button").click()
        editor.close()

        page.keyboard.press("Escape")
        press(page, "Bring corrections back")
        page.get_by_placeholder("Every project that this run was sent to").fill(title)
        press(page, "Read the annotations")
        expect(page.get_by_text("1 of 40 texts")).to_be_visible()
        press(page, "Store as a new corpus")
        press(page, "Train on the corrections")
        press(page, "Start")
        wait_until(lambda: len(workspace.runs()) == 2)
        second = workspace.runs()[0].wait()

    corpus = second.corpus()
    assert second.manifest.settings["supervised"] is True
    assert highlighted_words(corpus, "train") == [["says", "refund", "denied"]] + [None] * 39
    assert corpus.splits["train"][SUGGESTED].tolist() == ["yes"] + [""] * 39
    assert all(corpus.splits[name]["text"].equals(frame["text"]) for name, frame in original.splits.items())
    assert [(step.step, step.parent) for step in corpus.receipt.steps] == [("Corrections", original.fingerprint)]
    files = [path for path in (*workspace.root.rglob("*"), tmp_path / "app.log") if path.is_file()]
    assert not any(label_studio.key.encode() in path.read_bytes() for path in files)
