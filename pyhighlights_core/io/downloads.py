"""A whole corpus as one file, with a note on whatever that file cannot carry."""

import io
import json
import tempfile
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import read_corpus
from pyhighlights_core.io.corpus_folder import CorpusRecord
from pyhighlights_core.io.formats.arrow import RECEIPT_KEY
from pyhighlights_core.io.formats.spreadsheet_cells import (
    DOWNLOAD_COLUMNS,
    apostrophe_note,
    as_csv,
    as_excel,
    infer_types,
)
from pyhighlights_core.io.table import as_text
from pyhighlights_core.io.tidy_columns import text_titles
from pyhighlights_core.io.writing import json_line, records
from pyhighlights_core.notes import Note
from pyhighlights_core.storage import FORMAT
from pyhighlights_core.wording import listing, quoted


class Download(NamedTuple):
    file_name: str
    data: bytes
    caveat: Note | None
    """How the file differs from the corpus when it is loaded again. None if it does not."""
    note: Note | None
    """How many cells got an apostrophe. None if none did."""


def download(corpus: Corpus, form: str) -> Download:
    """`corpus` in one of `FORMATS`, with a column that names each row's split."""
    suffix, write = FORMATS[form]
    data = write(corpus)
    note = (apostrophe_note(_table(corpus)) or None) if form == "CSV" else None
    return Download(f"{file_stem(corpus)}{suffix}", data, _caveat(corpus, data, suffix), note)


def receipt_json(corpus: Corpus) -> bytes:
    document = {"format": FORMAT, **CorpusRecord.of(corpus).model_dump(mode="json")}
    return json.dumps(document, ensure_ascii=False, indent=1).encode()


def file_stem(corpus: Corpus) -> str:
    return "".join(sign if sign.isalnum() else "-" for sign in corpus.name).strip("-")[:80] or "corpus"


def _header(corpus: Corpus, is_exact: bool = False) -> list[str]:
    """Without a receipt, the reader cuts the parts of a text into tokens anew."""
    own = [one for title in DOWNLOAD_COLUMNS for one in (text_titles(corpus.parts) if title == "text" else [title])]
    own = [title for title in own if title != "tokens" or is_exact or not corpus.parts]
    vote_columns = [title for title in ANNOTATOR_COLUMNS if any(title in frame for frame in corpus.splits.values())]
    return list(dict.fromkeys([*own, *corpus.other_columns, *vote_columns]))


def _rows(corpus: Corpus, is_exact: bool = False) -> Iterator[dict[str, Any]]:
    header = _header(corpus, is_exact)
    for split in corpus.splits:
        for record in records(corpus, split):
            yield {title: record.get(title) for title in header} | {"split": split}


def _cells(corpus: Corpus) -> Iterator[list[str]]:
    for row in _rows(corpus):
        # Left out where they follow from the text, which can then be edited in a spreadsheet.
        if not corpus.parts and corpus.tokenizer == "whitespace" and row["tokens"] == row["text"].split():
            row["tokens"] = None
        yield list(map(as_text, row.values()))


def _table(corpus: Corpus) -> pd.DataFrame:
    return pd.DataFrame(_cells(corpus), columns=_header(corpus), dtype=object)


def _csv(corpus: Corpus) -> bytes:
    return as_csv(_table(corpus), quote_all=True)


def _excel(corpus: Corpus) -> bytes:
    table = _table(corpus)
    # A corpus keeps the user's columns as text, whatever they were in the file.
    for title in ("label", *corpus.other_columns):
        table[title] = pd.Series(infer_types(table[title].tolist()), dtype=object)
    return as_excel(table, "corpus")


def _json_lines(corpus: Corpus) -> bytes:
    return "".join(map(json_line, _rows(corpus))).encode()


def _parquet(corpus: Corpus) -> bytes:
    receipt = {RECEIPT_KEY: receipt_json(corpus)}
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(list(_rows(corpus, is_exact=True))).replace_schema_metadata(receipt), data)
    return data.getvalue()


FORMATS: dict[str, tuple[str, Callable[[Corpus], bytes]]] = {
    "CSV": (".csv", _csv),
    "Excel": (".xlsx", _excel),
    "JSON Lines": (".jsonl", _json_lines),
    "Parquet": (".parquet", _parquet),
}


def _caveat(corpus: Corpus, data: bytes, suffix: str) -> Note | None:
    """Found by loading the file again, so that it is never a guess."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"corpus{suffix}")
        path.write_bytes(data)
        try:
            again = read_corpus(path)
        except InputError as error:
            return Note(
                f"This file cannot be loaded here again as it is: {error.note.text}", code="download-unreadable"
            )
    if again.fingerprint == corpus.fingerprint:
        return None
    facets: dict[str, Callable[[Corpus], object]] = {
        "the splits": lambda each: each.sizes,
        "which columns are read as the text": lambda each: (each.parts, each.is_pair),
        "the order or names of the classes": lambda each: each.classes,
        "which column holds the groups": lambda each: each.group,
        "how texts are cut into words": lambda each: each.tokenizer,
    }
    changed = [what for what, facet in facets.items() if facet(corpus) != facet(again)]
    differences = listing(changed) or _changed_cells(corpus, again)
    return Note(
        f"Loaded here again, this file differs in {differences}. Parquet keeps a corpus exactly.",
        code="download-differs",
    )


def _changed_cells(corpus: Corpus, again: Corpus) -> str:
    if _header(corpus) == _header(again):
        ours, theirs = (chain.from_iterable(_cells(each)) for each in (corpus, again))
        for before, after in zip(ours, theirs, strict=True):
            if before != after:
                return f"some cells: {quoted(before)} becomes {quoted(after)}"
    return "some cells"
