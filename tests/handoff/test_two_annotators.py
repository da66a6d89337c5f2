"""Two accounts annotate one task in a real Label Studio, and the lead settles it in the app."""

import re

from playwright.sync_api import expect

from pyhighlights_core.handoff.client import Server
from pyhighlights_core.handoff.pull import pull
from pyhighlights_core.handoff.push import push
from pyhighlights_core.handoff.tasks import RowSelection
from tests.app_server import running_app
from tests.browsing import at_rest, patient_context
from tests.handoff.annotations import highlighted_words, result
from tests.helpers import corpus_of, stored_run
from tests.label_studio_server import (
    log_in,
    mark_words,
    open_queue,
    sign_up,
    submit,
    tick,
    ticked_classes,
    unmark_first,
)

CORPUS = corpus_of(train=[("a very dull plot", "neg"), ("a good film", "pos")], test=[("a slow tale", "neg")])


def annotate(page, words, came_ticked, *clicks):
    page.locator(".htx-highlight").first.wait_for()
    assert ticked_classes(page) == [came_ticked]
    unmark_first(page)
    mark_words(page, *words)
    for name in clicks:
        tick(page, name)
    submit(page)


def test_two_accounts_disagree_and_the_lead_settles_it(page, browser, label_studio, sdk, title, workspace, tmp_path):
    run = stored_run(workspace, CORPUS, predicted=lambda row, seed: 1)
    owner = {"LABEL_STUDIO_URL": label_studio.url, "LABEL_STUDIO_API_KEY": label_studio.key}
    with running_app(tmp_path / "app.log", environment=owner) as url, patient_context(browser) as other:
        page.goto(f"{url}/review?run={run.id}&split=train&search=dull")
        page.get_by_role("button", name="Send to Label Studio").click()
        page.get_by_label("Project title", exact=True).fill(title)
        page.get_by_role("button", name="Send 1 training text").dblclick(delay=60)
        expect(page.get_by_text("Added 1 text and 1 prediction")).to_be_visible(timeout=60_000)
        (project,) = sdk.projects.list(title=title)
        sdk.projects.update(id=project.id, maximum_annotations=2)

        first, second = page.context.new_page(), other.new_page()
        log_in(first, label_studio)
        open_queue(first, label_studio, project.id)
        annotate(first, ("very", "dull"), "neg")
        first.close()
        alone = pull(run, Server.at(), title)
        assert (highlighted_words(alone.corpus, "train")[0], alone.label_changes) == (["very", "dull"], [])
        colleague = sign_up(second, label_studio)
        open_queue(second, label_studio, project.id)
        annotate(second, ("dull", "plot"), "neg", "pos")
        second.close()

        dialog = page.get_by_role("dialog")
        expect(dialog.get_by_test_id("stAlert")).to_have_text([re.compile("Added 1 text")])
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Send to Label Studio").click()
        expect(dialog.get_by_text("Sending again adds only")).to_be_visible(timeout=60_000)
        expect(dialog.get_by_test_id("stAlert")).to_have_count(0)

        def read():
            page.reload()
            page.get_by_role("button", name="Bring corrections back").click()
            page.get_by_placeholder("Every project that this run was sent to").fill(title)
            page.get_by_role("button", name="Read the annotations").click()

        read()
        dialog.get_by_text('(left as ticked): "neg"').wait_for()
        dialog.get_by_text('example.com: "pos"').click()
        dialog.get_by_text('Settled: "pos"').wait_for()
        dialog.get_by_text("1 label changes").wait_for()
        expect(dialog.get_by_test_id("stText")).to_have_text([label_studio.login, colleague])
        dialog.get_by_text('example.com: "very dull"').click()
        dialog.get_by_text("all settled").wait_for()
        read()
        dialog.get_by_text("all settled").wait_for()
        expect(dialog.get_by_test_id("stDataFrame").last).to_be_visible()
        at_rest(page)
        dialog.get_by_role("button", name="Store as a new corpus").dblclick(delay=60)
        expect(dialog.get_by_text("Stored as")).to_have_count(1, timeout=60_000)

    (fingerprint,) = set(workspace.fingerprints()) - {run.corpus_fingerprint}
    corpus = workspace.corpus(fingerprint)
    assert (highlighted_words(corpus, "train"), corpus.splits["train"]["label"].tolist()) == (
        [["very", "dull"], None],
        [1, 1],
    )


def test_a_project_that_ticks_the_models_class_changes_a_label_only_on_a_click(
    page, label_studio, sdk, title, workspace
):
    corpus = corpus_of(train=[("a very dull plot", "neg"), ("a very slow tale", "neg"), ("a good film", "pos")])
    run = stored_run(workspace, corpus, predicted=lambda row, seed: 1)
    project = push([run], title, Server.at(), RowSelection("train", only="neg")).project
    # As version 0.3.0 sent them.
    for task in sdk.tasks.list(project=project):
        (prediction,) = task.predictions
        sdk.predictions.update(id=prediction.id, result=prediction.result[:-1] + result(label="pos", origin=None))
    log_in(page, label_studio)
    open_queue(page, label_studio, project)
    annotate(page, ("dull",), "pos")
    page.get_by_text("slow tale").last.wait_for()
    annotate(page, ("slow",), "pos", "neg", "pos")

    feedback = pull(run, Server.at(), title)
    assert highlighted_words(feedback.corpus, "train") == [["dull"], ["slow"], None]
    assert ([(one.sample_id, one.after) for one in feedback.label_changes], feedback.left_ticked) == ([(1, "pos")], 1)
