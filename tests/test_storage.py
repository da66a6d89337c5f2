"""Interrupted writers, and workspaces that cannot be written or have lost a folder."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pyhighlights_core import Splitter, open_corpus
from pyhighlights_core.audit.labels.vectors import vectors_cache
from pyhighlights_core.errors import message
from pyhighlights_core.io.writing import write_splits
from pyhighlights_core.storage import replacing, scratch_folder, sweep, write_json
from pyhighlights_core.workspace.deletion import Deletion
from tests.helpers import corpus_of, refused, stored_run

CORPUS = corpus_of(train=[(f"text {number}", "ab"[number % 2]) for number in range(40)])
WRITER = """
import sys, pathlib
from pyhighlights_core.storage import replacing, scratch_folder
with replacing(pathlib.Path(sys.argv[1], "model")) as file, scratch_folder(pathlib.Path(sys.argv[1])) as folder:
    file.write_text("half"), (folder / "part").write_text("half")
    print(flush=True), input()
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("is_killed", [False, True])
def test_splits_that_are_cut_short_at_any_move_are_never_mixed_and_can_be_written_again(
    tmp_path, monkeypatch, is_killed
):
    old, new, move = Splitter().apply(CORPUS), Splitter(val=0, seed=1).apply(CORPUS), Path.replace
    write_splits(new, whole := tmp_path / "whole")
    write_splits(old, out := tmp_path / "out")
    for folder in (out, whole):
        (folder / "README").write_text("mine")
    before = contents(out)
    for survived in range(20):
        turns = iter(range(100))

        def interrupted(path, target, turns=turns, survived=survived):
            # A killed process cannot put anything back either.
            if (turn := next(turns)) == survived or (is_killed and turn > survived):
                raise KeyboardInterrupt
            return move(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", interrupted)
            try:
                write_splits(new, out)
                break
            except KeyboardInterrupt:
                left = contents(out)
        if left != before:
            assert is_killed
            visible = {pair for pair in left.items() if not pair[0].startswith(".")}
            assert visible <= before.items() or visible <= contents(whole).items()
            with refused("unfinished-write", "out"):
                open_corpus(out)
        write_splits(new, out)
        assert contents(out) == contents(whole)
        write_splits(old, out)
    assert 5 < survived < 19


@pytest.mark.slow
def test_a_writers_scratch_files_are_swept_once_it_is_killed_and_not_before(workspace):
    folder = workspace.root / "runs" / "one"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, folder], cwd=Path(__file__).parents[1], **pipes) as writer:
        writer.stdout.readline()
        for path in (present := set(folder.iterdir())):
            os.utime(path, (0, 0))
        workspace.store(CORPUS)
        assert set(folder.iterdir()) == present != set()
        writer.kill()
    workspace.store(CORPUS)
    assert not list(folder.iterdir())


def test_a_sweep_spares_this_process_the_users_files_and_recent_leftovers_without_a_lock(tmp_path):
    old, recent, own = (tmp_path / name for name in (f".{'a' * 32}.partial", f".{'b' * 32}.partial", ".my.partial"))
    for path in (old, recent, own):
        path.touch()
    for path in (old, own):
        os.utime(path, (0, 0))
    with replacing(tmp_path / "file") as file, scratch_folder(tmp_path) as folder:
        file.write_text("whole")
        sweep(tmp_path)
        assert file.exists() and folder.exists()
    assert set(tmp_path.iterdir()) == {recent, own, tmp_path / "file"}


def test_a_run_whose_corpus_folder_was_deleted_says_so_and_works_once_it_is_back(workspace, highlights):
    run = stored_run(workspace, corpus := Splitter().apply(CORPUS))
    shutil.rmtree(workspace.corpus_folder(corpus.fingerprint))
    with refused("corpus-deleted", corpus.fingerprint):
        workspace.run(run.id).corpus()
    assert highlights("predictions", run.id).exit_code == 2
    workspace.store(corpus)
    assert highlights("predictions", run.id).exit_code == 0


def test_cached_vectors_go_with_a_corpus_and_not_with_one_of_its_copies(workspace):
    original, copy = workspace.store(CORPUS), workspace.store(Splitter().apply(CORPUS))
    (cache := vectors_cache(workspace.root)).put_many({"text 1": b"its vector"})
    Deletion.of(workspace, copy, "copy").carry_out(workspace)
    assert cache.get_many(["text 1"])
    Deletion.of(workspace, original, "corpus").carry_out(workspace)
    assert b"its vector" not in cache.path.read_bytes()


@pytest.mark.parametrize("number", [errno.EACCES, errno.EROFS])
def test_a_read_only_folder_is_named_in_place_of_the_scratch_file(tmp_path, monkeypatch, number):
    # File modes would not stop an administrator, as whom tests may run.
    def refuse(path, *arguments, **options):
        raise OSError(number, os.strerror(number), str(path))

    monkeypatch.setattr(Path, "write_text", refuse)
    with pytest.raises(OSError) as caught:
        write_json(tmp_path / "workspace.json", {})
    said = message(caught.value)
    assert (said.code, str(tmp_path) in said, ".partial" in said) == ("read-only", True, False)
