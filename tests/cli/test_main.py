import errno

import pandas as pd
import pytest

from pyhighlights_core.version import __version__


def test_the_version_is_printed(highlights):
    assert highlights("--version").stdout == f"highlights-workbench {__version__}\n"


@pytest.mark.parametrize(
    ("words", "meant"),
    [(["audti"], "audit"), (["evaluate", "riks"], "risk"), (["train", "toy", "--set", "epoch=2"], "epochs")],
)
def test_a_slip_gets_a_suggestion(highlights, words, meant):
    result = highlights(*words)
    assert (result.exit_code, f'Did you mean "{meant}"?' in result.stderr) == (2, True)


def test_a_full_disk_is_called_that(highlights, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "Error writing bytes to file")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", full)
    result = highlights("train", "toy")
    assert (result.exit_code, "The disk is full" in result.stderr) == (2, True)
