"""A row for each of a text's labels, as a database join gives them."""

from collections.abc import Sequence

from pyhighlights_core.io.columns.annotators import rows_per_text
from pyhighlights_core.io.columns.label_column import RowLabels, as_sets, read_labels
from pyhighlights_core.io.columns.labels import DELIMITERS, label_lists, spelling
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing

_FEWEST_TEXTS, _FEWEST_LABELS, _LEAST_SHARE, _MOST_COPIES = 5, 3, 0.05, 0.1


def rows_per_label(
    source: Source, title: str, splits: Sequence[str], texts: list[str], multi_label: bool | None, notes: list[Note]
) -> list[list[int]]:
    """The rows of each text, if the user says that a text has several labels. Else they may be conflicts: a warning."""
    if multi_label is False or (not multi_label and len(texts) - len(set(texts)) < _LEAST_SHARE * len(texts)):
        return []
    cells = list(map(as_text, source.columns[title]))
    lists = label_lists(title, cells)
    if any(labels[1:] or as_list(cell) is not None for cell, labels in lists.items()):
        return []
    folded = {cell: spelling(cell).casefold() for cell in lists}
    by_text = rows_per_text(source, "", splits, texts, [folded[cell] for cell in cells])
    several = [rows for rows in by_text if sum(bool(lists[cells[row]]) for row in rows) > 1]
    # Copies and votes also repeat a text under the same label.
    copies = len(by_text) - len(set(zip(splits, texts, strict=True)))
    is_likely = (
        len(several) >= max(_FEWEST_TEXTS, _LEAST_SHARE * len(by_text))
        and copies <= _MOST_COPIES * len(several)
        and len(set(folded.values()) - {""}) >= _FEWEST_LABELS
    )
    if multi_label and several and (is_likely or not set(DELIMITERS).intersection("".join(lists))):
        text = f"{count(len(source), 'row')}, one for each label, were read as {count(len(by_text), 'text')}."
        notes.append(Note(text, code="row-per-label"))
        return by_text
    if is_likely:
        text = (
            f"{count(len(several), 'text has', 'texts have')} a row for each of several labels, such as "
            f"{listing(source.places(several[0], 3), 3)}. They count as conflicts, and Repair would remove rows."
        )
        hint = Hint("If all those labels hold, say that a text has several.", "multi_label")
        notes.append(Note(text, hint, code="possible-row-per-label", severity="warning"))
    return []


def read_label_rows(
    source: Source, title: str, by_text: Sequence[Sequence[int]], one_label: str | None, notes: list[Note]
) -> RowLabels:
    """Each row has the class of its whole text."""
    own = read_labels(source, title, source.columns[title], one_label, False, notes).names
    sets: list[list[str] | None] = [None] * len(own)
    for rows in by_text:
        labels = [own[row] for row in rows if own[row]]
        for row in rows:
            sets[row] = labels or None
    if one_label:
        return RowLabels([("yes" if "yes" in labels else "no") if labels else "" for labels in sets])
    return RowLabels(as_sets(sets, notes), True)
