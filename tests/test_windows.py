"""What Windows does differently, brought about on any system."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from pyhighlights_core import storage
from pyhighlights_core.cli.main import cli
from tests.helpers import corpus_of, stored_run


def refuse(monkeypatch, method, times):
    usual, refusals = getattr(Path, method), iter(range(times))

    def busy(*arguments):
        if next(refusals, None) is not None:
            raise PermissionError(13, "The file is being used by another process")
        return usual(*arguments)

    monkeypatch.setattr(Path, method, busy)


def test_a_file_that_is_busy_for_a_moment_is_written_and_read(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_SECONDS_FOR_A_BUSY_FILE", 60)
    for method in ("replace", "read_bytes"):
        refuse(monkeypatch, method, times=3)
    storage.write_json(tmp_path / "results.json", {"seeds": 2})
    assert storage.read_json(tmp_path / "results.json") == {"seeds": 2}


def test_a_file_that_stays_busy_keeps_what_it_held(tmp_path, monkeypatch):
    storage.write_json(path := tmp_path / "results.json", {"seeds": 1})
    monkeypatch.setattr(storage, "_SECONDS_FOR_A_BUSY_FILE", 0.05)
    refuse(monkeypatch, "replace", times=10_000)
    with pytest.raises(PermissionError):
        storage.write_json(path, {"seeds": 2})
    assert (storage.read_json(path), list(tmp_path.iterdir())) == ({"seeds": 1}, [path])


def test_any_language_is_printed_to_a_pipe_with_a_western_code_page(workspace):
    run = stored_run(workspace, corpus_of(train=[("a", "x"), ("b", "y")], test=[("καλό", "x")]))
    result = CliRunner(charset="cp1252").invoke(cli, ["predictions", run.id], catch_exceptions=False)
    assert "καλό" in result.stdout_bytes.decode()
