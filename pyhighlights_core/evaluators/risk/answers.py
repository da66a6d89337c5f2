"""What a model said, and the score that can be read off it."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, Protocol

from pydantic import BaseModel

from pyhighlights_core.evaluators.risk.prompts import CASE_OPENING, Prompt

Failure = Literal["too_long", "no_logprobs", "no_letter", "no_probability"]
NO_LOGPROBS = "the endpoint sent no log-probabilities, which multiple choice needs"
FAILURES: dict[Failure, str] = {
    "too_long": (
        "the prompt is longer than the model's context window, and a part of it would not do. Use fewer examples or "
        "columns, or a longer window, which Ollama takes from OLLAMA_CONTEXT_LENGTH"
    ),
    "no_logprobs": f"{NO_LOGPROBS}. Ask for a number instead",
    "no_letter": "neither letter was among the likeliest tokens. Ask a model that always thinks for its reasoning",
    "no_probability": "the answer states no single probability between 0 and 1",
}

_NUMBER = r"(?<![\w.,/$-])(?P<number>\d*[.,]\d+|\d+)(?P<percent>\s*(?:%|percent|per cent))?(?![\w/]|[.,]\d)"
_ANCHOR = re.compile(r"probability\s*[:=]\s*(?:about|around|approximately|roughly|[~≈])?\s*(?=[-.,]?\d)", re.IGNORECASE)
_RANGE = re.compile(r"[ \t]*(?:[-–]|to|or|and|in|out of)\s*[.,]?\d")
_THINKING = re.compile(r"<(think(?:ing)?)>.*?(?:</\1>|$)", re.DOTALL)
_DECORATION = re.compile(r"\\(?:boxed|text)|[*_`{}\\]|\$(?=\\)|(?<=[%}])\$")


class Answer(BaseModel):
    letters: tuple[float, float] | None = None
    """The probabilities of A and of B as the next token."""
    text: str = ""
    cut: bool = False
    """Whether the text ran into the limit on its length."""
    failure: Failure | None = None
    prompt_tokens: int | None = None
    """How many an endpoint said that it read; 0 if it did not say. None if nobody looked."""


OnAnswers = Callable[[Mapping[Prompt, Answer]], None]


class Backend(Protocol):
    def identity(self) -> str:
        """Text that changes when the model does."""

    def render(self, prompt: Prompt) -> str:
        """Exactly what the model is given."""

    def answer(self, rows: Sequence[Sequence[Prompt]], on_answers: OnAnswers) -> None:
        """Hands every prompt's answer to `on_answers`, as it comes."""


def score(answers: Sequence[Answer]) -> tuple[float | None, Failure | None]:
    """One row's score, averaged over its answer orders, or why it has none."""
    scores = []
    for order, answer in enumerate(answers):
        if answer.failure:
            return None, answer.failure
        if answer.letters is not None:
            if not sum(answer.letters) > 0:
                return None, "no_letter"
            scores.append(answer.letters[order] / sum(answer.letters))
        elif (stated := stated_probability(answer.text, answer.cut)) is None:
            return None, "no_probability"
        else:
            scores.append(stated)
    return sum(scores) / len(scores), None


def stated_probability(text: str, cut: bool = False) -> float | None:
    """The last "Probability: X" outside thinking blocks, else the only one in a finished text's last sentence."""
    # A chat template may have opened the block itself, and a base model may go on to make up the next case.
    text = _THINKING.sub("", text).rpartition("</think>")[2].partition(f"\n{CASE_OPENING}\n- The ")[0]
    text = _DECORATION.sub("", text).strip()
    if anchors := list(_ANCHOR.finditer(text)):
        found = re.compile(_NUMBER).match(text, anchors[-1].end())
        unfinished = found and cut and not found["percent"] and found.end() >= len(text.rstrip(".,"))
        return _value(found) if found and not unfinished and not _RANGE.match(text, found.end()) else None
    if cut:
        return None
    last = re.split(r"[.!?]\s+|\n", text)[-1]
    loose = [
        found
        for found in re.finditer(_NUMBER, last)
        if found["percent"] or re.match(r"[01]?[.,]", found["number"]) or found[0] == text
    ]
    ranged = any(_RANGE.match(last, found.end()) for found in re.finditer(r"\d\s*%?", last))
    return _value(loose[0]) if len(loose) == 1 and not ranged else None


def _value(found: re.Match[str]) -> float | None:
    value = float(found["number"].replace(",", ".")) / (100 if found["percent"] else 1)
    return value if value <= 1 else None
