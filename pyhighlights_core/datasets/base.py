"""What every loader has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.corpus.text import Tokenizer
from pyhighlights_core.datasets.download import Progress, default_directory


class HighlightLoader(ABC):
    """A source of a corpus, which it returns as distributed. Downloads are kept in `directory`."""

    name = "corpus"
    classes: tuple[str, ...] = ()
    """The class names in id order. Without them, a class is named by its id."""
    tokenizer: Tokenizer = "whitespace"
    notes: tuple[str, ...] = ()

    def __init__(self, directory: str | Path | None = None, progress: Progress | None = None) -> None:
        self.directory = Path(directory).expanduser() if directory else default_directory()
        self.progress = progress

    @abstractmethod
    def read(self) -> dict[str, pd.DataFrame]:
        """What a subclass supplies: the frames, by split name."""

    def load(self) -> dict[str, pd.DataFrame]:
        """What `read` gives. Later calls reuse it."""
        return self._splits

    def corpus(self) -> Corpus:
        """The splits with their class names and a receipt."""
        splits = {name: frame for name, frame in self.load().items() if len(frame)}
        largest = max((int(frame["label"].max()) for frame in splits.values()), default=-1)
        classes = self.classes or tuple(map(str, range(largest + 1)))
        receipt = Receipt(source={"loader": type(self).__name__}, notes=self.notes)
        return Corpus(self.name, splits, classes, self.tokenizer, receipt=receipt)

    def knowledge(self) -> Sequence[Sequence[str]] | None:
        """Tokenized entries that the column `knowledge` points to, if a subclass has any."""
        return None

    @cached_property
    def _splits(self) -> dict[str, pd.DataFrame]:
        return self.read()
