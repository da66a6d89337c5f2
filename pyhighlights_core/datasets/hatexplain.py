"""HateXplain: social media posts, each labelled and highlighted by three annotators."""

from pathlib import Path
from typing import Any

import pandas as pd

from pyhighlights_core.datasets.base import HighlightLoader
from pyhighlights_core.datasets.download import cached_path, evict_on_error, fetch_file
from pyhighlights_core.io.formats.hatexplain import CLASSES, read_hatexplain


class HateXplainLoader(HighlightLoader):
    """HateXplain. `load` keeps every vote, and leaves `label` and `highlights` unset for `AnnotationAggregator`.

    Args:
        url: The address or path of `dataset.json`.
        divisions_url: The same for `post_id_divisions.json`.
        sha256: The digest that the first must have. None skips the check.
        divisions_sha256: The same for the second.
        **kwargs: `directory` and `progress`, as for `HighlightLoader`.
    """

    COMMIT = "01d742279dac941981f53806154481c0e15ee686"
    URL = f"https://raw.githubusercontent.com/hate-alert/HateXplain/{COMMIT}/Data/dataset.json"
    DIVISIONS_URL = f"https://raw.githubusercontent.com/hate-alert/HateXplain/{COMMIT}/Data/post_id_divisions.json"
    SHA256 = "63bb3340fee0ec469b09690d04cb68f7c187787dd8b83807f071892c084967fb"
    DIVISIONS_SHA256 = "c2fb0d89862e7897b11ea3e9380753f15a793482b4b70ad0532dfb1212212835"
    name = "hatexplain"
    classes = CLASSES

    def __init__(
        self,
        url: str | Path = URL,
        divisions_url: str | Path = DIVISIONS_URL,
        sha256: str | None = SHA256,
        divisions_sha256: str | None = DIVISIONS_SHA256,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.url, self.sha256 = url, sha256
        self.divisions_url, self.divisions_sha256 = divisions_url, divisions_sha256

    def download_files(self) -> dict[str, Path]:
        """The paths of "dataset" and "divisions", fetched if need be. Raises `InputError` as `load` does."""
        files = {
            "dataset": ("dataset.json", self.url, self.sha256),
            "divisions": ("post_id_divisions.json", self.divisions_url, self.divisions_sha256),
        }
        return {
            key: fetch_file(url, cached_path(self.directory, name, url, sha256), sha256, self.progress)
            for key, (name, url, sha256) in files.items()
        }

    def read(self) -> dict[str, pd.DataFrame]:
        files = self.download_files()
        with evict_on_error(*files.values()):
            corpus = read_hatexplain(**files)
        self.notes = corpus.receipt.notes
        return dict(corpus.splits)
