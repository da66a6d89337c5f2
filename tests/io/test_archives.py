import zipfile

import psutil

from pyhighlights_core.io import archives
from tests.helpers import refused


def zipped(path, *names):
    with zipfile.ZipFile(path, "w") as bundle:
        for name in names:
            bundle.writestr(name, "text")
    return path


def test_names_that_windows_forbids_are_percent_encoded_there(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "_ON_WINDOWS", True)
    out = tmp_path / "out"
    archives.unpack(zipped(tmp_path / "a.zip", "ham/why?.txt", "ham/why*.txt", "ham/D:/a.txt", "etc./é b.txt"), out)
    found = {path.relative_to(out).as_posix() for path in out.rglob("*.txt")}
    assert found == {"ham/why%3F.txt", "ham/why%2A.txt", "ham/D%3A/a.txt", "etc%2E/é b.txt"}


def test_a_refused_archive_is_not_left_open(tmp_path):
    archive = zipped(tmp_path / "a.zip", "../a.txt")
    with refused("unsafe-path", "../a.txt") as refusal:
        archives.unpack(archive, tmp_path / "out")
    assert str(archive) not in [file.path for file in psutil.Process().open_files()]
    assert refusal.value  # Held until here, so that its traceback could keep the file open.
