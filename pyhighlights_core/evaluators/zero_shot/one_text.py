"""One text against labels that the user types. Nothing is stored."""

import re
from dataclasses import dataclass

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.zero_shot.model_config import DEFAULT_MODEL
from pyhighlights_core.evaluators.zero_shot.predictor import ZeroShotPredictor
from pyhighlights_core.evaluators.zero_shot.queries import LENGTH
from pyhighlights_core.evaluators.zero_shot.scorer import Progress, Scorer
from pyhighlights_core.evaluators.zero_shot.scoring import Scoring
from pyhighlights_core.io.limits import Limit
from pyhighlights_core.models.model_files import Device
from pyhighlights_core.models.pretrained import resolve_model_path
from pyhighlights_core.wording import listing, quoted

DEFAULT_PROMPT = "This text is about"
LABELS = Limit(20, "labels", "For more, score a corpus.")
TEXT = Limit(10_000, "characters", "The model reads only the first few hundred words, so paste those.")


@dataclass(frozen=True)
class TextScores:
    scores: pd.Series
    """By label, best first."""
    add_up: bool
    was_cut: bool

    @property
    def headline(self) -> str:
        if self.add_up:
            return f"{quoted(self.scores.index[0])} fits best, with {self.scores.iloc[0]:.0%}."
        fitting = [f"{quoted(label)} ({score:.0%})" for label, score in self.scores[self.scores > 0.5].items()]
        if not fitting:
            return f"No label scores above 50%. The nearest is {quoted(self.scores.index[0])}."
        return f"{listing(fitting)} {'fits' if len(fitting) == 1 else 'fit'} this text."

    @property
    def meaning(self) -> str:
        shared = "The scores add up to 100%, so one label wins even if none fits."
        alone = "Each label is scored on its own, so the scores need not add up to 100%."
        cut = " The text is longer than the model reads, so only its start counts." if self.was_cut else ""
        return (shared if self.add_up else alone) + cut


@dataclass(frozen=True)
class TextQuestion:
    text: str
    labels: tuple[str, ...]
    model: str = DEFAULT_MODEL
    prompt: str = DEFAULT_PROMPT
    scoring: Scoring = "softmax"
    device: Device = "auto"

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise InputError("Paste a text first.", code="no-texts")
        if not self.labels:
            raise InputError("Type a label or more, with commas between them.", code="too-few-classes")
        if not self.model:
            raise InputError(f"Name an NLI model, such as {DEFAULT_MODEL}.", code="missing-option")
        TEXT.check(len(self.text), "The text")
        LABELS.check(len(self.labels), "The list")
        LENGTH.check(len(self.prompt) + max(map(len, self.labels)), "The prompt with its label")

    def score_labels(self, report: Progress = lambda done, total: None) -> TextScores:
        """This loads the model, which may first be downloaded."""
        # A label with no rival would always get the whole of a shared score.
        scoring = self.scoring if len(self.labels) > 1 else "pair"
        scorer, queries = Scorer(resolve_model_path(self.model), None, self.device), [(it, it) for it in self.labels]
        found = ZeroShotPredictor(scorer, self.labels, queries, self.prompt, scoring).score([self.text], report)
        scores = pd.Series(found.scores()[0], list(self.labels)).sort_values(ascending=False, kind="stable")
        return TextScores(scores, scoring == "softmax", bool(found.logits[:, :, 2].any()))


def split_labels(typed: str) -> tuple[str, ...]:
    """At semicolons if there are any, so that a label may hold a comma, and otherwise at commas."""
    pieces = re.split(r"[;\uff1b]" if re.search(r"[;\uff1b]", typed) else r"[,\uff0c\u3001]", typed)
    # A label that is typed twice, in whatever case, would share its score with itself.
    labels: dict[str, str] = {}
    for label in filter(None, (" ".join(piece.split()) for piece in pieces)):
        labels.setdefault(label.casefold(), label)
    return tuple(labels.values())
