"""What comes back where the user's own format cannot be written."""

import io
from contextlib import suppress
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.provenance import SourceTable
from pyhighlights_core.io.corpus_folder import RECEIPT_FILE
from pyhighlights_core.io.downloads import FORMATS, download, receipt_json
from pyhighlights_core.io.formats.arrow import ARROW_UNIT, RECEIPT_KEY
from pyhighlights_core.io.write_back.workbooks import conversion_note
from pyhighlights_core.io.writing import json_line, records
from pyhighlights_core.notes import Note

_OLD_WORKBOOKS = (".xls", ".xlsb", ".ods")


def what_comes_back(corpus: Corpus) -> list[Note]:
    """What would be lost in `own_file`, as far as can be told without reading the files."""
    table = corpus.provenance.source
    if not table.files or _is_our_export(table):
        return [_tidy_note(table)]
    read = table.rows["file"].unique() if table.unit != "file" else ()
    old = [name for name in table.files if name.lower().endswith(_OLD_WORKBOOKS)]
    notes = list(map(conversion_note, old or [name for name in read if name.lower().endswith(_OLD_WORKBOOKS)]))
    if table.is_folder:
        notes.append(Note("Of the folder, the files that were read come back.", code="read-files-only"))
    return notes


def tidy_files(corpus: Corpus, suffix: str, no_place_for: str = "") -> tuple[dict[str, bytes], list[Note]]:
    """In the format that `suffix` names, else in the nearest to the source's.

    `no_place_for` is what the files could not hold.
    """
    table = corpus.provenance.source
    forms = {its: form for form, (its, _) in FORMATS.items()}
    if RECEIPT_FILE in table.files:
        files = {f"{split}.jsonl": "".join(map(json_line, records(corpus, split))).encode() for split in corpus.splits}
        return files | {RECEIPT_FILE: receipt_json(corpus)}, [_tidy_note(table)]
    own = PurePosixPath(next(iter(table.files), "")).suffix.lower().replace(".json", ".jsonl")
    own = ".parquet" if table.unit == ARROW_UNIT else own
    file = download(corpus, forms.get(suffix.lower()) or forms.get(own) or "CSV")
    return {file.file_name: file.data}, [
        note for note in (_tidy_note(table, no_place_for), file.caveat, file.note) if note
    ]


def _tidy_note(table: SourceTable, no_place_for: str = "") -> Note:
    if no_place_for:
        text = f"Your files have no place for {no_place_for}, so they come back as the tidy export."
        return Note(text, code="format-changed", severity="warning")
    if not table.files:
        text = (
            "No file of yours is kept with this corpus: it is a built-in or published one, came from a DataFrame, or "
            "was stored by an earlier version. So it comes as the tidy export. If you have its file, load that again."
        )
        return Note(text, code="no-source-table", severity="warning")
    return Note("This is a tidy export, so it is written anew, split by split, with its receipt.", code="written-anew")


def _is_our_export(table: SourceTable) -> bool:
    if table.options or RECEIPT_FILE in table.files:
        return not table.options
    file = next(iter(table.files.values()))
    with suppress(OSError, pa.ArrowException):
        return RECEIPT_KEY in (pq.read_schema(file if isinstance(file, Path) else io.BytesIO(file)).metadata or {})
    return False
