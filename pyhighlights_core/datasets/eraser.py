"""Reads an ERASER archive: a folder of documents, and per split the word ranges that annotators highlighted."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.corpus import SPLITS, make_frame
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.datasets.base import HighlightLoader
from pyhighlights_core.datasets.download import cached_path, fetch_archive
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.formats.published import layout_errors, member
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted


class ERASERLoader(HighlightLoader):
    """An ERASER task, one document a row. A word is highlighted if any span of the row's evidence covers it.

    Args:
        task: "movies". Tasks that pair a document with a query are refused.
        splits: File names in the archive, by split name. By default train.jsonl, val.jsonl and test.jsonl.
        url: The archive's address or path.
        sha256: The digest that it must have. None skips the check.
        **kwargs: `directory` and `progress`, as for `HighlightLoader`.

    Raises:
        InputError: There is no such task.
    """

    URL = "https://www.eraserbenchmark.com/zipped/{task}.tar.gz"
    SHA256 = "66e18d4e6c9df9e9f5544572b0bfe92a39673f74ecbfc3859b46cedb2f5b2dee"
    TASKS = ("movies",)
    QUERY_TASKS = ("boolq", "esnli", "evidence_inference", "fever", "multirc", "scifact")
    notes = (Note("From the ERASER benchmark of DeYoung et al. (2020), as distributed.", code="credit"),)

    def __init__(
        self,
        task: str = "movies",
        splits: Mapping[str, str] | None = None,
        url: str | Path = URL,
        sha256: str | None = SHA256,
        **kwargs: Any,
    ) -> None:
        if task in self.QUERY_TASKS:
            raise InputError(
                f"The ERASER task {task} pairs each document with a query, and the models here read one text. "
                f"Joining the two would change the task. Choose {listing(self.TASKS, last='or')}.",
                code="unsupported-task",
            )
        if task not in self.TASKS:
            raise InputError(
                f"There is no ERASER task {quoted(task)}. Choose {listing(self.TASKS, last='or')}.", code="unknown-task"
            )
        super().__init__(**kwargs)
        self.name = self.task = task
        self.splits = dict(splits or {name: f"{name}.jsonl" for name in SPLITS})
        self.url, self.sha256 = str(url).replace("{task}", task), sha256

    def read(self) -> dict[str, pd.DataFrame]:
        archive = cached_path(self.directory, f"{self.task}.tar.gz", self.url, self.sha256)
        root = fetch_archive(self.url, archive, archive.with_name("unpacked"), self.sha256, self.progress) / self.task
        splits = {name: self.read_jsonl(member(root, file), root / "docs") for name, file in self.splits.items()}
        # Over all splits at once, so that an id means the same class in each.
        self.classes = tuple(sorted({row["label"] for rows in splits.values() for row in rows}))
        return {
            name: make_frame(
                [row["text"] for row in rows],
                [row["tokens"] for row in rows],
                [self.classes.index(row["label"]) for row in rows],
                [row["highlights"] for row in rows],
            )
            for name, rows in splits.items()
        }

    def read_jsonl(self, path: Path, documents: Path) -> list[dict[str, Any]]:
        """The rows in `path`, with `label` still a class name."""
        rows = []
        for number, line in enumerate(path.read_bytes().splitlines(), start=1):
            place = f"{path.name}, line {number}"
            if line.strip():
                with layout_errors(place, "ERASER"):
                    rows.append(_row(json.loads(line), documents, place))
        return rows


def _row(annotation: dict[str, Any], documents: Path, place: str) -> dict[str, Any]:
    spans = [span for group in annotation["evidences"] for span in group]
    names = list(dict.fromkeys(span["docid"] for span in spans))
    if len(names) > 1:
        raise InputError(
            f"{place}: the evidence lies in {len(names)} documents, but a row holds one text.", code="wrong-layout"
        )
    name = (names or annotation.get("docids") or [annotation["annotation_id"]])[0]
    text = member(documents, name).read_bytes().decode()
    tokens = tokenize(text)
    mask = [0] * len(tokens)
    for span in spans:
        start, end = span["start_token"], span["end_token"]
        if not 0 <= start <= end <= len(tokens):
            raise InputError(
                f"{place}: the evidence runs from word {start} to {end}, but {name} has {len(tokens)}.",
                code="invalid-highlights",
            )
        mask[start:end] = [1] * (end - start)
    return {"text": text, "tokens": tokens, "label": str(annotation["classification"]), "highlights": mask}


class MoviesLoader(ERASERLoader):
    """Film reviews, negative or positive. It takes the arguments of `ERASERLoader`.

    Expect many more highlighted words in test than in training.
    """
