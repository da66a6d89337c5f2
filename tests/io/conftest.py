import pytest

from pyhighlights_core.io import ReadOptions, read_corpus


@pytest.fixture
def write(tmp_path):
    """write("train/a.csv", text or bytes) is the path of that new file."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load(write):
    """load(content, "name.csv", **options) is the corpus in one file."""
    return lambda content, name="corpus.csv", **options: read_corpus(write(name, content), ReadOptions(**options))
