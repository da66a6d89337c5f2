import json
import subprocess
import sys

import pytest

from pyhighlights_core.audit.audit import audit_corpus
from pyhighlights_core.audit.report import html_report
from pyhighlights_core.io import ReadOptions, read_corpus
from tests.helpers import corpus_of

pytestmark = pytest.mark.slow


def audited(highlights, *arguments):
    result = highlights("audit", *arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def overlap(records, left, right):
    return next(record["overlap"] for record in records if (record["left"], record["right"]) == (left, right))


def test_the_json_of_a_small_file(highlights, tmp_path):
    path = tmp_path / "small.csv"
    path.write_text("text,label,split\ngood,pos,train\nGood ,neg,train\nbad,neg,train\nBAD,neg,test\nodd,,test\n")
    document = audited(highlights, path)
    train, test = document["splits"]["train"], document["splits"]["test"]
    assert (train["rows"], train["annotated"], train["highlight_rate"]) == (3, 0, None)
    assert (train["labels"], test["labels"], test["unlabelled"]) == ({"neg": 2, "pos": 1}, {"neg": 1, "pos": 0}, 1)
    assert document["leakage"][0].items() >= {"left": "train", "right": "test", "overlap": 1, "ratio": 0.5}.items()
    assert (document["repeats"], document["conflicts"]) == ({"train": 1, "test": 0}, 1)
    assert (document["group_leakage"], document["shortcuts"]) == ([], [])
    assert highlights("audit", path, "--fail-on", "leakage").exit_code == 1
    assert highlights("audit", path, "--fail-on", "shortcuts,near-duplicates").exit_code == 0


def test_the_demo_fails_every_gate_and_only_its_shortcut_outlasts_the_repair(highlights, tmp_path):
    gates = "leakage,near-duplicates,conflicts,shortcuts"
    before = highlights("audit", "demo", "--fail-on", gates, "--json")
    assert (before.exit_code, json.loads(before.stdout)["verdict"][:12]) == (1, "Not as it is")
    assert "Failed on leakage, near-duplicates, conflicts and shortcuts." in before.stderr
    assert highlights("prepare", "demo", "--remove-leakage", "--near", "--out", tmp_path / "clean").exit_code == 0
    assert "Failed on shortcuts." in highlights("audit", tmp_path / "clean", "--fail-on", gates).stderr


def test_a_clean_corpus_gets_a_clean_verdict(highlights):
    document = audited(highlights, "toy", "--fail-on", "leakage,near-duplicates,conflicts,shortcuts")
    assert document["verdict"].startswith("Yes")
    assert {finding["severity"] for finding in document["findings"]} == {"passed"}


def test_shared_groups_get_a_hint_that_mends_them(highlights, tmp_path):
    rows = (f"text {n},{'ab'[n % 2]},g{n // 4},{'train' if n % 4 else 'test'}\n" for n in range(40))
    (path := tmp_path / "grouped.csv").write_text("text,label,group,split\n" + "".join(rows))
    assert "add --resplit" in highlights("audit", path).stdout
    highlights("prepare", path, "--remove-leakage", "--near", "--resplit", "--out", tmp_path / "out")
    assert highlights("audit", tmp_path / "out", "--fail-on", "leakage").exit_code == 0


def test_with_a_baseline_only_new_faults_fail(highlights, tmp_path, workspace):
    def version(name, *leaks):
        rows = [f"{text},{'ab'[n % 2]},train\n" for n, text in enumerate(("red", "green", "blue", "cyan"))]
        rows += [f"{text},a,test\n" for text in leaks]
        (tmp_path / name).write_text("one,two,split\n" + "".join(rows))
        return tmp_path / name

    flags = ("--text", "one", "--label", "two", "--fail-on", "leakage", "--baseline")
    earlier = version("earlier.csv", "red")
    document = audited(highlights, version("grown.csv", "red", "pink"), *flags, earlier)
    assert document["since"] == {"added": 1, "removed": 0, "changed": 0}
    stored = workspace.store(read_corpus(earlier, ReadOptions(text="one", label="two")))
    assert highlights("audit", version("swapped.csv", "blue"), *flags, stored).exit_code == 1
    assert highlights("audit", tmp_path / "grown.csv", *flags, earlier, "--issues", earlier).exit_code == 2


def test_an_unknown_gate_is_bad_input(highlights):
    result = highlights("audit", "toy", "--fail-on", "leaks")
    assert (result.exit_code, 'no check "leaks"' in result.stderr) == (2, True)


def test_banking77_has_its_published_counts(highlights, real_data):
    document = audited(highlights, real_data / "banking77")
    assert {name: split["rows"] for name, split in document["splits"].items()} == {"train": 10003, "test": 3080}
    assert len(document["splits"]["train"]["labels"]) == 77
    assert (overlap(document["leakage"], "train", "test"), document["repeats"]) == (7, {"train": 4, "test": 1})
    assert "7 of 3,080 test texts are also in training." in [finding["sentence"] for finding in document["findings"]]


def test_auditing_never_imports_torch():
    program = (
        "import sys; from pyhighlights_core.cli.main import cli; cli(['audit', 'toy'], standalone_mode=False);"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


@pytest.mark.parametrize("source", ["demo", "markup"])
def test_the_report_opens_offline_with_its_figures(highlights, page, tmp_path, source):
    path, attack = tmp_path / "report.html", "</script><img src=x onerror=document.title='run'>"
    if source == "demo":
        assert highlights("audit", "demo", "--html", path).exit_code == 0
    else:
        rows = [(f"{attack * (i % 2)} word{i} {'xyz'[i % 3] * (i + 1)}", [attack, "b"][i % 2]) for i in range(60)]
        path.write_text(html_report(audit_corpus(corpus_of(train=rows, test=rows[:9]))), encoding="utf-8")
    requests, errors = [], []
    page.context.route("**/*", lambda route: route.continue_() if route.request.url == path.as_uri() else route.abort())
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(path.as_uri())
    page.locator(".plotly-graph-div .main-svg").nth(3).wait_for(state="attached")
    assert (requests, errors) == ([path.as_uri()], [])
    assert page.title().startswith("Audit of")
    assert "test texts are also in training" in page.locator(".verdict").inner_text()
    assert (attack if source == "markup" else "TripNotes") in page.inner_text("body")
