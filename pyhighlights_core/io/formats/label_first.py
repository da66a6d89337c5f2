"""A label, a space and the text, as in SST and TREC."""

import re
from collections import Counter

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.formats.placement import TextLines
from pyhighlights_core.io.formats.text_lines import Numbered, is_table, sample_of
from pyhighlights_core.io.table import NoRows, Table, same_problem
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import listing, quoted

SPACE = "space"
"""The separator that asks for this format."""

_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_LABEL = re.compile(r"""[^\s,;|"'{\[]+""")
_CODE = re.compile(r"[^\W\d_]+([_:][^\W\d_]+)+")
_OPENERS = names.words(
    "the a an i we you he she it they my our this that there what how why where when who which is are can do does "
    "please der die das ich ein eine le la les je un une el los il"
)
_AS_TEXT = Hint("If the first word is part of the text, give none.", "separator", "none")


def cut(line: str) -> tuple[str, str]:
    """The first word, and the rest."""
    first, *rest = line.split(maxsplit=1)
    return first, "".join(rest).strip()


def first_word_labels(lines: Numbered) -> set[str]:
    """The first words if they are labels: few, repeated, and not what sentences start with. Else none."""
    sample = sample_of(lines[_has_header(lines) :])
    firsts = Counter(cut(line)[0] for line in sample)
    if 2 * sum(bool(cut(line)[1]) for line in sample) <= len(sample):
        return set()
    numbers = {first for first in firsts if _NUMBER.fullmatch(first)}
    if sum(firsts[number] for number in numbers) >= 0.9 * len(sample):
        labels = numbers if 1 < len(numbers) <= max(2, len(sample) / 2) else set()
    else:
        lone = sum(times == 1 for times in firsts.values())
        openers = sum(times for first, times in firsts.items() if first.casefold() in _OPENERS and len(first) > 1)
        are_few = 1 < len(firsts) <= len(sample) / 2 and lone <= max(1, len(sample) / 20)
        # No sentence starts with card_arrival or DESC:manner, so these need not repeat as much.
        are_few |= 1 < len(firsts) < len(sample) and sum(map(bool, map(_CODE.fullmatch, firsts))) > 0.8 * len(firsts)
        are_words = openers and 2 * sum(first.casefold() in _OPENERS for first in firsts) >= len(firsts)
        is_prose = are_words or any(first in firsts for first in ("The", "the"))
        labels = set(firsts) if are_few and not is_prose and all(map(_LABEL.fullmatch, firsts)) else set()
    return labels if labels and not is_table(lines) else set()


def refuse_if_sentences(lines: Numbered, name: str) -> None:
    """In "Great kettle" and "Poor toaster", the first word may be a label or the start of the text."""
    pairs = list(map(cut, sample_of(lines)))
    if all(first.isalpha() and first.istitle() and not rest[:1].isupper() for first, rest in pairs):
        raise InputError(
            f"Each line of {name} starts with {listing(map(quoted, sorted(dict(pairs))), 5, 'or')}, "
            "which may be its label or the start of its text.",
            Hint("If it is the label, give space as the separator.", "separator", SPACE),
            _AS_TEXT,
            code="ambiguous-format",
        )


def read_label_first(lines: Numbered, name: str) -> Table:
    if not (lines := lines[_has_header(lines) :]):
        raise NoRows(f"{name} is empty.", "line")
    labels, texts = map(list, zip(*(cut(line) for _, line in lines), strict=True))
    odd = [(number, label) for (number, _), label in zip(lines, labels, strict=True) if not _NUMBER.fullmatch(label)]
    if 0 < len(odd) <= len(lines) / 10:
        raise InputError(
            f"{name}, line {odd[0][0]}: it starts with {quoted(odd[0][1])}, where other lines have a number as their "
            "label.\nGive it its label, or join it to the line above.\n"
            + same_problem([f"line {number}" for number, _ in odd[1:]]),
            code="line-without-label",
        )
    note = Note(f"{name}: the first word of each line was read as its label.", _AS_TEXT, code="label-first")
    numbers = [number for number, _ in lines]
    placement = TextLines("label first")
    return Table(name, {"text": texts, "label": labels}, numbers, "line", notes=[note], placement=placement)


def _has_header(lines: Numbered) -> bool:
    label, text = cut(lines[0][1]) if lines else ("", "")
    return names.key(label) in names.USUAL["label"] and names.key(text) in names.USUAL["text"]
