"""Several annotators' rows, merged into one row per text."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.io import names
from pyhighlights_core.io.columns.highlights import parse_mask
from pyhighlights_core.io.columns.labels import spelling
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_list, as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, quoted

LABELS, HIGHLIGHTS = ANNOTATOR_COLUMNS


def rows_per_text(
    source: Source, annotator: str, splits: Sequence[str], texts: Sequence[str], asked: Sequence[str] = ()
) -> list[list[int]]:
    """The rows that annotate each text. A text that one annotator labelled twice is in the corpus twice.

    That is not so where the rows were `asked` about different labels.
    """
    id_columns = (list(map(as_text, cells)) for title, cells in source.columns.items() if names.key(title) in names.IDS)
    # An id that never repeats numbers the annotations, not the texts.
    ids = next((cells for cells in id_columns if len(set(cells)) < len(cells)), [""] * len(texts))
    seen: Counter[tuple[str, ...]] = Counter()
    by_text: dict[tuple[Any, ...], list[int]] = {}
    people = map(as_text, source.columns[annotator]) if annotator else ["anyone"] * len(texts)
    for row, (who, *text) in enumerate(zip(people, splits, ids, texts, strict=True)):
        turn = who, asked[row] if asked else "", *text
        seen[turn] += bool(who)
        by_text.setdefault((max(seen[turn], 1), *text), []).append(row)
    return list(by_text.values())


def annotator_notes(title: str, voters: Sequence[str | None], splits: Sequence[str], texts: int) -> list[Note]:
    """How the annotator column was read, and why its annotators cannot be compared, if so."""
    if texts < len(voters):
        said = f"{count(len(voters), 'row')} were read as judgements of {count(texts, 'text')}."
    else:
        said = (
            f"Each text has one label, so the annotators in {quoted(title)} are compared only if a model can judge it."
        )
    folded = {who: normalize(who or "") for who in set(voters)}
    named = Counter((split, folded[who]) for who, split in zip(voters, splits, strict=True) if folded[who])
    if len({who for _, who in named}) < 2:
        cause = "it has fewer than two names"
    elif len({split for split, _ in named}) == len(named):
        cause = "no two of them labelled texts of one split"
    elif max(named.values()) == 1 and texts == len(voters):
        cause = "no name comes twice"
    else:
        return [Note(said, code="annotator-rows")]
    text = f"The annotators in {quoted(title)} cannot be compared: {cause}."
    hint = Hint("You can choose another column.", "annotator")
    warning = Note(text, hint, code="annotators-not-compared", severity="warning")
    return [Note(said, code="annotator-rows"), warning] if texts < len(voters) else [warning]


def merge_annotations(columns: dict[str, list[Any]], rows: list[list[int]], own: Sequence[str]) -> dict[str, list[Any]]:
    """One row per text. Where the annotations differ in one of the user's `own` columns, every value is kept."""
    merged = {title: [cells[each[0]] for each in rows] for title, cells in columns.items()}
    for title in own:
        merged[title] = [
            " | ".join(dict.fromkeys(filter(None, (columns[title][row] for row in each)))) for each in rows
        ]
    merged[LABELS] = [[label for row in each if (label := columns["label"][row])] for each in rows]
    # An empty list would say that nothing was highlighted; None says that nobody was asked.
    merged[HIGHLIGHTS] = [
        [mask for row in each if (mask := columns["highlights"][row]) is not None] or None for each in rows
    ]
    return merged


def read_annotator_lists(source: Source, tokens: Sequence[Sequence[str]]) -> dict[str, list[Any]]:
    """The two annotator columns of a file that has them already."""
    empty = [None] * len(source)
    labels = [[spelling(label) for label in as_list(cell) or []] for cell in source.columns.get(LABELS, empty)]
    highlights = [[parse_mask(mask) for mask in as_list(cell) or []] for cell in source.columns.get(HIGHLIGHTS, empty)]
    wrong = [
        row for row, lists in enumerate(highlights) if any(len(m or ()) != len(tokens[row]) or m is None for m in lists)
    ]
    if wrong:
        raise source.refusal(
            wrong,
            f'"{HIGHLIGHTS}" does not fit the text.',
            "Give a list for each annotator, with one 0 or 1 per word.",
            code="invalid-highlights",
        )
    asked = [as_list(cell) is not None for cell in source.columns.get(HIGHLIGHTS, empty)]
    return {
        LABELS: [list(filter(None, row)) for row in labels],
        HIGHLIGHTS: [lists if was_asked else None for lists, was_asked in zip(highlights, asked, strict=True)],
    }
