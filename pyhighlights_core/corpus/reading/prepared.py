"""Files that we wrote, read back with their receipt as exactly the corpus they were."""

from collections.abc import Mapping
from typing import Any

from pyhighlights_core.corpus.corpus import COLUMNS, UNLABELLED, Corpus, make_frame
from pyhighlights_core.corpus.folder import CorpusRecord
from pyhighlights_core.corpus.reading.source import Source

_Columns = Mapping[str, list[Any]]


def restored(source: Source, record: CorpusRecord) -> Corpus | None:
    """The corpus of `record`, or None if the files were changed since."""
    ids: dict[str | None, int] = {None: UNLABELLED, **{name: label for label, name in enumerate(record.classes)}}
    try:
        parts = _parts(source)
        frames = {}
        for split in record.rows:
            columns = parts.get(split) or {title: [] for title in source.columns if title != "split"}
            other = {title: cells for title, cells in columns.items() if title not in COLUMNS}
            labels = [ids[name] for name in columns["label"]]
            frames[split] = make_frame(columns["text"], columns["tokens"], labels, columns["highlights"], other)
        corpus = record.corpus(frames)
        return corpus if corpus.fingerprint == record.fingerprint and set(parts) <= set(frames) else None
    except (KeyError, TypeError, ValueError):
        return None


def _parts(source: Source) -> dict[str, _Columns]:
    if all(table.split for table in source.tables) and not source.tables[0].record:
        return {str(table.split): table.columns for table in source.tables}
    columns = dict(source.columns)
    splits = columns.pop("split")
    rows = {split: [row for row, name in enumerate(splits) if name == split] for split in set(splits)}
    return {split: {title: [cells[row] for row in rows[split]] for title, cells in columns.items()} for split in rows}
