"""What is to be predicted from a table, and how its rows read as sentences."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.formats.decoding import decode
from pyhighlights_core.wording import listing, quoted

Model = TypeVar("Model", bound=BaseModel)
# TOML has numbers and booleans, and a table's cells are text.
Cell = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]
Cells = Annotated[
    tuple[Cell, ...], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
]

_MAX_BYTES = 2**22


class Column(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    description: str = ""
    """Completes "The ... is:". By default the column's name."""
    values: dict[str, Cell] = {}
    """What to say in place of a cell. The key "" names an empty one."""


class RiskTask(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = ""
    description: str = ""
    """Opens every prompt: who or what the rows are."""
    question: str = Field(min_length=1)
    yes: str = "Yes"
    no: str = "No"
    target: str = Field(min_length=1)
    positive: Cell = ""
    """The target's value for which the answer is yes."""
    threshold: str = ""
    """In place of `positive`, a comparison such as ">50000"."""
    features: tuple[str, ...] = ()
    """By default every other column."""
    sensitive: str = ""
    population: dict[str, Cells] = {}
    """Keeps the rows whose cell is one of these values, and meets each of these comparisons."""
    columns: dict[str, Column] = {}

    @classmethod
    def read(cls, path: str | Path) -> "RiskTask":
        try:
            with Path(path).expanduser().open("rb") as file:
                return cls.from_toml(file.read(_MAX_BYTES + 1), Path(path).name)
        except OSError as error:
            raise InputError(f"The task {quoted(path, 200)} cannot be read: {error.strerror}.") from error

    @classmethod
    def from_toml(cls, data: bytes, name: str) -> "RiskTask":
        if len(data) > _MAX_BYTES:
            raise InputError(f"{name} is past the limit of {_MAX_BYTES // 2**20} MB for a task. Is it the table?")
        try:
            return validate_fields(cls, tomllib.loads(decode(data, name, None)[0]), name)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            advice = 'A task has lines such as target = "income".'
            raise InputError(f"{name} is not valid TOML: {error}. {advice}") from error

    def to_toml(self) -> str:
        fields = self.model_dump(exclude_defaults=True)
        tables = {"population": fields.pop("population", {})}
        for title, column in fields.pop("columns", {}).items():
            tables[f"columns.{_toml(title)}.values"] = column.pop("values", {})
            tables[f"columns.{_toml(title)}"] = column
        blocks = [f"[{title}]\n{_pairs(table)}" for title, table in sorted(tables.items()) if table]
        return "\n".join([_pairs(fields), *blocks])


def _pairs(table: Mapping[str, Any]) -> str:
    return "".join(f"{key if key.isascii() and key.isalnum() else _toml(key)} = {_toml(table[key])}\n" for key in table)


def _toml(value: Any) -> str:
    """TOML spells text and lists of it as JSON does, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def validate_fields(model: type[Model], values: Mapping[str, Any], where: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = quoted(".".join(map(str, fault["loc"])))
        if fault["type"] == "extra_forbidden":
            known = listing((model if len(fault["loc"]) == 1 else Column).model_fields, most=99)
            raise InputError(f"{where}: there is no key {key}. The keys are {known}.") from error
        if fault["type"] in ("missing", "string_too_short"):
            raise InputError(f"{where}: {key} is missing. Fill it in.") from error
        reason = fault["msg"].replace("Input should", "it should")
        raise InputError(f"{where}: {key} cannot be {quoted(fault['input'])}: {reason}.") from error
