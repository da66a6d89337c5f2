"""How a model is asked, and about which rows. One class yields the form, `--set` and the manifest."""

from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.task import validate_fields
from pyhighlights_core.models.model_files import DEVICE_HELP, Device
from pyhighlights_core.notes import Hint
from pyhighlights_core.results.calibration import ENOUGH_ROWS

METHODS = {
    "choice": ("Multiple choice", "Reads how likely the model finds each answer."),
    "numeric": ("A number", "Asks for a probability, digit by digit."),
    "reasoning": ("Reasoning", "Chain of thought, then a stated probability. Slow."),
}
_WITH_FLAG = ("endpoint", "method", "rows", "shots", "chat", "device")
_SECONDS_FOR_AN_ANSWER, _SECONDS_FOR_REASONING = 120, 600


def _setting(default: Any, title: str, meaning: str, **bounds: Any) -> Any:
    return Field(default, title=title, description=meaning, **bounds)


class Decision(BaseModel):
    """What applies to any scores, wherever they were made."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    threshold: float | None = _setting(None, "Fixed threshold", "The score from which the answer is yes.", ge=0, le=1)
    false_positive_cost: float = _setting(1.0, "Cost of a false yes", "Weighs on the threshold.", ge=1e-6)
    false_negative_cost: float = _setting(1.0, "Cost of a false no", "Weighs on the threshold.", ge=1e-6)
    smallest_group: float | None = _setting(
        None, "Smallest group", "A group with a smaller share of the rows is set aside.", ge=0, le=1
    )

    @property
    def threshold_by_costs(self) -> float:
        """The threshold of lowest expected cost for calibrated scores."""
        return self.false_positive_cost / (self.false_positive_cost + self.false_negative_cost)


class RiskSettings(Decision):
    method: Literal["choice", "numeric", "reasoning"] = "choice"
    rows: int | None = _setting(None, "Test rows", "How many are drawn at random and asked about.", ge=2)
    fit_rows: int = _setting(
        200, "Rows for fitting", "Training rows for the threshold, and as many for recalibration, at most.", ge=0
    )
    test_size: float = _setting(
        0.1, "Test share", "Of a table that has no splits. By default half of a very small one.", ge=0.001, le=1
    )
    val_size: float = _setting(0.1, "Validation share", "Of a table that has no splits.", ge=0, le=1)
    seed: int = _setting(0, "Seed", "Decides the splits, the sample and the examples.", ge=0, le=2**32 - 1)
    shots: int = _setting(
        0, "Examples", "Few-shot: solved training rows that are shown before each question.", ge=0, le=200
    )
    balance_shots: bool = _setting(False, "Balance the examples", "As many with yes as with no.")
    reuse_shots: bool = _setting(False, "Same examples for all", "Much faster, since the model reads them once.")
    both_orders: bool = _setting(True, "Both answer orders", "Averages out a bias towards the first answer.")
    chat: bool | None = _setting(None, "Chat template", "By default on for an endpoint, and otherwise off.")
    system_prompt: str = _setting("", "System prompt", "Without a chat template it opens the prompt.")
    thinking: bool = _setting(False, "Thinking mode", "For reasoning, if the chat template has one.")
    max_tokens: int = _setting(1024, "Longest reasoning", "In tokens.", ge=1, le=200_000)
    endpoint: str = ""
    requests_per_minute: int = _setting(600, "Requests a minute", "To an endpoint, retries included.", ge=1)
    retries: int = _setting(5, "Retries", "When an endpoint is busy or out of reach.", ge=0, le=20)
    timeout: int | None = _setting(
        None,
        "Timeout",
        "Seconds that an endpoint may stay silent. By default 120, and 600 for reasoning.",
        ge=1,
        le=86_400,
    )
    device: Device = _setting("auto", "Device", DEVICE_HELP)

    def test_share(self, rows: int) -> float:
        """The default share of a small table would leave too few rows for any verdict."""
        too_few = self.test_size * rows < ENOUGH_ROWS and "test_size" not in self.model_fields_set
        return min(0.5, 0.9 - self.val_size) if too_few and self.val_size < 0.8 else self.test_size

    @property
    def patience(self) -> int:
        return self.timeout or (_SECONDS_FOR_REASONING if self.method == "reasoning" else _SECONDS_FOR_AN_ANSWER)

    @property
    def uses_chat(self) -> bool:
        return bool(self.endpoint or self.thinking) if self.chat is None else self.chat


def setting_hint(text: str, name: str, value: str = "VALUE") -> Hint:
    """For a setting that has a flag of its own, that flag; for any other, its place in `--set`."""
    return Hint(text, name) if name in _WITH_FLAG else Hint(text, "set", f"{name}={value}")


def parse_decision(values: Mapping[str, Any], where: str) -> Decision:
    return validate_fields(Decision, values, where, setting_hint)


def parse_settings(values: Mapping[str, Any]) -> RiskSettings:
    settings = validate_fields(RiskSettings, values, "The settings", setting_hint)
    changed = settings.model_dump(exclude_defaults=True)
    needs = [
        (("balance_shots", "reuse_shots"), settings.shots, Hint("It needs examples.", "shots")),
        (("both_orders",), settings.method == "choice", Hint("It needs multiple choice.", "method", "choice")),
        (
            ("thinking", "max_tokens"),
            settings.method == "reasoning",
            Hint("It needs reasoning.", "method", "reasoning"),
        ),
        (("thinking",), settings.uses_chat, Hint("It needs the chat template.", "chat")),
        (("requests_per_minute", "retries", "timeout"), settings.endpoint, Hint("It needs an endpoint.", "endpoint")),
        (("device",), not settings.endpoint, Hint("It is for a model on this computer.", "endpoint")),
    ]
    for names, met, hint in needs:
        if not met and (idle := [name for name in names if name in changed]):
            raise InputError(f"The setting {idle[0]} has no effect.", hint, code="option-without-effect")
    if settings.test_size + settings.val_size > 1:
        raise InputError(
            "The test and validation shares add up to more than 1.",
            setting_hint("Lower one of them.", "test_size"),
            code="invalid-option",
        )
    if settings.endpoint:
        _check_address(settings.endpoint)
    return settings


def _check_address(address: str) -> None:
    """The address is stored with the run, so it may hold no secret. Nor does the message repeat it."""
    try:
        parts = urlsplit(address)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        plain = whole and "@" not in parts.netloc and not parts.query and address.isprintable() and " " not in address
    except ValueError:
        plain = False
    if not plain:
        raise InputError(
            "That is no endpoint.",
            Hint("Give an address such as http://localhost:8000/v1, with no password or key in it.", "endpoint"),
            code="invalid-option",
        )
