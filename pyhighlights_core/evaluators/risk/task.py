"""What is to be predicted from a table, and how its rows read as sentences."""

import json
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.formats.decoding import decode
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import listing, quoted, validation_reason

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
    """What a language model is to predict from a table's rows, and how they are worded.

    Attributes:
        name: Names the run. By default the table's.
        description: Opens every prompt: who or what the rows are.
        question: Required. It is answered with `yes` or `no`.
        yes: The wording of the positive answer.
        no: The wording of the negative answer.
        target: Required. The column that says what came true.
        positive: The target's value for which the answer is yes.
        threshold: In place of `positive`, a comparison such as ">50000".
        features: The columns that the model is told. By default all but the target and the split.
        sensitive: The column whose groups are compared.
        population: By column, the values of which a kept row has one, and the comparisons that it meets.
        columns: By column, its `description` and the names of its `values`.

    Raises:
        pydantic.ValidationError: A field is missing, unknown or of the wrong type.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: str = ""
    description: str = ""
    question: str = Field(min_length=1)
    yes: str = "Yes"
    no: str = "No"
    target: str = Field(min_length=1)
    positive: Cell = ""
    threshold: str = ""
    features: tuple[str, ...] = ()
    sensitive: str = ""
    population: dict[str, Cells] = {}
    columns: dict[str, Column] = {}

    @classmethod
    def read(cls, path: str | Path) -> "RiskTask":
        """The task in the TOML file at `path`. Raises `InputError` if it cannot be read or is no task."""
        try:
            with Path(path).expanduser().open("rb") as file:
                return cls.from_toml(file.read(_MAX_BYTES + 1), Path(path).name)
        except OSError as error:
            raise InputError(
                f"The task {quoted(path, 200)} cannot be read: {error.strerror}.",
                Hint("Check the path.", "task"),
                code="unreadable-file",
            ) from error

    @classmethod
    def from_toml(cls, data: bytes, name: str) -> "RiskTask":
        if len(data) > _MAX_BYTES:
            raise InputError(
                f"{name} is past the limit of {_MAX_BYTES // 2**20} MB for a task. Is it the table?", code="over-limit"
            )
        try:
            return validate_fields(cls, tomllib.loads(decode(data, name, None)[0]), name)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            advice = 'A task has lines such as target = "income".'
            raise InputError(f"{name} is not valid TOML: {error}. {advice}", code="invalid-task") from error

    def to_toml(self) -> str:
        """The text of a file that `read` takes, without the fields that have their defaults."""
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


def validate_fields(
    model: type[Model], values: Mapping[str, Any], where: str, hint_for: Callable[[str, str], Hint] | None = None
) -> Model:
    """`hint_for(text, field)` names the option that sets a field, where there is one."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = quoted(".".join(map(str, fault["loc"])))
        if fault["type"] == "extra_forbidden":
            known = listing((model if len(fault["loc"]) == 1 else Column).model_fields, most=99)
            raise InputError(
                f"{where}: there is no key {key}. The keys are {known}.", code="unknown-setting"
            ) from error
        if fault["type"] in ("missing", "string_too_short"):
            raise InputError(f"{where}: {key} is missing. Fill it in.", code="missing-setting") from error
        reason = validation_reason(fault["msg"])
        hints = [hint_for("Give another value.", str(fault["loc"][0]))] if hint_for else []
        raise InputError(
            f"{where}: {key} cannot be {quoted(fault['input'])}: {reason}.", *hints, code="invalid-setting"
        ) from error
