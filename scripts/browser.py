"""Find a Chromium for the tests, or install one."""

import os
import platform
import shutil
import subprocess
import sys


def installed_chromium() -> str | None:
    """A Chromium on PATH, or None for the one that Playwright keeps."""
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def install_chromium() -> None:
    # As root on Debian, as in CI, the system's package also brings the libraries that a browser needs.
    if sys.platform == "linux" and os.geteuid() == 0 and platform.freedesktop_os_release()["ID"] == "debian":
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", "chromium"], check=True)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__" and not installed_chromium():
    install_chromium()
