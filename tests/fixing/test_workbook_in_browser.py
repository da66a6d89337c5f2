"""A workbook is fixed, partly undone, downloaded and compared cell by cell. Its next version asks nothing twice."""

import re

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from pyhighlights_core.workspace.listing import lineages
from tests.app_server import running_app
from tests.browsing import at_rest
from tests.fixing.clauses import FIRST_ROW, FOOTER, generated_clauses, other, real_clauses, with_faults, write_workbook


@pytest.fixture
def clauses(request):
    """UNFAIR-ToS where it is at hand."""
    try:
        return real_clauses(request.getfixturevalue("real_data"), 1025)
    except pytest.skip.Exception:
        return generated_clauses(150)


def button(page, name):
    return page.get_by_role("button", name=name)


def answer(page, key, naming):
    """Once the item that names that row is open."""
    expect(page.locator(".st-key-fix-item")).to_contain_text(naming)
    at_rest(page)
    page.wait_for_function("!window.fixKeys.isBusy")
    page.keyboard.press(key)


def load(page, path):
    page.locator("[class*=st-key-loading-files] input").set_input_files(path)
    page.locator(".st-key-loading-load button").click()
    expect(page.get_by_text("Stored and opened")).to_be_visible()


def downloaded(page, label, path):
    with page.expect_download() as download:
        button(page, label).click()
    download.value.save_as(path)
    return path


def cells(path):
    book = openpyxl.load_workbook(path)
    layout = [(sheet.title, str(sheet.merged_cells), sheet.auto_filter.ref) for sheet in book]
    return layout, [
        [(cell.value, cell.data_type, cell.number_format, cell.font.b) for cell in row]
        for sheet in book
        for row in sheet.iter_rows()
    ]


def test_a_workbook_is_fixed_and_its_next_version_needs_no_decision_twice(page, workspace, clauses, tmp_path):
    lines = with_faults(clauses)
    by_id = {line[0]: line for line in lines}
    with running_app(tmp_path / "app.log") as url:
        page.goto(url)
        load(page, write_workbook(tmp_path / "clauses.xlsx", lines))
        expect(page.get_by_text(re.compile(r"3 of \d+ test texts are also in training"))).to_be_visible()
        button(page, re.compile(r"Fix \d+ flagged rows")).click()

        expect(page.locator(".st-key-fix-item")).to_contain_text(f"C-6 (row {FIRST_ROW + 5})")
        answer(page, "1", f"X-1 (row {FIRST_ROW + 53})")
        answer(page, "2", "X-2 (row")
        answer(page, "1", "L-1 (row")
        answer(page, "k", "L-2 (row")
        answer(page, "1", "L-3 (row")
        expect(page.locator(".st-key-fix-last")).to_contain_text("C-3")
        page.wait_for_function("!window.fixKeys.isBusy")
        button(page, "Undo").click()
        answer(page, "2", "L-3 (row")
        expect(page.locator(".st-key-fix-last")).to_contain_text("L-3")

        page.get_by_text("Many at once").click()
        page.get_by_text("Remove a phrase").click()
        button(page, FOOTER[:40]).click()
        button(page, re.compile(r"Apply to \d+ rows")).click()
        expect(page.locator(".st-key-fix-last")).to_contain_text("compliance desk")

        page.get_by_role("tab", name="Download").click()
        fixed = downloaded(page, re.compile(r"Download clauses.*\.xlsx"), tmp_path / "fixed.xlsx")
        changes = pd.read_csv(downloaded(page, "Download the list of changes", tmp_path / "changes.csv"))

        def corrected(lines):
            labels = {"X-1": by_id["C-6"][2], "C-7": other(by_id["C-7"][2])}
            kept = (line for line in lines if line[0] not in ("C-1", "L-3"))
            return [
                [id, text.removesuffix(f" {FOOTER}"), labels.get(id, label), split] for id, text, label, split in kept
            ]

        assert cells(fixed) == cells(write_workbook(tmp_path / "expected.xlsx", corrected(lines)))
        footed = {id for id, text, *_ in lines if FOOTER in text}
        assert set(changes["id"]) == {"C-1", "L-3", "X-1", "C-7", *footed}

        # Next week's file grew from the uncorrected one: a row is gone, and a new leak and a new footer stand on top.
        new = [["N-1", *by_id["C-8"][1:3], "Test"], ["N-2", f"A clause of this week. {FOOTER}", "Unfair", "Training"]]
        later = [*new, *(line for line in lines if line[0] != "C-9")]
        button(page, "Load another corpus").click()
        load(page, write_workbook(tmp_path / "clauses week 2.xlsx", later))
        expect(page.get_by_text(re.compile("Since version 1: 2 rows added.* 1 removed"))).to_be_visible()
        button(page, re.compile(r"Fix \d+ flagged rows")).click()
        answer(page, "k", "N-1 (row")
        expect(page.locator(".st-key-fix-last")).to_contain_text("Kept")
        expect(page.locator(".st-key-fix-item", has_text=re.compile(r"\b[LXN]-\d"))).to_have_count(0)
        page.get_by_role("tab", name="Download").click()
        again = downloaded(page, re.compile(r"Download clauses.*\.xlsx"), tmp_path / "again.xlsx")
        assert cells(again) == cells(write_workbook(tmp_path / "expected.xlsx", corrected(later)))

        page.get_by_role("tab", name="Overview").click()
        button(page, "Delete").click()
        page.get_by_text("Only version 2").click()
        expect(page.get_by_role("dialog")).to_contain_text("Edits and shortcut judgements stay")
        button(page, "Delete for good").dblclick(delay=60)
        expect(page.get_by_text("Deleted a version of")).to_be_visible()
    assert [len(lineage.versions) for lineage in lineages(workspace)] == [1]
