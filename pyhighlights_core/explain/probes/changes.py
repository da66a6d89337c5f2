"""What a probe does to texts: for a phrase, for a feature of their form, and for changes that should not matter."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np
import pandas as pd
import regex

from pyhighlights_core.audit.shortcuts import Shortcut, ShortcutResult
from pyhighlights_core.audit.shortcuts.shortcut import PREDICTS_ALONE, Feature
from pyhighlights_core.audit.shortcuts.statistics import g_statistic
from pyhighlights_core.corpus.corpus import Corpus, labelled
from pyhighlights_core.corpus.parts import PART_BREAK, split_parts
from pyhighlights_core.corpus.rewriting import phrase_pattern, without_phrases
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.explain.probes.harmless import Harmless
from pyhighlights_core.explain.probes.places import Place, any_place, places_of
from pyhighlights_core.explain.probes.result import Direction, Kind
from pyhighlights_core.fixing.phrases import whole_phrase
from pyhighlights_core.wording import quoted

Rewrite = Callable[[str, Random], tuple[str, str]]
"""From a text to that text with the change, and with a harmless one in its place. Unchanged if it does not apply."""

_EXAMPLES, _LEADING_WORDS, _COUNTED = 30, 12, 50_000
_CLOSING = regex.compile(r"\s*[.!?…。！？]+\s*$")
_LONG_WORD = regex.compile(r"\p{L}{4,}")
_OBSTACLES = {
    "column": "it is a column, and the model is shown only the text",
    "order": "it is the order of the rows, and the model is shown only the text",
}
_INSEPARABLE = "it cannot be put into a text without changing what the text says"


@dataclass(frozen=True)
class Change:
    direction: Direction
    action: str
    rewrite: Rewrite


@dataclass(frozen=True)
class Question:
    key: str
    feature: str
    kind: Kind
    label: str | None = None
    """None for a phrase that goes with no class in the data: its class is then the one that the model moves to."""
    changes: tuple[Change, ...] = ()
    obstacle: str = ""
    """Why there is no change to make."""


def about_phrase(phrase: str, corpora: list[Corpus], harmless: Harmless) -> Question:
    """The corpus that holds it most often tells where it stands and which class it goes with."""
    found = ((one, places_of(phrase_pattern(phrase), _all_texts(one))) for one in corpora)
    corpus, places = max(found, key=lambda at: len(at[1]))
    changes = _phrase_changes(phrase, places, corpus, harmless)
    return Question(f"words:{normalize(phrase)}", phrase, "phrase", _class_of(phrase, corpus), changes)


def about_shortcut(shortcut: Shortcut, scan: ShortcutResult, harmless: Harmless) -> Question:
    feature, corpus = shortcut.feature, scan.corpus
    changes: tuple[Change, ...] = ()
    if feature.words:
        phrase = _as_written(shortcut, scan)
        places = places_of(phrase_pattern(phrase), scan.holders(shortcut)["text"], feature.side)
        if feature.edge:
            is_last = feature.edge == "last"
            in_last_part = is_last if feature.side is None else bool(feature.side)
            places = [Place(phrase, -1 if in_last_part else 0, float(is_last))]
        changes = _phrase_changes(phrase, places, corpus, harmless)
    elif feature.pattern and _form(feature) != "punctuation":
        changes = _form_changes(shortcut, feature.pattern, scan, harmless)
    obstacle = "" if changes else _OBSTACLES.get(feature.kind, _INSEPARABLE)
    kind: Kind = "phrase" if feature.words else "form"
    return Question(feature.key, feature.title, kind, shortcut.class_name, changes, obstacle)


def about_invariances(harmless: Harmless, separator: str) -> list[Question]:
    """After CheckList (Ribeiro et al. 2020)."""
    edits: dict[str, tuple[str, Callable[[str, Random], str]]] = {
        "letter case": ("Changing the letter case", lambda text, _: _other_case(text)),
        "punctuation": ("Adding or dropping the closing punctuation", lambda text, _: _other_ending(text)),
        "a typo": ("Swapping two letters of one word", _with_typo),
    }
    return [
        Question(f"invariance:{name}", name, "invariance", None, (Change("add", action, rewrite),))
        for name, (action, edit) in edits.items()
        for rewrite in [_beside_a_word(edit, harmless, separator)]
    ]


def _phrase_changes(phrase: str, places: list[Place], corpus: Corpus, harmless: Harmless) -> tuple[Change, ...]:
    words, pattern = harmless.words(phrase), phrase_pattern(phrase)
    # A model may tell letter cases apart, so it is shown the spelling that it learned.
    written = Counter(place.written for place in places).most_common(1)[0][0] if places else phrase

    def add(text: str, generator: Random) -> tuple[str, str]:
        if pattern.search(text):
            return text, text
        place, control = any_place(places, generator), harmless.phrase(len(words), generator, words)
        return place.put(written, text, corpus.separator), place.put(control, text, corpus.separator)

    def remove(text: str, generator: Random) -> tuple[str, str]:
        if not (uses := len(pattern.findall(text))):
            return text, text
        changed = _in_parts(text, lambda part: without_phrases(part, [phrase]))
        return changed, harmless.removed(text, uses * len(words), generator, words)

    return Change("add", f"Adding {quoted(written)}", add), Change("remove", f"Taking {quoted(written)} out", remove)


def _form_changes(shortcut: Shortcut, characters: str, scan: ShortcutResult, harmless: Harmless) -> tuple[Change, ...]:
    """Where the shortcut is to lack something, putting the shortcut in takes that thing out."""
    pattern, corpus = regex.compile(f"(?:{characters})+"), scan.corpus
    holders = scan.holders(shortcut)["text"].head(_COUNTED).tolist()
    anywhere = corpus.splits[scan.split]["text"]
    anywhere = anywhere.sample(min(len(anywhere), _COUNTED), random_state=0).tolist()
    is_presence = _density(pattern, holders) > _density(pattern, anywhere)
    form, side = _form(shortcut.feature), shortcut.feature.side
    places = places_of(pattern, pd.Series(holders if is_presence else anywhere), side)

    def put(text: str, generator: Random) -> tuple[str, str]:
        place = any_place(places, generator)
        control = place.put(harmless.phrase(1, generator), text, corpus.separator)
        if form == "capitals":
            return text.upper(), control
        # The audit may have found a count of digits, which one number need not reach.
        is_count = form == "digits" and is_presence
        written = " ".join(pattern.findall(generator.choice(holders))) if is_count else place.written
        if not written or (not is_count and any(map(pattern.search, split_parts(text)))):
            return text, text
        return place.put(written, text, corpus.separator), control

    def take(text: str, generator: Random) -> tuple[str, str]:
        changed = _in_parts(
            text, lambda part: " ".join(pattern.sub(_gap, part).split()) if pattern.search(part) else part
        )
        return text.lower() if form == "capitals" else changed, harmless.removed(text, 1, generator)

    add, remove = (put, take) if is_presence else (take, put)
    return (
        Change("add", f"Making texts {shortcut.feature.clause}", add),
        Change("remove", f"Undoing {quoted(shortcut.feature.name)}", remove),
    )


def _form(feature: Feature) -> str:
    """Its key, without the side of a pair."""
    return feature.key.partition("@")[0]


def _all_texts(corpus: Corpus) -> pd.Series:
    return pd.concat([frame["text"] for frame in corpus.splits.values()])


def _gap(found: "regex.Match[str]") -> str:
    """A sign goes without a trace. Markup and line breaks part words."""
    return " " if found[0].isspace() or len(found[0]) > 1 else ""


def _density(pattern: "regex.Pattern[str]", texts: list[str]) -> float:
    """The share of texts with a match, and then that of their characters, which tells counts apart."""
    lengths = [sum(len(found) for part in split_parts(text) for found in pattern.findall(part)) for text in texts]
    return float(np.mean([bool(size) + size / max(len(text), 1) for size, text in zip(lengths, texts, strict=True)]))


def _as_written(shortcut: Shortcut, scan: ShortcutResult) -> str:
    """The scan folds case and punctuation away."""
    found = Counter(one.text[span.start : span.end] for one in scan.examples(shortcut, _EXAMPLES) for span in one.spans)
    written = found.most_common(1)[0][0] if found else scan.corpus.separator.join(shortcut.feature.words)
    # An example may end within a long phrase.
    is_long = len(written.split()) > _LEADING_WORDS
    return whole_phrase(scan.corpus, " ".join(written.split()[:_LEADING_WORDS])) if is_long else written


def _class_of(phrase: str, corpus: Corpus) -> str | None:
    frame = labelled(next(iter(corpus.splits.values())))
    frame = frame.sample(min(len(frame), _COUNTED), random_state=0)
    holds = np.array([bool(phrase_pattern(phrase).search(text)) for text in frame["text"].tolist()], bool)
    if not holds.any():
        return None
    sizes = np.bincount(frame["label"])
    g = g_statistic(np.bincount(frame["label"][holds], minlength=len(sizes)), holds.sum(), sizes, len(frame))
    return corpus.classes[int(g.argmax())] if g.max() >= PREDICTS_ALONE else None


def _beside_a_word(edit: Callable[[str, Random], str], harmless: Harmless, separator: str) -> Rewrite:
    return lambda text, generator: (
        edit(text, generator),
        Place("").put(harmless.phrase(1, generator), text, separator),
    )


def _in_parts(text: str, edit: Callable[[str], str]) -> str:
    return PART_BREAK.join(map(edit, split_parts(text)))


def _other_case(text: str) -> str:
    return text.lower() if text != text.lower() else _in_parts(text, str.capitalize)


def _other_ending(text: str) -> str:
    return _in_parts(text, lambda part: _CLOSING.sub("", part) if _CLOSING.search(part) else part and f"{part}.")


def _with_typo(text: str, generator: Random) -> str:
    if not (words := list(_LONG_WORD.finditer(text))):
        return text
    word = generator.choice(words)
    at = generator.randrange(word.start() + 1, word.end() - 1)
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]
