import numpy as np

from pages.audit.background import ENCODER_ON
from pyhighlights_core.audit.labels import vectors
from pyhighlights_core.audit.labels.sharpening import LATEST
from pyhighlights_core.audit.near import paraphrases
from pyhighlights_core.errors import InputError
from pyhighlights_core.fixing.label_decisions import DOUBTED
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.edit_log import EditLog
from tests.audit.noisy import noisy
from tests.helpers import corpus_of, wait_until
from tests.pages.test_pages import audited, click, opened


def test_doubts_show_their_reason_and_leave_the_tab_once_decided(workspace):
    fingerprint = audited(workspace, corpus_of(train=[*noisy(200, 40), ("cuea ann@example.org", "a")]))
    app = opened(corpus=fingerprint, tab="Labels")
    assert app.subheader[0].value.startswith("With care")
    assert any('class="marked"' in one.proto.body and "hw-why" in one.proto.body for one in app.get("html"))
    click(app, "Decide them one by one")
    assert any("hw-why" in one.proto.body for one in app.get("html"))
    corpus = workspace.corpus(fingerprint)
    for row, key in enumerate(corpus.provenance.keys[:LATEST].tolist()):
        label = corpus.classes[corpus.splits["train"]["label"][row]]
        EditLog.of(workspace, corpus).append([Edit(key, "label", label, label, reason=DOUBTED)], "Ada")
    click(app.run(), "Skip the other labels")
    assert "Mask it" in [button.label for button in app.button]
    again = opened(corpus=fingerprint, tab="Labels")
    assert f"{40 - LATEST} in all" in [one.value for one in again.caption]
    assert not again.subheader[0].value.startswith("With care")


def test_the_tick_keeps_vectors_in_the_workspace_and_stays_in_reach_after_a_failure(workspace, monkeypatch):
    def encode(texts, *_, **__):
        if not calls.pop(0):
            raise InputError("The encoder could not be loaded.", code="model-unavailable")
        return np.eye(3, dtype=np.float32)[["abc".index(text[3]) for text in texts]]

    def buttons():
        return [button.label for button in app.run().button]

    calls = [False, True]
    monkeypatch.setattr(paraphrases, "encode", encode)
    monkeypatch.setattr(vectors, "model_identity", str)
    app = opened(corpus=audited(workspace, corpus_of(train=noisy(150, 5))), tab="Labels")
    app.checkbox(ENCODER_ON).check()
    wait_until(lambda: "Stop" not in buttons())
    assert app.error
    assert app.checkbox(ENCODER_ON).value
    click(app, "Go on with the audit")
    wait_until(lambda: "Stop" not in buttons())
    assert "Decide them one by one" in buttons()
    assert vectors.vectors_cache(workspace.root).path.exists()
