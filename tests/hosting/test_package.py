"""The wheel, installed in a clean environment outside the checkout."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from tests.app_server import ROOT, running_app
from tests.hosting.installing import FULL, lend_dependencies, scripts_of, stranger

SOURCES = ("app.py", "pages", "pyhighlights_core", "pyproject.toml", "requirements.txt", "README.md", "LICENSE")
PATIENCE = {"timeout": 120_000}
THEME_BLUE = "rgb(31, 111, 181)"


@pytest.fixture
def user():
    with stranger() as made:
        made.run(made.python, "-m", "venv", *([] if FULL else ["--without-pip"]), made.home / "venv")
        lend_dependencies(made.home / "venv")
        yield made


def script(user, name):
    return scripts_of(user.home / "venv") / name


def repository(user):
    """The working tree as a git repository of the user's."""
    folder = user.home / "repository"
    (folder / ".streamlit").mkdir(parents=True)
    for name in (*SOURCES, ".gitignore", ".streamlit/config.toml"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    user.own(folder)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for words in (["init"], ["add", "."], [*author, "commit", "-m", "The working tree"]):
        user.run("git", *words, cwd=folder)
    return folder


def install(user, requirement):
    borrowed = [] if FULL else ["--no-build-isolation", "--no-deps", "--ignore-installed"]
    user.run(script(user, "python"), "-m", "pip", "install", *borrowed, requirement)


def check_the_app(user, command, page, log, **options):
    with running_app(log, command, **user.options | options) as address:
        page.goto(f"{address}/train", **PATIENCE)
        expect(page.get_by_role("link", name="Evaluate")).to_be_visible(**PATIENCE)
        assert page.get_by_role("dialog").count() == 0, "the first link after a start must not be 'not found'"
        page.goto(address, **PATIENCE)
        expect(page.get_by_test_id("stBaseButton-primary").first).to_have_css(
            "background-color", THEME_BLUE, **PATIENCE
        )


def test_the_wheel_does_the_main_job(user, page, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", user.home], cwd=ROOT, check=True)
    (wheel,) = user.home.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert any(name.endswith("licenses/LICENSE") for name in names)
    assert not [name for name in names if "secrets.toml" in name or name.endswith(".pyc")]
    install(user, wheel)
    found = user.run(
        script(user, "python"), "-c", "import importlib.util as u; print(u.find_spec('pyhighlights_core'))"
    )
    assert str(user.home / "venv") in found

    highlights = script(user, "highlights")
    user.run(highlights, "audit", "toy", "--html", "report.html")
    user.run(highlights, "prepare", "toy", "--remove-leakage", "--out", "repaired")
    quick = [f"--set={setting}" for setting in ("epochs=1", "baselines=false", "hidden_size=8")]
    assert (
        "f1"
        in json.loads(user.run(highlights, "train", "repaired", "--name=first", "--json", *quick))["metrics"]["test"]
    )
    user.run(highlights, "export", "first", "--out", "tasks")
    user.run(highlights, "space", "--out", "space")
    for name in ("report.html", "tasks/label-studio-seed=0.json", "space/pages/audit/page.py", "space/LICENSE"):
        assert (user.home / name).stat().st_size
    check_the_app(user, [highlights, "app", "--port"], page, tmp_path / "app.log")


def test_a_git_url_installs_the_app(user, page, tmp_path):
    install(user, f"git+{repository(user).as_uri()}")
    shutil.rmtree(user.home / "repository")
    user.run(script(user, "highlights"), "space", "--out", "space")
    for name in ("app.py", ".streamlit/config.toml", "pages/frame/logo.svg"):
        assert (user.home / "space" / name).read_bytes() == (ROOT / name).read_bytes()
    check_the_app(user, [script(user, "highlights"), "app", "--port"], page, tmp_path / "app.log")


def test_requirements_and_streamlit_run_are_enough(user, page, tmp_path):
    folder = repository(user)
    user.run(script(user, "python"), "-m", "pip", "install", "-r", "requirements.txt", cwd=folder)
    command = [script(user, "python"), "-m", "streamlit", "run", "app.py", "--server.port"]
    check_the_app(user, command, page, tmp_path / "app.log", cwd=folder)
