"""Every `highlights` command in the docs is run, on generated stand-ins for the files and models that it names."""

import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import pyhighlights_core
from pyhighlights_core import start_grid, write_splits
from pyhighlights_core.datasets import builtin
from pyhighlights_core.explain.classifier_config import EXAMPLE_MODEL
from pyhighlights_core.training.plan import Plan
from tests.evaluators.retrieval.conftest import beir  # noqa: F401
from tests.evaluators.risk.conftest import tiny_model as tiny_language_model  # noqa: F401
from tests.evaluators.zero_shot.models import tiny_model as tiny_nli_model
from tests.explain.models import tiny_classifier
from tests.helpers import stored_run
from tests.training.reviews import reviews

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", PAGES[page], re.DOTALL)


def commands(page):
    lines = (line.removeprefix("$ ") for block in blocks(page, "sh|bash|console") for line in block.splitlines())
    return [
        shlex.split(line.partition(" > ")[0], comments=True)[1:] for line in lines if line.startswith("highlights ")
    ]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = pd.DataFrame(
        (f"the {thing} was {word} on day {day}", label, f"guest {day}")
        for word, label in (("great", "ham"), ("awful", "spam"))
        for thing in ("room", "food")
        for day in range(15)
    ).set_axis(["text", "label", "author"], axis=1)
    for name in ("reviews.csv", "messages.csv", "week1.csv", "week2.csv"):
        rows.to_csv(name, index=False)
    rows.assign(fold=[0, 1, 2] * 20).to_csv("folds.csv", index=False)
    Path("data").mkdir()
    for name, part in (("train", rows[:40]), ("round_2", rows[40:]), ("old", rows)):
        part.to_csv(f"data/{name}.csv", index=False)
    rows.set_axis(["Clause", "Verdict", "By"], axis=1).to_excel("reviews.xlsx", sheet_name="Labelled", index=False)
    for name, part in (("train.csv", rows[::2]), ("test.csv", rows[1::2])):
        part.rename(columns={"author": "patient"}).to_csv(name, index=False)
    posts = rows.assign(label=["normal", "offensive", "hatespeech"] * 20).drop(columns="author")
    pd.concat(posts.assign(annotator=who) for who in "abc").to_csv("posts.csv", index=False)
    Path("new-texts.txt").write_text("the pool was great\n")
    write_splits(reviews(), "corpus")
    return rows


def for_results(request, workspace):
    corpus = reviews(test=[("the pool was great", "pos"), ("the bar was awful", "neg")])
    run, _ = start_grid(corpus, models=["fr", "mgr"], seeds=(0, 1), name="demo")
    Path("llm.csv").write_text(blocks("results.md", "csv")[0])
    answers = ({"text": text, "predicted": "pos", "scores": [0, 0.1, 0, 0.9]} for text in corpus.splits["test"]["text"])
    Path("shap.jsonl").write_text("\n".join(map(json.dumps, answers)))
    return {"FINGERPRINT": run.corpus_fingerprint}


def for_explain(request, workspace):
    return {EXAMPLE_MODEL: tiny_classifier(Path("tiny").absolute(), labels=["ham", "spam"]), "demo": "reviews.csv"}


def for_label_studio(request, workspace):
    server, patch = request.getfixturevalue("label_studio"), request.getfixturevalue("monkeypatch")
    patch.setenv("LABEL_STUDIO_URL", server.url)
    patch.setenv("LABEL_STUDIO_API_KEY", server.key)
    return {"FINGERPRINT": stored_run(workspace, reviews(), name="fr").corpus_fingerprint}


def for_training(request, workspace):
    Path("grid.toml").write_text(blocks("training.md", "toml")[0])
    return {}


def for_retrieval(request, workspace):
    request.getfixturevalue("hub_model")("sentence-transformers/all-MiniLM-L6-v2")
    request.getfixturevalue("beir")("cranfield")
    return {}


def for_risk(request, workspace):
    Path("docs").mkdir()
    task = tomllib.loads(Path(shutil.copy(ROOT / "docs" / "adult.toml", "docs")).read_text())
    people = pd.DataFrame({feature: ["a", "b", "c"] * 20 for feature in task["features"]})
    people.assign(income=[">50K", "<=50K"] * 30, age=range(20, 80)).to_csv("adult.csv", index=False)
    return {"HuggingFaceTB/SmolLM2-135M-Instruct": request.getfixturevalue("tiny_language_model")()}


def for_zero_shot(request, workspace):
    Path("sdg").mkdir()
    judged = {
        "title": ["wells for villages", "a sorting network"] * 2,
        "label_ids": [5, 5, 6, 6],
        "nli_label": [0, 2, 2, 0],
    }
    pd.DataFrame(judged).to_csv("sdg/test.csv", index=False)
    pd.DataFrame({"query": ["water", "computers"], "label_ids": [5, 6]}).to_csv("sdg/queries.csv", index=False)
    return {"zero-shot": ["zero-shot", "--model", tiny_nli_model(Path("nli").absolute())]}


ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SET_UP = {
    "explain.md": for_explain,
    "results.md": for_results,
    "label-studio.md": for_label_studio,
    "training.md": for_training,
    "retrieval.md": for_retrieval,
    "risk.md": for_risk,
    "zero-shot.md": for_zero_shot,
    "labels.md": lambda request, workspace: {ENCODER: request.getfixturevalue("hub_model")(ENCODER)},
    "preprocessing.md": lambda request, workspace: {"hatexplain": "posts.csv"},
}
WITH_SERVER = {"label-studio.md": pytest.mark.xdist_group("label-studio")}


@pytest.fixture
def one_epoch(monkeypatch, worker_in_this_process):
    usual = Plan.settings
    monkeypatch.setattr(Plan, "settings", lambda *given: usual(*given).model_copy(update={"epochs": 1}))


@pytest.mark.parametrize(
    "page", [pytest.param(page, marks=WITH_SERVER.get(page, ())) for page in PAGES if commands(page)]
)
def test_the_commands_run(page, files, one_epoch, highlights, workspace, request):
    stand_ins = SET_UP[page](request, workspace) if page in SET_UP else {}
    for command in commands(page):
        swapped = (stand_ins.get(word, word) for word in command)
        result = highlights(*(word for words in swapped for word in (words if isinstance(words, list) else [words])))
        assert result.exit_code in ({0, 1} if "--fail-on" in command else {0}), (command, result.stderr)


def test_the_python_api_in_ten_lines_runs(one_epoch, capsys):
    (code,) = blocks("reference.md", "python")
    assert len(code.strip().splitlines()) <= 10
    exec(code, {})
    assert "mean" in capsys.readouterr().out


def test_the_example_method_trains(one_epoch, tmp_path, monkeypatch):
    from pyhighlights_core.models import methods, registry

    (path := tmp_path / "double.py").write_text(blocks("architecture.md", "python")[0])
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(tmp_path)])
    monkeypatch.setitem(registry.METHODS, "double", registry.read_method_info(path))
    plain, double = start_grid(builtin("toy"), models=["dr", "double"], settings={"baselines": False})
    assert (plain.state, double.state) == ("finished", "finished")
    assert not double.stored_predictions(0).equals(plain.stored_predictions(0))


@pytest.mark.parametrize("page", sorted(PAGES.keys() - {"architecture.md"}))
def test_the_docs_import_only_public_names(page):
    for module, names in re.findall(r"from (pyhighlights_core\S*) import (.+)", PAGES[page]):
        assert module == "pyhighlights_core"
        assert set(names.split(", ")) <= set(pyhighlights_core.__all__)


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        folder = ROOT if page == "README.md" else ROOT / "docs"
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
            assert (folder / path).exists(), (page, path)
            headings = re.findall(r"^#+ (.*)", PAGES.get(Path(path).name or page, ""), re.MULTILINE)
            assert not anchor or anchor in (re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings), (
                page,
                anchor,
            )
