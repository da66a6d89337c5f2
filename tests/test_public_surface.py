"""What a release has offered must stay. `python -m tests.test_public_surface` prints what is offered now."""

import inspect
import subprocess
import sys
from pathlib import Path

import typer

import pyhighlights_core
from pyhighlights_core.cli.main import cli
from pyhighlights_core.models.settings import Settings


def python_names():
    for name in pyhighlights_core.__all__:
        value = getattr(pyhighlights_core, name)
        has_parameters = callable(value) and not (isinstance(value, type) and issubclass(value, Exception))
        parameters = inspect.signature(value).parameters.values() if has_parameters else ()
        # Those that can be given by position carry theirs, so that a new one cannot go before them.
        yield (
            name,
            [f"{at}:{p.name}" if p.kind == p.POSITIONAL_OR_KEYWORD else p.name for at, p in enumerate(parameters)],
        )


def flags(command):
    return [flag for p in command.params for flag in (*p.opts, *p.secondary_opts) if flag[0] == "-"]


def commands(group, path):
    if flags(group):
        yield path, flags(group)
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if hasattr(command, "list_commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", flags(command)


def offered():
    return dict(
        [*python_names(), *commands(typer.main.get_command(cli), "highlights"), ("--set", [*Settings.model_fields])]
    )


def test_nothing_is_taken_away_or_added_by_accident():
    lines = Path(__file__).with_name("public_surface.txt").read_text().splitlines()
    pinned = {name.strip(): set(words.split()) for name, _, words in (line.partition("=") for line in lines)}
    assert {name: set(words) for name, words in offered().items()} == pinned


def test_the_package_and_its_help_load_no_model_library():
    script = (
        "import sys; from pyhighlights_core.cli.main import cli\n"
        "for words in ['--help'], ['evaluate', '--help']: cli(words, standalone_mode=False)\n"
        "sys.exit(' '.join({'torch', 'transformers', 'streamlit', 'ray', 'numba'} & set(sys.modules)) or 0)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


if __name__ == "__main__":
    for offer, words in offered().items():
        print(offer, "=", *words)
