"""Each row's class, from whichever shape the labels have: one column, several, or Prodigy's answers."""

from collections.abc import Sequence

from pyhighlights_core.corpus.label_sets import labels_in
from pyhighlights_core.io.columns.flags import read_flags
from pyhighlights_core.io.columns.label_column import RowLabels, as_sets, read_labels
from pyhighlights_core.io.columns.name_columns import hold_names, names_by_row
from pyhighlights_core.io.columns.prodigy import Tasks
from pyhighlights_core.io.source import Source
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import quoted


def read_row_labels(
    source: Source,
    titles: Sequence[str],
    one_label: str | None,
    multi_label: bool | None,
    tasks: Tasks | None,
    judgements: Sequence[Sequence[int]],
    notes: list[Note],
) -> RowLabels:
    """`judgements` lists the tasks that one person answered about one text, where each asked about one label."""
    if not titles:
        return RowLabels([""] * len(source))
    cells = source.columns[titles[0]]
    if titles[1:] and hold_names(source, titles):
        cells = [labels or None for labels in names_by_row(source, titles)]
        multi_label = multi_label is not False
    elif titles[1:] and one_label:
        cells = [list(labels_in(name)) if name else None for name in read_flags(source, titles, True, notes).names]
    elif titles[1:]:
        return read_flags(source, titles, multi_label, notes)
    if tasks:
        subject = tasks.subject(one_label)
        notes += tasks.notes(subject)
        if subject:
            return RowLabels(tasks.yes_or_no(subject))
        cells = tasks.accepted(cells)
    found = read_labels(source, titles[0], cells, one_label, False if tasks and tasks.asked else multi_label, notes)
    if one_label:
        text = f"The classes yes and no say whether a text has the label {quoted(one_label)}."
        notes.append(Note(text, code="one-label"))
    elif tasks and judgements:
        sets = tasks.label_sets(found.names, judgements)
        several = [row for row, labels in enumerate(sets) if labels and labels[1:]]
        if several and multi_label is False:
            hint = Hint("Allow several labels a text.", "multi_label")
            raise source.refusal(several, "several labels were accepted for this text.", "", hint, code="multi-label")
        if several or multi_label:
            text = "A text has every label that was accepted for it. One that was never asked about counts as absent."
            notes.append(Note(text, code="several-labels"))
            return RowLabels(as_sets(sets, notes), True)
    return found
