"""Reads the R2A archive, one aspect of its beer or hotel ratings at a time."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.corpus import make_frame
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.datasets.base import HighlightLoader
from pyhighlights_core.datasets.download import cached_path, fetch_archive
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.formats.published import layout_errors, member
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted

R2A_URL = "https://people.csail.mit.edu/yujia/files/r2a/data.zip"
R2A_SHA256 = "23fcb4cac883ec1de86d83a7747294d7fdae10061d3803fd4c34c930e66f25de"
BEER_TASKS = ("beer0", "beer1", "beer2")
HOTEL_TASKS = ("hotel_Location", "hotel_Service", "hotel_Cleanliness")


class R2ALoader(HighlightLoader):
    """One aspect of the R2A reviews. The splits overlap as they do in the archive; `LeakageRemover` repairs that.

    Args:
        task: One of `TASKS`.
        splits: Paths under the archive's `data/`, by split name. "{task}" stands for the task.
        url: The archive's address or path.
        sha256: The digest that it must have. None skips the check.
        archive_name: What the kept download is called.
        **kwargs: `directory` and `progress`, as for `HighlightLoader`.

    Raises:
        InputError: There is no such task.
    """

    TASKS: tuple[str, ...] = BEER_TASKS + HOTEL_TASKS
    # The only file with highlights is named .train, and published highlight scores are measured on it.
    SPLITS: Mapping[str, str] = {
        "train": "oracle/{task}.train",
        "val": "oracle/{task}.dev",
        "test": "target/{task}.train",
    }
    classes = ("negative", "positive")
    notes = (
        Note(
            "From the R2A release of Bao et al. (2018), as distributed. Only its test split has highlights.",
            code="credit",
        ),
    )

    def __init__(
        self,
        task: str = "hotel_Location",
        splits: Mapping[str, str] | None = None,
        url: str | Path = R2A_URL,
        sha256: str | None = R2A_SHA256,
        archive_name: str = "r2a.zip",
        **kwargs: Any,
    ) -> None:
        if task not in self.TASKS:
            raise InputError(
                f"There is no task {quoted(task)}. Choose {listing(self.TASKS, 6, 'or')}.", code="unknown-task"
            )
        super().__init__(**kwargs)
        self.name = self.task = task
        self.splits = dict(splits or self.SPLITS)
        self.url, self.sha256, self.archive_name = url, sha256, archive_name

    def read(self) -> dict[str, pd.DataFrame]:
        archive = cached_path(self.directory, self.archive_name, self.url, self.sha256)
        root = fetch_archive(self.url, archive, archive.with_name("unpacked"), self.sha256, self.progress)
        return {
            name: self.read_tsv(member(root / "data", file.replace("{task}", self.task)))
            for name, file in self.splits.items()
        }

    @staticmethod
    def read_tsv(path: Path) -> pd.DataFrame:
        """One of the archive's tab-separated files, in the five columns."""
        file = f"{path.parent.name}/{path.name}"
        with layout_errors(file, "R2A"):
            table = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, na_filter=False, dtype=str, index_col=False)
            texts, cells = table["text"].tolist(), table["label"]
        labels = pd.to_numeric(cells, errors="coerce")
        if not (valid := labels.isin((0, 1)).to_numpy()).all():
            row = int(valid.argmin())
            raise InputError(
                f"{file}, line {row + 2}: the label is {quoted(cells[row])}, but must be 0 or 1.", code="invalid-label"
            )
        tokens = list(map(tokenize, texts))
        highlights = None
        if "rationale" in table:
            rows = enumerate(zip(table["rationale"], tokens, strict=True), start=2)
            highlights = [_parse_rationale(cell, len(words), f"{file}, line {line}") for line, (cell, words) in rows]
        return make_frame(texts, tokens, labels.tolist(), highlights)


def _parse_rationale(cell: str, words: int, place: str) -> list[int]:
    flags = cell.split()
    if not set(flags) <= {"0", "1"}:
        raise InputError(
            f"{place}: the rationale must hold only 0 and 1, but is {quoted(cell)}.", code="invalid-highlights"
        )
    # Three rows of the release end in one 0 too many. Any other mismatch would put highlights on the wrong words.
    if len(flags) < words or "1" in flags[words:]:
        raise InputError(
            f"{place}: the text has {words} words, but the rationale has {len(flags)} values.",
            code="invalid-highlights",
        )
    return list(map(int, flags[:words]))


class BeerLoader(R2ALoader):
    """R2A's beer reviews.

    Args:
        task: "beer0" (appearance), "beer1" (aroma) or "beer2" (palate).
        **kwargs: As for `R2ALoader`.

    Raises:
        InputError: There is no such task.
    """

    TASKS = BEER_TASKS

    def __init__(self, task: str = "beer0", **kwargs: Any) -> None:
        super().__init__(task, **kwargs)


class HotelLoader(R2ALoader):
    """R2A's hotel reviews. It takes the arguments of `R2ALoader`.

    `task` is "hotel_Location", "hotel_Service" or "hotel_Cleanliness".
    """

    TASKS = HOTEL_TASKS
