"""What to say where no column holds the texts, or none the labels."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.columns.kinds import instead_of_labels, instead_of_texts
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import listing, quoted

LABEL_WORD = re.compile(r"label|class|categor|sentiment|target|intent")
NO_LABELS_HINT = Hint("If the texts have no labels, say so.", "label", "")


def non_blank(cells: Sequence[Any]) -> list[str]:
    return [text for text in map(as_text, cells) if text.strip()]


def no_text_column(source: Source) -> InputError:
    return _no_column(source, "text", instead_of_texts, "holds")


def no_label_column(source: Source) -> InputError:
    note = _no_column(source, "label", instead_of_labels, "says").note
    return InputError(note.text, *note.hints, NO_LABELS_HINT, code=note.code)


def without_label_column(
    source: Source, free: Iterable[str], masks: Sequence[list[int] | None], notes: list[Note]
) -> list[str]:
    """Each row's class: none, unless some texts were found to have a highlight and others to have none."""
    found = ["" if mask is None else "yes" if any(mask) else "no" for mask in masks]
    if not {"yes", "no"} <= set(found):
        notes.append(_unlabelled_note(source, free))
        return [""] * len(source)
    text = "There is no label column, so the classes yes and no say whether a text has a highlight."
    hint = Hint("If a column holds the labels, name it.", "label")
    notes.append(Note(text, hint, NO_LABELS_HINT, code="labels-from-highlights", severity="warning"))
    return found


def _unlabelled_note(source: Source, free: Iterable[str]) -> Note:
    """It asks instead if one of the `free` columns speaks of labels."""
    filled = {title: cells for title in free if (cells := non_blank(source.sample[title]))}
    for title, cells in filled.items():
        is_called = LABEL_WORD.search(key := names.key(title)) or key in names.LIKELY["label"]
        if is_called or instead_of_labels(title, cells) not in (None, "when"):
            raise no_label_column(source)
    text = "No label column was found, so the texts were read as unlabelled, and no check of labels can run."
    if not filled:
        hint = Hint("If each line holds its label too, name what parts them.", "separator")
        return Note(text, hint, NO_LABELS_HINT, code="no-labels", severity="warning")
    hint = Hint(f"If {listing(map(quoted, filled), 10, 'or')} holds the labels, name it.", "label")
    return Note(text, hint, NO_LABELS_HINT, code="no-labels", severity="warning")


def _no_column(source: Source, role: str, instead: Callable[[str, list[str]], str | None], verb: str) -> InputError:
    """With what the columns that were passed over are instead."""
    kinds = {title: instead(title, non_blank(cells)) for title, cells in source.sample.items()}
    reasons = [
        f"{quoted(title)} {verb} {kind}, such as {quoted(non_blank(source.sample[title])[0], 40)}"
        for title, kind in kinds.items()
        if kind and non_blank(source.sample[title]) and names.key(title) not in names.USUAL["label"]
    ]
    if not reasons:
        return source.no_column("", role)
    return InputError(
        f"{source.name} has no {role} column: {'; '.join(reasons[:5])}.",
        Hint(f"Add a column with the {role}s, or name the one that you mean.", role),
        code="missing-column",
    )
