"""Reading the files of a published corpus, with errors that name the file and the row."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyhighlights_core.errors import InputError


@contextmanager
def layout_errors(place: str, corpus: str) -> Iterator[None]:
    """Turn whatever a file in another layout raises into a message about `place`."""
    try:
        yield
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, AttributeError, ValueError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{place} is not in the layout of {corpus}: {cause}.", code="wrong-layout") from error


def member(root: Path, name: str) -> Path:
    """The file `name` under `root`. The name may come from the archive, so it must not lead out of it."""
    path = (root / name).resolve()
    if not (path.is_relative_to(root.resolve()) and path.is_file()):
        raise InputError(
            f"The archive holds no file {root.name}/{name}. Is it the right archive for this corpus?",
            code="missing-file",
        )
    return path
