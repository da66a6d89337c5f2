"""Methods × settings × seeds, and the TOML file that states them."""

import itertools
import math
import tomllib
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.formats.decoding import decode
from pyhighlights_core.models.registry import DEFAULT_METHOD, METHODS, method_name
from pyhighlights_core.models.settings import MODEL_SETTINGS, PHRASE_SETTINGS, parse_settings
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import listing, quoted, validation_reason

MAX_SEEDS = 100
MAX_RUNS = 100
_LARGEST_SEED = 2**32 - 1
_TOML_HINT = "Write true and false in lower case, names in straight quotes, and a Windows path in single quotes."


class Cell(NamedTuple):
    name: str
    model: str
    changes: dict[str, Any]


@dataclass
class Grid:
    """Checked on creation, which is quick, so that a mistake is refused before a large corpus is looked at."""

    models: Sequence[str] = (DEFAULT_METHOD,)
    seeds: Sequence[int] = (0,)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """A list holds the values to try."""
    name: str | None = None
    knowledge: str | Path | Sequence[str] | None = None
    links: str | None = None
    for_label: Sequence[str] = ()
    """Where a text has several labels, those that get yes-or-no runs."""

    def __post_init__(self) -> None:
        self.for_label = [self.for_label] if isinstance(self.for_label, str) else list(map(str, self.for_label))
        self.models = list(
            dict.fromkeys(map(method_name, [self.models] if isinstance(self.models, str) else self.models))
        )
        self.settings = {
            key: list(value) if isinstance(value, list | tuple) else [value] for key, value in self.settings.items()
        }
        # A list of phrases is one value. To try several, give a list of lists.
        lists = {key: self.settings[key] for key in PHRASE_SETTINGS if key in self.settings}
        self.settings |= {key: [",".join(one)] for key, one in lists.items() if all(isinstance(v, str) for v in one)}
        listed = isinstance(self.seeds, Sized) and 0 < len(self.seeds) <= MAX_SEEDS
        if not listed or not all(isinstance(seed, Integral) and 0 <= int(seed) <= _LARGEST_SEED for seed in self.seeds):
            raise InputError(
                "These seeds cannot be used.",
                Hint(f"Give a list of 1 to {MAX_SEEDS} seeds, each between 0 and {_LARGEST_SEED:,}.", "seeds"),
                code="invalid-option",
            )
        if not 0 < (runs := len(self.models) * math.prod(map(len, self.settings.values()))) <= MAX_RUNS:
            raise InputError(
                f"A grid has from 1 to {MAX_RUNS} runs. These methods and settings make {runs:,}.", code="over-limit"
            )
        for key, values in self.settings.items():
            for value in values:
                parse_settings({key: value})
        if (self.knowledge is not None or self.links) and "grounded" not in self.models:
            raise InputError(
                "Only the grounded method reads a knowledge base.",
                Hint("Choose it.", "model", "grounded"),
                code="conflicting-options",
            )

    def resolve_paths(self, folder: Path) -> "Grid":
        """With the relative paths that lead somewhere from `folder`, where its file lies, taken from there."""

        def resolve(name: Any) -> Any:
            is_there = isinstance(name, str) and name not in ("", "gru") and (folder / name).exists()
            return str(folder / name) if is_there else name

        paths = {key: list(map(resolve, self.settings[key])) for key in self.settings.keys() & set(MODEL_SETTINGS)}
        return replace(self, settings={**self.settings, **paths}, knowledge=resolve(self.knowledge))

    def cells(self, corpus_name: str) -> list[Cell]:
        """A run is named after what varies. An evolved method is left out of the supervised half of a table."""
        varied = [key for key, values in self.settings.items() if len(values) > 1]
        given = (self.name or "").strip()
        cells: dict[object, Cell] = {}
        for model, values in itertools.product(self.models, itertools.product(*self.settings.values())):
            changes = dict(zip(self.settings, values, strict=True))
            typed = parse_settings(changes)
            if "encoder" in varied and not typed.uses("finetune", [model]):
                changes.pop("finetune", None)
            if typed.supervised and METHODS[model].evolved and "supervised" in varied:
                continue
            words = [given or corpus_name, *([model] if len(self.models) > 1 or not given else [])]
            words += ["supervised"] if typed.supervised and ("supervised" in varied or not given) else []
            words += [
                f"{key}={_short(getattr(typed, key))}"
                for key in varied
                if key != "supervised" and typed.uses(key, [model])
            ]
            # A setting that this method or encoder never reads makes no new run.
            used = tuple(getattr(typed, key) for key in varied if typed.uses(key, [model]))
            cells.setdefault((model, used), Cell("-".join(words), model, changes))
        return list(cells.values())


def _short(value: object) -> str:
    value = "+".join(value) if isinstance(value, tuple) else value
    return str(value).lower() if isinstance(value, bool) else Path(str(value)).name or "none"


class _GridFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    models: list[str] | str = DEFAULT_METHOD
    seeds: list[int] = [0]
    settings: dict[str, Any] = {}
    name: str | None = None
    knowledge: str | list[str] | None = None
    links: str | None = None
    for_label: list[str] | str = []


def read_grid(data: bytes, name: str) -> Grid:
    try:
        return Grid(**dict(_GridFile.model_validate(tomllib.loads(decode(data, name, None)[0]))))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {error}. {_TOML_HINT}", code="malformed-file") from error
    except ValidationError as error:
        fault = error.errors()[0]
        problem = validation_reason(fault["msg"])
        if fault["type"] == "extra_forbidden":
            problem = f"the keys are {listing(_GridFile.model_fields, 9)}, and a setting goes under [settings]"
        raise InputError(f"{name} has {quoted(fault['loc'][0])} wrong: {problem}.", code="malformed-file") from error
