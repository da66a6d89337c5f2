"""What a model has already computed, kept so that nobody waits for it twice."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from pyhighlights_core.errors import DamagedFile, InputError
from pyhighlights_core.storage import FORMAT, check_format

# Below SQLite's limit on the parameters of one statement.
_KEYS_PER_QUERY = 900
_TIMEOUT_SECONDS = 60


class Cache:
    """Bytes by key, in one SQLite file that several processes may use at once. Deleting it loses only time.

    A key is text of any length: only its digest is stored.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def get_many(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The values of those keys that are stored."""
        wanted = {_digest(key): key for key in keys}
        digests, found = list(wanted), {}
        with self._connect() as database:
            for start in range(0, len(digests), _KEYS_PER_QUERY):
                some = digests[start : start + _KEYS_PER_QUERY]
                rows = database.execute(
                    f"SELECT key, value FROM entries WHERE key IN ({','.join('?' * len(some))})", some
                )
                found.update({wanted[digest]: value for digest, value in rows})
        return found

    def put_many(self, values: Mapping[str, bytes]) -> None:
        """Stores all of them or none."""
        with self._connect() as database:
            rows = ((_digest(key), value) for key, value in values.items())
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", rows)

    def clear(self) -> None:
        """Overwrites what it held, and gives the room back."""
        if self.path.exists():
            with self._connect() as database:
                database.executescript("PRAGMA secure_delete = ON; DELETE FROM entries; VACUUM")

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=_TIMEOUT_SECONDS)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                check_format(version, self.path)
                if not version:
                    database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB NOT NULL)")
                    database.execute(f"PRAGMA user_version = {FORMAT}")
                yield database
        except sqlite3.OperationalError as error:
            raise InputError(f"The cache {self.path} cannot be used: {error}.", code="unreadable-file") from error
        except sqlite3.DatabaseError as error:
            raise DamagedFile(
                f"The cache {self.path} is damaged. Delete it: what it held is computed again.", code="damaged-file"
            ) from error


def model_identity(name: str) -> str:
    """Text that changes when the model's files do: a hub model's commit, or the state of a folder's files.

    The hub's own errors pass through, so call it inside `models.pretrained.translate_load_errors`.
    """
    folder = os.path.expanduser(name)  # noqa: PTH111
    if os.path.isdir(folder):  # noqa: PTH112  (false, not an error, for a name too long)
        return _folder_identity(Path(folder).resolve())
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        file = hf_hub_download(name, "config.json")
    except EntryNotFoundError as missing:
        # A static embedding model has only the list of its modules.
        try:
            file = hf_hub_download(name, "modules.json")
        except EntryNotFoundError:
            raise missing from None
    # A downloaded file lies in a folder that is named after its commit.
    return f"{name}@{Path(file).parent.name}"


def _folder_identity(folder: Path) -> str:
    # One level down as well: sentence-transformers keeps its pooling and dense layers there.
    files = sorted(path for pattern in ("[!.]*", "[!.]*/[!.]*") for path in folder.glob(pattern) if path.is_file())
    states = [(str(path), (state := path.stat()).st_size, state.st_mtime_ns, state.st_ctime_ns) for path in files]
    return hashlib.sha256(json.dumps(states).encode()).hexdigest()


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()
