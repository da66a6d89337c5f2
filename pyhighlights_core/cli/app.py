"""highlights app"""

import os
import runpy
import sys
from pathlib import Path
from typing import Annotated

import typer

_PACKAGE = Path(__file__).parents[1]


def command(port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8501.")] = None) -> None:
    """Open the workbench in a browser."""
    # A wheel carries the app inside the package; in a checkout it sits beside it.
    folder = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
    sys.argv = ["streamlit", "run", os.fspath(folder / "app.py"), *([f"--server.port={port}"] if port else [])]
    runpy.run_path(os.fspath(folder / "pages" / "frame" / "serve.py"))
