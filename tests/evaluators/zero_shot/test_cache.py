import sqlite3
from contextlib import closing

from pyhighlights_core.cache import Cache, model_identity
from tests.helpers import refused


def test_values_come_back_by_key_in_any_number(tmp_path):
    values = {f"key'{number}\0é": bytes([number % 256]) for number in range(2500)}
    Cache(tmp_path / "new" / "cache.sqlite").put_many(values)
    assert Cache(tmp_path / "new" / "cache.sqlite").get_many([*values, "absent"]) == values


def test_a_newer_cache_is_refused_untouched(tmp_path):
    path = tmp_path / "cache.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with refused("newer-format"):
        Cache(path).put_many({"a": b"1"})
    assert path.read_bytes() == before


def test_a_damaged_cache_says_what_to_do(tmp_path):
    (tmp_path / "cache.sqlite").write_bytes(b"not a database" * 100)
    with refused("damaged-file", "cache.sqlite", "Delete it"):
        Cache(tmp_path / "cache.sqlite").get_many(["a"])


def test_a_folders_identity_follows_its_files(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"one")
    first = model_identity(str(tmp_path))
    assert model_identity(str(tmp_path)) == first
    (tmp_path / "model.safetensors").write_bytes(b"other")
    assert model_identity(str(tmp_path)) != first
