"""The methods on offer, read off the files in `methods/` without importing torch.

A method's file is named after it and defines one subclass of `Method`. Its docstring has three paragraphs:
"Title: what sets it apart", when to pick it, and its citation. It may set these to literal values:
`DEFAULTS` and `PUBLISHED`, the settings in which it departs from each recipe, and `EVOLVED`.
"""

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import listing, quoted

DEFAULT_METHOD = "fr"


@dataclass(frozen=True)
class MethodInfo:
    title: str
    idea: str
    advice: str
    citation: str
    defaults: dict[str, Any]
    published: dict[str, Any]
    evolved: bool
    """Its selector is found by search, and gets no gradient."""

    def aims_at_sparsity(self, improved: bool) -> bool:
        """As published, a search keeps as few words as it can."""
        return improved or not self.evolved


def read_method_info(path: Path) -> MethodInfo:
    module = ast.parse(path.read_bytes())
    heading, advice, citation = (" ".join(part.split()) for part in (ast.get_docstring(module) or "").split("\n\n"))
    title, _, idea = heading.partition(": ")
    stated = {ast.unparse(line.targets[0]): line.value for line in module.body if isinstance(line, ast.Assign)}

    def value(name: str, otherwise: Any) -> Any:
        return ast.literal_eval(stated[name]) if name in stated else otherwise

    return MethodInfo(
        title, idea, advice, citation, value("DEFAULTS", {}), value("PUBLISHED", {}), value("EVOLVED", False)
    )


_FILES = sorted((Path(__file__).parent / "methods").glob("[a-z]*.py"), key=lambda f: (f.stem != DEFAULT_METHOD, f))
METHODS = {path.stem: read_method_info(path) for path in _FILES}


def method_name(typed: str) -> str:
    """'grat' for 'G-RAT'."""
    name = re.sub(r"[\s-]", "", typed.lower())
    if name not in METHODS:
        raise InputError(
            f"There is no model {quoted(typed)}.",
            Hint(f"Choose {listing(METHODS, most=99, last='or')}.", "model"),
            code="invalid-option",
        )
    return name
