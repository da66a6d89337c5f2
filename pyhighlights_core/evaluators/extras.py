"""Libraries that only an evaluator needs."""

from importlib.util import find_spec

from pyhighlights_core.errors import InputError


def require(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(f'This needs an extra: pip install "highlights-workbench[{extra}]"')
