"""Every page goes through pages/widgets/visitor.py. Read off their code, and seen in a running demo."""

import ast
import re

import pytest
from streamlit.testing.v1 import AppTest

from pyhighlights_core.hosting.showcase import Showcase
from pyhighlights_core.services import SERVICES
from tests.app_server import ROOT, free_port
from tests.helpers import stored_run

FILES = [path for path in sorted((ROOT / "pages").rglob("*.py")) if path.name != "visitor.py"]
# What a text field's label asks for, and the calls of which its file must make one.
FIELDS = {
    r"\b(file|folder|path|dataset)s?\b": {"readable_path", "corpus_source"},
    r"\b(address|url)\b": {"reachable_address"},
    r"\b(model|encoder)$": {"model_name", "reachable_address"},
}
OPEN_A_RUNS_MODEL = {
    "StoredModel",
    "Scorer",
    "predict_texts",
    "resume_run",
    "repeat_run",
    "predictor_of",
    "start_probe",
}


def _starts_a_run(call, name):
    if name == "start":  # A thread starts too, but in no workspace.
        return any(keyword.arg == "workspace" for keyword in call.keywords)
    return bool(call.args) and (name.startswith("start_") or name == "resume")


def faults(source):
    tree = ast.parse(source)
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    called = {ast.unparse(call.func).rpartition(".")[2] for call in calls}
    if any(ast.unparse(call) == "Workspace()" for call in calls) or "default_home" in called:
        yield "opens the shared workspace: call visitor.workspace()"
    if re.search(r"\bos\.(environ|getenv)\b", source):
        yield "reads the environment: call visitor.configured_address or configured_key"
    starting = [name for call in calls if _starts_a_run(call, name := ast.unparse(call.func).rpartition(".")[2])]
    if starting and "allow_work" not in called:
        yield f"calls {starting[0]} without visitor.allow_work"
    if (opening := called & OPEN_A_RUNS_MODEL) and "allow_run" not in called:
        yield f"calls {min(opening)} without visitor.allow_run"
    if any(ast.unparse(call.func) == "st.stop" for call in calls):
        yield "calls st.stop, after which a timer of the last drawing can still fire, and blank the page"
    if "TemporaryDirectory" in called and "allow_uploads" not in called:
        yield "writes scratch files: call uploads.on_disk"
    fields = [call for call in calls if ast.unparse(call.func).endswith(".text_input") and call.args]
    for label in (call.args[0].value for call in fields if isinstance(call.args[0], ast.Constant)):
        for asks, guards in FIELDS.items():
            if re.search(asks, label.lower()) and called.isdisjoint(guards):
                yield f"asks for {label!r} without visitor.{min(guards)}"


def test_no_page_goes_around_the_visitor():
    assert not list((ROOT / "pages").glob("*.py")), "Streamlit could serve it without app.py"
    assert [f"{path.relative_to(ROOT)} {fault}" for path in FILES for fault in faults(path.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    "source",
    [
        "Workspace().runs()",
        "os.environ['OPENAI_API_KEY']",
        "start_worker(runs)",
        "StoredModel(run, 0)",
        "tempfile.TemporaryDirectory()",
        "plan.start(workspace=workspace)",
        "st.text_input('Or name a folder')",
        "left.text_input('Address')",
        "st.text_input('Language model')",
    ],
)
def test_the_check_sees_each_way_around(source):
    assert len(list(faults(source))) == 1


@pytest.mark.slow
def test_no_page_of_the_demo_asks_for_a_path_shows_a_key_or_writes_to_the_shared_workspace(workspace, monkeypatch):
    monkeypatch.setenv("HIGHLIGHTS_DEMO", "1")
    for address, key in SERVICES.values():
        monkeypatch.setenv(address, f"http://127.0.0.1:{free_port()}")
        monkeypatch.setenv(key, "the-owners-key")
    showcase = Showcase(workspace.root)
    stored_run(showcase.workspace, next(iter(showcase.corpora.values())))
    (showcase.workspace.root / "trained").touch()
    app = AppTest.from_file(ROOT / "app.py", default_timeout=180).run()
    parts = [("evaluate", {"part": part}) for part in ("zero-shot", "risk", "retrieval")]
    for page, query in [("train", {}), ("review", {}), ("results", {}), *parts]:
        app.switch_page(f"pages/{page}/page.py").query_params = query
        assert not app.run().exception
        if page == "review":
            next(button for button in app.button if button.label == "Send to Label Studio").click().run()
            assert any("This demo's Label Studio is at" in line.value for line in app.markdown)
        assert not any("the-owners-key" in str(getattr(element, "proto", "")) for element in app)
        typed = [field.label for field in app.text_input if not field.disabled]
        assert [label for label in typed if re.search("|".join(FIELDS), label.lower())] == []
    assert {path.name for path in workspace.root.iterdir()} == {"showcase", "visitors"}
