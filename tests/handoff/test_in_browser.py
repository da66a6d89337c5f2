"""What an annotator sees in a real Label Studio."""

from dataclasses import replace

from pyhighlights_core.corpus.parts import join_parts
from pyhighlights_core.handoff.client import Server
from pyhighlights_core.handoff.pull import pull
from pyhighlights_core.handoff.push import push
from pyhighlights_core.handoff.tasks import RowSelection
from tests.helpers import corpus_of, stored_run
from tests.label_studio_server import log_in, marked_words, open_queue, open_task, ticked_classes

TEXTS = [
    ("👩\u200d🔬 says refund denied", 'R&D <"x">'),
    ("Dear team,\r\n\r\nrefund  denied", "US$5"),
    ("  <b>no</b> &amp; \0 👍🏽\t$text\nrefund  is\u00a0denied  again ", "$text"),
]


def test_words_and_classes_show_in_the_queue_and_in_a_single_task(page, label_studio, sdk, title, workspace):
    def selected(tokens, seed):
        return [0] if seed else [place for place, token in enumerate(tokens) if token in ("refund", "denied")]

    run = stored_run(workspace, corpus_of(train=TEXTS, test=TEXTS), selected, seeds=(0, 1))
    project = push([run], title, Server.at(), RowSelection()).project
    log_in(page, label_studio)

    open_queue(page, label_studio, project)
    for last_words, shown in [("says", 'R&D <"x">'), ("Dear team", "US＄5"), ("again", "＄text")]:
        page.locator(".lsf-htx-richtext", has_text=last_words).wait_for()
        assert marked_words(page) == ["refund", "denied"]
        assert ticked_classes(page) == [shown]
        with page.expect_response(
            lambda response: response.request.method == "POST" and "/annotations" in response.url
        ):
            page.get_by_test_id("bottombar-submit-button").click()

    # What comes back is the class's own name, whatever was displayed.
    tasks = sorted(sdk.tasks.list(project=project), key=lambda task: task.id)
    answers = [[part["value"].get("choices") for part in task.annotations[0]["result"]] for task in tasks]
    assert [list(filter(None, answer)) for answer in answers] == [[[name]] for _, name in TEXTS]

    single = push([run], f"{title} single", Server.at(), RowSelection(seeds=[0], only="US$5")).project
    open_task(page, label_studio, single, next(iter(sdk.tasks.list(project=single))).id)
    assert marked_words(page) == ["refund", "denied"]


def test_both_sides_of_a_pair_go_there_and_their_words_come_back(page, label_studio, sdk, title, workspace):
    pairs = [(join_parts(["A dog runs", "Nobody runs"]), "no"), (join_parts(["A cat naps", "It sleeps"]), "yes")]
    corpus = replace(corpus_of(train=pairs, test=pairs[:1]), parts=("premise", "$claim"), is_pair=True)
    run = stored_run(workspace, corpus, lambda tokens, seed: [1, 2, 3])
    project = push([run], title, Server.at(), RowSelection(), merge=True).project
    log_in(page, label_studio)
    open_queue(page, label_studio, project)
    page.get_by_text("premise, then ＄claim").wait_for()
    assert marked_words(page) == ["dog runs", "Nobody"]
    with page.expect_response(lambda response: response.request.method == "POST" and "/annotations" in response.url):
        page.get_by_test_id("bottombar-submit-button").click()
    assert [one.words for one in pull(run, Server.at(), title).studio.found] == [(1, 2, 3)]
