"""Loading the written files again, so that what is said of them is never a guess."""

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cache

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.building import build_like
from pyhighlights_core.io.formats.spreadsheet_cells import is_formula
from pyhighlights_core.io.opening import reopened
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.write_back.difference import ROLES, Columns
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count, listing, quoted

_Row = tuple[object, ...]


def reload_notes(
    corpus: Corpus, files: Mapping[str, bytes], options: Mapping[str, object], unchecked: Collection[str]
) -> list[Note]:
    """A warning unless `files` give the rows of `corpus`, apart from the `unchecked` roles and our apostrophes."""
    table = dataclasses.replace(corpus.provenance.source, files=files, options=options)
    try:
        with reopened(table) as source:
            again = build_like(corpus, source, ReadOptions.model_validate(options))
    except InputError as error:
        text = f"What was written cannot be loaded here again as it is: {error.note.text}"
        return [Note(text, code="download-unreadable", severity="warning")]
    del source
    ours, theirs = Counter(_rows(corpus, unchecked)), Counter(_rows(again, unchecked))
    lost, gained = ours - theirs, theirs - ours
    if not (lost or gained):
        return []
    first = next(iter(lost or gained))
    twin = next((row for row in gained if lost and row[0] == first[0]), None)
    roles = [role for at, role in enumerate(ROLES) if twin and twin[at] != first[at]] or ["text"]
    text = (
        f"Loaded here again, {count(max(lost.total(), gained.total()), 'row')} would differ from the corpus, such as "
        f"{quoted(first[0])} in its {listing(roles)}. The tidy export, as Parquet, keeps a corpus exactly."
    )
    return [Note(text, code="download-differs", severity="warning")]


def _rows(corpus: Corpus, unchecked: Collection[str]) -> Iterator[_Row]:
    # A class is named by its commonest spelling, which the edits may have changed.
    folded = cache(lambda label: None if "label" in unchecked else names.fold_value(label or "").lstrip("'"))
    rows = Columns(corpus)
    for text, label, split, mask in zip(*(rows[role] for role in ROLES), strict=True):
        is_escaped = is_formula(text)
        marks = None if mask is None or is_escaped or "highlights" in unchecked else bytes(map(int, mask))
        yield text.lstrip("'") if is_escaped else text, folded(label), split, marks
