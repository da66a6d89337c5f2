"""highlights explain"""

from typing import Annotated

import typer

from pyhighlights_core.cli.output import AsJson
from pyhighlights_core.cli.source import takes_corpus
from pyhighlights_core.cli.trained import report_training
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.explain.launch import DEFAULT_METHOD, explain_model
from pyhighlights_core.explain.own_model import Method
from pyhighlights_core.wording import quoted

_CLASSES_HELP = "The corpus's class for an output of the model that is named otherwise. Repeat it for each."
_METHOD_HELP = "How words are scored: by leaving each out, or by gradients, which is faster on long texts."


@takes_corpus
def command(
    corpus: Corpus,
    model: Annotated[str, typer.Option(metavar="NAME", help="A Hugging Face sequence classifier, or its folder.")],
    classes: Annotated[list[str] | None, typer.Option(metavar="OUTPUT=CLASS", help=_CLASSES_HELP)] = None,
    method: Annotated[Method, typer.Option(help=_METHOD_HELP)] = DEFAULT_METHOD,
    name: Annotated[str | None, typer.Option(help="By default the corpus's name and the model's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run your own model over the test texts, score each word for or against its answer, and wait."""
    report_training(explain_model(corpus, model, classes=_mapping(classes or []), method=method, name=name), as_json)


def _mapping(flags: list[str]) -> dict[str, str]:
    """A class may hold a comma, so commas part a flag only where each part has its own equals sign."""
    mapping: dict[str, str] = {}
    for flag in flags:
        parts = flag.split(",")
        for entry in parts if all("=" in part for part in parts) else [flag]:
            output, _, name = (side.strip() for side in entry.partition("="))
            if not output or not name:
                text = f"--classes takes OUTPUT=CLASS, such as LABEL_0=negative, not {quoted(entry)}."
                raise InputError(text, code="invalid-option")
            if mapping.setdefault(output, name) != name:
                raise InputError(f"--classes gives {quoted(output)} two classes.", code="conflicting-options")
    return mapping
