"""The folder that Hugging Face builds a Space from."""

import re
import shutil
from importlib import metadata
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.hosting import caps
from pyhighlights_core.hosting.app_files import PACKAGE, app_folder

_DISTRIBUTION = "highlights-workbench"
# The demo has no tests to run, no cluster, and opens no dataset by name.
_UNUSED_EXTRAS = ("dev", "ray", "hub")
_CARD = f"""\
---
title: Highlights Workbench
emoji: 🖍️
colorFrom: yellow
colorTo: blue
sdk: docker
app_port: 7860
license: apache-2.0
short_description: Audit a corpus, and read the words a model relies on
---

# Highlights Workbench

**Can I trust this corpus, and is the model right for the right words?** The demo opens on a model that looks good,
is caught on a shortcut, and is mended. Its hotel reviews are generated, and it was trained when this Space was built.

{caps.SUMMARY}
"""


def assemble(out: Path) -> None:
    """Write the app, its Dockerfile and its card into `out`: a new folder, a Space's clone, or an earlier result."""
    if any(out.resolve().is_relative_to(source.resolve()) for source in (PACKAGE, app_folder() / "pages")):
        raise InputError(
            f"{out} is inside the workbench's own code. Choose a folder elsewhere.", code="would-overwrite"
        )
    if not _may_overwrite(out):
        raise InputError(
            f"{out} holds other files. Choose a new or empty folder, or the clone of a new Space.",
            code="would-overwrite",
        )
    requirements, licence = _from_metadata()
    for source in (PACKAGE, app_folder() / "pages"):
        shutil.rmtree(out / source.name, ignore_errors=True)
        shutil.copytree(source, out / source.name, ignore=shutil.ignore_patterns("__pycache__", "_app", ".*"))
    # By name, so that the secrets.toml beside it stays behind.
    (out / ".streamlit").mkdir(exist_ok=True)
    for name in ("app.py", ".streamlit/config.toml"):
        shutil.copyfile(app_folder() / name, out / name)
    written = {
        "Dockerfile": Path(__file__).with_name("space.Dockerfile").read_text(encoding="utf-8"),
        "README.md": _CARD,
        "requirements.txt": "".join(f"{line}\n" for line in requirements),
        "LICENSE": licence,
        ".gitignore": "__pycache__/\n.streamlit/secrets.toml\n",
        ".dockerignore": ".git\n.streamlit/secrets.toml\n",
    }
    for name, text in written.items():
        # Unix line ends on Windows too, since the image's shell reads these.
        (out / name).write_text(text, encoding="utf-8", newline="\n")


def _may_overwrite(out: Path) -> bool:
    names = {path.name for path in out.iterdir() if not path.name.startswith(".")} if out.exists() else set()
    card = (out / "README.md").read_bytes() if "README.md" in names else b""
    # A new Space's clone holds nothing but its card. A checkout of this project has no card.
    return not names or (b"\nsdk: docker" in card and (len(names) == 1 or PACKAGE.name in names))


def _from_metadata() -> tuple[list[str], str]:
    try:
        installed = metadata.distribution(_DISTRIBUTION)
    except metadata.PackageNotFoundError as error:
        raise InputError(
            "Install the workbench first, with `make install` or `pip install .`.", code="not-installed"
        ) from error
    lines = (re.fullmatch(r"""(.*?)(?: *; *extra == ['"](.*)['"])?""", line) for line in installed.requires or ())
    wanted = {line[1] for line in lines if line and line[2] not in _UNUSED_EXTRAS}
    licence = installed.read_text("licenses/LICENSE") or (app_folder() / "LICENSE").read_text(encoding="utf-8")
    return sorted(line for line in wanted if not line.startswith(_DISTRIBUTION)), licence
