"""Programs for the tests, from Debian's packages."""

import os
import platform
import subprocess
import sys


def can_install() -> bool:
    """As root on Debian, as in CI."""
    return sys.platform == "linux" and os.geteuid() == 0 and platform.freedesktop_os_release()["ID"] == "debian"


def apt_install(*arguments: str) -> None:
    quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    subprocess.run(["apt-get", "install", "-y", "-qq", *arguments], check=True, env=quiet)
