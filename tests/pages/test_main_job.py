"""The whole job in a real browser, against a real Label Studio."""

import csv
import random
import re

from playwright.sync_api import expect

from pyhighlights_core.handoff.client import Server, connect
from pyhighlights_core.results.predictions import read_predictions
from pyhighlights_core.runs.progress import curves
from tests.app_server import running_app
from tests.helpers import corpus_of, stored_run, wait_until
from tests.label_studio_server import log_in, marked_words, open_task, ticked_classes

AWKWARD = "👩\u200d🔬 says\r\n\r\nthe  <b>shop</b>  refund  denied"
FILLER = "the shop says my order came on a monday with one box and two bags for our small office near town".split()  # noqa: SIM905


def write_complaints(path):
    """Generated: two words decide the class. Three test texts are copies of training texts."""
    generator = random.Random(0)
    rows = []
    for number in range(400):
        label, cue = [("complaint", "refund denied"), ("praise", "really lovely")][number % 2]
        words = generator.sample(FILLER, 5)
        words.insert(generator.randint(0, 5), cue)
        rows.append((" ".join(words), label, "train" if number < 380 else "test"))
    rows += [(text.upper(), label, "test") for text, label, _ in rows[:3]] + [(AWKWARD, "complaint", "test")]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("Message", "Label", "Split"), *rows])


def button(page, name):
    return page.get_by_role("button", name=re.compile(rf"(^| ){re.escape(name)}$"))


def test_upload_audit_repair_train_review_and_push(page, workspace, label_studio, tmp_path):
    write_complaints(tmp_path / "complaints.csv")
    with running_app(tmp_path / "app.log") as url:
        page.goto(url)
        page.locator("[class*=st-key-loading-files] input").set_input_files(tmp_path / "complaints.csv")
        button(page, "Load").click()
        expect(page.get_by_text("3 of 24 test texts are also in training.")).to_be_visible()

        button(page, "Train on this corpus").click()
        button(page, "Fix it first").click()
        page.get_by_role("button", name=re.compile(r"Apply to \d+ rows")).click()
        button(page, "Audit again").click()
        expect(page.get_by_text("Stored and opened")).to_be_visible()
        expect(page.get_by_text("3 of 24 test texts are also in training.")).to_have_count(0)
        assert [len(record.steps) for record in workspace.corpora()] == [1, 0]

        button(page, "Train on this corpus").click()
        expect(page.get_by_text(re.compile(r"Cut \d+ validation rows from training"))).to_be_visible()
        button(page, "Start").click()
        button(page, "Read its predictions").click(timeout=300_000)

        (run,) = workspace.runs()
        row = read_predictions(run).set_index("text").loc[AWKWARD]
        chosen = [row.tokens[position] for position in row.selected]
        assert {"refund", "denied"} & set(chosen)
        page.get_by_label("Search").fill("<b>shop")
        page.keyboard.press("Enter")
        expect(page.locator(".hw-card")).to_have_count(1)
        assert page.locator(".hw-card mark").all_text_contents() == chosen
        assert page.locator(".hw-card .hw-text").text_content() == AWKWARD.replace("\r\n", "\n")

        page.get_by_label("Search").fill("")
        page.keyboard.press("Enter")
        expect(page.locator(".hw-card")).to_have_count(10)
        button(page, "Send to Label Studio").click()
        page.get_by_label("Label Studio address", exact=True).fill(label_studio.url)
        page.get_by_label("Key", exact=True).fill(label_studio.key)
        button(page, "Send 24 test texts").click()
        link = page.get_by_role("link", name="Open the project in Label Studio").get_attribute("href")

    project = int(re.search(r"/projects/(\d+)", link)[1])
    with connect(Server.at(label_studio.url, label_studio.key)) as client:
        tasks = list(client.tasks.list(project=project))
    assert len(tasks) == 24
    log_in(page, label_studio)
    open_task(page, label_studio, project, next(task.id for task in tasks if task.data["text"] == AWKWARD))
    assert marked_words(page) == chosen
    assert ticked_classes(page) == ["complaint"]
    files = [path for path in (*workspace.root.rglob("*"), tmp_path / "app.log") if path.is_file()]
    assert not any(label_studio.key.encode() in path.read_bytes() for path in files)


def test_a_run_outlives_a_click_a_closed_tab_and_a_restart(page, workspace, tmp_path):
    with running_app(tmp_path / "app.log") as url:
        tab = page.context.new_page()
        tab.goto(url)
        button(tab, "Open the toy corpus").click()
        button(tab, "Train on this corpus").click()
        button(tab, "Start").click()
        expect(button(tab, "Cancel")).to_be_visible()
        tab.get_by_text("New run").click()
        tab.get_by_test_id("stNumberInputStepUp").first.click()
        tab.close()
    (run,) = workspace.runs()
    assert run.is_active

    with running_app(tmp_path / "app.log") as url:
        page.goto(f"{url}/train")
        wait_until(lambda: len(curves(run)))
        expect(page.get_by_text("F1 on validation", exact=True)).to_be_visible()
        expect(page.get_by_text("Finished", exact=True)).to_be_visible(timeout=300_000)
    assert [(run.state, run.seeds) for run in workspace.runs()] == [("finished", (0,))]


def test_markup_in_texts_classes_and_names_is_shown_as_typed(page, workspace, tmp_path):
    text = "<img src=x onerror=alert(1)> **bold** :red[x] $a^2$ &amp;\n\n    # title\n  www.example.org :smile:"
    label, name = "<i>**R&D**</i> US$5", "*my* :blue[run] www.example.org https://example.org/a_b a--b -> :smile:"
    corpus = corpus_of(train=[("a", label), ("b", "other")], test=[(text, label, {"highlights": [1] + [0] * 10})])
    run = stored_run(workspace, corpus, selected=lambda tokens, seed: [0, 3][: len(tokens)], name=name)
    with running_app(tmp_path / "app.log") as url:
        page.goto(f"{url}/review?run={run.id}&example=0")
        card = page.locator(".hw-card")
        assert card.locator(".hw-text").text_content() == text
        assert page.get_by_role("dialog").count() == 0, "the first link after a start must not be 'not found'"
        assert card.locator("mark").all_text_contents() == ["<img", "**bold**"]
        assert card.locator(".gold").all_text_contents() == ["<img"]
        assert card.locator("bdi").all_text_contents() == [label, label, "90%"]
        assert "0.75" in card.locator("mark").first.get_attribute("title")

        page.goto(f"{url}/train")
        heading = page.locator("strong", has_text="my")
        assert heading.text_content().replace("\u2060", "").startswith(name)
        assert heading.locator("a, em").count() == 0


def test_review_pages_through_and_back_returns_to_the_same_place(page, workspace, tmp_path):
    test = [(f"{'odd' if number % 2 else 'even'} {number}", "ab"[number % 2]) for number in range(45)]
    stored_run(workspace, corpus_of(train=[("x", "a"), ("y", "b")], test=test))
    with running_app(tmp_path / "app.log") as url:
        first = page.locator(".hw-card .hw-text").first
        page.goto(f"{url}/review")
        page.get_by_role("button", name="Page 5").click()
        expect(first).to_have_text("even 40")
        page.get_by_label("Search").fill("odd")
        page.keyboard.press("Enter")
        expect(first).to_have_text("odd 1")
        page.get_by_role("button", name="Page 2").click()
        page.get_by_role("link", name="Text 23").click()
        expect(page.locator(".hw-card")).to_have_count(1)
        page.go_back()
        expect(first).to_have_text("odd 21")


def test_a_step_keeps_its_setting_across_a_look_at_another_tab(page, workspace, tmp_path):
    workspace.store(corpus_of(train=[("word " * length, "ab"[length % 2]) for length in range(1, 21)]))
    with running_app(tmp_path / "app.log") as url:
        page.goto(f"{url}/?tab=Prepare")
        button(page, "Train on this corpus").wait_for()
        button(page, "Remove long texts").click()
        page.get_by_label("Most words in a text").fill("7")
        page.keyboard.press("Enter")
        expect(page.get_by_text("7 training rows.")).to_be_visible()
        page.get_by_role("tab", name="Download").click()
        button(page, "Download the receipt").wait_for()
        page.get_by_role("tab", name="Prepare").click()
        button(page, "Save as a new corpus").click()
        wait_until(lambda: len(workspace.corpora()) == 2)
    assert workspace.corpora()[0].rows == {"train": 7}
