"""Fetches a file once, checks its digest, and unpacks it once."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.archives import unpack
from pyhighlights_core.io.files import digest
from pyhighlights_core.storage import default_home, replacing

Progress = Callable[[int, int], None]
"""Told the bytes so far and the bytes in all; the second is 0 when the server does not say."""

_CHUNK_BYTES = 256 * 1024


def default_directory() -> Path:
    return default_home() / "downloads"


def is_remote(url: str | Path) -> bool:
    return str(url).startswith(("http://", "https://"))


def cached_path(directory: Path, name: str, url: str | Path, sha256: str | None) -> Path:
    """Where a download is kept. A pinned file has one place, wherever it came from."""
    key = sha256.lower() if sha256 else hashlib.sha256(str(url).encode()).hexdigest()
    return directory / key[:16] / name


def fetch_file(url: str | Path, path: Path, sha256: str | None = None, progress: Progress | None = None) -> Path:
    """The file at `url`, kept as `path`. `url` may be the path of a copy that the user fetched."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock"):
        if is_remote(url):
            _download(str(url), path, sha256, progress)
        else:
            _copy(Path(url).expanduser(), path, sha256)
    return path


def fetch_archive(
    url: str | Path, archive: Path, root: Path, sha256: str | None = None, progress: Progress | None = None
) -> Path:
    """Fetch `url` to `archive`, unpack that into `root`, and return `root`. A second call needs no network."""
    if is_remote(url) and root.is_dir():
        return root
    fetch_file(url, archive, sha256, progress)
    root.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(root.parent / ".lock"), tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        # Nothing but its digest says that a file of the user's is still the one unpacked before.
        if root.is_dir() and (sha256 or is_remote(url)):
            return root
        unpacked = Path(scratch, "new")
        unpacked.mkdir()
        with evict_on_error(archive):
            unpack(archive, unpacked)
        if root.is_dir():
            root.rename(Path(scratch, "old"))
        unpacked.rename(root)
    return root


@contextmanager
def evict_on_error(*cached: Path) -> Iterator[None]:
    """Without a digest, a login page is cached in a file's place, and would never be fetched anew."""
    try:
        yield
    except InputError:
        for path in cached:
            path.unlink(missing_ok=True)
        raise


def _copy(source: Path, path: Path, sha256: str | None) -> None:
    if not source.is_file():
        raise InputError(f"There is no file {source}.", code="missing-file")
    if sha256 and (found := digest(source)) != sha256.lower():
        raise InputError(
            f"{source.name} is not the expected file. It may be incomplete, or another release. Fetch it again, and "
            f"hand it over as it came, not unpacked. (Its SHA-256 digest begins {found[:12]}, not {sha256[:12]}.)",
            code="digest-mismatch",
        )
    with replacing(path) as scratch:
        shutil.copyfile(source, scratch)


def _download(url: str, path: Path, sha256: str | None, progress: Progress | None) -> None:
    import pooch
    import requests

    with _progress_reporter(path.name, progress) as report:
        downloader = pooch.HTTPDownloader(progressbar=_PoochProgressBar(report), chunk_size=_CHUNK_BYTES)
        try:
            pooch.retrieve(url, sha256, fname=path.name, path=path.parent, downloader=downloader)
        except requests.RequestException as error:
            answer = error.response
            cause = "the connection failed" if answer is None else f"the server answered {answer.status_code}"
            raise InputError(
                f"{url} could not be downloaded: {cause}. Try again, or fetch the file elsewhere and hand it over: "
                "on the Audit page, or by giving its path after the corpus's name on the command line.",
                code="download-failed",
            ) from error
        except ValueError as error:
            raise InputError(
                f"The file at {url} does not have the expected SHA-256 digest {sha256}, so it was not kept. "
                "Its publisher may have changed it, or a network login page may have answered in its place.",
                code="digest-mismatch",
            ) from error


@contextmanager
def _progress_reporter(name: str, progress: Progress | None) -> Iterator[Progress]:
    """The caller's way to show progress, or else a bar on standard error."""
    if progress:
        yield progress
        return
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = bars.TextColumn(name, markup=False), bars.BarColumn(), bars.DownloadColumn(), bars.TimeRemainingColumn()
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(name, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


class _PoochProgressBar:
    """What pooch expects of a progress bar."""

    def __init__(self, report: Progress) -> None:
        self.report, self.done, self.total = report, 0, 0

    def update(self, size: int) -> None:
        self.done += size
        self.report(min(self.done, self.total or self.done), self.total)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
