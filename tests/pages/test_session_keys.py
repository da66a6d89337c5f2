"""All pages share one session, so what one of them remembers must not reach another's widget."""

import re

import pytest
from streamlit.testing.v1 import AppTest

from tests.app_server import ROOT
from tests.results.runs import reviews, scored_run


def test_no_widget_has_the_key_of_a_remembered_choice():
    source = "\n".join(path.read_text("utf-8") for path in (ROOT / "pages").rglob("*.py"))
    remembered = set(re.findall(r'(?:remember\(\s*|linked_choice\(f?"[^"]*", )"([\w-]+)"', source))
    assert {"run", "corpus", "split"} <= remembered
    assert remembered.isdisjoint(re.findall(r'\bkey="([\w-]+)"', source))


@pytest.mark.slow
def test_the_open_tab_of_review_is_not_that_of_audit(workspace):
    scored_run(workspace, reviews())
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).run()
    first = app.session_state["tab"]
    app.switch_page("pages/review/page.py").run()
    assert (app.session_state["tab"], list(app.exception)) == ("Texts", [])
    app.session_state["tab"] = "Verdicts"
    app.run().switch_page("pages/audit/page.py").query_params = {}
    assert (app.run().session_state["tab"], list(app.exception)) == (first, [])
