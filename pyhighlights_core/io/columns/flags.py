"""Labels that each have a column of their own, with 0 or 1, yes or no, or a tick."""

import re
from collections.abc import Iterable, Sequence

from pyhighlights_core.io import limits, names
from pyhighlights_core.io.columns.kinds import instead_of_labels
from pyhighlights_core.io.columns.label_column import RowLabels, as_sets
from pyhighlights_core.io.columns.labels import CHECKBOX_VALUES, is_yes_no, spelling
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text, is_blank
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

_NESTED = re.compile(r"(cats|labels?|tags|categories|classes)\.(?=.)", re.I)
_NOT_LABELS = {"verified", "checked", "reviewed", "done", "deleted", "duplicate", "gold", "unclear", "valid", "test"}
_NOT_LABELS |= {"retweet", "reply", "url", "link", "image", "attachment", "predicted", "prediction", "pred", "correct"}
_FEWEST_UNASKED, _MOSTLY = 3, 0.9
_WITHHELD = "-1"


def flag_names(titles: Sequence[str]) -> list[str]:
    """The label of each column. {"cats": {"joy": 1}} gave the column "cats.joy"."""
    nested = all(map(_NESTED.match, titles))
    return [spelling(_NESTED.sub("", title, count=1) if nested else title) for title in titles]


def flag_columns(source: Source, titles: Iterable[str]) -> list[str]:
    """Those that say yes or no of each text, be it no throughout. A sample may miss a rare label."""
    sampled = (title for title in titles if is_yes_no(cells := source.sample[title]) or all(map(is_blank, cells)))
    values = {title: set(map(as_text, source.columns[title])) for title in sampled}
    return [
        title
        for title, found in values.items()
        if is_yes_no(found) and not all(map(_says, found)) and not instead_of_labels(title, list(filter(None, found)))
    ]


def spoilt_flag_columns(source: Source, titles: Iterable[str]) -> list[str]:
    """Those that say yes or no but for a few cells. Left out, their label would be lost unseen."""
    sampled = {title: [spelling(cell).casefold() for cell in source.sample[title]] for title in titles}
    answers = {*CHECKBOX_VALUES, *CHECKBOX_VALUES.values()}
    return [
        title
        for title, cells in sampled.items()
        if sum(cell in answers for cell in cells) >= _MOSTLY * len(cells) and not is_yes_no(source.columns[title])
    ]


def are_plainly_labels(titles: Sequence[str]) -> bool:
    """Two may be a label and a fact about the text. "rater 1" to "rater 3" are votes on one label."""
    words = [tuple(word for word in names.words(title) if len(word) > 1) for title in titles]
    if all(map(_NESTED.match, titles)):
        return True
    if any(_NOT_LABELS.intersection(its) for its in words) or (all(words) and len(set(words)) < len(words)):
        return len(set(words)) == 1 and len(titles) >= _FEWEST_UNASKED and words[0] in (("class",), ("topic",))
    return len(titles) >= _FEWEST_UNASKED or all("label" in its for its in words)


def _says(cell: str) -> bool:
    return spelling(cell).casefold() in CHECKBOX_VALUES


def read_flags(source: Source, titles: Sequence[str], multi_label: bool | None, notes: list[Note]) -> RowLabels:
    """Where every text has exactly one, they are plain classes."""
    limits.CLASSES.check(len(titles), f"{source.name}, with {len(titles):,} columns of labels,")
    rows: list[list[str]] = [[] for _ in range(len(source))]
    answers, has_no = [0] * len(source), False
    for title, name in zip(titles, flag_names(titles), strict=True):
        cells = list(map(as_text, source.columns[title]))
        said = {cell: _says(cell) for cell in set(cells) if spelling(cell) not in ("", _WITHHELD)}
        if said and not is_yes_no(said):
            odd = [row for row, cell in enumerate(cells) if cell in said and not is_yes_no([cell])] or [0]
            raise source.refusal(
                odd,
                f"{quoted(title)} holds {listing(map(quoted, sorted(said)), 3)}.",
                "Several label columns must all hold 0 or 1, yes or no, or a tick; or else labels' names, none twice "
                "in a row. Annotators' votes need a row each, with a column that names the annotator.",
                Hint("Choose one column, or only such ones.", "label"),
                code="not-a-label-column",
            )
        has_no = has_no or not all(said.values())
        for row, cell in enumerate(cells):
            if cell in said:
                answers[row] += 1
                rows[row] += [name] * said[cell]
    # Where there are only ticks, a row without one has none of the labels. That takes a file with these columns.
    lacking = set(map(id, source.tables_without_column(titles[0])))
    is_asked = (not has_no and id(table) not in lacking for table in source.tables for _ in table.rows)
    judged = [labels if n or asked else None for labels, n, asked in zip(rows, answers, is_asked, strict=True)]
    if has_no and (gaps := [row for row, n in enumerate(answers) if 0 < n < len(titles)]):
        where = listing(source.places(gaps, 3), 3)
        text = f"In {count(len(gaps), 'row')}, some label columns are empty, which was read as no ({where})."
        notes.append(Note(text, code="blanks-as-no"))
    several = [row for row, labels in enumerate(rows) if labels[1:]]
    if several and multi_label is False:
        hint = Hint("Allow several labels a text.", "multi_label")
        raise source.refusal(several, "several of the label columns say yes.", "", hint, code="multi-label")
    if multi_label is False or (not multi_label and all(labels is None or len(labels) == 1 for labels in judged)):
        return RowLabels(["".join(labels) for labels in rows])
    return RowLabels(as_sets(judged, notes), True)
