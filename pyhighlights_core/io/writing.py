"""A corpus as files that leave the workspace: the folder that `prepare` writes."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pyhighlights_core.corpus.corpus import SPLITS, UNLABELLED, Corpus
from pyhighlights_core.corpus.label_sets import labels_in
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.corpus_folder import RECEIPT_FILE, CorpusRecord
from pyhighlights_core.io.files import digest
from pyhighlights_core.io.names import parse_split
from pyhighlights_core.io.tidy_columns import text_titles
from pyhighlights_core.io.write_back.text_cells import cells_of_text
from pyhighlights_core.storage import is_unfinished, replacing_together

_SPLIT_FILES = [f"{split}.jsonl" for split in SPLITS]


def records(corpus: Corpus, split: str) -> Iterator[dict[str, Any]]:
    """The rows of one split with names for labels, and a column for each part of a text.

    A row's position is its `sample_id`.
    """
    frame = corpus.splits[split]
    columns = {name: frame[name].tolist() for name in frame.columns if name != "sample_id"}
    named = [list(labels_in(name)) if corpus.multi_label else name for name in corpus.classes]
    columns["label"] = [None if label == UNLABELLED else named[label] for label in columns["label"]]
    if corpus.parts:
        name = partial(corpus.provenance.name, split)
        rows = [cells_of_text(text, corpus.parts, partial(name, at)) for at, text in enumerate(columns.pop("text"))]
        columns = {title: [row[at] for row in rows] for at, title in enumerate(text_titles(corpus.parts))} | columns
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def json_line(record: dict[str, Any]) -> str:
    line = json.dumps(record, ensure_ascii=False)
    # Many readers end a line at these three as well.
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"


def write_splits(corpus: Corpus, folder: str | Path) -> None:
    """Write train.jsonl, val.jsonl, test.jsonl and receipt.json, in place of an earlier write: all or none.

    Args:
        corpus: It loads back from the folder with the same fingerprint.
        folder: Made if it is missing.

    Raises:
        InputError: `folder` is a file, or holds split files that this function did not write.
    """
    folder = Path(folder).expanduser()
    _refuse_overwriting(corpus, folder)
    with replacing_together(folder, _SPLIT_FILES) as staged:
        for split in corpus.splits:
            with (staged / f"{split}.jsonl").open("w", encoding="utf-8", newline="") as file:
                file.writelines(map(json_line, records(corpus, split)))
        CorpusRecord.of(corpus).write(staged / RECEIPT_FILE)


def _refuse_overwriting(corpus: Corpus, folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder to write the splits to.", code="not-a-folder")
    ours = set()
    if is_unfinished(folder):
        ours = set(_SPLIT_FILES)
    elif (folder / RECEIPT_FILE).exists():
        ours = {f"{split}.jsonl" for split in CorpusRecord.read(folder / RECEIPT_FILE).rows}
    sources = corpus.receipt.source.get("files", {}).values()
    for path in sorted(folder.glob("*")):
        is_split = parse_split(path.name.partition(".")[0])
        # A file of ours that the user edited and loaded is theirs now.
        if is_split and (path.name not in ours or digest(path) in sources):
            raise InputError(
                f"{folder} already holds {path.name}, which is not a split as Highlights Workbench wrote it. "
                "Name another folder, so that your own files stay as they are.",
                code="would-overwrite",
            )
