"""What only a browser shows of the demo: refused uploads, a phone's screen, contrast, and where requests go."""

from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect

from pyhighlights_core.hosting import caps
from pyhighlights_core.hosting.showcase import Showcase
from scripts.browser import installed_chromium
from tests.app_server import ROOT, running_app
from tests.browsing import at_rest
from tests.helpers import stored_run, wait_until

PATIENCE = {"timeout": 60_000}
FAINT_TEXT = Path(__file__).with_name("faint_text.js").read_text("utf-8")
# Each page, with something near its end.
PAGES = {
    "": ".js-plotly-plot",
    "train": "text=Scores and curves",
    "review": ".hw-card",
    "review?example=1": "button kbd",
    "results?view=One+run": ".st-key-confusion a",
    "evaluate": "text=Score the labels",
    "evaluate?part=zero-shot": "text=Queries: choose several",
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    home = tmp_path_factory.mktemp("demo")
    showcase = Showcase(home)
    for name, corpus in zip(("before repair", "after repair"), showcase.corpora.values(), strict=True):
        stored_run(showcase.workspace, corpus, name=name, predicted=lambda row, seed: row.sample_id % 2)
    showcase.train()
    with running_app(home / "app.log", environment={"HIGHLIGHTS_DEMO": "1", "HIGHLIGHTS_HOME": str(home)}) as address:
        yield address


@pytest.fixture
def phone(browser):
    with browser.browser_type.launch(executable_path=installed_chromium(touch=True)) as chromium:
        page = chromium.new_page(viewport={"width": 390, "height": 844}, is_mobile=True, has_touch=True)
        page.set_default_timeout(60_000)
        yield page


def show(page, demo, path):
    page.goto(f"{demo}/{path}")
    page.locator(PAGES[path]).first.wait_for()
    # The style sheet may arrive after the rest.
    expect(page.get_by_test_id("stMainBlockContainer")).to_have_css("max-width", "1344px", **PATIENCE)
    at_rest(page)


def csv(name, megabytes=0):
    rows = b"good film,a\ndull film,b\n"
    return {"name": name, "mimeType": "text/csv", "buffer": b"text,label\n" + rows * (1 + megabytes * 50_000)}


def test_no_page_goes_round_the_shared_upload_field():
    sources = [(path.name, path.read_text("utf-8")) for path in (ROOT / "pages").rglob("*.py")]
    assert [name for name, source in sources if ".file_uploader(" in source] == ["uploads.py"]


def test_a_file_over_the_limit_is_named_and_the_one_beside_it_waits(demo, page):
    show(page, demo, "")
    page.get_by_role("button", name="Load another corpus").click()
    page.get_by_text("10MB per file").first.wait_for()
    page.locator("[class*=st-key-loading-files] input").set_input_files(
        [csv("train.csv", caps.UPLOAD_MEGABYTES), csv("test.csv")]
    )
    refusal = page.get_by_text('"train.csv" is too large: this demo takes files of up to 10 MB.')
    expect(refusal).to_be_visible(**PATIENCE)
    page.get_by_role("button", name="Remove test.csv").wait_for()
    page.wait_for_timeout(1000)
    page.locator("[data-test-script-state=notRunning]").wait_for()
    expect(page.get_by_text("Ready to load")).to_have_count(0)

    page.get_by_role("button", name="Remove train.csv").click()
    expect(page.get_by_text("Ready to load: 2 texts")).to_be_visible(**PATIENCE)
    expect(refusal).to_have_count(0)


def test_no_page_asks_another_host_and_grey_text_can_be_read(demo, page):
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    page.context.route(lambda url: not url.startswith(demo), refuse)
    for path in PAGES:
        show(page, demo, path)
        # Or colours would be measured while they fade from one theme into the other.
        page.add_style_tag(content="* { transition: none !important; }")
        # A browser without tabs fetches no icon.
        icons = page.locator("link[rel*=icon]").evaluate_all("links => links.map(link => link.href)")
        assert icons and all(icon.startswith((demo, "data:")) for icon in icons)
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", scheme)
            # A chart is drawn again a moment later.
            with suppress(AssertionError):
                wait_until(lambda: not page.evaluate(FAINT_TEXT), 20)
            assert "\n".join(page.evaluate(FAINT_TEXT)) == "", (path, scheme)
    assert outside == []


def test_a_phone_opens_review_on_a_highlight_whose_score_is_a_tap_away(demo, phone):
    show(phone, demo, "review")
    word = phone.locator(".hw-card mark").first
    box = word.bounding_box()
    # With room for the longer headline of a run that was really trained.
    assert box["y"] + box["height"] < 844 - 80
    assert "hover" not in phone.inner_text("body").lower()
    word.tap()
    wait_until(lambda: "Score 0.75" in word.evaluate("word => getComputedStyle(word, '::after').content"), 5)


def test_the_confusion_matrix_keeps_its_rows_and_columns_on_a_phone(demo, phone):
    show(phone, demo, "results?view=One+run")
    cells = phone.locator("[class*=st-key-cell-]")
    expect(cells).to_have_count(4, **PATIENCE)
    # In one call: a table that is still loading above them moves them between two.
    a, b, c, d = cells.evaluate_all("cells => cells.map(cell => cell.getBoundingClientRect().toJSON())")
    assert a["y"] == b["y"] < c["y"] == d["y"]
    assert a["x"] == c["x"] < b["x"] == d["x"] < 390 - d["width"]
    assert a["width"] > 70
