"""Find a Chromium for the tests, or install one."""

import shutil
import subprocess
import sys

from scripts.debian import apt_install, can_install


def installed_chromium() -> str | None:
    """A Chromium on PATH, or None for the one that Playwright keeps."""
    # The headless shell first: it draws no window of its own around each page.
    names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


def install_chromium() -> None:
    # The system's package also brings the libraries that a browser needs.
    if can_install():
        apt_install("chromium-headless-shell", "fonts-liberation")
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__" and not installed_chromium():
    install_chromium()
