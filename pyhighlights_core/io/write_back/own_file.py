"""The files that a corpus was read from, with the cells in which the corpus now differs."""

import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.provenance import ABSENT, SourceTable
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.building import build_corpus
from pyhighlights_core.io.downloads import file_stem
from pyhighlights_core.io.opening import reopened
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.source import Source, pause_gc
from pyhighlights_core.io.tracing import options_of
from pyhighlights_core.io.write_back import arrow, nearest
from pyhighlights_core.io.write_back.changes import Change, changes_by_role, changes_table, held_out_notes
from pyhighlights_core.io.write_back.checking import reload_notes
from pyhighlights_core.io.write_back.class_folders import patch_class_folders
from pyhighlights_core.io.write_back.decided import DecidedCells
from pyhighlights_core.io.write_back.difference import Difference
from pyhighlights_core.io.write_back.line_files import LineFiles, are_line_files
from pyhighlights_core.io.write_back.new_columns import tagged
from pyhighlights_core.io.write_back.numbering import numbers_of_labels
from pyhighlights_core.io.write_back.packing import Bundle, zipped
from pyhighlights_core.io.write_back.patch import NoPlace
from pyhighlights_core.io.write_back.saving import Saved, save_files
from pyhighlights_core.io.write_back.tables import TableFiles
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

_TAG = "fixed"


@dataclass(frozen=True, eq=False, repr=False)
class OwnFile:
    """The user's files with the decided cells changed, or the nearest thing that can be written.

    Attributes:
        title: The corpus's name, as a file can have it.
        files: Their content, by relative name.
        changes: One line for each changed cell and each removed row: `id`, `file`, `row` (as it was before any was
            removed), `column`, `before`, `after` and `note`.
        changed: The number of the source's rows that changed.
        removed: The number that were removed.
        notes: What was lost or added, and whatever would differ when the files are loaded again.
        source: What they were made from.
    """

    title: str
    files: Mapping[str, bytes]
    changes: pd.DataFrame
    changed: int
    removed: int
    notes: list[Note]
    source: SourceTable

    def __repr__(self) -> str:
        return f"OwnFile({self.file_name!r}: {self.summary})"

    @property
    def summary(self) -> str:
        """'3 rows changed, 2 removed'."""
        return f"{count(self.changed, 'row')} changed, {self.removed:,} removed"

    @property
    def file_name(self) -> str:
        """Of `data`."""
        return tagged(next(iter(self.files)) if self._is_one_file else f"{self.title}.zip", _TAG)

    @property
    def data(self) -> bytes:
        """The file, or a zip of several."""
        return next(iter(self.files.values())) if self._is_one_file else zipped(self.files)

    @property
    def _is_one_file(self) -> bool:
        return len(self.files) == 1 and "/" not in next(iter(self.files))

    def save(self, out: str | Path, inputs: Iterable[str | Path] = ()) -> Saved:
        """Write the file, or a folder for a folder or several files, with the list of changes beside it.

        Args:
            out: The file or folder. An earlier output is replaced.
            inputs: More paths that must stay as they are. If the source's folder is among them, its other files are
                copied too.

        Returns:
            `out` and `changes`, the paths that were written, and `notes`.

        Raises:
            InputError: It would overwrite an input, or `out` is named as another format.
        """
        paths = [Path(path).expanduser() for path in inputs]
        return save_files(self.files, self.changes, self.source, Path(out).expanduser(), paths)


class _Patched(NamedTuple):
    own: OwnFile
    options: Mapping[str, Any] | None = None
    """With which to load it again, if that needs checking."""
    unchecked: tuple[str, ...] = ()


def own_file(corpus: Corpus) -> OwnFile:
    """Give back the files that a corpus was read from, as the corpus is now.

    Only the cells in which they differ change: texts, labels, splits and highlights. Removed rows go.

    Args:
        corpus: After any steps, such as `Repair` or `Splitter`.

    Returns:
        `files`, `changes` and `notes`; `save(path)` writes them. Where the format cannot be written, or the corpus
        came from no file, `files` hold the nearest thing and a note says so.

    Raises:
        InputError: The stored files are damaged, or the format cannot hold a new value.
    """
    return own_file_since(corpus, corpus)


@pause_gc()
def own_file_since(corpus: Corpus, earlier: Corpus, suffix: str = "") -> OwnFile:
    """For a corpus without files, changes are counted since `earlier`. `suffix` may choose a tidy export's format."""
    table = corpus.provenance.source
    if not table.files:
        difference = Difference(
            earlier, corpus, earlier.provenance.rows_by_position, corpus.provenance.rows_by_position
        )
        return _result(corpus, difference, changes_by_role(difference), *nearest.tidy_files(corpus, suffix))
    own, options, unchecked = _patched(corpus, suffix)
    if options is not None:
        if any(note.code == "encoding-changed" for note in own.notes):
            options = {**options, "encoding": None}
        own.notes.extend(reload_notes(corpus, own.files, options, unchecked))
    return own


def _patched(corpus: Corpus, suffix: str) -> _Patched:
    table = corpus.provenance.source
    options = options_of(table)
    with reopened(table) as source, tempfile.TemporaryDirectory(prefix="highlights-") as scratch:
        difference, bundle = _difference(source, options, corpus), Bundle(table.files, Path(scratch))
        if not (difference.changed or difference.removed):
            return _Patched(_result(corpus, difference, [], bundle.packed(), []))
        if table.unit == "file":
            notes = patch_class_folders(source, difference, bundle, options.encoding)
            return _Patched(
                _result(corpus, difference, changes_by_role(difference), bundle.packed(), notes), table.options
            )
        if source.whole or not all(each.placement for each in source.tables):
            tidy = nearest.tidy_files(corpus, suffix, "" if source.whole else "these changes")
            return _Patched(_result(corpus, difference, changes_by_role(difference), *tidy))
        try:
            return _in_place(source, options, corpus, difference, bundle)
        except NoPlace as error:
            tidy = nearest.tidy_files(corpus, suffix, str(error))
            return _Patched(_result(corpus, difference, changes_by_role(difference), *tidy))


def _in_place(source: Source, options: ReadOptions, corpus: Corpus, difference: Difference, bundle: Bundle) -> _Patched:
    roles, again = corpus.provenance.source.columns, options.model_dump(exclude_none=True)
    titles = corpus.provenance.source.label_columns if difference.positions["label"] else []
    numbers = numbers_of_labels(source, titles, difference, bundle, options.encoding)
    if are_line_files(source):
        written = LineFiles(source, difference, bundle, options, numbers).patched(roles)
        return _Patched(_result(corpus, difference, changes_by_role(difference), *written), again)
    files, decided = TableFiles(source.tables, bundle, options.encoding), DecidedCells(source, roles, difference)
    decided.decide(files, options, numbers)
    arrow.follow_in_saved_dataset(decided.cells.patches, bundle)
    notes = [*_new_column_notes(decided), *files.patch(decided.cells.patches)]
    # A new column without a header is found by what it holds.
    has_titles = all(not each.grid or each.grid.header_rows for each in source.tables)
    again |= {role: titles if has_titles else None for role, titles in decided.options.items()}
    return _Patched(_result(corpus, difference, decided.changes, bundle.packed(), notes), again, tuple(decided.beside))


def _difference(source: Source, options: ReadOptions, corpus: Corpus) -> Difference:
    table, original = corpus.provenance.source, build_corpus(source, options)
    # Not `provenance`, which would hash the corpus.
    before = original.traced.rows_by_position if original.traced else np.array([ABSENT])
    if len(before) != len(table) or (before == ABSENT).any():
        raise InputError(
            f"The stored copy of {source.name} no longer gives this corpus's rows. Load the file again.",
            code="damaged-file",
        )
    return Difference(original, corpus, before, corpus.provenance.rows_by_position)


def _result(
    corpus: Corpus, difference: Difference, changes: list[Change], files: Mapping[str, bytes], notes: list[Note]
) -> OwnFile:
    source = corpus.provenance.source
    listed, notes = changes_table(changes, difference, source), [*notes, *held_out_notes(difference)]
    return OwnFile(file_stem(corpus), files, listed, difference.changed, len(difference.removed), notes, source)


def _new_column_notes(decided: DecidedCells) -> list[Note]:
    added = [
        Note(
            f"There was no column for the {role}, so that is new on the right: {listing(map(quoted, titles))}.",
            code="column-added",
        )
        for role, titles in decided.added.items()
    ]
    return added + [
        Note(
            f"The annotations stay as they were given. What was decided is in the column {quoted(title)}.",
            Hint("Choose that column to load it.", role),
            code="corrected-column",
        )
        for role, title in decided.beside.items()
    ]
