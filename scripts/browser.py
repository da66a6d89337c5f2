"""Find a Chromium for the tests, or install one."""

import shutil
import subprocess
import sys

from scripts.debian import apt_install, can_install


def installed_chromium(touch: bool = False) -> str | None:
    """A Chromium on PATH, or None for the one that Playwright keeps."""
    # The headless shell first: it draws no window of its own around each page. A tap needs the full browser.
    names = ["chromium-headless-shell"] * (not touch) + ["chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


def install_chromium() -> None:
    # The system's package also brings the libraries that a browser needs.
    if can_install():
        apt_install("chromium", "chromium-headless-shell")
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__" and not installed_chromium(touch=True):
    install_chromium()
