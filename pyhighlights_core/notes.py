"""Sentences for users that programs can tell apart without reading them: by a code, a severity and an option."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

Severity = Literal["error", "warning", "note"]


class Hint(NamedTuple):
    """Advice that names one option. The command line adds its flag, and a page the name of its control."""

    text: str
    """One sentence with its full stop or question mark, which reads well with neither."""
    option: str
    """As Python spells it, such as "one_label"."""
    value: str | Literal[False] | None = None
    """What to set it to, if the advice is about one value. False switches it off."""

    @property
    def flag(self) -> str:
        name = self.option.replace("_", "-")
        if self.value is False:
            return f"--no-{name}"
        return f"--{name}" if self.value is None else f"--{name} " + (self.value or '""')

    def naming(self, control: str) -> str:
        return f"{self.text[:-1]} ({control}){self.text[-1:]}" if control else self.text


class Note(str):
    """As a string, it is its text and its hints with their flags.

    Joining or formatting it gives a plain string: to reword one, build a new one from `text` and `hints`.
    """

    text: str
    hints: tuple[Hint, ...]
    code: str
    severity: Severity

    def __new__(cls, text: str, *hints: Hint, code: str, severity: Severity = "note") -> Self:
        note = super().__new__(cls, _joined(text, (hint.naming(hint.flag) for hint in hints)))
        note.text, note.hints, note.code, note.severity = text, hints, code, severity
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, str]]:
        return (str(self),), {"code": self.code}  # Copying and pickling then restore the attributes.

    @property
    def option(self) -> str | None:
        """The option that it concerns first, if any."""
        return self.hints[0].option if self.hints else None

    def render(self, control: Callable[[Hint], str]) -> str:
        """With `control(hint)` in place of each flag, or nothing where that is empty."""
        return _joined(self.text, (hint.naming(control(hint)) for hint in self.hints))

    def with_text(self, text: str) -> "Note":
        """The same code, severity and hints, as when a file's name or a seed goes in front."""
        return Note(text, *self.hints, code=self.code, severity=self.severity)


def _joined(text: str, hints: Iterable[str]) -> str:
    return " ".join(filter(None, [text, *hints]))


def as_note(sentence: str) -> Note:
    """A plain string, as from a user's own step, is a note with no code of its own."""
    return sentence if isinstance(sentence, Note) else Note(sentence, code="other")


def note_details(notes: Iterable[str]) -> list[dict[str, Any]]:
    """To store beside the notes, which stay plain strings in every file."""
    return [
        {"code": note.code, "severity": note.severity}
        | ({"text": note.text, "hints": [list(hint) for hint in note.hints]} if note.text != note else {})
        for note in map(as_note, notes)
    ]


def stored_notes(sentences: Sequence[str], details: Sequence[Mapping[str, Any]] | None) -> tuple[Note, ...]:
    """The notes that were stored as `sentences`, with what `note_details` gave. Details that do not fit are ignored."""
    try:
        return tuple(_restored(sentence, one) for sentence, one in zip(sentences, details or (), strict=True))
    except (KeyError, TypeError, ValueError):
        return tuple(_restored(sentence, _guessed_details(sentence)) for sentence in sentences)


def _restored(sentence: str, details: Mapping[str, Any]) -> Note:
    note = Note(sentence, code=str(details["code"]), severity=details["severity"])
    note.text = str(details.get("text", sentence))
    note.hints = tuple(Hint(str(text), str(option), value) for text, option, value in details.get("hints", ()))
    return note


def _guessed_details(sentence: str) -> dict[str, str]:
    """Up to version 0.3.0 a note was stored as its sentence alone. No other code reads a sentence."""
    severity = "warning" if sentence.startswith("Warning:") else "note"
    code = "positive-guessed" if " was taken as yes, and " in sentence else "other"
    return {"code": code, "severity": severity, "text": re.sub(r" \(--[a-z][^()]*\)", "", sentence)}
