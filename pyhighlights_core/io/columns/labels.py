"""The label or labels in one cell, and labels as classes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from pyhighlights_core.corpus.label_sets import NO_LABELS
from pyhighlights_core.io import names
from pyhighlights_core.io.formats.fasttext import PREFIX
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted, split_name

DELIMITERS = ";|,/+\n#"
POSITION = "position "
CHECKBOX_VALUES = {"1": "0", "true": "false", "yes": "no", "y": "n", "x": "no"}
"""What says yes in a column that is otherwise blank, and what the blank then stands for."""

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0+(?:[eE]\+?0+)?|,00?|[eE]\+0+)?")
# Joiners shape Persian words and emoji, so they go only at the ends.
_INVISIBLE = re.compile(
    "[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]|^[\u200c\u200d]+|[\u200c\u200d]+$"
)
_PLURAL_HEADERS = {"labels", "tags", "categories", "topics"}
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_FEWEST_SETS = 3


def spelling(cell: Any) -> str:
    """A label without the spacing, invisible characters and decimals that programs add. 007 stays 007."""
    text = " ".join(_INVISIBLE.sub("", as_text(cell)).split()).replace("\u2212", "-")
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def _values(cells: Iterable[Any]) -> set[str]:
    return {spelling(cell).casefold() for cell in set(map(as_text, cells))}


def is_checkbox_column(cells: Iterable[Any]) -> bool:
    values = _values(cells)
    return any(values == {tick, ""} for tick in CHECKBOX_VALUES)


def is_yes_no(cells: Iterable[Any]) -> bool:
    values = _values(cells) - {"", "-1"}
    return bool(values) and any(values <= set(pair) for pair in CHECKBOX_VALUES.items())


def parts(text: str, delimiters: str) -> list[str]:
    if _WHOLE_NUMBER.fullmatch(text.strip()) or not delimiters:
        return list(filter(None, [spelling(text)]))
    return _listed(text, delimiters)


def delimiter_pattern(delimiters: str) -> str:
    """doccano joins labels with #, which is no delimiter in "C#" or "#sport". SharePoint joins them with ;#."""
    own = {"#": r"(?<=[^\s;|,])#(?=[^\s;|,/+#])", "&": r"(?<=\s)&(?=\s)", ";": ";#?" if "#" in delimiters else ";"}
    return "|".join(own.get(sign, re.escape(sign)) for sign in delimiters)


def label_lists(title: str, cells: Sequence[Any], multi_label: bool | None = None) -> dict[str, list[str]]:
    """The labels in each distinct cell, by the cell's text. `multi_label` is the user's word on it, if any."""
    texts = list(dict.fromkeys(map(as_text, cells)))
    filled = [text for text in texts if text.strip()]
    lists = {text: list(filter(None, map(spelling, found))) for text in filled if (found := as_list(text)) is not None}
    plain = [text for text in filled if text not in lists]
    if not plain and len(set(map(len, lists.values()))) == 1 and _are_multi_hot(lists.values()):
        lists = {
            text: [f"{POSITION}{place}" for place, flag in enumerate(flags, 1) if flag in ("1", "True")]
            for text, flags in lists.items()
        }
    elif all(re.fullmatch(r"\[.*\]|\{.*\}|set\(\)", text.strip(), re.S) for text in plain):
        inner = {text: text.strip().removeprefix("set")[1:-1] for text in plain}
        lists |= {text: [label.strip("'\"") for label in _listed(inner[text], ",;|")] for text in plain}
    elif all(text.lstrip().startswith(PREFIX) for text in plain):
        lists |= {text: [spelling(label.rstrip(",;| ")) for label in text.split(PREFIX)[1:]] for text in plain}
    else:
        delimiters = delimiters_of(title, plain, multi_label)
        # Beside "3,4", "3,0" is a list too, and not 3.
        is_listing = "," in delimiters and (multi_label or _delimits_labels(",", plain))
        lists |= {text: (_listed if is_listing else parts)(text, delimiters) for text in plain}
    lists = {text: list(dict.fromkeys(filter(None, lists.get(text, ())))) for text in texts}
    if multi_label is False:
        return {text: [", ".join(labels)] if labels else [] for text, labels in lists.items()}
    if multi_label or any(labels[1:] for labels in lists.values()):
        return lists | {text: [] for text in texts if text.strip() == NO_LABELS}
    return lists


def delimiters_of(title: str, cells: Sequence[Any], multi_label: bool | None = None) -> str:
    """The signs that part the labels in those cells that are no lists."""
    if multi_label is False:
        return ""
    plain = [text for text in dict.fromkeys(map(as_text, cells)) if text.strip() and as_list(text) is None]
    if any(";#" in text for text in plain) and not any(text.lstrip().startswith("#") for text in plain):
        return ";#"
    # Beside ; or |, a comma is likelier part of a name.
    expected = ";|" + "," * (not any(sign in text for text in plain for sign in ";|"))
    expected *= names.key(title) in _PLURAL_HEADERS
    found = "".join(sign for sign in DELIMITERS if sign in expected or _delimits_labels(sign, plain))
    present = [sign for sign in DELIMITERS + " " if any(sign in text.strip() for text in plain)]
    if any(sign in found for sign in present):
        return found
    if _are_mostly_labels("&", plain):
        return found + "&"
    return found + "".join(present[:1]) if multi_label else found + " " * _spaces_delimit(plain)


def may_be_one_class(title: str, cells: Sequence[Any]) -> bool:
    """Whether the cells that were cut may as well name one class each, as "Card/Lost" or "Arts, culture" do."""
    texts = list(dict.fromkeys(map(as_text, cells)))
    cut = [text.strip() for text, labels in label_lists(title, texts).items() if labels[1:]]
    if any(text.startswith(("[", "{", PREFIX)) or as_list(text) for text in cut):
        return False
    signs = {sign for sign in delimiters_of(title, texts) if any(sign in text for text in cut)}
    if signs == {"#"}:
        # As the keys C, C# and C#m: what follows the sign never comes first.
        lists = [labels for text in texts if (labels := parts(text.casefold(), "#"))]
        return {labels[0] for labels in lists}.isdisjoint(label for labels in lists for label in labels[1:])
    uses = Counter(label for text in texts for label in set(parts(text.casefold(), ",")))
    # Their words come nowhere else.
    whole = sum(all(uses[label] == 1 for label in parts(text.casefold(), ",")) for text in cut)
    is_prose = signs == {","} and all(", " in text for text in cut)
    return (is_prose and (2 * whole >= len(cut) or not _delimits_labels(",", texts))) or (
        signs == {"/"} and not _are_mostly_labels("/", texts)
    )


def _listed(text: str, delimiters: str) -> list[str]:
    return list(filter(None, map(spelling, re.split(delimiter_pattern(delimiters), text))))


def _spaces_delimit(texts: list[str]) -> bool:
    return _are_mostly_labels(" ", texts) or (
        any(" " in text.strip() for text in texts) and all(re.fullmatch(r"\s*\d+( +\d+)*\s*", text) for text in texts)
    )


def _are_mostly_labels(delimiter: str, texts: list[str]) -> bool:
    """Whether several cells with `delimiter`, and most, hold only what other cells hold alone."""
    cut = {frozenset(_listed(text.casefold(), delimiter)) for text in texts}
    alone = {label for labels in cut if len(labels) == 1 for label in labels}
    known = [labels <= alone for labels in cut if len(labels) > 1]
    return sum(known) >= _FEWEST_SETS and 2 * sum(known) > len(known)


def _are_multi_hot(lists: Iterable[list[str]]) -> bool:
    return all(len(flags) > 1 and set(flags) <= {"0", "1", "False", "True"} for flags in lists)


def _delimits_labels(delimiter: str, texts: list[str]) -> bool:
    """ "Sport, leisure" is one class, unless both words are labels in other cells too. Few names hold ; or |."""
    if not (joined := [text for text in texts if delimiter in text]):
        return False
    # 1,5 and 2,5 are numbers, where 1,2 and 1,3 may be lists.
    fractions = {number and number[1] for number in (re.fullmatch(r"\s*-?\d+,(\d+)\s*", text) for text in joined)}
    if len(fractions) == 1 and None not in fractions:
        return False
    sets = {frozenset(label.casefold() for label in parts(text, delimiter)) for text in texts}
    uses = Counter(label for labels in sets for label in labels)
    for labels in sets:
        alone = any(frozenset([label]) in sets for label in labels)
        shared = all(uses[label] > 1 for label in labels)
        if len(labels) > 1 and ((alone or shared) if delimiter in ";|" else alone and (shared or delimiter == "#")):
            return True
    return False


def several_labels(title: str, cells: Sequence[Any]) -> list[str]:
    """The labels to choose from if some text has more than one, the commonest first."""
    lists = label_lists(title, cells)
    if all(len(labels) < 2 for labels in lists.values()):
        return []
    return [label for label, _ in Counter(label for cell in cells for label in lists[as_text(cell)]).most_common()]


def drop_withheld(labels: list[str], splits: Sequence[str], notes: list[Note]) -> list[str]:
    """A held-out split labelled all -1 has its labels withheld, unless -1 is a class elsewhere."""
    found: dict[str, set[str]] = {}
    for split, label in set(zip(splits, labels, strict=True)):
        found.setdefault(split, set()).update({label} - {""})
    withheld = [split for split in sorted(found) if found[split] == {"-1"} and split != "train"]
    is_class = any("-1" in found[split] for split in found if split not in withheld)
    for split in withheld:
        meaning = "was read as a class, since another split uses it too" if is_class else "was read as unlabelled"
        notes.append(
            Note(f"Every label of the {split_name(split)} split is -1, which {meaning}.", code="withheld-labels")
        )
    return [label if label != "-1" else "" for label in labels] if withheld and not is_class else labels


def drop_withheld_sets(labels: list[str], splits: Sequence[str], notes: list[Note]) -> list[str]:
    """So has one whose lists are all empty."""
    judged = {split for split, label in zip(splits, labels, strict=True) if label not in ("", NO_LABELS)}
    withheld = {split for split, label in zip(splits, labels, strict=True) if label} - judged - {"train"}
    for split in sorted(withheld):
        text = f"No text of the {split_name(split)} split has any label, so it was read as unlabelled."
        notes.append(Note(text, code="withheld-labels"))
    return ["" if split in withheld else label for split, label in zip(splits, labels, strict=True)]


def class_names(labels: Iterable[str], notes: list[Note]) -> dict[str, str]:
    """Each spelling's class. Spellings that fold to the same are one class, under the commonest."""
    spellings: dict[str, list[str]] = {}
    for label, _ in Counter(filter(None, labels)).most_common():
        spellings.setdefault(names.fold_value(label), []).append(label)
    notes += [
        Note(f"{listing(map(quoted, ways))} were read as one class, {quoted(ways[0])}.", code="classes-merged")
        for ways in spellings.values()
        if len(ways) > 1
    ]
    return {way: ways[0] for ways in spellings.values() for way in ways}


def class_mismatch_notes(classes: Sequence[str], labels: Sequence[str | None], splits: Sequence[str]) -> list[Note]:
    """Classes that stay apart, though they may mean the same. As codes, 1.1 and 1.10 do differ."""
    by_value: dict[float, list[str]] = {}
    for name in classes:
        if re.fullmatch(r"-?\d*\.?\d+", name):
            by_value.setdefault(float(name), []).append(quoted(name))
    notes = [
        Note(
            f"{listing(ways)} are the same number, but were kept as different classes. Spell them alike to join them.",
            code="equal-numbers",
        )
        for ways in by_value.values()
        if len(ways) > 1
    ]
    used = {(split, label) for split, label in zip(splits, labels, strict=True) if label}
    trained = sorted(label for split, label in used if split == "train")
    for held_out in ("val", "test") if trained else ():
        own = sorted(label for split, label in used if split == held_out)
        if own and set(own).isdisjoint(trained):
            notes.append(
                Note(
                    f"The {split_name(held_out)} split ({listing(map(quoted, own), 3)}) has no class in common with "
                    f"the training split ({listing(map(quoted, trained), 3)}). Are they spelt differently?",
                    code="disjoint-classes",
                )
            )
    return notes


def in_order(classes: Iterable[str]) -> tuple[str, ...]:
    """Numbers by value, then names by the alphabet, so that ids do not depend on the order of the rows."""
    return tuple(
        sorted(
            set(classes),
            key=lambda name: (0, float(name), name) if _NUMBER.fullmatch(name) else (1, 0, name.casefold()),
        )
    )
