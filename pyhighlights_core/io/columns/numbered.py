"""Labels that are numbers, under the names that a file beside the table gives them."""

import re
from collections.abc import Iterable

from pyhighlights_core.io.columns.labels import POSITION, label_lists, spelling
from pyhighlights_core.io.columns.name_columns import hold_names
from pyhighlights_core.io.source import Source
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count, listing

_NUMBERED = re.compile(rf"({POSITION}|LABEL_)?(-?\d{{1,9}})")
_WITHHELD = -1


def label_names_of(source: Source, *titles: str) -> dict[str, str]:
    """The name of each label as these columns spell it, also of those that no row has."""
    if not (source.label_names and titles and source.columns.keys() >= set(titles)):
        return {}
    if titles[1:] and not hold_names(source, titles):
        return {}
    lists = label_lists(titles[0], [cell for title in titles for cell in source.columns[title]], True)
    return names_of_numbers(source, {label for labels in lists.values() for label in labels}, [])


def names_of_numbers(source: Source, labels: Iterable[str], notes: list[Note]) -> dict[str, str]:
    """Empty unless every label is a number, and a file names them all."""
    found = [_NUMBERED.fullmatch(label) for label in labels] if source.label_names else []
    if not found or not all(found):
        return {}
    numbers = {int(match[2]) for match in found if match}
    prefix = max(match[1] or "" for match in found if match)
    for file, called, is_listed in source.label_names:
        first = int(prefix == POSITION or (is_listed and 0 not in numbers and len(called) in numbers))
        named = {number + first: spelling(name) for number, name in called.items()}
        if missing := sorted(numbers - named.keys() - {_WITHHELD}):
            text = f"{file} has {count(len(named), 'name')}, and none for {listing(missing)}, so the numbers were kept."
            notes.append(Note(text, code="label-names-unfit", severity="warning"))
            continue
        text = f'The labels are named by {file}: {min(named)} is "{named[min(named)]}".'
        if is_listed and not first and 0 not in numbers:
            text += " No text has it. If the numbers count from 1, put each before its name in that file."
            notes.append(Note(text, code="label-names", severity="warning"))
        else:
            notes.append(Note(text, code="label-names"))
        return {f"{prefix}{number}": name for number, name in named.items()}
    return {}


def unused_names_notes(source: Source, notes: Iterable[Note]) -> list[Note]:
    if not source.label_names or any(note.code in ("label-names", "label-names-unfit") for note in notes):
        return []
    files = listing(found.file for found in source.label_names)
    return [Note(f"Not read, since the labels are no numbers: {files}.", code="files-not-read")]
