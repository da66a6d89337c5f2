"""The Download tab: the user's own file, never older than the last decision."""

import pytest
from streamlit.testing.v1 import AppTest

from pages.audit import download
from pages.frame import guard
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.edit_log import EditLog
from tests.helpers import corpus_of
from tests.io.own_files import loaded

GIVEN = "id;text;label\r\nA;one;x\r\nB;two;y\r\nC;three;y\r\n"


def _page(fingerprint):
    from pages.audit import download
    from pages.widgets import visitor

    download.render(visitor.workspace().corpus(fingerprint))


@pytest.fixture
def offered(monkeypatch):
    """By file name, what a click on each download button calls."""
    buttons = {}
    monkeypatch.setattr(guard, "download_button", lambda label, data, name, **_: buttons.update({name: data}))
    return buttons


def opened(workspace, corpus):
    tab = AppTest.from_function(_page, args=[workspace.store(corpus)], default_timeout=120).run()
    assert not tab.exception and not tab.error
    return tab


def test_a_download_holds_a_decision_made_after_the_tab_was_drawn(workspace, offered):
    tab = opened(workspace, corpus := loaded({"a.csv": GIVEN}))
    tab.button[0].click().run()
    assert offered["a-fixed.csv"]().decode() == GIVEN
    log, key = EditLog.of(workspace, corpus), corpus.provenance.key("train", 2)
    log.append([Edit(key, "text", "third", "three")], "Ann")
    assert offered["a-fixed.csv"]().decode() == GIVEN.replace("three", "third")
    assert b"third" in offered["a.csv"]() and b"third" in offered["receipt.json"]()
    for author, label in ("Ann", "x"), ("Ben", ""):
        log.append([Edit(key, "label", label, "y")], author, seen=0)
    assert len(tab.run().warning) == 1
    assert b"C,a.csv,4,text,three,third" in offered["a-fixed-changes.csv"]()


def test_a_large_file_is_written_on_request(workspace, offered, monkeypatch):
    monkeypatch.setattr(download, "_ROWS_WRITTEN_UNASKED", 2)
    tab = opened(workspace, loaded({"a.csv": GIVEN}))
    assert "a-fixed.csv" not in offered
    tab.button[0].click().run()
    assert offered["a-fixed.csv"]().decode() == GIVEN


def test_a_corpus_without_its_file_says_so_and_offers_the_tidy_export(workspace, offered):
    tab = opened(workspace, corpus_of(train=[("one", "x"), ("two", "y")]))
    assert len(tab.info) == 1 and not tab.expander
    tab.button[0].click().run()
    assert sorted(offered) == ["receipt.json", "sample.csv"]
