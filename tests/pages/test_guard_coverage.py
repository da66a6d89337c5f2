"""No page goes round pages/frame/guard.py. What writes is worked out from the core's code, so nobody keeps a list."""

import ast
import re
from collections import defaultdict

import pytest

from pages.frame import guard
from tests.app_server import ROOT

FILE_WRITES = {"write_text", "write_bytes", "touch", "unlink", "rmtree", "rmdir", "to_parquet", "to_excel"}
PRIMITIVES = FILE_WRITES | {"append_event", "store", "create_run", "update_row", "forget_run", "merge_reviews", "push"}
SQL_WRITE = re.compile(r"\s*(INSERT (OR \w+ )?INTO|UPDATE \S+ SET|DELETE FROM|REPLACE INTO) ")
# These of the core write only scratch files and caches, or share their name with one that does.
HARMLESS = {"unpack", "builtin", "fetch_archive", "fetch_file", "workspace", "read", "write", "download", "answer"}
HARMLESS |= {"numbers_of_labels", "reopened", "apply", "logits", "filled", "in_parallel", "run_checks"}
# Opening what an earlier release stored migrates it, whoever looks.
HARMLESS |= {"load", "connect"}
# The public one unpacks into a scratch folder, and several that only read share its name.
HARMLESS |= {"load_model"}
# Threads, sets, dicts and frames have methods of these names too, so only these receivers count.
RECEIVERS = {
    "start": "plan",
    "forget": "verdicts|store",
    "log": "run",
    "report": "run",
    "end": "run",
    "rename": "path|folder|file",
}
RECEIVERS |= dict.fromkeys(["append", "undo"], "log")
RECEIVERS |= dict.fromkeys(["add", "update", "run"], "workspace[.]")
# The functions of the pages that write scratch files.
SCRATCH = {("uploads.py", "on_disk")}


def functions(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]


def called(node):
    """Also what is handed on to be called, as to `partial` or as `on_click`."""
    for call in (one for one in ast.walk(node) if isinstance(one, ast.Call)):
        handed = [keyword.value for keyword in call.keywords if keyword.arg in ("on_click", "on_change")]
        handed += call.args[:1] if ast.unparse(call.func) == "partial" else []
        for target in (call.func, *handed):
            if isinstance(target, ast.Name | ast.Attribute):
                yield target, target.id if isinstance(target, ast.Name) else target.attr


def core_writers():
    """Calls are followed by name, and to another object's methods only if those are primitives."""
    calls = defaultdict(set)
    for path in (ROOT / "pyhighlights_core").rglob("*.py"):

        def scoped(name, path=path):
            return f"{path}:{name}" if name.startswith("_") else name

        for function in functions(ast.parse(path.read_text("utf-8"))):
            names = calls[scoped(function.name)]
            names |= {scoped(name) for target, name in called(function) if is_local(target) or name in PRIMITIVES}
            texts = [node.value for node in ast.walk(function) if isinstance(node, ast.Constant)]
            if any(isinstance(text, str) and SQL_WRITE.match(text) for text in texts):
                names |= PRIMITIVES
    writers = set(PRIMITIVES)
    while more := {name for name, names in calls.items() if names & writers} - writers - HARMLESS:
        writers |= more
    return writers


def is_local(target):
    return isinstance(target, ast.Name) or ast.unparse(target.value) == "self"


WRITERS = core_writers() | {"rename", "to_csv"}


def faults(source, file=""):
    tree = ast.parse(source)
    guarded = [
        function
        for function in functions(tree)
        if (file, function.name) in SCRATCH
        or any(re.match(r"guard\.(action|callback)\b", ast.unparse(one)) for one in function.decorator_list)
    ]
    own = {function.name for function in functions(tree)}
    imports = [node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module.startswith("pages")]
    imported = {alias.name for node in imports for alias in node.names}
    safe = {node for function in guarded for node in ast.walk(function)}
    # An action that runs the work which it is handed.
    transfers = [
        call for call in ast.walk(tree) if isinstance(call, ast.Call) and ast.unparse(call.func) == "studio.start"
    ]
    safe |= {node for call in transfers for node in ast.walk(call)}
    for target, name in called(tree):
        is_page_code = (name in own and is_local(target)) or ast.unparse(target).partition(".")[0] in imported
        receiver = "" if isinstance(target, ast.Name) else ast.unparse(target.value).lower()
        is_namesake = name in RECEIVERS and not re.search(RECEIVERS[name], receiver)
        if name in WRITERS and target not in safe and not is_page_code and not is_namesake:
            yield f"line {target.lineno}: {ast.unparse(target)} writes outside guard.action or guard.callback"
    for node in ast.walk(tree):
        is_streamlits = isinstance(node, ast.Attribute) and ast.unparse(node.value).partition(".")[0] != "guard"
        if is_streamlits and (node.attr == "download_button" or ast.unparse(node) in ("st.fragment", "st.dialog")):
            yield f"line {node.lineno}: use guard.{node.attr}"
        if isinstance(node, ast.ImportFrom) and node.module == "streamlit":
            yield from (f"use guard.{one.name}" for one in node.names if hasattr(guard, one.name))


def test_no_page_goes_round_the_guard():
    files = [path for path in sorted((ROOT / "pages").rglob("*.py")) if path.name != "guard.py"]
    found = [f"{path} {fault}" for path in files for fault in faults(path.read_text("utf-8"), path.name)]
    assert found == []


@pytest.mark.parametrize(
    "source",
    [
        "if st.button('Delete'): delete_run(run)",
        "st.button('Cancel', on_click=run.cancel)",
        "def save(): Verdicts(workspace).judge(run)",
        "workspace.store(corpus)",
        "run.revise(name='a')",
        "plan.start(workspace=workspace)",
        "start_retrieval(collection)",
        "transfer(partial(push, runs))",
        "path.write_text('a')",
        "def write(): delete_run(run)",
        "one.cancel()",
        "desk.log.append(edits, author)",
        "EditLog.of(workspace, corpus).undo(author)",
        "delete_corpus(workspace, fingerprint)",
        "store_version(workspace, corpus, None)",
        "run.log('finished')",
        "folder.rename(other)",
        "frame.to_csv(path)",
        "from streamlit import dialog",
        "@st.fragment\ndef draw(): pass",
        "@st.dialog('Title')\ndef draw(): pass",
        "column.download_button('Get', data)",
    ],
)
def test_the_check_sees_each_way_round(source):
    assert len(list(faults(source))) == 1


def test_the_check_accepts_a_guarded_write():
    assert not list(faults("@guard.action(lambda run: run.id)\ndef delete(run): delete_run(run)"))
