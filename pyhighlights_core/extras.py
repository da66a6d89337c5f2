"""The libraries that only some features need."""

from importlib.util import find_spec

from pyhighlights_core.errors import InputError

_DISTRIBUTIONS = {"Stemmer": "PyStemmer"}


def require(feature: str, *modules: str) -> None:
    """Names the libraries, not our extra: where the app runs from a checkout, pip does not know this project."""
    if missing := [_DISTRIBUTIONS.get(name, name.replace("_", "-")) for name in modules if not find_spec(name)]:
        raise InputError(
            f"{feature} needs more to be installed where the app runs: pip install {' '.join(missing)}",
            code="missing-library",
        )
