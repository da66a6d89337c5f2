"""Which of the corpus's classes each output of a user's model stands for: by name, or as the user says."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, did_you_mean, listing, quoted


class ClassMap(NamedTuple):
    classes: tuple[str, ...]
    """The run's: those of the corpus, then any that only the model has."""
    targets: tuple[str, ...]
    """For each output of the model, its class. Outputs that share one are summed."""
    notes: tuple[Note, ...]


def named_alike(name: str, names: Sequence[str]) -> str | None:
    """The one of `names` that differs at most in letter case and spacing. Signs count: -1 is not 1."""
    alike = [name] if name in names else [one for one in names if _folded(one) == _folded(name)]
    return alike[0] if len(alike) == 1 else None


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def map_classes(outputs: Sequence[str], classes: Sequence[str], given: Mapping[Any, Any] | None = None) -> ClassMap:
    """`given` maps outputs to classes, and the others go by name. A corpus without labels takes the model's classes."""
    if repeated := [name for name, times in Counter(outputs).items() if times > 1]:
        raise InputError(f"Several of the model's outputs are named {quoted(repeated[0])}.", code="wrong-model-kind")
    chosen = {_known_output(str(output), outputs): str(name).strip() for output, name in (given or {}).items()}
    targets = [
        _known_class(chosen[output], output, classes) if output in chosen else named_alike(output, classes or outputs)
        for output in outputs
    ]
    if unmatched := [output for output, target in zip(outputs, targets, strict=True) if target is None]:
        raise _unmatched(unmatched, outputs, classes)
    found = tuple(target for target in targets if target is not None)
    if len(set(found)) < 2:
        raise InputError(
            f"Every output of the model would stand for {quoted(found[0])}, so its answer could never change.",
            Hint("Map them to two classes or more.", "classes"),
            code="too-few-classes",
        )
    return ClassMap(tuple(dict.fromkeys([*classes, *found])), found, tuple(_notes(outputs, found, classes)))


def _known_output(name: str, outputs: Sequence[str]) -> str:
    if (found := named_alike(name, outputs)) is None:
        raise InputError(
            f"The model has no output {quoted(name)}. It has {_names(outputs)}.",
            Hint("Name the model's output first, and then the corpus's class.", "classes"),
            code="unknown-class",
        )
    return found


def _known_class(name: str, output: str, classes: Sequence[str]) -> str:
    """An output that is mapped to itself stays a class of its own. Any other new name is more likely a slip."""
    found = named_alike(name, classes) or named_alike(name, [output]) if classes else name
    if not found:
        raise InputError(
            f"The corpus has no class {quoted(name)}.{did_you_mean(name, classes)} It has {_names(classes) or 'none'}.",
            Hint(f"Say which class {quoted(output)} stands for.", "classes"),
            code="unknown-class",
        )
    return found


def _unmatched(unmatched: Sequence[str], outputs: Sequence[str], classes: Sequence[str]) -> InputError:
    text = (
        f"The model answers {_names(outputs, 'or')}, and the corpus has the classes {_names(classes)}. "
        f"No class is named {_names(unmatched, 'or')}."
    )
    hints = [Hint(f"Say which class each stands for, as {unmatched[0]}=CLASS.", "classes")]
    if len(outputs) > len(classes):
        text += f" The model has {count(len(outputs), 'output')} for {count(len(classes), 'class', 'classes')}."
        hints.append(Hint("Several may share a class, and one mapped to itself stays a class of its own.", "classes"))
    return InputError(text, *hints, code="unmatched-classes")


def _notes(outputs: Sequence[str], targets: Sequence[str], classes: Sequence[str]) -> list[Note]:
    notes = []
    pairs = zip(outputs, targets, strict=True)
    if mapped := [
        f"{quoted(output)} as {quoted(target)}" for output, target in pairs if _folded(output) != _folded(target)
    ]:
        notes.append(Note(f"The model's outputs are read as you said: {listing(mapped, 10)}.", code="classes-mapped"))
    if never := [name for name in classes if name not in targets]:
        text = f"The model has no output for {_names(never, 'or')}, so it gets every such text wrong."
        notes.append(Note(text, code="class-not-in-model", severity="warning"))
    if classes and (extra := [name for name in dict.fromkeys(targets) if name not in classes]):
        text = f"No text has the label {_names(extra, 'or')}, so that answer always counts as wrong."
        notes.append(Note(text, code="class-not-in-corpus", severity="warning"))
    return notes


def _names(names: Sequence[str], last: str = "and") -> str:
    return listing(map(quoted, names), 12, last)
