"""HateXplain: social media posts, each labelled and marked by three annotators."""

from pathlib import Path
from typing import Any

import pandas as pd

from pyhighlights_core.datasets.base import HighlightLoader
from pyhighlights_core.datasets.download import cached_path, fetch_file, forgotten_if_unreadable
from pyhighlights_core.io.formats.hatexplain import CLASSES, read_hatexplain


class HateXplainLoader(HighlightLoader):
    """Keeps every judgement, and leaves `label` and `highlights` unset for `AnnotationAggregator` to decide."""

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
        with forgotten_if_unreadable(*files.values()):
            corpus = read_hatexplain(**files)
        self.notes = corpus.receipt.notes
        return dict(corpus.splits)
