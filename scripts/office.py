"""Install the programs with which the tests open downloads. Without them, those tests are skipped."""

import shutil

from scripts.debian import apt_install, can_install

PACKAGES = {"pdflatex": "texlive-latex-base", "pdftotext": "poppler-utils", "soffice": "libreoffice-calc-nogui"}

if __name__ == "__main__":
    missing = [package for program, package in PACKAGES.items() if not shutil.which(program)]
    if missing and can_install():
        apt_install("--no-install-recommends", *missing)
