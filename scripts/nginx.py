"""Fetch the proxy that the tests put before a team server. Without it, that test is skipped."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.debian import can_install

_FOLDER = Path(sys.prefix, "nginx")


def installed_nginx() -> str | None:
    return shutil.which("nginx") or shutil.which("nginx", path=_FOLDER / "usr" / "sbin")


def unpack_nginx() -> None:
    """Installing Debian's package would also start a web server on port 80."""
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "download", "-qq", "nginx"], cwd=scratch, check=True)
        subprocess.run(["dpkg", "--extract", *Path(scratch).glob("*.deb"), _FOLDER], check=True)


if __name__ == "__main__" and not installed_nginx() and can_install():
    unpack_nginx()
