"""What one probe found, and its sentence."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from pyhighlights_core.wording import count, listing, quoted

Kind = Literal["phrase", "form", "invariance"]
Direction = Literal["add", "remove"]
_Count = Annotated[int, Field(ge=0)]

_CONTEXT, _LONGEST_CHANGE = 160, 300


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Example(_Record):
    """A text whose answer changed: `old` became `new` between `lead` and `tail`."""

    lead: str
    old: str
    new: str
    tail: str
    was: str
    now: str

    @classmethod
    def of(cls, before: str, after: str, was: str, now: str) -> "Example":
        start = shared_length(before, after)
        end = shared_length(before[start:][::-1], after[start:][::-1])
        # An insertion or a cut can be read at several places. The one that starts a word is meant.
        while start and start + end == min(len(before), len(after)) and before[start - 1].isalnum():
            if before[len(before) - end - 1] != after[len(after) - end - 1]:
                break
            start, end = start - 1, end + 1
        old, new = (_cut(text[start : len(text) - end], _LONGEST_CHANGE) for text in (before, after))
        lead, tail = _cut(before[:start][::-1], _CONTEXT)[::-1], _cut(before[len(before) - end :], _CONTEXT)
        return cls(lead=lead, old=old, new=new, tail=tail, was=was, now=now)

    def line(self) -> str:
        """With [-what went-] and {+what came+}, as `git diff --word-diff` has them."""
        change = f"[-{self.old}-]" * bool(self.old) + f"{{+{self.new}+}}" * bool(self.new)
        return f"{self.was} → {self.now}: {' '.join((self.lead + change + self.tail).split())}"


class Trial(_Record):
    """One change made to `texts` texts, beside a harmless change of like size to the same texts."""

    direction: Direction
    action: str
    """Starts a sentence: 'Adding "via HelpDesk"'."""
    texts: Annotated[int, Field(gt=0)]
    flips: _Count
    control_flips: _Count
    p_value: Annotated[float, Field(ge=0, le=1)]
    examples: tuple[Example, ...] = ()

    @property
    def flip_rate(self) -> float:
        return self.flips / self.texts

    @property
    def control_rate(self) -> float:
        return self.control_flips / self.texts


class Probe(_Record):
    """Whether a model's answers turn on one phrase or feature.

    Attributes:
        feature: The phrase as typed, or the audit's name for the shortcut.
        label: The class that it points to. None for a change that should not matter.
        relies: Whether it changes clearly more answers than a harmless change does.
        cannot_tell: Why `relies` being false proves nothing. Empty if the probe could look.
        trials: Putting it in and taking it out, with counts and example texts. The one that decided comes first.
    """

    key: str
    feature: str
    kind: Kind
    label: str | None
    other: str | None = None
    """The other class, where there are two."""
    relies: bool = False
    cannot_tell: str = ""
    trials: tuple[Trial, ...] = ()
    seed: int = 0

    @property
    def flip_rate(self) -> float | None:
        """The share of answers that the deciding trial changed."""
        return self.trials[0].flip_rate if self.trials else None

    @property
    def control_rate(self) -> float | None:
        """The same share under the harmless change."""
        return self.trials[0].control_rate if self.trials else None

    @property
    def examples(self) -> tuple[Example, ...]:
        return self.trials[0].examples if self.trials else ()

    @property
    def verdict(self) -> str:
        if self.cannot_tell:
            return "Cannot tell"
        if self.kind == "invariance":
            return "Sensitive" if self.relies else "Steady"
        return "Relies on it" if self.relies else "Does not rely on it"

    @property
    def sentence(self) -> str:
        """The deciding trial in words, or why there was none."""
        asked = (
            f"{self.feature} matters" if self.kind == "invariance" else f"the model relies on {quoted(self.feature)}"
        )
        doubt = f"Cannot tell whether {asked}: {self.cannot_tell}."
        return " ".join([*[doubt] * bool(self.cannot_tell), *map(self._described, self.trials[:1])])

    @property
    def details(self) -> str:
        """The other trial."""
        return " ".join(map(self._described, self.trials[1:]))

    def _described(self, trial: Trial) -> str:
        rate, control = (_percent(flips, trial.texts) for flips in (trial.flips, trial.control_flips))
        if self.label is None:
            return (
                f"{trial.action} changes {rate} of {count(trial.texts, 'answer')}; a harmless word changes {control}."
            )
        label, other = quoted(self.label), self.other and quoted(self.other)
        if trial.direction == "add":
            turned = f"{count(trial.texts, f'{other} answer' if other else 'other answer')} into {label}"
        else:
            turned = f"{count(trial.texts, f'{label} answer')} into {other or 'another'}"
        return f"{trial.action} turns {rate} of {turned}; harmless words turn {control}."

    def to_json(self) -> dict[str, Any]:
        """One entry of `highlights probe --json`."""
        return {
            "feature": self.feature,
            "label": self.label,
            "flip_rate": self.flip_rate,
            "control_rate": self.control_rate,
            "relies": self.relies,
            "cannot_tell": self.cannot_tell or None,
            "kind": self.kind,
            "sentence": self.sentence,
            "seed": self.seed,
            "trials": [trial.model_dump(mode="json", exclude={"action"}) for trial in self.trials],
        }


def overall_sentence(probes: Sequence[Probe]) -> str:
    """What the probes of phrases and forms say together. Empty if there is none."""
    asked = [probe for probe in probes if probe.kind != "invariance"]
    relied, unknown = (
        listing((quoted(probe.feature) for probe in asked if getattr(probe, field)), 3)
        for field in ("relies", "cannot_tell")
    )
    cleared = listing((quoted(one.feature) for one in asked if not (one.relies or one.cannot_tell)), 3, "or")
    found = f"The model relies on {relied}." if relied else cleared and f"The model does not rely on {cleared}."
    return " ".join(filter(None, [found, unknown and f"Cannot tell for {unknown}."]))


def _percent(part: int, whole: int) -> str:
    return "under 1%" if 0 < 100 * part < whole else f"{part / whole:.0%}"


def _cut(text: str, most: int) -> str:
    """After a whole word, where the text has spaces."""
    if len(text) <= most:
        return text
    end = text.rfind(" ", most // 2, most)
    return f"{text[: most if end < 0 else end + 1]}…"


def shared_length(first: str, second: str) -> int:
    differences = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))
