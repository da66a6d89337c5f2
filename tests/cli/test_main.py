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
